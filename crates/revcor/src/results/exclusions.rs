//! Whom and what the user leaves out. Nothing here looks at the noise, so every test still holds.

use revcor_core::infer::Flag;
use serde::{Deserialize, Serialize};

/// `[exclude]` in `study.toml`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Exclusions {
    participants: Vec<String>,
    flags: Vec<Flag>,
}
