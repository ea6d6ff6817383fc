//! The grammar of blocks and procedures.

use crate::expr::written::OneOrMany;
use crate::record::value::Value;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

/// Factors and their values. Lists are crossed.
pub type Row = IndexMap<String, OneOrMany<Value>>;

/// A run of trials.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BlockSpec {
    /// Its name in the data.
    pub name: String,
    /// A page to read first: one text, or a list of paragraphs.
    #[serde(default)]
    pub instructions: OneOrMany<String>,
    /// Whether to show the protocol's sheet first, each time that the block runs.
    #[serde(default)]
    pub sheet: bool,
    /// Whether it is practice, which analyses leave out.
    #[serde(default)]
    pub practice: bool,
    /// Which of the protocol's `trials` it runs. It can be left out when there is only one.
    pub trial: Option<Value>,
    /// Which of the protocol's `procedures` runs, once for each condition, interleaved. `none` means constant stimuli.
    pub procedure: Option<Value>,
    /// A row of factors, or a list of rows. Within a row, lists are crossed.
    #[serde(default)]
    pub conditions: OneOrMany<Row>,
    /// Rows like `conditions`, of which one is drawn for each trial.
    #[serde(default)]
    pub random: OneOrMany<Row>,
    /// Every pair of these, as $left and $right, with sides drawn for each trial.
    #[schemars(length(min = 2, max = 200))]
    pub pairs: Option<Vec<Value>>,
    /// Trials of each condition. The default is 1.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub repeats: Option<u32>,
    /// Trials in all, instead of `repeats`.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub trials: Option<u32>,
    /// The order of the conditions.
    #[serde(default)]
    pub order: Order,
    /// How often the block runs, with a break between; with `until`, how often at most.
    #[schemars(range(min = 1, max = 1000))]
    pub times: Option<u32>,
    /// Stop running the block again once this proportion of a run's answers is right.
    #[schemars(range(min = 0, max = 1))]
    pub until: Option<f64>,
    /// Offer a break after every so many trials.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub break_every: Option<u32>,
    /// Blocks so marked swap places across observers, in a balanced Latin square.
    #[serde(default)]
    pub counterbalanced: bool,
    /// The factor on a psychometric function's axis, or `none`. By default it is the numeric factor of
    /// `conditions` with the most values, if over two; one that settles the right answer comes last.
    pub level: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    /// Equally often, shuffled.
    #[default]
    Shuffled,
    /// Drawn with replacement.
    Random,
    /// As listed.
    Sequential,
}

/// A rule that sets one factor on each trial.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct ProcedureSpec {
    #[serde(flatten)]
    pub method: Method,
    /// The factor that it sets, which stimuli or phases use as a $reference.
    pub vary: String,
    /// The lowest level, with the factor's unit.
    pub min: Value,
    /// The highest level.
    pub max: Value,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Method {
    /// The method of limits: each trial's ramps give one measurement.
    Limits {
        /// The first measurement's start, well above threshold.
        start: Value,
        /// Later ones start at this multiple of the mean threshold so far.
        #[schemars(range(min = 0, max = 100))]
        restart: f64,
        /// How many measurements.
        #[schemars(range(min = 1, max = 10_000))]
        measurements: u32,
    },
    /// The method of adjustment, from a random start.
    Adjustment {
        /// What one press of Left or Right changes. Up and Down make five steps.
        #[schemars(range(min = 0.000001))]
        step: f64,
        /// The scale of the step.
        #[serde(default)]
        scale: Spacing,
        /// How many settings.
        #[schemars(range(min = 1, max = 10_000))]
        measurements: u32,
    },
    /// A transformed up-down staircase.
    Staircase {
        /// The first level.
        start: Value,
        /// Right answers in a row that lower the level.
        #[schemars(range(min = 1, max = 20))]
        down: u32,
        /// Wrong answers in a row that raise it. The default is 1.
        #[schemars(range(min = 1, max = 20))]
        up: Option<u32>,
        /// The step, or a list of steps that advances at each reversal.
        step: OneOrMany<f64>,
        /// The scale of the steps.
        #[serde(default)]
        scale: Spacing,
        /// Stop after this many reversals.
        #[schemars(range(min = 1, max = 10_000))]
        reversals: u32,
        /// Or after this many trials. The default is 20 for each reversal.
        #[schemars(range(min = 1, max = 1_000_000))]
        trials: Option<u32>,
    },
    /// QUEST+ for a Weibull function, on log-spaced levels.
    QuestPlus {
        /// How many trials.
        #[schemars(range(min = 1, max = 10_000))]
        trials: u32,
        /// The chance of a right guess.
        #[schemars(range(min = 0, max = 0.5))]
        guess: f64,
        /// How many levels, and thresholds, lie from `min` to `max`. The default is 41.
        #[schemars(range(min = 2, max = 201))]
        levels: Option<u32>,
        /// The slopes to consider. The default is 20 from 0.5 to 10.
        #[schemars(length(min = 1, max = 40))]
        slopes: Option<Vec<f64>>,
        /// The lapse rates to consider. The default is 5 from 0 to 0.04.
        #[schemars(length(min = 1, max = 10))]
        lapses: Option<Vec<f64>>,
    },
    /// A procedure that a program adds through the library.
    Custom {
        /// The name that it was registered under.
        name: String,
        /// Passed to it as they are.
        #[serde(default)]
        settings: serde_json::Value,
    },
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
