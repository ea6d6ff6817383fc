//! Independent decisions on a 2 x 2 set, listed as a1b1, a1b2, a2b1, a2b2.

use super::{Confusion, Goodness, Matrix};
use itertools::iproduct;

/// A fitted model of independent decisions.
#[derive(Clone, Debug)]
pub struct IndependentDecisions {
    /// The chance of reporting a component rightly when it is a1, a2, b1 and b2.
    pub accuracy: [f64; 4],
    /// The model's P(response | stimulus).
    pub predicted: Matrix,
    /// How well it fits.
    pub goodness: Goodness,
    /// Reasons for doubt.
    pub warnings: Vec<String>,
}

/// The level, 0 or 1, of a stimulus or response on component 0 (a) or 1 (b).
pub(super) fn level(index: usize, component: usize) -> usize {
    (index >> (1 - component)) & 1
}

/// How often a component was reported rightly when it had the level `shown`.
fn proportion_right(counts: &Matrix, component: usize, shown: usize) -> f64 {
    let at_level = (0..4).filter(|&index| level(index, component) == shown);
    let right_cells = iproduct!(at_level.clone(), at_level.clone());

    let right: f64 = right_cells.map(|cell| counts[cell]).sum();
    let trials: f64 = at_level.map(|stimulus| counts.row(stimulus).sum()).sum();
    right / trials
}

/// Fits a 4 x 4 table by maximum likelihood.
///
/// # Panics
/// If the table is smaller.
pub fn fit(table: &Confusion) -> IndependentDecisions {
    let counts = &table.counts;
    let accuracy = [
        proportion_right(counts, 0, 0),
        proportion_right(counts, 0, 1),
        proportion_right(counts, 1, 0),
        proportion_right(counts, 1, 1),
    ];

    let predicted = Matrix::from_fn(4, 4, |stimulus, response| {
        let decision = |component| {
            let shown = level(stimulus, component);
            // A level with no trials has an accuracy of NaN, which `max` turns into 0.
            let right = accuracy[2 * component + shown].max(0.0);
            if level(response, component) == shown {
                right
            } else {
                1.0 - right
            }
        };
        decision(0) * decision(1)
    });

    let mut warnings = table.warnings();
    if accuracy.iter().any(|&p| p == 0.0 || p == 1.0) {
        warnings.push("An accuracy is at its bound of 0 or 1.".into());
    }

    IndependentDecisions {
        accuracy,
        goodness: table.goodness(&predicted, 4),
        predicted,
        warnings,
    }
}
