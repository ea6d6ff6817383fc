//! The grammar of studies.

use schemars::JsonSchema;
use serde::Deserialize;

/// A Fechner study: the sessions that each observer sits, in order.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StudySpec {
    /// Where an editor finds this schema.
    #[serde(rename = "$schema")]
    pub schema: Option<String>,
    /// The version of this grammar.
    #[schemars(range(min = 1, max = 1))]
    pub format: u32,
    /// The study's name.
    pub title: Option<String>,
    /// Its parts, in order.
    #[schemars(length(min = 1, max = 200))]
    pub study: Vec<Part>,
}

/// Some sessions of one protocol.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Part {
    /// Its name in the data, such as `pre-test`.
    pub name: String,
    /// The protocol's file, beside the study's, or a built-in one.
    pub protocol: String,
    /// How many sessions. The default is 1.
    #[schemars(range(min = 1, max = 1000))]
    pub sessions: Option<u32>,
    /// Whether these sessions are all practice.
    #[serde(default)]
    pub practice: bool,
}
