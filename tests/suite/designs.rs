//! Designs of users' own, and what `fit` must keep apart or bring together in them.

use crate::lab::{Lab, number};
use crate::{assert_near, assert_says};
use itertools::Itertools;
use serde_json::Value;

const ONE_INTERVAL: &str = r#"{"show": "a", "for": "$d"}, {"ask": "side"}"#;
const SIDES: &str = r#"[{"side": "left"}, {"side": "right"}]"#;

/// Writes and simulates a protocol with two stimuli, `a` and `b`, and the factors `c`, `tilt` and `d`.
fn simulate(lab: &Lab, phases: &str, blocks: &str, options: &str) {
    let text = format!(
        r#"{{"format": 1, "background": "50 cd/m2", "values": {{"c": 0.1, "tilt": "0 deg", "d": "100 ms", "side": "left", "present": "yes"}},
        "groups": [{{"arm": "one"}}, {{"arm": "two"}}],
        "stimuli": {{"a": {{"contrast": "$c", "layers": [{{"type": "gabor", "frequency": "2 c/deg", "sigma": "20 px", "orientation": "$tilt"}}]}}, "b": {{"like": "a"}}}},
        "questions": {{"side": {{"type": "choice", "choices": ["left", "right"], "answer": "$side"}}, "lean": {{"type": "choice", "choices": ["left", "right"]}},
            "seen": {{"type": "detection", "choices": ["yes", "no"], "answer": "$present"}}}},
        "trials": {{"t": [{phases}]}}, "blocks": [{blocks}]}}"#
    );
    lab.write("p.json", text);
    lab.run(&format!("simulate p.json --seed 1 {options}"));
}

fn conditions(fits: &[Value]) -> Vec<&str> {
    fits.iter()
        .map(|fit| fit["condition"].as_str().unwrap())
        .collect()
}

fn levels(name: &str, more: &str) -> String {
    format!(
        r#"{{"name": "{name}", "conditions": {{"c": [0.005, 0.01, 0.02, 0.04]{more}}}, "random": {SIDES}, "repeats": 40}}"#
    )
}

