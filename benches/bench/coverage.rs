//! How often 95% intervals hold the planted value, over 200 simulated observers, through `simulate` and `fit`.

use crate::lab::Lab;
use fechner::base::random::{Purpose, generator};
use fechner::fit::statistics::{line, normal_cdf};
use fechner::fit::{Confusion, Matrix};
use fechner::studies::spectrograms::measures::physical_space;
use itertools::Itertools;
use serde_json::Value;

const OBSERVERS: usize = 200;

fn report(name: &str, fits: &[Value], truths: &[(String, f64)]) {
    let pairs = fits.iter().flat_map(|fit| {
        truths
            .iter()
            .map(move |(name, truth)| (&fit["intervals"][name], *truth))
    });
    let held: Vec<bool> = pairs
        .filter(|(interval, _)| !interval.is_null())
        .map(|(interval, truth)| {
            interval["low"].as_f64().is_some_and(|low| low <= truth)
                && interval["high"].as_f64().is_some_and(|high| truth <= high)
        })
        .collect();
    println!(
        "{name:64}{:10.1} % of {}",
        100.0 * held.iter().filter(|&&held| held).count() as f64 / held.len() as f64,
        held.len()
    );
}

/// Fits tables of 250 trials a row that are drawn from these probabilities.
fn tables(lab: &Lab, model: &str, probability: impl Fn(usize, usize) -> f64) -> Vec<Value> {
    let (names, probabilities) = (["aa", "ab", "ba", "bb"], Matrix::from_fn(4, 4, probability));
    let write = |index: usize| {
        let drawn = Confusion::square(&names, &[62.5; 16]).simulate(
            &probabilities,
            &mut generator(1, Purpose::Start, [index as u64, 0]),
        );
        let rows = names
            .iter()
            .zip(drawn.counts.row_iter())
            .map(|(name, row)| format!("{name},{}", row.iter().join(",")))
            .join("\n");
        lab.write(
            &format!("{index}.csv"),
            format!("stimulus,{}\n{rows}", names.join(",")),
        );
        format!("{index}.csv")
    };
    lab.fits(&format!(
        "{} --model {model}",
        (0..OBSERVERS).map(write).join(" ")
    ))
}

/// No model observer has these models' parameters, so their tables are drawn directly.
fn other_models(lab: &Lab) {
    let (names, known, guess) = (
        ["aa", "ab", "ba", "bb"],
        [0.3, 0.5, 0.6, 0.4],
        [0.4, 0.3, 0.2, 0.1],
    );
    let each = |what: &str, values: [f64; 4]| {
        (0..4)
            .map(|i| (format!("{what} of {}", names[i]), values[i]))
            .collect_vec()
    };
    let fits = tables(lab, "all-or-none", |i, j| {
        known[i] * f64::from(i == j) + (1.0 - known[i]) * guess[j]
    });
    report(
        "all-or-none",
        &fits,
        &[each("recognition", known), each("guessing", guess)].concat(),
    );
    let means = [[-0.9, -0.9, 0.7, 0.7], [-0.4, 0.6, -0.4, 0.6]];
    let decide = |mean: f64, high: bool| normal_cdf(if high { mean } else { -mean });
    let separable =
        |i: usize, j: usize| decide(means[0][i], j / 2 == 1) * decide(means[1][i], j % 2 == 1);
    let truths = [each("first mean", means[0]), each("second mean", means[1])].concat();
    report(
        "GRT, the selected variant's means",
        &tables(lab, "grt", separable),
        &truths,
    );
    let levels = [
        ("first", "aa and ab", 0.9),
        ("first", "ba and bb", 0.7),
        ("second", "aa and ba", 0.4),
        ("second", "ab and bb", 0.6),
    ];
    let truths = levels.map(|(component, pair, mean)| {
        (
            format!("accuracy on the {component} component of {pair}"),
            normal_cdf(mean),
        )
    });
    report(
        "independent decisions",
        &tables(lab, "independent-decisions", separable),
        &truths,
    );
}

