//! Sessions on a virtual clock, sat by model observers.

use crate::base::diagnostic::{Error, Result};
use crate::base::files;
use crate::base::random::session_seed;
use crate::observer::{Intent, ModelObserver};
use crate::procedure::Registry;
use crate::protocol::Experiment;
use crate::protocol::{Plan, Rig, Trial};
use crate::record::Journal;
use crate::record::calibration::Calibration;
use crate::record::read_session;
use crate::rig::progress::History;
use crate::rig::progress::Seat;
use crate::session::{
    Clock, Effect, End, Engine, Event, Header, Sequencer, Session, Sitting, View,
};
use crate::trial::{Button, Moment, Motion};
use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Turns a model's intents into timed presses.
#[derive(Default)]
struct Hands {
    intents: Vec<Intent>,
    /// The question being attended to, and whether its presses are planned.
    attending: Option<(usize, bool)>,
    planned: VecDeque<(f64, Button)>,
}

impl Hands {
    fn see(&mut self, trial: &Trial, moment: &Moment, due: f64) {
        let slot = moment.prompt.map(|prompt| prompt.slot);
        if slot != self.attending.map(|(slot, _)| slot) {
            self.attending = slot.map(|slot| (slot, false));
            self.planned.clear();
        }
        let Some((slot, planned @ false)) = &mut self.attending else {
            return;
        };
        let (question, level) = (
            &trial.script.slots[*slot].question,
            moment.level.unwrap_or(0.0),
        );
        let presses = match (
            self.intents[*slot],
            trial.script.phases[moment.phase].motion,
        ) {
            (Intent::Choose(choice), _) => question.presses_for(choice),
            (Intent::Level(threshold), Some(Motion::Ramp { step, .. }))
                if (level < threshold) == (step > 0.0) =>
            {
                return;
            }
            (Intent::Level(target), Some(Motion::Adjust { step, logarithmic })) => {
                let steps = (if logarithmic {
                    (target / level).log10()
                } else {
                    target - level
                } / step)
                    .round();
                let arrow = if steps > 0.0 {
                    Button::Right
                } else {
                    Button::Left
                };
                std::iter::repeat_n(arrow, steps.abs().min(2000.0) as usize)
                    .chain([Button::Enter])
                    .collect()
            }
            (Intent::Level(_), _) => vec![Button::Enter],
        };
        *planned = true;
        self.planned.extend(
            (0..)
                .zip(presses)
                .map(|(index, button)| (due + 0.06 * f64::from(index), button)),
        );
    }
}

/// Plays the rest of a simulated session into its journal.
fn play(
    plan: Arc<Plan>,
    header: &Header,
    sequencer: Sequencer,
    journal: &mut Journal,
    start: f64,
) -> Result<End> {
    let observer = ModelObserver::new(
        plan.clone(),
        header.simulated.clone().unwrap_or_default(),
        header.seed,
        header.ordinal,
    );
    // The nudge keeps a press off a frame's very edge, where rounding would decide its side.
    let (period, reaction) = (
        plan.rig.scale.refresh_hz.recip(),
        observer.reaction_seconds() + 1e-7,
    );
    let (mut engine, mut hands, mut effects) = (
        Engine::new(plan, sequencer, 1, 0),
        Hands::default(),
        Vec::new(),
    );
    let press = |button: Button, time| Event::Press {
        seat: 0,
        button,
        time,
        key: button.to_string(),
    };
    let folder = journal.folder.clone();
    for frame in 0u64.. {
        let (time, view) = (start + frame as f64 * period, engine.frame());
        std::mem::swap(&mut effects, &mut engine.effects);
        for effect in effects.drain(..) {
            match effect {
                Effect::Prepare(trial) => {
                    hands = Hands {
                        intents: observer.intents(&trial),
                        ..Hands::default()
                    }
                }
                Effect::Append(record) => {
                    journal.append(&record);
                    engine.hear(Event::Durable);
                }
                _ => {}
            }
        }
        // No observer's time is at stake, so the disk is awaited only at the end.
        if journal.unwritten().len() > 1 << 18 || view.is_none() {
            journal
                .write(view.is_none())
                .map_err(|error| Error::unwritable(&folder, error))?;
        }
        let Some(view) = view else { break };
        engine.hear(Event::Shown { time, missed: 0 });
        match &view {
            View::Trial(trial, moment) => hands.see(trial, moment, time + reaction),
            View::Page(_) => engine.hear(press(Button::Space, time)),
            _ => {}
        }
        while let Some((at, button)) = hands.planned.pop_front_if(|(at, _)| *at < time + period) {
            engine.hear(press(button, at));
        }
    }
    Ok(engine.end.unwrap_or(End { halted: None }))
}

