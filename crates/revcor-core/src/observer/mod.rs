//! Model observers, whose truth is known.

mod batch;
mod correlator;
mod decision_rule;
mod exemplar;
mod masked;
mod matching;
mod regions;
mod simulate;
mod template;
mod threshold;
mod two_image;

pub(crate) use batch::Batch;
pub use batch::{Guesser, Observer};
pub use correlator::Correlator;
pub use decision_rule::DecisionRule;
pub use exemplar::ExemplarObserver;
pub use masked::{MaskedMatcher, RegionObserver};
pub use matching::Matching;
pub use regions::{spots, telling_spots};
pub use simulate::simulate;
pub use template::TemplateObserver;
pub use threshold::{PsychometricFunction, ThresholdPrecision};
pub use two_image::TwoImageObserver;
