//! The summaries of Gold, Cohen & Shiffrin (2006), for any few signals.
//!
//! `Cⱼ` is the mean noise of signal `j`'s correct trials less that of its errors. Signals that are mirror
//! images of each other share a summary: the mean of `Cⱼ / 2`, each mirrored onto the first of them. With one
//! template for a category, it is the same for every member. With several, it leans to the member shown.

use super::bandwidth::BandFit;
use super::mirror::{Mirror, orbits};
use super::tally::NoiseTally;
use crate::math::algebra::{combine, eigen, project, scaled};
use crate::math::{add_scaled, dot, mean_and_sd, narrowed};
use crate::random::Key;
use crate::space::{Periodogram, Shape, signed_frequency};

/// With more signals than this, each has too few errors for an image of its own.
const MAX_SIGNALS: usize = 8;
const RESAMPLES: u32 = 200;

/// A number from trials.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SummaryEstimate {
    /// The number.
    pub value: f64,
    /// Its standard deviation over resamples or runs, if there were any.
    pub sd: Option<f64>,
}

impl SummaryEstimate {
    /// The mean of repeated runs, with the standard deviation between them. `None` without two finite values.
    pub fn of_runs(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let values: Vec<f64> = values.into_iter().filter(|value| value.is_finite()).collect();
        let (value, sd) = mean_and_sd(&values);
        (values.len() > 1).then_some(Self { value, sd: Some(sd) })
    }
}

/// What is measured of a summary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SummaryMeasure {
    /// Its regression weight on the signal shown, over the mean weight on the category's other members.
    /// For the four squares, this is the paper's ratio.
    Ratio,
    /// The ratio for the dot products of amplitude spectra. Their noise floor pulls it towards 1.
    FourierRatio,
    /// The full width of its spectral peak at half height, in octaves.
    FrequencyBandwidth,
    /// The full width of its spectral peak at half height, in degrees of orientation.
    OrientationBandwidth,
}

impl SummaryMeasure {
    /// Every measure.
    pub const ALL: [Self; 4] =
        [Self::Ratio, Self::FourierRatio, Self::FrequencyBandwidth, Self::OrientationBandwidth];
}

/// The summary of a signal and its mirror images.
#[derive(Clone, Debug, PartialEq)]
pub struct SummaryImage {
    /// The signal that the others are mirrored onto.
    pub signal: usize,
    /// The summary.
    pub image: Vec<f32>,
    /// Its least-squares fit by the signals. For the squares, each is replaced by its mean.
    pub smoothed: Vec<f32>,
    /// Its amplitude spectrum over the signals' band, with frequency 0 in the middle, if members differ there.
    pub spectrum: Option<(Shape, Vec<f32>)>,
    measures: [Option<SummaryEstimate>; 4],
}

impl SummaryImage {
    /// A measure, if it applies to these signals and the trials give one.
    pub fn measure(&self, measure: SummaryMeasure) -> Option<SummaryEstimate> {
        self.measures[measure as usize]
    }
}

struct Group {
    members: Vec<(usize, Mirror)>,
    /// The other members of the first one's category.
    rivals: Vec<usize>,
    /// Whether the amplitude spectrum tells the first one from its rivals.
    has_own_spectrum: bool,
    band_fit: Option<BandFit>,
}

/// How a set of signals is summarised.
pub struct Summariser {
    shape: Shape,
    signals: Vec<Vec<f32>>,
    /// An image's dot products with these are its regression weights on the signals.
    duals: Vec<Vec<f64>>,
    periodogram: Periodogram,
    /// The terms within the signals' band: index, frequency in cycles per image, and copies.
    band: Vec<(usize, [f64; 2], f32)>,
    /// Each signal's amplitudes over the band.
    amplitudes: Vec<Vec<f32>>,
    groups: Vec<Group>,
}

impl Summariser {
    /// `None` if the signals are too many or linearly dependent, or no category has two that are not blank.
    pub fn new(shape: Shape, signals: &[Vec<f32>], categories: &[usize]) -> Option<Self> {
        let visible: Vec<usize> =
            (0..signals.len()).filter(|&j| signals[j].iter().any(|&value| value != 0.0)).collect();
        if signals.len() > MAX_SIGNALS {
            return None;
        }
        let mut modes = eigen(signals.iter().map(|signal| project(signals, signal)).collect());
        modes.truncate(visible.len());
        if modes.last()?.0 < 1e-6 * modes[0].0 {
            return None;
        }
        let axes: Vec<_> = modes.iter().map(|(_, axis)| axis.clone()).collect();
        let dual = |j: usize| {
            let weights = Vec::from_iter(modes.iter().map(|(value, axis)| axis[j] / value));
            combine(signals, &combine(&axes, &weights))
        };
        let periodogram = Periodogram::new(shape);
        let mut summariser = Self {
            shape,
            signals: signals.to_vec(),
            duals: (0..signals.len()).map(dual).collect(),
            band: band(shape, &periodogram, signals),
            periodogram,
            amplitudes: Vec::new(),
            groups: Vec::new(),
        };
        summariser.amplitudes =
            signals.iter().map(|signal| summariser.amplitudes_of(&summariser.features(signal))).collect();
        for members in orbits(shape, signals, categories) {
            let first = members[0].0;
            let is_rival = |&j: &usize| j != first && categories[j] == categories[first];
            let rivals = Vec::from_iter(visible.iter().copied().filter(is_rival));
            if visible.contains(&first) && !rivals.is_empty() {
                summariser.groups.push(summariser.group(members, rivals));
            }
        }
        (!summariser.groups.is_empty()).then_some(summariser)
    }

