//! Procedures choose each trial's level from the outcomes so far.
//!
//! A procedure must depend on nothing but its settings, the outcomes that it is told and the
//! generator that it is given: an interrupted session resumes by telling it those outcomes again.
//! `examples/custom_procedure.rs` adds one to the command line.

mod limits;
mod quest;
mod staircase;

pub use crate::base::random::Generator;
pub use limits::{Adjustment, Limits};
pub use quest::{QuestGrid, QuestPlus};
pub use staircase::{Staircase, StaircaseRule};

/// What came of a trial.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// Whether the trial's first scored answer was right.
    Correct(bool),
    /// The mean of the levels at the presses that ended its ramps or its adjustment.
    Setting(f64),
    /// A ramp reached its floor or ceiling, or time ran out, with no press.
    Censored,
}

/// One run of a procedure, for one condition.
pub trait Procedure: Send {
    /// The level for the next trial, or `None` when the run is over.
    fn next(&self, generator: &mut Generator) -> Option<f64>;

    /// Learns the outcome of a trial at `level`.
    fn record(&mut self, level: f64, outcome: Outcome);

    /// The threshold so far, if there is one.
    fn threshold(&self) -> Option<f64>;
}

/// Makes a custom procedure from its `settings` in the protocol, and its `min` and `max`.
/// An error's text is shown to the protocol's author.
pub type Factory =
    fn(settings: &serde_json::Value, bounds: [f64; 2]) -> Result<Box<dyn Procedure>, String>;

/// Custom procedures, by the name that protocols use.
pub type Registry = &'static [(&'static str, Factory)];
