//! What is checked before a session's first trial, and again when it is resumed.

use super::{controls::Controls, match_display};
use crate::base::diagnostic::{Error, Result};
use crate::base::files;
use crate::protocol::Plan;
use crate::record::calibration::Calibration;
use crate::rig::devices::{sound::Sound, stage::Stage, triggers::Triggers};
use crate::rig::gpu::Renderer;
use crate::rig::settings::Settings;
use crate::session::{Clock, Sitting};
use crate::stimulus::Scene;

/// The devices beside the window, found to work.
pub struct Preflight {
    pub sitting: Sitting,
    pub sound: Option<Sound>,
    pub triggers: Option<Triggers>,
    pub controls: Controls,
    pub notes: Vec<String>,
}

impl Preflight {
    /// The quick checks of `doctor`, made while the background is up.
    pub fn check(
        stage: &mut Stage,
        plan: &Plan,
        calibration: &Calibration,
        settings: &Settings,
        observers: &[String],
        pilot: bool,
    ) -> Result<Self> {
        let blank = Scene {
            background: plan.background,
            field: plan.field,
            ..Scene::default()
        };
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
        notes.iter_mut().for_each(|note| {
            *note = format!("since the calibration, {note}; run `fechner verify`")
        });
        if stage.renderer.output_error()? > Renderer::LARGEST_OUTPUT_ERROR {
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
        let sound = sound.and_then(|sound| {
            sound
                .map_err(|cause| notes.push(format!("going on without tones: {cause}")))
                .ok()
        });
        stage.presses().ok_or_else(|| {
            Error::failure("the session was stopped before it began", "run it again")
        })?;
        let controls = Controls::claim(stage, plan, settings, observers)?;
        let sitting = Sitting {
            clock: refresh.clock,
            display: Some(identity),
            sound: sound.as_ref().map(|sound| sound.name.clone()),
            triggers: settings.trigger_port.clone(),
            lag_ms: settings.lag_ms,
            proof_age_days: proof_age_days(calibration),
            ..super::simulated::sitting(refresh.hertz)
        };
        notes.iter().for_each(|note| eprintln!("note: {note}"));
        Ok(Self {
            sitting,
            sound,
            controls,
            triggers: settings
                .trigger_port
                .as_deref()
                .map(Triggers::open)
                .transpose()?,
            notes,
        })
    }
}

/// Days since the calibration's latest photometer check.
pub(super) fn proof_age_days(calibration: &Calibration) -> Option<f64> {
    let seconds = files::seconds_since(&calibration.proofs.last()?.when)?;
    Some(seconds / 86_400.0)
}
