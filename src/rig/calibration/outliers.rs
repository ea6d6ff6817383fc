//! Finding stray readings: among repeats of one level, and among neighbouring levels.

use super::knots::{Knot, Noise, luminances_at};
use crate::base::statistics::quantile;
use crate::record::calibration::Reading;
use itertools::Itertools;

/// With fewer levels, a stray one cannot be told from a bend.
const FEWEST_KNOTS: usize = 9;

/// The readings that are far from the median of three or more at their level, as sorted indices.
pub fn disagreeing_repeats(readings: &[Reading], noise: Noise) -> Vec<usize> {
    let by_level = (0..readings.len()).into_group_map_by(|&index| readings[index].level.to_bits());

    let mut strays = Vec::new();
    for repeats in by_level.values().filter(|repeats| repeats.len() >= 3) {
        let median = quantile(&luminances_at(readings, repeats), 0.5);
        let limit = 0.04 * noise.white * noise.scale(median);
        for &index in repeats {
            if (readings[index].luminance - median).abs() > limit {
                strays.push(index);
            }
        }
    }

    strays.sort_unstable();
    strays
}

/// The knot that lies farthest from the line through its two neighbours, if that is far more than
/// is usual and than the curve's own bend could explain.
pub fn worst_knot(knots: &[Knot], noise: Noise) -> Option<&Knot> {
    if knots.len() < FEWEST_KNOTS {
        return None;
    }

    let misses = knots
        .array_windows()
        .map(|[before, knot, after]| Miss::new(before, knot, after, noise))
        .collect_vec();
    let sizes = misses.iter().map(|miss| miss.relative.abs()).collect_vec();
    let limit = (8.0 * quantile(&sizes, 0.5)).max(0.03);

    (0..misses.len())
        .filter(|&at| sizes[at] > limit && is_spike(&misses, at))
        .map(|at| &misses[at])
        .max_by(|a, b| a.luminance.abs().total_cmp(&b.luminance.abs()))
        .map(|worst| worst.knot)
}

/// How far a knot lies above the line through its two neighbours.
struct Miss<'a> {
    knot: &'a Knot,
    /// In cd/m2.
    luminance: f64,
    /// Against the noise that is expected there.
    relative: f64,
    /// Whether luminance falls on either side of the knot.
    falls: bool,
}

impl<'a> Miss<'a> {
    fn new(before: &Knot, knot: &'a Knot, after: &Knot, noise: Noise) -> Self {
        let share = (knot.level - before.level) / (after.level - before.level);
        let rise = after.luminance - before.luminance;
        let luminance = knot.luminance - before.luminance - share * rise;
        let darkest = before.luminance.min(after.luminance).min(knot.luminance);

        Self {
            knot,
            luminance,
            relative: luminance / noise.white / noise.scale(darkest),
            falls: knot.luminance > after.luminance || knot.luminance < before.luminance,
        }
    }
}

/// A stray reading makes both neighbours miss the other way; a true bend does not.
fn is_spike(misses: &[Miss], at: usize) -> bool {
    let miss = &misses[at];
    let before = misses[..at].last();
    let after = misses.get(at + 1);
    let opposes = |neighbour: &Miss| neighbour.relative * miss.relative < 0.0;

    // Beside an end there is one witness only, so luminance must fall there too.
    let has_both_witnesses = before.is_some() && after.is_some();
    (has_both_witnesses || miss.falls) && before.is_none_or(opposes) && after.is_none_or(opposes)
}
