//! Readings averaged by level, and weighted by how noisy they should be.

use crate::base::statistics::{mean, quantile};
use crate::record::calibration::Reading;
use itertools::Itertools;

/// The mean of the readings at one level.
pub struct Knot {
    pub level: f64,
    pub luminance: f64,
    pub weight: f64,
    /// The indices of those readings.
    pub members: Vec<usize>,
}

/// A reading's noise grows with its luminance, above a floor.
#[derive(Clone, Copy)]
pub struct Noise {
    /// Nearly the brightest reading, since the very brightest may be a stray.
    pub white: f64,
}

impl Noise {
    pub fn of(readings: &[Reading]) -> Self {
        let luminances = readings.iter().map(|reading| reading.luminance);
        Self {
            white: quantile(&luminances.collect_vec(), 0.97).max(1e-9),
        }
    }

    /// The noise at a luminance, up to a factor.
    pub fn scale(self, luminance: f64) -> f64 {
        luminance / self.white + 0.1
    }
}

pub fn luminances_at(readings: &[Reading], indices: &[usize]) -> Vec<f64> {
    indices
        .iter()
        .map(|&index| readings[index].luminance)
        .collect()
}

/// One knot for each level, in rising order. `left_out` must be sorted.
pub fn by_level(readings: &[Reading], left_out: &[usize], noise: Noise) -> Vec<Knot> {
    let level = |index: usize| readings[index].level;
    let kept = (0..readings.len())
        .filter(|index| left_out.binary_search(index).is_err())
        .sorted_by(|&a, &b| level(a).total_cmp(&level(b)))
        .collect_vec();

    let mut knots = Vec::new();
    for members in kept.chunk_by(|&a, &b| level(a) == level(b)) {
        let luminance = mean(&luminances_at(readings, members));
        knots.push(Knot {
            level: level(members[0]),
            luminance,
            weight: members.len() as f64 / noise.scale(luminance).powi(2),
            members: members.to_vec(),
        });
    }
    knots
}
