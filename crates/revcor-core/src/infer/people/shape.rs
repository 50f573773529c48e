//! The two sides of a comparison, and whether their images differ in shape.
//!
//! Lapses, internal noise and the criterion change an image's strength and leave its shape alone. So two images have
//! one shape if some pair of gains, neither of them negative, makes them equal. Among the gains that the images'
//! strengths allow (Berger & Boos 1994), the test of shape takes those under which the two differ least by its own
//! scores, and asks whether they differ even so.

use super::permutations::{AcrossPeople, PeopleMap, Permutations};
use super::sample::Sample;
use super::statistics::Statistics;

/// The gains are sought on a grid of so many steps, which are then halved so many times.
const STEPS: usize = 8;
const HALVINGS: usize = 4;

/// One image's place in a comparison.
#[derive(Clone, Copy)]
pub(crate) struct GroupShare {
    /// Centred: the first side is positive, and the second negative.
    pub score: f32,
    /// The trials that the image has grown with.
    pub size: f32,
}

impl GroupShare {
    /// A part of the first side, which is 0, or of the second, before it has trials.
    pub fn empty(side: usize) -> Self {
        Self { score: [1.0, -1.0][side], size: 0.0 }
    }
}

/// People with one image each, or with one for each side, in a row.
pub(crate) struct Compared<'a> {
    pub sample: Sample<'a>,
    pub parts: Vec<GroupShare>,
    pub is_within: bool,
}

impl<'a> Compared<'a> {
    /// One image for each person. The first side's gain is `1 + tilt`, and the second's `1 − tilt`.
    fn tilted(&self, tilt: f32) -> Sample<'a> {
        let factor = |part: &GroupShare| {
            (1.0 + tilt * part.score.signum()) * if self.is_within { part.score } else { 1.0 }
        };
        self.sample.combined(&Vec::from_iter(self.parts.iter().map(factor)), 1 + usize::from(self.is_within))
    }

    fn scores_and_shares(&self) -> (Vec<f32>, Vec<f32>) {
        let total: f32 = self.parts.iter().map(|part| part.size).sum();
        self.parts.iter().map(|part| (part.score, part.size / total)).unzip()
    }

    fn test(&self, tilt: f32, how: Permutations) -> PeopleMap {
        if self.is_within {
            return self.tilted(tilt).test_mean(how);
        }
        let (scores, shares) = self.scores_and_shares();
        self.tilted(tilt).test_slope(&scores, &shares, how)
    }

    /// Whether the sides differ at all.
    pub fn test_difference(&self, how: Permutations) -> PeopleMap {
        self.test(0.0, how)
    }

    /// Where they differ once they are made equally strong.
    pub fn test_levelled(&self, how: Permutations) -> PeopleMap {
        self.test(self.energies().and_then(|energies| energies.level()).unwrap_or(0.0) as f32, how)
    }

    /// Whether they differ in shape. `difference` is what [`Self::test_difference`] found.
    pub fn test_shape(&self, difference: &PeopleMap, how: Permutations) -> AcrossPeople {
        let (scores, shares) = self.scores_and_shares();
        let misfit = |tilt: f32| {
            let sample = self.tilted(tilt);
            let ones = vec![1.0; sample.len()];
            let (centring, row) =
                if self.is_within { (None, &ones) } else { (Some((&*shares, &*ones)), &scores) };
            let (found, critical) =
                (Statistics::new(&sample, centring).of(row, true).scores[0], difference.critical);
            (tilt, (found.peak / critical.peak).max(found.global / critical.global.max(1.0)))
        };
        let least = |found: &mut dyn Iterator<Item = (f32, f32)>| {
            found.min_by(|a, b| a.1.total_cmp(&b.1)).expect("some gains")
        };
        let [low, high] = self.energies().map_or([-1.0, 1.0], |energies| energies.tilts());
        let mut step = (high - low) / STEPS as f32;
        let mut best = least(&mut (0..=STEPS).map(|number| misfit(low + number as f32 * step)));
        for _ in 0..HALVINGS {
            step /= 2.0;
            let beside = [best.0 - step, best.0 + step].into_iter().filter(|tilt| (low..high).contains(tilt));
            best = least(&mut beside.map(misfit).chain([best]));
        }
        self.test(best.0, how).test
    }
}