#[test]
fn blocks_groups_and_edited_factors_are_kept_apart() {
    let lab = Lab::new();
    simulate(
        &lab,
        ONE_INTERVAL,
        &format!("{}, {}", levels("left-eye", ""), levels("right-eye", "")),
        "--observers 2",
    );
    let by_block = [
        "arm one, block left-eye",
        "arm one, block right-eye",
        "arm two, block left-eye",
        "arm two, block right-eye",
    ];
    assert_eq!(conditions(&lab.fits("data --model psychometric")), by_block);
    assert_eq!(
        conditions(&lab.fits("data --model psychometric --pool-blocks")),
        ["arm one", "arm two"]
    );
    assert_eq!(
        lab.trials("data")
            .iter()
            .map(|row| &row["factor_arm"])
            .dedup()
            .collect_vec(),
        ["one", "two"]
    );
    for tilt in ["45", "2"] {
        simulate(
            &lab,
            ONE_INTERVAL,
            &levels("b", &format!(r#", "tilt": "{tilt} deg""#)),
            "--data edited",
        );
    }
    assert_says(&lab.run("fit edited"), &["analysed apart"]);
}

#[test]
fn pooling_over_a_random_factor_is_said() {
    let lab = Lab::new();
    simulate(
        &lab,
        ONE_INTERVAL,
        &levels("b", "").replace(
            SIDES,
            r#"{"side": ["left", "right"], "d": ["50 ms", "400 ms"]}"#,
        ),
        "",
    );
    assert_says(&lab.run("fit data"), &["drawn at random: d."]);
}

#[test]
fn two_intervals_give_one_function_a_stimulus() {
    let (lab, c) = (Lab::new(), r#""c": [0.005, 0.01, 0.02]"#);
    let rows = format!(
        r#"[{{"side": "left", "x": ["a", "b"], "y": "blank", {c}}}, {{"side": "right", "x": "blank", "y": ["a", "b"], {c}}}]"#
    );
    let phases =
        r#"{"show": "$x", "for": "100 ms"}, {"show": "$y", "for": "100 ms"}, {"ask": "side"}"#;
    simulate(
        &lab,
        phases,
        &format!(r#"{{"name": "b", "conditions": {rows}, "repeats": 10}}"#),
        "",
    );
    assert_eq!(
        conditions(&lab.fits("data --model psychometric")),
        ["arm one, a", "arm one, b"]
    );
}

#[test]
fn durations_are_fitted_as_they_were_shown() {
    let lab = Lab::new();
    let block = format!(
        r#"{{"name": "b", "conditions": {{"d": ["15 ms", "30 ms", "55 ms", "70 ms"]}}, "random": {SIDES}, "repeats": 5}}"#
    );
    simulate(&lab, ONE_INTERVAL, &block, "");
    lab.trials("data")
        .iter()
        .for_each(|row| assert_near(number(row, "level"), number(row, "duration_ms"), 0.01));
    for (wrong, cause) in [
        ("9 ms", "too far from a whole number"),
        ("36 ms", "round to the same number of frames"),
        ("2 frames", "present the same thing"),
    ] {
        lab.write("wrong.json", lab.read("p.json").replace("15 ms", wrong));
        assert_says(&lab.refusal("check wrong.json"), &[cause]);
    }
}

#[test]
fn a_signed_level_gives_a_point_of_subjective_equality() {
    let (lab, block) = (
        Lab::new(),
        r#"{"name": "b", "conditions": {"tilt": ["-4 deg", "-2 deg", "0 deg", "2 deg", "4 deg"]}, "repeats": 200}"#,
    );
    simulate(
        &lab,
        &ONE_INTERVAL.replace("side", "lean"),
        block,
        "--set threshold=0.7",
    );
    let fit = &lab.fits("data --model psychometric")[0];
    assert_eq!(fit["counted_answer"], "right");
    assert_near(fit["threshold"].as_f64().unwrap(), 0.7, 0.25);
}

#[test]
fn each_condition_is_set_against_its_own_catch_trials() {
    let block = |time: u32| {
        let rows = format!(
            r#"[{{"s": "a", "present": "yes", "tilt": ["0 deg", "9 deg"], "d": "{time} ms"}}, {{"s": "blank", "present": "no", "d": "{time} ms"}}]"#
        );
        format!(r#"{{"name": "b{time}", "conditions": {rows}, "repeats": 43}}"#)
    };
    let lab = Lab::new();
    simulate(
        &lab,
        r#"{"show": "$s", "for": "$d"}, {"ask": "seen"}"#,
        &format!("{}, {}", block(100), block(200)),
        "",
    );
    let (rows, fits) = (lab.trials("data"), lab.fits("data --model detection"));
    assert_eq!(fits.len(), 4);
    for fit in &fits {
        let is_alarm = |row: &&crate::lab::Row| {
            fit["condition"]
                .as_str()
                .unwrap()
                .contains(&row["factor_d"])
                && row["answer"] == "no"
                && row["response"] == "yes"
        };
        assert_near(
            fit["false_alarms"][0].as_f64().unwrap(),
            rows.iter().filter(is_alarm).count() as f64 / 43.0,
            1e-12,
        );
    }
}

#[test]
fn a_steep_fit_keeps_an_honest_interval() {
    let lab = Lab::new();
    simulate(
        &lab,
        ONE_INTERVAL,
        &levels("b", ""),
        "--observers 200 --set threshold=0.012",
    );
    let holds = |fit: &&Value| {
        let end = |key: &str| {
            fit["intervals"]["63% point"][key]
                .as_f64()
                .unwrap_or(f64::NAN)
        };
        (end("low")..=end("high")).contains(&0.012)
    };
    assert!(
        (180..=198).contains(
            &lab.fits("data --model psychometric --samples 0")
                .iter()
                .filter(holds)
                .count()
        )
    );
}
