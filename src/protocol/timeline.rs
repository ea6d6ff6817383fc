//! The frames of a trial, from the spans in which it is played. A live trial and its replay both go through here.

use super::script::{LEVEL, Shown};
use super::trial::{Level, Trial};
use crate::base::display::Display;
use crate::record::roles::Showing;
use crate::record::trial::{MOST_SEATS, Prompt, Slope, Span};
use crate::stimulus::course::{Age, Stay};
use crate::stimulus::pattern::{Frame, Sample};
use crate::stimulus::scene::Layer;
use std::rc::Rc;

/// All that is needed to draw one frame of a trial.
#[derive(Clone, Debug, PartialEq)]
pub struct Moment {
    pub phase: usize,
    pub frame_in_phase: u32,
    /// Counts from the stimulus's onset, so it is negative before that.
    pub frame: i64,
    pub level: Option<f64>,
    pub prompt: Option<Prompt>,
    /// Those of the phase's stimuli, on its first frame.
    ages: Rc<[Age]>,
}

#[derive(Default)]
pub struct Timeline {
    last: Option<Moment>,
    since_onset: i64,
}

impl Timeline {
    /// The next frame, which is so many into a span.
    pub fn next(&mut self, trial: &Trial, span: &Span, offset: u32) -> Moment {
        let (frame_in_phase, ages) = match self.last.take() {
            Some(last) if last.phase == span.phase => (last.frame_in_phase + 1, last.ages),
            last => (0, trial.ages(span.phase, last.as_ref())),
        };

        let mut frame = self.since_onset;
        if span.phase < trial.roles.onset {
            frame = i64::from(frame_in_phase) - trial.lead_in(span.phase);
        } else {
            self.since_onset += 1;
        }

        let level = span.level.map(|level| level.after(offset));
        let moment = Moment {
            phase: span.phase,
            frame_in_phase,
            frame,
            level,
            prompt: span.prompt,
            ages,
        };
        self.last.insert(moment).clone()
    }
}

impl Trial {
    /// Frames before the onset. The dither counts from the onset, so they must be known beforehand;
    /// a phase that waits for an answer counts as none.
    fn lead_in(&self, from_phase: usize) -> i64 {
        let before = self.frames.iter().take(self.roles.onset).skip(from_phase);
        before.map(|frames| i64::from(frames.unwrap_or(0))).sum()
    }

    fn ages(&self, phase: usize, last: Option<&Moment>) -> Rc<[Age]> {
        let entries = 0..self.script.phases[phase].shown.len();
        entries
            .map(|entry| self.age(Showing { phase, entry }, last))
            .collect()
    }

    fn age(&self, at: Showing, last: Option<&Moment>) -> Age {
        if !self.unbroken_time {
            return Age::within(0, self.frames[at.phase]);
        }
        let own = &self.script.phases[at.phase].shown[at.entry];
        let left = self.script.stay(at).try_fold(0, |sum: u32, phase| {
            Some(sum.saturating_add(self.frames[phase]?))
        });
        let fresh = Age::within(0, left);

        let Some((before, age)) = last.and_then(|last| self.same_sample(own, last)) else {
            return fresh;
        };
        let stay = match age.stay {
            Some(stay) if stay.left != Some(0) && own.is_unchanged(before) => {
                Some(Stay { left, ..stay })
            }
            _ => fresh.stay,
        };
        Age { stay, ..age }
    }

    /// The stimulus on the last frame that this one goes on from, and its age on the frame after that.
    fn same_sample(&self, own: &Shown, last: &Moment) -> Option<(&Shown, Age)> {
        let mut before = self.script.phases[last.phase]
            .shown
            .iter()
            .zip(last.ages.iter());
        let (shown, age) = before.find(|(shown, _)| shown.sample == own.sample)?;
        Some((shown, age.after(last.frame_in_phase + 1)))
    }

    /// The frames of a trial that was played as `spans`.
    pub fn moments<'a>(&'a self, spans: &'a [Span]) -> impl Iterator<Item = Moment> + 'a {
        let is_possible = |span: &&Span| {
            span.phase < self.frames.len()
                && span
                    .prompt
                    .is_none_or(|prompt| prompt.slot < self.script.slots.len())
        };
        let frames = spans
            .iter()
            .filter(is_possible)
            .flat_map(|span| (0..span.frames).map(move |offset| (span, offset)));

        let mut timeline = Timeline::default();
        frames.map(move |(span, offset)| timeline.next(self, span, offset))
    }

    /// A span of one phase in which nothing is pressed.
    pub fn untouched(&self, phase: usize, frames: u32) -> Span {
        let slot = self
            .script
            .slots
            .iter()
            .position(|slot| slot.phase == phase);
        Span {
            phase,
            frames,
            level: self.level.map(|level| Slope::flat(level.start)),
            prompt: slot.map(|slot| Prompt {
                slot,
                selected: [None; MOST_SEATS],
            }),
        }
    }

    /// Single frames of a phase whose level moves or reshapes a layer, spread over the level's range.
    pub fn across_levels(&self, phase: usize) -> Vec<Span> {
        const STEPS: u32 = 8;
        let own = &self.script.phases[phase];
        let mut components = own
            .shown
            .iter()
            .flat_map(|shown| &shown.stimulus.components);
        let moves_a_layer =
            own.motion.is_some() && components.any(|component| component.geometry.contains(&LEVEL));
        let (Some(Level { bounds, .. }), true) = (self.level, moves_a_layer) else {
            return Vec::new();
        };

        let level = |step: u32| {
            Slope::flat(bounds.low + bounds.width() * f64::from(step) / f64::from(STEPS))
        };
        (0..=STEPS)
            .map(|step| Span {
                level: Some(level(step)),
                ..self.untouched(phase, 1)
            })
            .collect()
    }

    pub fn layers(&self, moment: &Moment, display: &Display, seed: u64) -> Vec<Layer> {
        let variables = self.variables_at(moment.level);
        let mut layers = Vec::new();
        for (shown, age) in self.script.phases[moment.phase]
            .shown
            .iter()
            .zip(moment.ages.iter())
        {
            let frame = Frame {
                age: age.after(moment.frame_in_phase),
                sample: Sample {
                    seed,
                    trial: self.number,
                    index: shown.sample,
                },
                ..Frame::still(display, &variables)
            };
            layers.extend(shown.stimulus.layers(&frame));
        }
        layers
    }
}
