//! One session, as a machine that takes timed events and gives frames and effects.

use super::{End, Page, Record, Response, Sequencer, Status, TrialRecord};
use crate::procedure::Outcome;
use crate::protocol::{Plan, Trial, spec::Disturbed};
use crate::trial::{Button, Moment, Player};
use itertools::iproduct;
use std::collections::VecDeque;
use std::sync::Arc;

/// Frames are remembered for this long, since a press may be reported after later frames are.
const REMEMBERED_FRAMES: usize = 32;

/// Times are in seconds from the session's start.
#[derive(Clone, Debug)]
pub enum Event {
    /// The oldest frame not yet reported appeared, after `missed` refreshes without it.
    Shown {
        time: f64,
        missed: u32,
    },
    Press {
        seat: usize,
        button: Button,
        time: f64,
        key: String,
    },
    Hold(Hold),
    /// A gamepad was plugged in.
    Replugged,
    /// One more trial is on the disk.
    Durable,
    /// The elements of the prepared trial that the display cannot reach.
    Clipped(u64),
}

/// A reason to pause.
#[derive(Clone, Debug, PartialEq)]
pub enum Hold {
    Escape,
    Hidden,
    Unplugged,
    Disk(String),
}

#[derive(Debug)]
pub enum Effect {
    /// This trial is next: make its noise now, while nothing is timed.
    Prepare(Arc<Trial>),
    /// Start a tone so many frames after the one just made.
    Play {
        tone: usize,
        ahead: u32,
    },
    /// The frame just made is the stimulus's first.
    Onset,
    /// A press at this time became an answer.
    Answered(f64),
    Append(Record),
}

#[derive(Clone, Debug)]
pub enum View {
    Blank,
    Page(Page),
    Paused(Hold),
    Trial(Arc<Trial>, Moment),
}

/// What a frame held. `epoch` changes with each page, pause and attempt at a trial.
#[derive(Clone, Copy)]
struct Made {
    epoch: u64,
    moment: Option<Moment>,
}

struct Playing {
    trial: Arc<Trial>,
    record: TrialRecord,
    player: Player,
    /// Blank frames left before it starts, which absorb the cost of preparing it.
    settling: u32,
}

pub struct Engine {
    plan: Arc<Plan>,
    sequencer: Sequencer,
    seats: usize,
    lead: u32,
    pages: VecDeque<Page>,
    remind: bool,
    playing: Option<Playing>,
    hold: Option<Hold>,
    unsaved: u32,
    epoch: u64,
    in_flight: VecDeque<Made>,
    shown: VecDeque<(f64, Made)>,
    presses: VecDeque<(usize, Button, f64, String)>,
    stopped: bool,
    pub end: Option<End>,
    pub effects: Vec<Effect>,
}

impl Engine {
    /// `lead` is how many frames ahead the sound card needs to hear of a tone.
    pub fn new(plan: Arc<Plan>, sequencer: Sequencer, seats: usize, lead: u32) -> Self {
        Self {
            plan,
            sequencer,
            seats,
            lead,
            pages: VecDeque::new(),
            remind: true,
            playing: None,
            hold: None,
            unsaved: 0,
            epoch: 0,
            in_flight: VecDeque::new(),
            shown: VecDeque::new(),
            presses: VecDeque::new(),
            stopped: false,
            end: None,
            effects: Vec::new(),
        }
    }

    fn advance(&mut self) {
        self.epoch += 1;
        let (trial, record) = match self.sequencer.upcoming() {
            Ok(Some(upcoming)) => upcoming,
            other => {
                let end = End {
                    halted: other.err(),
                };
                self.effects.push(Effect::Append(Record::End(end.clone())));
                self.end = Some(end);
                return;
            }
        };
        self.pages = self.sequencer.take_pages().into();
        // A resumed session opens with its block's instructions.
        if std::mem::take(&mut self.remind) && (record.number > 1 || self.pages.is_empty()) {
            self.pages = self.sequencer.reminder().into();
            self.pages.push_front(Page::Text(format!(
                "The session goes on from trial {}.",
                record.number
            )));
        }
        if self.pages.is_empty() {
            let (player, trial) = (
                Player::new(&trial.script, self.seats, self.lead),
                Arc::new(trial),
            );
            self.effects.extend([
                Effect::Append(Record::Begin(record.number)),
                Effect::Prepare(trial.clone()),
            ]);
            self.playing = Some(Playing {
                trial,
                record,
                player,
                settling: 3,
            });
        }
    }

