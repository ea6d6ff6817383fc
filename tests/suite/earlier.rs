//! Sessions that the first release stored, against what that release made of them.
//! tests/data/earlier/record says how they were made.

use crate::assert_says;
use crate::lab::{Lab, Row, project, rows};
use serde_json::Value;

/// A folder that holds the whole record.
pub fn unpack(lab: &Lab) {
    let archive = project("tests/data/earlier/format-1.tar.xz");
    let status = lab
        .program("tar")
        .args(["--no-same-owner", "-xf"])
        .arg(archive)
        .status();
    assert!(status.unwrap().success());
}

fn record() -> Lab {
    let lab = Lab::new();
    unpack(&lab);
    lab
}

/// The files with this ending, without it.
fn stems(lab: &Lab, folders: &[&str], ending: &str) -> Vec<String> {
    let mut stems = Vec::new();
    for folder in folders {
        for entry in std::fs::read_dir(lab.path(folder)).unwrap() {
            let name = entry.unwrap().file_name().into_string().unwrap();
            if let Some(stem) = name.strip_suffix(ending) {
                stems.push(format!("{folder}/{stem}"));
            }
        }
    }
    stems.sort();
    stems
}

/// The columns that are now right, where the first release was wrong or its model observer saw otherwise.
const MENDED: &[(&str, &[&str])] = &[
    // Its level was a drawn phase.
    ("whole/random-phase", &["level"]),
    (
        "half/random-phase",
        &["level", "response", "correct", "key"],
    ),
    // The new trials have the level and the contrast that were shown.
    ("half/duration-staircase", &["level"]),
    ("half/shadowed-level", &["contrast"]),
    // The model observer now sees the edges of discs as the screen has them.
    ("half/disc-identification", &["response", "correct", "key"]),
];

/// Later releases may add columns.
fn assert_same_rows(now: &[Row], then: &[Row], name: &str) {
    let mended = MENDED
        .iter()
        .find(|(known, _)| *known == name)
        .map_or(&[][..], |(_, columns)| columns);
    assert_eq!(now.len(), then.len(), "{name}");
    for (now, then) in now.iter().zip(then) {
        for (column, cell) in then
            .iter()
            .filter(|(column, _)| !mended.contains(&column.as_str()))
        {
            assert_eq!(
                &now[column], cell,
                "{column} of {name}, trial {}",
                then["trial"]
            );
        }
    }
}

/// Later releases may add keys.
fn holds(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => then
            .iter()
            .all(|(key, then)| now.get(key).is_some_and(|now| holds(now, then))),
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| holds(now, then))
        }
        (Value::Number(now), Value::Number(then)) => {
            let (now, then) = (now.as_f64().unwrap(), then.as_f64().unwrap());
            (now - then).abs() <= 1e-5 * then.abs().max(1.0)
        }
        _ => now == then,
    }
}

#[test]
fn every_session_exports_as_it_did() {
    let lab = record();
    let names = stems(&lab, &[".", "whole"], ".csv");
    assert_eq!(names.len(), 36);

    for name in names {
        assert_same_rows(
            &lab.trials(&name),
            &rows(&lab.read(&format!("{name}.csv"))),
            &name,
        );
    }
}

#[test]
fn every_session_fits_as_it_did() {
    let lab = record();
    let names = stems(&lab, &[".", "whole"], ".json");
    assert_eq!(names.len(), 36);

    for name in names.iter().filter(|name| *name != "whole/random-phase") {
        let then: Value = serde_json::from_str(&lab.read(&format!("{name}.json"))).unwrap();
        let now = lab.fits(&format!("{name} --samples 40"));
        for fit in then["fits"].as_array().unwrap() {
            assert!(
                now.iter().any(|now| holds(now, fit)),
                "{name} no longer gives {fit}"
            );
        }
    }
}

#[test]
fn a_drawn_factor_that_was_taken_for_the_level_is_one_no_longer() {
    let lab = record();
    assert!(
        lab.trials("whole/random-phase")
            .iter()
            .all(|row| row["level"] == row["contrast"])
    );
    assert_eq!(lab.fits("whole/random-phase --samples 0").len(), 1);
}

#[test]
fn sessions_of_both_formats_are_pooled_only_if_they_showed_the_same() {
    let lab = record();
    let old = fechner::record::read::read_header(&lab.path("whole/demo")).unwrap();
    lab.write("old.json", serde_json::to_string(&old.calibration).unwrap());

    let notes = |name: &str, protocol: &str| {
        lab.run(&format!(
            "simulate {protocol} --calibration old.json --data new-{name}"
        ));
        lab.run(&format!("fit whole/{name} new-{name} --samples 0"))
    };
    assert!(!notes("gabor-staircase", "gabor-staircase").contains("analysed apart"));
    for name in ["named-constant", "noise-over-two-phases"] {
        let protocol = project(&format!("tests/data/faults/{name}.json"));
        assert_says(
            &notes(name, protocol.to_str().unwrap()),
            &["analysed apart"],
        );
    }
}

#[test]
fn every_stored_frame_replays_within_one_code() {
    let lab = record();
    let frames = stems(&lab, &["whole"], ".png");
    assert_eq!(frames.len(), 72);

    for name in frames {
        let [session, trial, frame] = name.split('_').collect::<Vec<_>>()[..] else {
            panic!("{name} is no frame's name");
        };
        lab.run(&format!(
            "replay {session} --trial {trial} --frame {frame} --out now.png"
        ));

        let (now, then) = (lab.picture("now.png"), lab.picture(&format!("{name}.png")));
        let codes = now.as_flattened().iter().zip(then.as_flattened());
        let worst = codes.map(|(now, then)| now.abs_diff(*then)).max().unwrap();
        assert!(worst <= 1, "{name} is off by {worst} codes");
    }
}

#[test]
fn every_half_finished_session_resumes_as_it_did() {
    let lab = record();
    let names = stems(&lab, &["half"], ".csv");
    assert_eq!(names.len(), 33);

    for name in names {
        lab.run(&format!("resume {name}"));
        assert_same_rows(
            &lab.trials(&name),
            &rows(&lab.read(&format!("{name}.csv"))),
            &name,
        );
    }
}

#[test]
fn an_observer_in_mid_course_keeps_their_place() {
    let lab = record();
    lab.calibrate(200.0, 180.0);
    let study = project("tests/data/earlier/course.json");

    let (_, _, said) = lab.try_run(&format!(
        "run {} --observer AB --data course",
        study.display()
    ));
    assert_says(
        &said,
        &["resume course/AB_course_002", "session 2 of 3, later"],
    );
}
