//! The top level of a protocol.

use super::block::BlockSpec;
use super::phase::PhaseSpec;
use super::procedure::ProcedureSpec;
use super::simulation::Simulation;
use crate::expr::written::{Duration, Luminance, Number, OneOrMany, Size, TemporalFrequency};
use crate::record::value::{Factors, Value};
use crate::stimulus::spec::{SizeScale, StimulusSpec};
use crate::task::spec::QuestionSpec;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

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
    /// The scale of sizes in degrees. It must be chosen where the central one would be over 5% off.
    pub size_scale: Option<SizeScale>,
    /// A font file beside the protocol's, or a list of them. DejaVu Sans is built in, and fills their gaps.
    #[serde(default)]
    pub font: OneOrMany<String>,
    /// A dot at the centre, during and between trials.
    pub fixation: Option<Fixation>,
    /// Values for factors that a condition does not set, and values derived from earlier thresholds.
    #[serde(default)]
    pub values: IndexMap<String, ValueOrDerived>,
    /// Sets of values that successive observers take in turn, for counterbalancing.
    #[serde(default)]
    pub groups: Vec<Factors>,
    /// Stimuli, by name. `blank` is built in.
    pub stimuli: IndexMap<String, StimulusSpec>,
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
    pub blocks: Vec<BlockSpec>,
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
    pub with: Factors,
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Disturbed {
    /// It is marked invalid and shown again at the end of its block, up to 5 trials or a fifth of the block.
    #[default]
    Repeat,
    /// It stays valid, with its dropped frames recorded.
    Keep,
}
