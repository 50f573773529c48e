//! The test for Bubbles.

mod dependence;
mod limit;
mod permutation;
mod strata;
mod test;
mod zero;

pub(crate) use dependence::Dependence;
pub(crate) use limit::BubbleLimit;
pub(crate) use test::BubbleTest;
pub(crate) use zero::{Baseline, CountEffect, ZeroRule, count_contrast};
