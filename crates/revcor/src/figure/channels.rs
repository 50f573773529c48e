//! An amount for each channel and time.

use super::axes::{Axis, Side};
use super::bar;
use super::paint::Paint;
use super::raster::grid;
use super::scene::{Area, INK, Line, Scene, headroom};
use super::text::{self, TICK_SIZE};
use super::ticks::Ticks;

const WIDTH: f64 = 460.0;
const HEIGHT: f64 = 228.0;
const BAR_GAP: f64 = 12.0;
const NAME_ROOM: f64 = 70.0;

/// Channels run down, and two or more times across.
pub(crate) struct ChannelFigure<'a> {
    pub title: &'a str,
    pub unit: &'a str,
    pub channels: &'a [String],
    pub time_label: &'a str,
    /// The first and the last time.
    pub span: (f64, f64),
    /// As `[channel][time]`.
    pub values: &'a [f32],
    pub limit: f32,
    /// What is outlined.
    pub marks: &'a [i8],
}

impl ChannelFigure<'_> {
    pub fn scene(&self) -> Scene {
        let rows = self.channels.len();
        let shape = grid(self.values.len() / rows, rows);
        let stride = (1.2 * TICK_SIZE * rows as f64 / HEIGHT).ceil() as usize;
        let shown = self.channels.iter().enumerate().step_by(stride);
        let (values, labels) =
            shown.map(|(row, name)| (row as f64, text::shorten(name, TICK_SIZE, NAME_ROOM))).unzip();
        let ticks = Ticks { values, labels, exponent: 0 };
        let y = Axis { label: "channel", side: Side::Left, range: (rows as f64 - 0.5, -0.5), ticks };
        let scale = bar::upright_axis(Paint::Amount, self.unit, self.limit);
        let left = y.thickness().round();
        let width = WIDTH - left - BAR_GAP - bar::THICKNESS - scale.thickness();
        let half_step = (self.span.1 - self.span.0) / (shape.width() - 1) as f64 / 2.0;
        let x =
            Axis::horizontal(self.time_label, (self.span.0 - half_step, self.span.1 + half_step), width, 0.0);

        let area = Area { left, top: headroom(self.title), width, height: HEIGHT };
        let mut scene = Scene::new(WIDTH, area.bottom() + x.thickness());
        scene.title(self.title, area.centre().0);
        scene.image(Paint::Amount.apply(self.values, shape, self.limit), area, INK);
        scene.stroke(self.outlines(area), INK);
        x.draw(&mut scene, area, width);
        y.draw(&mut scene, area, HEIGHT);
        let bar_area = Area { left: area.right() + BAR_GAP, width: bar::THICKNESS, ..area };
        bar::draw(&mut scene, Paint::Amount, &scale, bar_area, HEIGHT);
        scene
    }

    /// A box around each run of marked times.
    fn outlines(&self, area: Area) -> Vec<Line> {
        let times = self.marks.len() / self.channels.len();
        let (across, down) = (area.width / times as f64, area.height / self.channels.len() as f64);
        let mut boxes = Vec::new();
        for (row, marks) in self.marks.chunks(times).enumerate() {
            let (top, mut left) = (area.top + row as f64 * down, area.left);
            for run in marks.chunk_by(|a, b| a == b) {
                let right = left + run.len() as f64 * across;
                if run[0] != 0 {
                    boxes.push(Area { left, top, width: right - left, height: down }.outline());
                }
                left = right;
            }
        }
        boxes
    }
}
