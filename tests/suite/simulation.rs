//! Protocols and procedures, run by model observers.

use crate::lab::{Lab, Row, number};
use crate::{assert_near, assert_says, draws, template};
use fechner::fit::statistics::mean;
use fechner::procedure::{Outcome, Procedure, QuestGrid, QuestPlus, Staircase, StaircaseRule};
use itertools::{Itertools, iproduct};
use rand::RngExt;

fn count(rows: &[Row], practice: bool) -> usize {
    rows.iter()
        .filter(|row| row["practice"] == practice.to_string())
        .unique_by(|row| (&row["session"], &row["trial"]))
        .count()
}

#[test]
fn the_papers_protocols_have_the_papers_trial_counts() {
    let lab = Lab::new();
    let partial = [
        "spectrogram-partial-1",
        "spectrogram-partial-2",
        "spectrogram-partial-3",
    ]
    .map(|name| (name, 230, 30));
    let others = [
        ("disc-identification", 100, 20),
        ("disc-detection", 12 * (1 + 4 + 17), 0),
        ("spectrogram-similarity", 28, 0),
        ("spectrogram-identification", 150, 0),
        ("disc-study", 4 * 264 + 10 * 100, 10 * 20),
        ("spectrogram-study", 28 + 51 * 50 + 3 * 230, 3 * 50 + 3 * 30),
    ];
    for (name, trials, practice) in others.into_iter().chain(partial) {
        lab.run(&format!("simulate {name} --seed 1 --data {name}"));
        let rows = lab.trials(name);
        assert_eq!(
            (count(&rows, false), count(&rows, true)),
            (trials, practice),
            "{name}"
        );
    }
    let discs = lab
        .trials("disc-identification")
        .into_iter()
        .filter(|row| row["practice"] == "false")
        .counts_by(|row| row["stimulus"].clone());
    assert!(discs.len() == 4 && discs.values().all(|&count| count == 25));
    let pairs = lab
        .trials("spectrogram-similarity")
        .iter()
        .map(|row| row["stimulus"].split('+').map(str::to_owned).collect_vec())
        .collect_vec();
    assert!(
        pairs
            .iter()
            .map(|pair| pair.iter().sorted().collect_vec())
            .all_unique()
    );
    assert!((7..=21).contains(&pairs.iter().filter(|pair| pair[0] < pair[1]).count()));
    assert_eq!(lab.trials("spectrogram-partial-1").len(), 260 * 5 * 2);
}

#[test]
fn q_comes_from_the_first_sessions_thresholds_throughout_the_study() {
    let lab = Lab::new();
    lab.run("simulate disc-study --seed 2");
    let rows = lab.trials("data");
    let threshold = |block: &str, f: &str| {
        let own = rows.iter().filter(|row| {
            row["session"].ends_with("001") && row["block"] == block && row["factor_f"] == f
        });
        mean(&own.map(|row| number(row, "measurement")).collect_vec())
    };
    let compounds = rows
        .iter()
        .filter(|row| row["factor_f"] == "3 c/deg" && row["factor_share"] == "-0.2")
        .collect_vec();
    assert_eq!(
        compounds
            .iter()
            .map(|row| &row["part"])
            .unique()
            .collect_vec(),
        ["pre-test", "post-test"]
    );
    compounds.iter().for_each(|row| {
        assert_near(
            number(row, "factor_q"),
            -0.2 * threshold("bessel-alone", "3 c/deg") / threshold("discs-alone", ""),
            1e-12,
        )
    });
}

fn limits_of_discs(lab: &Lab, measurements: u32, settings: &str) -> Vec<Row> {
    let text = template("disc-detection");
    let only_discs = format!(
        "{}]}}",
        &text[..text
            .find(",\n    {\n      \"name\": \"bessel-alone\"")
            .unwrap()]
    );
    let without_q = only_discs
        .lines()
        .filter(|line| !line.contains("\"q\":") && !line.contains("\"compound\":"))
        .join("\n");
    lab.write(
        "limits.json",
        without_q.replace(
            "\"measurements\": 12",
            &format!("\"measurements\": {measurements}"),
        ),
    );
    lab.run(&format!("simulate limits.json --seed 3 {settings}"));
    lab.trials("data")
}

#[test]
fn limits_recover_the_planted_threshold() {
    let rows = limits_of_discs(&Lab::new(), 400, "--set threshold=0.025");
    assert_eq!(rows.len(), 800);
    assert_near(
        mean(
            &rows
                .iter()
                .map(|row| number(row, "measurement"))
                .collect_vec(),
        ) / 0.025,
        1.0,
        0.02,
    );
}

#[test]
fn without_noise_each_ramp_overshoots_by_rate_times_delay() {
    for row in limits_of_discs(
        &Lab::new(),
        10,
        "--set threshold_noise=0 --set reaction=410ms",
    ) {
        let direction = if row["question"] == "gone" { -1.0 } else { 1.0 };
        assert_near(
            number(&row, "contrast"),
            0.03 + direction * 0.001625 * 0.41,
            0.001625 / 60.0,
        );
    }
}

fn weibull(level: f64, [threshold, slope, lapse]: [f64; 3]) -> f64 {
    1.0 - lapse - (0.5 - lapse) * (-(level / threshold).powf(slope)).exp()
}

/// The geometric mean threshold of 300 runs, on a Weibull observer whose 63% point is 0.02.
fn recovered(first: &(impl Procedure + Clone)) -> f64 {
    let run = |seed| {
        let (mut procedure, mut draws) = (first.clone(), draws(seed));
        while let Some(level) = procedure.next(&mut draws) {
            procedure.record(
                level,
                Outcome::Correct(draws.random::<f64>() < weibull(level, [0.02, 3.5, 0.0])),
            );
        }
        procedure.threshold().unwrap().ln()
    };
    mean(&(0..300).map(run).collect_vec()).exp()
}

