//! The all-or-none model: a stimulus is recognised with probability c_i, or else the response is a guess.

use super::{Confusion, Goodness, Matrix};
use itertools::Itertools;

/// A fitted all-or-none model.
#[derive(Clone, Debug)]
pub struct AllOrNone {
    /// Each stimulus's chance of being recognised, held at 0 or more.
    pub recognition: Vec<f64>,
    /// Each response's share of the guesses.
    pub guess: Vec<f64>,
    /// The model's P(response | stimulus).
    pub predicted: Matrix,
    /// How well it fits.
    pub goodness: Goodness,
    /// Reasons for doubt.
    pub warnings: Vec<String>,
}

/// Fits a square table by maximum likelihood.
///
/// # Panics
/// If the table has more rows than columns, or fewer.
pub fn fit(table: &Confusion) -> AllOrNone {
    let (counts, size) = (&table.counts, table.stimuli.len());
    let right = counts.diagonal();
    let (missed, misused) = (counts.column_sum() - &right, counts.row_sum_tr() - &right);
    let mut guess = vec![1.0 / size as f64; size];
    let mut guessed = guess.clone();
    // EM, with recognition profiled out: a row's errors tell how many of its right answers were luck.
    for _ in 0..if missed.sum() > 0.0 { 20_000 } else { 0 } {
        for i in 0..size {
            guessed[i] =
                misused[i] + right[i].min(missed[i] * guess[i] / (1.0 - guess[i]).max(1e-300));
        }
        let total: f64 = guessed.iter().sum();
        let moved: f64 = guess
            .iter_mut()
            .zip(&guessed)
            .map(|(share, count)| (std::mem::replace(share, count / total) - count / total).abs())
            .sum();
        if moved < 1e-10 {
            break;
        }
    }
    let unbounded = (0..size)
        .map(|i| 1.0 - missed[i] / (right[i] + missed[i]) / (1.0 - guess[i]).max(1e-300))
        .collect_vec();
    let recognition = unbounded
        .iter()
        .map(|&c| if c < 0.0 { 0.0 } else { c })
        .collect_vec();
    let predicted = Matrix::from_fn(size, size, |i, j| {
        let known = recognition[i].max(0.0);
        known * f64::from(i == j) + (1.0 - known) * guess[j]
    });

    let mut warnings = table.warnings();
    let named = |chosen: &dyn Fn(usize) -> bool| {
        (0..size)
            .filter(|&i| chosen(i))
            .map(|i| &table.stimuli[i])
            .join(", ")
    };
    for (names, what) in [
        (
            named(&|i| unbounded[i] < -1e-9),
            "The bound c >= 0 binds for",
        ),
        (
            named(&|i| unbounded[i] == 1.0),
            "Recognition is at its bound of 1 for",
        ),
        (
            named(&|i| guess[i] < 1e-9),
            "The guessing share is at its bound of 0 for",
        ),
    ] {
        if !names.is_empty() {
            warnings.push(format!("{what} {names}."));
        }
    }
    if size < 3 {
        warnings.push("Two stimuli cannot separate recognition from guessing.".into());
    }
    if missed.sum() == 0.0 {
        guess.fill(f64::NAN);
    }
    AllOrNone {
        recognition,
        guess,
        goodness: table.goodness(&predicted, (2 * size).saturating_sub(1)),
        predicted,
        warnings,
    }
}
