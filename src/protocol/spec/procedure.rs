//! The grammar of procedures.

use crate::expr::written::OneOrMany;
use crate::record::value::Value;
use schemars::JsonSchema;
use serde::Deserialize;

/// A rule that sets one factor on each trial.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct ProcedureSpec {
    #[serde(flatten)]
    pub method: Method,
    /// The factor that it sets, which stimuli or phases use as a $reference.
    pub vary: String,
    /// The question whose answers it follows. By default it is the first whose right answer goes with
    /// the stimulus that has the level.
    pub question: Option<String>,
    /// The lowest level, with the factor's unit.
    pub min: Value,
    /// The highest level.
    pub max: Value,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Method {
    /// The method of limits: each trial's ramps give one measurement.
    Limits(LimitsSpec),
    /// The method of adjustment, from a random start.
    Adjustment(AdjustmentSpec),
    /// A transformed up-down staircase.
    Staircase(StaircaseSpec),
    /// QUEST+ for a Weibull function, on log-spaced levels.
    QuestPlus(QuestPlusSpec),
    /// A procedure that a program adds through the library.
    Custom {
        /// The name that it was registered under.
        name: String,
        /// Passed to it as they are.
        #[serde(default)]
        settings: serde_json::Value,
    },
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct LimitsSpec {
    /// The first measurement's start, well above threshold.
    pub start: Value,
    /// Later ones start at this multiple of the mean threshold so far.
    #[schemars(range(min = 0, max = 100))]
    pub restart: f64,
    /// How many measurements.
    #[schemars(range(min = 1, max = 10_000))]
    pub measurements: u32,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct AdjustmentSpec {
    /// What one press of Left or Right changes. Up and Down make five steps.
    #[schemars(range(min = 0.000001))]
    pub step: f64,
    /// The scale of the step.
    #[serde(default)]
    pub scale: Spacing,
    /// How many settings.
    #[schemars(range(min = 1, max = 10_000))]
    pub measurements: u32,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct StaircaseSpec {
    /// The first level.
    pub start: Value,
    /// Right answers in a row that lower the level.
    #[schemars(range(min = 1, max = 20))]
    pub down: u32,
    /// Wrong answers in a row that raise it. The default is 1.
    #[schemars(range(min = 1, max = 20))]
    pub up: Option<u32>,
    /// The step, or a list of steps that advances at each reversal.
    pub step: OneOrMany<f64>,
    /// The scale of the steps.
    #[serde(default)]
    pub scale: Spacing,
    /// Stop after this many reversals.
    #[schemars(range(min = 1, max = 10_000))]
    pub reversals: u32,
    /// Or after this many trials. The default is 20 for each reversal.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub trials: Option<u32>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct QuestPlusSpec {
    /// How many trials.
    #[schemars(range(min = 1, max = 10_000))]
    pub trials: u32,
    /// The chance of a right guess.
    #[schemars(range(min = 0, max = 0.5))]
    pub guess: f64,
    /// How many levels, and thresholds, lie from `min` to `max`. The default is 41.
    #[schemars(range(min = 2, max = 201))]
    pub levels: Option<u32>,
    /// The slopes to consider. The default is 20 from 0.5 to 10.
    #[schemars(length(min = 1, max = 40))]
    pub slopes: Option<Vec<f64>>,
    /// The lapse rates to consider. The default is 5 from 0 to 0.04.
    #[schemars(length(min = 1, max = 10))]
    pub lapses: Option<Vec<f64>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Spacing {
    /// Steps are in log10 units.
    #[default]
    Log,
    /// Steps are in the factor's unit.
    Linear,
}
