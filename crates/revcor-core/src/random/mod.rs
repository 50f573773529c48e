//! The frozen generator.

mod generator;
mod key;
mod normal;
mod philox;
mod uniform;

pub use generator::Generator;
pub use key::Key;
