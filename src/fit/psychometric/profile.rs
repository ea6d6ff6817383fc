//! Profile-likelihood intervals of the level at which a function reaches some share of its rise.

use super::problem::{Parameters, Problem};
use super::{Point, Psychometric};

const HALF_CHI_SQUARE_95: f64 = 1.920_729;
const MOST_STRIDES: i32 = 14;
const BISECTIONS: usize = 12;

/// Positions here are on the problem's axis, where the data run from -1 to 1.
pub struct Profile<'a> {
    fit: &'a Psychometric,
    problem: Problem<'a>,
    /// The z at which F reaches the share.
    z: f64,
}

impl<'a> Profile<'a> {
    pub fn new(fit: &'a Psychometric, points: &'a [Point], share: f64) -> Self {
        Self {
            fit,
            problem: Problem::new(fit.model, points),
            z: fit.model.sigmoid.quantile(share),
        }
    }

    /// The level at the interval's lower end, for a `direction` of -1, or at its upper end, for 1.
    /// NaN if none is in reach.
    pub fn end(&self, direction: f64) -> f64 {
        let centre = self.problem.centre;
        let half_range = self.problem.half_range;
        let estimate = (self.fit.location + self.z * self.fit.spread - centre) / half_range;

        let mut inside = estimate;
        for stride in 0..MOST_STRIDES {
            let next = estimate + direction * 0.02 * 1.5f64.powi(stride);
            if !self.is_plausible(next) {
                let edge = self.bisect(inside, next);
                return self.fit.model.level(centre + edge * half_range);
            }
            inside = next;
        }
        f64::NAN
    }

    /// The last plausible position on the way from `inside` to `outside`.
    fn bisect(&self, mut inside: f64, mut outside: f64) -> f64 {
        for _ in 0..BISECTIONS {
            let middle = (inside + outside) / 2.0;
            if self.is_plausible(middle) {
                inside = middle;
            } else {
                outside = middle;
            }
        }
        inside
    }

    /// Whether some function that reaches the share at `position` fits nearly as well as the best.
    fn is_plausible(&self, position: f64) -> bool {
        let sign = self.fit.spread.signum();
        let pinned = self.problem.pinned(position, self.z, sign);
        let largest_loss = HALF_CHI_SQUARE_95 - self.fit.log_likelihood;

        let fitted_slope = self.problem.half_range / self.fit.spread;
        let slopes = [fitted_slope, sign, 4.0 * sign, 20.0 * sign];
        slopes.into_iter().any(|slope| {
            let start = Parameters {
                intercept: self.z,
                slope,
                lapse: self.fit.lapse,
                guess: self.fit.guess,
            };
            pinned.search(start, 1e-6).value < largest_loss
        })
    }
}
