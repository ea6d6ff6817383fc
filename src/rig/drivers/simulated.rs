//! Sessions on a virtual clock, sat by model observers.

use super::opening;
use crate::base::diagnostic::{Error, Place, Result};
use crate::base::display::Display;
use crate::base::random::session_seed;
use crate::procedure::Registry;
use crate::protocol::check::checked;
use crate::protocol::document::Protocol;
use crate::protocol::experiment::Experiment;
use crate::protocol::plan::Plan;
use crate::protocol::stored;
use crate::record::calibration::Calibration;
use crate::record::header::{Header, Parameters, Sitting, THRESHOLD_IN_EFFECT};
use crate::record::journal::Journal;
use crate::record::read::read_session;
use crate::record::session::{End, Session};
use crate::rig::progress::{History, Kind, Seat};
use crate::session::engine::{Effect, Engine, Event, Press};
use crate::session::observer::hands::Hands;
use crate::session::observer::model::ModelObserver;
use crate::session::sequencer::Sequencer;
use crate::session::view::View;
use crate::studies::SENSES;
use crate::task::button::Button;
use itertools::Itertools;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

/// No observer's time is at stake, so the journal is written in pieces of this many bytes.
const PIECE: usize = 1 << 18;
/// Keeps a press off a frame's very edge, where rounding would decide its side.
const NUDGE: f64 = 1e-7;
/// The seconds that pass before a session resumes, and the latest that it can.
const BREAK: f64 = 60.0;
const LATEST_START: f64 = 1e7;

struct Simulation<'a> {
    engine: Engine,
    observer: ModelObserver,
    hands: Hands,
    seed: u64,
    journal: &'a mut Journal,
}

impl Simulation<'_> {
    fn carry_out_effects(&mut self) {
        for effect in std::mem::take(&mut self.engine.effects) {
            match effect {
                Effect::Prepare(trial) => {
                    self.hands = Hands::new(self.observer.intents(&trial, self.seed))
                }
                Effect::Append(record) => {
                    self.journal.append(&record);
                    self.engine.hear(Event::Durable);
                }
                Effect::Play(_) | Effect::Mark(_) => {}
            }
        }
    }

    fn press(&mut self, button: Button, time: f64) {
        self.engine.hear(Event::Press(Press {
            seat: 0,
            button,
            time,
            key: button.to_string(),
        }));
    }

    fn write(&mut self, sync: bool) -> Result<()> {
        self.journal
            .write(sync)
            .map_err(|error| Error::unwritable(&self.journal.folder, error))
    }

    fn run(mut self, start: f64, period: f64) -> Result<End> {
        let reaction = self.observer.reaction_seconds() + NUDGE;
        for frame in 0u64.. {
            let view = self.engine.frame();
            if !self.engine.effects.is_empty() {
                self.carry_out_effects();
            }
            let Some(view) = view else { break };
            if self.journal.unwritten().len() > PIECE {
                self.write(false)?;
            }

            let time = start + frame as f64 * period;
            self.engine.hear(Event::Shown { time, missed: 0 });
            match &view {
                View::Trial(trial, moment) => self.hands.see(trial, moment, time + reaction),
                View::Page(_) => self.press(Button::Space, time),
                View::Blank | View::Paused(_) => {}
            }
            while let Some((at, button)) = self.hands.press_before(time + period) {
                self.press(button, at);
            }
        }

        self.write(true)?;
        Ok(self.engine.end.unwrap_or(End { halted: None }))
    }
}

/// Plays the rest of a session into its journal, from so many seconds after its start.
fn play(
    sequencer: Sequencer,
    observer: ModelObserver,
    seed: u64,
    journal: &mut Journal,
    start: f64,
) -> Result<End> {
    let period = sequencer.plan.display.refresh_hz.recip();
    let simulation = Simulation {
        engine: Engine::new(sequencer, 1, 0),
        observer,
        hands: Hands::default(),
        seed,
        journal,
    };
    simulation.run(start, period)
}

pub fn resume(mut journal: Journal, session: &Session, registry: Registry) -> Result<End> {
    let header = &session.header;
    let plan = Arc::new(stored::plan(header, registry)?);
    let parameters = header.simulated.clone().unwrap_or_default();
    let observer = ModelObserver::new(plan.clone(), SENSES, parameters, header.ordinal);
    let sequencer = opening::restore(
        plan,
        session,
        Sitting::bare(header.sitting.refresh_hz),
        &mut journal,
    )?;

    let onsets = session.trials.iter().filter_map(|(_, trial)| trial.onset_s);
    let start = onsets.fold(0.0, f64::max) + BREAK;
    play(
        sequencer,
        observer,
        header.seed,
        &mut journal,
        start.min(LATEST_START),
    )
}

/// A protocol as one group of observers has it.
struct Prepared {
    plan: Arc<Plan>,
    observer: ModelObserver,
    /// The parameters that its observer uses.
    parameters: Parameters,
}

