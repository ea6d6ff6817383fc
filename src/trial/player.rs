//! The interpreter. Frames are made ahead of the screen, so it hears of each one twice: when it is
//! made (`tick`) and when it appears (`shown`). A press belongs to the frame that was then showing.

use super::question::Effect;
use super::{Button, MOST_SEATS, Moment, Motion, Prompt, Script, Span};

#[derive(Clone, Debug)]
pub struct Answer {
    pub choice: usize,
    pub time: f64,
    /// The level on the screen at the press.
    pub level: Option<f64>,
    pub key: String,
}

/// What reached the screen, and when, in seconds.
#[derive(Clone, Debug, Default)]
pub struct Delivery {
    /// When each phase appeared.
    pub starts: Vec<Option<f64>>,
    /// When the stimulus's first phase gave way.
    pub offset: Option<f64>,
    pub dropped: u32,
    pub dropped_elsewhere: u32,
}

pub struct Player {
    /// How many frames ahead a sound must be cued.
    lead: u32,
    /// `None` before the first phase and after the last.
    phase: Option<usize>,
    frame_in_phase: u32,
    since_onset: i64,
    /// Frames until the next phase, once that is known.
    remaining: Option<u32>,
    /// The next phase, chosen when its sound is cued.
    next: Option<Option<usize>>,
    finished: bool,
    level: Option<[f64; 2]>,
    /// Each seat's unentered choice, and the slot that it is for.
    selected: [Option<(usize, u8)>; MOST_SEATS],
    on_screen: Option<usize>,
    /// By seat, then by slot.
    pub answers: Vec<Vec<Option<Answer>>>,
    pub spans: Vec<Span>,
    pub delivery: Delivery,
}

impl Player {
    pub fn new(script: &Script, seats: usize, lead: u32) -> Self {
        Self {
            lead,
            phase: None,
            frame_in_phase: 0,
            since_onset: 0,
            remaining: Some(if script.phases[0].sound.is_some() {
                lead
            } else {
                0
            }),
            next: None,
            finished: false,
            level: script.level.map(|level| [level.start, 0.0]),
            selected: [None; MOST_SEATS],
            on_screen: None,
            answers: vec![vec![None; script.slots.len()]; seats],
            spans: Vec::new(),
            delivery: Delivery {
                starts: vec![None; script.phases.len()],
                ..Delivery::default()
            },
        }
    }

    /// The first question of a phase that somebody has yet to answer.
    fn open_slot(&self, script: &Script, phase: usize) -> Option<usize> {
        (0..script.slots.len()).find(|&slot| {
            script.slots[slot].phase == phase
                && self.answers.iter().any(|seat| seat[slot].is_none())
        })
    }

    fn asks(script: &Script, phase: usize) -> bool {
        script.slots.iter().any(|slot| slot.phase == phase)
    }

    /// Whether everyone was right on the last scored question before `phase`.
    fn was_correct(&self, script: &Script, phase: usize) -> Option<bool> {
        let (index, slot) = script
            .slots
            .iter()
            .enumerate()
            .rfind(|(_, slot)| slot.phase < phase && slot.answer.is_some())?;
        Some(
            self.answers
                .iter()
                .all(|seat| seat[index].as_ref().map(|answer| answer.choice) == slot.answer),
        )
    }

    /// The levels at the presses that ended the ramps or adjustments before `phase`; `None` if one ran out.
    pub fn settings(&self, script: &Script, phase: usize) -> Option<Vec<f64>> {
        let moving = script
            .slots
            .iter()
            .zip(&self.answers[0])
            .filter(|(slot, _)| slot.phase < phase && script.phases[slot.phase].motion.is_some());
        moving.map(|(_, answer)| answer.as_ref()?.level).collect()
    }

    fn following(&self, script: &Script) -> Option<usize> {
        (self.phase.map_or(0, |phase| phase + 1)..script.phases.len()).find(|&index| {
            let phase = &script.phases[index];
            let wanted = phase.when_correct.is_none()
                || phase.when_correct == self.was_correct(script, index);
            let answered = Self::asks(script, index) && self.open_slot(script, index).is_none();
            wanted
                && !answered
                && (phase.motion.is_none() || self.settings(script, index).is_some())
        })
    }

    fn enter(&mut self, script: &Script, phase: Option<usize>) {
        (self.phase, self.frame_in_phase, self.next, self.finished) =
            (phase, 0, None, phase.is_none());
        let Some(index) = phase else { return };
        self.remaining = script.phases[index]
            .frames
            .filter(|_| !Self::asks(script, index));
        if let Some(level) = script.level {
            let from = self
                .settings(script, index)
                .and_then(|settings| settings.last().copied())
                .unwrap_or(level.start);
            self.level = Some(match script.phases[index].motion {
                Some(Motion::Ramp { jump, step }) => {
                    [(from * jump).clamp(level.bounds[0], level.bounds[1]), step]
                }
                _ => [from, 0.0],
            });
        }
    }

    /// Whether an asking phase is answered, out of time, or about to ramp past a bound.
    fn asking_is_over(&self, script: &Script, phase: usize) -> bool {
        let at_bound = script
            .level
            .zip(self.level)
            .is_some_and(|(level, [first, step])| {
                !(level.bounds[0]..=level.bounds[1])
                    .contains(&(first + step * f64::from(self.frame_in_phase)))
            });
        at_bound
            || self.open_slot(script, phase).is_none()
            || script.phases[phase]
                .frames
                .is_some_and(|limit| self.frame_in_phase >= limit)
    }

