//! Tests of noise that was made elsewhere, whose distribution is not known.

mod covariance;
mod intervals;
mod level;
mod noise;
mod permutation;
mod serial;
mod twins;
mod whiteness;

pub(crate) use covariance::RowCovariance;
pub(crate) use noise::ImportedNoise;
pub(crate) use twins::twins_of_rows;
