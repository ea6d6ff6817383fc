//! What the records say of how the data were collected: timing, and a methods paragraph.

use super::finding::{Finding, Listing};
use super::options::Options;
use super::pool::Pool;
use super::wording::{percent, short};
use crate::base::statistics::extremes;
use crate::base::units::{counted, rounded};
use crate::record::calibration::Source;
use crate::record::header::Header;
use crate::record::session::Session;
use crate::record::trial::{Status, TrialRecord};
use itertools::Itertools;
use serde_json::json;

const MOST_NOTES: usize = 20;

fn trials<'a>(sessions: &'a [&Session]) -> impl Iterator<Item = &'a TrialRecord> {
    sessions
        .iter()
        .flat_map(|session| &session.trials)
        .map(|(_, trial)| trial)
}

fn valid_trials<'a>(sessions: &'a [&Session]) -> impl Iterator<Item = &'a TrialRecord> {
    trials(sessions).filter(|trial| trial.status == Status::Valid)
}

fn count(sessions: &[&Session], status: Status) -> usize {
    trials(sessions)
        .filter(|trial| trial.status == status)
        .count()
}

fn dropped_frames(sessions: &[&Session]) -> u64 {
    trials(sessions)
        .map(|trial| u64::from(trial.dropped_frames))
        .sum()
}

fn is_simulated(pool: &Pool) -> bool {
    pool.sessions[0].header.simulated.is_some()
}

fn clock_meanings(sessions: &[&Session]) -> String {
    sessions
        .iter()
        .flat_map(|session| &session.sittings)
        .map(|sitting| sitting.clock)
        .unique()
        .map(|clock| clock.meaning())
        .join("; or ")
}

/// None where the stimulus stayed until it was answered.
fn planned_frames(trial: &TrialRecord, header: &Header) -> Option<u32> {
    let roles = header.design.roles.trials.get(&trial.setup.template)?;
    if roles.ends_at_answer {
        None
    } else {
        trial.asked_frames
    }
}

fn duration_error_ms(trial: &TrialRecord, header: &Header) -> Option<f64> {
    let asked_ms = 1e3 * f64::from(planned_frames(trial, header)?) / header.sitting.refresh_hz;
    Some((trial.duration_ms? - asked_ms).abs())
}

fn timing_by_session(sessions: &[&Session]) -> Listing {
    let rows = sessions.iter().map(|&session| {
        let own = &[session];
        let refresh_hz = session.header.sitting.refresh_hz;
        let errors =
            valid_trials(own).filter_map(|trial| duration_error_ms(trial, &session.header));
        let [_, worst_error] = extremes(errors);
        let clipped: f64 = trials(own)
            .filter_map(|trial| trial.clipped)
            .map(|count| count as f64)
            .sum();

        vec![
            session.header.name.clone(),
            format!("{refresh_hz:.2}"),
            count(own, Status::Disturbed).to_string(),
            dropped_frames(own).to_string(),
            short(worst_error),
            clipped.to_string(),
        ]
    });

    let heading = [
        "Session",
        "Hz",
        "Disturbed trials",
        "Dropped frames",
        "Worst duration error, ms",
        "Clipped elements",
    ];
    Listing::new("By session", heading, rows)
}

fn notes(sessions: &[&Session]) -> Vec<String> {
    let mut notes = Vec::new();
    for session in sessions {
        for note in &session.notes {
            notes.push(format!("{}: {note}.", session.header.name));
        }
    }
    notes.into_iter().unique().take(MOST_NOTES).collect()
}

pub fn timing(pool: &Pool) -> Option<Finding> {
    if is_simulated(pool) {
        return None;
    }

    let sessions = &pool.sessions;
    let disturbed = count(sessions, Status::Disturbed);
    let interrupted = count(sessions, Status::Interrupted);
    let dropped = dropped_frames(sessions);

    let mut finding = Finding::new("timing", &pool.scope(), "Timing", notes(sessions));
    finding.headline = disturbed > 0;
    finding.sentence = format!(
        "Of {}, {disturbed} were disturbed and {interrupted} interrupted, and those are left out. \
         During stimuli, {} dropped. Frame times are {}.",
        counted(trials(sessions).count(), "trial"),
        counted(dropped as usize, "frame"),
        clock_meanings(sessions)
    );
    finding.add(json!({
        "disturbed": disturbed,
        "interrupted": interrupted,
        "dropped_frames": dropped,
    }));
    finding.listings.push(timing_by_session(sessions));
    Some(finding)
}

