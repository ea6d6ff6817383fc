//! One session, as a machine that takes timed events and gives frames and effects.

use super::conclusion::conclude;
use super::player::Player;
use super::sequencer::{Sequencer, Upcoming};
use super::view::{Hold, Page, View};
use crate::protocol::plan::Plan;
use crate::protocol::timeline::Moment;
use crate::protocol::trial::Trial;
use crate::record::session::{End, Record};
use crate::record::trial::TrialRecord;
use std::collections::VecDeque;
use std::sync::Arc;

pub use super::player::{Cue, Press};

/// Frames are remembered for this long, since a press may be reported after later frames are.
const REMEMBERED_FRAMES: usize = 32;
/// Blank frames before each trial, which absorb the cost of preparing it.
const SETTLING_FRAMES: u32 = 3;

/// Times are in seconds from the session's start.
#[derive(Clone, Debug)]
pub enum Event {
    /// The oldest frame not yet reported appeared, after `missed` refreshes without it.
    Shown {
        time: f64,
        missed: u32,
    },
    Press(Press),
    Hold(Hold),
    /// A gamepad was plugged in.
    Replugged,
    /// One more trial is on the disk.
    Durable,
    /// So many elements of noise were clipped on the frame just made.
    Clipped(u64),
}

pub enum Effect {
    /// This trial is next: make its noise now, while nothing is timed.
    Prepare(Arc<Trial>),
    Play(Cue),
    Mark(Marker),
    Append(Record),
}

/// A moment for other equipment to hear of.
#[derive(Clone, Copy, Debug)]
pub enum Marker {
    /// The frame just made is the stimulus's first.
    Onset,
    /// A press at this time became an answer.
    Answer(f64),
}

/// What a frame held. `epoch` changes with each page, pause and attempt at a trial.
#[derive(Clone)]
struct Made {
    epoch: u64,
    moment: Option<Moment>,
}

struct Playing {
    record: TrialRecord,
    player: Player,
    settling: u32,
}

pub struct Engine {
    plan: Arc<Plan>,
    sequencer: Sequencer,
    seats: usize,
    lead: u32,
    pages: VecDeque<Page>,
    has_begun: bool,
    playing: Option<Playing>,
    hold: Option<Hold>,
    unsaved: u32,
    epoch: u64,
    in_flight: VecDeque<Made>,
    /// With the time at which each appeared.
    shown: VecDeque<(f64, Made)>,
    presses: VecDeque<Press>,
    is_stopped: bool,
    pub end: Option<End>,
    pub effects: Vec<Effect>,
}

impl Engine {
    /// `lead` is how many frames ahead the sound card needs to hear of a tone.
    pub fn new(sequencer: Sequencer, seats: usize, lead: u32) -> Self {
        Self {
            plan: sequencer.plan.clone(),
            sequencer,
            seats,
            lead,
            pages: VecDeque::new(),
            has_begun: false,
            playing: None,
            hold: None,
            unsaved: 0,
            epoch: 0,
            in_flight: VecDeque::new(),
            shown: VecDeque::new(),
            presses: VecDeque::new(),
            is_stopped: false,
            end: None,
            effects: Vec::new(),
        }
    }

    fn advance(&mut self) {
        self.epoch += 1;
        match self.sequencer.upcoming() {
            Ok(Some(upcoming)) => self.begin(upcoming),
            Ok(None) => self.finish(None),
            Err(cause) => self.finish(Some(cause)),
        }
    }

    fn finish(&mut self, halted: Option<String>) {
        let end = End { halted };
        self.effects.push(Effect::Append(Record::End(end.clone())));
        self.end = Some(end);
    }

    /// Starts a trial, unless there are pages to read first.
    fn begin(&mut self, Upcoming { trial, record }: Upcoming) {
        self.pages = self.sequencer.take_pages().into();
        let is_resumed = !self.has_begun && (record.number > 1 || self.pages.is_empty());
        self.has_begun = true;
        if is_resumed {
            self.pages = self.sequencer.reminder().into();
            self.pages.push_front(Page::Text(format!(
                "The session goes on from trial {}.",
                record.number
            )));
        }
        if !self.pages.is_empty() {
            return;
        }

        let trial = Arc::new(trial);
        self.effects
            .push(Effect::Append(Record::Begin(record.number)));
        self.effects.push(Effect::Prepare(trial.clone()));
        let player = Player::new(trial, self.seats, self.lead);
        self.playing = Some(Playing {
            record,
            player,
            settling: SETTLING_FRAMES,
        });
    }

    fn is_over(&self) -> bool {
        self.is_stopped || self.end.is_some()
    }

