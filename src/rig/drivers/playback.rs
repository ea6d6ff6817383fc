//! The loop of a live session: devices speak to the engine, and its frames and effects go out to them.

use super::preflight::Devices;
use super::readiness::stay_awake;
use super::scribe::Scribe;
use crate::base::diagnostic::{Error, Result};
use crate::base::files;
use crate::protocol::plan::Plan;
use crate::protocol::trial::Trial;
use crate::record::header::Header;
use crate::record::journal::Journal;
use crate::record::session::{End, Record};
use crate::rig::devices::stage::Stage;
use crate::session::composer::Composer;
use crate::session::engine::{Cue, Effect, Engine, Event, Marker};
use crate::session::sequencer::Sequencer;
use crate::session::view::{Hold, View};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

const LONGEST_GAP: Duration = Duration::from_secs(10);
/// The most frames ahead that a tone is cued.
const LONGEST_LEAD: f64 = 30.0;

pub struct Ending {
    pub folder: PathBuf,
    /// None if the session was stopped before its end.
    pub end: Option<End>,
}

struct Playback<'a> {
    stage: &'a mut Stage,
    devices: Devices,
    engine: Engine,
    composer: Composer<'a>,
    scribe: Scribe,
    tones: Vec<Arc<[f32]>>,
    is_pilot: bool,
    /// The engine counts seconds from the session's start, and the stage from its own.
    shift: f64,
    system_ramp: Option<u64>,
    last_frame: SystemTime,
    /// Why the session had to stop.
    fault: Option<&'static str>,
}

impl Playback<'_> {
    fn note(&self, note: impl Into<String>) {
        self.scribe.append(Record::Note(note.into()));
    }

    fn fail(&mut self, cause: &'static str) {
        if self.fault.is_none() {
            self.fault = Some(cause);
            self.note(cause);
            self.engine.stop();
        }
    }

    /// The steady clock can stand still while the machine sleeps, so only the calendar's shows the gap.
    fn watch_for_sleep(&mut self) {
        let gap = self.last_frame.elapsed().unwrap_or_default();
        self.last_frame = SystemTime::now();
        if gap > LONGEST_GAP {
            self.note(format!(
                "no frame was made for {} s; the machine may have slept",
                gap.as_secs()
            ));
            self.engine.hear(Event::Hold(Hold::Hidden));
        }
    }

    /// Tells the engine what has happened. Returns any reason that the session must stop.
    fn listen(&mut self) -> Option<&'static str> {
        self.watch_for_sleep();
        let fault = self
            .devices
            .controls
            .relay(self.stage, self.shift, &mut self.engine);
        for (time, missed) in self.stage.shown.drain(..) {
            self.engine.hear(Event::Shown {
                time: self.shift + time,
                missed,
            });
        }
        for event in self.scribe.events.try_iter() {
            self.engine.hear(event);
        }

        let Devices {
            sound,
            triggers,
            sitting,
            ..
        } = &self.devices;
        let troubles = [
            sound.as_ref().map(|sound| &sound.troubles),
            triggers.as_ref().map(|triggers| &triggers.troubles),
        ];
        for trouble in troubles
            .into_iter()
            .flatten()
            .flat_map(|troubles| troubles.try_iter())
        {
            self.note(trouble);
        }
        if !self.is_pilot
            && sound
                .as_ref()
                .is_some_and(|sound| sound.has_stopped(sitting.refresh_hz as u64))
        {
            return Some("the sound device stopped playing");
        }
        fault
    }

    fn prepare(&mut self, trial: &Arc<Trial>) {
        if self.stage.is_resized() || self.stage.system_ramp() != self.system_ramp {
            self.fail("the screen's size or the system's gamma ramp changed");
        } else {
            self.stage
                .renderer
                .prepare(&self.composer.rehearsal(trial), self.stage.screen.into());
        }
    }

    fn sound(&self, cue: Cue) {
        if let Some(sound) = &self.devices.sound {
            sound.play(&self.tones[cue.tone], self.stage.expected(cue.ahead));
        }
    }

    fn mark(&self, marker: Marker) {
        let Some(triggers) = &self.devices.triggers else {
            return;
        };
        match marker {
            Marker::Onset => triggers.onset(self.stage.expected(0)),
            Marker::Answer(time) => triggers.response(
                self.stage.origin + Duration::from_secs_f64((time - self.shift).max(0.0)),
            ),
        }
    }

    fn carry_out_effects(&mut self) {
        for effect in std::mem::take(&mut self.engine.effects) {
            match effect {
                Effect::Append(record) => self.scribe.append(record),
                Effect::Prepare(trial) => self.prepare(&trial),
                Effect::Play(cue) => self.sound(cue),
                Effect::Mark(marker) => self.mark(marker),
            }
        }
    }

    fn show(&mut self, view: &View) {
        let scene = self.composer.scene(view, self.stage.count());
        self.stage.show(&scene);
        if let View::Trial(..) = view {
            self.engine
                .hear(Event::Clipped(self.stage.renderer.clipped(&scene)));
        }
    }

    fn run(&mut self) {
        loop {
            let fault = self.listen();
            let view = self.engine.frame();
            self.carry_out_effects();
            if let Some(cause) = fault {
                self.fail(cause);
            }

            match view {
                Some(view) => self.show(&view),
                // Stopping can conclude a trial, whose record must still go out.
                None => return self.carry_out_effects(),
            }
        }
    }
}

/// Shows the last page for a second.
fn take_leave(stage: &mut Stage, plan: &Plan, end: &End) {
    let text = match end.halted {
        Some(_) => "The session cannot go on. Please call the experimenter.",
        None => "The session is over. Thank you.",
    };
    let page = plan.lettering().page(text, "");
    for _ in 0..plan.display.refresh_hz as u32 {
        stage.idle(&page);
    }
}

pub fn play(
    stage: &mut Stage,
    mut devices: Devices,
    sequencer: Sequencer,
    header: &Header,
    journal: Journal,
) -> Result<Ending> {
    let _awake = stay_awake();
    let plan = sequencer.plan.clone();
    let folder = journal.folder.clone();
    let scribe = Scribe::start(journal);
    for note in devices.notes.drain(..) {
        scribe.append(Record::Note(note));
    }

    let mut tones = Vec::new();
    let mut lead = 0.0;
    if let Some(sound) = &devices.sound {
        tones.extend(plan.setting.tones.iter().map(|tone| sound.samples(tone)));
        lead = (sound.latency().as_secs_f64() * plan.display.refresh_hz)
            .ceil()
            .min(LONGEST_LEAD);
    }

    stage.forget_frames();
    let mut playback = Playback {
        engine: Engine::new(sequencer, header.observers.len(), lead as u32),
        composer: Composer::new(&plan, header),
        is_pilot: header.pilot,
        shift: files::seconds_since(&header.sitting.started).unwrap_or(0.0)
            - stage.origin.elapsed().as_secs_f64(),
        system_ramp: stage.system_ramp(),
        last_frame: SystemTime::now(),
        fault: None,
        stage,
        devices,
        scribe,
        tones,
    };
    playback.run();

    playback.scribe.finish()?;
    if let Some(end) = &playback.engine.end {
        take_leave(playback.stage, &plan, end);
    }
    if let Some(cause) = playback.fault {
        return Err(Error::failure(
            format!("{cause} during the session"),
            format!(
                "put that right, then run `fechner resume {}`",
                folder.display()
            ),
        ));
    }
    Ok(Ending {
        folder,
        end: playback.engine.end,
    })
}
