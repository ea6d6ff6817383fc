//! Limited-memory BFGS, for losses with many parameters and no bounds.

use super::Minimum;
use nalgebra::DVector;
use std::collections::VecDeque;

const MOST_STEPS: usize = 2000;
const MOST_BACKTRACKS: usize = 20;

/// How many steps are remembered.
const MEMORY: usize = 8;

/// A place where the loss has been evaluated.
struct Point {
    at: DVector<f64>,
    value: f64,
    gradient: DVector<f64>,
}

impl Point {
    fn new(at: DVector<f64>, loss: &mut impl FnMut(&[f64], &mut [f64]) -> f64) -> Self {
        let mut gradient = DVector::zeros(at.len());
        let value = loss(at.as_slice(), gradient.as_mut_slice());
        Self {
            at,
            value,
            gradient,
        }
    }
}

struct Step {
    moved: DVector<f64>,
    gradient_change: DVector<f64>,
    /// The dot product of the two.
    product: f64,
}

/// The latest steps, oldest first. They stand in for the inverse Hessian.
#[derive(Default)]
struct History {
    steps: VecDeque<Step>,
}

impl History {
    /// The quasi-Newton step, by the two-loop recursion.
    fn direction(&self, gradient: &DVector<f64>) -> DVector<f64> {
        let mut direction = -gradient;
        let mut shares = [0.0; MEMORY];
        for (index, step) in self.steps.iter().enumerate().rev() {
            shares[index] = step.moved.dot(&direction) / step.product;
            direction.axpy(-shares[index], &step.gradient_change, 1.0);
        }

        direction *= match self.steps.back() {
            Some(last) => last.product / last.gradient_change.norm_squared(),
            None => 0.1 / gradient.norm().max(0.1),
        };

        for (index, step) in self.steps.iter().enumerate() {
            let share = shares[index] - step.gradient_change.dot(&direction) / step.product;
            direction.axpy(share, &step.moved, 1.0);
        }
        direction
    }

    fn record(&mut self, moved: DVector<f64>, gradient_change: DVector<f64>) {
        let product = moved.dot(&gradient_change);
        let curves_upwards = product > 1e-10 * moved.norm() * gradient_change.norm();
        if !curves_upwards {
            // What was remembered no longer describes the surface.
            self.steps.clear();
            return;
        }

        if self.steps.len() == MEMORY {
            self.steps.pop_front();
        }
        self.steps.push_back(Step {
            moved,
            gradient_change,
            product,
        });
    }
}

/// Shortens `direction` until a step along it gains enough (Armijo's condition).
fn backtrack(
    here: &Point,
    direction: &mut DVector<f64>,
    loss: &mut impl FnMut(&[f64], &mut [f64]) -> f64,
) -> Option<Point> {
    for _ in 0..MOST_BACKTRACKS {
        let next = Point::new(&here.at + &*direction, loss);
        if next.value <= here.value + 1e-4 * here.gradient.dot(direction) {
            return Some(next);
        }
        *direction *= 0.35;
    }
    None
}

/// Searches until three steps in a row each gain less than `tolerance`.
/// `loss` adds its gradient to a zeroed slice.
pub fn lbfgs(
    start: &[f64],
    tolerance: f64,
    mut loss: impl FnMut(&[f64], &mut [f64]) -> f64,
) -> Minimum {
    let mut here = Point::new(DVector::from_column_slice(start), &mut loss);
    let mut history = History::default();
    let mut small_gains = 0;

    for _ in 0..MOST_STEPS {
        let mut direction = history.direction(&here.gradient);
        let Some(next) = backtrack(&here, &mut direction, &mut loss) else {
            break;
        };
        history.record(direction, &next.gradient - &here.gradient);

        if here.value - next.value < tolerance {
            small_gains += 1;
        } else {
            small_gains = 0;
        }
        here = next;
        if small_gains == 3 {
            break;
        }
    }

    Minimum {
        at: here.at.data.into(),
        value: here.value,
    }
}
