//! One template for each category, or several? After Gold, Cohen & Shiffrin (2006).
//!
//! [`examine`] puts the question to a dataset. It works where the noise is white with unit SD: a [`Space`]
//! gives the basis, and [`Trials`] hold one participant's coordinates in it. Then:
//!
//! - [`several_templates`] tests whether one template for each category can explain the responses;
//! - [`compare_rules`] and [`diagnostic_trials`] compare the named rules;
//! - [`recover_templates`] estimates the templates and their number.

mod block;
mod compare;
mod curvature;
mod examine;
mod lens;
mod members;
mod minimise;
mod mixture;
mod pointwise;
mod prior;
mod recover;
mod rule;
mod shortcut;
mod space;
mod trials;
mod unnamed;

pub use compare::{Comparison, Diagnostic, Difference, compare_rules, diagnostic_trials, model_responses};
pub use curvature::{Curvature, Form, several_templates};
pub use examine::{Answer, Examination, MODELS, Portrait, Question, Recovered, examine};
pub use members::Members;
pub use recover::{Fit, Recovery, Template, Verdict, recover_templates};
pub use rule::Categories;
pub use shortcut::{Run, Setting, Shortcut};
pub use space::{Space, shifted};
pub use trials::{Trials, Unanswerable};
