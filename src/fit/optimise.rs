//! Two small minimisers. Fits here take microseconds, so a framework's overhead would be most of their cost.

use super::Matrix;
use nalgebra::DVector;
use std::collections::VecDeque;

pub struct Minimum {
    pub at: Vec<f64>,
    pub value: f64,
}

pub fn best(minima: impl IntoIterator<Item = Minimum>) -> Minimum {
    let lowest = minima.into_iter().reduce(|best, next| {
        if next.value < best.value || best.value.is_nan() {
            next
        } else {
            best
        }
    });
    lowest.expect("every search has a start")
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

    /// Adds a term with the given first and second derivatives in a quantity whose own derivatives,
    /// as (parameter, value), are `partials`.
    #[inline]
    pub fn add(&mut self, slope: f64, curvature: f64, partials: &[(usize, f64)]) {
        let size = self.gradient.len();
        let hessian = self.hessian.as_mut_slice();
        for &(i, by_i) in partials {
            self.gradient[i] += slope * by_i;
            for &(j, by_j) in partials {
                hessian[i * size + j] += curvature * by_i * by_j;
            }
        }
    }
}

/// Damped Newton steps within bounds, until a step gains less than `tolerance`.
pub fn newton(
    start: &[f64],
    bounds: &[[f64; 2]],
    tolerance: f64,
    mut loss: impl FnMut(&[f64], &mut Curvature) -> f64,
) -> Minimum {
    let size = start.len();
    let mut at: Vec<f64> = start
        .iter()
        .zip(bounds)
        .map(|(x, [low, high])| x.clamp(*low, *high))
        .collect();
    let (mut here, mut there, mut trial) = (Curvature::new(size), Curvature::new(size), at.clone());
    let mut value = loss(&at, &mut here);
    let mut damping = 1e-4;
    for _ in 0..500 {
        let (mut system, mut step) = (here.hessian.clone(), -&here.gradient);
        for i in 0..size {
            system[(i, i)] = system[(i, i)] * (1.0 + damping) + 1e-14 * (1.0 + damping);
            if (at[i] <= bounds[i][0] && step[i] < 0.0) || (at[i] >= bounds[i][1] && step[i] > 0.0)
            {
                system.fill_row(i, 0.0);
                system.fill_column(i, 0.0);
                (system[(i, i)], step[i]) = (1.0, 0.0);
            }
        }
        let mut gain = f64::NAN;
        let mut promised = f64::INFINITY;
        if let Some(factors) = system.cholesky() {
            factors.solve_mut(&mut step);
            promised = -step.dot(&here.gradient) / 2.0;
            if promised < tolerance && damping < 1.0 {
                break;
            }
            for i in 0..size {
                trial[i] = (at[i] + step[i]).clamp(bounds[i][0], bounds[i][1]);
            }
            there.gradient.fill(0.0);
            there.hessian.fill(0.0);
            gain = value - loss(&trial, &mut there);
        }
        if gain > 0.0 {
            value -= gain;
            std::mem::swap(&mut at, &mut trial);
            std::mem::swap(&mut here, &mut there);
            damping = if gain > 0.3 * promised {
                (damping / 8.0).max(1e-10)
            } else {
                (damping * 2.0).max(0.01)
            };
        } else if damping > 1e10 || promised < tolerance * 1e-3 {
            break;
        } else {
            damping = (damping * 8.0).max(0.01);
        }
    }
    Minimum { at, value }
}

/// Limited-memory BFGS, until three steps in a row each gain less than `tolerance`.
/// `loss` adds its gradient to a zeroed slice.
pub fn lbfgs(
    start: &[f64],
    tolerance: f64,
    mut loss: impl FnMut(&[f64], &mut [f64]) -> f64,
) -> Minimum {
    const MEMORY: usize = 8;
    let mut evaluate = |at: &DVector<f64>| {
        let mut gradient = DVector::zeros(at.len());
        (loss(at.as_slice(), gradient.as_mut_slice()), gradient)
    };
    let mut at = DVector::from_column_slice(start);
    let (mut value, mut gradient) = evaluate(&at);
    let mut history: VecDeque<(DVector<f64>, DVector<f64>, f64)> = VecDeque::new();
    let mut small_gains = 0;
    for _ in 0..2000 {
        let mut direction = -&gradient;
        let mut shares = [0.0; MEMORY];
        for (index, (moved, change, product)) in history.iter().enumerate().rev() {
            shares[index] = moved.dot(&direction) / product;
            direction.axpy(-shares[index], change, 1.0);
        }
        direction *= history.back().map_or_else(
            || 0.1 / gradient.norm().max(0.1),
            |(_, change, product)| product / change.norm_squared(),
        );
        for (index, (moved, change, product)) in history.iter().enumerate() {
            direction.axpy(shares[index] - change.dot(&direction) / product, moved, 1.0);
        }
        let accepted = (0..20).find_map(|_| {
            let next = &at + &direction;
            let (next_value, next_gradient) = evaluate(&next);
            let enough = next_value <= value + 1e-4 * gradient.dot(&direction);
            if !enough {
                direction *= 0.35;
            }
            enough.then_some((next, next_value, next_gradient))
        });
        let Some((next, next_value, next_gradient)) = accepted else {
            break;
        };
        let change = &next_gradient - &gradient;
        let product = direction.dot(&change);
        if product > 1e-10 * direction.norm() * change.norm() {
            if history.len() == MEMORY {
                history.pop_front();
            }
            history.push_back((direction, change, product));
        } else {
            // The surface curves downwards here, so what was remembered no longer describes it.
            history.clear();
        }
        small_gains = if value - next_value < tolerance {
            small_gains + 1
        } else {
            0
        };
        (at, value, gradient) = (next, next_value, next_gradient);
        if small_gains == 3 {
            break;
        }
    }
    Minimum {
        at: at.data.into(),
        value,
    }
}
