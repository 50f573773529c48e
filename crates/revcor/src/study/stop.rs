//! `[stop]`: the rule that ends a session once the image is precise enough.

#[derive(Clone, Debug, Default, serde::Deserialize, serde::Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StopSettings {}
