//! The grammar of protocol files. These types and their comments are also the JSON Schema.

mod block;
mod layer;
mod simulation;

pub use block::*;
pub use layer::*;
pub use simulation::Simulation;

use super::value::{Bindings, Duration, Luminance, Number, Rate, Size, TemporalFrequency, Value};
use crate::trial::Kind;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One entry, or a list of them.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
pub enum OneOrMany<T> {
    Many(Vec<T>),
    One(T),
}

impl<T> Default for OneOrMany<T> {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

impl<T> std::ops::Deref for OneOrMany<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            Self::Many(entries) => entries,
            Self::One(entry) => std::slice::from_ref(entry),
        }
    }
}

/// A Fechner protocol: one session of an experiment.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    /// Where an editor finds this schema.
    #[serde(rename = "$schema")]
    pub schema: Option<String>,
    /// The version of this grammar.
    #[schemars(range(min = 1, max = 1))]
    pub format: u32,
    /// The experiment's name in reports.
    pub title: Option<String>,
    /// The luminance that contrast is relative to.
    pub background: Luminance,
    /// Multiplies every luminance in the protocol, for a display that is too dim. It is recorded.
    #[schemars(range(min = 0.001, max = 1000))]
    pub luminance_scale: Option<f64>,
    /// The diameter of a circular field. Outside it the screen is at its darkest.
    pub field: Option<Size>,
    /// A dot at the centre, during and between trials.
    pub fixation: Option<Fixation>,
    /// Values for factors that a condition does not set, and values derived from earlier thresholds.
    #[serde(default)]
    pub values: IndexMap<String, ValueOrDerived>,
    /// Sets of values that successive observers take in turn, for counterbalancing.
    #[serde(default)]
    pub groups: Vec<Bindings>,
    /// Stimuli, by name. `blank` is built in.
    pub stimuli: IndexMap<String, Stimulus>,
    /// A labelled sheet of stimuli, for blocks to show and for printing.
    pub sheet: Option<Sheet>,
    /// Tones, by name.
    #[serde(default)]
    pub sounds: IndexMap<String, Sound>,
    /// Questions, by name.
    #[serde(default)]
    pub questions: IndexMap<String, QuestionSpec>,
    /// Kinds of trial, by name: each a list of phases.
    #[serde(default)]
    pub trials: IndexMap<String, Vec<PhaseSpec>>,
    /// Procedures that choose a level for each trial, by name.
    #[serde(default)]
    pub procedures: IndexMap<String, ProcedureSpec>,
    /// The session, in order.
    #[serde(default)]
    pub blocks: Vec<Block>,
    /// What becomes of a trial whose stimulus was disturbed.
    #[serde(default)]
    pub disturbed: Disturbed,
    /// The model observer of `simulate`.
    #[serde(default)]
    pub simulation: Simulation,
}

/// A dot that covers whatever is under it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fixation {
    /// Its radius.
    pub radius: Size,
    /// Its luminance.
    pub luminance: Luminance,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum ValueOrDerived {
    Value(Value),
    Derived(Derived),
}

/// An earlier threshold, optionally divided by another and multiplied by a constant.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Derived {
    /// The block that measured it. Of several conditions, the one whose factors match is used.
    pub threshold: String,
    /// The block whose threshold it is divided by.
    pub over: Option<String>,
    /// What it is multiplied by.
    pub times: Option<Number>,
    /// The lowest and highest value allowed. Outside them, the session stops.
    pub within: [Value; 2],
}

/// Stimuli side by side with their names, shrunk to fit.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Sheet {
    /// Which stimuli.
    #[schemars(length(min = 1, max = 64))]
    pub stimuli: Vec<Value>,
    /// Values for their factors.
    #[serde(default)]
    pub with: Bindings,
}

/// A sine tone, ramped on and off over 5 ms.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Sound {
    /// Its pitch.
    pub frequency: TemporalFrequency,
    /// Its length.
    pub duration: Duration,
    /// Its amplitude, from 0 to 1. The default is 0.3.
    #[schemars(range(min = 0, max = 1))]
    pub volume: Option<f64>,
}

/// Something to ask.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct QuestionSpec {
    /// What it measures, which decides how it is analysed.
    #[serde(rename = "type")]
    pub kind: Kind,
    /// Shown with the choices while it is asked. Without text, the screen stays bare.
    pub text: Option<String>,
    /// The possible answers' names.
    #[schemars(length(min = 2, max = 64))]
    pub choices: Option<Vec<Value>>,
    /// A rating runs from 1 to this.
    #[schemars(range(min = 2, max = 10))]
    pub points: Option<u32>,
    /// What the lowest and the highest rating mean.
    pub ends: Option<[String; 2]>,
    /// A key for each choice: a digit, a letter, left, right, up, down or space. By default, choices
    /// that are named like keys get those, and others get 1, 2, 3 and so on.
    pub keys: Option<Vec<Value>>,
    /// The right choice, usually a $reference.
    pub answer: Option<Value>,
    /// Whether a choice must be entered with Enter, and can be erased until then.
    #[serde(default)]
    pub confirm: bool,
}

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
    /// Text to show, such as feedback.
    pub text: Option<Value>,
    /// Play this phase only after a right answer, or only after a wrong one.
    pub when: Option<When>,
    /// Change the procedure's level on every frame, until the press.
    pub ramp: Option<Ramp>,
    /// Let the arrows change the procedure's level, until the press.
    #[serde(default)]
    pub adjust: bool,
    /// Marks the stimulus onset that reaction times count from. By default it is the first phase whose stimulus can vary.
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
    pub with: Bindings,
    /// Show only this share of a spectrogram, image or noise: its bottom, at the top of its frame.
    pub reveal: Option<Number>,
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Disturbed {
    /// It is marked invalid and shown again at the end of its block, up to 5 trials or a fifth of the block.
    #[default]
    Repeat,
    /// It stays valid, with its dropped frames recorded.
    Keep,
}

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
