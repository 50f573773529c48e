//! `[run]`: the study around the trials, when people run it live.

#[derive(Clone, Debug, Default, serde::Deserialize, serde::Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RunSettings {}
