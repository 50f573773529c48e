//! The orthonormal basis on which trials are analysed. It has up to three parts, in this order:
//!
//! 1. the principal axes of the signals;
//! 2. those of their variants, shifted and windowed, which also span blurred and partial versions;
//! 3. cosines of low frequency, which owe nothing to the signals.

use std::f64::consts::PI;
use std::ops::Range;
use std::sync::OnceLock;

use super::pointwise::{Maps, ORDERS, powers};
use super::rule::KnownCategories;
use crate::Error;
use crate::math::algebra::{
    centred, combine, dot, eigen, mean_of, new_axis, outer_sum, project, remainder, scaled, spanning_axes,
    unit,
};
use crate::math::{narrowed, products, transposed};
use crate::space::Shape;

const MAX_SPAN: usize = 64;
const MAX_VARIANT_AXES: usize = 40;
const MAX_COSINES: usize = 84;
const MAX_DIMENSIONS: usize = 144;
/// Variants are made of this many signals or, where there are more, of this many principal axes.
const MAX_VARIED: usize = 8;
/// The samples that the variants or the basis may take up; very large pictures get fewer vectors.
const SAMPLE_BUDGET: usize = 1 << 26;
/// An upper bound on what [`variants`] makes of one signal.
const VARIANTS_EACH: usize = 25;

/// An orthonormal basis, and the signals' coordinates in it.
#[derive(Clone, Debug)]
pub struct TrialBasis {
    basis: Vec<Vec<f32>>,
    coordinates: Vec<Vec<f64>>,
    categories: KnownCategories,
    /// Where the three parts of the basis end.
    part_ends: [usize; 3],
    captured: f64,
    /// Each vector's covariance with the samples of the noise, unless that is the vector itself.
    patterns: Option<Vec<Vec<f32>>>,
    maps: OnceLock<Maps>,
}

impl TrialBasis {
    /// The span of the signals, or its 64 strongest axes. Enough for the directed test and the named rules.
    ///
    /// `signals` are at unit contrast, where the noise is white with unit SD.
    ///
    /// # Errors
    /// As [`KnownCategories::new`].
    pub fn of_signals(signals: &[Vec<f32>], categories: &[usize]) -> Result<Self, Error> {
        let categories = KnownCategories::new(signals, categories)?;
        let basis = signal_axes(signals);
        let part_ends = [basis.len(); 3];
        Ok(Self::assemble(basis, part_ends, signals, &categories))
    }

    /// The basis of [`TrialBasis::of_signals`], followed by vectors for templates that differ from the signals:
    /// at most 144 in all. Serves every analysis, and is the one for recovery and the omnibus test.
    ///
    /// # Errors
    /// As [`KnownCategories::new`], and if the signals do not fill `shape`.
    pub fn for_recovery(shape: Shape, signals: &[Vec<f32>], categories: &[usize]) -> Result<Self, Error> {
        let categories = KnownCategories::new(signals, categories)?;
        if signals[0].len() != shape.samples() {
            return Err(Error::setting("signals", format!("{} samples long", signals[0].len()), shape));
        }
        let affordable = SAMPLE_BUDGET / shape.samples();
        let mut basis = signal_axes(signals);
        let span = basis.len();

        let varied = if signals.len() <= MAX_VARIED { signals } else { &basis };
        let remainders = (varied.iter().take(MAX_VARIED.min(affordable / VARIANTS_EACH)))
            .flat_map(|signal| variants(shape, signal))
            .map(|variant| remainder(&basis, variant))
            .collect();
        basis.extend(principal_axes(remainders, MAX_VARIANT_AXES, 1e-3));
        let variants_end = basis.len();

        let most = (variants_end + MAX_COSINES).min(MAX_DIMENSIONS).min(affordable);
        for cosine in cosines(shape) {
            if basis.len() >= most {
                break;
            }
            basis.extend(new_axis(&basis, cosine, 1e-3).as_deref().map(narrowed));
        }
        let part_ends = [span, variants_end, basis.len()];
        Ok(Self::assemble(basis, part_ends, signals, &categories))
    }

