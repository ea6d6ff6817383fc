//! Signal detection measures, and the matched filter of Mortensen and Meinhardt (2003).

use super::statistics::{line, mean, z_score};
use itertools::{Itertools, iproduct};
use std::f64::consts::{PI, TAU};

/// Sensitivity d' and criterion c, from "yes" answers and trials with the signal and without it.
/// A rate of 0 or 1 is moved in by half a trial (Macmillan and Kaplan 1985).
pub fn d_prime_and_criterion(hits: f64, signals: f64, false_alarms: f64, noises: f64) -> [f64; 2] {
    let z = |yes: f64, trials: f64| z_score(yes.max(0.5).min(trials - 0.5) / trials);
    let hit = z(hits, signals);
    let false_alarm = z(false_alarms, noises);

    let d_prime = hit - false_alarm;
    let criterion = -(hit + false_alarm) / 2.0;
    [d_prime, criterion]
}

/// An ROC's points as (false alarms, hits) and the area under them, from counts in categories that
/// run from "surely signal" to "surely noise".
pub fn roc(signal: &[f64], noise: &[f64]) -> (Vec<[f64; 2]>, f64) {
    let signals: f64 = signal.iter().sum();
    let noises: f64 = noise.iter().sum();

    let mut points = vec![[0.0, 0.0]];
    let mut area = 0.0;
    for (hits, false_alarms) in signal.iter().zip(noise) {
        let [x, y] = points[points.len() - 1];
        let run = false_alarms / noises;
        let rise = hits / signals;

        area += run * (y + rise / 2.0);
        points.push([x + run, y + rise]);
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

    // Two concentric discs overlap on the smaller.
    let energy: f64 = iproduct!(discs, discs)
        .map(|([radius_a, weight_a], [radius_b, weight_b])| {
            weight_a * weight_b * PI * radius_a.min(*radius_b).powi(2)
        })
        .sum();

    transform / energy
}

/// The estimate of S/E from thresholds m measured at several q: slope over intercept of 1/m
/// against q.
pub fn interrelation_slope(q: &[f64], thresholds: &[f64]) -> f64 {
    let sensitivities = thresholds.iter().map(|m| m.recip()).collect_vec();
    let fitted = line(q, &sensitivities);
    fitted.slope / fitted.intercept
}

/// The factor that best scales predicted slopes to measured ones.
pub fn proportionality(predicted: &[f64], measured: &[f64]) -> f64 {
    mean_product(predicted, measured) / mean_product(predicted, predicted)
}

fn mean_product(a: &[f64], b: &[f64]) -> f64 {
    mean(&a.iter().zip(b).map(|(a, b)| a * b).collect_vec())
}
