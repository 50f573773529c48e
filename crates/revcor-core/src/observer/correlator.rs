//! The model observer of Wang et al. (2011), on whole images. It adds white noise to the stimulus `S`, and its
//! evidence for a category is the largest `S·(m f) / ‖m f‖` among the members `f` under the same mask `m`.

use super::masked::differences;
use super::{Batch, Observer, Viewer};
use crate::design::{Task, Trial};
use crate::kernel::{dot, vectorised};
use crate::noise::Noise;
use crate::{Error, within};

const BLOCK: usize = 16;
type Block = [f32; BLOCK];

/// Correlates the noisy stimulus with every image.
pub struct Correlator {
    noise: f32,
    signals: Vec<(usize, Vec<f32>)>,
    categories: usize,
}

impl Correlator {
    /// `noise` is the standard deviation of its pixel noise, in contrast units.
    ///
    /// # Errors
    /// Fails unless that is between 0 and 1,000.
    pub fn new(task: &Task, noise: f64) -> Result<Self, Error> {
        let signals = task.signals().iter().map(|signal| (signal.category as usize, signal.picture.grey()));
        Ok(Self {
            noise: within("noise", noise, 0.0..=1000.0)? as f32,
            signals: signals.collect(),
            categories: task.categories(),
        })
    }

    /// Each image's `S·(m f)` and `‖m f‖²`, over the blocks of pixels that the mask lets through.
    fn masked_products(
        &self,
        batch: &Batch<'_>,
        index: usize,
        stimulus: &[f32],
        mask: &[f32],
    ) -> Vec<[f32; 2]> {
        // Under this, a mask moves no pixel by a grey level.
        const INVISIBLE: f32 = 1.0 / 256.0;
        const TILE: usize = 128;
        let ((stimuli, last_stimuli), (masks, last_masks)) =
            (stimulus.as_chunks::<BLOCK>(), mask.as_chunks::<BLOCK>());
        let visible: Vec<usize> = (0..masks.len())
            .filter(|&block| masks[block].iter().fold(false, |any, &value| any | (value > INVISIBLE)))
            .collect();
        let mut noise = vec![0.0; visible.len() * BLOCK + last_masks.len()];
        batch.private_key(index).fill_normal(self.noise, &mut noise);
        let (noises, last_noises) = noise.as_chunks::<BLOCK>();

        let (mut totals, mut weights) = (vec![[0.0; 2]; self.signals.len()], Vec::new());
        // A tile of weights stays in the nearest cache while every image passes over it.
        for (blocks, noises) in visible.chunks(TILE).zip(noises.chunks(TILE)) {
            weights.resize(blocks.len(), [[0.0; BLOCK]; 2]);
            for (([seen, squares], &block), noise) in weights.iter_mut().zip(blocks).zip(noises) {
                for i in 0..BLOCK {
                    (seen[i], squares[i]) =
                        ((stimuli[block][i] + noise[i]) * masks[block][i], masks[block][i] * masks[block][i]);
                }
            }
            for (total, (_, image)) in totals.iter_mut().zip(&self.signals) {
                let [matched, energy] = tile_products(blocks, &weights, image.as_chunks().0);
                *total = [total[0] + matched, total[1] + energy];
            }
        }
        for (total, (_, image)) in totals.iter_mut().zip(&self.signals) {
            for (((value, mask), stimulus), noise) in
                image.as_chunks::<BLOCK>().1.iter().zip(last_masks).zip(last_stimuli).zip(last_noises)
            {
                *total = [total[0] + (stimulus + noise) * mask * value, total[1] + (mask * value).powi(2)];
            }
        }
        totals
    }

    /// The same for bubbles in several bands, where each image must be rendered under the masks.
    fn rendered_products(
        &self,
        batch: &Batch<'_>,
        index: usize,
        stimulus: &[f32],
        masks: &[f32],
    ) -> Vec<[f32; 2]> {
        let mut seen = vec![0.0; stimulus.len()];
        batch.private_key(index).fill_normal(self.noise, &mut seen);
        crate::kernel::add_scaled(&mut seen, 1.0, stimulus);
        let of_signal = |signal: u32| {
            let trials = [Trial { signal: Some(signal), ..batch.trials[index].clone() }];
            let image = Batch { trials: &trials, fields: masks, ..*batch }.grey_stimuli();
            [dot(&seen, &image), dot(&image, &image)]
        };
        (0..self.signals.len() as u32).map(of_signal).collect()
    }
}

vectorised! {
    fn tile_products(blocks: &[usize], weights: &[[Block; 2]], image: &[Block]) -> [f32; 2] {
        let (mut matched, mut energy) = ([0.0; BLOCK], [0.0; BLOCK]);
        for (&block, [seen, squares]) in blocks.iter().zip(weights) {
            let values = &image[block];
            for i in 0..BLOCK {
                matched[i] += seen[i] * values[i];
            }
            for i in 0..BLOCK {
                energy[i] += squares[i] * (values[i] * values[i]);
            }
        }
        [matched.iter().sum(), energy.iter().sum()]
    }
}

impl Observer for Correlator {
    fn viewer(&self) -> Box<dyn Viewer + '_> {
        Box::new(|batch: &Batch<'_>| {
            let has_bands =
                matches!(batch.task.noise(), Noise::Bubbles(bubbles) if bubbles.bands().count() > 1);
            let stimuli = batch.grey_stimuli();
            let mut evidence = vec![f64::MIN; batch.trials.len() * self.categories];
            let shown = stimuli.chunks(batch.task.shape().samples()).zip(batch.iter()).enumerate();
            for ((index, (stimulus, (_, mask))), evidence) in shown.zip(evidence.chunks_mut(self.categories))
            {
                let totals = if has_bands {
                    self.rendered_products(batch, index, stimulus, mask)
                } else {
                    self.masked_products(batch, index, stimulus, mask)
                };
                for ((category, _), [matched, energy]) in self.signals.iter().zip(totals) {
                    evidence[*category] = evidence[*category]
                        .max(f64::from(matched / (energy.sqrt() * self.noise.max(0.01)).max(1e-12)));
                }
            }
            evidence
        })
    }

    fn truth(&self) -> Vec<Vec<f32>> {
        differences(&self.signals, self.categories)
    }
}
