//! What live and simulated sessions both do as they start or resume.

use crate::base::diagnostic::{Error, Result};
use crate::protocol::document::Protocol;
use crate::protocol::plan::Plan;
use crate::protocol::stored;
use crate::record::calibration::Calibration;
use crate::record::header::{Header, Sitting};
use crate::record::journal::Journal;
use crate::record::session::{Record, Session};
use crate::rig::progress::Seat;
use crate::session::sequencer::{Sequencer, Upcoming};
use crate::studies;
use std::sync::Arc;

pub fn refuse_without_blocks(protocol: &Protocol, plan: &Plan) -> Result<()> {
    if plan.blocks.is_empty() {
        return Err(Error::input(
            format!(
                "{} has no blocks, so there is nothing to run",
                protocol.source.file
            ),
            "add `trials` and `blocks`; `fechner new` lists templates that have them",
        ));
    }
    Ok(())
}

pub fn header(
    seat: &Seat,
    plan: &Plan,
    calibration: &Calibration,
    sitting: Sitting,
    seed: u64,
) -> Header {
    Header {
        observers: seat.observers.clone(),
        ordinal: seat.ordinal,
        study: seat.study.clone(),
        carried: seat.carried.clone(),
        design: studies::annotated(plan),
        ..stored::header(&seat.protocol, plan, calibration, sitting, seed)
    }
}

/// Folds a stored session's trials, and marks the one that was broken off.
pub fn restore(
    plan: Arc<Plan>,
    session: &Session,
    sitting: Sitting,
    journal: &mut Journal,
) -> Result<Sequencer> {
    let mut sequencer = Sequencer::new(plan, &session.header);
    for (_, trial) in &session.trials {
        sequencer.restore(trial).map_err(|cause| {
            Error::input(
                format!("{}: {cause}", session.folder.display()),
                format!(
                    "resume it with the version that began it, {}",
                    session.header.sitting.software
                ),
            )
        })?;
    }

    if session.broken
        && let Ok(Some(Upcoming { mut record, .. })) = sequencer.upcoming()
    {
        record.cause = Some("the program was stopped".into());
        journal.append(&Record::Trial(record.into()));
    }
    journal.append(&Record::Resumed(sitting.into()));
    Ok(sequencer)
}
