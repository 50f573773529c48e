//! Vector kernels, small linear algebra and summaries of numbers.

pub mod algebra;
pub(crate) mod approx;
mod kernel;
mod statistics;

pub(crate) use kernel::{
    add_run, add_scaled, add_scaled_inline, add_scaled_wide, confined, convolve, inverse_sd, larger, peak,
    product, products, scale, solve, sum_terms, transpose, vectorised,
};
pub use kernel::{confine, dot};
pub use statistics::{correlation, median};
pub(crate) use statistics::{log_sum_exp, weighted_quantile};
