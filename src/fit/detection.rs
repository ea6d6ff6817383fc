//! Signal detection measures, and the matched filter of Mortensen and Meinhardt (2003).

use super::statistics::{line, mean, z_score};
use itertools::iproduct;
use std::f64::consts::{PI, TAU};

/// Sensitivity d' and criterion c, from "yes" answers and trials with the signal and without it.
/// A rate of 0 or 1 is moved in by half a trial (Macmillan and Kaplan 1985).
pub fn d_prime_and_criterion(hits: f64, signals: f64, false_alarms: f64, noises: f64) -> [f64; 2] {
    let z = |yes: f64, trials: f64| z_score(yes.max(0.5).min(trials - 0.5) / trials);
    let (hit, false_alarm) = (z(hits, signals), z(false_alarms, noises));
    [hit - false_alarm, -(hit + false_alarm) / 2.0]
}

/// An ROC's points as (false alarms, hits) and the area under them, from counts in categories that
/// run from "surely signal" to "surely noise".
pub fn roc(signal: &[f64], noise: &[f64]) -> (Vec<[f64; 2]>, f64) {
    let (signals, noises): (f64, f64) = (signal.iter().sum(), noise.iter().sum());
    let (mut points, mut area) = (vec![[0.0; 2]], 0.0);
    for (hits, false_alarms) in signal.iter().zip(noise) {
        let [x, y] = points[points.len() - 1];
        area += false_alarms / noises * (y + hits / signals / 2.0);
        points.push([x + false_alarms / noises, y + hits / signals]);
    }
    (points, area)
}

/// S(f)/E for a sum of concentric discs, each (radius in degrees, weight): how strongly a filter
/// matched to them responds to J0(2 pi f r), relative to the discs themselves.
pub fn predicted_slope(discs: &[[f64; 2]], frequency: f64) -> f64 {
    let transform: f64 = discs
        .iter()
        .map(|[radius, weight]| weight * radius * libm::j1(TAU * frequency * radius) / frequency)
        .sum();
    let energy: f64 = iproduct!(discs, discs)
        .map(|(a, b)| a[1] * b[1] * PI * a[0].min(b[0]).powi(2))
        .sum();
    transform / energy
}

/// The estimate of S/E from thresholds m measured at several q: slope over intercept of 1/m against q.
pub fn interrelation_slope(q: &[f64], thresholds: &[f64]) -> f64 {
    let fitted = line(q, &thresholds.iter().map(|m| m.recip()).collect::<Vec<_>>());
    fitted.slope / fitted.intercept
}

/// The factor that best scales predicted slopes to measured ones.
pub fn proportionality(predicted: &[f64], measured: &[f64]) -> f64 {
    let products = |other: &[f64]| {
        mean(
            &predicted
                .iter()
                .zip(other)
                .map(|(a, b)| a * b)
                .collect::<Vec<_>>(),
        )
    };
    products(measured) / products(predicted)
}
