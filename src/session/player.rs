//! The interpreter of phases. Frames are made ahead of the screen, so it hears of each one twice: when
//! it is made (`tick`) and when it appears (`shown`). A press belongs to the frame that was then showing.

use crate::protocol::script::{Motion, Slot};
use crate::protocol::timeline::{Moment, Timeline};
use crate::protocol::trial::Trial;
use crate::record::trial::{MOST_SEATS, Prompt, Slope, Span};
use crate::task::button::Button;
use crate::task::given::Given;
use crate::task::menu::Reaction;
use std::sync::Arc;

/// Times are in seconds from the session's start.
#[derive(Clone, Debug)]
pub struct Press {
    pub seat: usize,
    pub button: Button,
    pub time: f64,
    /// The physical key or gamepad button.
    pub key: String,
}

#[derive(Clone, Debug)]
pub struct Answer {
    pub given: Given,
    pub time: f64,
    /// The level on the screen at the press.
    pub level: Option<f64>,
    pub key: String,
}

/// What reached the screen, and when.
#[derive(Clone, Debug, Default)]
pub struct Delivery {
    /// When each phase appeared.
    pub starts: Vec<Option<f64>>,
    /// When the stimulus's first phase gave way.
    pub offset: Option<f64>,
    pub dropped: u32,
    pub dropped_elsewhere: u32,
}

/// A sound that starts so many frames after the one being made.
#[derive(Clone, Copy, Debug)]
pub struct Cue {
    pub tone: usize,
    pub ahead: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    NotBegun,
    In(usize),
    Finished,
}

/// A choice that is selected and not yet entered.
#[derive(Clone, Copy)]
struct Selection {
    slot: usize,
    choice: u8,
}

pub struct Player {
    pub trial: Arc<Trial>,
    /// How many frames ahead a sound must be cued.
    lead: u32,
    progress: Progress,
    frame_in_phase: u32,
    /// Frames until the next phase, once that is known.
    remaining: Option<u32>,
    /// The next phase, if its sound is cued already.
    cued: Option<usize>,
    level: Option<Slope>,
    selected: [Option<Selection>; MOST_SEATS],
    timeline: Timeline,
    on_screen: Option<usize>,
    /// By seat, then by slot.
    pub answers: Vec<Vec<Option<Answer>>>,
    pub spans: Vec<Span>,
    pub delivery: Delivery,
}

impl Player {
    pub fn new(trial: Arc<Trial>, seats: usize, lead: u32) -> Self {
        let script = &trial.script;
        Self {
            lead,
            progress: Progress::NotBegun,
            frame_in_phase: 0,
            remaining: Some(if script.phases[0].sound.is_some() {
                lead
            } else {
                0
            }),
            cued: None,
            level: trial.level.map(|level| Slope::flat(level.start)),
            selected: [None; MOST_SEATS],
            timeline: Timeline::default(),
            on_screen: None,
            answers: vec![vec![None; script.slots.len()]; seats],
            spans: Vec::new(),
            delivery: Delivery {
                starts: vec![None; script.phases.len()],
                ..Delivery::default()
            },
            trial,
        }
    }

    pub fn is_finished(&self) -> bool {
        self.progress == Progress::Finished
    }

    fn slots(&self) -> &[Slot] {
        &self.trial.script.slots
    }

    fn is_open(&self, slot: usize) -> bool {
        self.answers.iter().any(|seat| seat[slot].is_none())
    }

    /// The first question of a phase that somebody has yet to answer.
    fn open_slot(&self, phase: usize) -> Option<usize> {
        (0..self.slots().len())
            .find(|&slot| self.slots()[slot].phase == phase && self.is_open(slot))
    }

    /// Whether everyone was right on the last scored question before a phase.
    fn was_correct(&self, phase: usize) -> Option<bool> {
        let index = self
            .slots()
            .iter()
            .rposition(|slot| slot.phase < phase && slot.answer.is_some())?;
        let right = self.slots()[index].answer;
        Some(
            self.answers
                .iter()
                .all(|seat| seat[index].as_ref().map(|answer| answer.given) == right),
        )
    }

