//! Figures as standalone SVG 1.1, fit both for a paper and for a 300-pixel column of the report.

mod axes;
mod bar;
mod channels;
mod chart;
mod colour;
mod legend;
mod line;
mod map;
mod outline;
mod paint;
mod raster;
mod series;
mod svg;
#[cfg(test)]
mod tests;
mod text;
mod ticks;

pub(crate) use bar::colour_bar;
pub(crate) use channels::ChannelFigure;
pub(crate) use chart::Chart;
pub(crate) use map::{MapFigure, Ruler, picture_figure};
pub(crate) use paint::Paint;
pub(crate) use series::{Series, Style};
