//! A session in the window.

use super::{match_display, scribe::Scribe};
use crate::calibration::Calibration;
use crate::device::{input::Input, sound::Sound, stage::Stage, triggers::Triggers, window::Desktop};
use crate::diagnostic::{Error, Result};
use crate::procedure::Registry;
use crate::protocol::{Plan, Rig, Trial};
use crate::session::{
    Clock, Composer, Effect, End, Engine, Event, Header, Hold, Record, Sequencer, Session, Sitting, View,
};
use crate::stimulus::Scene;
use crate::store::{Journal, Seat, files, settings::Settings};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

/// A rate at which any duration is nearly whole frames, for checking the rest before the rate is known.
const ANY_RATE: f64 = 1000.0;
const LARGEST_OUTPUT_ERROR: f64 = 2e-4;

pub struct NewSession<'a> {
    pub seat: Seat,
    /// With none, the nominal one is stretched over the screen.
    pub calibration: Option<Calibration>,
    pub seed: u64,
    pub pilot: bool,
    pub data: &'a Path,
}

/// The session's folder, and its end unless it was stopped before that.
pub type Ending = (PathBuf, Option<End>);

/// The devices beside the window, found to work.
struct Bench {
    sitting: Sitting,
    sound: Option<Sound>,
    triggers: Option<Triggers>,
    notes: Vec<String>,
}

impl Bench {
    /// The quick checks of `doctor`, made while the background is up.
    fn check(
        stage: &mut Stage,
        plan: &Plan,
        calibration: &Calibration,
        settings: &Settings,
        seats: usize,
        pilot: bool,
    ) -> Result<Self> {
        let blank = Scene { background: plan.background, field: plan.field, ..Scene::default() };
        stage.show(&blank);
        let sound = match plan.needs_sound().then(Sound::open) {
            Some(Err(cause)) if !pilot => {
                return Err(Error::failure(
                    format!("this protocol plays tones, and {cause}"),
                    "connect a speaker; `fechner doctor` tests it",
                ));
            }
            sound => sound,
        };
        let refresh = stage.measure(&blank, 48)?;
        let identity = stage.identity(&refresh);
        let mut notes = match_display(calibration, stage.screen, &identity)?;
        notes.iter_mut().for_each(|note| *note = format!("since the calibration, {note}; run `fechner verify`"));
        if stage.renderer.output_error()? > LARGEST_OUTPUT_ERROR {
            return Err(Error::failure(
                "this graphics driver does not draw the luminances asked for",
                "update it, and run `fechner doctor`",
            ));
        }
        if refresh.clock == Clock::Unsynchronised {
            notes.push(
                "this display does not wait for a refresh, so the session's timing is marked unsynchronised".into(),
            );
        }
        let sound =
            sound.and_then(|sound| sound.map_err(|cause| notes.push(format!("going on without tones: {cause}"))).ok());
        stage.presses().ok_or_else(|| Error::failure("the session was stopped before it began", "run it again"))?;
        let has_keys = |seat: usize| {
            settings.seats.get(seat).is_some_and(|learnt| learnt.keys().any(|key| !key.starts_with("pad ")))
        };
        if let Some(seat) = (stage.pads.len().max(1)..seats).find(|&seat| !has_keys(seat)).map(|seat| seat + 1) {
            let remedy = format!("plug in a gamepad for each observer, or run `fechner bind --seat {seat}`");
            return Err(Error::input(format!("observer {seat} has neither a gamepad nor keys"), remedy));
        }
        let sitting = Sitting {
            clock: refresh.clock,
            display: Some(identity),
            sound: sound.as_ref().map(|sound| sound.name.clone()),
            triggers: settings.trigger_port.clone(),
            proof_age_days: calibration
                .proofs
                .last()
                .and_then(|proof| files::seconds_since(&proof.when))
                .map(|age| age / 86_400.0),
            ..super::simulated::sitting(refresh.hertz)
        };
        notes.iter().for_each(|note| eprintln!("note: {note}"));
        Ok(Self { sitting, sound, triggers: settings.trigger_port.as_deref().map(Triggers::open).transpose()?, notes })
    }
}

fn monitor<'a>(calibration: &'a Calibration, settings: &'a Settings) -> Option<&'a str> {
    calibration.identity.as_ref().map(|identity| identity.monitor.as_str()).or(settings.monitor.as_deref())
}

pub fn run(desktop: impl FnOnce() -> Result<Desktop>, new: NewSession, settings: &Settings) -> Result<Ending> {
    let (seat, given) = (&new.seat, new.calibration.clone().unwrap_or_else(Calibration::nominal));
    let plan_at =
        |calibration: &Calibration, hertz| Plan::new(&seat.protocol, Rig::new(calibration, hertz), seat.ordinal);
    let draft = plan_at(&given, ANY_RATE)?;
    super::refuse_without_blocks(&draft)?;
    if seat.observers.len() > 1 && draft.is_adaptive() {
        return Err(Error::input("a procedure cannot follow several observers at once", "run them one at a time"));
    }
    desktop()?.open(monitor(&given, settings), &given, |stage| {
        let mut calibration = given.clone();
        if new.calibration.is_none() {
            calibration.geometry.resolution = stage.screen;
        }
        let bench = Bench::check(stage, &draft, &calibration, settings, seat.observers.len(), new.pilot)?;
        let plan = Arc::new(plan_at(&calibration, bench.sitting.refresh_hz)?);
        let header = Header::new(&plan, &calibration, bench.sitting.clone(), new.seed);
        let mut header = seat.fill(Header { pilot: new.pilot, photodiode: settings.photodiode, ..header });
        let journal = Journal::create(new.data, &mut header)?;
        eprintln!("Recording to {}", journal.folder.display());
        play(stage, bench, (plan.clone(), Sequencer::new(plan, &header)), &header, journal, settings)
    })
}

