//! A session in the window.

use super::{preflight::Preflight, scribe::Scribe};
use crate::base::diagnostic::{Error, Result};
use crate::base::files;
use crate::procedure::Registry;
use crate::protocol::{Plan, Rig, Trial};
use crate::record::Journal;
use crate::record::calibration::Calibration;
use crate::rig::devices::{stage::Stage, window::Desktop};
use crate::rig::progress::Seat;
use crate::rig::settings::Settings;
use crate::session::{
    Composer, Effect, End, Engine, Event, Header, Hold, Record, Sequencer, Session, View,
};
use crate::stimulus::Scene;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

/// A rate at which any duration is nearly whole frames, for checking the rest before the rate is known.
const ANY_RATE: f64 = 1000.0;
const LONGEST_GAP: Duration = Duration::from_secs(10);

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

fn monitor<'a>(calibration: &'a Calibration, settings: &'a Settings) -> Option<&'a str> {
    calibration.monitor().or(settings.monitor.as_deref())
}

pub fn run(
    desktop: impl FnOnce() -> Result<Desktop>,
    new: NewSession,
    settings: &Settings,
) -> Result<Ending> {
    let (seat, given) = (
        &new.seat,
        new.calibration.clone().unwrap_or_else(Calibration::nominal),
    );
    let plan_at = |calibration: &Calibration, hertz| {
        Plan::new(&seat.protocol, Rig::new(calibration, hertz), seat.ordinal)
    };
    let draft = plan_at(&given, ANY_RATE)?;
    super::refuse_without_blocks(&draft)?;
    if seat.observers.len() > 1 && draft.is_adaptive() {
        return Err(Error::input(
            "a procedure cannot follow several observers at once",
            "run them one at a time",
        ));
    }
    desktop()?.open(monitor(&given, settings), &given, |stage| {
        let mut calibration = given.clone();
        if new.calibration.is_none() {
            calibration.geometry.resolution = stage.screen;
        }
        let devices = Preflight::check(
            stage,
            &draft,
            &calibration,
            settings,
            &seat.observers,
            new.pilot,
        )?;
        let plan = Arc::new(plan_at(&calibration, devices.sitting.refresh_hz)?);
        let header = Header::new(&plan, &calibration, devices.sitting.clone(), new.seed);
        let mut header = seat.fill(Header {
            pilot: new.pilot,
            photodiode: settings.photodiode,
            ..header
        });
        let journal = Journal::create(new.data, &mut header)?;
        eprintln!("Recording to {}", journal.folder.display());
        play(
            stage,
            devices,
            (plan.clone(), Sequencer::new(plan, &header)),
            &header,
            journal,
        )
    })
}

pub fn resume(
    mut journal: Journal,
    session: &Session,
    registry: Registry,
    settings: &Settings,
) -> Result<Ending> {
    let (header, plan) = (&session.header, Arc::new(session.header.plan(registry)?));
    Desktop::connect()?.open(
        monitor(&header.calibration, settings),
        &header.calibration,
        |stage| {
            let devices = Preflight::check(
                stage,
                &plan,
                &header.calibration,
                settings,
                &header.observers,
                header.pilot,
            )?;
            let [then, now] = [&header.sitting, &devices.sitting].map(|sitting| sitting.refresh_hz);
            if (then / now - 1.0).abs() > 0.03 {
                return Err(Error::input(
                    format!(
                        "the session began at {then:.1} Hz, and the display now runs at {now:.1} Hz"
                    ),
                    "put that rate back",
                ));
            }
            let sequencer = super::restore(&plan, session, devices.sitting.clone(), &mut journal)?;
            play(stage, devices, (plan, sequencer), header, journal)
        },
    )
}

/// One scene for each phase of a trial, and for each question in it.
fn scenes(composer: &Composer, trial: &Arc<Trial>) -> Vec<Scene> {
    let script = &trial.script;
    let questions = script.slots.iter().enumerate().map(|(index, slot)| {
        let mut moment = script.opening(slot.phase);
        moment
            .prompt
            .iter_mut()
            .for_each(|prompt| prompt.slot = index);
        moment
    });
    let moments = (0..script.phases.len())
        .map(|phase| script.opening(phase))
        .chain(questions);
    moments
        .map(|moment| composer.scene(&View::Trial(trial.clone(), moment), 0))
        .collect()
}