    fn group(&self, members: Vec<(usize, Mirror)>, rivals: Vec<usize>) -> Group {
        let own = &self.amplitudes[members[0].0];
        let others: Vec<&[f32]> = rivals.iter().map(|&j| self.amplitudes[j].as_slice()).collect();
        let differs = |other: &&[f32]| dot(own, other) < 0.8 * (dot(own, own) * dot(other, other)).sqrt();
        let has_own_spectrum = !self.band.is_empty() && others.iter().all(differs);
        let frequencies: Vec<[f64; 2]> = self.band.iter().map(|term| term.1).collect();
        let is_other = |amplitudes: &&Vec<f32>| {
            !std::ptr::eq(*amplitudes, own) && amplitudes.iter().any(|&value| value > 0.0)
        };
        let others: Vec<&[f32]> = self.amplitudes.iter().filter(is_other).map(Vec::as_slice).collect();
        let band_fit = (has_own_spectrum && !self.shape.is_line())
            .then(|| BandFit::new(&frequencies, own, &others))
            .flatten();
        Group { members, rivals, has_own_spectrum, band_fit }
    }

    /// All that the measures need of an image, and linear in it: the weights, and then the band's terms.
    fn features(&self, image: &[f32]) -> Vec<f32> {
        let needs_terms = self.groups.is_empty() || self.groups.iter().any(|group| group.has_own_spectrum);
        let terms = if needs_terms { self.periodogram.transform(image) } else { Vec::new() };
        let in_band =
            self.band.iter().filter_map(|term| terms.get(term.0)).flat_map(|term| [term.re, term.im]);
        project(&self.duals, image).into_iter().map(|weight| weight as f32).chain(in_band).collect()
    }

    fn amplitudes_of(&self, features: &[f32]) -> Vec<f32> {
        let terms = features[self.signals.len()..].chunks(2);
        terms.map(|term| term[0].hypot(term[1]) / self.shape.samples() as f32).collect()
    }

    /// The values of each [`SummaryMeasure`] for each of several feature vectors; NaN where one does not apply.
    fn measures(&self, group: &Group, features: &[Vec<f32>]) -> Vec<[f64; 4]> {
        let ratio = |of: &dyn Fn(usize) -> f32| {
            f64::from(of(group.members[0].0)) * group.rivals.len() as f64
                / group.rivals.iter().map(|&j| f64::from(of(j))).sum::<f64>()
        };
        let amplitudes: Vec<Vec<f32>> =
            features.iter().map(|features| self.amplitudes_of(features)).collect();
        let widths = group.band_fit.as_ref().map(|fit| fit.widths(&amplitudes));
        let measure = |i: usize| {
            let overlap = |j: usize| {
                let terms = self.band.iter().zip(&amplitudes[i]).zip(&self.amplitudes[j]);
                terms.map(|((term, a), b)| term.2 * a * b).sum()
            };
            let fourier = if group.has_own_spectrum { ratio(&overlap) } else { f64::NAN };
            let [octaves, degrees] = widths.as_ref().map_or([f64::NAN; 2], |widths| widths[i]);
            [ratio(&|j| features[i][j]), fourier, octaves, degrees]
        };
        (0..features.len()).map(measure).collect()
    }

    /// The bandwidths of a summary's own signal, measured as the summary's are.
    pub fn bandwidths_of(&self, signal: usize) -> Option<[f64; 2]> {
        let fit = self.groups.iter().find(|group| group.members[0].0 == signal)?.band_fit.as_ref()?;
        fit.widths(&self.amplitudes[signal..=signal]).pop()
    }

    /// The summaries, with errors from a bootstrap over the tally's blocks of trials. `None` stands for one
    /// whose signals do not all have both correct trials and errors.
    pub fn summarise(&self, tally: &NoiseTally, key: Key) -> Vec<Option<SummaryImage>> {
        self.groups.iter().map(|group| self.summary(group, tally, key)).collect()
    }