/// Each dimension is matched, with its sign, to the physical measure that was planted as it.
fn scaling(lab: &Lab) {
    let mut fits = Vec::new();
    for seed in 0..OBSERVERS {
        lab.run(&format!(
            "simulate spectrogram-similarity --observers 3 --seed {seed} --data ratings{seed}"
        ));
        fits.extend(lab.fits(&format!("ratings{seed} --model indscal --dimensions 3")));
    }
    let design =
        fechner::record::read::read_header(&lab.path("ratings0/sim01_spectrogram-similarity_001"))
            .unwrap()
            .design;
    let names = (1..=8).map(|name| name.to_string()).collect_vec();
    let planted = physical_space(&names, &design.measures(&names))
        .unwrap()
        .coordinates;
    for fit in &mut fits {
        for axis in 0..3 {
            let found = (0..8)
                .map(|row| fit["coordinates"][row][axis].as_f64().unwrap())
                .collect_vec();
            let agreements =
                (0..3).map(|measure| (measure, line(&found, planted.column(measure).as_slice()).r));
            let (measure, r) = agreements
                .max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))
                .unwrap();
            for (row, name) in names.iter().enumerate() {
                let own =
                    &fit["intervals"][format!("coordinate of {name} on dimension {}", axis + 1)];
                let [low, high] = ["low", "high"]
                    .map(|end| own[end].as_f64().unwrap() - r.signum() * planted[(row, measure)]);
                fit["intervals"][format!("error {}", 8 * axis + row)] =
                    serde_json::json!({"low": low, "high": high});
            }
        }
    }
    report(
        "INDSCAL coordinates, from three observers",
        &fits,
        &(0..24)
            .map(|index| (format!("error {index}"), 0.0))
            .collect_vec(),
    );
}

pub fn run() {
    let lab = Lab::new();
    other_models(&lab);
    scaling(&lab);
    let named = |pairs: &[(&str, f64)]| {
        pairs
            .iter()
            .map(|&(name, truth)| (name.to_owned(), truth))
            .collect::<Vec<_>>()
    };
    for experiment in [
        "spectrogram-study",
        "disc-study",
        "constant-stimuli --set threshold=0.015",
        "detection-in-noise",
    ] {
        lab.run(&format!(
            "simulate {experiment} --observers {OBSERVERS} --seed 1 --data {}",
            experiment.split(' ').next().unwrap()
        ));
    }
    let mut distances = lab.fits("spectrogram-study --model distance");
    distances.retain(|fit| fit["variant"] == "physical");
    let weights = [
        ("low-frequency energy", 0.3),
        ("mid-frequency energy", 0.15),
        ("contrast", 0.1),
        ("periodicity", 0.45),
    ];
    let truths = weights
        .iter()
        .map(|(name, weight)| (format!("weight of {name}"), *weight))
        .chain([("sensitivity".into(), 8.0)])
        .collect::<Vec<_>>();
    let (complete, partial): (Vec<_>, Vec<_>) = distances
        .into_iter()
        .partition(|fit| fit["condition"] == "identification");
    report(
        "spectrogram study: distance model, complete identification",
        &complete,
        &truths,
    );
    report(
        "spectrogram study: distance model, partial identification",
        &partial,
        &truths,
    );
    let slopes = [
        ("S/E at 2 c/deg", 0.1646),
        ("S/E at 2.5 c/deg", 0.0165),
        ("S/E at 3 c/deg", -0.0767),
        ("S/E at 3.5 c/deg", -0.1086),
    ];
    report(
        "disc study: interrelation slopes",
        &lab.fits("disc-study --model matched-filter"),
        &named(&slopes),
    );
    let bessels =
        ["2", "2.5", "3", "3.5"].map(|cycles| (format!("bessel-alone, f {cycles} c/deg"), 0.01));
    report(
        "disc study: thresholds",
        &lab.fits("disc-study --model thresholds"),
        &[named(&[("discs-alone", 0.03)]), bessels.to_vec()].concat(),
    );
    let biases = ["bb", "bs", "sb", "ss"].map(|name| (format!("bias to {name}"), 0.25));
    report(
        "disc study: biases of similarity choice",
        &lab.fits("disc-study --model choice"),
        &biases,
    );
    report(
        "constant stimuli: Weibull",
        &lab.fits("constant-stimuli --model psychometric"),
        &named(&[("63% point", 0.015), ("slope", 3.5)]),
    );
    report(
        "yes/no: d' and criterion",
        &lab.fits("detection-in-noise --model detection"),
        &named(&[("d'", 1.5), ("criterion", 0.0)]),
    );
}