    /// The levels at the presses that ended the ramps or adjustments before a phase; `None` if one ran out.
    pub fn settings(&self, phase: usize) -> Option<Vec<f64>> {
        let is_setting = |slot: &Slot| {
            slot.phase < phase && self.trial.script.phases[slot.phase].motion.is_some()
        };
        let settings = self
            .slots()
            .iter()
            .zip(&self.answers[0])
            .filter(|(slot, _)| is_setting(slot));
        settings.map(|(_, answer)| answer.as_ref()?.level).collect()
    }

    fn will_play(&self, index: usize) -> bool {
        let phase = &self.trial.script.phases[index];
        let is_wanted =
            phase.when_correct.is_none() || phase.when_correct == self.was_correct(index);
        let is_answered = phase.asks && self.open_slot(index).is_none();
        let is_censored = phase.motion.is_some() && self.settings(index).is_none();
        is_wanted && !is_answered && !is_censored
    }

    fn following(&self) -> Option<usize> {
        let first = match self.progress {
            Progress::In(phase) => phase + 1,
            _ => 0,
        };
        (first..self.trial.frames.len()).find(|&index| self.will_play(index))
    }

    fn following_sound(&self) -> Option<(usize, usize)> {
        let phase = self.following()?;
        Some((phase, self.trial.script.phases[phase].sound?))
    }

    fn enter_next(&mut self) {
        self.frame_in_phase = 0;
        let Some(index) = self.cued.take().or_else(|| self.following()) else {
            self.progress = Progress::Finished;
            return;
        };
        self.progress = Progress::In(index);

        let phase = &self.trial.script.phases[index];
        self.remaining = if phase.asks {
            None
        } else {
            self.trial.frames[index]
        };
        if let Some(level) = self.trial.level {
            let last_setting = self
                .settings(index)
                .and_then(|settings| settings.last().copied());
            let from = last_setting.unwrap_or(level.start);
            self.level = Some(match phase.motion {
                Some(Motion::Ramp { jump, step }) => Slope {
                    first: level.bounds.hold(from * jump),
                    step,
                },
                _ => Slope::flat(from),
            });
        }
    }

    fn is_out_of_time(&self, phase: usize) -> bool {
        self.trial.frames[phase].is_some_and(|limit| self.frame_in_phase >= limit)
    }

    /// Whether an asking phase is answered, out of time, or about to ramp past a bound.
    fn asking_is_over(&self, phase: usize) -> bool {
        let is_past_bound = self
            .trial
            .level
            .zip(self.level)
            .is_some_and(|(level, slope)| {
                slope.step != 0.0 && !level.bounds.contains(slope.after(self.frame_in_phase))
            });
        is_past_bound || self.open_slot(phase).is_none() || self.is_out_of_time(phase)
    }

    /// Holds the level where it is, for as long as the next phase's sound needs.
    fn stop_asking(&mut self) {
        self.remaining = Some(if self.following_sound().is_some() {
            self.lead
        } else {
            0
        });
        if let Some(level) = self.spans.last().and_then(Span::last_level) {
            self.level = Some(Slope::flat(level));
        }
    }

    /// Moves on to the phase that the next frame belongs to.
    fn advance(&mut self, mut cue: impl FnMut(Cue)) {
        while !self.is_finished() {
            if let (None, Progress::In(phase)) = (self.remaining, self.progress)
                && self.asking_is_over(phase)
            {
                self.stop_asking();
            }

            // A silent phase is chosen at the last moment, in case an answer is still on its way.
            if let (Some(ahead), None) = (self.remaining, self.cued)
                && ahead <= self.lead
                && let Some((phase, tone)) = self.following_sound()
            {
                cue(Cue { tone, ahead });
                self.cued = Some(phase);
            }

            if self.remaining != Some(0) {
                return;
            }
            self.enter_next();
        }
    }