pub fn resume(mut journal: Journal, session: &Session, registry: Registry, settings: &Settings) -> Result<Ending> {
    let (header, plan) = (&session.header, Arc::new(session.header.plan(registry)?));
    Desktop::connect()?.open(monitor(&header.calibration, settings), &header.calibration, |stage| {
        let bench = Bench::check(stage, &plan, &header.calibration, settings, header.observers.len(), header.pilot)?;
        let [then, now] = [&header.sitting, &bench.sitting].map(|sitting| sitting.refresh_hz);
        if (then / now - 1.0).abs() > 0.03 {
            return Err(Error::input(
                format!("the session began at {then:.1} Hz, and the display now runs at {now:.1} Hz"),
                "put that rate back",
            ));
        }
        let sequencer = super::restore(&plan, session, bench.sitting.clone(), &mut journal)?;
        play(stage, bench, (plan, sequencer), header, journal, settings)
    })
}

/// One scene for each phase of a trial, and for each question in it.
fn scenes(composer: &Composer, trial: &Arc<Trial>) -> Vec<Scene> {
    let script = &trial.script;
    let questions = script.slots.iter().enumerate().map(|(index, slot)| {
        let mut moment = script.opening(slot.phase);
        moment.prompt.iter_mut().for_each(|prompt| prompt.slot = index);
        moment
    });
    let moments = (0..script.phases.len()).map(|phase| script.opening(phase)).chain(questions);
    moments.map(|moment| composer.scene(&View::Trial(trial.clone(), moment), 0)).collect()
}

fn play(
    stage: &mut Stage,
    bench: Bench,
    (plan, sequencer): (Arc<Plan>, Sequencer),
    header: &Header,
    journal: Journal,
    settings: &Settings,
) -> Result<Ending> {
    let (_awake, folder, seats) = (super::stay_awake(), journal.folder.clone(), header.observers.len());
    let (scribe, composer) = (Scribe::start(journal), Composer::new(plan.clone(), header));
    bench.notes.into_iter().for_each(|note| scribe.append(Record::Note(note)));
    let tones: Vec<_> =
        bench.sound.iter().flat_map(|sound| plan.tones.values().map(|tone| sound.samples(tone))).collect();
    let lead = bench
        .sound
        .as_ref()
        .map_or(0.0, |sound| (sound.latency().as_secs_f64() * plan.rig.scale.refresh_hz).ceil().min(30.0));
    let mut engine = Engine::new(plan, sequencer, seats, lead as u32);
    // The engine counts from the session's start, and the stage from its own.
    let shift = files::seconds_since(&header.sitting.started).unwrap_or(0.0) - stage.origin.elapsed().as_secs_f64();
    let (ramp, mut failure) = (stage.system_ramp(), None);
    stage.forget_frames();
    loop {
        for input in stage.inputs.try_iter() {
            match input {
                Input::Press(press) => {
                    let Some((seat, button)) = press.meaning(settings, seats) else { continue };
                    engine.hear(Event::Press {
                        seat,
                        button,
                        time: shift + stage.seconds(press.time),
                        key: press.control,
                    });
                }
                Input::Escape => engine.hear(Event::Hold(Hold::Escape)),
                Input::Hidden => engine.hear(Event::Hold(Hold::Hidden)),
                Input::Unplugged => engine.hear(Event::Hold(Hold::Unplugged)),
                Input::Plugged(_) => engine.hear(Event::Replugged),
                Input::Close => engine.stop(),
            }
        }
        stage.shown.drain(..).for_each(|(time, missed)| engine.hear(Event::Shown { time: shift + time, missed }));
        scribe.events.try_iter().for_each(|event| engine.hear(event));
        let troubles = bench
            .sound
            .iter()
            .map(|sound| &sound.troubles)
            .chain(bench.triggers.iter().map(|triggers| &triggers.troubles));
        troubles.flat_map(|troubles| troubles.try_iter()).for_each(|trouble| scribe.append(Record::Note(trouble)));
        let view = engine.frame();
        for effect in std::mem::take(&mut engine.effects) {
            match effect {
                Effect::Append(record) => scribe.append(record),
                Effect::Play { tone, ahead } => {
                    bench.sound.iter().for_each(|sound| sound.play(&tones[tone], stage.expected(ahead)))
                }
                Effect::Onset => bench.triggers.iter().for_each(|triggers| triggers.onset(stage.expected(0))),
                Effect::Answered(time) => {
                    let pressed = stage.origin + Duration::from_secs_f64((time - shift).max(0.0));
                    bench.triggers.iter().for_each(|triggers| triggers.response(pressed));
                }
                Effect::Prepare(_) if stage.is_resized() || stage.system_ramp() != ramp => {
                    let cause = "the screen's size or the system's gamma ramp changed during the session";
                    scribe.append(Record::Note(cause.into()));
                    failure = Some(Error::failure(
                        cause,
                        format!("put it back, then run `fechner resume {}`", folder.display()),
                    ));
                    engine.stop();
                }
                Effect::Prepare(trial) => {
                    engine.hear(Event::Clipped(stage.renderer.prepare(&scenes(&composer, &trial), stage.screen)))
                }
            }
        }
        let Some(view) = view else { break };
        stage.show(&composer.scene(&view, stage.count()));
    }
    scribe.finish()?;
    if let Some(End { halted }) = &engine.end {
        let page = composer.lettering.page(
            if halted.is_some() {
                "The session cannot go on. Please call the experimenter."
            } else {
                "The session is over. Thank you."
            },
            "",
        );
        (0..bench.sitting.refresh_hz as u32).for_each(|_| drop(stage.idle(&page)));
    }
    failure.map_or(Ok((folder, engine.end)), Err)
}
