//! The figures of Gold, Cohen & Shiffrin (2006): bins, summaries and spectra, for several responders side by side.

use revcor_core::{Shape, SummaryEstimate, SummaryImage, SummaryImages, SummaryMeasure};

use super::page::Page;
use crate::Result;
use crate::figure::{MapFigure, Paint, Ruler, mosaic};

/// Values and their shape.
type View = (Shape, Vec<f32>);

/// Portraits of the same signals, each with its responder's name.
pub(crate) struct Gallery<'a> {
    pub stem: &'a str,
    pub shape: Shape,
    pub member_names: &'a [String],
    pub portraits: Vec<(String, &'a SummaryImages)>,
}

pub(crate) fn measure_label(measure: SummaryMeasure) -> &'static str {
    match measure {
        SummaryMeasure::Ratio => "Ratio",
        SummaryMeasure::FourierRatio => "Fourier ratio",
        SummaryMeasure::FrequencyBandwidth => "Bandwidth (octaves)",
        SummaryMeasure::OrientationBandwidth => "Bandwidth (degrees)",
    }
}

/// `1.87 (0.06)`.
pub(crate) fn with_sd(estimate: Option<SummaryEstimate>) -> String {
    let Some(SummaryEstimate { value, sd }) = estimate else { return "–".to_owned() };
    let decimals = if value.abs() < 10.0 { 2 } else { 1 };
    format!("{value:.decimals$}{}", sd.map_or_else(String::new, |sd| format!(" ({sd:.decimals$})")))
}

impl Gallery<'_> {
    /// One row of figures on a common scale. `view` gives each portrait's map, if it has one.
    fn row(
        &self,
        page: &mut Page<'_>,
        name: &str,
        ruler: Ruler<'_>,
        caption: &str,
        view: impl Fn(&SummaryImages) -> Option<View>,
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
            let figure = MapFigure::new(*shape, values, paint).titled(title, unit).up_to(limit);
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
            let mut row =
                |name: &str, ruler, caption: String, view: &dyn Fn(&SummaryImage) -> Option<View>| {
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
