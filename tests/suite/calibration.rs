//! Curves from readings, and imports.

use crate::lab::Lab;
use crate::{assert_near, assert_says, draws};
use fechner::base::random::normal;
use fechner::record::calibration::{Calibration, Reading, Source};
use fechner::rig::calibration::Curve;
use fechner::rig::calibration::pass::Pass;
use itertools::Itertools;
use rayon::prelude::*;

/// A display that no power law fits, from 0.3 to 180.3 cd/m2.
pub fn s_shaped(level: f64) -> f64 {
    0.3 + 180.0 * level.powf(2.6) / (level.powf(2.6) + 0.9 * (1.0 - level).powf(1.5))
}

/// As a share of the range.
pub fn worst_error(calibration: &Calibration) -> f64 {
    assert_eq!(calibration.luminance.len(), 256);
    (0..)
        .zip(&calibration.luminance)
        .map(|(code, luminance)| (luminance - s_shaped(f64::from(code) / 255.0)).abs() / 180.0)
        .fold(0.0, f64::max)
}

#[test]
fn eighty_noisy_readings_give_half_a_percent_for_95_of_100_seeds() {
    let passed = (0..100).into_par_iter().filter(|&seed| {
        let (pass, mut readings, mut draws) = (Pass::new(false), Vec::new(), draws(seed));
        while let Some(level) = pass.next(&readings) {
            readings.push(Reading {
                level,
                luminance: s_shaped(level) * (1.0 + 0.003 * normal(&mut draws)),
            });
        }
        assert!(readings.len() <= 80 && readings[0].level == 1.0);
        let curve = Curve::of(&readings).unwrap();
        worst_error(&Calibration::from_curve(
            &curve,
            readings,
            Calibration::nominal().geometry,
            8,
            Source::Table,
            String::new(),
        )) < 0.005
    });
    assert!(passed.count() >= 95);
}

fn import(table: &str, options: &str) -> Result<(Calibration, String), String> {
    let lab = Lab::new();
    lab.write("table", table);
    match lab.try_run(&format!(
        "calibrate --from table --out c.json --width 53cm --distance 1.8m {options}"
    )) {
        (0, summary, _) => Ok((serde_json::from_str(&lab.read("c.json")).unwrap(), summary)),
        (2, _, message) => Err(message),
        other => panic!("{other:?}"),
    }
}

fn table(step: usize, row: impl Fn(u32, f64) -> String) -> String {
    (0..=255)
        .step_by(step)
        .map(|code| row(code, s_shaped(f64::from(code) / 255.0)))
        .join("\n")
}

#[test]
fn tables_import_on_any_scale_and_in_spite_of_an_outlier() {
    let grey = |code: u32| f64::from(code) / 2.55;
    let psychopy = format!(
        r#"{{"new": {{"calibDate": 2, "gamma": NaN, "levelsPre": [{}], "lumsPre": [[{}]]}}, "old": {{"calibDate": 1, "levelsPre": [0, 255], "lumsPre": [[1, 2]]}}}}"#,
        table(5, |code, _| code.to_string()).replace('\n', ","),
        table(5, |_, light| light.to_string()).replace('\n', ",")
    );
    let argyll = format!(
        "CTI3\nLUMINANCE_XYZ_CDM2 \"170 180.3 190\"\nBEGIN_DATA_FORMAT\nRGB_R RGB_G RGB_B XYZ_Y\nEND_DATA_FORMAT\nBEGIN_DATA\n{}\nEND_DATA",
        table(5, |code, light| format!(
            "{0} {0} {0} {1}",
            grey(code),
            light / 1.803
        ))
    );
    let tables = [
        (
            table(5, |code, light| {
                format!("{code}\t{}", if code == 120 { 3.0 * light } else { light })
            }),
            "",
        ),
        (
            format!(
                "Lab 2\nLevel;Luminance (cd/m2)\n{}",
                table(5, |code, light| format!(
                    "{:.6};{light:.4}",
                    f64::from(code) / 127.5 - 1.0
                )
                .replace('.', ","))
            ),
            "",
        ),
        (
            table(5, |code, light| {
                format!("{},{light}", grey(code).min(100.0))
            }),
            "--level-scale 0..100",
        ),
        (
            table(5, |code, light| {
                format!(
                    "{code},{}",
                    [0.2, 0.7, 0.1]
                        .map(|share| (0.3 + share * (light - 0.3)).to_string())
                        .join(",")
                )
            }),
            "--sum-channels",
        ),
        (psychopy, ""),
        (argyll, ""),
    ];
    for (text, options) in tables {
        let (calibration, _) = import(&text, options).unwrap();
        assert!(worst_error(&calibration) < 0.002, "{text}");
        assert_near(calibration.geometry.pixels_per_degree(), 113.81, 0.01);
        assert!(
            options.is_empty()
                || import(&text, "")
                    .unwrap_err()
                    .contains(options.split(' ').next().unwrap())
        );
    }
}

#[test]
fn faults_of_a_display_are_flagged() {
    let flagged = |step, luminance: &dyn Fn(f64) -> f64| {
        import(
            &table(step, |code, _| format!("{code},{}", luminance(code.into()))),
            "",
        )
        .unwrap()
        .1
    };
    let power = |code: f64| 0.1 + 100.0 * (code / 255.0).powf(2.2);
    assert!(!flagged(5, &power).contains("Warning"));
    assert_says(&flagged(5, &power), &["gamma is 2.20"]);
    assert_says(&flagged(5, &|code| power(code.min(225.0))), &["Flat top"]);
    assert_says(&flagged(5, &|code| power(code) + 2.0), &["Raised black"]);
    assert_says(
        &flagged(1, &|code| {
            power(if code > 99.0 { code - 1.0 } else { code })
        }),
        &["100 (repeated)"],
    );
    assert_says(
        &flagged(5, &|code| power(code) - (code - 235.0).max(0.0) * 1.4),
        &["Not monotone"],
    );
    let drifting = (0..4)
        .map(|round| {
            table(15, |code, light| {
                format!("{code},{}", light * (1.0 + 0.01 * f64::from(round)))
            })
        })
        .join("\n");
    assert_says(&import(&drifting, "").unwrap().1, &["Drift"]);
}

#[test]
fn unusable_readings_are_refused_for_their_true_reason() {
    let cases = [
        ("0,1\n128,20\n255,100".into(), "only 3 levels"),
        (table(15, |code, _| format!("{code},50")), "does not rise"),
        (
            table(15, |code, light| {
                format!("{code},{}", if code == 30 { -1.0 } else { light })
            }),
            "negative",
        ),
        (
            format!(
                "level,luminance fL\n{}",
                table(15, |code, light| format!("{code},{light}"))
            ),
            "not in cd/m2",
        ),
        ("CAL\nBEGIN_DATA\nEND_DATA".into(), "no readings"),
    ];
    cases.iter().for_each(|(text, reason): &(String, _)| {
        assert_says(&import(text, "").unwrap_err(), &["table", reason])
    });
}

#[test]
fn a_typed_slip_is_queried() {
    let readings = [(1.0, 100.0), (0.4, 14.0), (0.6, 33.0)]
        .map(|(level, luminance)| Reading { level, luminance });
    assert_eq!(
        [22.0, 220.0, 2.2].map(|typed| Pass::doubt(&readings, 0.5, typed).is_some()),
        [false, true, true]
    );
}
