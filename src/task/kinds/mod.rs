//! The types of question. Each has a file here, and a line in the list below.

mod choice;
mod confidence;
mod detection;
mod pair_rating;
mod press;

use super::question::{Bench, Grammar, Task};
use crate::base::diagnostic::Fault;
use crate::record::value::Value;

macro_rules! tasks {
    ($($name:ident $kind:literal: $grammar:ty,)*) => {
        #[derive(Clone, Debug, serde::Deserialize, schemars::JsonSchema)]
        #[serde(tag = "type")]
        pub enum TaskSpec {
            $(#[serde(rename = $kind)] $name($grammar),)*
        }

        impl TaskSpec {
            pub fn kind(&self) -> &'static str {
                match self {
                    $(Self::$name(_) => $kind,)*
                }
            }

            fn grammar(&self) -> &dyn Grammar {
                match self {
                    $(Self::$name(written) => written,)*
                }
            }
        }
    };
}

tasks! {
    Choice "choice": choice::ChoiceSpec,
    Detection "detection": detection::DetectionSpec,
    Similarity "similarity": pair_rating::SimilaritySpec,
    Dissimilarity "dissimilarity": pair_rating::DissimilaritySpec,
    Confidence "confidence": confidence::ConfidenceSpec,
    Press "press": press::PressSpec,
}

impl TaskSpec {
    pub fn compile(&self, bench: &Bench) -> Result<Box<dyn Task>, Fault> {
        self.grammar().compile(bench)
    }

    pub fn answer(&self) -> Option<&Value> {
        self.grammar().answer()
    }
}
