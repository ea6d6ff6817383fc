//! The frames of a trial, from the spans in which it is played. A live trial and its replay both go through here.

use super::script::{LEVEL, Shown};
use super::trial::{Level, Trial};
use crate::base::display::Display;
use crate::record::roles::Showing;
use crate::record::trial::{MOST_SEATS, Prompt, Slope, Span};
use crate::stimulus::compiled::Component;
use crate::stimulus::course::{Age, Slip, Stay};
use crate::stimulus::pattern::{Frame, Sample};
use crate::stimulus::scene::Layer;
use itertools::izip;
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
    /// Those of the phase's stimuli.
    histories: Rc<[History]>,
}

#[derive(Clone, Debug, PartialEq)]
struct History {
    /// On the phase's first frame.
    age: Age,
    /// By layer. It is empty until a rate changes.
    slips: Vec<Slip>,
}

#[derive(Default)]
pub struct Timeline {
    last: Option<Moment>,
    since_onset: i64,
}

impl Timeline {
    /// The next frame, which is so many into a span.
    pub fn next(&mut self, trial: &Trial, span: &Span, offset: u32) -> Moment {
        let level = span.level.map(|level| level.after(offset));
        let (frame_in_phase, histories) = match self.last.take() {
            Some(last) if last.phase != span.phase => {
                (0, trial.histories(span.phase, level, Some(&last)))
            }
            Some(last) if last.level != level && trial.level_is_a_rate(last.phase) => {
                (last.frame_in_phase + 1, trial.retuned(&last, level))
            }
            Some(last) => (last.frame_in_phase + 1, last.histories),
            None => (0, trial.histories(span.phase, level, None)),
        };

        let mut frame = self.since_onset;
        if span.phase < trial.roles.onset {
            frame = i64::from(frame_in_phase) - trial.lead_in(span.phase);
        } else {
            self.since_onset += 1;
        }

        let moment = Moment {
            phase: span.phase,
            frame_in_phase,
            frame,
            level,
            prompt: span.prompt,
            histories,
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

    fn level_is_a_rate(&self, phase: usize) -> bool {
        let mut shown = self.script.phases[phase].shown.iter();
        self.unbroken_time && shown.any(|shown| shown.stimulus.has_rate_of(LEVEL))
    }

    /// The slips with which `own`, at `level`, goes on from an entry of the last frame.
    fn slips(&self, own: &Shown, level: Option<f64>, last: &Moment, entry: usize) -> Vec<Slip> {
        let before = &self.script.phases[last.phase].shown[entry];
        let History { age, slips } = &last.histories[entry];
        let frames = f64::from(age.after(last.frame_in_phase + 1).frames);
        let rates = |component: &Component, level: Option<f64>| {
            let variables = self.variables_at(level);
            component
                .rates()
                .map(|rate| rate.map_or(0.0, |rate| rate.value(&variables)))
        };

        let mut slips = slips.clone();
        slips.resize(own.stimulus.components.len(), Slip::default());
        for (slip, then, now) in izip!(
            &mut slips,
            &before.stimulus.components,
            &own.stimulus.components
        ) {
            let [old_drift, old_flicker] = rates(then, last.level);
            let [drift, flicker] = rates(now, level);
            slip.drift += (old_drift - drift) * frames;
            slip.flicker += (old_flicker - flicker) * frames;
        }
        slips
    }

    /// The last frame's histories, once its phase has moved to another level.
    fn retuned(&self, last: &Moment, level: Option<f64>) -> Rc<[History]> {
        let retuned = |(entry, own): (usize, _)| History {
            age: last.histories[entry].age,
            slips: self.slips(own, level, last, entry),
        };
        self.script.phases[last.phase]
            .shown
            .iter()
            .enumerate()
            .map(retuned)
            .collect()
    }

    fn histories(&self, phase: usize, level: Option<f64>, last: Option<&Moment>) -> Rc<[History]> {
        let entries = 0..self.script.phases[phase].shown.len();
        entries
            .map(|entry| self.history(Showing { phase, entry }, level, last))
            .collect()
    }

    fn history(&self, at: Showing, level: Option<f64>, last: Option<&Moment>) -> History {
        let fresh = |length| History {
            age: Age::within(0, length),
            slips: Vec::new(),
        };
        if !self.unbroken_time {
            return fresh(self.frames[at.phase]);
        }

        let own = &self.script.phases[at.phase].shown[at.entry];
        let mut lengths = self.script.stay(at).map(|phase| self.frames[phase]);
        let left = lengths.try_fold(0, |sum: u32, frames| Some(sum.saturating_add(frames?)));
        let before = last.map_or(&[][..], |last| &self.script.phases[last.phase].shown);
        let Some((last, entry)) =
            last.zip(before.iter().position(|shown| shown.sample == own.sample))
        else {
            return fresh(left);
        };

        let mut age = last.histories[entry].age.after(last.frame_in_phase + 1);
        age.stay = match age.stay {
            Some(stay) if stay.left != Some(0) && own.is_unchanged(&before[entry]) => {
                Some(Stay { left, ..stay })
            }
            _ => fresh(left).age.stay,
        };
        History {
            age,
            slips: self.slips(own, level, last, entry),
        }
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
        for (shown, History { age, slips }) in self.script.phases[moment.phase]
            .shown
            .iter()
            .zip(moment.histories.iter())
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
            layers.extend(shown.stimulus.slipped_layers(&frame, slips));
        }
        layers
    }
}
