//! Ends a session once the participant's image is at least as precise as was asked.
//!
//! The rule looks at the trials every so often, and stops when all of these hold: the least number of trials is
//! done, the image's estimated correlation with the person's true image has reached the target, and an [`EProcess`]
//! against "the answers ignore the noise" has grown to `1 / SPENT`.
//!
//! The last keeps the tests valid. Someone who ignores the noise stops early with a chance of at most
//! [`SPENT`], and otherwise leaves exactly the trials of a session without the rule.

use std::collections::HashMap;
use std::sync::OnceLock;

use super::e_process::EProcess;
use super::precision::PrecisionModel;
use crate::analysis::Options;
use crate::design::{Sampler, Task};
use crate::estimate::Reading;
use crate::math::{add_scaled, dot, inverse_sd, rescaled};
use crate::noise::Draw;
use crate::random::Key;
use crate::sums::SumLayout;
use crate::trial::{Record, Trial};
use crate::{Error, within};

/// The most that the rule adds to a test's false-alarm rate, for each participant in the test.
pub const SPENT: f64 = 1e-5;

/// Looks are this many trials apart, or a sixteenth of the trials so far if that is more.
const SHORTEST_STRETCH: usize = 20;

/// When to stop.
#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize, serde::Serialize)]
pub struct StoppingTarget {
    precision: f64,
    least: usize,
}

impl StoppingTarget {
    /// # Errors
    /// Fails unless `precision` is from 0.3 to 0.99, and `least` from 40 to `most`.
    pub fn new(precision: f64, least: usize, most: usize) -> Result<Self, Error> {
        within("trials", most, 2 * SHORTEST_STRETCH..=u32::MAX as usize)?;
        Ok(Self {
            precision: within("precision", precision, 0.3..=0.99)?,
            least: within("least", least, 2 * SHORTEST_STRETCH..=most)?,
        })
    }

    /// The correlation of the image with the person's true image.
    pub fn precision(self) -> f64 {
        self.precision
    }

    /// The trials that everyone does.
    pub fn least(self) -> usize {
        self.least
    }
}

/// Measures the precision of one study's images. It studies the noise when it is first needed.
#[derive(Default)]
pub struct PrecisionGauge {
    options: Options,
    model: OnceLock<PrecisionModel>,
}

impl PrecisionGauge {
    /// For the images that an analysis with these options makes.
    pub fn new(options: Options) -> Self {
        Self { options, model: OnceLock::new() }
    }
}

/// Passes on another sampler's trials until the target is reached. That one must draw its noise regardless of the answers.
pub struct Stopping<'a> {
    sampler: Box<dyn Sampler + 'a>,
    task: &'a Task,
    gauge: &'a PrecisionGauge,
    target: StoppingTarget,
    key: Key,
    records: Vec<Record>,
    /// How many of the records the last look took in.
    looked_at: usize,
    /// `Σ c n` and its variance, for each map.
    sums: Vec<(Vec<f32>, f64)>,
    /// The total weight so far of each numbered stimulus, which may be shown again.
    rows: HashMap<u32, f32>,
    reading: Reading,
    evidence: EProcess,
    is_reached: bool,
}

impl<'a> Stopping<'a> {
    /// `gauge` must serve this task alone.
    pub fn new(
        sampler: Box<dyn Sampler + 'a>,
        task: &'a Task,
        gauge: &'a PrecisionGauge,
        target: StoppingTarget,
        participant: Key,
    ) -> Self {
        Self {
            sampler,
            task,
            gauge,
            target,
            key: participant.branch("stopping"),
            records: Vec::new(),
            looked_at: 0,
            sums: Vec::new(),
            rows: HashMap::new(),
            reading: Reading::default(),
            evidence: EProcess::default(),
            is_reached: false,
        }
    }

    fn next_look(&self) -> usize {
        let next = self.looked_at + SHORTEST_STRETCH.max(self.looked_at / 16);
        if self.looked_at < self.target.least { next.min(self.target.least) } else { next }
    }

    fn look(&mut self) {
        let noise = self.task.noise();
        let model = self.gauge.model.get_or_init(|| PrecisionModel::new(noise, &self.gauge.options));
        let layout = SumLayout::new(noise, self.task.categories(), &[&self.records])
            .with_speed(self.gauge.options.uses_speed, &[&self.records]);
        let weights = layout.weights(&self.records);
        self.sums.resize(layout.columns, (vec![0.0; model.length()], 0.0));
        let mut agreements = Vec::new();
        for (number, record) in self.records.iter().enumerate().skip(self.looked_at) {
            let (weights, level) = (weights.of_trial(number), record.trial.level);
            for (draw, sign) in record.probes() {
                let field = model.of_draw(noise, &draw, level);
                let earlier = match *draw {
                    Draw::Row { index, .. } => {
                        let total = self.rows.get(&index).copied().unwrap_or(0.0) + sign * weights[0];
                        self.rows.insert(index, total)
                    }
                    _ => None,
                };
                // The image already holds the noise of a stimulus that was seen before.
                if earlier.is_none() {
                    let symmetric = model.symmetric(noise, &field, level, self.key.at(number as u32));
                    let predicted = self.reading.predictors.iter().zip(weights);
                    let terms = predicted.map(|(image, weight)| sign * weight * dot(image, &symmetric));
                    agreements.push(f64::from(terms.sum::<f32>()));
                }
                for ((sum, variance), weight) in self.sums.iter_mut().zip(weights) {
                    add_scaled(sum, sign * weight, &field);
                    let added = weight * weight + 2.0 * sign * weight * earlier.unwrap_or(0.0);
                    *variance += f64::from(added * model.variance(level));
                }
            }
        }
        self.evidence.settle(&agreements, self.reading.precision);
        let z = self.sums.iter().map(|(sum, variance)| rescaled(sum.clone(), inverse_sd(*variance)));
        let z: Vec<Vec<f32>> = z.collect();
        self.reading = model.read(&z);
        self.looked_at = self.records.len();
        self.is_reached = self.looked_at >= self.target.least
            && self.evidence.log_wealth() >= -libm::log(SPENT)
            && model.reaches(&z, &self.reading, self.target.precision);
    }
}

impl Sampler for Stopping<'_> {
    fn next_trial(&mut self) -> Trial {
        self.sampler.next_trial()
    }

    fn observe(&mut self, record: &Record) {
        self.sampler.observe(record);
        if !self.is_reached {
            self.records.push(record.clone());
            if self.records.len() == self.next_look() {
                self.look();
            }
        }
    }

    fn is_adaptive(&self) -> bool {
        true
    }

    fn draw_ahead(&self, number: u32) -> Option<Draw> {
        self.sampler.draw_ahead(number)
    }

    fn is_waiting(&self) -> bool {
        self.sampler.is_waiting()
    }

    fn is_finished(&self) -> bool {
        self.is_reached || self.sampler.is_finished()
    }
}
