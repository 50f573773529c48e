//! Checks of a participant's answers that need no noise.

mod category_leakage;
mod flags;
mod informative;
mod sides;

pub use category_leakage::CategoryLeakage;
pub use flags::{Flag, Quality};
pub use informative::informative;
pub(crate) use informative::usual_range;
pub use sides::Sides;
