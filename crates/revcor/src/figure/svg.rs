//! Writing SVG elements. Styles are presentation attributes, which every drawing program reads.

use std::fmt::{self, Display, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::text;

pub(super) const INK: &str = r##"fill="none" stroke="#222""##;
pub(super) const ROUNDED: &str = r#"stroke-linejoin="round" stroke-linecap="round""#;

pub(super) type Point = (f64, f64);

/// A coordinate, written to two decimals.
pub(super) struct Short(pub f64);

impl Display for Short {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Points far outside a fixed range are clipped anyway, and huge ones overflow renderers.
        ((self.0.clamp(-1e5, 1e5) * 100.0).round() / 100.0).fmt(f)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Area {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

impl Area {
    pub fn right(self) -> f64 {
        self.left + self.width
    }

    pub fn bottom(self) -> f64 {
        self.top + self.height
    }

    pub fn centre(self) -> Point {
        (self.left + self.width / 2.0, self.top + self.height / 2.0)
    }
}

impl Display for Area {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, width, height] = [self.left, self.top, self.width, self.height].map(Short);
        write!(f, r#"x="{x}" y="{y}" width="{width}" height="{height}""#)
    }
}

/// Which part of a text lies at its position.
#[derive(Clone, Copy)]
pub(super) enum Anchor {
    Start,
    Middle,
    End,
    /// The middle of a text that reads upwards.
    Upright,
    /// The end of a text that rises at 45°.
    Slanted,
}

/// Path data for a line through `points`. A single point gives a dot if the caps are round.
pub(super) fn polyline(points: impl IntoIterator<Item = Point>) -> String {
    let pairs: Vec<_> = points.into_iter().map(|(x, y)| format!("{},{}", Short(x), Short(y))).collect();
    match pairs.as_slice() {
        [] => String::new(),
        [only] => format!("M{only}h0"),
        _ => format!("M{}", pairs.join(" ")),
    }
}

pub(super) struct Svg(String);

impl Svg {
    pub fn new(width: f64, height: f64) -> Self {
        let (width, height) = (width.ceil(), height.ceil());
        let mut svg = Self(String::new());
        svg.add(format_args!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" \
             version=\"1.1\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
             font-family=\"Arial, Helvetica, sans-serif\" fill=\"#222\">"
        ));
        svg.rectangle(Area { left: 0.0, top: 0.0, width, height }, r##"fill="#fff""##);
        svg
    }

    pub fn add(&mut self, element: impl Display) {
        writeln!(self.0, "{element}").expect("writing to a string cannot fail");
    }

    pub fn rectangle(&mut self, area: Area, attributes: &str) {
        self.add(format_args!("<rect {area} {attributes}/>"));
    }

    pub fn path(&mut self, data: &str, attributes: &str) {
        if !data.is_empty() {
            self.add(format_args!(r#"<path d="{data}" {attributes}/>"#));
        }
    }

    /// The position is half-way up the digits, as drawing programs ignore `dominant-baseline`.
    pub fn text(&mut self, content: &str, (x, y): Point, size: f64, anchor: Anchor) {
        if content.is_empty() {
            return;
        }
        let (anchor, turn) = match anchor {
            Anchor::Start => ("start", ""),
            Anchor::Middle => ("middle", ""),
            Anchor::End => ("end", ""),
            Anchor::Upright => ("middle", " rotate(-90)"),
            Anchor::Slanted => ("end", " rotate(-45)"),
        };
        let [x, y, baseline, size] = [x, y, 0.35 * size, size].map(Short);
        self.add(format_args!(
            "<text transform=\"translate({x} {y}){turn}\" y=\"{baseline}\" font-size=\"{size}\" \
             text-anchor=\"{anchor}\">{}</text>",
            text::markup(content)
        ));
    }

    /// Centres a title on `x` at the top of a figure, as far as the figure's `width` allows.
    pub fn title(&mut self, title: &str, x: f64, width: f64) {
        let (title, size) = text::fit(title, text::TITLE_SIZE, width - 16.0);
        let half = text::width(&title, size) / 2.0 + 8.0;
        self.text(&title, (x.max(half).min(width - half), 17.0), size, Anchor::Middle);
    }

    /// Stretches a PNG over `area`, with sharp-edged pixels if `crisp`.
    pub fn image(&mut self, png: &[u8], area: Area, crisp: bool) {
        let rendering =
            if crisp { r#" image-rendering="optimizeSpeed" style="image-rendering:pixelated""# } else { "" };
        self.add(format_args!(
            r#"<image {area} preserveAspectRatio="none"{rendering} xlink:href="data:image/png;base64,{}"/>"#,
            STANDARD.encode(png)
        ));
    }

    pub fn finish(mut self) -> String {
        self.add("</svg>");
        self.0
    }
}

/// The space above the plot.
pub(super) fn headroom(title: &str) -> f64 {
    if title.is_empty() { 14.0 } else { 38.0 }
}
