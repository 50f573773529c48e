//! rcicr's results, unchanged, for every study with sinusoid or Gabor noise. `docs/rcicr.md` describes them.

mod files;
mod images;
pub(crate) mod measures;
pub(crate) mod options;
mod subjects;
mod write;

pub use options::RcicrResults;

pub(crate) use measures::norms;
pub(super) use write::write;