    fn assemble(
        basis: Vec<Vec<f32>>,
        ends: [usize; 3],
        signals: &[Vec<f32>],
        known: &KnownCategories,
    ) -> Self {
        let coordinates: Vec<_> = signals.iter().map(|signal| project(&basis, signal)).collect();
        let in_span: Vec<_> = coordinates.iter().map(|signal| signal[..ends[0]].to_vec()).collect();
        let kept: f64 = in_span.iter().map(|signal| dot(signal, signal)).sum();
        let total: f64 = signals.iter().map(|signal| dot(signal, signal)).sum();
        let captured = if total > 0.0 { (kept / total).min(1.0) } else { 1.0 };
        let (categories, maps) = (known.remeasured(&in_span), OnceLock::new());
        Self { basis, coordinates, categories, part_ends: ends, captured, patterns: None, maps }
    }

    /// This basis for noise that has the given `covariance` along its leading vectors. The new vectors
    /// are filters whose outputs are white with unit variance, with those that match the `signals` first.
    /// Directions that carry no noise are dropped.
    pub(super) fn whitened(
        &self,
        covariance: &[Vec<f64>],
        signals: &[Vec<f32>],
    ) -> Result<Self, Unanswerable> {
        let mut modes = eigen(covariance.to_vec());
        let strongest = modes.first().map_or(0.0, |mode| mode.0);
        modes.retain(|(variance, _)| *variance > 1e-6 * strongest);
        let whitening: Vec<_> =
            modes.iter().map(|(variance, axis)| scaled(axis, variance.sqrt().recip())).collect();
        let whitened = self.coordinates.iter().map(|signal| narrowed(&project(&whitening, signal)));
        let mut axes = signal_axes(&Vec::from_iter(whitened));
        let mut part_ends = [axes.len(); 3];
        for (index, row) in covariance.iter().enumerate() {
            let least = 1e-4 * row[index].max(1e-6 * strongest);
            axes.extend(new_axis(&axes, project(&whitening, row), least).as_deref().map(narrowed));
            if index < self.part_ends[1] {
                part_ends[1] = axes.len();
            }
        }
        part_ends[2] = axes.len();
        if axes.is_empty() {
            return Err(Unanswerable::TooFewDimensions);
        }
        let filters: Vec<_> = axes.iter().map(|axis| combine(&whitening, &scaled(axis, 1.0))).collect();
        let patterns: Vec<_> = filters.iter().map(|filter| project(covariance, filter)).collect();
        let samples = self.basis[0].len();
        let columns = transposed(&self.basis[..covariance.len()].concat(), samples);
        let [basis, patterns] = [filters, patterns].map(|weights| {
            let vectors = products(&narrowed(&weights.concat()), &columns, covariance.len());
            vectors.chunks(samples).map(<[f32]>::to_vec).collect()
        });
        Ok(Self { patterns: Some(patterns), ..Self::assemble(basis, part_ends, signals, &self.categories) })
    }

    /// The part of this space along orthonormal `axes`, which are given in its coordinates.
    pub(super) fn along(&self, axes: &[Vec<f64>]) -> Self {
        let signals: Vec<_> = self.coordinates.iter().map(|signal| narrowed(signal)).collect();
        let basis = axes.iter().map(|axis| narrowed(axis)).collect();
        let maps = self.maps.get().map_or_else(OnceLock::new, |maps| maps.along(axes).into());
        Self { maps, ..Self::assemble(basis, [axes.len(); 3], &signals, &self.categories) }
    }

    pub(super) fn maps(&self) -> &Maps {
        self.maps.get_or_init(|| {
            let span = self.span();
            let mean = |members: &Vec<usize>| {
                mean_of(members.iter().map(|&j| &self.coordinates[j]))[..span].to_vec()
            };
            let prototypes = centred(&self.categories.members().iter().map(mean).collect::<Vec<_>>());
            let vectors = [&self.basis[..], self.patterns.as_ref().unwrap_or(&self.basis)];
            Maps::new(vectors, span, &prototypes, &self.deviations(span))
        })
    }

