//! Damped Newton steps within bounds, for losses with few parameters.

use super::Minimum;
use crate::fit::Matrix;
use nalgebra::DVector;

const MOST_STEPS: usize = 500;

/// The values that a parameter may take.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub low: f64,
    pub high: f64,
}

impl Bounds {
    pub fn new(low: f64, high: f64) -> Self {
        Self { low, high }
    }

    pub fn plus_or_minus(limit: f64) -> Self {
        Self::new(-limit, limit)
    }

    pub fn fixed(value: f64) -> Self {
        Self::new(value, value)
    }

    fn clamp(self, value: f64) -> f64 {
        value.clamp(self.low, self.high)
    }

    /// Whether a parameter is at a bound and is being pushed through it.
    fn block(self, value: f64, push: f64) -> bool {
        (value <= self.low && push < 0.0) || (value >= self.high && push > 0.0)
    }
}

/// A quantity's derivative by one parameter.
#[derive(Clone, Copy)]
pub struct Partial {
    pub parameter: usize,
    pub value: f64,
}

impl Partial {
    pub fn by(parameter: usize, value: f64) -> Self {
        Self { parameter, value }
    }
}

/// A gradient and an expected Hessian, summed term by term.
pub struct Curvature {
    gradient: DVector<f64>,
    hessian: Matrix,
}

impl Curvature {
    fn new(size: usize) -> Self {
        Self {
            gradient: DVector::zeros(size),
            hessian: Matrix::zeros(size, size),
        }
    }

    fn clear(&mut self) {
        self.gradient.fill(0.0);
        self.hessian.fill(0.0);
    }

    /// Adds a term with the given first and second derivatives in a quantity whose own derivatives
    /// are `partials`.
    #[inline(always)] // Most callers have a fixed number of partials, so the loops unroll.
    pub fn add(&mut self, slope: f64, curvature: f64, partials: &[Partial]) {
        let size = self.gradient.len();
        let hessian = self.hessian.as_mut_slice();

        for &i in partials {
            self.gradient[i.parameter] += slope * i.value;
            for &j in partials {
                hessian[i.parameter * size + j.parameter] += curvature * i.value * j.value;
            }
        }
    }

    /// The step from `at`, or `None` if the damped Hessian is not positive definite.
    fn step(&self, at: &[f64], bounds: &[Bounds], damping: f64) -> Option<DVector<f64>> {
        let mut system = self.hessian.clone();
        let mut step = -&self.gradient;

        for i in 0..at.len() {
            system[(i, i)] = system[(i, i)] * (1.0 + damping) + 1e-14 * (1.0 + damping);

            // A blocked parameter sits this step out.
            if bounds[i].block(at[i], step[i]) {
                system.fill_row(i, 0.0);
                system.fill_column(i, 0.0);
                system[(i, i)] = 1.0;
                step[i] = 0.0;
            }
        }

        system.cholesky()?.solve_mut(&mut step);
        Some(step)
    }
}

/// Searches until a step promises to gain less than `tolerance`.
/// `loss` adds its terms to a zeroed [`Curvature`].
pub fn newton(
    start: &[f64],
    bounds: &[Bounds],
    tolerance: f64,
    mut loss: impl FnMut(&[f64], &mut Curvature) -> f64,
) -> Minimum {
    let clamped = start.iter().zip(bounds).map(|(&x, bounds)| bounds.clamp(x));
    let mut at: Vec<f64> = clamped.collect();
    let mut here = Curvature::new(start.len());
    let mut value = loss(&at, &mut here);

    let mut trial = at.clone();
    let mut there = Curvature::new(start.len());
    let mut damping = 1e-4;

    for _ in 0..MOST_STEPS {
        let mut gain = f64::NAN;
        let mut promised = f64::INFINITY;
        if let Some(step) = here.step(&at, bounds, damping) {
            promised = -step.dot(&here.gradient) / 2.0;
            if promised < tolerance && damping < 1.0 {
                break;
            }

            for i in 0..at.len() {
                trial[i] = bounds[i].clamp(at[i] + step[i]);
            }
            there.clear();
            gain = value - loss(&trial, &mut there);
        }

        if gain > 0.0 {
            value -= gain;
            std::mem::swap(&mut at, &mut trial);
            std::mem::swap(&mut here, &mut there);
        } else if damping > 1e10 || promised < tolerance * 1e-3 {
            break;
        }
        damping = next_damping(damping, gain, promised);
    }
    Minimum { at, value }
}

/// Damping falls while steps gain a fair share of what they promise, and rises when they do not.
fn next_damping(damping: f64, gain: f64, promised: f64) -> f64 {
    let gained = gain > 0.0;
    if gained && gain > 0.3 * promised {
        (damping / 8.0).max(1e-10)
    } else if gained {
        (damping * 2.0).max(0.01)
    } else {
        (damping * 8.0).max(0.01)
    }
}
