//! Stored sessions: their headers, their plans, and the migration of format 1.
//!
//! A stored session is never checked again. Its header says how it was shown, and that is compiled.

use super::block::Case;
use super::compile::{Stated, compile};
use super::document::Protocol;
use super::plan::Plan;
use super::source::Source;
use super::spec::phase::{PhaseSpec, Show};
use super::trial::Trial;
use crate::base::diagnostic::{Error, Result};
use crate::expr::written::reference;
use crate::procedure::Registry;
use crate::record::calibration::Calibration;
use crate::record::header::{FORMAT, Header, Sitting};
use crate::record::read::read_session;
use crate::record::roles::{Roles, Showing, TrialRoles};
use crate::record::session::Session;
use crate::record::trial::TrialRecord;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;
use std::collections::HashMap;
use std::path::Path;

/// The header of a new session, with one unnamed observer and no study.
pub fn header(
    protocol: &Protocol,
    plan: &Plan,
    calibration: &Calibration,
    sitting: Sitting,
    seed: u64,
) -> Header {
    let files = protocol
        .assets
        .used()
        .into_iter()
        .map(|(name, bytes)| (name, BASE64_STANDARD.encode(bytes)));
    Header {
        format: FORMAT,
        name: String::new(),
        observers: vec![String::new()],
        ordinal: 0,
        group: plan.group.clone(),
        seed,
        pilot: false,
        simulated: None,
        study: None,
        carried: Vec::new(),
        sitting,
        photodiode: false,
        protocol_name: protocol.name.clone(),
        protocol: protocol.source.text.clone(),
        conventions: plan.conventions,
        files: files.collect(),
        factors: plan.factors(),
        design: plan.design.clone(),
        calibration: calibration.clone(),
    }
}

fn protocol(header: &Header, registry: Registry) -> Result<Protocol> {
    let files = header.files.clone();
    let embedded = move |name: &str| {
        let bytes = files
            .get(name)
            .and_then(|text| BASE64_STANDARD.decode(text).ok());
        bytes.ok_or_else(|| {
            Error::input(
                format!("the session lacks {name}"),
                "restore it from a backup",
            )
        })
    };
    let source = Source::parse(
        &format!("{}.json", header.protocol_name),
        header.protocol.as_bytes(),
    )?;
    Protocol::read(source, Box::new(embedded), registry)
}

fn compile_stored(protocol: &Protocol, header: &Header, roles: &Roles) -> Plan {
    let display = header.calibration.display(header.sitting.refresh_hz);
    compile(
        protocol,
        &display,
        header.ordinal,
        Stated {
            conventions: header.conventions,
            roles,
        },
    )
    .0
}

/// A session's plan, from its header alone.
pub fn plan(header: &Header, registry: Registry) -> Result<Plan> {
    Ok(compile_stored(
        &protocol(header, registry)?,
        header,
        &header.design.roles,
    ))
}

/// The trial that a record was made of, if the plan can give it.
pub fn trial(plan: &Plan, record: &TrialRecord) -> Option<Trial> {
    let setup = record.initial_setup();
    let of_case =
        |case: Case| {
            let value = |name: &String| Some(setup.factors.get(name)?.quantity()?.value);
            let variables: Vec<f64> = case
                .condition
                .variables
                .iter()
                .map(|variable| value(&variable.name))
                .collect::<Option<_>>()?;
            let is_it =
                case.variant.factors.iter().all(|(name, own)| {
                    setup.factors.get(name) == Some(own) || case.is_variable(name)
                }) && case
                    .variant
                    .draw
                    .named_level
                    .is_none_or(|level| variables.first() == Some(&level))
                    && case
                        .condition
                        .variables
                        .iter()
                        .zip(&variables)
                        .all(|(variable, &value)| variable.could_give(value, &plan.display));

            let trial = is_it.then(|| Trial::new(plan, &case, variables, record.number))?;
            (trial.setup == setup).then_some(trial)
        };
    plan.cases()
        .filter(|case| case.block.name == record.block)
        .find_map(of_case)
}

/// Reads a session, in the present format.
pub fn open(path: &Path) -> Result<Session> {
    let mut session = [read_session(path)?];
    migrate(&mut session)?;
    let [session] = session;
    Ok(session)
}

