//! The fitters, against published tables, closed forms and planted parameters.

use crate::lab::{Lab, project};
use crate::{assert_near, assert_says, draws, numbers};
use fechner::base::random::normal;
use fechner::fit::psychometric::{Model, Point, Sigmoid};
use fechner::fit::{
    Confusion, Matrix, Proximities, all_or_none, choice, correspondence, detection, grt,
    independent, indscal, stress,
};
use itertools::{Itertools, iproduct};
use serde_json::Value;

const NAMES: [&str; 4] = ["aa", "ab", "ba", "bb"];

/// 1,000 trials a row, in exact proportion to `weight`.
fn exact(weight: impl Fn(usize, usize) -> f64) -> Confusion {
    let counts = iproduct!(0..4, 0..4)
        .map(|(i, j)| 1e3 * weight(i, j) / (0..4).map(|k| weight(i, k)).sum::<f64>());
    Confusion::square(&NAMES, &counts.collect_vec())
}

#[test]
fn every_refitted_row_of_gettys_table_is_reproduced() {
    let (lab, getty) = (Lab::new(), project("examples/getty"));
    let expected: Value =
        serde_json::from_slice(&std::fs::read(getty.join("expected.json")).unwrap()).unwrap();
    let mut rows = 0;
    for (table, variants) in expected.as_object().unwrap() {
        let observer = &expected[format!("complete_{}", &table[table.len() - 2..])];
        let scaled = numbers(&observer["A"]["printed"]["weights"])[..3]
            .iter()
            .join(",");
        for (variant, answers) in variants.as_object().unwrap() {
            let (answer, files) = (
                &answers["refitted"],
                format!("{0}/{table}.csv --space {0}/space.csv", getty.display()),
            );
            let fit = &lab.fits(&format!(
                "{files} --model distance --variant {variant} --weights {scaled} --samples 0"
            ))[0];
            numbers(&fit["weights"])
                .iter()
                .zip(numbers(&answer["weights"]))
                .for_each(|(found, known)| assert_near(*found, known, 0.005));
            for (key, tolerance) in [
                ("sensitivity", 0.05),
                ("r2_full", 0.002),
                ("r2_errors", 0.005),
                ("sse", 1e-5),
            ] {
                assert_near(
                    fit[key].as_f64().unwrap(),
                    answer[key].as_f64().unwrap(),
                    tolerance,
                );
            }
            rows += 1;
        }
    }
    assert!(rows >= 12);
}

#[test]
fn the_models_of_confusions_recover_exact_tables() {
    let (bias, eta) = ([0.4, 0.3, 0.2, 0.1], |i: usize, j: usize| {
        (-0.7 * (i.abs_diff(j) as f64).sqrt()).exp()
    });
    let fit = choice::fit(&exact(|i, j| eta(i, j) * bias[j]));
    assert!(fit.goodness.g2 < 1e-6 && fit.goodness.df == 3);
    (0..4).for_each(|j| assert_near(fit.bias.as_ref().unwrap()[j], bias[j], 1e-6));
    assert_near(fit.similarity.unwrap()[(0, 2)], eta(0, 2), 1e-6);

    let known = [0.2, 0.5, 0.7, 0.4];
    let fit = all_or_none::fit(&exact(|i, j| {
        known[i] * f64::from(i == j) + (1.0 - known[i]) * bias[j]
    }));
    (0..4).for_each(|i| assert_near(fit.recognition[i], known[i], 1e-6));
    let below_chance = all_or_none::fit(&exact(|i, j| {
        if (i, j) == (0, 0) {
            0.2
        } else {
            1.0 + 4.0 * f64::from(i == j)
        }
    }));
    assert!(
        below_chance.recognition[0] == 0.0 && below_chance.warnings[0].contains("binds for aa")
    );

    let accuracy = [0.9, 0.8, 0.7, 0.6];
    let decide = |right: f64, same: bool| if same { right } else { 1.0 - right };
    let fit = independent::fit(&exact(|i, j| {
        decide(accuracy[i / 2], i / 2 == j / 2) * decide(accuracy[2 + i % 2], i % 2 == j % 2)
    }));
    (0..4).for_each(|k| assert_near(fit.accuracy[k], accuracy[k], 1e-12));
}

