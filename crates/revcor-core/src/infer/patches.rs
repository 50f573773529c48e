//! The test for sinusoid and Gabor noise, on `z = Σ c n / (σ ‖c‖)` at about 64 pixels.
//!
//! Spread-out signal is scored by `<z, F(z)>`, with `F` the face filter, and the map is a band of `z`. Each
//! stimulus's product with itself is taken out of that score, so the test also holds for one fixed set of
//! stimuli. If the answers ignore the noise, `z` is a field of the same patches, whose weights are sums of
//! uniform numbers. Normal weights have no lighter tails, so they give null replicates that serve everyone.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;

use rayon::prelude::*;

use super::fields::Search;
use super::null::{Null, Scores, TestResult};
use super::reduced_map::ReducedMap;
use super::search::{Detector, Echoes, Mark, Sources, View};
use super::tested_map::TestedMap;
use crate::estimate::{FaceFilter, FilterEnergies, Gains, MIRROR, blocks_across, is_symmetric};
use crate::math::{add_scaled, confined, inverse_sd, narrowed, peak, scale};
use crate::noise::{Noise, Patches};
use crate::random::Key;
use crate::space::{BandPass, Grid, mark};
use crate::sums::DrawWeights;

/// In people's data, the spread-out score finds far more than the peak, so it gets most of the 5%.
const PEAK_HANDICAP: usize = 4;

pub(crate) struct PatchTest {
    grid: PatchGrid,
    region: Vec<bool>,
    /// The mean variance of a sample of the noise.
    pub variance: f64,
    /// For each cell of the band, what turns it into z; 0 outside the region.
    standardiser: Vec<f32>,
    /// The spots that a template is fitted with, to tell it from its echoes.
    spots: Detector,
    gains: Gains,
    /// For each row that trials use, how far its own score lies from the mean.
    excesses: BTreeMap<u32, f32>,
    null: Null,
}

struct PatchGrid {
    blocks: Grid,
    patches: Patches,
    /// Whether each cell is in the region.
    inside: Vec<bool>,
    filter: FaceFilter,
    band: BandPass,
}

impl PatchGrid {
    fn field(&self, weights: &[f32], factor: f32) -> Vec<f32> {
        let mut cells = self.patches.render(weights);
        scale(&mut cells, factor);
        confined(cells, &self.inside)
    }

    fn reduce(&self, z: &[f32]) -> Vec<f32> {
        confined(self.blocks.sums(z), &self.inside)
    }
}

impl PatchTest {
    /// `face` is the base, if it is a face. `rows` are those that trials use.
    pub fn new(
        set: &Noise,
        patches: &Patches,
        rows: &BTreeSet<u32>,
        search: &Search<'_>,
        face: Option<&[f32]>,
        participants: usize,
        key: Key,
    ) -> Self {
        const MEASURED_FIELDS: u32 = 1024;
        let (blocks, variance) = (blocks_across(patches.shape(), 64), patches.mean_variance() / 3.0);
        let grid = PatchGrid {
            blocks,
            patches: patches.in_blocks(blocks.side()),
            inside: blocks.inside(search.region),
            filter: FaceFilter::new(blocks.shape()),
            band: BandPass::of_maps(blocks.shape()),
        };
        let fresh = |key: Key| grid.field(&patches.normal_weights(key), inverse_sd(variance));
        let squares = (0..16).into_par_iter().map(|chunk| {
            let mut sum = vec![0.0; grid.inside.len()];
            for number in (chunk..MEASURED_FIELDS).step_by(16) {
                let band = grid.band.of(&fresh(key.branch("moments").at(number)));
                sum.iter_mut().zip(band).for_each(|(sum, value)| *sum += value * value);
            }
            sum
        });
        let mut variances = vec![0.0; grid.inside.len()];
        squares
            .collect::<Vec<_>>()
            .iter()
            .for_each(|sum| add_scaled(&mut variances, (MEASURED_FIELDS as f32).recip(), sum));
        let standardiser = confined(
            variances.into_iter().map(|variance| inverse_sd(variance.into())).collect(),
            &grid.inside,
        );
        let field = |number: usize, out: &mut [f32]| {
            out.copy_from_slice(&fresh(key.branch("moments").at(number as u32)));
            Ok(())
        };
        let spots = Detector::for_sources(blocks.shape(), None, &grid.inside, field, usize::MAX)
            .expect("fields are made");

        // Everyone's p values share this sample's luck, so it grows with the number that rest on it.
        let count = 1000 * participants.isqrt().clamp(2, 5) as u32 - 1;
        let replicates = (0..count).into_par_iter().map(|number| {
            let cells = fresh(key.at(number));
            (peak(&grid.band.of(&cells), &standardiser), grid.filter.energies(&cells))
        });
        let replicates: Vec<(f32, FilterEnergies)> = replicates.collect();
        let mean = |part: fn(&FilterEnergies) -> [f32; 2]| {
            [0, 1].map(|which| {
                replicates.iter().map(|(_, energies)| part(energies)[which]).sum::<f32>() / count as f32
            })
        };
        let noise = FilterEnergies {
            detail: mean(|energies| energies.detail),
            whole: mean(|energies| energies.whole),
        };
        let mirror = if face.is_some_and(|base| is_symmetric(patches.shape(), base)) { MIRROR } else { 0.0 };
        let gains = Gains::new(noise, face.is_some(), mirror);
        let scores: Vec<Scores> = replicates
            .iter()
            .map(|&(peak, energies)| Scores { peak, global: gains.energy(energies) })
            .collect();
        let excess = |&row: &u32| {
            (
                row,
                gains.energy(
                    grid.filter
                        .energies(&grid.field(&narrowed(&set.kept_weights(row)), inverse_sd(variance))),
                ) - 1.0,
            )
        };
        // Among many stimuli, the excesses cancel.
        let excesses =
            if rows.len() <= 5000 { rows.par_iter().map(excess).collect() } else { BTreeMap::new() };
        let null = Null::new(&scores, 1).with_peak_handicap(PEAK_HANDICAP);
        Self { grid, region: search.region.to_vec(), variance, standardiser, spots, gains, excesses, null }
    }

