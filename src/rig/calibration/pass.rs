//! Which level to measure next. The answer depends on the readings so far alone, so a pass that
//! was interrupted goes on from its saved readings.

use super::{Curve, Reading};
use crate::base::random::{Purpose, generator};
use crate::base::units::rounded;
use itertools::Itertools;
use rand::seq::SliceRandom;

const REFERENCE: u32 = 192;

pub struct Pass {
    /// Codes, out of 255, that are measured whatever the readings.
    opening: Vec<u32>,
    pub length: usize,
}

impl Pass {
    /// With `every_code`, all 256 are measured, which shows repeated and skipped ones.
    pub fn new(every_code: bool) -> Self {
        let mut codes = (0..255)
            .step_by(if every_code { 1 } else { 8 })
            .filter(|&code| code != REFERENCE)
            .collect_vec();
        codes.shuffle(&mut generator(0, Purpose::Calibration, [0, 0]));
        // White comes first: a dark first reading can knock a Minolta out of remote mode.
        let with_references = codes
            .chunks(codes.len().div_ceil(3))
            .flat_map(|chunk| [&[REFERENCE], chunk].concat());
        let opening = std::iter::once(255).chain(with_references).collect_vec();
        Self {
            length: if every_code { opening.len() + 16 } else { 80 },
            opening,
        }
    }

    /// Why a typed reading looks like a slip, if it does.
    pub fn doubt(readings: &[Reading], level: f64, luminance: f64) -> Option<String> {
        let white = readings.first()?.luminance;
        let beside = |darker: bool| {
            let side = readings
                .iter()
                .filter(|other| other.level == level || (other.level < level) == darker);
            side.min_by(|a, b| (a.level - level).abs().total_cmp(&(b.level - level).abs()))
                .map(|other| other.luminance)
        };
        // With no darker reading yet, a very steep power law stands in for one.
        let (low, high) = (
            beside(true).unwrap_or(0.0).max(0.5 * white * level.powi(4)),
            beside(false)?,
        );
        let plausible = 0.93 * low - 0.002 * white..=1.07 * high + 0.002 * white;
        (!plausible.contains(&luminance)).then(|| {
            format!(
                "Between {} and {} was expected.",
                rounded(low),
                rounded(high)
            )
        })
    }

    /// The next level, from 0 to 1.
    pub fn next(&self, readings: &[Reading]) -> Option<f64> {
        let level = |code: u32| f64::from(code) / 255.0;
        match readings.len() {
            done if done >= self.length => None,
            done if done < self.opening.len() => Some(level(self.opening[done])),
            done if done == self.length - 1 || done % 16 == 0 => Some(level(REFERENCE)),
            _ => {
                let curve = Curve::fit(readings).ok()?;
                let times_read = |at: f64| {
                    readings
                        .iter()
                        .filter(|reading| reading.level == at)
                        .count()
                };
                // Three readings outvote a stray one. The ends have no neighbours to vouch for them.
                let doubtful = curve
                    .outliers
                    .iter()
                    .map(|&index| readings[index].level)
                    .chain([1.0, 0.0])
                    .find(|&at| times_read(at) < 3);
                doubtful.or_else(|| {
                    (0..=255)
                        .map(level)
                        .max_by(|&a, &b| curve.uncertainty(a).total_cmp(&curve.uncertainty(b)))
                })
            }
        }
    }
}

/// Luminances for a proof: spread over the range, between the codes, brightest first, then mixed.
pub fn proof_levels([black, white]: [f64; 2]) -> Vec<f64> {
    [0.97, 0.13, 0.62, 0.03, 0.81, 0.37, 0.5, 0.24, 0.9, 0.71]
        .iter()
        .map(|share| black + share * (white - black))
        .collect()
}