fn grid() -> QuestGrid {
    let levels = (0..31)
        .map(|step| 10f64.powf(f64::from(step) / 15.0 - 2.7))
        .collect_vec();
    QuestGrid {
        thresholds: levels.clone(),
        levels,
        slopes: vec![2.0, 3.5, 5.0],
        lapses: vec![0.0, 0.02],
        guess: 0.5,
    }
}

#[test]
fn staircases_and_quest_converge_where_they_should() {
    for down in [2, 3] {
        let rule = StaircaseRule {
            down,
            up: 1,
            steps: vec![0.2, 0.1, 0.03],
            logarithmic: true,
            bounds: [1e-4, 1.0],
            reversals: 40,
            most_trials: 1000,
        };
        let target = 0.5f64.powf(1.0 / f64::from(down));
        assert_near(
            recovered(&Staircase::new(rule, 0.1))
                / (0.02 * (-(2.0 - 2.0 * target).ln()).powf(1.0 / 3.5)),
            1.0,
            0.04,
        );
    }
    assert_near(recovered(&QuestPlus::new(grid(), 80)) / 0.02, 1.0, 0.04);
}

#[test]
fn quest_picks_the_level_of_least_expected_entropy() {
    let (grid, mut draws) = (grid(), draws(1));
    let functions = iproduct!(&grid.thresholds, &grid.slopes, &grid.lapses)
        .map(|(a, b, c)| [*a, *b, *c])
        .collect_vec();
    let (mut quest, mut beliefs) = (QuestPlus::new(grid.clone(), 30), vec![1.0; functions.len()]);
    while let Some(level) = quest.next(&mut draws) {
        let after = |level: f64, right: bool| -> Vec<f64> {
            functions
                .iter()
                .zip(&beliefs)
                .map(|(function, belief)| {
                    belief
                        * if right {
                            weibull(level, *function)
                        } else {
                            1.0 - weibull(level, *function)
                        }
                })
                .collect()
        };
        let expected_entropy = |level: f64| {
            let weighted = |joint: Vec<f64>| {
                -joint
                    .iter()
                    .filter(|&&p| p > 0.0)
                    .map(|p| p * (p / joint.iter().sum::<f64>()).ln())
                    .sum::<f64>()
            };
            (weighted(after(level, true)) + weighted(after(level, false)))
                / beliefs.iter().sum::<f64>()
        };
        assert_near(
            expected_entropy(level),
            grid.levels
                .iter()
                .map(|&level| expected_entropy(level))
                .fold(f64::MAX, f64::min),
            1e-9,
        );
        let right = draws.random::<f64>() < weibull(level, [0.02, 3.5, 0.0]);
        quest.record(level, Outcome::Correct(right));
        beliefs = after(level, right);
    }
}

#[test]
fn adjustment_ends_at_the_planted_threshold() {
    let lab = Lab::new();
    lab.run("simulate adjustment --observers 5 --seed 1 --set threshold=0.05");
    assert_near(
        mean(
            &lab.trials("data")
                .iter()
                .map(|row| number(row, "measurement"))
                .collect_vec(),
        ),
        0.05,
        0.0015,
    );
}

#[test]
fn counterbalanced_blocks_form_a_balanced_latin_square() {
    let (lab, blocks) = (
        Lab::new(),
        ["a", "b", "c", "d"]
            .map(|name| format!(r#"{{"name": "{name}", "counterbalanced": true, "conditions": {{"seen": "x"}}}}"#))
            .join(","),
    );
    lab.write("p.json", format!(r#"{{"format": 1, "background": "50 cd/m2", "stimuli": {{}}, "groups": [{{"wait": "1 frame"}}, {{"wait": "2 frames"}}], "trials": {{"t": [{{"for": "$wait"}}]}}, "blocks": [{blocks}]}}"#));
    lab.run("simulate p.json --observers 3");
    lab.run("simulate p.json");
    let rows = lab.trials("data");
    let neighbours = rows.chunks(4).flat_map(|own| {
        own.windows(2)
            .map(|pair| (&pair[0]["block"], &pair[1]["block"]))
    });
    assert_eq!(neighbours.unique().count(), 12);
    assert_eq!(
        rows.iter()
            .step_by(4)
            .map(|row| &row["asked_frames"])
            .collect_vec(),
        ["1", "2", "1", "2"]
    );
}

#[test]
fn practice_repeats_until_its_criterion() {
    let lab = Lab::new();
    for (skill, trials) in [(9, 8), (0, 32)] {
        lab.run(&format!(
            "simulate orientation-staircase --seed 1 --data {skill} --set d_prime={skill}"
        ));
        assert_eq!(count(&lab.trials(&skill.to_string()), true), trials);
    }
}

#[test]
fn a_seed_gives_one_order_and_sessions_are_never_overwritten() {
    let lab = Lab::new();
    ["--seed 7", "--seed 7 --set sensitivity=0", "--seed 8"]
        .iter()
        .for_each(|options| drop(lab.run(&format!("simulate demo {options}"))));
    let orders = lab
        .trials("data")
        .chunks(40)
        .map(|own| own.iter().map(|row| row["stimulus"].clone()).join(" "))
        .collect_vec();
    assert!(orders.len() == 3 && orders[0] == orders[1] && orders[0] != orders[2]);
}

#[test]
fn the_demo_works_without_a_display() {
    let (status, out, errors) = Lab::new().try_run("demo");
    assert_eq!(status, 0);
    assert_says(
        &format!("{errors}{out}"),
        &[
            "no display",
            "Confusion matrix",
            "in 40 trials",
            "report.html",
        ],
    );
}
