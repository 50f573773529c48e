//! Recorded noise whose samples all rise and fall together, as masks do with their count of bubbles.
//!
//! Whatever sways the answer then shows at every sample, and so does any effect of the level itself. So the tests
//! use each row less its regression on its own total. That leaves an image which sums to 0, and so lies under 0
//! where nothing counts. For the z map it is moved back, until the samples that agree with each other lie at 0.
//! A fixed count, which ties the samples together the other way, is treated alike.

use std::ops::Range;

use rayon::prelude::*;

use crate::Error;
use crate::infer::search::{Detector, View};
use crate::math::{add_scaled, algebra, average, dot, median, rescaled, scale};
use crate::sums::{evenly, mean_over};

/// The noise is cut into so many parts, to see how their covariance falls with their distance.
const PARTS: usize = 8;

pub(crate) struct Level {
    /// What a rise of the total by 1 adds to each sample.
    pattern: Vec<f32>,
    ones: Vec<f32>,
    /// The variance that the samples would give the total without a level, and its share of the actual one.
    own_variance: f64,
    own_share: f32,
}

type Read<'a> = &'a (dyn Fn(usize, &mut [f32]) -> Result<(), Error> + Sync);

/// The mean, and its standard error from 16 stretches, which allows for rows that resemble their neighbours.
fn mean_and_error(values: &[f64]) -> (f64, f64) {
    let mean = |values: &[f64]| average(values.iter().copied());
    let (all, stretches) = (mean(values), values.chunks_exact(values.len() / 16));
    let squares = Vec::from_iter(stretches.map(|stretch| (mean(stretch) - all).powi(2)));
    (all, (mean(&squares) / (squares.len() - 1) as f64).sqrt())
}

/// The sums of each row over parts that share the variance evenly, unless a few samples have most of it. They are
/// scaled as if the parts were of one size.
fn part_sums(read: Read<'_>, rows: &[usize], variances: &[f32]) -> Result<Option<Vec<[f64; PARTS]>>, Error> {
    let running =
        variances.iter().scan(0.0, |sum, &variance| Some(std::mem::replace(sum, *sum + f64::from(variance))));
    let (before, total) = (Vec::from_iter(running), variances.iter().copied().map(f64::from).sum::<f64>());
    let start = |part: usize| before.partition_point(|&sum| sum < total * part as f64 / PARTS as f64);
    let parts: [_; PARTS] = std::array::from_fn(|part| start(part)..start(part + 1));
    if variances.len() < 2 * PARTS || parts.iter().any(|part| part.is_empty()) {
        return Ok(None);
    }
    let ones = vec![1.0; variances.len()];
    let size = |part: Range<usize>| variances[part].iter().map(|own| f64::from(own.sqrt())).sum::<f64>();
    let sizes = parts.clone().map(size);
    let factors = sizes.map(|size| sizes.iter().sum::<f64>() / PARTS as f64 / size);
    let sums = rows.par_iter().map_init(
        || ones.clone(),
        |field, &row| {
            read(row, field)?;
            let sum = |part: &Range<usize>| f64::from(dot(&field[part.clone()], &ones[part.clone()]));
            Ok(Some(std::array::from_fn(|part| factors[part] * sum(&parts[part]))))
        },
    );
    sums.collect()
}

