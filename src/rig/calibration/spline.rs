//! A penalised cubic spline through what the power law leaves unexplained. Leave-one-out
//! cross-validation chooses the penalty's order and strength.

use super::knots::Knot;
use super::power_law::PowerLaw;
use crate::base::statistics::extremes;
use itertools::iproduct;
use nalgebra::DMatrix;
use nalgebra::DVector;

const MOST_SEGMENTS: usize = 96;
const SECOND_DIFFERENCE: &[f64] = &[1.0, -2.0, 1.0];
const THIRD_DIFFERENCE: &[f64] = &[1.0, -3.0, 3.0, -1.0];

/// Cubic B-splines, evenly spaced over the levels that were read.
#[derive(Clone, Copy, Debug)]
pub struct Basis {
    pub lowest_level: f64,
    pub highest_level: f64,
    size: usize,
}

/// The four B-splines that are not zero at a level.
struct Support {
    first: usize,
    values: [f64; 4],
}

impl Basis {
    fn spanning(knots: &[Knot]) -> Self {
        let [lowest_level, highest_level] = extremes(knots.iter().map(|knot| knot.level));
        Self {
            lowest_level,
            highest_level,
            size: (2 * knots.len()).min(MOST_SEGMENTS) + 3,
        }
    }

    fn at(self, level: f64) -> Support {
        let segments = self.size - 3;
        let share = (level - self.lowest_level) / (self.highest_level - self.lowest_level);
        let position = share.clamp(0.0, 1.0) * segments as f64;
        let first = (position as usize).min(segments - 1);

        // The distances from the segment's two ends.
        let t = position - first as f64;
        let s = 1.0 + first as f64 - position;
        let sixths = [
            s.powi(3),
            3.0 * t.powi(3) - 6.0 * t * t + 4.0,
            3.0 * s.powi(3) - 6.0 * s * s + 4.0,
            t.powi(3),
        ];

        Support {
            first,
            values: sixths.map(|value| value / 6.0),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Spline {
    pub basis: Basis,
    coefficients: DVector<f64>,
    /// The coefficients' covariance, up to a factor.
    covariance: DMatrix<f64>,
}

/// A spline, and how well it predicts each level from the others.
pub struct Validated {
    pub spline: Spline,
    /// In cd/m2.
    pub rms_error: f64,
    /// The weighted sum of squared errors.
    score: f64,
}

impl Spline {
    pub fn fit(knots: &[Knot], power_law: PowerLaw) -> Validated {
        let equations = NormalEquations::new(knots, power_law);
        let penalties = [SECOND_DIFFERENCE, THIRD_DIFFERENCE].map(|taps| equations.penalty(taps));
        let strengths = (-4..=14).map(|step| 10f64.powf(f64::from(step) / 2.0));

        let best = iproduct!(&penalties, strengths)
            .filter_map(|(penalty, strength)| equations.solve(penalty * strength))
            .map(|spline| spline.cross_validate(knots, power_law))
            .min_by(|a, b| a.score.total_cmp(&b.score));

        best.unwrap_or_else(|| Validated {
            spline: Self::zero(equations.basis),
            rms_error: 0.0,
            score: 0.0,
        })
    }

    fn zero(basis: Basis) -> Self {
        Self {
            basis,
            coefficients: DVector::zeros(basis.size),
            covariance: DMatrix::zeros(basis.size, basis.size),
        }
    }

    pub fn at(&self, level: f64) -> f64 {
        let Support { first, values } = self.basis.at(level);
        (0..4)
            .map(|i| values[i] * self.coefficients[first + i])
            .sum()
    }

    /// Up to a factor.
    pub fn variance(&self, level: f64) -> f64 {
        let Support { first, values } = self.basis.at(level);
        iproduct!(0..4, 0..4)
            .map(|(i, j)| values[i] * values[j] * self.covariance[(first + i, first + j)])
            .sum()
    }

    fn cross_validate(self, knots: &[Knot], power_law: PowerLaw) -> Validated {
        // To predict an end is to extrapolate, which the curve is never asked to do.
        let inner = &knots[1..knots.len() - 1];

        let mut score = 0.0;
        let mut sum_of_squares = 0.0;
        for knot in inner {
            let fitted = power_law.at(knot.level) + self.at(knot.level);
            let leverage = knot.weight * self.variance(knot.level);
            let error = (knot.luminance - fitted) / (1.0 - leverage).max(1e-9);
            score += knot.weight * error * error;
            sum_of_squares += error * error;
        }

        Validated {
            spline: self,
            rms_error: (sum_of_squares / inner.len() as f64).sqrt(),
            score,
        }
    }
}

/// Weighted least squares for the coefficients, before any penalty.
struct NormalEquations {
    basis: Basis,
    information: DMatrix<f64>,
    evidence: DVector<f64>,
}

impl NormalEquations {
    fn new(knots: &[Knot], power_law: PowerLaw) -> Self {
        let basis = Basis::spanning(knots);
        let mut information = DMatrix::zeros(basis.size, basis.size);
        let mut evidence = DVector::zeros(basis.size);

        for knot in knots {
            let Support { first, values } = basis.at(knot.level);
            let residual = knot.luminance - power_law.at(knot.level);
            for (i, j) in iproduct!(0..4, 0..4) {
                let weight = knot.weight * values[i] * values[j];
                information[(first + i, first + j)] += weight;
                // The four values sum to one, so `j` drops out of this sum.
                evidence[first + i] += weight * residual;
            }
        }

        Self {
            basis,
            information,
            evidence,
        }
    }

    /// The sum of the coefficients' squared differences, scaled to weigh like the readings.
    fn penalty(&self, taps: &[f64]) -> DMatrix<f64> {
        let size = self.basis.size;
        let rows = size + 1 - taps.len();

        let mut differences = DMatrix::zeros(rows, size);
        for row in 0..rows {
            for (offset, &tap) in taps.iter().enumerate() {
                differences[(row, row + offset)] = tap;
            }
        }

        differences.tr_mul(&differences) * self.information.trace() / size as f64
    }

    fn solve(&self, penalty: DMatrix<f64>) -> Option<Spline> {
        let covariance = (&self.information + penalty).cholesky()?.inverse();
        Some(Spline {
            basis: self.basis,
            coefficients: &covariance * &self.evidence,
            covariance,
        })
    }
}