    fn band_z(&self, cells: &[f32]) -> Vec<f32> {
        self.grid
            .band
            .of(cells)
            .iter()
            .zip(&self.standardiser)
            .map(|(value, factor)| value * factor)
            .collect()
    }

    /// The cells past the cut that are no mere echo. A patch covers much of the picture, so whatever the observer
    /// looks for shows again, more faintly, wherever its patches reach.
    fn sources(&self, cells: &[f32], band: &[f32], cut: f32) -> Vec<bool> {
        let peak = band.iter().map(|z| z.abs()).fold(0.0, f32::max);
        if peak <= cut {
            return vec![false; band.len()];
        }
        let (PatchGrid { blocks, patches, .. }, factor) = (&self.grid, (3.0 * self.variance).recip() as f32);
        let image = |template: &[f32]| {
            self.grid.field(&patches.loadings(&confined(Vec::from(template), &self.grid.inside)), factor)
        };
        let covariance =
            |templates: &[f32]| Ok::<_, Infallible>(templates.chunks(cells.len()).flat_map(image).collect());
        let (own, spots) = (BandView(self, (0..cells.len()).collect()), Vec::from_iter(self.spots.views()));
        let views = &Vec::from_iter(spots.iter().map(|view| view as &dyn View).chain([&own as _]));
        let echoes = Echoes {
            shape: blocks.shape(),
            views,
            covariance: &covariance,
            at_once: 1,
            has_neighbours: true,
            cut,
        };
        let Ok(Sources { marks, .. }) = echoes.marks(cells);
        // The highest peak is marked even if its source lies beside it, where the band does not pass.
        let is_source =
            |(mark, z): (&Mark, &f32)| z.abs() == peak || mark.z != 0.0 && mark.z.signum() * z > cut;
        marks.iter().zip(band).map(is_source).collect()
    }

    /// The signal test of a z map that shows no stimulus in particular.
    pub fn finds(&self, z: &[f32]) -> bool {
        let cells = self.grid.reduce(z);
        self.null.test(self.scores(&cells, &self.band_z(&cells), 0.0)).found_signal()
    }

    fn scores(&self, cells: &[f32], band: &[f32], excess: f32) -> Scores {
        Scores {
            peak: band.iter().map(|z| z.abs()).fold(0.0, f32::max),
            global: self.gains.energy(self.grid.filter.energies(cells)) - excess,
        }
    }

    /// `z` is the sum under `weights`, at full size.
    pub fn test(&self, weights: &DrawWeights<'_>, z: &[f32]) -> (TestResult, TestedMap) {
        let (mut excess, mut squares) = (0.0, f32::MIN_POSITIVE);
        for (index, (draw, ..)) in weights.draws.iter().enumerate() {
            let square = weights.of_draw(index)[0].powi(2);
            excess += square * self.excesses.get(&(draw.row() as u32)).unwrap_or(&0.0);
            squares += square;
        }
        let (cells, blocks) = (self.grid.reduce(z), self.grid.blocks);
        let band = self.band_z(&cells);
        let scores @ Scores { peak, global } = self.scores(&cells, &band, excess / squares);
        let result = self.null.test(scores);
        let z = confined(blocks.interpolate(&band), &self.region);
        let sources = self.sources(&cells, &band, result.cut());
        let passed =
            (0..band.len()).filter(|&cell| sources[cell]).map(|cell| (blocks.middle(cell), band[cell]));
        let passed = passed.filter(|&(sample, _)| self.region[sample]);
        let significant = mark(blocks.field(), &z, passed, result.cut());
        let result = TestResult { statistic: self.null.standardised_global(global), ..result };
        (result, TestedMap { z, smoothed: None, significant, peak, p: self.null.peak_p(peak, &result) })
    }

    pub fn reduced(&self, z: &[f32]) -> ReducedMap {
        self.reduce_cells(&self.grid.reduce(z))
    }

    /// The reduced map of a z map without signal.
    pub fn null_reduced(&self, key: Key) -> ReducedMap {
        self.reduce_cells(&self.grid.field(&self.grid.patches.normal_weights(key), inverse_sd(self.variance)))
    }

    fn reduce_cells(&self, cells: &[f32]) -> ReducedMap {
        ReducedMap { cells: self.band_z(cells), spread: self.grid.filter.root(cells, self.gains) }
    }

    /// A value for each cell of a reduced map, at full size.
    pub fn enlarged(&self, cells: &[f32]) -> Vec<f32> {
        self.grid.blocks.interpolate(cells)
    }
}

/// The band as a view, with the number of each cell.
struct BandView<'a>(&'a PatchTest, Vec<usize>);

impl View for BandView<'_> {
    fn sigma(&self) -> f64 {
        self.0.grid.blocks.shape().width() as f64 / 64.0
    }

    fn samples(&self) -> &[usize] {
        &self.1
    }

    fn cells(&self, image: &[f32]) -> Vec<f32> {
        self.0.band_z(image)
    }

    fn z(&self, image: &[f32]) -> Vec<f32> {
        self.0.band_z(image)
    }

    fn template(&self, cell: usize) -> Vec<f32> {
        let mut cells = vec![0.0; self.1.len()];
        cells[cell] = self.0.standardiser[cell];
        self.0.grid.band.of(&cells)
    }
}
