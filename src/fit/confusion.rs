//! Confusion counts, and how well predicted probabilities match them.

use super::Matrix;
use super::bootstrap::{Generator, binomial};
use super::statistics::{chi_square_p, count_log};
use std::sync::Arc;

/// Counts of responses: stimuli down, responses across.
#[derive(Clone, Debug)]
pub struct Confusion {
    /// The rows' names.
    pub stimuli: Arc<[String]>,
    /// The columns' names. A response is right when it has the stimulus's name.
    pub responses: Arc<[String]>,
    /// How often each stimulus got each response.
    pub counts: Matrix,
}

/// How well a model fits a table.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Goodness {
    /// The sum of n ln p, without multinomial coefficients.
    pub log_likelihood: f64,
    /// The likelihood-ratio statistic against the saturated model.
    pub g2: f64,
    /// Pearson's statistic.
    pub chi_square: f64,
    /// Free cells less free parameters.
    pub df: i64,
    /// Akaike's criterion; lower is better.
    pub aic: f64,
    /// Schwarz's criterion; lower is better.
    pub bic: f64,
    /// Whether expected counts are too small to trust the chi-square distribution (Cochran's rule).
    pub sparse: bool,
}

impl Goodness {
    /// The chi-square p-value of G2.
    pub fn p_value(&self) -> f64 {
        chi_square_p(self.g2, self.df)
    }
}

impl Confusion {
    /// A table whose responses are its stimuli, from counts listed row by row.
    ///
    /// # Panics
    /// If there is not one count for each cell.
    pub fn square(labels: &[&str], counts: &[f64]) -> Self {
        let labels: Arc<[String]> = labels.iter().map(|&label| label.to_owned()).collect();
        Self {
            counts: Matrix::from_row_slice(labels.len(), labels.len(), counts),
            stimuli: labels.clone(),
            responses: labels,
        }
    }

    /// Whether rows and columns are the same names in the same order.
    pub fn is_square(&self) -> bool {
        self.stimuli == self.responses
    }

    /// The column of a row's right response, if it has one.
    pub fn right_response(&self, row: usize) -> Option<usize> {
        self.responses
            .iter()
            .position(|response| *response == self.stimuli[row])
    }

    /// Each row divided by its total; an empty row stays zero.
    pub fn proportions(&self) -> Matrix {
        normalise_rows(self.counts.clone())
    }

    /// Right responses and trials, among the stimuli that have a right response.
    pub fn correct_and_trials(&self) -> (f64, f64) {
        let mut correct = 0.0;
        let mut trials = 0.0;
        for row in 0..self.stimuli.len() {
            if let Some(right) = self.right_response(row) {
                correct += self.counts[(row, right)];
                trials += self.counts.row(row).sum();
            }
        }
        (correct, trials)
    }

    /// The probabilities that would hold if responses ignored the stimulus.
    pub fn guessing(&self) -> Matrix {
        let shares = self.counts.row_sum() / self.counts.sum().max(1.0);
        Matrix::from_fn(self.counts.nrows(), self.counts.ncols(), |_, column| {
            shares[column]
        })
    }

    /// The test of independence of stimulus and response. Empty rows and columns add no freedom.
    pub fn independence(&self) -> Goodness {
        let free_rows = self.rows_with_trials().saturating_sub(1);
        let free_columns = self.responses_given().saturating_sub(1);
        Goodness {
            df: (free_rows * free_columns) as i64,
            ..self.goodness(&self.guessing(), free_columns)
        }
    }

    /// Information transmitted, in bits a trial.
    pub fn information(&self) -> f64 {
        self.independence().g2 / (2.0 * self.counts.sum() * std::f64::consts::LN_2)
    }

    fn rows_with_trials(&self) -> usize {
        self.counts.row_iter().filter(|row| row.sum() > 0.0).count()
    }

    fn responses_given(&self) -> usize {
        let totals = self.counts.row_sum();
        totals.iter().filter(|&&total| total > 0.0).count()
    }

    /// Compares the counts with a model's probabilities.
    pub fn goodness(&self, predicted: &Matrix, parameters: usize) -> Goodness {
        let mut sums = CellSums::default();
        for (counts, predicted) in self.counts.row_iter().zip(predicted.row_iter()) {
            let trials = counts.sum();
            for (&count, &probability) in counts.iter().zip(&predicted) {
                sums.add(count, trials, probability);
            }
        }

        let free_cells = self.rows_with_trials() * self.responses.len().saturating_sub(1);
        Goodness {
            log_likelihood: sums.log_likelihood,
            g2: sums.g2.max(0.0),
            chi_square: sums.chi_square,
            df: free_cells as i64 - parameters as i64,
            aic: 2.0 * (parameters as f64 - sums.log_likelihood),
            bic: parameters as f64 * self.counts.sum().ln() - 2.0 * sums.log_likelihood,
            sparse: sums.any_under_one || sums.cells_under_five * 5 > self.counts.len(),
        }
    }

    /// A table with the same row totals, drawn from `probabilities`.
    pub fn simulate(&self, probabilities: &Matrix, generator: &mut Generator) -> Self {
        let mut drawn = self.clone();
        let last = self.responses.len().saturating_sub(1);

        // A multinomial row is a chain of binomials, each over what the cells before it left.
        for (mut counts, row) in drawn.counts.row_iter_mut().zip(probabilities.row_iter()) {
            let mut trials_left = counts.sum();
            let mut share_left = 1.0;
            for (column, (count, &probability)) in counts.iter_mut().zip(&row).enumerate() {
                let takes_the_rest = column == last || share_left - probability < 1e-12;
                *count = if takes_the_rest {
                    trials_left
                } else {
                    binomial(trials_left, probability / share_left, generator)
                };
                trials_left -= *count;
                share_left -= probability;
            }
        }
        drawn
    }

    /// What is wrong with this table for any model.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();

        let rows = self.stimuli.iter().zip(self.counts.row_iter());
        let empty: Vec<&str> = rows
            .filter(|(_, counts)| counts.sum() == 0.0)
            .map(|(name, _)| name.as_str())
            .collect();
        if !empty.is_empty() {
            warnings.push(format!("There are no trials of {}.", empty.join(", ")));
        }

        let trials = self.counts.sum();
        if trials < 10.0 * self.stimuli.len() as f64 {
            warnings.push(
                "There are too few trials to trust the estimates: under 10 a stimulus.".into(),
            );
        }

        let (correct, scored) = self.correct_and_trials();
        if correct == scored && scored == trials && trials > 0.0 {
            warnings.push("Performance is perfect, so there are no confusions to model.".into());
        }
        warnings
    }
}

/// What a [`Goodness`] sums over the cells.
#[derive(Default)]
struct CellSums {
    log_likelihood: f64,
    g2: f64,
    chi_square: f64,
    /// Of the expected counts, for Cochran's rule.
    cells_under_five: usize,
    any_under_one: bool,
}

impl CellSums {
    fn add(&mut self, count: f64, trials: f64, probability: f64) {
        let expected = trials * probability;

        self.log_likelihood += count_log(count, probability);
        self.g2 += 2.0 * count_log(count, count / expected);
        if expected > 0.0 {
            self.chi_square += (count - expected).powi(2) / expected;
        }

        self.cells_under_five += usize::from(expected < 5.0);
        self.any_under_one |= expected < 1.0;
    }
}

pub(super) fn normalise_rows(mut matrix: Matrix) -> Matrix {
    for mut row in matrix.row_iter_mut() {
        let total = row.sum();
        if total > 0.0 {
            row /= total;
        }
    }
    matrix
}
