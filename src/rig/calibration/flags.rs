//! Faults of a display that show in its readings. Each test gives a warning, or nothing.

use super::curve::{CodeTable, Curve};
use crate::base::statistics::{line, mean, quantile};
use crate::base::units::{counted, rounded};
use crate::record::calibration::{Reading, Summary};
use itertools::Itertools;

/// Warnings speak of 8-bit codes, whatever the surface.
const TOP_CODE: f64 = 255.0;

pub fn summarise(curve: &Curve, readings: &[Reading]) -> Summary {
    let table = curve.tabulate(8);
    let kept = (0..readings.len())
        .filter(|index| curve.outliers.binary_search(index).is_err())
        .map(|index| readings[index])
        .collect_vec();

    let flags = [
        unmeasured_codes(&table),
        flat_top(curve, &table),
        flat_bottom(curve, &table),
        raised_black(curve, &table),
        not_monotone(curve, &kept),
        uneven_steps(curve, &kept),
        drift(curve, &kept),
        outliers(curve),
    ];

    Summary {
        gamma: curve.power_law.gamma,
        power_law_error: worst_power_law_miss(curve, &table) / curve.range(),
        cross_validated_error: curve.cross_validated_error / curve.range(),
        outliers: curve.outliers.clone(),
        flags: flags.into_iter().flatten().collect(),
    }
}

fn worst_power_law_miss(curve: &Curve, table: &CodeTable) -> f64 {
    let mut worst: f64 = 0.0;
    for (code, luminance) in (table.first_code..).zip(&table.luminance) {
        let predicted = curve.power_law.at(f64::from(code) / TOP_CODE);
        worst = worst.max((predicted - luminance).abs());
    }
    worst
}

fn unmeasured_codes(table: &CodeTable) -> Option<String> {
    let first = table.first_code as usize;
    let last = (first + table.luminance.len()).saturating_sub(1);
    (first > 0 || last < 255)
        .then(|| format!("Only codes {first} to {last} were measured, so only those are used."))
}

fn flat_top(curve: &Curve, table: &CodeTable) -> Option<String> {
    let nearly_white = curve.white() - 0.005 * curve.range();
    let from_top = table.luminance.iter().rev();
    let flat = from_top.take_while(|&&light| light > nearly_white).count();

    (flat > 6).then(|| {
        format!(
            "Flat top: the highest {flat} codes barely differ. Turn the monitor's contrast down."
        )
    })
}

fn flat_bottom(curve: &Curve, table: &CodeTable) -> Option<String> {
    let nearly_black = curve.black() + 5e-4 * curve.range();
    let upwards = table.luminance.iter();
    let flat = upwards.take_while(|&&light| light < nearly_black).count();

    (flat > 20).then(|| {
        format!(
            "Flat bottom: the lowest {flat} codes barely differ. Turn the monitor's brightness up."
        )
    })
}

fn raised_black(curve: &Curve, table: &CodeTable) -> Option<String> {
    let is_raised = table.first_code == 0 && curve.black() > 0.005 * curve.white();
    is_raised.then(|| {
        format!(
            "Raised black: {}% of white. Look for stray light, or a limited (16-235) output range.",
            rounded(100.0 * curve.black() / curve.white())
        )
    })
}

/// The mean of the readings that are nearest to one code.
struct CodeMean {
    code: u32,
    luminance: f64,
}

/// In rising order of code.
fn means_by_code(readings: &[Reading]) -> Vec<CodeMean> {
    let nearest_code = |reading: &Reading| (reading.level * TOP_CODE).round() as u32;
    readings
        .iter()
        .map(|reading| (nearest_code(reading), reading.luminance))
        .into_group_map()
        .into_iter()
        .map(|(code, luminances)| CodeMean {
            code,
            luminance: mean(&luminances),
        })
        .sorted_by_key(|mean| mean.code)
        .collect()
}

