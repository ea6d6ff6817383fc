//! The weights that would serve an observer best.
//!
//! The search runs over roots whose normalised squares are the weights, which keeps them on the
//! simplex.

use super::Model;
use super::row::Row;
use crate::fit::optimise::{Minimum, best, lbfgs};
use itertools::Itertools;

impl Model {
    /// The weights that maximise an unbiased observer's right identifications of the signals at
    /// this sensitivity, and that proportion. With `near`, the search starts only from those
    /// weights.
    pub fn optimal_weights(&self, sensitivity: f64, near: Option<&[f64]>) -> (Vec<f64>, f64) {
        let mut errors = Errors::new(self, sensitivity);
        let found = match near {
            Some(weights) => {
                let roots = weights.iter().map(|weight| weight.max(1e-4).sqrt());
                errors.search(&roots.collect_vec())
            }
            None => best(starts(self.differences.nrows()).map(|start| errors.search(&start))),
        };

        let proportion_right = 1.0 - found.value.exp() / errors.signals.len() as f64;
        (weights(&found.at), proportion_right)
    }
}

/// One start that favours each dimension, and a last that favours none.
fn starts(dimensions: usize) -> impl Iterator<Item = Vec<f64>> {
    (0..=dimensions).map(move |favoured| {
        (0..dimensions)
            .map(|k| if k == favoured { 1.0 } else { 0.3 })
            .collect()
    })
}

fn sum_of_squares(roots: &[f64]) -> f64 {
    roots.iter().map(|root| root * root).sum()
}

fn weights(roots: &[f64]) -> Vec<f64> {
    let total = sum_of_squares(roots);
    roots.iter().map(|root| root * root / total).collect()
}

/// A stimulus that has a right response.
struct Signal<'a> {
    /// Its row's squared differences, as [`Row`] takes them.
    basis: &'a [f64],
    own_response: usize,
}

/// The errors expected in one showing of each signal, as a function of the roots.
struct Errors<'a> {
    signals: Vec<Signal<'a>>,
    sensitivity: f64,
    row: Row,
}

impl<'a> Errors<'a> {
    fn new(model: &'a Model, sensitivity: f64) -> Self {
        let row_length = model.responses * model.differences.nrows();
        let rows = model.differences.as_slice().chunks_exact(row_length);

        let mut signals = Vec::new();
        for (basis, own_response) in rows.zip(&model.own_response) {
            if let Some(own_response) = *own_response {
                signals.push(Signal {
                    basis,
                    own_response,
                });
            }
        }

        Self {
            signals,
            sensitivity,
            row: Row::new(model.responses),
        }
    }

    fn search(&mut self, start: &[f64]) -> Minimum {
        lbfgs(start, 1e-9, |roots, gradient| self.log(roots, gradient))
    }

    /// The log stays well scaled when errors are rare.
    fn log(&mut self, roots: &[f64], gradient: &mut [f64]) -> f64 {
        let a = self.sensitivity;
        let weights = weights(roots);
        let scales = weights.iter().map(|weight| weight * a * a).collect_vec();

        let mut right = 0.0;
        for signal in &self.signals {
            self.row.predict(signal.basis, &scales, &[]);
            let p_right = self.row.probabilities[signal.own_response];
            right += p_right;
            for (scale, slope) in gradient.iter_mut().enumerate() {
                *slope += p_right * self.row.mean_slope(signal.basis, scales.len(), scale);
            }
        }
        let wrong = (self.signals.len() as f64 - right).max(1e-300);

        // So far the gradient is that of the errors by the scales. The chain rule does the rest.
        let total = sum_of_squares(roots);
        let average: f64 = gradient.iter().zip(&weights).map(|(g, w)| g * w).sum();
        for (slope, root) in gradient.iter_mut().zip(roots) {
            *slope = (*slope - average) * a * a * 2.0 * root / total / wrong;
        }
        wrong.ln()
    }
}