    /// The next frame, or `None` when the session is over or stopped.
    pub fn frame(&mut self) -> Option<View> {
        let idle = self.playing.is_none()
            && self.pages.is_empty()
            && self.hold.is_none()
            && self.unsaved == 0;
        if idle && self.end.is_none() && !self.stopped {
            self.advance();
        }
        if self.stopped || self.end.is_some() {
            return None;
        }
        let view = match (&self.hold, self.pages.front(), &mut self.playing) {
            (Some(hold), ..) => View::Paused(hold.clone()),
            (_, Some(page), _) => View::Page(page.clone()),
            (.., Some(playing)) if playing.settling > 0 => {
                playing.settling -= 1;
                View::Blank
            }
            (.., Some(Playing { trial, player, .. })) => {
                let moment = player.tick(&trial.script, |tone, ahead| {
                    self.effects.push(Effect::Play { tone, ahead })
                });
                if moment.is_some_and(|moment| {
                    moment.phase == trial.script.watched[0] && moment.frame_in_phase == 0
                }) {
                    self.effects.push(Effect::Onset);
                }
                moment.map_or(View::Blank, |moment| View::Trial(trial.clone(), moment))
            }
            _ => View::Blank,
        };
        let moment = if let View::Trial(_, moment) = &view {
            Some(*moment)
        } else {
            None
        };
        self.in_flight.push_back(Made {
            epoch: self.epoch,
            moment,
        });
        Some(view)
    }

    pub fn hear(&mut self, event: Event) {
        match event {
            Event::Shown { time, missed } => self.appeared(time, missed),
            Event::Press {
                seat,
                button,
                time,
                key,
            } => self.presses.push_back((seat, button, time, key)),
            Event::Hold(hold) => self.pause(hold),
            Event::Replugged => drop(self.hold.take_if(|hold| *hold == Hold::Unplugged)),
            Event::Durable => {
                self.unsaved = self.unsaved.saturating_sub(1);
                // The observer may have looked away, so it takes a press to go on.
                if matches!(self.hold, Some(Hold::Disk(_))) {
                    self.hold = Some(Hold::Escape);
                }
            }
            Event::Clipped(count) => self
                .playing
                .iter_mut()
                .for_each(|playing| playing.record.clipped = Some(count)),
        }
    }

    fn appeared(&mut self, time: f64, missed: u32) {
        let Some(made) = self.in_flight.pop_front() else {
            return;
        };
        self.settle_presses(time);
        if self.shown.len() == REMEMBERED_FRAMES {
            self.shown.pop_front();
        }
        self.shown.push_back((time, made));
        let Some(Playing { trial, player, .. }) =
            self.playing.as_mut().filter(|_| made.epoch == self.epoch)
        else {
            return;
        };
        let begun = player.delivery.starts.iter().any(Option::is_some);
        player.shown(
            &trial.script,
            made.moment.map(|moment| moment.phase),
            time,
            if begun { missed } else { 0 },
        );
        if player.is_finished()
            && made.moment.is_none()
            && self.in_flight.iter().all(|later| later.moment.is_none())
        {
            self.conclude(None);
        }
    }

    /// Gives each press made before `time` to the frame that was then on the screen.
    fn settle_presses(&mut self, time: f64) {
        while let Some((seat, button, at, key)) = self.presses.pop_front_if(|press| press.2 < time)
        {
            let showing = self
                .shown
                .iter()
                .rfind(|(since, _)| *since <= at)
                .map(|(_, made)| *made);
            let Some(made) = showing.filter(|made| made.epoch == self.epoch) else {
                continue;
            };
            if let Some((Playing { trial, player, .. }, moment)) =
                self.playing.as_mut().zip(made.moment)
            {
                if player.press(&trial.script, &moment, seat, button, at, &key) {
                    self.effects.push(Effect::Answered(at));
                }
            } else if button.leaves_a_page()
                && !matches!(self.hold, Some(Hold::Disk(_)))
                && (self.hold.take().is_some() || self.pages.pop_front().is_some())
            {
                self.epoch += 1;
            }
        }
    }