fn not_monotone(curve: &Curve, readings: &[Reading]) -> Option<String> {
    let notable_fall = 0.015 * curve.range();
    for [lower, higher] in means_by_code(readings).array_windows() {
        if lower.luminance - higher.luminance > notable_fall {
            return Some(format!(
                "Not monotone: luminance falls from code {} to code {}. \
                 Switch off dynamic contrast.",
                lower.code, higher.code
            ));
        }
    }
    None
}

/// The rise in light from the code below.
struct Step {
    code: u32,
    /// As a multiple of the smooth curve's rise.
    size: f64,
}

impl Step {
    fn error(&self) -> f64 {
        (self.size - 1.0).abs()
    }

    fn describe(&self) -> String {
        if self.size < 1.0 {
            format!("{} (repeated)", self.code)
        } else {
            format!("{} (skipped)", self.code)
        }
    }
}

/// The steps between neighbouring codes, where the curve is steep enough to measure them.
fn steps(curve: &Curve, readings: &[Reading]) -> Vec<Step> {
    let smooth = |code: u32| curve.at(f64::from(code) / TOP_CODE);
    let measurable = 5e-4 * curve.range();

    let mut steps = Vec::new();
    for [lower, higher] in means_by_code(readings).array_windows() {
        let expected = smooth(higher.code) - smooth(lower.code);
        if higher.code == lower.code + 1 && expected > measurable {
            steps.push(Step {
                code: higher.code,
                size: (higher.luminance - lower.luminance) / expected,
            });
        }
    }
    steps
}

fn is_on_a_code(reading: &Reading) -> bool {
    let code = reading.level * TOP_CODE;
    (code.round() - code).abs() < 0.02
}

/// Neighbouring codes that give the same light, or twice the step.
fn uneven_steps(curve: &Curve, readings: &[Reading]) -> Option<String> {
    // Levels between codes were shown by some other means, and say nothing of single codes.
    if !readings.iter().all(is_on_a_code) {
        return None;
    }
    let steps = steps(curve, readings);
    if steps.len() <= 100 {
        return None;
    }

    let scatter = quantile(&steps.iter().map(Step::error).collect_vec(), 0.5);
    let limit = (6.0 * scatter).max(0.7);
    let uneven = steps.iter().filter(|step| step.error() > limit);
    let listed = uneven.take(20).map(Step::describe).join(", ");

    (!listed.is_empty())
        .then(|| format!("Uneven steps at codes {listed}. The driver may be altering the codes."))
}

/// The indices of the readings at the level that was read most often, among the levels that are
/// not dim and were read both early and late.
fn most_repeated(curve: &Curve, readings: &[Reading]) -> Option<Vec<usize>> {
    let dim = 0.1 * curve.range();
    let is_spread_out = |repeats: &Vec<usize>| {
        repeats.len() >= 3 && repeats[repeats.len() - 1] - repeats[0] > readings.len() / 2
    };

    (0..readings.len())
        .filter(|&index| curve.at(readings[index].level) > dim)
        .into_group_map_by(|&index| readings[index].level.to_bits())
        .into_values()
        .filter(is_spread_out)
        .max_by_key(|repeats| (repeats.len(), repeats[0]))
}

/// A trend among the repeats of one level, in the order of reading.
fn drift(curve: &Curve, readings: &[Reading]) -> Option<String> {
    let mut progress = Vec::new();
    let mut luminances = Vec::new();
    for index in most_repeated(curve, readings)? {
        progress.push(index as f64 / readings.len() as f64);
        luminances.push(readings[index].luminance);
    }

    let change = line(&progress, &luminances).slope / mean(&luminances);
    (change.abs() > 0.015).then(|| {
        format!(
            "Drift: luminance changed by {:+.1}% during the readings. \
             Let the monitor warm up for 30 minutes.",
            100.0 * change
        )
    })
}

fn outliers(curve: &Curve) -> Option<String> {
    let count = curve.outliers.len();
    (count > 0).then(|| format!("Left out as outliers: {}.", counted(count, "reading")))
}
