//! The record of one trial.

use super::value::Factors;
use crate::base::units::{Quantity, Unit};
use serde::{Deserialize, Serialize};

/// The most observers at one screen.
pub const MOST_SEATS: usize = 6;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TrialRecord {
    pub number: u32,
    pub block: String,
    /// Which run of a block that runs several times, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<u32>,
    pub practice: bool,
    pub setup: Setup,
    /// The factors that tell this trial's condition from the others of its block.
    pub condition: Factors,
    /// The factor that holds its level.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub axis: Option<String>,
    /// The level as it was shown, where that is not the factor's own number: a duration in whole
    /// frames, or a value in `level_unit`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shown_level: Option<f64>,
    /// The unit of the block's levels, where the factor was written in another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub level_unit: Option<String>,
    /// Where a ramp or an adjustment began. The factor then holds the last level on the screen.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start_level: Option<f64>,
    pub stimuli: Vec<String>,
    pub contrast: Option<f64>,
    pub responses: Vec<Response>,
    /// What its procedure was told, and the threshold that it then gave.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub threshold: Option<f64>,
    pub status: Status,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    /// From the session's start.
    pub onset_s: Option<f64>,
    pub asked_frames: Option<u32>,
    pub duration_ms: Option<f64>,
    pub dropped_frames: u32,
    /// Frames dropped while no judged stimulus was up.
    pub dropped_elsewhere: u32,
    /// The most elements of noise that were clipped on any one frame.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clipped: Option<u64>,
    pub spans: Vec<Span>,
}

/// Everything that decides a trial, but for its number and the seed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    /// The kind of trial.
    pub template: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub procedure: Option<String>,
    pub factors: Factors,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Valid,
    /// A frame was dropped or the window was hidden while the stimulus was up.
    Disturbed,
    /// It was cut short, and is shown again under the same number.
    #[default]
    Interrupted,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Response {
    /// An index into the header's observers.
    pub seat: usize,
    pub stage: u32,
    pub question: String,
    /// `None` when it was missed.
    pub response: Option<String>,
    /// The right choice.
    pub answer: Option<String>,
    pub rt_ms: Option<f64>,
    /// The level and the contrast on the screen at the press, where they change within the trial.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub level: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub contrast: Option<f64>,
    pub key: Option<String>,
}

/// What came of a trial.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// Whether the trial's first scored answer was right.
    Correct(bool),
    /// The mean of the levels at the presses that ended its ramps or its adjustment.
    Setting(f64),
    /// A ramp reached its floor or ceiling, or time ran out, with no press.
    Censored,
}

/// A run of frames in which nothing changes but time and a ramp. A trial's spans are enough to redraw it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub phase: usize,
    pub frames: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub level: Option<Slope>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt: Option<Prompt>,
}

/// A level on a first frame, and its change on each later one. It is stored as a pair.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "[f64; 2]", into = "[f64; 2]")]
pub struct Slope {
    pub first: f64,
    pub step: f64,
}

/// Where each observer stands on the question that is being asked.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prompt {
    pub slot: usize,
    /// The choice that each seat has selected but not entered.
    pub selected: [Option<u8>; MOST_SEATS],
}

impl Slope {
    pub fn flat(level: f64) -> Self {
        Self {
            first: level,
            step: 0.0,
        }
    }

    pub fn after(self, frames: u32) -> f64 {
        self.first + self.step * f64::from(frames)
    }
}

impl From<[f64; 2]> for Slope {
    fn from([first, step]: [f64; 2]) -> Self {
        Self { first, step }
    }
}

impl From<Slope> for [f64; 2] {
    fn from(slope: Slope) -> Self {
        [slope.first, slope.step]
    }
}

impl Span {
    pub fn last_level(&self) -> Option<f64> {
        Some(self.level?.after(self.frames.saturating_sub(1)))
    }
}

impl Response {
    pub fn correct(&self) -> Option<bool> {
        Some(self.answer.as_ref()? == self.response.as_ref()?)
    }
}

impl TrialRecord {
    /// The level as it was shown.
    pub fn level(&self) -> Option<Quantity> {
        let written = self.setup.factors.get(self.axis.as_ref()?)?.quantity()?;
        Some(Quantity {
            value: self.shown_level.unwrap_or(written.value),
            unit: self
                .level_unit
                .as_deref()
                .and_then(Unit::named)
                .unwrap_or(written.unit),
        })
    }

    /// The setup as it stood before the first frame.
    pub fn initial_setup(&self) -> Setup {
        let mut setup = self.setup.clone();
        if let (Some(axis), Some(value), Some(level)) = (&self.axis, self.start_level, self.level())
        {
            setup
                .factors
                .insert(axis.clone(), Quantity { value, ..level }.into());
        }
        setup
    }
}
