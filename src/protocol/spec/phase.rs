//! The grammar of trials.

use crate::expr::written::{Duration, Number, OneOrMany, Rate, Size};
use crate::record::value::{Factors, Value};
use schemars::JsonSchema;
use serde::Deserialize;

/// One step of a trial.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PhaseSpec {
    /// The stimulus or stimuli to show. Those that overlap are summed.
    #[serde(default)]
    pub show: OneOrMany<Show>,
    /// How long it lasts or, if it asks, the longest that it waits.
    #[serde(rename = "for")]
    pub duration: Option<Duration>,
    /// The question or questions to ask, in order. The phase ends when all are answered.
    #[serde(default)]
    pub ask: OneOrMany<Value>,
    /// Whether the next question may already be answered during this phase.
    #[serde(default)]
    pub listen: bool,
    /// A sound that starts with the phase.
    pub play: Option<Value>,
    /// Text to show, such as feedback. In it, $name gives a value.
    pub text: Option<Value>,
    /// Play this phase only after a right answer, or only after a wrong one.
    pub when: Option<When>,
    /// Change the procedure's level on every frame, until the press.
    pub ramp: Option<Ramp>,
    /// Let the arrows change the procedure's level, until the press.
    #[serde(default)]
    pub adjust: bool,
    /// Marks the stimulus onset that reaction times count from. By default it is the judged stimulus's first phase.
    #[serde(default)]
    pub onset: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum When {
    Correct,
    Wrong,
}

/// A steady change of level.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ramp {
    /// The change a second, in the procedure's unit. It is negative to fall.
    pub rate: Rate,
    /// Multiplies the level before the ramp begins.
    #[schemars(range(min = 0, max = 1000))]
    pub jump: Option<f64>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Show {
    Name(Value),
    Placed(Placed),
}

/// A stimulus with its place and its factors.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Placed {
    /// Its name.
    pub stimulus: Value,
    /// Where its centre goes: right of the screen's centre, then above it.
    pub at: Option<[Size; 2]>,
    /// Values for its factors.
    #[serde(default)]
    pub with: Factors,
    /// Show only this share of a spectrogram, image or noise: its bottom, at the top of its frame.
    pub reveal: Option<Number>,
    /// Marks it as what the observer judges. By default that is worked out, and `check` prints it.
    #[serde(default)]
    pub judged: bool,
}

impl Show {
    pub fn name(&self) -> &Value {
        match self {
            Self::Name(name) | Self::Placed(Placed { stimulus: name, .. }) => name,
        }
    }

    pub fn placed(&self) -> Option<&Placed> {
        match self {
            Self::Name(_) => None,
            Self::Placed(placed) => Some(placed),
        }
    }
}