    /// Makes the next frame, or `None` for a blank one. `cue` hears each sound, and how many frames ahead it is.
    pub fn tick(&mut self, script: &Script, mut cue: impl FnMut(usize, u32)) -> Option<Moment> {
        while !self.finished {
            if self.remaining.is_none()
                && self
                    .phase
                    .is_some_and(|phase| self.asking_is_over(script, phase))
            {
                let sounds = self
                    .following(script)
                    .is_some_and(|next| script.phases[next].sound.is_some());
                self.remaining = Some(if sounds { self.lead } else { 0 });
                self.level = self
                    .spans
                    .last()
                    .and_then(|span| span.level_at(span.frames - 1))
                    .map(|level| [level, 0.0])
                    .or(self.level);
            }
            if let Some(ahead) = self
                .remaining
                .filter(|&ahead| ahead <= self.lead && self.next.is_none())
            {
                let next = self.following(script);
                // A silent phase is chosen at the last moment, in case an answer is still on its way.
                if let Some(sound) = next.and_then(|next| script.phases[next].sound) {
                    cue(sound, ahead);
                    self.next = Some(next);
                }
            }
            match self.remaining {
                Some(0) => self.enter(script, self.next.unwrap_or_else(|| self.following(script))),
                _ => break,
            }
        }
        self.remaining = self.remaining.map(|frames| frames.saturating_sub(1));
        let phase = self.phase?;
        // While the next phase waits for its sound, a stimulus must not outstay its time.
        if script.phases[phase]
            .frames
            .is_some_and(|limit| self.frame_in_phase >= limit)
        {
            return None;
        }
        let prompt = self.open_slot(script, phase).map(|slot| Prompt {
            slot,
            selected: self.selected_for(slot),
        });
        let span = Span {
            phase,
            frames: 0,
            level: self.level,
            prompt,
        };
        if self
            .spans
            .last()
            .is_none_or(|last| Span { frames: 0, ..*last } != span)
        {
            self.spans.push(span);
        }
        let span = self.spans.last_mut()?;
        let moment = script.moment(span, span.frames, self.frame_in_phase, self.since_onset);
        span.frames += 1;
        self.frame_in_phase += 1;
        self.since_onset += i64::from(phase >= script.watched[0]);
        Some(moment)
    }

    fn selected_for(&self, slot: usize) -> [Option<u8>; MOST_SEATS] {
        self.selected.map(|selected| {
            selected
                .filter(|(own, _)| *own == slot)
                .map(|(_, choice)| choice)
        })
    }

    pub fn is_finished(&self) -> bool {
        self.finished
    }

    /// A frame of `phase`, or a blank one, appeared after `missed` refreshes had passed without it.
    pub fn shown(&mut self, script: &Script, phase: Option<usize>, time: f64, missed: u32) {
        // A missed refresh prolongs the frame before, so it is that frame's phase that suffered.
        let before = std::mem::replace(&mut self.on_screen, phase);
        let watched =
            before.is_some_and(|before| (script.watched[0]..=script.watched[1]).contains(&before));
        *if watched {
            &mut self.delivery.dropped
        } else {
            &mut self.delivery.dropped_elsewhere
        } += missed;
        if before == Some(script.watched[0]) && phase != before {
            self.delivery.offset = Some(time);
        }
        if let Some(phase) = phase {
            self.delivery.starts[phase].get_or_insert(time);
        }
    }

    /// A press while `moment` was on the screen. Returns whether it became an answer.
    pub fn press(
        &mut self,
        script: &Script,
        moment: &Moment,
        seat: usize,
        button: Button,
        time: f64,
        key: &str,
    ) -> bool {
        let Some(answers) = self.answers.get_mut(seat) else {
            return false;
        };
        let listening = |&index: &usize| {
            answers[index].is_none()
                && (script.slots[index].opens..=script.slots[index].phase).contains(&moment.phase)
        };
        let Some(index) = (0..script.slots.len()).find(listening) else {
            return false;
        };
        if moment.phase < script.watched[0] && script.slots[index].phase >= script.watched[0] {
            return false;
        }
        // At a shared screen, nobody may answer a question before it is put.
        if moment.prompt.is_some_and(|prompt| prompt.slot < index)
            && self.answers.iter().any(|seat| seat[index - 1].is_none())
        {
            return false;
        }
        if let (Some(Motion::Adjust { step, logarithmic }), Some(range), Some([level, _])) = (
            script.phases[moment.phase].motion,
            script.level,
            &mut self.level,
        ) {
            let steps = [
                (Button::Left, -1.0),
                (Button::Right, 1.0),
                (Button::Down, -5.0),
                (Button::Up, 5.0),
            ];
            if let Some((_, steps)) = steps.iter().find(|(arrow, _)| *arrow == button) {
                let moved = if logarithmic {
                    *level * 10f64.powf(steps * step)
                } else {
                    *level + steps * step
                };
                *level = moved.clamp(range.bounds[0], range.bounds[1]);
            }
        }
        match script.slots[index]
            .question
            .effect(button, self.selected_for(index)[seat].map(usize::from))
        {
            Some(Effect::Select(choice)) => {
                self.selected[seat] = choice.map(|choice| (index, choice as u8))
            }
            Some(Effect::Answer(choice)) => {
                self.selected[seat] = None;
                self.answers[seat][index] = Some(Answer {
                    choice,
                    time,
                    level: moment.level,
                    key: key.into(),
                });
                return true;
            }
            None => {}
        }
        false
    }
}
