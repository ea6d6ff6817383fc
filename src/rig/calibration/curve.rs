//! A smooth, monotone curve through photometer readings: a power law, plus a penalised spline for
//! whatever the display does instead.

use super::knots::{self, Knot, Noise};
use super::outliers;
use super::power_law::PowerLaw;
use super::spline::Spline;
use crate::base::diagnostic::{Error, Fault};
use crate::record::calibration::Reading;

const FEWEST_LEVELS: usize = 5;
const MOST_OUTLIERS: usize = 500;

#[derive(Clone, Debug)]
pub struct Curve {
    pub(super) power_law: PowerLaw,
    /// The RMS error in predicting each level from the others, in cd/m2.
    pub cross_validated_error: f64,
    /// The sorted indices of the readings that were left out.
    pub outliers: Vec<usize>,
    spline: Spline,
}

/// The luminance at each code that the readings reach, never falling.
pub struct CodeTable {
    pub first_code: u32,
    pub luminance: Vec<f64>,
}

impl Curve {
    pub fn of(readings: &[Reading]) -> Result<Self, Error> {
        Ok(Self::fit(readings)?)
    }

    /// As [`Self::of`], for a caller that will say where the readings came from.
    pub(crate) fn fit(readings: &[Reading]) -> Result<Self, Fault> {
        let noise = Noise::of(readings);
        let mut left_out = outliers::disagreeing_repeats(readings, noise);

        loop {
            let knots = knots::by_level(readings, &left_out, noise);
            if knots.len() < FEWEST_LEVELS {
                return Err(Fault::new(
                    format!("there are readings at only {} levels", knots.len()),
                    "measure at least 5 levels from black to white; 17 or more is better",
                ));
            }

            let can_spare_more =
                left_out.len() * 5 < readings.len() && left_out.len() < MOST_OUTLIERS;
            if can_spare_more && let Some(worst) = outliers::worst_knot(&knots, noise) {
                left_out.extend(&worst.members);
                left_out.sort_unstable();
            } else {
                return Self::through(&knots, left_out).if_rising();
            }
        }
    }

    fn through(knots: &[Knot], outliers: Vec<usize>) -> Self {
        let power_law = PowerLaw::fit(knots);
        let validated = Spline::fit(knots, power_law);
        Self {
            power_law,
            cross_validated_error: validated.rms_error,
            outliers,
            spline: validated.spline,
        }
    }

    fn if_rising(self) -> Result<Self, Fault> {
        if self.white() > 1.5 * self.black().max(0.0) + 1e-5 {
            return Ok(self);
        }
        Err(Fault::new(
            "luminance does not rise with the level",
            "check that the photometer faced the patch, \
             and that the columns are level, then luminance",
        ))
    }

    /// The smooth curve, before it is made monotone.
    pub fn at(&self, level: f64) -> f64 {
        self.power_law.at(level) + self.spline.at(level)
    }

    /// The luminance at the lowest level that was read.
    pub fn black(&self) -> f64 {
        self.at(self.spline.basis.lowest_level)
    }

    /// The luminance at the highest level that was read.
    pub fn white(&self) -> f64 {
        self.at(self.spline.basis.highest_level)
    }

    pub fn range(&self) -> f64 {
        self.white() - self.black()
    }

    /// The curve's variance at a level, up to a factor.
    pub fn uncertainty(&self, level: f64) -> f64 {
        self.spline.variance(level)
    }

    pub fn tabulate(&self, bits: u32) -> CodeTable {
        // A level that was written with few decimals still reaches its code.
        const SLACK: f64 = 0.01;

        let top = f64::from((1u32 << bits) - 1);
        let first_code = (self.spline.basis.lowest_level * top - SLACK).ceil() as u32;
        let last_code = (self.spline.basis.highest_level * top + SLACK) as u32;

        let smooth = (first_code..=last_code).map(|code| self.at(f64::from(code) / top).max(0.0));
        CodeTable {
            first_code,
            luminance: nearest_monotone(smooth),
        }
    }
}

/// A run of values that are replaced by their mean.
struct Pool {
    sum: f64,
    count: usize,
}

impl Pool {
    fn mean(&self) -> f64 {
        self.sum / self.count as f64
    }
}

/// Isotonic regression, by pooling adjacent violators.
fn nearest_monotone(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut pools: Vec<Pool> = Vec::new();
    for value in values {
        let mut pool = Pool {
            sum: value,
            count: 1,
        };
        while let Some(earlier) = pools.pop_if(|earlier| earlier.mean() > pool.mean()) {
            pool.sum += earlier.sum;
            pool.count += earlier.count;
        }
        pools.push(pool);
    }

    pools
        .iter()
        .flat_map(|pool| std::iter::repeat_n(pool.mean(), pool.count))
        .collect()
}
