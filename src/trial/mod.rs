//! One trial: a list of phases, played frame by frame by one interpreter.

mod player;
mod question;

pub use player::{Answer, Delivery, Player};
pub use question::{Button, Kind, Question};

use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The most observers at one screen.
pub const MOST_SEATS: usize = 6;

#[derive(Clone, Debug, Default)]
pub struct Script {
    pub phases: Vec<Phase>,
    /// The questions, in the order that they are asked.
    pub slots: Vec<Slot>,
    /// The first and last phase in which the stimulus is judged.
    pub watched: [usize; 2],
    pub level: Option<Level>,
}

#[derive(Clone, Debug, Default)]
pub struct Phase {
    /// How long it lasts or, if it asks, the longest that it waits.
    pub frames: Option<u32>,
    pub sound: Option<usize>,
    /// Play it only after right answers (true), or only after wrong ones.
    pub when_correct: Option<bool>,
    pub motion: Option<Motion>,
}

#[derive(Clone, Copy, Debug)]
pub enum Motion {
    /// Multiply the level by `jump`, then add `step` on each frame.
    Ramp { jump: f64, step: f64 },
    /// Each press of an arrow adds `step`, or multiplies by 10^step.
    Adjust { step: f64, logarithmic: bool },
}

/// The value that a procedure varies.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    pub start: f64,
    pub bounds: [f64; 2],
}

#[derive(Clone, Debug)]
pub struct Slot {
    pub question: Arc<Question>,
    /// The right choice, if there is one.
    pub answer: Option<usize>,
    /// The phase that asks, and the first one that already listens.
    pub phase: usize,
    pub opens: usize,
    /// Counts the asking phases, from 1.
    pub stage: u32,
}

/// Where each observer stands on the question that is being asked.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prompt {
    pub slot: usize,
    /// The choice that each seat has selected but not entered.
    pub selected: [Option<u8>; MOST_SEATS],
}

/// All that is needed to draw one frame of a trial.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Moment {
    pub phase: usize,
    pub frame_in_phase: u32,
    /// Counts from the stimulus's onset, so it is negative before that.
    pub frame: i64,
    pub level: Option<f64>,
    pub prompt: Option<Prompt>,
}

/// A run of frames in which nothing changes but time and a ramp. A trial's spans are enough to redraw it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub phase: usize,
    pub frames: u32,
    /// The level on the first frame, and its change on each later one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub level: Option<[f64; 2]>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt: Option<Prompt>,
}

impl Span {
    fn level_at(&self, offset: u32) -> Option<f64> {
        self.level
            .map(|[first, step]| first + step * f64::from(offset))
    }
}

impl Script {
    /// Frames before the onset. The dither counts from the onset, so they must be known beforehand;
    /// a phase that waits for an answer counts as none.
    fn lead_in(&self, from_phase: usize) -> i64 {
        (from_phase..self.watched[0])
            .map(|phase| i64::from(self.phases[phase].frames.unwrap_or(0)))
            .sum()
    }

    fn moment(&self, span: &Span, offset: u32, frame_in_phase: u32, since_onset: i64) -> Moment {
        let frame = if span.phase < self.watched[0] {
            i64::from(frame_in_phase) - self.lead_in(span.phase)
        } else {
            since_onset
        };
        Moment {
            phase: span.phase,
            frame_in_phase,
            frame,
            level: span.level_at(offset),
            prompt: span.prompt,
        }
    }

    /// The frames of a trial that was played as `spans`.
    pub fn moments<'a>(&'a self, spans: &'a [Span]) -> impl Iterator<Item = Moment> + 'a {
        let (mut phase, mut frame_in_phase, mut since_onset) = (usize::MAX, 0, 0);
        let known = spans.iter().filter(|span| {
            span.phase < self.phases.len()
                && span
                    .prompt
                    .is_none_or(|prompt| prompt.slot < self.slots.len())
        });
        known
            .flat_map(|span| (0..span.frames).map(move |offset| (span, offset)))
            .map(move |(span, offset)| {
                frame_in_phase = if std::mem::replace(&mut phase, span.phase) == span.phase {
                    frame_in_phase + 1
                } else {
                    0
                };
                let moment = self.moment(span, offset, frame_in_phase, since_onset);
                since_onset += i64::from(span.phase >= self.watched[0]);
                moment
            })
    }

    /// The question whose outcome a procedure is told. A catch trial, without the signal, has none.
    pub fn scored_slot(&self) -> Option<usize> {
        let (index, slot) = self
            .slots
            .iter()
            .enumerate()
            .find(|(_, slot)| slot.answer.is_some())?;
        (slot.question.kind != Kind::Detection || slot.answer == Some(0)).then_some(index)
    }

    /// A phase's first frame, before anything is pressed.
    pub fn opening(&self, phase: usize) -> Moment {
        let prompt = self
            .slots
            .iter()
            .position(|slot| slot.phase == phase)
            .map(|slot| Prompt {
                slot,
                selected: [None; MOST_SEATS],
            });
        Moment {
            phase,
            level: self.level.map(|level| level.start),
            prompt,
            ..Moment::default()
        }
    }
}
