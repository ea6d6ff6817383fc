//! Exports, by their standards' own rules.

use crate::lab::{Lab, rows};
use crate::{assert_near, assert_says, template};
use itertools::Itertools;
use serde_json::Value;

fn lab_with_sessions() -> Lab {
    let lab = Lab::new();
    lab.write(
        "odd.json",
        template("demo")
            .replace("\"bs\"", "\"8:12\"")
            .replace("\"sb\"", "\"=SUM(1,\\\"2\\\")\""),
    );
    ["odd.json --observers 2", "detection-in-noise", "adjustment"]
        .iter()
        .for_each(|what| drop(lab.run(&format!("simulate {what} --seed 1"))));
    lab
}

#[test]
fn bids_passes_the_official_validator() {
    let lab = lab_with_sessions();
    lab.run("export data --format bids --out bids");
    let validated = lab
        .program("bids-validator-deno")
        .arg("bids")
        .output()
        .expect("scripts/test installs the validator");
    assert!(
        validated.status.success(),
        "{}{}",
        String::from_utf8_lossy(&validated.stdout),
        String::from_utf8_lossy(&validated.stderr)
    );
    let events = lab.read("bids/sub-sim02/ses-01/beh/sub-sim02_ses-01_task-odd_events.tsv");
    assert_eq!(events.lines().count(), 41);
    assert_near(
        events
            .lines()
            .nth(1)
            .unwrap()
            .split('\t')
            .nth(1)
            .unwrap()
            .parse()
            .unwrap(),
        0.4,
        1e-6,
    );
}

#[test]
fn psych_ds_lists_exactly_the_columns_of_its_files() {
    let lab = lab_with_sessions();
    lab.run("export data --format psych-ds --out set");
    let description: Value =
        serde_json::from_str(&lab.read("set/dataset_description.json")).unwrap();
    assert!(
        description["@type"] == "Dataset"
            && description["name"].is_string()
            && description["description"].is_string()
    );
    let listed = description["variableMeasured"]
        .as_array()
        .unwrap()
        .iter()
        .map(|variable| variable["name"].as_str().unwrap())
        .sorted()
        .collect_vec();
    let files = std::fs::read_dir(lab.path("set/data"))
        .unwrap()
        .map(|file| file.unwrap().file_name().into_string().unwrap())
        .sorted()
        .collect_vec();
    assert_eq!(
        files,
        [
            "sim01_session-1",
            "sim01_session-2",
            "sim01_session-3",
            "sim02_session-1"
        ]
        .map(|name| format!("subject-{name}_data.csv"))
    );
    files.iter().for_each(|file| {
        assert_eq!(
            rows(&lab.read(&format!("set/data/{file}")))[0]
                .keys()
                .sorted()
                .collect_vec(),
            listed
        )
    });
}

#[test]
fn names_stay_text_in_a_spreadsheet_and_in_csv() {
    let lab = lab_with_sessions();
    lab.run("export data --format spreadsheet --out trials.xlsx");
    let part = |name: &str| {
        String::from_utf8(
            lab.program("unzip")
                .args(["-p", "trials.xlsx", name])
                .output()
                .unwrap()
                .stdout,
        )
        .unwrap()
    };
    assert_says(
        &part("xl/sharedStrings.xml"),
        &["<t>8:12</t>", "<t>=SUM(1,"],
    );
    assert!(
        part("xl/worksheets/sheet1.xml").contains("<v>0.4</v>")
            && !part("xl/worksheets/sheet1.xml").contains("<f>")
    );
    let stimuli = lab
        .trials("data/sim02_odd_001")
        .into_iter()
        .map(|row| row["stimulus"].clone())
        .unique()
        .sorted()
        .collect_vec();
    assert_eq!(stimuli, ["'=SUM(1,\"2\")", "8:12", "bb", "ss"]);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let lab = lab_with_sessions();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = lab.command("export data").stdout(writer).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}
