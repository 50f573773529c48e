//! A lattice of square cells over the image, and a mask's values at their middles.

use super::bubbles::{Bubbles, Centre};
use crate::math::{add_run, add_scaled, vectorised};
use crate::space::{Blur, Grid, Shape};

const RUN: usize = 8;

/// For one pixel along an axis: the first cell that a bubble there reaches, and its profile from there on.
#[derive(Clone, Debug)]
struct Reach {
    first: usize,
    length: usize,
    profile: Vec<[f32; RUN]>,
}

/// The lattice.
#[derive(Clone, Debug)]
pub struct MaskGrid {
    image: Shape,
    shape: Shape,
    pub(crate) step: usize,
    pub(crate) sigma: f64,
    reaches: [Vec<Reach>; 2],
}

impl MaskGrid {
    /// Cells `step` pixels wide, under bubbles of one band.
    pub fn new(bubbles: &Bubbles, step: usize) -> Self {
        let image = bubbles.shape();
        let middles =
            [image.width(), image.height()].map(|length| Bubbles::middles(length, step).collect::<Vec<_>>());
        let reaches = [(0, image.width()), (1, image.height())].map(|(axis, length)| {
            let reach = |pixel: usize| {
                let first = middles[axis]
                    .partition_point(|&middle| middle < pixel && bubbles.profile_at(pixel - middle) == 0.0);
                let values =
                    middles[axis][first..].iter().map(|middle| bubbles.profile_at(middle.abs_diff(pixel)));
                let mut values: Vec<f32> = values.take_while(|&value| value > 0.0).collect();
                let length = values.len();
                values.resize(length.next_multiple_of(RUN), 0.0);
                Reach { first, length, profile: values.as_chunks().0.to_vec() }
            };
            (0..length).map(reach).collect()
        });
        let shape = Shape::grid(middles[0].len(), middles[1].len());
        Self { image, shape, step, sigma: bubbles.sigma(), reaches }
    }

    /// Cells about as wide as the bubbles' σ.
    pub fn of_sigma(bubbles: &Bubbles) -> Self {
        Self::new(bubbles, (bubbles.sigma() as usize).max(1))
    }

    /// Columns and rows.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The number of cells.
    pub fn count(&self) -> usize {
        self.shape.samples()
    }

    /// The pixels in a cell.
    pub fn area(&self) -> f64 {
        self.step.pow(if self.image.is_line() { 1 } else { 2 }) as f64
    }

    /// The middle of a cell.
    pub fn middle(&self, cell: usize) -> Centre {
        let along = |index: usize, length: usize| (index * self.step + self.step / 2).min(length - 1) as u32;
        let [_, _, row, column] = self.shape.position(cell);
        Centre::at(along(column, self.image.width()), along(row, self.image.height()))
    }

    /// The values of a map at the cells' middles.
    pub fn sample<T: Copy>(&self, map: &[T]) -> Vec<T> {
        (0..self.count()).map(|cell| map[self.middle(cell).pixel(self.image)]).collect()
    }

    /// The cells of the 3 × 3 block around a place, with their middles.
    pub(crate) fn around(&self, place: Centre) -> impl Iterator<Item = (usize, Centre)> {
        let near = |pixel: u32, cells: usize| {
            (pixel as usize / self.step).saturating_sub(1)..(pixel as usize / self.step + 2).min(cells)
        };
        let (width, columns) = (self.shape.width(), near(place.x, self.shape.width()));
        let cells = near(place.y, self.shape.height())
            .flat_map(move |row| columns.clone().map(move |column| row * width + column));
        cells.map(|cell| (cell, self.middle(cell)))
    }