    /// The next frame, or `None` when the session is over or stopped.
    pub fn frame(&mut self) -> Option<View> {
        let is_idle = self.playing.is_none()
            && self.pages.is_empty()
            && self.hold.is_none()
            && self.unsaved == 0;
        if is_idle && !self.is_over() {
            self.advance();
        }
        if self.is_over() {
            return None;
        }

        let view = self.view();
        let moment = match &view {
            View::Trial(_, moment) => Some(moment.clone()),
            _ => None,
        };
        self.in_flight.push_back(Made {
            epoch: self.epoch,
            moment,
        });
        Some(view)
    }

    fn view(&mut self) -> View {
        if let Some(hold) = &self.hold {
            return View::Paused(hold.clone());
        }
        if let Some(page) = self.pages.front() {
            return View::Page(page.clone());
        }
        let Some(Playing {
            player, settling, ..
        }) = &mut self.playing
        else {
            return View::Blank;
        };
        if *settling > 0 {
            *settling -= 1;
            return View::Blank;
        }

        let Some(moment) = player.tick(|cue| self.effects.push(Effect::Play(cue))) else {
            return View::Blank;
        };
        if moment.phase == player.trial.roles.onset && moment.frame_in_phase == 0 {
            self.effects.push(Effect::Mark(Marker::Onset));
        }
        View::Trial(player.trial.clone(), moment)
    }

    pub fn hear(&mut self, event: Event) {
        match event {
            Event::Shown { time, missed } => self.appeared(time, missed),
            Event::Press(press) => self.presses.push_back(press),
            Event::Hold(hold) => self.pause(hold),
            Event::Replugged => {
                self.hold.take_if(|hold| *hold == Hold::Unplugged);
            }
            Event::Durable => {
                self.unsaved = self.unsaved.saturating_sub(1);
                // The observer may have looked away, so it takes a press to go on.
                if matches!(self.hold, Some(Hold::Disk(_))) {
                    self.hold = Some(Hold::Escape);
                }
            }
            Event::Clipped(count) => {
                if let Some(Playing { record, .. }) = &mut self.playing {
                    record.clipped = record.clipped.max(Some(count));
                }
            }
        }
    }

    fn appeared(&mut self, time: f64, missed: u32) {
        let Some(made) = self.in_flight.pop_front() else {
            return;
        };
        self.settle_presses(time);

        let is_current = made.epoch == self.epoch;
        let phase = made.moment.as_ref().map(|moment| moment.phase);
        if self.shown.len() == REMEMBERED_FRAMES {
            self.shown.pop_front();
        }
        self.shown.push_back((time, made));

        let (Some(Playing { player, .. }), true) = (&mut self.playing, is_current) else {
            return;
        };
        player.shown(phase, time, missed);
        if player.is_finished()
            && phase.is_none()
            && self.in_flight.iter().all(|later| later.moment.is_none())
        {
            self.conclude(None);
        }
    }

    /// Gives each press made before `time` to the frame that was then on the screen.
    fn settle_presses(&mut self, time: f64) {
        while let Some(press) = self.presses.pop_front_if(|press| press.time < time) {
            let showing = self.shown.iter().rfind(|(since, _)| *since <= press.time);
            let Some((_, made)) = showing.filter(|(_, made)| made.epoch == self.epoch) else {
                continue;
            };

            if let (Some(playing), Some(moment)) = (&mut self.playing, &made.moment) {
                let marker = Marker::Answer(press.time);
                if playing.player.press(moment, press) {
                    self.effects.push(Effect::Mark(marker));
                }
            } else if press.button.leaves_a_page() {
                self.leave_page();
            }
        }
    }

    fn leave_page(&mut self) {
        if matches!(self.hold, Some(Hold::Disk(_))) {
            return;
        }
        if self.hold.take().is_some() || self.pages.pop_front().is_some() {
            self.epoch += 1;
        }
    }

    fn pause(&mut self, hold: Hold) {
        // An answer given just before the pause still counts.
        if self.playing.is_some() {
            self.settle_presses(f64::INFINITY);
        }
        self.conclude(Some(&hold));

        if hold == Hold::Escape && self.hold.is_some() {
            self.is_stopped = true;
        }
        if self.hold.is_none() || matches!(hold, Hold::Disk(_)) {
            self.hold = Some(hold);
            self.epoch += 1;
        }
    }

    /// Ends the session at once, keeping a trial that has all its answers.
    pub fn stop(&mut self) {
        self.pause(Hold::Escape);
        self.is_stopped = true;
    }

    fn conclude(&mut self, hold: Option<&Hold>) {
        let Some(Playing {
            mut record, player, ..
        }) = self.playing.take()
        else {
            return;
        };
        conclude(&mut record, player, hold, &self.plan);
        record.threshold = self.sequencer.record(&record);

        self.effects
            .push(Effect::Append(Record::Trial(record.into())));
        self.unsaved += 1;
        self.epoch += 1;
    }
}