    fn pause(&mut self, hold: Hold) {
        // An answer given just before the pause still counts.
        if self.playing.is_some() {
            self.settle_presses(f64::INFINITY);
        }
        self.conclude(Some(&hold));
        self.stopped |= hold == Hold::Escape && self.hold.is_some();
        if self.hold.is_none() || matches!(hold, Hold::Disk(_)) {
            (self.hold, self.epoch) = (Some(hold), self.epoch + 1);
        }
    }

    /// Ends the session at once, keeping a trial that has all its answers.
    pub fn stop(&mut self) {
        self.pause(Hold::Escape);
        self.stopped = true;
    }

    fn conclude(&mut self, cut: Option<&Hold>) {
        let Some(Playing {
            trial,
            mut record,
            player,
            ..
        }) = self.playing.take()
        else {
            return;
        };
        let (script, delivery) = (&trial.script, &player.delivery);
        let onset = delivery.starts[script.watched[0]];
        let milliseconds = |time: f64| onset.map(|onset| ((time - onset) * 1e6).round() / 1e3);
        let response = |((index, slot), seat): ((usize, &crate::trial::Slot), usize)| {
            let given = player.answers[seat][index].as_ref();
            let level = given.and_then(|given| given.level);
            Response {
                seat,
                stage: slot.stage,
                question: slot.question.name.clone(),
                response: given.map(|given| slot.question.choices[given.choice].clone()),
                answer: slot
                    .answer
                    .map(|choice| slot.question.choices[choice].clone()),
                rt_ms: given.and_then(|given| milliseconds(given.time)),
                level,
                contrast: level.filter(|_| trial.contrast.is_some_and(|(_, varied)| varied)),
                key: given.map(|given| given.key.clone()),
            }
        };
        record.responses = iproduct!(script.slots.iter().enumerate(), 0..self.seats)
            .map(response)
            .collect();
        let answered = !script.slots.is_empty()
            && record
                .responses
                .iter()
                .all(|given| given.response.is_some());
        let cut = cut.filter(|_| !answered && !player.is_finished());
        let repeats = self.plan.protocol.spec.disturbed == Disturbed::Repeat;
        (record.status, record.cause) = match cut {
            Some(Hold::Hidden) if repeats && onset.is_some() => {
                (Status::Disturbed, Some("window hidden".into()))
            }
            Some(_) => (Status::Interrupted, Some("paused".into())),
            None if repeats && delivery.dropped > 0 => {
                (Status::Disturbed, Some("dropped frames".into()))
            }
            None => (Status::Valid, None),
        };
        if cut.is_none() && trial.setup.procedure.is_some() {
            record.outcome = outcome(&trial, &player);
        }
        record.onset_s = onset.map(|onset| (onset * 1e6).round() / 1e6);
        record.duration_ms = delivery.offset.and_then(milliseconds);
        (record.dropped_frames, record.dropped_elsewhere) =
            (delivery.dropped, delivery.dropped_elsewhere);
        record.spans = player.spans;
        record.threshold = self.sequencer.record(&record);
        self.effects
            .push(Effect::Append(Record::Trial(record.into())));
        (self.unsaved, self.epoch) = (self.unsaved + 1, self.epoch + 1);
    }
}

/// A missed answer counts as wrong.
fn outcome(trial: &Trial, player: &Player) -> Option<Outcome> {
    let script = &trial.script;
    if script.phases.iter().any(|phase| phase.motion.is_some()) {
        let settings = player.settings(script, script.phases.len());
        return Some(settings.map_or(Outcome::Censored, |levels| {
            Outcome::Setting(crate::base::statistics::mean(&levels))
        }));
    }
    let slot = script.scored_slot()?;
    Some(Outcome::Correct(
        player.answers[0][slot].as_ref().map(|given| given.choice) == script.slots[slot].answer,
    ))
}