#[test]
fn grt_recovers_sampled_percepts() {
    let (mut draws, mut counts, correlation) = (draws(1), [0.0; 16], 0.5f64);
    for (stimulus, _) in iproduct!(0..4, 0..200_000) {
        let (a, own) = (normal(&mut draws), normal(&mut draws));
        let b = correlation * a + (1.0 - correlation * correlation).sqrt() * own;
        counts[4 * stimulus
            + 2 * usize::from(a + [-0.8, 0.6][stimulus / 2] > 0.0)
            + usize::from(b + [-0.3, 1.0][stimulus % 2] > 0.0)] += 1.0;
    }
    let table = Confusion::square(&NAMES, &counts);
    let best = grt::Variant::all()
        .map(|variant| grt::fit(&table, variant))
        .min_by(|a, b| a.goodness.bic.total_cmp(&b.goodness.bic))
        .unwrap();
    assert_eq!(
        best.variant,
        grt::Variant {
            separable: [true; 2],
            correlation: grt::Correlation::Common
        }
    );
    best.percepts[1]
        .iter()
        .zip([-0.8, 1.0, correlation])
        .for_each(|(found, planted)| assert_near(*found, planted, 0.01));
}

#[test]
fn a_two_by_two_table_gives_its_closed_forms() {
    let table = Confusion::square(&["a", "b"], &[30.0, 10.0, 5.0, 55.0]);
    let phi_squared = (30.0f64 * 55.0 - 10.0 * 5.0).powi(2) / (40.0 * 60.0 * 35.0 * 65.0);
    assert_near(correspondence::fit(&table).inertias[0], phi_squared, 1e-12);
    assert_near(table.independence().chi_square, 100.0 * phi_squared, 1e-9);
    assert_near(
        Confusion::square(&["a", "b"], &[9.0, 0.0, 0.0, 9.0]).information(),
        1.0,
        1e-12,
    );
    let [d_prime, criterion] = detection::d_prime_and_criterion(8413.0, 1e4, 5000.0, 1e4);
    assert_near(d_prime, 1.0, 1e-3);
    assert_near(criterion, -0.5, 1e-3);
    assert_near(detection::roc(&[3.0, 1.0], &[1.0, 3.0]).1, 0.75, 1e-12);
}

#[test]
fn the_matched_filter_predicts_the_papers_slopes() {
    for (frequency, slope) in [(2.0, 0.1646), (2.5, 0.0165), (3.0, -0.0767), (3.5, -0.1086)] {
        assert_near(
            detection::predicted_slope(&[[0.23, 1.5], [0.07, -0.5]], frequency),
            slope,
            1e-4,
        );
    }
}

#[test]
fn scaling_recovers_a_planted_space_with_constants_and_missing_pairs() {
    let (mut draws, weights) = (draws(2), [[1.0, 0.2], [0.3, 1.0], [0.6, 0.6]]);
    let points = Matrix::from_fn(9, 2, |_, _| normal(&mut draws));
    for (constant, fit) in [
        (0.0, stress::fit as fn(&Proximities, usize) -> _),
        (0.0, indscal::fit),
        (0.4, indscal::fit),
    ] {
        let judged = |weights: &[f64; 2]| {
            Matrix::from_fn(9, 9, |i, j| match i + j {
                _ if i == j => 0.0,
                1 => f64::NAN,
                _ => {
                    (0..2)
                        .map(|k| weights[k] * (points[(i, k)] - points[(j, k)]).powi(2))
                        .sum::<f64>()
                        .sqrt()
                        + constant
                }
            })
        };
        let names = |count: u8| (0..count).map(|index| index.to_string()).collect();
        let data = Proximities {
            stimuli: names(9),
            observers: names(3),
            dissimilarities: weights.iter().map(judged).collect(),
            interval_scale: constant > 0.0,
        };
        let found = fit(&data, 2).aligned_to(&points);
        assert!(found.vaf() > 1.0 - 1e-6 && found.warnings[0].contains("Missing pairs: 3"));
        assert_near(found.constants[1], -constant, 0.01);
        assert_near(
            found.weights[(0, 0)]
                / found.weights[(0, 1)]
                / (found.weights[(2, 0)] / found.weights[(2, 1)]),
            5.0,
            0.05,
        );
        (0..2).for_each(|k| {
            assert_near(
                fechner::fit::statistics::line(
                    found.coordinates.column(k).as_slice(),
                    points.column(k).as_slice(),
                )
                .r,
                1.0,
                1e-4,
            )
        });
    }
}