    /// Makes the next frame, or `None` for a blank one.
    pub fn tick(&mut self, cue: impl FnMut(Cue)) -> Option<Moment> {
        self.advance(cue);
        self.remaining = self.remaining.map(|frames| frames.saturating_sub(1));
        let Progress::In(phase) = self.progress else {
            return None;
        };
        // While the next phase waits for its sound, a stimulus must not outstay its time.
        if self.is_out_of_time(phase) {
            return None;
        }

        let prompt = self.open_slot(phase).map(|slot| Prompt {
            slot,
            selected: self.selected_for(slot),
        });
        let fresh = Span {
            phase,
            frames: 0,
            level: self.level,
            prompt,
        };
        if self
            .spans
            .last()
            .is_none_or(|last| Span { frames: 0, ..*last } != fresh)
        {
            self.spans.push(fresh);
        }

        let span = self.spans.last_mut()?;
        let moment = self.timeline.next(&self.trial, span, span.frames);
        span.frames += 1;
        self.frame_in_phase += 1;
        Some(moment)
    }

    fn selected_for(&self, slot: usize) -> [Option<u8>; MOST_SEATS] {
        self.selected.map(|selection| {
            selection
                .filter(|own| own.slot == slot)
                .map(|own| own.choice)
        })
    }

    /// A frame of a phase, or a blank one, appeared after `missed` refreshes had passed without it.
    pub fn shown(&mut self, phase: Option<usize>, time: f64, missed: u32) {
        let roles = &self.trial.roles;
        let delivery = &mut self.delivery;

        // A missed refresh prolongs the frame before, so it is that frame's phase that suffered.
        let before = std::mem::replace(&mut self.on_screen, phase);
        if before.is_some_and(|before| roles.watches(before)) {
            delivery.dropped += missed;
        } else if delivery.starts.iter().any(Option::is_some) {
            delivery.dropped_elsewhere += missed;
        }

        if before == Some(roles.onset) && phase != before {
            delivery.offset = Some(time);
        }
        if let Some(phase) = phase {
            delivery.starts[phase].get_or_insert(time);
        }
    }

    /// The question that a seat's press is about, if it may answer one now.
    fn listening(&self, moment: &Moment, seat: usize) -> Option<usize> {
        let answers = self.answers.get(seat)?;
        let listens = |slot: &Slot| (slot.opens..=slot.phase).contains(&moment.phase);
        let index = (0..answers.len())
            .find(|&index| answers[index].is_none() && listens(&self.slots()[index]))?;

        let onset = self.trial.roles.onset;
        let is_before_stimulus = moment.phase < onset && self.slots()[index].phase >= onset;
        // At a shared screen, nobody may answer a question before it is put.
        let is_ahead_of_others =
            moment.prompt.is_some_and(|prompt| prompt.slot < index) && self.is_open(index - 1);
        (!is_before_stimulus && !is_ahead_of_others).then_some(index)
    }

    fn adjust(&mut self, phase: usize, button: Button) {
        let (Some(Motion::Adjust { step, logarithmic }), Some(range), Some(level)) = (
            self.trial.script.phases[phase].motion,
            self.trial.level,
            &mut self.level,
        ) else {
            return;
        };
        let steps = match button {
            Button::Left => -1.0,
            Button::Right => 1.0,
            Button::Down => -5.0,
            Button::Up => 5.0,
            _ => return,
        };

        let moved = if logarithmic {
            level.first * 10f64.powf(steps * step)
        } else {
            level.first + steps * step
        };
        level.first = range.bounds.hold(moved);
    }

    /// A press while `moment` was on the screen. Returns whether it became an answer.
    pub fn press(&mut self, moment: &Moment, press: Press) -> bool {
        let Press {
            seat,
            button,
            time,
            key,
        } = press;
        let Some(slot) = self.listening(moment, seat) else {
            return false;
        };
        self.adjust(moment.phase, button);

        let selected = self.selected_for(slot)[seat].map(usize::from);
        match self.slots()[slot].question.task.react(button, selected) {
            Some(Reaction::Answer(choice)) => {
                self.selected[seat] = None;
                self.answers[seat][slot] = Some(Answer {
                    given: Given::Choice(choice),
                    time,
                    level: moment.level,
                    key,
                });
                return true;
            }
            Some(Reaction::Select(choice)) if self.trial.panels[slot].can_select => {
                self.selected[seat] = Some(Selection {
                    slot,
                    choice: choice as u8,
                });
            }
            Some(Reaction::Erase) => self.selected[seat] = None,
            _ => {}
        }
        false
    }
}