/// Gives sessions of format 1 the roles that they were run with. Their conventions are format 1's
/// already, since that is what a header without any means.
pub fn migrate(sessions: &mut [Session]) -> Result<()> {
    let mut known: HashMap<(String, String), Roles> = HashMap::new();
    for Session {
        header,
        trials,
        folder,
        ..
    } in sessions
        .iter_mut()
        .filter(|session| session.header.format == 1)
    {
        let key = (
            header.protocol.clone(),
            crate::record::value::label(&header.group),
        );
        if !known.contains_key(&key) {
            let roles = format_1_roles(header).map_err(|error| {
                let cause = format!(
                    "{}: the protocol in its header is damaged: {}",
                    folder.display(),
                    error.fault().cause
                );
                Error::input(
                    cause,
                    "restore the file from a backup; trials.csv beside it still lists the trials",
                )
            })?;
            known.insert(key.clone(), roles);
        }
        header.design.roles = known[&key].clone();

        // Format 1 could take a drawn factor for the level, over one of the conditions.
        for (_, trial) in trials
            .iter_mut()
            .filter(|(_, trial)| trial.setup.procedure.is_none())
        {
            if let Some(block) = header.design.roles.blocks.get(&trial.block)
                && trial.axis != block.level
            {
                trial.axis = block.level.clone();
                trial.shown_level = None;
            }
        }
    }
    Ok(())
}

fn format_1_roles(header: &Header) -> Result<Roles> {
    let protocol = protocol(header, &[])?;
    let stimuli = &protocol.source.json["stimuli"];

    let mut stated = Roles::default();
    for (name, phases) in &protocol.spec.trials {
        stated
            .trials
            .insert(name.clone(), format_1_trial(phases, stimuli));
    }
    Ok(compile_stored(&protocol, header, &stated).design.roles)
}

/// Format 1 took whatever was written with a `$` or a `like` to be judged. Its times count from there.
fn format_1_trial(phases: &[PhaseSpec], stimuli: &Value) -> TrialRoles {
    let last_asking = phases.iter().rposition(|phase| !phase.ask.is_empty());
    let phases = last_asking.map_or(phases, |last| &phases[..=last]);
    let could_vary = |show: &Show| could_vary(show, stimuli);
    let shows = |phase: &PhaseSpec| !phase.show.is_empty();

    let first_varying = phases
        .iter()
        .position(|phase| phase.show.iter().any(could_vary));
    let marked = phases.iter().position(|phase| phase.onset);
    let last_timed = phases
        .iter()
        .rposition(|phase| shows(phase) && phase.duration.is_some());
    let onset = marked
        .or(first_varying)
        .or(last_timed)
        .or(phases.iter().position(shows))
        .unwrap_or(0);

    let mut judged = Vec::new();
    for (phase, written) in phases.iter().enumerate().skip(onset) {
        for (entry, show) in written.show.iter().enumerate() {
            if first_varying.is_none() || could_vary(show) {
                judged.push(Showing { phase, entry });
            }
        }
    }
    let last_watched = phases.iter().rposition(shows).unwrap_or(0).max(onset);
    TrialRoles {
        onset,
        ends_at_answer: phases.get(onset).is_some_and(|phase| !phase.ask.is_empty()),
        first_watched: onset,
        last_watched,
        judged,
    }
}

fn could_vary(show: &Show, stimuli: &Value) -> bool {
    let mut values = vec![show.name()];
    if let Some(placed) = show.placed() {
        values.extend(placed.with.values());
        values.extend(placed.at.iter().flatten().map(|size| &size.0));
    }
    values.iter().any(|value| reference(value.text()).is_some())
        || has_sign_of_varying(&stimuli[show.name().text()])
}

fn has_sign_of_varying(json: &Value) -> bool {
    match json {
        Value::String(text) => text.starts_with('$'),
        Value::Array(entries) => entries.iter().any(has_sign_of_varying),
        Value::Object(entries) => {
            entries.contains_key("like") || entries.values().any(has_sign_of_varying)
        }
        _ => false,
    }
}
