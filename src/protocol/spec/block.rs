//! The grammar of blocks.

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