pub fn sitting(refresh_hz: f64) -> Sitting {
    Sitting {
        started: files::now(),
        software: env!("CARGO_PKG_VERSION").into(),
        refresh_hz,
        clock: Clock::Virtual,
        display: None,
        sound: None,
        triggers: None,
        lag_ms: None,
        proof_age_days: None,
    }
}

pub fn resume(mut journal: Journal, session: &Session, registry: Registry) -> Result<End> {
    let plan = Arc::new(session.header.plan(registry)?);
    let sequencer = super::restore(
        &plan,
        session,
        sitting(session.header.sitting.refresh_hz),
        &mut journal,
    )?;
    let last_onset = session
        .trials
        .iter()
        .filter_map(|(_, trial)| trial.onset_s)
        .fold(0.0, f64::max);
    play(
        plan,
        &session.header,
        sequencer,
        &mut journal,
        (last_onset + 60.0).min(1e7),
    )
}

/// What all the sessions of one simulation share.
pub struct Simulator<'a> {
    pub calibration: &'a Calibration,
    pub refresh_hz: f64,
    pub data: &'a Path,
    /// Each is `name=value`.
    pub overrides: &'a [String],
}

impl Simulator<'_> {
    pub fn session(&self, seat: &Seat, seed: u64) -> Result<(PathBuf, Header, End)> {
        let plan = Arc::new(Plan::new(
            &seat.protocol,
            Rig::new(self.calibration, self.refresh_hz),
            seat.ordinal,
        )?);
        super::refuse_without_blocks(&plan)?;
        let header = Header::new(&plan, self.calibration, sitting(self.refresh_hz), seed);
        let mut header = seat.fill(Header {
            simulated: Some(seat.protocol.spec.simulation.with(self.overrides)?),
            ..header
        });
        let mut journal = Journal::create(self.data, &mut header)?;
        let end = play(
            plan.clone(),
            &header,
            Sequencer::new(plan, &header),
            &mut journal,
            0.0,
        )?;
        Ok((journal.folder, header, end))
    }

    /// New model observers each sit the protocol, or every session of the study. `ended` hears of each session.
    pub fn experiment(
        &self,
        experiment: &Experiment,
        observers: usize,
        seed: u64,
        mut ended: impl FnMut(&Path, &End) -> Result<()>,
    ) -> Result<()> {
        let mut history = History::read(self.data, experiment.name(), false, true);
        let names: Vec<String> = (1..)
            .map(|number| format!("sim{number:02}"))
            .filter(|name| !history.knows(name))
            .take(observers)
            .collect();
        for (index, name) in names.into_iter().enumerate() {
            let mut own = Vec::new();
            while let Some(seat) = history.next_seat(experiment, std::slice::from_ref(&name), &own)
            {
                let (folder, header, end) =
                    self.session(&seat, session_seed(seed, index, own.len()))?;
                history.add(&folder, &header);
                ended(&folder, &end)?;
                if experiment.study.is_none() || end.halted.is_some() {
                    break;
                }
                own.push(read_session(&folder)?);
            }
        }
        Ok(())
    }
}
