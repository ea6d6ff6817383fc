//! What analyses need to know of a protocol. It is stored with each session.

use super::roles::Roles;
use indexmap::IndexMap;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// The stimulus that shows nothing.
pub const BLANK: &str = "blank";

/// The types of question, as protocols and headers name them.
pub mod kinds {
    pub const CHOICE: &str = "choice";
    pub const DETECTION: &str = "detection";
    pub const SIMILARITY: &str = "similarity";
    pub const DISSIMILARITY: &str = "dissimilarity";
    pub const CONFIDENCE: &str = "confidence";
    pub const PRESS: &str = "press";
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Design {
    pub title: String,
    /// In cd/m2, after any scaling.
    pub background: f64,
    pub luminance_scale: f64,
    pub questions: IndexMap<String, QuestionDesign>,
    pub stimuli: IndexMap<String, StimulusDesign>,
    /// Each procedure's method, in words.
    pub procedures: IndexMap<String, String>,
    /// The names of the derived values.
    pub derived: Vec<String>,
    /// Everything that decides what the observer sees and is asked. Sessions are pooled only if it is equal.
    pub definition: serde_json::Value,
    /// Format 1 stored none, and gets them from its migration.
    #[serde(default)]
    pub roles: Roles,
    /// What format 1 would have shown otherwise, in words. Its sessions are not pooled with this one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unlike_format_1: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct QuestionDesign {
    pub kind: String,
    pub choices: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StimulusDesign {
    pub measures: IndexMap<String, f64>,
    /// What a study's own analyses need to know of it, by that study's key.
    #[serde(flatten)]
    pub notes: serde_json::Map<String, serde_json::Value>,
}

impl Design {
    /// The measures that all of these stimuli have and that differ among them, with their values.
    pub fn measures(&self, names: &[String]) -> Vec<(&str, Vec<f64>)> {
        let Some(first) = names.first().and_then(|name| self.stimuli.get(name)) else {
            return Vec::new();
        };

        let mut shared = Vec::new();
        for measure in first.measures.keys() {
            let value = |name: &String| self.stimuli.get(name)?.measures.get(measure).copied();
            let values: Option<Vec<f64>> = names.iter().map(value).collect();
            if let Some(values) = values
                && !values.iter().all_equal()
            {
                shared.push((measure.as_str(), values));
            }
        }
        shared
    }
}
