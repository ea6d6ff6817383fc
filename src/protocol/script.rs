//! A kind of trial, compiled for one combination of its factors.

use crate::base::diagnostic::Place;
use crate::expr::number::Expr;
use crate::expr::wording::Wording;
use crate::record::design::BLANK;
use crate::record::roles::Showing;
use crate::stimulus::compiled::Stimulus;
use crate::task::given::Given;
use crate::task::panel::Words;
use crate::task::question::Question;
use std::sync::Arc;

/// The index of a procedure's level among a trial's variables.
pub const LEVEL: usize = 0;

#[derive(Debug, Default)]
pub struct Script {
    pub phases: Vec<Phase>,
    /// The questions, in the order that they are asked.
    pub slots: Vec<Slot>,
    /// The factors that serve as durations in whole frames.
    pub whole_frames: Vec<String>,
}

#[derive(Debug)]
pub struct Phase {
    /// How long it lasts or, if it asks, the longest that it waits. It is not yet rounded.
    pub frames: Option<Expr>,
    pub shown: Vec<Shown>,
    pub text: Option<Wording>,
    pub sound: Option<usize>,
    pub asks: bool,
    /// Play it only after right answers (true), or only after wrong ones.
    pub when_correct: Option<bool>,
    pub motion: Option<Motion>,
    pub place: Place,
}

#[derive(Debug)]
pub struct Shown {
    pub stimulus: Arc<Stimulus>,
    /// Which noise it has. A stimulus keeps this while it stays up, and when it returns as feedback.
    pub sample: u64,
}

#[derive(Clone, Copy, Debug)]
pub enum Motion {
    /// Multiply the level by `jump`, then add `step` on each frame.
    Ramp { jump: f64, step: f64 },
    /// Each press of an arrow adds `step`, or multiplies by 10^step.
    Adjust { step: f64, logarithmic: bool },
}

#[derive(Debug)]
pub struct Slot {
    pub question: Arc<Question>,
    /// The question's place among the protocol's.
    pub index: usize,
    pub text: Option<Wording>,
    pub ends: Vec<Wording>,
    /// Whether the question has an `answer`, and the right one on this trial.
    pub is_scored: bool,
    pub answer: Option<Given>,
    /// The phase that asks, and the first one that already listens.
    pub phase: usize,
    pub opens: usize,
    /// Counts the asking phases, from 1.
    pub stage: u32,
}

impl Slot {
    pub fn words(&self, fill: impl Fn(&Wording) -> String) -> Words {
        let task = &self.question.task;
        let text = self.text.as_ref().map(&fill);
        Words {
            text: if task.is_always_drawn() {
                Some(text.unwrap_or_default())
            } else {
                text
            },
            labels: task.labels(),
            ends: self.ends.iter().map(fill).collect(),
        }
    }

    pub fn is_catch(&self) -> bool {
        self.answer
            .is_some_and(|right| self.question.task.is_catch(right))
    }

    pub fn answer_name(&self) -> Option<&str> {
        Some(self.question.task.name_of(self.answer?))
    }
}

impl Phase {
    /// Whether its length is always 0, so that it never shows.
    pub fn is_empty(&self) -> bool {
        self.frames
            .as_ref()
            .and_then(Expr::fixed)
            .is_some_and(|frames| frames.round() == 0.0)
    }
}

impl Shown {
    pub fn is_blank(&self) -> bool {
        self.stimulus.name == BLANK
    }

    pub fn is_unchanged(&self, other: &Self) -> bool {
        self.sample == other.sample && self.stimulus.fingerprint == other.stimulus.fingerprint
    }
}

impl Script {
    /// The phases up to the last question. Those after it are feedback.
    pub fn before_feedback(&self) -> &[Phase] {
        self.slots
            .last()
            .map_or(&self.phases, |last| &self.phases[..=last.phase])
    }

    pub fn shown(&self, at: Showing) -> Option<&Shown> {
        self.phases.get(at.phase)?.shown.get(at.entry)
    }

    pub fn is_catch(&self) -> bool {
        self.slots.iter().any(Slot::is_catch)
    }

    pub fn moves_level(&self) -> bool {
        self.phases.iter().any(|phase| phase.motion.is_some())
    }

    pub fn is_in_whole_frames(&self, factor: &str) -> bool {
        self.whole_frames.iter().any(|known| known == factor)
    }

    /// The phases, from this one on, through which a stimulus is sure to stay unchanged.
    pub fn stay(&self, at: Showing) -> impl Iterator<Item = usize> {
        let own = &self.phases[at.phase].shown[at.entry];
        let later =
            (at.phase + 1..self.phases.len()).filter(|&index| !self.phases[index].is_empty());
        let unchanged = later.take_while(move |&index| {
            let phase = &self.phases[index];
            phase.when_correct.is_none() && phase.shown.iter().any(|other| own.is_unchanged(other))
        });
        std::iter::once(at.phase).chain(unchanged)
    }

    /// The stimuli at these places that are not blank. One that returns in a later phase counts once.
    pub fn judged(&self, places: &[Showing]) -> Vec<(Showing, &Stimulus)> {
        let mut judged: Vec<(Showing, &Stimulus)> = Vec::new();
        for &at in places {
            let Some(shown) = self.shown(at).filter(|shown| !shown.is_blank()) else {
                continue;
            };
            let has_returned = |(earlier, known): &(Showing, &Stimulus)| {
                known.name == shown.stimulus.name && earlier.phase != at.phase
            };
            if !judged.iter().any(has_returned) {
                judged.push((at, &shown.stimulus));
            }
        }
        judged
    }

    /// Of the judged stimuli, the one whose contrast is the level, or else the first that can be seen.
    pub fn lead(&self, places: &[Showing], level: Option<&str>) -> Option<&Stimulus> {
        let shown = places
            .iter()
            .filter_map(|&at| self.shown(at))
            .filter(|shown| !shown.is_blank());
        let stimuli = shown.map(|shown| &*shown.stimulus);
        let carries_level =
            |stimulus: &&Stimulus| level.is_some() && stimulus.contrast.factor.as_deref() == level;
        let is_visible = |stimulus: &&Stimulus| stimulus.visible().next().is_some();
        stimuli
            .clone()
            .find(carries_level)
            .or_else(|| stimuli.clone().find(is_visible))
            .or_else(|| stimuli.clone().next())
    }
}
