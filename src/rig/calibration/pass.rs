//! Which level to measure next. The answer depends on the readings so far alone, so a pass that
//! was interrupted goes on from its saved readings.

use super::curve::Curve;
use crate::base::random::{Purpose, generator};
use crate::base::units::rounded;
use crate::record::calibration::Reading;
use itertools::Itertools;
use rand::seq::SliceRandom;

const WHITE: u32 = 255;
/// The code that is read again and again, to show drift.
const REFERENCE: u32 = 192;
const READINGS_PER_REFERENCE: usize = 16;

/// Shares of the range: between the codes, brightest first, then mixed.
const PROOF_SHARES: [f64; 10] = [0.97, 0.13, 0.62, 0.03, 0.81, 0.37, 0.5, 0.24, 0.9, 0.71];
pub const PROOF_LENGTH: usize = PROOF_SHARES.len();

pub struct Pass {
    /// Codes, out of 255, that are measured whatever the readings.
    opening: Vec<u32>,
    pub length: usize,
}

impl Pass {
    /// With `every_code`, all 256 are measured, which shows repeated and skipped ones.
    pub fn new(every_code: bool) -> Self {
        let step = if every_code { 1 } else { 8 };
        let mut codes = (0..WHITE)
            .step_by(step)
            .filter(|&code| code != REFERENCE)
            .collect_vec();
        codes.shuffle(&mut generator(0, Purpose::Calibration, [0, 0]));

        // White comes first: a dark first reading can knock a Minolta out of remote mode.
        let mut opening = vec![WHITE];
        for third in codes.chunks(codes.len().div_ceil(3)) {
            opening.push(REFERENCE);
            opening.extend(third);
        }

        let length = if every_code { opening.len() + 16 } else { 80 };
        Self { opening, length }
    }

    /// The next level, from 0 to 1.
    pub fn next(&self, readings: &[Reading]) -> Option<f64> {
        let done = readings.len();
        if done >= self.length {
            return None;
        }
        if let Some(&code) = self.opening.get(done) {
            return Some(level_of(code));
        }
        if done == self.length - 1 || done.is_multiple_of(READINGS_PER_REFERENCE) {
            return Some(level_of(REFERENCE));
        }

        let curve = Curve::fit(readings).ok()?;
        unconfirmed_level(&curve, readings).or_else(|| least_certain_level(&curve))
    }

    /// Why a typed reading looks like a slip, if it does.
    pub fn doubt(readings: &[Reading], level: f64, luminance: f64) -> Option<String> {
        let white = readings.first()?.luminance;
        let darker = readings.iter().filter(|other| other.level <= level);
        let lighter = readings.iter().filter(|other| other.level >= level);

        // With no darker reading yet, a very steep power law stands in for one.
        let steep = 0.5 * white * level.powi(4);
        let low = nearest_luminance(darker, level).unwrap_or(0.0).max(steep);
        let high = nearest_luminance(lighter, level)?;

        let slack = 0.002 * white;
        let plausible = 0.93 * low - slack..=1.07 * high + slack;
        if plausible.contains(&luminance) {
            return None;
        }
        Some(format!(
            "Between {} and {} was expected.",
            rounded(low),
            rounded(high)
        ))
    }
}

/// The luminances that a proof asks for.
pub fn proof_levels([black, white]: [f64; 2]) -> [f64; PROOF_LENGTH] {
    PROOF_SHARES.map(|share| black + share * (white - black))
}

fn level_of(code: u32) -> f64 {
    f64::from(code) / f64::from(WHITE)
}

/// Three readings outvote a stray one. The ends need them too, having no neighbours to vouch for
/// them.
fn unconfirmed_level(curve: &Curve, readings: &[Reading]) -> Option<f64> {
    let times_read = |level: f64| readings.iter().filter(|other| other.level == level).count();
    let strays = curve.outliers.iter().map(|&index| readings[index].level);
    let ends = [1.0, 0.0];
    strays.chain(ends).find(|&level| times_read(level) < 3)
}

fn least_certain_level(curve: &Curve) -> Option<f64> {
    (0..=WHITE)
        .map(level_of)
        .max_by(|&a, &b| curve.uncertainty(a).total_cmp(&curve.uncertainty(b)))
}

fn nearest_luminance<'a>(readings: impl Iterator<Item = &'a Reading>, level: f64) -> Option<f64> {
    let distance = |reading: &Reading| (reading.level - level).abs();
    let nearest = readings.min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
    Some(nearest.luminance)
}
