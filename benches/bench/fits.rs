//! The library's fits on one thread, on seeded data. BENCH_TABLES may name more tables, separated by colons.

use crate::time;
use fechner::analysis::tables::Data;
use fechner::base::random::{Purpose, generator, normal};
use fechner::fit::bootstrap::{Bootstrap, binomial};
use fechner::fit::psychometric::{Model, Point, Sigmoid};
use fechner::fit::{
    Confusion, Matrix, Proximities, all_or_none, choice, correspondence, grt, indscal, stress,
};
use fechner::procedure::{Outcome, Procedure, QuestGrid, QuestPlus};

fn confusions(size: usize) -> Confusion {
    let (names, mut draws): (Vec<String>, _) = (
        (0..size).map(|index| index.to_string()).collect(),
        generator(1, Purpose::Start, [0, 0]),
    );
    let counts = Matrix::from_fn(size, size, |i, j| {
        binomial(
            200.0,
            0.02 + 0.6 / (1 + i.abs_diff(j)).pow(2) as f64,
            &mut draws,
        )
    });
    Confusion {
        stimuli: names.clone().into(),
        responses: names.into(),
        counts,
    }
}

fn proximities(size: usize, observers: usize) -> Proximities {
    let mut draws = generator(2, Purpose::Start, [0, 0]);
    let points = Matrix::from_fn(size, 3, |_, _| normal(&mut draws));
    let judge = |_| {
        let weights = [0; 3].map(|_| (0.5 * normal(&mut draws)).exp());
        let apart = |i: usize, j: usize| {
            (0..3)
                .map(|k| weights[k] * (points[(i, k)] - points[(j, k)]).powi(2))
                .sum::<f64>()
                .sqrt()
        };
        let half = Matrix::from_fn(size, size, |i, j| {
            if i < j {
                apart(i, j) * (0.15 * normal(&mut draws)).exp()
            } else {
                0.0
            }
        });
        half.transpose() + half
    };
    let names = |count: usize| (0..count).map(|index| index.to_string()).collect();
    Proximities {
        stimuli: names(size),
        observers: names(observers),
        dissimilarities: (0..observers).map(judge).collect(),
        interval_scale: false,
    }
}

fn tables(name: &str, data: &Data) {
    match data {
        Data::Confusion(table) => {
            time(&format!("similarity choice, {name}"), 200, |_| {
                choice::fit(table)
            });
            time(&format!("all-or-none, {name}"), 200, |_| {
                all_or_none::fit(table)
            });
            time(&format!("correspondence, {name}"), 200, |_| {
                correspondence::fit(table)
            });
            if table.stimuli.len() == 4 {
                time(&format!("12 GRT variants, {name}"), 50, |_| {
                    grt::Variant::all()
                        .map(|variant| grt::fit(table, variant))
                        .collect::<Vec<_>>()
                });
            }
        }
        Data::Proximities(data) => {
            let dimensions = if data.stimuli.len() < 20 { 2 } else { 3 };
            time(&format!("INDSCAL in {dimensions}-D, {name}"), 9, |_| {
                indscal::fit(data, dimensions)
            });
            time(&format!("stress in {dimensions}-D, {name}"), 5, |_| {
                stress::fit(data, dimensions)
            });
        }
        Data::Psychometric(series) => {
            let (points, model) = (
                &series[0],
                Model {
                    sigmoid: Sigmoid::Logistic,
                    log_axis: false,
                    guess: Some(0.5),
                    lapse: None,
                },
            );
            time(
                &format!("psychometric with 1,000 resamples, {name}"),
                9,
                |_| {
                    let fit = model.fit(points);
                    Bootstrap {
                        samples: 1000,
                        seed: 1,
                    }
                    .estimates(&[fit.threshold], |draws| {
                        vec![fit.refit_simulated(points, draws).threshold]
                    })
                },
            );
        }
    }
}

pub fn run() {
    rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .unwrap()
        .install(|| {
            for size in [4, 16, 50] {
                tables(
                    &format!("{size} x {size}"),
                    &Data::Confusion(confusions(size)),
                );
            }
            for (size, observers) in [(10, 16), (30, 20)] {
                tables(
                    &format!("{size} stimuli, {observers} observers"),
                    &Data::Proximities(proximities(size, observers)),
                );
            }
            for levels in [10, 100] {
                let point = |step: i32| Point {
                    level: step.into(),
                    successes: (30.0
                        + 29.0 / (1.0 + (5.0 - 10.0 * f64::from(step) / f64::from(levels)).exp()))
                    .round(),
                    trials: 60.0,
                };
                tables(
                    &format!("{levels} levels"),
                    &Data::Psychometric([(String::new(), (0..levels).map(point).collect())].into()),
                );
            }
            for path in std::env::var("BENCH_TABLES")
                .unwrap_or_default()
                .split_terminator(':')
            {
                tables(
                    path.rsplit('/').next().unwrap(),
                    &fechner::analysis::tables::read(path.as_ref()).unwrap(),
                );
            }
            let levels: Vec<f64> = (0..41)
                .map(|step| 10f64.powf(f64::from(step) * 0.075 - 3.0))
                .collect();
            let (slopes, lapses) = (
                (1..=20).map(|step| f64::from(step) / 2.0).collect(),
                vec![0.0, 0.01, 0.02, 0.03, 0.04],
            );
            let mut quest = QuestPlus::new(
                QuestGrid {
                    thresholds: levels.clone(),
                    levels,
                    slopes,
                    lapses,
                    guess: 0.5,
                },
                1000,
            );
            time(
                "QUEST+, a trial on a grid of 41 x 41 x 20 x 5",
                64,
                |trial| {
                    let level = quest
                        .next(&mut generator(0, Purpose::Start, [0, 0]))
                        .unwrap();
                    quest.record(level, Outcome::Correct(level > 0.03 || trial % 2 == 0));
                },
            );
        });
}
