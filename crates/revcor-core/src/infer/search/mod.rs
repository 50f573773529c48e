//! The scores of a map of additive noise, and the places that it marks.

mod bayes_factor;
mod detector;
mod echoes;
mod lasso;
mod views;

pub(crate) use detector::{Detector, SearchGrid};
pub(crate) use echoes::{Covariance, Echoes, Sources};
pub(crate) use views::{Mark, View, mark_in_white};
