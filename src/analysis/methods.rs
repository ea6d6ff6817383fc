//! What the records say of how the data were collected: timing, and a methods paragraph.

use super::units::Group;
use super::{Finding, Listing, Options, Scope, percent, short};
use crate::base::statistics::extremes;
use crate::base::units::{counted, rounded};
use crate::record::calibration::Source;
use crate::session::{Clock, Session, Status, TrialRecord};
use itertools::Itertools;
use serde_json::json;

fn trials<'a>(sessions: &'a [&Session]) -> impl Iterator<Item = &'a TrialRecord> {
    sessions
        .iter()
        .flat_map(|session| &session.trials)
        .map(|(_, trial)| trial)
}

fn count(sessions: &[&Session], status: Status) -> usize {
    trials(sessions)
        .filter(|trial| trial.status == status)
        .count()
}

fn clocks<'a>(sessions: &'a [&Session]) -> impl Iterator<Item = Clock> + 'a {
    sessions
        .iter()
        .flat_map(|session| &session.sittings)
        .map(|sitting| sitting.clock)
        .unique()
}

pub fn timing(group: &Group) -> Option<Finding> {
    let sessions = &group.sessions;
    sessions[0].header.simulated.is_none().then_some(())?;
    let mut finding = Finding::new(
        "timing",
        &Scope {
            experiment: group.name.clone(),
            ..Scope::default()
        },
        "Timing",
        Vec::new(),
    );
    let dropped = |sessions: &[&Session]| {
        trials(sessions)
            .map(|trial| u64::from(trial.dropped_frames))
            .sum::<u64>()
    };
    let (disturbed, interrupted) = (
        count(sessions, Status::Disturbed),
        count(sessions, Status::Interrupted),
    );
    finding.sentence = format!(
        "Of {}, {disturbed} were disturbed and {interrupted} interrupted, and those are left out. During stimuli, {} dropped. Frame times are {}.",
        counted(trials(sessions).count(), "trial"),
        counted(dropped(sessions) as usize, "frame"),
        clocks(sessions).map(Clock::meaning).join("; or ")
    );
    finding.add(json!({"disturbed": disturbed, "interrupted": interrupted, "dropped_frames": dropped(sessions)}));
    let row = |session: &&Session| {
        let (own, hertz) = (
            std::slice::from_ref(session),
            session.header.sitting.refresh_hz,
        );
        let valid = trials(own).filter(|trial| trial.status == Status::Valid);
        let errors = valid.filter_map(|trial| {
            Some((trial.duration_ms? - 1e3 * f64::from(trial.asked_frames?) / hertz).abs())
        });
        let clipped: f64 = trials(own)
            .filter_map(|trial| trial.clipped)
            .map(|count| count as f64)
            .sum();
        vec![
            session.header.name.clone(),
            format!("{hertz:.2}"),
            count(own, Status::Disturbed).to_string(),
            dropped(own).to_string(),
            short(extremes(errors)[1]),
            clipped.to_string(),
        ]
    };
    let heading = [
        "Session",
        "Hz",
        "Disturbed trials",
        "Dropped frames",
        "Worst duration error, ms",
        "Clipped elements",
    ];
    finding.listings.push(Listing::new(
        "By session",
        heading,
        sessions.iter().map(row),
    ));
    finding.warnings = sessions
        .iter()
        .flat_map(|session| {
            session
                .notes
                .iter()
                .map(|note| format!("{}: {note}.", session.header.name))
        })
        .unique()
        .take(20)
        .collect();
    finding.headline = disturbed > 0;
    Some(finding)
}

fn display(session: &Session) -> String {
    let (header, calibration) = (&session.header, &session.header.calibration);
    let (geometry, [black, white]) = (calibration.geometry, calibration.range().map(rounded));
    let source = match calibration.source {
        Source::Nominal => "assumed to be sRGB, not measured".into(),
        Source::ByEye => "estimated by eye, not measured".into(),
        Source::Table => "fitted to a table of readings".into(),
        Source::Photometer => format!("measured with a photometer ({})", calibration.origin),
    };
    let proof = calibration.proofs.last().map_or(String::new(), |proof| {
        format!(
            " When last checked, it was within {} of its range.",
            percent(proof.worst_error)
        )
    });
    format!(
        "The display had {} x {} pixels at {:.0} Hz, and was {} cm wide and {} cm away ({} pixels a degree). Its response, from {black} to {white} cd/m2, was {source}; \
         output was linearised and dithered from {} bits.{proof}",
        geometry.resolution[0],
        geometry.resolution[1],
        header.sitting.refresh_hz,
        rounded(geometry.width_cm),
        rounded(geometry.distance_cm),
        short(geometry.pixels_per_degree()),
        calibration.bits
    )
}

pub fn paragraph(group: &Group) -> String {
    let (sessions, design) = (&group.sessions, group.design());
    let observers = sessions
        .iter()
        .flat_map(|session| &session.header.observers)
        .unique()
        .count();
    let kind = if sessions[0].header.simulated.is_some() {
        "simulated observer"
    } else {
        "observer"
    };
    let (practice, counting) = trials(sessions)
        .filter(|trial| trial.status == Status::Valid)
        .partition::<Vec<_>, _>(|trial| trial.practice);
    let pilots = sessions
        .iter()
        .filter(|session| session.header.pilot)
        .count();
    let frames = counting
        .iter()
        .filter_map(|trial| trial.asked_frames)
        .all_equal_value()
        .ok();
    let sentences = [
        Some(format!(
            "{}: {} sat {} with Fechner {}, giving {} after {} of practice.",
            design.title,
            counted(observers, kind),
            counted(sessions.len(), "session"),
            sessions
                .iter()
                .map(|session| &session.header.sitting.software)
                .unique()
                .join(" and "),
            counted(counting.len(), "valid trial"),
            practice.len()
        )),
        (pilots > 0).then(|| format!("These include {}.", counted(pilots, "pilot session"))),
        Some(
            sessions
                .iter()
                .map(|session| display(session))
                .unique()
                .join(" In other sessions: "),
        ),
        Some(format!(
            "The background was {} cd/m2.",
            rounded(design.background)
        )),
        (design.luminance_scale != 1.0).then(|| {
            format!(
                "All of the protocol's luminances were scaled by {}.",
                design.luminance_scale
            )
        }),
        frames.map(|frames| {
            format!(
                "Stimuli lasted {} ({:.0} ms).",
                counted(frames as usize, "frame"),
                1e3 * f64::from(frames) / sessions[0].header.sitting.refresh_hz
            )
        }),
        sessions[0].header.sitting.lag_ms.map(|lag| {
            format!("The display's lag, which times are not corrected for, was {lag} ms.")
        }),
        (!design.procedures.is_empty()).then(|| {
            format!(
                "Levels were set by: {}.",
                design.procedures.values().unique().join(", ")
            )
        }),
    ];
    sentences.into_iter().flatten().join(" ")
}

pub fn statistics(options: &Options) -> String {
    format!(
        "Practice, disturbed and interrupted trials were left out. Models were fitted by maximum likelihood, except scalings (least squares) and the distance model ({}). \
         Intervals are 95% percentile intervals from {} bootstrap samples (seed {}), except those of psychometric thresholds (profile likelihood), of single proportions (Wilson) and of mean settings (Student). \
         Where expected counts were too small for the chi-square distribution, p-values come from a parametric bootstrap.",
        if options.loss == crate::fit::distance::Loss::Squares {
            "least squares on proportions"
        } else {
            "likelihood"
        },
        options.samples,
        options.seed
    )
}
