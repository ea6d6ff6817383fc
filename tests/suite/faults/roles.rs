//! Roles are derived or stated, and never guessed.

use super::{SESSION, example, lab_with, of_model, refusal, simulated};
use crate::lab::{Lab, number};
use crate::{assert_near, assert_says};
use itertools::Itertools;
use serde_json::{Value, json};

fn header(lab: &Lab) -> Value {
    let journal = lab.read(&format!("{SESSION}/session.jsonl"));
    serde_json::from_str::<Value>(journal.lines().next().unwrap()).unwrap()["session"].take()
}

#[test]
fn a_named_constant_gives_the_record_of_the_literal() {
    let named = example("named-constant");
    let mut literal = named.clone();
    literal["stimuli"]["cross"]["layers"][0]["size"][0] = json!("0.3 deg");

    let rows = simulated(&named).trials("data");
    assert_eq!(rows, simulated(&literal).trials("data"));
    assert_eq!([&rows[0]["stimulus"], &rows[0]["contrast"]], ["g", "0.02"]);
    // The stimulus lasts 100 ms, and the model then takes 300.
    assert_near(number(&rows[0], "rt_ms"), 400.0, 0.01);
}

#[test]
fn a_target_is_judged_and_its_mask_is_not() {
    let lab = simulated(&example("masked-target"));
    for row in lab.trials("data") {
        assert_eq!(
            row["stimulus"],
            if row["answer"] == "left" { "L" } else { "R" }
        );
        assert_near(number(&row, "duration_ms"), 50.0, 0.01);
    }

    let roles = &header(&lab)["design"]["roles"]["trials"]["left"];
    assert_eq!([&roles["onset"], &roles["first_watched"]], [1, 1]);
    assert_says(&lab.run("check p.json"), &["Judged: L. Onset: phase 2"]);
}

#[test]
fn where_the_judged_stimulus_is_unclear_the_author_says() {
    let mut protocol = example("masked-target");
    protocol["trials"].as_object_mut().unwrap().remove("right");
    protocol["blocks"][0] = json!({"name": "b", "conditions": {"lean": "left"}});
    assert_says(&refusal(&protocol), &["onset"]);

    protocol["trials"]["left"][1]["onset"] = json!(true);
    assert_eq!(simulated(&protocol).trials("data")[0]["stimulus"], "L");

    protocol["trials"]["left"][1] = json!({"show": "L", "for": "50 ms"});
    protocol["trials"]["left"][2]["show"] = json!({"stimulus": "mask", "judged": true});
    assert_eq!(simulated(&protocol).trials("data")[0]["stimulus"], "mask");
}

#[test]
fn a_drawn_factor_is_the_level_only_if_it_is_named() {
    let mut protocol = example("random-phase");
    let lab = simulated(&protocol);
    assert!(
        lab.trials("data")
            .iter()
            .all(|row| row["level"] == row["contrast"])
    );
    assert_eq!(of_model(&lab, "psychometric").len(), 1);

    protocol["blocks"][0]["level"] = json!("phase");
    let lab = simulated(&protocol);
    assert!(
        lab.trials("data")
            .iter()
            .all(|row| format!("{} deg", row["level"]) == row["factor_phase"])
    );
    assert_eq!(of_model(&lab, "psychometric").len(), 5);
}

#[test]
fn jittered_letters_keep_their_confusion_matrix() {
    let letter = |text| json!({"contrast": -0.5, "layers": [{"type": "letter", "text": text, "height": "1 deg"}]});
    let lab = simulated(&json!({
        "format": 1, "background": "50 cd/m2",
        "stimuli": {"A": letter("A"), "B": letter("B"), "C": letter("C")},
        "questions": {"which": {"type": "choice", "choices": ["A", "B", "C"], "answer": "$letter"}},
        "trials": {"t": [{"show": {"stimulus": "$letter", "at": ["$x", "0 deg"]}, "for": "100 ms"}, {"ask": "which"}]},
        "blocks": [{"name": "b", "conditions": {"letter": ["A", "B", "C"]}, "random": {"x": ["-1 deg", "0 deg", "0.5 deg", "1 deg"]}, "repeats": 20}],
    }));
    let matrices = of_model(&lab, "confusion");
    assert!(matrices.len() == 1 && matrices[0]["trials"] == 60.0);
}

#[test]
fn two_factors_that_could_be_the_level_are_asked_about() {
    let mut protocol = example("random-phase");
    protocol["blocks"][0]["conditions"] =
        json!({"contrast": [0.01, 0.02, 0.04], "f": ["1 c/deg", "2 c/deg", "4 c/deg"]});
    protocol["stimuli"]["g"]["layers"][0]["frequency"] = json!("$f");
    assert_eq!(of_model(&simulated(&protocol), "psychometric").len(), 3);

    protocol["stimuli"]["g"]["contrast"] = json!(0.1);
    protocol["stimuli"]["g"]["layers"][0]["weight"] = json!("$contrast");
    assert_says(
        &refusal(&protocol),
        &["either `contrast` or `f`", "\"level\""],
    );
}