    /// The mask of `centres` at the cells' middles, made in `buffer`.
    pub fn mask<'a>(&self, centres: &[Centre], buffer: &'a mut Vec<f32>) -> &'a [f32] {
        self.up_to(1.0, centres, buffer)
    }

    /// The sum of the bubbles at the cells' middles, without a mask's cut at 1.
    pub(crate) fn sums<'a>(&self, centres: &[Centre], buffer: &'a mut Vec<f32>) -> &'a [f32] {
        self.up_to(f32::MAX, centres, buffer)
    }

    fn up_to<'a>(&self, most: f32, centres: &[Centre], buffer: &'a mut Vec<f32>) -> &'a [f32] {
        // A run's padding of zeros may reach past the last row.
        buffer.resize(self.count() + RUN, 0.0);
        mask(self, centres, most, buffer);
        &buffer[..self.count()]
    }

    /// Values on the cells, smoothed by a Gaussian of `sigma` pixels with a peak of 1.
    pub fn smooth(&self, values: &[f32], sigma: f64) -> Vec<f32> {
        Blur::new(sigma / self.step as f64).of(self.shape, values)
    }

    /// An image that runs linearly between the values at the cells' middles.
    pub fn interpolate(&self, values: &[f32]) -> Vec<f32> {
        let (blocks, columns, rows) =
            (Grid::new(self.image, self.step), self.shape.width(), self.shape.height());
        // A strip at the edge that is too thin for a cell of its own takes its neighbour's value.
        let width = blocks.shape().width();
        let value =
            |block: usize| values[(block / width).min(rows - 1) * columns + (block % width).min(columns - 1)];
        blocks.interpolate(&(0..blocks.shape().samples()).map(value).collect::<Vec<_>>())
    }

    /// The image of a bubble on every cell, each times its value, added and not clipped.
    pub fn render(&self, values: &[f32]) -> Vec<f32> {
        let (width, columns) = (self.image.width(), self.shape.width());
        let weights =
            |reach: &'_ Reach| (reach.first..).zip(reach.profile.as_flattened()[..reach.length].to_vec());
        let across: Vec<Vec<(usize, f32)>> =
            self.reaches[0].iter().map(|reach| weights(reach).collect()).collect();
        let pixel = |cells: &[f32], own: &[(usize, f32)]| {
            own.iter().map(|&(cell, weight)| weight * cells[cell]).sum()
        };
        let rows: Vec<Vec<f32>> = values
            .chunks(columns)
            .map(|cells| across.iter().map(|own| pixel(cells, own)).collect())
            .collect();
        let mut image = vec![0.0; self.image.samples()];
        for (line, reach) in image.chunks_mut(width).zip(&self.reaches[1]) {
            weights(reach).for_each(|(row, weight)| add_scaled(line, weight, &rows[row]));
        }
        image
    }
}

vectorised! {
    fn mask(cells: &MaskGrid, centres: &[Centre], most: f32, out: &mut [f32]) {
        out.fill(0.0);
        for centre in centres {
            let (across, down) = (&cells.reaches[0][centre.x as usize], &cells.reaches[1][centre.y as usize]);
            for (row, &weight) in (down.first..).zip(&down.profile.as_flattened()[..down.length]) {
                let sums = out[row * cells.shape.width() + across.first..].as_chunks_mut().0;
                for (sum, run) in sums.iter_mut().zip(&across.profile) {
                    add_run(sum, weight, run);
                }
            }
        }
        for value in out {
            *value = value.min(most);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::random::Key;

    proptest! {
        #![proptest_config(crate::seeded_cases())]

        #[test]
        fn a_mask_on_the_cells_is_the_whole_mask_at_their_middles(
            width in 8usize..70, height in 1usize..40, sigma in 0.5..8.0, step in 1usize..9, seed: u64,
        ) {
            let bubbles = Bubbles::new(Shape::new(width, height)?, sigma)?;
            let (cells, centres) = (MaskGrid::new(&bubbles, step), bubbles.draw(Key::named(seed, "test"), 6));
            let mut whole = vec![0.0; width * height];
            bubbles.fill(&centres, &mut whole);
            prop_assert_eq!(cells.mask(&centres, &mut Vec::new()).to_vec(), cells.sample(&whole));

            let last = cells.count() - 1;
            bubbles.fill(&[cells.middle(last)], &mut whole);
            prop_assert_eq!(cells.render(&(0..=last).map(|cell| f32::from(cell == last)).collect::<Vec<_>>()), whole);
        }
    }
}
