//! Whatever `check` accepts keeps the promise, however it is spelt.

mod camera;
mod writer;

use crate::{draws, protocol};
use camera::{Camera, Shot, display};
use fechner::base::random::Generator;
use fechner::protocol::check::checked;
use fechner::protocol::experiment::Experiment;
use fechner::protocol::plan::Plan;
use fechner::protocol::stored;
use fechner::protocol::trial::Trial;
use fechner::record::rows::{Cell, Columns};
use fechner::record::session::Session;
use fechner::record::trial::TrialRecord;
use fechner::rig::drivers::simulated::Simulator;
use fechner::rig::progress::History;
use fechner::session::{composer::Composer, view::View};
use fechner::stimulus::scene::Scene;
use itertools::{Itertools, izip};
use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};
use rayon::prelude::*;
use serde_json::Value;
use std::sync::Arc;
use writer::{Spelling, TARGET, TARGET_CONTRAST, Varied, Written, write};

const PROTOCOLS: u32 = 2000;
const RANDOM_FRAMES: usize = 3;
/// The contrast that Gaussians of full weight can have left, at the 3 sigmas that must fit.
const RIM: f64 = 0.025;

/// What is wrong, if anything is.
type Verdict = Result<(), String>;

fn require(is_so: bool, otherwise: impl FnOnce() -> String) -> Verdict {
    if is_so { Ok(()) } else { Err(otherwise()) }
}

/// None if `check` refuses it.
fn simulate(json: &Value) -> Option<Session> {
    let calibration = display();
    let protocol = protocol(&json.to_string()).unwrap();
    checked(&protocol, &calibration.display(60.0), 0)
        .accept()
        .ok()?;

    let experiment = Experiment {
        study: None,
        protocols: vec![protocol.into()],
    };
    let seat = History::default().first_seat(&experiment, &["a".into()], &[]);
    let data = tempfile::tempdir().unwrap();
    let mut simulator = Simulator::new(
        &calibration,
        calibration.display(60.0),
        data.path(),
        Default::default(),
    );
    Some(stored::open(&simulator.session(&seat, 1).unwrap().folder).unwrap())
}

fn random_scene(plan: &Plan, draws: &mut Generator) -> Scene {
    let case = plan.cases().choose(draws).unwrap();
    let ranges = case.condition.ranges();
    let variables = ranges
        .iter()
        .map(|range| draws.random_range(range.low..=range.high))
        .collect();
    let trial = Arc::new(Trial::new(plan, &case, variables, draws.random()));

    let spans = (0..)
        .zip(&trial.frames)
        .map(|(phase, frames)| trial.untouched(phase, frames.unwrap_or(30)))
        .collect_vec();
    let shows = |phase: usize| {
        trial.script.phases[phase]
            .shown
            .iter()
            .any(|shown| shown.stimulus.name != "cross")
    };
    let moment = trial
        .moments(&spans)
        .filter(|moment| shows(moment.phase))
        .choose(draws)
        .unwrap();
    Composer::plain(plan, 1).scene(&View::Trial(trial, moment), 0)
}

fn check_frame(mut scene: Scene, camera: &mut Camera) -> Verdict {
    let with_text = (!scene.plates.is_empty()).then(|| camera.shoot(&scene));
    scene.plates.clear();
    let shot = camera.shoot(&scene);

    let is_in_range = shot
        .luminances
        .iter()
        .all(|luminance| (-0.01..=200.01).contains(luminance));
    require(is_in_range, || "a frame leaves the display's range".into())?;
    let is_lost = |spot: camera::Spot| spot.is_off_screen() && spot.contrast.abs() > RIM;
    require(!shot.spots().any(is_lost), || {
        "a frame leaves the screen".into()
    })?;

    for (bare, lettered) in shot.spots().zip(with_text.iter().flat_map(Shot::spots)) {
        let is_covered =
            bare.contrast.abs() > RIM && (bare.contrast - lettered.contrast).abs() > 1e-4;
        require(!is_covered && !is_lost(lettered), || {
            "a text covers a stimulus, or leaves the screen".into()
        })?;
    }
    Ok(())
}

/// The level in a trial's replayed frames, and how nearly that can be measured.
fn measure(
    session: &Session,
    record: &TrialRecord,
    varied: Varied,
    camera: &mut Camera,
) -> (f64, f64) {
    let plan = stored::plan(&session.header, &[]).unwrap();
    let trial = Arc::new(stored::trial(&plan, record).unwrap());
    let mut composer = Composer::new(&plan, &session.header);
    let mut shoot = |moment| {
        let scene = composer.scene(&View::Trial(trial.clone(), moment), 0);
        camera.shoot(&Scene {
            plates: Vec::new(),
            ..scene
        })
    };

    let moments = trial.moments(&record.spans);
    if varied == Varied::Duration {
        let frames = moments
            .filter(|moment| (-1..24).contains(&moment.frame))
            .map(shoot);
        return (
            frames.filter(|shot| shot.light() > 0.1).count() as f64 * 1000.0 / 60.0,
            0.05,
        );
    }

    let has_target = |phase: usize| {
        trial.script.phases[phase]
            .shown
            .iter()
            .any(|shown| shown.stimulus.name == TARGET)
    };
    let shot = shoot(
        moments
            .filter(|moment| has_target(moment.phase))
            .last()
            .unwrap(),
    );
    match varied {
        Varied::Contrast => (shot.contrast_of_disc(), 1e-4),
        Varied::Radius => (shot.radius_of_disc(TARGET_CONTRAST), 1e-4),
        Varied::Place => (shot.place(), 3e-4),
        _ => (shot.orientation(), 0.05),
    }
}