    fn summary(&self, group: &Group, tally: &NoiseTally, key: Key) -> Option<SummaryImage> {
        let share = 0.5 / group.members.len() as f32;
        let bins = || {
            group.members.iter().flat_map(|&(signal, mirror)| {
                [(signal, mirror, true, share), (signal, mirror, false, -share)]
            })
        };
        let mut image = vec![0.0; self.shape.samples()];
        for (signal, mirror, correct, weight) in bins() {
            add_scaled(&mut image, weight, &mirror.of(self.shape, &tally.mean(signal, correct)?));
        }
        let features = self.features(&image);

        let blocks = if tally.blocks > 1 { 0..tally.blocks } else { 0..0 };
        let parts = bins().map(|(signal, mirror, correct, weight)| {
            let part = |block| {
                let (trials, sum) = tally.part(block, signal, correct)?;
                Some((trials, self.features(&mirror.of(self.shape, sum))))
            };
            (weight, blocks.clone().map(part).collect::<Vec<_>>())
        });
        let parts: Vec<_> = parts.collect();
        let resample = |number: u32| {
            let mut generator = key.at(number).generator();
            let drawn: Vec<usize> = blocks.clone().map(|_| generator.below(blocks.len())).collect();
            let mut resampled = vec![0.0; features.len()];
            for (weight, blocks) in &parts {
                let chosen = || drawn.iter().filter_map(|&block| blocks[block].as_ref());
                let trials =
                    Some(chosen().map(|(trials, _)| trials).sum::<usize>()).filter(|&trials| trials > 0)?;
                chosen()
                    .for_each(|(_, features)| add_scaled(&mut resampled, weight / trials as f32, features));
            }
            Some(resampled)
        };
        let all: Vec<_> = [features.clone()].into_iter().chain((0..RESAMPLES).filter_map(resample)).collect();
        let measured = self.measures(group, &all);
        let measures = std::array::from_fn(|measure| {
            let sd = SummaryEstimate::of_runs(measured[1..].iter().map(|values| values[measure]))
                .and_then(|resamples| resamples.sd);
            Some(SummaryEstimate { value: measured[0][measure], sd })
                .filter(|estimate| estimate.value.is_finite())
        });
        let smoothed = narrowed(&combine(&self.signals, &scaled(&features[..self.signals.len()], 1.0)));
        let spectrum = group.has_own_spectrum.then(|| self.centred_spectrum(&self.amplitudes_of(&features)));
        Some(SummaryImage { signal: group.members[0].0, image, smoothed, spectrum, measures })
    }

    /// One cell for each term, as NumPy's `fftshift` would lay them out.
    fn centred_spectrum(&self, amplitudes: &[f32]) -> (Shape, Vec<f32>) {
        let aspect = self.shape.height() as f64 / self.shape.width() as f64;
        let cells =
            || self.band.iter().map(|(_, [fx, fy], _)| [fx.round() as isize, (fy * aspect).round() as isize]);
        let [right, down] = [0, 1].map(|axis| cells().map(|cell| cell[axis].abs()).max().unwrap_or(0));
        let shape = Shape::grid(2 * right as usize + 1, 2 * down as usize + 1);
        let mut spectrum = vec![0.0; shape.samples()];
        for ([x, y], &amplitude) in cells().zip(amplitudes) {
            for sign in [1, -1] {
                spectrum[((down + sign * y) * (2 * right + 1) + right + sign * x) as usize] = amplitude;
            }
        }
        (shape, spectrum)
    }
}

/// The terms up to the whole frequency that holds 99.9% of every signal's energy: 8 for the paper's Gabors.
/// Signals that reach past 32 cycles per image get none.
fn band(shape: Shape, periodogram: &Periodogram, signals: &[Vec<f32>]) -> Vec<(usize, [f64; 2], f32)> {
    let width = shape.width() as f64;
    let terms = periodogram.terms().enumerate();
    let terms: Vec<_> = terms
        .map(|(index, term)| {
            (index, [term.kx as f64, width * signed_frequency(term.ky, shape.height())], term.copies as f32)
        })
        .collect();
    let up_to =
        |limit: u32| terms.iter().copied().filter(move |(_, [fx, fy], _)| fx.hypot(*fy) <= f64::from(limit));
    let powers: Vec<Vec<f32>> = signals.iter().map(|signal| periodogram.power(signal)).collect();
    let energy = |power: &[f32], limit| {
        up_to(limit).map(|(index, _, copies)| f64::from(copies * power[index])).sum::<f64>()
    };
    let limit = (1..=32)
        .find(|&limit| powers.iter().all(|power| energy(power, limit) >= 0.999 * energy(power, u32::MAX)));
    limit.map_or_else(Vec::new, |limit| up_to(limit).collect())
}
