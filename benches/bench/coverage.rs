//! How often 95% intervals hold the planted value, over 200 simulated observers, through `simulate` and `fit`.

use crate::lab::Lab;
use serde_json::Value;

const OBSERVERS: usize = 200;

fn report(name: &str, fits: &[Value], truths: &[(String, f64)]) {
    let pairs = fits.iter().flat_map(|fit| truths.iter().map(move |(name, truth)| (&fit["intervals"][name], *truth)));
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

pub fn run() {
    let lab = Lab::new();
    let named = |pairs: &[(&str, f64)]| pairs.iter().map(|&(name, truth)| (name.to_owned(), truth)).collect::<Vec<_>>();
    for experiment in
        ["spectrogram-study", "disc-study", "constant-stimuli --set threshold=0.015", "detection-in-noise"]
    {
        lab.run(&format!(
            "simulate {experiment} --observers {OBSERVERS} --seed 1 --data {}",
            experiment.split(' ').next().unwrap()
        ));
    }
    let mut distances = lab.fits("spectrogram-study --model distance");
    distances.retain(|fit| fit["variant"] == "physical");
    let weights =
        [("low-frequency energy", 0.3), ("mid-frequency energy", 0.15), ("contrast", 0.1), ("periodicity", 0.45)];
    let truths = weights
        .iter()
        .map(|(name, weight)| (format!("weight of {name}"), *weight))
        .chain([("sensitivity".into(), 8.0)])
        .collect::<Vec<_>>();
    let (complete, partial): (Vec<_>, Vec<_>) =
        distances.into_iter().partition(|fit| fit["condition"] == "identification");
    report("spectrogram study: distance model, complete identification", &complete, &truths);
    report("spectrogram study: distance model, partial identification", &partial, &truths);
    let slopes = [
        ("S/E at 2 c/deg", 0.1646),
        ("S/E at 2.5 c/deg", 0.0165),
        ("S/E at 3 c/deg", -0.0767),
        ("S/E at 3.5 c/deg", -0.1086),
    ];
    report("disc study: interrelation slopes", &lab.fits("disc-study --model matched-filter"), &named(&slopes));
    let bessels = ["2", "2.5", "3", "3.5"].map(|cycles| (format!("bessel-alone, f {cycles} c/deg"), 0.01));
    report(
        "disc study: thresholds",
        &lab.fits("disc-study --model thresholds"),
        &[named(&[("discs-alone", 0.03)]), bessels.to_vec()].concat(),
    );
    let biases = ["bb", "bs", "sb", "ss"].map(|name| (format!("bias to {name}"), 0.25));
    report("disc study: biases of similarity choice", &lab.fits("disc-study --model choice"), &biases);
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