/// Who sat what.
fn participation(pool: &Pool) -> String {
    let sessions = &pool.sessions;
    let headers = || sessions.iter().map(|session| &session.header);
    let observers = headers()
        .flat_map(|header| &header.observers)
        .unique()
        .count();
    let kind = if is_simulated(pool) {
        "simulated observer"
    } else {
        "observer"
    };
    let versions = headers()
        .map(|header| &header.sitting.software)
        .unique()
        .join(" and ");
    let practice = valid_trials(sessions)
        .filter(|trial| trial.practice)
        .count();

    let mut text = format!(
        "{}: {} sat {} with Fechner {versions}, giving {} after {practice} of practice.",
        pool.design().title,
        counted(observers, kind),
        counted(sessions.len(), "session"),
        counted(valid_trials(sessions).count() - practice, "valid trial"),
    );

    let pilots = headers().filter(|header| header.pilot).count();
    if pilots > 0 {
        text += &format!(" These include {}.", counted(pilots, "pilot session"));
    }
    text
}

fn display(session: &Session) -> String {
    let calibration = &session.header.calibration;
    let geometry = calibration.geometry;
    let [width, height] = geometry.resolution;
    let [black, white] = calibration.range().map(rounded);
    let source = match calibration.source {
        Source::Nominal => "assumed to be sRGB, not measured".into(),
        Source::ByEye => "estimated by eye, not measured".into(),
        Source::Table => "fitted to a table of readings".into(),
        Source::Photometer => format!("measured with a photometer ({})", calibration.origin),
    };

    let mut text = format!(
        "The display had {width} x {height} pixels at {:.0} Hz, \
         and was {} cm wide and {} cm away ({} pixels a degree). \
         Its response, from {black} to {white} cd/m2, was {source}; \
         output was linearised and dithered from {} bits.",
        session.header.sitting.refresh_hz,
        rounded(geometry.width_cm),
        rounded(geometry.distance_cm),
        short(geometry.pixels_per_degree()),
        calibration.bits
    );
    if let Some(proof) = calibration.proofs.last() {
        let error = percent(proof.worst_error);
        text += &format!(" When last checked, it was within {error} of its range.");
    }
    text
}

/// The stimulus's duration in frames, if it was the same in all the trials that count.
fn common_frames(sessions: &[&Session]) -> Option<u32> {
    valid_trials(sessions)
        .filter(|trial| !trial.practice)
        .map(|trial| planned_frames(trial, &sessions[0].header))
        .all_equal_value()
        .ok()?
}

pub fn paragraph(pool: &Pool) -> String {
    let design = pool.design();
    let sitting = &pool.sessions[0].header.sitting;
    let displays = pool.sessions.iter().map(|session| display(session));
    let mut sentences = vec![
        participation(pool),
        displays.unique().join(" In other sessions: "),
        format!("The background was {} cd/m2.", rounded(design.background)),
    ];

    if design.luminance_scale != 1.0 {
        sentences.push(format!(
            "All of the protocol's luminances were scaled by {}.",
            design.luminance_scale
        ));
    }
    if let Some(frames) = common_frames(&pool.sessions) {
        sentences.push(format!(
            "Stimuli lasted {} ({:.0} ms).",
            counted(frames as usize, "frame"),
            1e3 * f64::from(frames) / sitting.refresh_hz
        ));
    }
    if let Some(lag) = sitting.lag_ms {
        sentences.push(format!(
            "The display's lag, which times are not corrected for, was {lag} ms."
        ));
    }
    if !design.procedures.is_empty() {
        let procedures = design.procedures.values().unique().join(", ");
        sentences.push(format!("Levels were set by: {procedures}."));
    }
    sentences.join(" ")
}

pub fn statistics(findings: &[Finding], options: &Options) -> String {
    let mut sentences =
        vec!["Practice, disturbed and interrupted trials were left out.".to_owned()];
    let methods = findings.iter().filter_map(|finding| finding.method);
    sentences.extend(methods.map(|method| method(options)).unique());
    sentences.push(format!(
        "Intervals are 95% ones and, unless said otherwise, percentiles of {} bootstrap samples (seed {}).",
        options.samples, options.seed
    ));
    sentences.join(" ")
}