fn play(
    stage: &mut Stage,
    mut devices: Preflight,
    (plan, sequencer): (Arc<Plan>, Sequencer),
    header: &Header,
    journal: Journal,
) -> Result<Ending> {
    let (_awake, folder, seats) = (
        super::stay_awake(),
        journal.folder.clone(),
        header.observers.len(),
    );
    let (scribe, composer) = (Scribe::start(journal), Composer::new(plan.clone(), header));
    devices
        .notes
        .drain(..)
        .for_each(|note| scribe.append(Record::Note(note)));
    let tones: Vec<_> = devices
        .sound
        .iter()
        .flat_map(|sound| plan.tones.values().map(|tone| sound.samples(tone)))
        .collect();
    let lead = devices.sound.as_ref().map_or(0.0, |sound| {
        (sound.latency().as_secs_f64() * plan.rig.scale.refresh_hz)
            .ceil()
            .min(30.0)
    });
    let mut engine = Engine::new(plan, sequencer, seats, lead as u32);
    // The engine counts from the session's start, and the stage from its own.
    let shift = files::seconds_since(&header.sitting.started).unwrap_or(0.0)
        - stage.origin.elapsed().as_secs_f64();
    let (ramp, mut failure) = (stage.system_ramp(), None);
    stage.forget_frames();
    let mut last_frame = SystemTime::now();
    loop {
        // The steady clock can stand still while the machine sleeps, so only the calendar's shows the gap.
        let gap = std::mem::replace(&mut last_frame, SystemTime::now())
            .elapsed()
            .unwrap_or_default();
        if gap > LONGEST_GAP {
            scribe.append(Record::Note(format!(
                "no frame was made for {} s; the machine may have slept",
                gap.as_secs()
            )));
            engine.hear(Event::Hold(Hold::Hidden));
        }
        let mut fault = devices.controls.relay(stage, shift, &mut engine);
        if !header.pilot
            && devices
                .sound
                .as_ref()
                .is_some_and(|sound| sound.has_stopped(devices.sitting.refresh_hz as u64))
        {
            fault = Some("the sound device stopped playing");
        }
        stage.shown.drain(..).for_each(|(time, missed)| {
            engine.hear(Event::Shown {
                time: shift + time,
                missed,
            })
        });
        scribe
            .events
            .try_iter()
            .for_each(|event| engine.hear(event));
        let troubles = devices
            .sound
            .iter()
            .map(|sound| &sound.troubles)
            .chain(devices.triggers.iter().map(|triggers| &triggers.troubles));
        troubles
            .flat_map(|troubles| troubles.try_iter())
            .for_each(|trouble| scribe.append(Record::Note(trouble)));
        let view = engine.frame();
        for effect in std::mem::take(&mut engine.effects) {
            match effect {
                Effect::Append(record) => scribe.append(record),
                Effect::Play { tone, ahead } => devices
                    .sound
                    .iter()
                    .for_each(|sound| sound.play(&tones[tone], stage.expected(ahead))),
                Effect::Onset => devices
                    .triggers
                    .iter()
                    .for_each(|triggers| triggers.onset(stage.expected(0))),
                Effect::Answered(time) => {
                    let pressed = stage.origin + Duration::from_secs_f64((time - shift).max(0.0));
                    devices
                        .triggers
                        .iter()
                        .for_each(|triggers| triggers.response(pressed));
                }
                Effect::Prepare(_) if stage.is_resized() || stage.system_ramp() != ramp => {
                    fault = Some("the screen's size or the system's gamma ramp changed");
                }
                Effect::Prepare(trial) => engine.hear(Event::Clipped(
                    stage
                        .renderer
                        .prepare(&scenes(&composer, &trial), stage.screen),
                )),
            }
        }
        if let Some(cause) = fault.filter(|_| failure.is_none()) {
            scribe.append(Record::Note(cause.into()));
            let remedy = format!(
                "put that right, then run `fechner resume {}`",
                folder.display()
            );
            failure = Some(Error::failure(
                format!("{cause} during the session"),
                remedy,
            ));
            engine.stop();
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
        (0..devices.sitting.refresh_hz as u32).for_each(|_| drop(stage.idle(&page)));
    }
    failure.map_or(Ok((folder, engine.end)), Err)
}
