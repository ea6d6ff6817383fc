//! From simulated sessions to findings, and the report in a real browser.

use crate::lab::Lab;
use crate::{assert_near, assert_says, numbers, template};
use fechner::fit::statistics::mean;
use itertools::Itertools;
use serde_json::Value;

fn all<'a>(fits: &'a [Value], wanted: &[(&str, &str)]) -> Vec<&'a Value> {
    fits.iter()
        .filter(|fit| wanted.iter().all(|(key, value)| fit[key] == *value))
        .collect()
}

fn average(fits: &[&Value], value: impl Fn(&Value) -> &Value) -> f64 {
    mean(
        &fits
            .iter()
            .map(|fit| value(fit).as_f64().unwrap())
            .collect_vec(),
    )
}

#[test]
fn the_confusion_matrix_counts_the_trials_practice_aside() {
    let lab = Lab::new();
    lab.run("simulate disc-identification --seed 1");
    let (rows, fit) = (
        lab.trials("data"),
        &lab.fits("data data/sim01_disc-identification_001 --model confusion")[0],
    );
    let tally = rows
        .iter()
        .filter(|row| row["practice"] == "false")
        .counts_by(|row| (row["stimulus"].as_str(), row["response"].as_str()));
    for ((i, stimulus), (j, response)) in itertools::iproduct!(
        ["bb", "bs", "sb", "ss"].into_iter().enumerate(),
        ["bb", "bs", "sb", "ss"].into_iter().enumerate()
    ) {
        assert_eq!(
            fit["counts"][i][j],
            *tally.get(&(stimulus, response)).unwrap_or(&0) as f64
        );
    }
    // The model observer confuses the centres, which differ least, more than the discs.
    assert!(tally[&("bb", "bs")] > tally.get(&("bb", "ss")).copied().unwrap_or(0));
}

#[test]
fn the_spectrogram_study_goes_from_ratings_to_predicted_confusions() {
    let lab = Lab::new();
    lab.run("simulate spectrogram-study --observers 3 --seed 1 --set weights=0.2,0.3,0.1,0.4 --set sensitivity=7");
    let fits = lab.fits("data --samples 100");
    let physical = all(
        &fits,
        &[("variant", "physical"), ("condition", "identification")],
    );
    assert_near(average(&physical, |fit| &fit["sensitivity"]), 7.0, 0.3);
    [0.2, 0.3, 0.1, 0.4]
        .iter()
        .enumerate()
        .for_each(|(k, planted)| {
            assert_near(average(&physical, |fit| &fit["weights"][k]), *planted, 0.04)
        });
    assert_eq!(
        all(&fits, &[("model", "indscal")])
            .iter()
            .map(|fit| &fit["dimensions"])
            .collect_vec(),
        [1, 2, 3, 4]
    );
    let [fixed, free] = ["A", "D"].map(|variant| {
        all(
            &fits,
            &[("variant", variant), ("condition", "identification")],
        )
    });
    assert!(
        free.len() == 3
            && average(&free, |fit| &fit["r2_errors"])
                > average(&fixed, |fit| &fit["r2_errors"]) + 0.05
    );
    let partial = all(&fits, &[("variant", "D"), ("condition", "partial 2")]);
    assert_near(
        numbers(&partial[0]["optimal_weights"]).iter().sum(),
        1.0,
        1e-9,
    );
    let staged = all(&fits, &[("model", "detection")]);
    assert_eq!(staged.len(), 9);
    (0..5).for_each(|stage| {
        assert_near(
            average(&staged, |fit| &fit["d_prime"][stage]),
            1.5 * (stage + 1) as f64 / 5.0,
            0.2,
        )
    });
}

#[test]
fn the_disc_study_recovers_the_matched_filter() {
    let lab = Lab::new();
    lab.run("simulate disc-study --seed 1 --set threshold_noise=0.005");
    let fits = lab.fits("data --samples 100");
    let filters = all(&fits, &[("model", "matched-filter")]);
    assert_eq!(
        filters.iter().map(|fit| &fit["condition"]).collect_vec(),
        ["pre-test", "post-test"]
    );
    for (index, slope) in [0.1646, 0.0165, -0.0767, -0.1086].into_iter().enumerate() {
        assert_near(average(&filters, |fit| &fit["slopes"][index]), slope, 0.01);
        assert_near(
            average(&filters, |fit| &fit["predicted"][index]),
            slope,
            1e-4,
        );
    }
    assert_near(
        average(
            &all(&fits, &[("model", "threshold-change")]),
            |fit| &fit["ratio"],
        ),
        1.0,
        0.002,
    );
    assert_eq!(
        (
            all(&fits, &[("model", "grt")]).len(),
            all(&fits, &[("model", "learning")]).len()
        ),
        (12, 1)
    );
}

