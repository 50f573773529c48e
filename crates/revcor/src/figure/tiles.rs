//! Several images side by side as one.

use revcor_core::{Picture, Shape};

use super::raster::grid;
use super::scene::{Anchor, Area, INK, Scene};

/// Images in rows, a little apart. One that is missing stays blank.
pub(crate) fn mosaic<T: Copy + Default>(shape: Shape, rows: &[Vec<Option<&[T]>>]) -> Option<(Shape, Vec<T>)> {
    let gap = shape.width().div_ceil(16);
    let (across, down) = (shape.width() + gap, shape.height() + gap);
    let whole = Shape::new(rows[0].len() * across - gap, rows.len() * down - gap)
        .ok()
        .filter(|_| !shape.is_line())?;
    let mut values = vec![T::default(); whole.samples()];
    for (row, images) in rows.iter().enumerate() {
        for (column, image) in images.iter().enumerate() {
            for (y, line) in image.unwrap_or_default().chunks(shape.width()).enumerate() {
                values[(row * down + y) * whole.width() + column * across..][..line.len()]
                    .copy_from_slice(line);
            }
        }
    }
    Some((whole, values))
}

/// The frames of a stack, laid out in rows like text.
pub(super) struct Frames {
    stack: Shape,
    /// The labels of the columns and of the rows, whose numbers add up to a frame's.
    pub labels: [Vec<String>; 2],
}

impl Frames {
    /// `None` for a picture or a line.
    pub fn of(stack: Shape) -> Option<Self> {
        let count = stack.samples() / stack.plane().samples();
        let columns = ((stack.height() as f64 / stack.width() as f64).sqrt().ceil() as usize).min(count);
        let rows = (0..count).step_by(columns).map(|first| format!("frame {first}")).collect();
        let labels = [(0..columns).map(|column| format!("+{column}")).collect(), rows];
        (count > 1).then_some(Self { stack, labels })
    }

    /// Frames that are too many or too flat for gaps stay one below the other.
    pub fn tiled<T: Copy + Default>(&self, values: &[T]) -> (Shape, Vec<T>) {
        let frames = Vec::from_iter(values.chunks(self.stack.plane().samples()).map(Some));
        let rows = Vec::from_iter(frames.chunks(self.labels[0].len()).map(<[_]>::to_vec));
        mosaic(self.stack.plane(), &rows)
            .unwrap_or_else(|| (grid(self.stack.width(), self.stack.height()), values.to_vec()))
    }

    /// Rules the frames apart, and numbers them where there is room.
    pub fn draw(&self, scene: &mut Scene, area: Area) {
        let [columns, rows] = self.labels.each_ref().map(Vec::len);
        let (width, height) = (area.width / columns as f64, area.height / rows as f64);
        for frame in 0..self.stack.samples() / self.stack.plane().samples() {
            let (left, top) =
                (area.left + (frame % columns) as f64 * width, area.top + (frame / columns) as f64 * height);
            scene.stroke([Area { left, top, width, height }.outline()], INK);
            if width.min(height) > 25.0 {
                scene.text(&frame.to_string(), (left + 3.0, top + 8.0), 10.0, Anchor::Start);
            }
        }
    }

    pub fn picture(&self, picture: &Picture) -> Picture {
        let (shape, values) = self.tiled(&picture.grey());
        Picture::new(shape, values)
    }
}