impl Level {
    /// A level shows as a covariance that is the same between distant parts as between nearer ones. Noise that is
    /// merely smooth has none, and neither has a short list of features. `read` gives a row less its mean.
    pub fn find(
        read: Read<'_>,
        rows: &[usize],
        mean: &[f32],
        variances: &[f32],
    ) -> Result<Option<Self>, Error> {
        let sums = part_sums(read, &evenly(rows, 4096), variances)?;
        let Some(sums) = sums.filter(|sums| sums.len() >= 32) else { return Ok(None) };
        let at = |sums: &[f64; PARTS], lag: usize| algebra::dot(sums, &sums[lag..]) / (PARTS - lag) as f64;
        let over_rows =
            |value: &dyn Fn(&[f64; PARTS]) -> f64| mean_and_error(&Vec::from_iter(sums.iter().map(value)));
        let (own, _) = over_rows(&|sums| at(sums, 0));
        let (common, error) = over_rows(&|sums| (2..6).map(|lag| at(sums, lag)).sum::<f64>() / 4.0);
        let (fall, fall_error) =
            over_rows(&|sums| (at(sums, 2) + at(sums, 3) - at(sums, 4) - at(sums, 5)) / 2.0);
        let all = variances.iter().copied().map(f64::from).sum::<f64>();
        let pairs = |lags: Range<usize>| {
            let pairs = lags.flat_map(|lag| (lag..PARTS).map(move |part| (part - lag, part)));
            Vec::from_iter(pairs.map(|(a, b)| over_rows(&|sums| sums[a] * sums[b])))
        };
        let is_flat = fall.abs() < (0.25 * common.abs()).min(0.2 * (own - common)) + 3.0 * fall_error
            && pairs(2..6).iter().all(|(own, error)| (own - common).abs() < 0.6 * common.abs() + 4.5 * error);
        // A fixed total gives −1/7 of a part's own variance. Filters that pass no slow changes give more, or
        // leave the parts next to no variance.
        let is_level =
            is_flat && common.abs() > 5.0 * error && common > -0.3 * own && own > 0.5 * all / PARTS as f64;
        // Wide bubbles reach over several parts. But masks vary about as much as they are high, and then only their
        // count can tie the farthest parts together.
        let is_mask =
            mean.iter().all(|&mean| mean >= 0.0) && (0.1..6.0).contains(&(f64::from(dot(mean, mean)) / all));
        // Mirrored bubbles tie only a few of those pairs, which the median passes over.
        let far = median(pairs(4..7).iter().map(|pair| pair.0 as f32)).map_or(0.0, f64::from);
        let common = match (is_level, is_mask && far > 6.0 * error) {
            (true, _) => common,
            (_, true) => far,
            _ => return Ok(None),
        };
        let (total, _) = over_rows(&|sums| sums.iter().sum::<f64>().powi(2));
        let own_variance = (total - (PARTS * PARTS) as f64 * common).max(0.0);
        let ones = vec![1.0; variances.len()];
        let (mut pattern, mut own_share) = (variances.to_vec(), 0.0);
        if common > 0.0 {
            pattern =
                mean_over(rows, ones.len(), |row, out| read(row, out).map(|()| scale(out, dot(out, &ones))))?;
            own_share = (own_variance / total) as f32;
        }
        let total = dot(&pattern, &ones);
        Ok(Some(Self { pattern: rescaled(pattern, total.recip()), ones, own_variance, own_share }))
    }

    /// Makes a field sum to 0.
    pub fn remove(&self, field: &mut [f32]) {
        add_scaled(field, -dot(field, &self.ones), &self.pattern);
    }

    /// Turns the image that a template has in rows that sum to 0 into the one that it has in noise without a level.
    /// Images are in units of the rows' mean `variance`.
    pub fn restore(&self, image: &mut [f32], template: &[f32], variance: f64) {
        let amount = (self.own_variance / variance) as f32 * dot(template, &self.pattern);
        add_scaled(image, amount, &self.pattern);
    }

    /// Moves a z image along the pattern. If the level matters only through the places that count, the right total
    /// is known, and many samples then lie near 0. If it has an effect of its own, most samples agree on another.
    pub fn rebase(&self, image: &mut [f32], detector: &Detector) {
        /// Samples farther from 0 than this z are taken to count, and do not pull on the baseline (Tukey's biweight).
        const REACH: f32 = 3.5;
        let expected = self.own_share * dot(image, &self.ones);
        self.remove(image);
        let (view, _) = detector.clearest(image, f32::INFINITY);
        let [z, rise] = [&*image, &self.pattern].map(|field| View::cells(&detector.view(view), field));
        // The nearest total at which samples agree, and how much of the image agrees there.
        let settled = |mut total: f32| {
            let mut agreeing = 0.0;
            for _ in 0..20 {
                let mut pull = 0.0;
                agreeing = f32::MIN_POSITIVE;
                for (z, rise) in z.iter().zip(&rise) {
                    let z = z + total * rise;
                    let weight = (1.0 - (z / REACH).powi(2)).max(0.0).powi(2) * rise;
                    (pull, agreeing) = (pull + weight * z, agreeing + weight * rise);
                }
                total -= pull / agreeing;
            }
            (total, agreeing / dot(&rise, &rise))
        };
        let zeros = z.iter().zip(&rise).filter(|(_, rise)| **rise > 0.0).map(|(z, rise)| -z / rise);
        let total = match [expected, median(zeros).unwrap_or(0.0)].map(settled) {
            [(near, share), _] if share > 0.25 => near,
            [_, (usual, share)] if share > 0.5 => usual,
            _ => expected,
        };
        add_scaled(image, total, &self.pattern);
    }
}
