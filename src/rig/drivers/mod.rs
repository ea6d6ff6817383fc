//! Drivers own the clock and the devices, and join them to the pure parts.

pub mod bindings;
pub mod calibrate;
mod controls;
pub mod doctor;
pub mod live;
mod operator;
pub mod pictures;
mod preflight;
pub mod preview;
mod scribe;
pub mod simulated;

use crate::base::diagnostic::{Error, Result};
use crate::protocol::Plan;
use crate::record::Journal;
use crate::record::calibration::{Calibration, Identity};
use crate::session::{Record, Sequencer, Session, Sitting};
use std::sync::Arc;

pub fn refuse_without_blocks(plan: &Plan) -> Result<()> {
    match plan.blocks.is_empty() {
        true => Err(Error::input(
            format!(
                "{} has no blocks, so there is nothing to run",
                plan.protocol.source.file
            ),
            "add `trials` and `blocks`; `fechner new` lists templates that have them",
        )),
        false => Ok(()),
    }
}

/// Folds a stored session's trials, and marks the one that was broken off.
pub fn restore(
    plan: &Arc<Plan>,
    session: &Session,
    sitting: Sitting,
    journal: &mut Journal,
) -> Result<Sequencer> {
    let mut sequencer = Sequencer::new(plan.clone(), &session.header);
    session
        .trials
        .iter()
        .try_for_each(|(_, trial)| sequencer.restore(trial))
        .map_err(|cause| {
            let remedy = format!(
                "resume it with the version that began it, {}",
                session.header.sitting.software
            );
            Error::input(format!("{}: {cause}", session.folder.display()), remedy)
        })?;
    if let (true, Ok(Some((_, mut broken)))) = (session.broken, sequencer.upcoming()) {
        broken.cause = Some("the program was stopped".into());
        journal.append(&Record::Trial(broken.into()));
    }
    journal.append(&Record::Resumed(sitting.into()));
    Ok(sequencer)
}

/// Refuses a display that is not the calibrated one. Returns the differences that may not matter.
fn match_display(
    calibration: &Calibration,
    screen: [u32; 2],
    now: &Identity,
) -> Result<Vec<String>> {
    let [mut fatal, mild] = calibration
        .identity
        .as_ref()
        .map(|then| then.differences(now))
        .unwrap_or_default();
    let [width, height] = calibration.geometry.resolution;
    if [width, height] != screen {
        fatal.push(format!(
            "it was made at {width} x {height}, and the screen is {} x {}",
            screen[0], screen[1]
        ));
    }
    match fatal.is_empty() {
        true => Ok(mild),
        false => Err(Error::input(
            format!(
                "the calibration is not for this display: {}",
                fatal.join("; ")
            ),
            "put the display back as it was, or calibrate again",
        )),
    }
}

/// Keeps the screen and the machine awake while it lives, where the system allows.
fn stay_awake() -> Option<keepawake::KeepAwake> {
    keepawake::Builder::default()
        .display(true)
        .idle(true)
        .reason("An experiment is running")
        .app_name("Fechner")
        .create()
        .ok()
}