fn check_level(
    session: &Session,
    varied: Varied,
    draws: &mut Generator,
    camera: &mut Camera,
) -> Verdict {
    let (_, record) = session.trials.choose(draws).unwrap();
    require(record.stimuli.contains(&TARGET.into()), || {
        format!("{:?} is recorded as judged", record.stimuli)
    })?;

    let recorded = record.level().unwrap().value;
    let (measured, tolerance) = measure(session, record, varied, camera);
    require((recorded - measured).abs() <= tolerance, || {
        format!(
            "trial {} records {recorded}, and shows {measured}",
            record.number
        )
    })
}

fn check_same_record(plain: &Session, other: &Session, level_scale: f64) -> Verdict {
    let [roles, other_roles] = [plain, other].map(|session| &session.header.design.roles.trials);
    require(
        roles == other_roles && plain.trials.len() == other.trials.len(),
        || "the roles or the trials differ".into(),
    )?;

    // Without a header, there are no columns for the factors, whose names may differ.
    let columns = Columns::new([]);
    for (row, other_row) in columns.of_session(plain).zip(columns.of_session(other)) {
        for ((name, _), cell, other_cell) in izip!(columns.described(), row, other_row) {
            let scale = if ["level", "measurement"].contains(&name.as_str()) {
                level_scale
            } else {
                1.0
            };
            let is_same = match (&cell, &other_cell) {
                (Cell::Number(a), Cell::Number(b)) => (a * scale - b).abs() <= 1e-9 * b.abs(),
                _ => cell == other_cell,
            };
            require(is_same, || {
                format!("{name} is {other_cell:?}, and was {cell:?}")
            })?;
        }
    }
    Ok(())
}

fn check_spellings(seed: u64, plain: Option<&Session>) -> Verdict {
    for spelling in [
        Spelling::NamedConstants,
        Spelling::RenamedFactors,
        Spelling::OtherUnits,
        Spelling::BehindLike,
    ] {
        let written = write(seed, spelling);
        let verdict = match (plain, simulate(&written.protocol)) {
            (Some(plain), Some(other)) => check_same_record(plain, &other, written.level_scale),
            (None, None) => Ok(()),
            _ => Err("only one is accepted".into()),
        };
        verdict.map_err(|cause| format!("as {spelling:?}, {cause}"))?;
    }
    Ok(())
}

fn check_session(seed: u64, session: &Session, varied: Varied, camera: &mut Camera) -> Verdict {
    require(session.is_complete(), || "the session does not end".into())?;

    let mut draws = draws(seed);
    let plan = stored::plan(&session.header, &[]).unwrap();
    for _ in 0..RANDOM_FRAMES {
        check_frame(random_scene(&plan, &mut draws), camera)?;
    }
    check_level(session, varied, &mut draws, camera)
}

/// What the level was, if the protocol was accepted.
fn try_protocol(seed: u64, camera: &mut Camera) -> Result<Option<Varied>, String> {
    let Written {
        protocol, varied, ..
    } = write(seed, Spelling::Plain);
    let blame = |cause: String| format!("seed {seed}: {cause}\n{protocol}");

    let session = simulate(&protocol);
    check_spellings(seed, session.as_ref()).map_err(blame)?;
    let Some(session) = session else {
        return Ok(None);
    };
    check_session(seed, &session, varied, camera).map_err(blame)?;
    Ok(Some(varied))
}

#[test]
fn what_is_accepted_is_shown_as_it_is_recorded_however_it_is_spelt() {
    let seeds = (0..PROTOCOLS).into_par_iter().with_min_len(250);
    let outcomes: Vec<_> = seeds
        .map_init(Camera::new, |camera, seed| {
            try_protocol(seed.into(), camera)
        })
        .collect();
    let (accepted, failures): (Vec<_>, Vec<_>) = outcomes.into_iter().partition_result();
    assert!(
        failures.is_empty(),
        "{} fail, such as:\n{}",
        failures.len(),
        failures.iter().take(3).join("\n")
    );

    // Each kind of level has about 400 protocols, and neither all nor none of them are fit to show.
    let by_level = accepted.iter().flatten().counts();
    assert!(
        by_level.len() == 5 && by_level.values().all(|count| (120..350).contains(count)),
        "{by_level:?}"
    );
}
