//! Which signals are mirror images of each other.

use crate::math::{dot, minus};
use crate::space::Shape;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Mirror {
    left_right: bool,
    up_down: bool,
}

impl Mirror {
    pub fn of(self, shape: Shape, image: &[f32]) -> Vec<f32> {
        let mut mirrored = image.to_vec();
        if self.up_down {
            mirrored.reverse();
        }
        if self.left_right != self.up_down {
            mirrored.chunks_mut(shape.width()).for_each(<[f32]>::reverse);
        }
        mirrored
    }

    /// The signal that each one turns into, if all turn into signals and categories stay together.
    fn permutation(self, shape: Shape, signals: &[Vec<f32>], categories: &[usize]) -> Option<Vec<usize>> {
        let partner = |signal: &Vec<f32>| {
            let mirrored = self.of(shape, signal);
            let is_near = |other: &[f32], gap: Vec<f32>| dot(&gap, &gap) <= 1e-3 * dot(other, other);
            signals.iter().position(|other| is_near(other, minus(&mirrored, other)))
        };
        let partners: Vec<usize> = signals.iter().map(partner).collect::<Option<_>>()?;
        let together = |a: usize, b: usize| categories[a] == categories[b];
        let keeps = |a: usize| (0..a).all(|b| together(a, b) == together(partners[a], partners[b]));
        (0..signals.len()).all(keeps).then_some(partners)
    }
}

/// The signals in sets of mirror images, each with the simplest mirror that turns it into the set's first.
pub(super) fn orbits(shape: Shape, signals: &[Vec<f32>], categories: &[usize]) -> Vec<Vec<(usize, Mirror)>> {
    let mirrors = [(false, false), (true, false), (false, true), (true, true)]
        .map(|(left_right, up_down)| Mirror { left_right, up_down });
    let symmetry = |&mirror: &Mirror| Some((mirror, mirror.permutation(shape, signals, categories)?));
    let symmetries: Vec<_> = mirrors.iter().filter_map(symmetry).collect();
    let mut orbits: Vec<Vec<(usize, Mirror)>> = Vec::new();
    for signal in 0..signals.len() {
        let joins = |orbit: &Vec<(usize, Mirror)>| {
            symmetries.iter().find(|(_, partners)| partners[signal] == orbit[0].0)
        };
        match orbits.iter_mut().find_map(|orbit| Some((joins(orbit)?.0, orbit))) {
            Some((mirror, orbit)) => orbit.push((signal, mirror)),
            None => orbits.push(vec![(signal, mirrors[0])]),
        }
    }
    orbits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn corners_share_a_summary_only_if_mirroring_keeps_the_categories() {
        let corners: Vec<Vec<f32>> = (0..4).map(|j| (0..4).map(|i| f32::from(i == j)).collect()).collect();
        let shape = Shape::grid(2, 2);
        let by_rows = orbits(shape, &corners, &[0, 0, 1, 1]);
        assert_eq!(by_rows.len(), 1);
        assert!(by_rows[0].iter().all(|&(signal, mirror)| mirror.of(shape, &corners[signal]) == corners[0]));
        assert_eq!(orbits(shape, &corners, &[0, 0, 0, 1]).len(), 4);
    }
}
