//! Significant regions. Tests run on a grid of points; a region grows from each point that passes, as far
//! as the map stays past the threshold.

use super::shape::Shape;

/// Visits the samples that `take` accepts, from `start` outwards through sides and corners.
pub(crate) fn flood(shape: Shape, start: usize, mut take: impl FnMut(usize) -> bool) {
    let mut open = vec![start];
    while let Some(sample) = open.pop() {
        shape.around(sample, 1, |next| open.extend(take(next).then_some(next)));
    }
}

/// `passed` lists the samples that passed the test, each with its tested z.
pub(crate) fn mark(shape: Shape, z: &[f32], passed: impl Iterator<Item = (usize, f32)>, cut: f32) -> Vec<i8> {
    let mut marks = vec![0; z.len()];
    for (start, tested) in passed {
        let sign = tested.signum();
        marks[start] = sign as i8;
        flood(shape, start, |sample| {
            let joins = marks[sample] == 0 && sign * z[sample] > cut;
            marks[sample] += if joins { sign as i8 } else { 0 };
            joins
        });
    }
    marks
}

/// The marks without their connected regions of under `fewest` samples.
pub(crate) fn without_small_regions(shape: Shape, mut marks: Vec<i8>, fewest: usize) -> Vec<i8> {
    let (mut seen, mut region) = (vec![false; marks.len()], Vec::new());
    for start in 0..marks.len() {
        if marks[start] != 0 && !seen[start] {
            region.clear();
            flood(shape, start, |sample| {
                let joins = marks[sample] != 0 && !std::mem::replace(&mut seen[sample], true);
                region.extend(joins.then_some(sample));
                joins
            });
            region.iter().filter(|_| region.len() < fewest).for_each(|&sample| marks[sample] = 0);
        }
    }
    marks
}

/// A connected set of marked samples with one sign.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Region {
    /// How many samples it has.
    pub size: usize,
    /// The sample at its peak.
    pub peak: usize,
    /// The z there.
    pub z: f32,
}

/// The regions of a significance map, from the highest |z| down.
pub fn regions(shape: Shape, z: &[f32], marks: &[i8]) -> Vec<Region> {
    let mut marked: Vec<usize> = (0..marks.len()).filter(|&sample| marks[sample] != 0).collect();
    marked.sort_by(|&a, &b| z[b].abs().total_cmp(&z[a].abs()));
    let (mut seen, mut found) = (vec![false; marks.len()], Vec::new());
    for peak in marked {
        if seen[peak] {
            continue;
        }
        let mut size = 0;
        flood(shape, peak, |sample| {
            let joins = marks[sample] == marks[peak] && !std::mem::replace(&mut seen[sample], true);
            size += usize::from(joins);
            joins
        });
        found.push(Region { size, peak, z: z[peak] });
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_regions_with_a_passing_point_are_marked() {
        let (shape, z) = (Shape::grid(8, 1), [4.0, 5.0, -6.0, -4.0, 0.0, 4.5, 4.5, 2.0]);
        let marks = mark(shape, &z, [(1, 5.0), (3, -4.0)].into_iter(), 3.0);
        assert_eq!(marks, [1, 1, -1, -1, 0, 0, 0, 0]);
        let expected = [Region { size: 2, peak: 2, z: -6.0 }, Region { size: 2, peak: 1, z: 5.0 }];
        assert_eq!(regions(shape, &z, &marks), expected);
    }
}