#[test]
fn everyday_paradigms_recover_what_was_planted() {
    let lab = Lab::new();
    lab.run("simulate contrast-sensitivity --observers 12 --seed 1 --data csf");
    let fits = lab.fits("csf --samples 0");
    for cycles in [0.5f64, 2.0, 8.0] {
        let own = all(
            &fits,
            &[
                ("model", "psychometric"),
                ("condition", &format!("frequency {cycles} c/deg")),
            ],
        );
        assert_near(
            average(&own, |fit| &fit["procedure_threshold"])
                / (0.006 * 10f64.powf(0.15 * (cycles / 3.0).log2().powi(2))),
            1.0,
            0.15,
        );
    }
    lab.run(
        "simulate constant-stimuli --observers 20 --seed 1 --data constant --set threshold=0.012",
    );
    let fits = lab.fits("constant --samples 0");
    assert_near(
        average(
            &all(&fits, &[("model", "psychometric")]),
            |fit| &fit["threshold"],
        ),
        0.012 * 2f64.ln().powf(1.0 / 3.5),
        0.0004,
    );
    assert_eq!(fits[0]["model"], "recovery");
    lab.run(
        "simulate detection-in-noise --observers 20 --seed 1 --data yes-no --set criterion=0.3",
    );
    let fits = lab.fits("yes-no --samples 0 --model detection");
    for (pointer, planted, tolerance) in [
        ("/d_prime/0", 1.5, 0.15),
        ("/criterion/0", 0.3, 0.07),
        ("/roc_area", 0.85, 0.03),
    ] {
        assert_near(
            average(&all(&fits, &[]), |fit| fit.pointer(pointer).unwrap()),
            planted,
            tolerance,
        );
    }
}

#[test]
fn different_stimuli_and_different_blocks_are_not_pooled() {
    let lab = Lab::new();
    for radius in ["0.9 deg", "1.2 deg"] {
        lab.write("p.json", template("demo").replace("0.9 deg", radius));
        lab.run("simulate p.json");
    }
    assert_says(
        &lab.run("fit data --samples 0"),
        &["analysed apart", "p (version 2), sim02"],
    );
    let block = |time: &str| {
        format!(
            r#"{{"name": "{time}", "conditions": {{"stimulus": ["bb", "bs", "sb", "ss"], "time": "{time} ms"}}, "repeats": 3}}"#
        )
    };
    let text = template("demo").replace("\"400 ms\", \"listen\"", "\"$time\", \"listen\"");
    lab.write(
        "q.json",
        format!(
            "{}\"blocks\": [{}, {}]}}",
            &text[..text.find("\"blocks\"").unwrap()],
            block("100"),
            block("200")
        ),
    );
    lab.run("simulate q.json --data blocks");
    assert_eq!(
        lab.fits("blocks --model confusion")
            .iter()
            .map(|fit| &fit["condition"])
            .collect_vec(),
        ["time 100 ms", "time 200 ms"]
    );
}

#[test]
fn pilots_are_left_out_and_a_one_trial_session_gives_a_message() {
    let (lab, journal) = (Lab::new(), "data/sim01_demo_001/session.jsonl");
    lab.run("simulate demo");
    lab.write(
        journal,
        lab.read(journal)
            .replace("\"pilot\":false", "\"pilot\":true")
            .split_inclusive('\n')
            .take(3)
            .join(""),
    );
    assert_says(&lab.refusal("fit data"), &["--pilots"]);
    let summary = lab.run("fit data --pilots");
    assert!(
        summary.contains("too few trials") && !summary.contains("NaN"),
        "{summary}"
    );
}

#[cfg(unix)]
#[test]
fn a_browser_shows_the_report_offline_with_names_as_text() {
    let (lab, name) = (Lab::new(), "<img src=x onerror=document.body.remove()>");
    lab.write(
        "t.csv",
        format!("stimulus,{name},=1+1,c\n{name},30,5,5\n=1+1,4,30,6\nc,2,9,29\n"),
    );
    lab.run("fit t.csv --samples 50");
    let browse = |file: &str| {
        let mut browser =
            lab.program(std::env::var("BROWSER_PROGRAM").unwrap_or("chromium".into()));
        browser.args([
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
        ]);
        // As root, Chromium does not start with its sandbox.
        browser.args(
            (std::os::unix::fs::MetadataExt::uid(&std::fs::metadata(lab.path("t.csv")).unwrap())
                == 0)
                .then_some("--no-sandbox"),
        );
        browser
            .arg(format!("--user-data-dir={}", lab.path("profile").display()))
            .arg("--dump-dom")
            .arg(format!("file://{}", lab.path(file).display()));
        String::from_utf8(browser.output().unwrap().stdout).unwrap()
    };
    let page = browse("report/report.html");
    assert_says(
        &page,
        &[
            "<h2>Findings</h2>",
            "74.2% correct",
            "&lt;img src=x",
            "<svg",
            "<h2>Methods</h2>",
        ],
    );
    assert!(!page.contains("<img") && !page.contains("<script") && !page.contains("href=\"http"));
    let figure = browse("report/figures/001-confusions.svg");
    assert!(figure.contains(">29</text>") && !figure.contains("parsererror"));
    assert_says(
        &lab.read("report/figures/001-confusions.csv"),
        &["'=1+1,4,30,6"],
    );
}
