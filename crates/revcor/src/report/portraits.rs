//! The figures of Gold, Cohen & Shiffrin (2006): bins, summaries and spectra, for several responders side by side.

use revcor_core::Shape;
use revcor_core::several::Portrait;
use revcor_core::summary::{Estimate, Measure, Summary};

use super::page::Page;
use crate::Result;
use crate::figure::{MapFigure, Paint, Ruler};

/// Values and their shape.
type View = (Shape, Vec<f32>);

/// Portraits of the same signals, each with its responder's name.
pub(crate) struct Gallery<'a> {
    pub stem: &'a str,
    pub shape: Shape,
    pub member_names: &'a [String],
    pub portraits: Vec<(String, &'a Portrait)>,
}

pub(crate) fn measure_label(measure: Measure) -> &'static str {
    match measure {
        Measure::Ratio => "Ratio",
        Measure::FourierRatio => "Fourier ratio",
        Measure::FrequencyBandwidth => "Bandwidth (octaves)",
        Measure::OrientationBandwidth => "Bandwidth (degrees)",
    }
}

/// `1.87 (0.06)`.
pub(crate) fn with_sd(estimate: Option<Estimate>) -> String {
    let Some(Estimate { value, sd }) = estimate else { return "–".to_owned() };
    let decimals = if value.abs() < 10.0 { 2 } else { 1 };
    format!("{value:.decimals$}{}", sd.map_or_else(String::new, |sd| format!(" ({sd:.decimals$})")))
}

/// Images in rows, a little apart. One that is missing stays blank.
pub(crate) fn mosaic(shape: Shape, rows: &[Vec<Option<&[f32]>>]) -> Option<View> {
    let gap = shape.width().div_ceil(16);
    let (across, down) = (shape.width() + gap, shape.height() + gap);
    let whole = Shape::new(rows[0].len() * across - gap, rows.len() * down - gap)
        .ok()
        .filter(|_| !shape.is_line())?;
    let mut values = vec![0.0; whole.samples()];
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

impl Gallery<'_> {
    /// One row of figures on a common scale. `view` gives each portrait's map, if it has one.
    fn row(
        &self,
        page: &mut Page<'_>,
        name: &str,
        ruler: Ruler<'_>,
        caption: &str,
        view: impl Fn(&Portrait) -> Option<View>,
    ) -> Result<()> {
        let views: Vec<_> = self.portraits.iter().map(|(_, portrait)| view(portrait)).collect();
        let limit =
            views.iter().flatten().flat_map(|(_, values)| values).map(|value| value.abs()).reduce(f32::max);
        page.new_row();
        for (number, ((title, _), view)) in (1..).zip(self.portraits.iter().zip(&views)) {
            let Some((shape, values)) = view else { continue };
            let (unit, paint) = if ruler == Ruler::Frequencies {
                ("amplitude", Paint::Amount)
            } else {
                ("noise", Paint::Grey)
            };
            let figure = MapFigure { title, unit, shape: *shape, values, paint, limit, marks: None };
            page.figure(&format!("{}-{name}-{number}", self.stem), &figure.svg_with(ruler), caption)?;
        }
        Ok(())
    }

    pub fn bins(&self, page: &mut Page<'_>) -> Result<()> {
        let outcomes = ["correct", "error"].map(str::to_owned);
        self.row(
            page,
            "bins",
            Ruler::Tiles(self.member_names, &outcomes),
            "The mean noise, by the signal shown and the answer.",
            |portrait| {
                mosaic(
                    self.shape,
                    &[0, 1]
                        .map(|outcome| portrait.bins.iter().map(|bins| bins[outcome].as_deref()).collect()),
                )
            },
        )
    }

    /// The summaries and, if `whole`, their smoothed forms and spectra.
    pub fn summaries(&self, page: &mut Page<'_>, whole: bool) -> Result<()> {
        for group in 0..self.portraits[0].1.summaries.len() {
            let Some(first) =
                self.portraits.iter().find_map(|(_, portrait)| portrait.summaries[group].as_ref())
            else {
                continue;
            };
            let shown = &self.member_names[first.signal];
            let mut row = |name: &str, ruler, caption: String, view: &dyn Fn(&Summary) -> Option<View>| {
                self.row(page, &format!("{name}{}", group + 1), ruler, &caption, |portrait| {
                    view(portrait.summaries[group].as_ref()?)
                })
            };
            row(
                "summary",
                Ruler::Pixels,
                format!(
                    "The summary: all trials mirrored as if {shown} had been shown and rightly answered."
                ),
                &|summary| Some((self.shape, summary.image.clone())),
            )?;
            if whole && first.spectrum.is_some() {
                row("spectrum", Ruler::Frequencies, "Its amplitude spectrum.".to_owned(), &|summary| {
                    summary.spectrum.clone()
                })?;
            } else if whole {
                row("smoothed", Ruler::Pixels, "The same, fitted by the signals.".to_owned(), &|summary| {
                    Some((self.shape, summary.smoothed.clone()))
                })?;
            }
        }
        Ok(())
    }
}
