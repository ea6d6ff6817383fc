//! Independent decisions on a 2 x 2 set, listed as a1b1, a1b2, a2b1, a2b2.

use super::{Confusion, Goodness, Matrix};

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

/// Fits a 4 x 4 table by maximum likelihood.
///
/// # Panics
/// If the table is smaller.
pub fn fit(table: &Confusion) -> IndependentDecisions {
    let accuracy: [f64; 4] = std::array::from_fn(|parameter| {
        let (component, shown) = (parameter / 2, parameter % 2);
        let at_level = || (0..4).filter(move |&index| level(index, component) == shown);
        let right: f64 = at_level()
            .flat_map(|i| at_level().map(move |j| table.counts[(i, j)]))
            .sum();
        right / at_level().map(|i| table.counts.row(i).sum()).sum::<f64>()
    });
    let predicted = Matrix::from_fn(4, 4, |i, j| {
        let decision = |component| {
            let right = accuracy[2 * component + level(i, component)].max(0.0);
            if level(i, component) == level(j, component) {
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