#[test]
fn psychometric_fits_recover_exact_proportions() {
    type Shape = fn(f64) -> f64;
    let shapes: [(Sigmoid, Shape, f64); 3] = [
        (
            Sigmoid::Normal,
            |x| (1.0 + libm::erf((x - 4.0) / 1.5 / 2f64.sqrt())) / 2.0,
            4.0,
        ),
        (Sigmoid::Logistic, |x| 1.0 / (1.0 + (4.0 - x).exp()), 4.0),
        (
            Sigmoid::Weibull,
            |x| 1.0 - (-(x / 4.0).powi(3)).exp(),
            4.0 * 2f64.ln().cbrt(),
        ),
    ];
    for (sigmoid, shape, threshold) in shapes {
        let points = (1..=10)
            .map(f64::from)
            .map(|level| Point {
                level,
                successes: 500.0 * (0.25 + 0.72 * shape(level)),
                trials: 500.0,
            })
            .collect_vec();
        let fit = Model {
            sigmoid,
            log_axis: false,
            guess: None,
            lapse: None,
        }
        .fit(&points);
        [
            (fit.threshold, threshold),
            (fit.guess, 0.25),
            (fit.lapse, 0.03),
            (fit.deviance, 0.0),
        ]
        .iter()
        .for_each(|(found, planted)| assert_near(*found, *planted, 1e-3));
    }
}

#[test]
fn degenerate_tables_give_warnings_and_no_false_estimates() {
    let lab = Lab::new();
    lab.write(
        "space.csv",
        "stimulus,x,y\naa,0,0\nab,0,1\nba,1,0\nbb,1,1\n",
    );
    let cases = [
        (
            "20,0,0,0|0,20,0,0|0,0,20,0|0,0,0,20",
            "Performance is perfect",
        ),
        ("15,5,0,0|5,15,0,0|0,0,15,5|0,0,5,15", "in 2 pieces"),
        ("15,5,1,1|0,0,0,0|1,1,15,5|1,1,5,15", "no trials of ab"),
        ("1,0,0,0|0,0,0,0|0,0,0,0|0,0,0,0", "too few trials"),
        ("20,2,2,2|2,20,2,2|2,2,20,2|2,2,2,20", "are tied"),
    ];
    for (rows, warning) in cases {
        lab.write(
            "t.csv",
            format!(
                "stimulus,aa,ab,ba,bb\n{}\n",
                NAMES
                    .iter()
                    .zip(rows.split('|'))
                    .map(|(name, row)| format!("{name},{row}"))
                    .join("\n")
            ),
        );
        let (summary, page) = (
            lab.run("fit t.csv --space space.csv --samples 50"),
            lab.read("report/report.html"),
        );
        [summary, page].iter().for_each(|text| {
            assert!(
                text.contains(warning) && !text.contains("NaN") && !text.contains("inf "),
                "{rows}: {text}"
            )
        });
        if warning.contains("perfect") {
            assert!(
                lab.fits("t.csv --space space.csv --model distance")[0]["sensitivity"].is_null()
            );
        }
    }
    assert_says(&lab.refusal("fit t.csv --model distance"), &["--space"]);
}

#[test]
fn one_stray_answer_at_the_ceiling_is_no_falling_function() {
    use fechner::fit::psychometric::{Model, Point, Sigmoid};

    let model = Model {
        sigmoid: Sigmoid::Weibull,
        log_axis: true,
        guess: Some(0.5),
        lapse: None,
    };
    let threshold = |successes: [f64; 3]| {
        let point = |(level, successes)| Point {
            level,
            successes,
            trials: 30.0,
        };
        let points: Vec<Point> = [0.04, 0.08, 0.16]
            .into_iter()
            .zip(successes)
            .map(point)
            .collect();
        model.fit(&points).threshold
    };
    assert!(threshold([30.0, 30.0, 29.0]).is_nan());
    assert!((0.04..0.16).contains(&threshold([30.0, 23.0, 16.0])));
}