    /// A trial's row for [`super::ProjectedTrials::with_powers`], in white noise of unit SD. `signal` is less the mean of all.
    pub fn powers(&self, noise: &[f32], contrast: f32, signal: &[f32]) -> Vec<f32> {
        let mut fields = vec![0.0; ORDERS * noise.len()];
        powers(noise, contrast, signal, &mut fields);
        self.maps().sums(&fields)
    }

    /// The vectors on which to project each trial's noise.
    pub fn basis(&self) -> &[Vec<f32>] {
        &self.basis
    }

    /// How many of the leading vectors span the signals.
    pub fn span(&self) -> usize {
        self.part_ends[0]
    }

    /// The share of the signals' energy in those vectors: 1, unless the span had to be reduced.
    pub fn captured(&self) -> f64 {
        self.captured
    }

    /// Each signal's coordinates, at unit contrast.
    pub fn coordinates(&self) -> &[Vec<f64>] {
        &self.coordinates
    }

    /// The categories of the signals.
    pub fn categories(&self) -> &KnownCategories {
        &self.categories
    }

    /// For each category, how its signals differ from their mean, in the leading `dimensions`.
    pub(super) fn deviations(&self, dimensions: usize) -> Vec<Vec<Vec<f64>>> {
        let leading = |&signal: &usize| self.coordinates[signal][..dimensions].to_vec();
        let of_category = |members: &Vec<usize>| centred(&members.iter().map(leading).collect::<Vec<_>>());
        self.categories.members().iter().map(of_category).collect()
    }

    /// Runs of similar vectors among the leading `dimensions`: each part, cut into 8, 16, 32 and so on.
    pub(super) fn bands(&self, dimensions: usize) -> Vec<Range<usize>> {
        let (mut bands, mut start) = (Vec::new(), 0);
        for end in self.part_ends.map(|end| end.min(dimensions)) {
            let mut size = 8;
            while start < end {
                let stop = if end - start < size + size / 2 { end } else { start + size };
                bands.push(start..stop);
                (start, size) = (stop, 2 * size);
            }
        }
        bands
    }
}

fn signal_axes(signals: &[Vec<f32>]) -> Vec<Vec<f32>> {
    let strongest = signals.iter().map(|signal| dot(signal, signal)).fold(0.0, f64::max);
    // Signals that are linearly dependent still differ by the rounding of an f32.
    principal_axes(signals.iter().map(|signal| scaled(signal, 1.0)).collect(), MAX_SPAN, 1e-10 * strongest)
}

/// The `most` strongest axes of `vectors`. Exact if they span no more than twice as many dimensions.
fn principal_axes(vectors: Vec<Vec<f64>>, most: usize, negligible: f64) -> Vec<Vec<f32>> {
    let axes = spanning_axes(vectors.clone(), 2 * most, negligible);
    let moments = outer_sum(axes.len(), vectors.iter().map(|vector| project(&axes, vector)));
    eigen(moments).iter().take(most).map(|(_, weights)| narrowed(&combine(&axes, weights))).collect()
}

fn picture(shape: Shape, value: impl Fn(usize, usize) -> f64) -> Vec<f64> {
    (0..shape.samples()).map(|i| value(i % shape.width(), i / shape.width())).collect()
}

/// A picture moved right and down, with zeros where nothing moves in.
pub fn shifted(shape: Shape, values: &[f64], right: isize, down: isize) -> Vec<f64> {
    picture(shape, |x, y| {
        let (x, y) = (x.wrapping_add_signed(-right), y.wrapping_add_signed(-down));
        if x < shape.width() && y < shape.height() { values[y * shape.width() + x] } else { 0.0 }
    })
}

