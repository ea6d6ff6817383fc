//! What a task can ask of a model observer about the trial that is on.

use super::given::Given;
use crate::base::interval::Interval;
use crate::base::random::Generator;

/// What the observer will do about one question.
#[derive(Clone, Copy, Debug)]
pub enum Intent {
    Give(Given),
    /// Press when a ramp passes this level, or adjust to it.
    PressAt(f64),
}

/// A level of constant stimuli, and the span of its block's levels.
#[derive(Clone, Copy)]
pub struct ConstantLevel {
    pub value: f64,
    pub span: Interval,
}

pub trait Mind {
    fn draws(&mut self) -> &mut Generator;

    /// A planted parameter, or else its default. Asking for it records it as used.
    fn parameter(&self, name: &'static str, default: f64) -> f64;

    /// The level at which the judged stimulus is just seen.
    fn threshold(&self) -> f64;

    /// The trial's level over that threshold, if it has a level.
    fn strength(&self) -> Option<f64>;

    fn constant_level(&self) -> Option<ConstantLevel>;

    /// Whether the level changes until this question is answered.
    fn level_moves(&self) -> bool;

    /// The share of a staged trial's showings that this question has had.
    fn revealed(&self) -> f64;

    /// How strongly one judged stimulus calls up each of these stimuli, if the trial has no level.
    fn pulls(&self, stimuli: &[String]) -> Option<Vec<f64>>;

    /// How different the judged pair is, from 0 for the nearest to 1 for the farthest.
    fn apart(&self) -> f64;

    /// How far the evidence for the last decision lay from doubt, in standard deviations.
    fn sureness(&mut self) -> &mut f64;
}

/// The defaults that several tasks share.
pub const SLOPE: f64 = 3.5;
pub const D_PRIME: f64 = 1.5;

/// The default threshold: the geometric middle of positive levels, and otherwise the plain one.
pub fn middle(levels: Interval) -> f64 {
    if levels.low > 0.0 {
        (levels.low * levels.high).sqrt()
    } else {
        (levels.low + levels.high) / 2.0
    }
}
