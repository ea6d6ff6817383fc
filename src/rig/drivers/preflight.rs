//! What is checked before a session's first trial, and again when it is resumed.

use super::controls::Controls;
use super::readiness::{match_display, proof_age_days};
use crate::base::diagnostic::{Error, Result};
use crate::protocol::plan::Plan;
use crate::record::calibration::Calibration;
use crate::record::header::{Clock, Sitting};
use crate::rig::devices::{sound::Sound, stage::Stage, triggers::Triggers};
use crate::rig::gpu::Renderer;
use crate::rig::settings::Settings;
use crate::stimulus::scene::Scene;

const TIMED_FRAMES: usize = 48;

/// What a session needs of the rig.
pub struct Preflight<'a> {
    pub plan: &'a Plan,
    pub calibration: &'a Calibration,
    pub settings: &'a Settings,
    pub observers: &'a [String],
    pub is_pilot: bool,
}

/// The devices beside the window, found to work.
pub struct Devices {
    pub sitting: Sitting,
    pub sound: Option<Sound>,
    pub triggers: Option<Triggers>,
    pub controls: Controls,
    pub notes: Vec<String>,
}

impl Preflight<'_> {
    /// The quick checks of `doctor`, made while the background is up.
    pub fn check(&self, stage: &mut Stage) -> Result<Devices> {
        let Self {
            plan,
            calibration,
            settings,
            ..
        } = *self;
        let blank = Scene {
            background: plan.setting.background,
            field: plan.setting.field,
            ..Scene::default()
        };
        stage.show(&blank);

        let mut notes = Vec::new();
        let sound = self.open_sound(&mut notes)?;
        let refresh = stage.measure(&blank, TIMED_FRAMES)?;
        let identity = stage.identity(&refresh);
        for change in match_display(calibration, stage.screen, &identity)? {
            notes.push(format!(
                "since the calibration, {change}; run `fechner verify`"
            ));
        }
        if refresh.clock == Clock::Unsynchronised {
            notes.push("this display does not wait for a refresh, so the session's timing is marked unsynchronised".into());
        }
        check_output(&mut stage.renderer)?;

        if stage.presses().is_none() {
            return Err(Error::failure(
                "the session was stopped before it began",
                "run it again",
            ));
        }
        let controls = Controls::claim(stage, plan, settings, self.observers)?;
        for note in &notes {
            eprintln!("note: {note}");
        }

        let sitting = Sitting {
            clock: refresh.clock,
            display: Some(identity),
            sound: sound.as_ref().map(|sound| sound.name.clone()),
            triggers: settings.trigger_port.clone(),
            lag_ms: settings.lag_ms,
            proof_age_days: proof_age_days(calibration),
            ..Sitting::bare(refresh.hertz)
        };
        let triggers = settings
            .trigger_port
            .as_deref()
            .map(Triggers::open)
            .transpose()?;
        Ok(Devices {
            sitting,
            sound,
            triggers,
            controls,
            notes,
        })
    }

    fn open_sound(&self, notes: &mut Vec<String>) -> Result<Option<Sound>> {
        if !self.plan.needs_sound() {
            return Ok(None);
        }
        match Sound::open() {
            Ok(sound) => Ok(Some(sound)),
            Err(cause) if self.is_pilot => {
                notes.push(format!("going on without tones: {cause}"));
                Ok(None)
            }
            Err(cause) => Err(Error::failure(
                format!("this protocol plays tones, and {cause}"),
                "connect a speaker; `fechner doctor` tests it",
            )),
        }
    }
}

fn check_output(renderer: &mut Renderer) -> Result<()> {
    if renderer.output_error()? > Renderer::LARGEST_OUTPUT_ERROR {
        return Err(Error::failure(
            "this graphics driver does not draw the luminances asked for",
            "update it, and run `fechner doctor`",
        ));
    }
    Ok(())
}