#[test]
fn a_level_that_changes_nothing_is_refused() {
    let shadowed = example("shadowed-level");
    assert_says(&refusal(&shadowed), &["present the same thing"]);

    let mut constant = shadowed.clone();
    constant["blocks"][0]["procedure"] = json!("none");
    constant["blocks"][0]["conditions"] = json!({"contrast": [0.01, 0.02, 0.04]});
    assert_says(&refusal(&constant), &["contrast"]);

    let mut misspelt = constant.clone();
    misspelt["stimuli"]["g"]["with"] = json!({});
    misspelt["values"] = json!({"contrast": 0.5});
    misspelt["blocks"][0]["conditions"] = json!({"contrsat": [0.01, 0.02]});
    assert_says(&refusal(&misspelt), &["did you mean `contrast`"]);

    let mut commented = shadowed;
    commented["stimuli"]["g"]["contrast"] = json!(0.5);
    let lab = lab_with(&commented);
    lab.write(
        "p.json",
        format!("// \"$contrast\" goes here later\n{commented:#}"),
    );
    assert_says(&lab.refusal("check p.json"), &["present the same thing"]);
}

#[test]
fn only_a_contrast_is_plotted_as_sensitivity() {
    let page = |protocol: &Value| {
        let lab = simulated(protocol);
        lab.run("fit data --samples 20");
        lab.read("report/report.html")
    };
    let mut protocol = example("orientation-as-contrast");
    let of_orientation = page(&protocol);
    assert!(
        of_orientation.contains("Threshold o (deg)") && !of_orientation.contains("Sensitivity")
    );

    protocol["stimuli"]["g"]["contrast"] = json!("$o");
    protocol["stimuli"]["g"]["layers"][0]["orientation"] = json!("0 deg");
    for (key, value) in [("start", 0.5), ("min", 0.01), ("max", 0.9)] {
        protocol["procedures"]["s"][key] = json!(value);
    }
    assert_says(&page(&protocol), &["Sensitivity, 1 / threshold"]);
}

#[test]
fn a_model_observer_records_what_it_used_and_refuses_the_rest() {
    let mut protocol = example("planted-ignored");
    let lab = lab_with(&protocol);
    assert_says(
        &lab.refusal("simulate p.json --set threshold=0.05"),
        &["no use for `threshold`", "channel_threshold"],
    );
    assert!(!lab.path("data").exists());

    lab.run("simulate p.json --seed 1 --observers 12 --set channel_threshold=0.05");
    let used = &header(&lab)["simulated"];
    assert!(
        used["channel_threshold"] == 0.05 && used.get("threshold").is_none(),
        "{used}"
    );
    let found = of_model(&lab, "psychometric")
        .iter()
        .map(|fit| fit["procedure_threshold"].as_f64().unwrap())
        .sum::<f64>();
    assert_near(found / 12.0, 0.05, 0.008);

    protocol["simulation"] = json!({"rating_noise": 1});
    assert_says(
        &lab_with(&protocol).refusal("simulate p.json"),
        &["p.json:", "no use for `rating_noise`"],
    );
}

#[test]
fn simple_reactions_are_timed() {
    let lab = lab_with(&example("simple-reaction"));
    lab.run("simulate p.json --set reaction=250ms");
    let times = &of_model(&lab, "reaction-time")[0];
    assert_eq!(times["presses"], json!([20]));
    assert_near(times["median_ms"][0].as_f64().unwrap(), 250.0, 0.01);
    assert_says(&lab.run("fit data"), &["median reaction time", "250"]);
}

#[test]
fn a_morph_of_many_files_is_one_function() {
    let file = |morph: u8, face: u8| format!("{morph}-{face}.png");
    let files = (0..11).cartesian_product(0..18).collect_vec();
    let rows = files
        .iter()
        .map(|&(morph, face)| json!({"morph": morph, "file": file(morph, face)}))
        .collect_vec();
    let lab = lab_with(&json!({
        "format": 1, "background": "50 cd/m2",
        "stimuli": {"face": {"contrast": 0.5, "layers": [{"type": "image", "file": "$file", "width": "1 deg", "meaning": "contrast"}]}},
        "questions": {"who": {"type": "choice", "choices": ["a", "b"]}},
        "trials": {"t": [{"show": "face", "for": "100 ms"}, {"ask": "who"}]},
        "blocks": [{"name": "b", "conditions": rows, "level": "morph"}],
    }));
    for (morph, face) in files {
        lab.write_png(&file(morph, face), [2, 1], &[20 * morph, face], |_| {});
    }

    lab.run("simulate p.json --seed 1 --set threshold=4");
    let functions = of_model(&lab, "psychometric");
    assert_eq!(functions.len(), 1);
    assert_near(functions[0]["threshold"].as_f64().unwrap(), 4.0, 0.6);
}
