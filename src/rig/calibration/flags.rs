//! Faults of a display that show in its readings.

use super::{Curve, Reading, Summary};
use crate::base::statistics::{mean, quantile};
use crate::base::units::{counted, rounded};
use itertools::Itertools;

pub(super) fn summarise(curve: &Curve, readings: &[Reading]) -> Summary {
    let (first, table) = curve.tabulate(8);
    let [black, white] = curve.levels.map(|level| curve.at(level));
    let (range, code) = (white - black, |index: usize| first as usize + index);
    let kept = readings
        .iter()
        .enumerate()
        .filter(|(index, _)| curve.outliers.binary_search(index).is_err())
        .map(|(_, reading)| *reading)
        .collect_vec();
    let mut flags = Vec::new();
    if first > 0 || code(table.len()) < 256 {
        flags.push(format!(
            "Only codes {first} to {} were measured, so only those are used.",
            code(table.len()).saturating_sub(1)
        ));
    }
    let flat_top = table
        .iter()
        .rev()
        .take_while(|&&luminance| luminance > white - 0.005 * range)
        .count();
    if flat_top > 6 {
        flags.push(format!("Flat top: the highest {flat_top} codes barely differ. Turn the monitor's contrast down."));
    }
    let flat_bottom = table
        .iter()
        .take_while(|&&luminance| luminance < black + 5e-4 * range)
        .count();
    if flat_bottom > 20 {
        flags.push(format!(
            "Flat bottom: the lowest {flat_bottom} codes barely differ. Turn the monitor's brightness up."
        ));
    }
    if first == 0 && black > 0.005 * white {
        flags.push(format!(
            "Raised black: {}% of white. Look for stray light, or a limited (16-235) output range.",
            rounded(100.0 * black / white)
        ));
    }
    let by_level = kept
        .iter()
        .into_group_map_by(|reading| (reading.level * 255.0).round() as u32)
        .into_iter();
    let means = by_level
        .map(|(code, group)| {
            (
                code,
                mean(&group.iter().map(|reading| reading.luminance).collect_vec()),
            )
        })
        .sorted_by_key(|(code, _)| *code)
        .collect_vec();
    if let Some(pair) = means
        .windows(2)
        .find(|pair| pair[0].1 - pair[1].1 > 0.015 * range)
    {
        flags.push(format!(
            "Not monotone: luminance falls from code {} to code {}. Switch off dynamic contrast.",
            pair[0].0, pair[1].0
        ));
    }
    // Levels between codes were shown by some other means, and say nothing of single codes.
    let on_codes = kept
        .iter()
        .all(|reading| ((reading.level * 255.0).round() - reading.level * 255.0).abs() < 0.02);
    flags.extend(uneven_steps(curve, &means, range).filter(|_| on_codes));
    flags.extend(drift(curve, &kept, range));
    if !curve.outliers.is_empty() {
        flags.push(format!(
            "Left out as outliers: {}.",
            counted(curve.outliers.len(), "reading")
        ));
    }
    let power_law_miss = |(index, luminance): (usize, &f64)| {
        (curve.power_law.at(code(index) as f64 / 255.0) - luminance).abs()
    };
    Summary {
        gamma: curve.power_law.gamma,
        power_law_error: table
            .iter()
            .enumerate()
            .map(power_law_miss)
            .fold(0.0, f64::max)
            / range,
        cross_validated_error: curve.cross_validated_error / range,
        outliers: curve.outliers.clone(),
        flags,
    }
}

/// Neighbouring codes that give the same light, or twice the step, where the readings are fine enough to tell.
fn uneven_steps(curve: &Curve, means: &[(u32, f64)], range: f64) -> Option<String> {
    let at = |code: u32| curve.at(f64::from(code) / 255.0);
    let neighbours = means
        .windows(2)
        .filter(|pair| pair[1].0 == pair[0].0 + 1 && at(pair[1].0) - at(pair[0].0) > 5e-4 * range);
    let steps = neighbours
        .map(|pair| {
            (
                pair[1].0,
                (pair[1].1 - pair[0].1) / (at(pair[1].0) - at(pair[0].0)),
            )
        })
        .collect_vec();
    let scatter = quantile(
        &steps
            .iter()
            .map(|(_, step)| (step - 1.0).abs())
            .collect_vec(),
        0.5,
    );
    let odd = steps
        .iter()
        .filter(|(_, step)| (step - 1.0).abs() > (6.0 * scatter).max(0.7));
    let listed = odd
        .map(|(code, step)| {
            format!(
                "{code} ({})",
                if *step < 1.0 { "repeated" } else { "skipped" }
            )
        })
        .take(20)
        .join(", ");
    (steps.len() > 100 && !listed.is_empty())
        .then(|| format!("Uneven steps at codes {listed}. The driver may be altering the codes."))
}

/// A trend, in the order of reading, among the repeats of the level that was read most often.
fn drift(curve: &Curve, readings: &[Reading], range: f64) -> Option<String> {
    let groups = readings
        .iter()
        .enumerate()
        .filter(|(_, reading)| curve.at(reading.level) > 0.1 * range)
        .into_group_map_by(|(_, reading)| reading.level.to_bits());
    let spread_out = groups.into_values().filter(|group| {
        group.len() > 2 && group[group.len() - 1].0 - group[0].0 > readings.len() / 2
    });
    let repeats = spread_out.max_by_key(|group| (group.len(), group[0].0))?;
    let (order, luminance): (Vec<f64>, Vec<f64>) = repeats
        .iter()
        .map(|(index, reading)| (*index as f64 / readings.len() as f64, reading.luminance))
        .unzip();
    let change = crate::base::statistics::line(&order, &luminance).slope / mean(&luminance);
    (change.abs() > 0.015).then(|| {
        format!(
            "Drift: luminance changed by {:+.1}% during the readings. Let the monitor warm up for 30 minutes.",
            100.0 * change
        )
    })
}
