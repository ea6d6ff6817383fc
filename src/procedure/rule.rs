//! What every procedure provides.

use crate::base::random::Generator;
use crate::record::trial::Outcome;

/// One run of a procedure, for one condition.
pub trait Procedure: Send {
    /// The level for the next trial, or `None` when the run is over.
    fn next(&self, generator: &mut Generator) -> Option<f64>;

    /// Learns the outcome of a trial at `level`.
    fn record(&mut self, level: f64, outcome: Outcome);

    /// The same where whole frames made `shown` of the level that was asked for. By default it is told the
    /// level that it asked for, since with steps finer than a frame it might otherwise never move.
    fn record_as_shown(&mut self, asked: f64, _shown: f64, outcome: Outcome) {
        self.record(asked, outcome);
    }

    /// The threshold so far, if there is one.
    fn threshold(&self) -> Option<f64>;
}

/// Makes a custom procedure from its `settings` in the protocol, and its `min` and `max`.
/// An error's text is shown to the protocol's author.
pub type Factory =
    fn(settings: &serde_json::Value, bounds: [f64; 2]) -> Result<Box<dyn Procedure>, String>;

/// Custom procedures, by the name that protocols use.
pub type Registry = &'static [(&'static str, Factory)];
