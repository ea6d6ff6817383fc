//! The all-or-none model: a stimulus is recognised with probability c_i, or else the response is a
//! guess.

use super::{Confusion, Goodness, Matrix};
use itertools::Itertools;
use nalgebra::DVector;

const MOST_ROUNDS: usize = 20_000;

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

/// All that the likelihood needs of a table, with one entry a stimulus.
struct Tallies {
    right: DVector<f64>,
    /// Errors when it was shown.
    missed: DVector<f64>,
    /// Errors in which it was named.
    misused: DVector<f64>,
}

impl Tallies {
    fn new(counts: &Matrix) -> Self {
        let right = counts.diagonal();
        Self {
            missed: counts.column_sum() - &right,
            misused: counts.row_sum_tr() - &right,
            right,
        }
    }

    fn has_errors(&self) -> bool {
        self.missed.sum() > 0.0
    }

    /// Each response's share of the guesses, by EM with recognition profiled out.
    fn guess_shares(&self) -> Vec<f64> {
        let size = self.right.len();
        let mut shares = vec![1.0 / size as f64; size];
        if !self.has_errors() {
            return shares;
        }

        let mut guessed = vec![0.0; size];
        for _ in 0..MOST_ROUNDS {
            for i in 0..size {
                // A row's errors tell how many of its right answers were luck.
                let lucky = self.missed[i] * shares[i] / (1.0 - shares[i]).max(1e-300);
                guessed[i] = self.misused[i] + self.right[i].min(lucky);
            }

            let total: f64 = guessed.iter().sum();
            let mut moved = 0.0;
            for (share, count) in shares.iter_mut().zip(&guessed) {
                let next = count / total;
                moved += (*share - next).abs();
                *share = next;
            }
            if moved < 1e-10 {
                break;
            }
        }
        shares
    }

    /// The chance of recognition that explains a stimulus's errors. It may be negative.
    fn unbounded_recognition(&self, stimulus: usize, guess: f64) -> f64 {
        let error_rate = self.missed[stimulus] / (self.right[stimulus] + self.missed[stimulus]);
        1.0 - error_rate / (1.0 - guess).max(1e-300)
    }
}

/// Fits a square table by maximum likelihood.
///
/// # Panics
/// If the table has more rows than columns, or fewer.
pub fn fit(table: &Confusion) -> AllOrNone {
    let size = table.stimuli.len();
    let tallies = Tallies::new(&table.counts);
    let mut guess = tallies.guess_shares();

    let unbounded = (0..size)
        .map(|i| tallies.unbounded_recognition(i, guess[i]))
        .collect_vec();
    // Unlike `max`, this keeps the NaN of a stimulus with no trials.
    let recognition = unbounded
        .iter()
        .map(|&c| if c < 0.0 { 0.0 } else { c })
        .collect_vec();
    let predicted = Matrix::from_fn(size, size, |i, j| {
        let known = recognition[i].max(0.0);
        known * f64::from(i == j) + (1.0 - known) * guess[j]
    });

    let warnings = warnings(table, &unbounded, &guess);
    if tallies.missed.sum() == 0.0 {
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

fn warnings(table: &Confusion, unbounded_recognition: &[f64], guess: &[f64]) -> Vec<String> {
    let mut warnings = table.warnings();
    let mut warn = |what: &str, values: &[f64], is_at_bound: fn(f64) -> bool| {
        let names = (0..values.len())
            .filter(|&i| is_at_bound(values[i]))
            .map(|i| &table.stimuli[i])
            .join(", ");
        if !names.is_empty() {
            warnings.push(format!("{what} for {names}."));
        }
    };

    let c = unbounded_recognition;
    warn("The bound c >= 0 binds", c, |c| c < -1e-9);
    warn("Recognition is at its bound of 1", c, |c| c == 1.0);
    warn("The guessing share is at its bound of 0", guess, |g| {
        g < 1e-9
    });

    if table.stimuli.len() < 3 {
        warnings.push("Two stimuli cannot separate recognition from guessing.".into());
    }
    warnings
}
