//! Starting or resuming a session in the window.

use super::opening;
use super::playback::play;
use super::preflight::Preflight;
use crate::base::diagnostic::{Error, Result};
use crate::procedure::Registry;
use crate::protocol::check::{checked, clear_of_patch};
use crate::protocol::plan::Plan;
use crate::protocol::stored;
use crate::record::calibration::Calibration;
use crate::record::header::Header;
use crate::record::journal::Journal;
use crate::record::session::Session;
use crate::rig::devices::{stage::Stage, window::Desktop};
use crate::rig::progress::Seat;
use crate::rig::settings::Settings;
use crate::session::composer::photodiode_patch;
use crate::session::sequencer::Sequencer;
use std::path::Path;
use std::sync::Arc;

pub use super::playback::Ending;

/// A resumed session's frames may be longer or shorter by this share.
const RATE_TOLERANCE: f64 = 0.03;

pub struct NewSession<'a> {
    pub seat: Seat,
    /// With none, the nominal one is stretched over the screen.
    pub calibration: Option<Calibration>,
    pub seed: u64,
    pub pilot: bool,
    pub data: &'a Path,
    pub settings: &'a Settings,
}

fn monitor<'a>(calibration: &'a Calibration, settings: &'a Settings) -> Option<&'a str> {
    calibration.monitor().or(settings.monitor.as_deref())
}

impl NewSession<'_> {
    /// Whatever can be refused before the window opens is refused then, as `check` would.
    pub fn run(&self, desktop: impl FnOnce() -> Result<Desktop>) -> Result<Ending> {
        let calibration = self
            .calibration
            .clone()
            .unwrap_or_else(Calibration::nominal);
        let assumed = calibration.display(calibration.usual_refresh_hz());
        let (draft, refusal) =
            checked(&self.seat.protocol, &assumed, self.seat.ordinal).accept_for_now()?;
        self.check_runnable(&draft)?;

        let desktop = desktop().map_err(|error| refusal.unwrap_or(error))?;
        desktop.open(
            monitor(&calibration, self.settings),
            &calibration,
            |stage| self.begin(stage, &draft, calibration.clone()),
        )
    }

    fn check_runnable(&self, plan: &Plan) -> Result<()> {
        let protocol = &self.seat.protocol;
        opening::refuse_without_blocks(protocol, plan)?;
        if self.seat.observers.len() > 1 && plan.is_adaptive() {
            return Err(Error::input(
                "a procedure cannot follow several observers at once",
                "run them one at a time",
            ));
        }
        if self.settings.photodiode {
            clear_of_patch(protocol, plan, photodiode_patch(&plan.display))?;
        }
        Ok(())
    }

    fn begin(
        &self,
        stage: &mut Stage,
        draft: &Plan,
        mut calibration: Calibration,
    ) -> Result<Ending> {
        let Self {
            seat,
            settings,
            pilot,
            ..
        } = self;
        if self.calibration.is_none() {
            calibration.geometry.resolution = stage.screen;
        }
        let preflight = Preflight {
            plan: draft,
            calibration: &calibration,
            settings,
            observers: &seat.observers,
            is_pilot: *pilot,
        };
        let devices = preflight.check(stage)?;

        let display = calibration.display(devices.sitting.refresh_hz);
        let plan = checked(&seat.protocol, &display, seat.ordinal).accept()?;
        self.check_runnable(&plan)?;

        let mut header = Header {
            pilot: *pilot,
            photodiode: settings.photodiode,
            ..opening::header(
                seat,
                &plan,
                &calibration,
                devices.sitting.clone(),
                self.seed,
            )
        };
        let journal = Journal::create(self.data, &mut header)?;
        eprintln!("Recording to {}", journal.folder.display());
        play(
            stage,
            devices,
            Sequencer::new(Arc::new(plan), &header),
            &header,
            journal,
        )
    }
}

pub fn resume(
    mut journal: Journal,
    session: &Session,
    registry: Registry,
    settings: &Settings,
) -> Result<Ending> {
    let header = &session.header;
    let calibration = &header.calibration;
    let plan = Arc::new(stored::plan(header, registry)?);
    let preflight = Preflight {
        plan: &plan,
        calibration,
        settings,
        observers: &header.observers,
        is_pilot: header.pilot,
    };

    Desktop::connect()?.open(monitor(calibration, settings), calibration, |stage| {
        let devices = preflight.check(stage)?;
        let then = header.sitting.refresh_hz;
        let now = devices.sitting.refresh_hz;
        if (then / now - 1.0).abs() > RATE_TOLERANCE {
            return Err(Error::input(
                format!(
                    "the session began at {then:.1} Hz, and the display now runs at {now:.1} Hz"
                ),
                "put that rate back",
            ));
        }

        let sequencer =
            opening::restore(plan.clone(), session, devices.sitting.clone(), &mut journal)?;
        play(stage, devices, sequencer, header, journal)
    })
}