/// Copies of a signal, shifted by about the size of its details or multiplied by smooth windows.
fn variants(shape: Shape, signal: &[f32]) -> Vec<Vec<f64>> {
    let signal = unit(&scaled(signal, 1.0));
    let change = |right, down| 2.0 - 2.0 * dot(&signal, &shifted(shape, &signal, right, down));
    let roughness = change(1, 0) + if shape.is_line() { 0.0 } else { change(0, 1) };
    let step = roughness.sqrt().recip().clamp(1.0, shape.extent()).round() as isize;
    let mut variants = Vec::new();
    for (right, down) in (-1..=1).flat_map(|x| (-1..=1).map(move |y| (x, y))).filter(|&way| way != (0, 0)) {
        variants.extend([step, 2 * step].map(|far| shifted(shape, &signal, far * right, far * down)));
    }

    // The windows run over the signal's cumulative energy, so that they divide a small signal as a large one.
    let (mut columns, mut rows) = (vec![0.0; shape.width()], vec![0.0; shape.height()]);
    for (i, value) in signal.iter().enumerate() {
        columns[i % shape.width()] += value * value;
        rows[i / shape.width()] += value * value;
    }
    let window = |energies: &[f64], order: usize| -> Vec<f64> {
        let positions = energies.iter().scan(0.0, |sum, energy| {
            *sum += energy;
            Some(*sum - energy / 2.0)
        });
        positions.map(|position| libm::cos(PI * order as f64 * position)).collect()
    };
    for (across, down) in (0..=3).flat_map(|x| (0..=3 - x).map(move |y| (x, y))).skip(1) {
        let gain = 2.0 / (across + down) as f64;
        let (across, down) = (window(&columns, across), window(&rows, down));
        variants.push(picture(shape, |x, y| gain * across[x] * down[y] * signal[y * shape.width() + x]));
    }
    variants
}

/// The basis of the discrete cosine transform, lowest frequency first.
fn cosines(shape: Shape) -> impl Iterator<Item = Vec<f64>> {
    let (width, height) = (shape.width(), shape.height());
    let orders = move |size: usize| 0..size.min(2 * MAX_DIMENSIONS);
    let mut pairs: Vec<_> = orders(width).flat_map(|x| orders(height).map(move |y| (x, y))).collect();
    pairs.sort_by_key(|&(x, y)| ((x * height) as u64).pow(2) + ((y * width) as u64).pow(2));
    let wave = |size: usize, order: usize| -> Vec<f64> {
        (0..size).map(|i| libm::cos(PI * order as f64 * (i as f64 + 0.5) / size as f64)).collect()
    };
    pairs.into_iter().map(move |(x, y)| {
        let (across, down) = (wave(width, x), wave(height, y));
        unit(&picture(shape, |x, y| across[x] * down[y]))
    })
}

/// Why valid trials cannot answer the question. Messages start in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unanswerable {
    /// There are too few trials.
    #[error("there are {trials} trials, and this analysis needs at least {needed}")]
    TooFewTrials {
        /// The trials given.
        trials: usize,
        /// The fewest that would do.
        needed: usize,
    },
    /// Every trial has the same response.
    #[error("every trial has the same response, so the responses say nothing about the stimuli")]
    OneResponse,
    /// A category was never or hardly ever answered.
    #[error("one category was the answer on {answers} trials, and each needs at least {MIN_ANSWERS}")]
    RareResponse {
        /// The category, counted from 0.
        category: usize,
        /// How often it was the answer.
        answers: usize,
    },
    /// With these signals, one template for each member decides as one for each category does.
    #[error("with these signals, a template for each member would decide like one for each category")]
    NoCandidates,
    /// The categories' own templates take up every dimension.
    #[error("the stimuli vary in too few ways to tell one template for each category from several")]
    TooFewDimensions,
    /// Imported noise is of a kind for which the test would raise false alarms.
    #[error("the noise is not Gaussian enough, or not of one level, for this test to hold")]
    NotGaussian,
    /// The analysis is defined for two categories only.
    #[error("this analysis needs exactly two categories")]
    NotTwoCategories,
}

pub(super) const MIN_ANSWERS: usize = 3;