pub struct Simulated {
    pub folder: PathBuf,
    pub header: Header,
    pub end: End,
}

/// What all the sessions of one simulation share.
pub struct Simulator<'a> {
    calibration: &'a Calibration,
    display: Display,
    data: &'a Path,
    /// From `--set`.
    settings: Parameters,
    /// By the protocol's file and the group's index.
    prepared: HashMap<(String, usize), Rc<Prepared>>,
}

impl<'a> Simulator<'a> {
    pub fn new(
        calibration: &'a Calibration,
        display: Display,
        data: &'a Path,
        settings: Parameters,
    ) -> Self {
        Self {
            calibration,
            display,
            data,
            settings,
            prepared: HashMap::new(),
        }
    }

    fn prepare(&mut self, protocol: &Protocol, ordinal: usize) -> Result<Rc<Prepared>> {
        let key = (protocol.source.file.clone(), ordinal % protocol.groups());
        if let Some(known) = self.prepared.get(&key) {
            return Ok(known.clone());
        }

        let plan = Arc::new(checked(protocol, &self.display, ordinal).accept()?);
        opening::refuse_without_blocks(protocol, &plan)?;
        let mut given = plan.planted.clone();
        given.extend(self.settings.clone());
        let observer = ModelObserver::new(plan.clone(), SENSES, given, ordinal);

        let prepared = Rc::new(Prepared {
            plan,
            parameters: observer.parameters_in_use(),
            observer,
        });
        self.prepared.insert(key, prepared.clone());
        Ok(prepared)
    }

    /// A setting that changes nothing would pass for one that was recovered.
    fn refuse_unused(&mut self, experiment: &Experiment) -> Result<()> {
        let mut used = Parameters::new();
        let mut planted = Vec::new();
        for protocol in &experiment.protocols {
            for ordinal in 0..protocol.groups() {
                let Prepared {
                    plan, parameters, ..
                } = &*self.prepare(protocol, ordinal)?;
                used.extend(parameters.clone());
                planted.extend(plan.planted.keys().map(|name| (protocol, name.clone())));
            }
        }

        let cause = |name: &str| format!("the model observer has no use for `{name}` here");
        let usable = used
            .keys()
            .filter(|name| *name != THRESHOLD_IN_EFFECT)
            .join(", ");
        let remedy = format!("leave it out; the observer uses {usable}");
        if let Some(name) = self.settings.keys().find(|name| !used.contains_key(*name)) {
            return Err(Error::input(format!("--set: {}", cause(name)), remedy));
        }
        if let Some((protocol, name)) = planted.iter().find(|(_, name)| !used.contains_key(name)) {
            return Err(protocol.source.refuse(&[Place::top("simulation")
                .at(name)
                .key()
                .fault(cause(name), remedy)]));
        }
        Ok(())
    }

    pub fn session(&mut self, seat: &Seat, seed: u64) -> Result<Simulated> {
        let Prepared {
            plan,
            parameters,
            observer,
        } = &*self.prepare(&seat.protocol, seat.ordinal)?;
        let observer = observer.colleague(parameters.clone(), seat.ordinal);
        let sitting = Sitting::bare(self.display.refresh_hz);
        let mut header = Header {
            simulated: Some(parameters.clone()),
            ..opening::header(seat, plan, self.calibration, sitting, seed)
        };

        let mut journal = Journal::create(self.data, &mut header)?;
        let end = play(
            Sequencer::new(plan.clone(), &header),
            observer,
            seed,
            &mut journal,
            0.0,
        )?;
        Ok(Simulated {
            folder: journal.folder,
            header,
            end,
        })
    }

    /// New model observers each sit the protocol, or every session of the study. `ended` hears of each session.
    pub fn experiment(
        &mut self,
        experiment: &Experiment,
        observers: usize,
        seed: u64,
        mut ended: impl FnMut(&Simulated) -> Result<()>,
    ) -> Result<()> {
        self.refuse_unused(experiment)?;
        let mut history = History::read(self.data, experiment.name(), Kind::Simulated);
        let names = (1..).map(|number| format!("sim{number:02}"));
        let free_names = names
            .filter(|name| !history.knows(name))
            .take(observers)
            .collect_vec();

        for (index, name) in free_names.into_iter().enumerate() {
            let mut own = Vec::new();
            while let Some(seat) = history.next_seat(experiment, std::slice::from_ref(&name), &own)
            {
                let simulated = self.session(&seat, session_seed(seed, index, own.len()))?;
                history.add(&simulated.folder, &simulated.header);
                ended(&simulated)?;
                if experiment.study.is_none() || simulated.end.halted.is_some() {
                    break;
                }
                own.push(read_session(&simulated.folder)?);
            }
        }
        Ok(())
    }
}
