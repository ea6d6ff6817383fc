//! The similarity choice model: P(j|i) is proportional to eta_ij b_j, with eta symmetric.
//!
//! Its likelihood fits the diagonal and each pair's total exactly. What is left is how each pair's
//! errors divide between the two directions: a Bradley-Terry problem with one parameter a stimulus.
//! That parameter is called its pull here: errors go to each side of a pair in proportion to it.

use super::confusion::normalise_rows;
use super::optimise::{Bounds, Partial, newton};
use super::{Confusion, Goodness, Matrix, indices};
use itertools::Itertools;

/// A fitted similarity choice model.
#[derive(Clone, Debug)]
pub struct Choice {
    /// Response biases, summing to 1; `None` when they have no unique finite estimate.
    pub bias: Option<Vec<f64>>,
    /// Similarities eta, 1 on the diagonal; `None` with the biases.
    pub similarity: Option<Matrix>,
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
pub fn fit(table: &Confusion) -> Choice {
    let counts = &table.counts;
    let size = table.stimuli.len();
    assert!(counts.is_square(), "the choice model needs a square table");

    let component = strong_components(counts);
    let pairs = indices::pairs(size)
        .filter(|&(i, j)| component[i] == component[j] && confusions(counts, i, j) > 0.0)
        .collect_vec();
    let pull = fit_pulls(counts, &pairs);
    let expected = expected_counts(counts, &pairs, &pull);

    let mut warnings = table.warnings();
    let mut bias = None;
    let mut similarity = None;
    if let Some(reason) = why_no_estimate(counts, &component) {
        warnings.push(reason);
    } else if !counts.is_empty() {
        let eta = similarities(&expected);
        warnings.extend(similarity_warnings(&eta, pairs.len()));
        bias = Some(biases(counts, &pull));
        similarity = Some(eta);
    }

    let predicted = normalise_rows(expected);
    let parameters = (size * (size + 1) / 2).saturating_sub(1);
    Choice {
        bias,
        similarity,
        goodness: table.goodness(&predicted, parameters),
        predicted,
        warnings,
    }
}

/// A pair's errors, in both directions.
fn confusions(counts: &Matrix, i: usize, j: usize) -> f64 {
    counts[(i, j)] + counts[(j, i)]
}

/// For each stimulus, the first one that it both reaches and is reached from through errors.
fn strong_components(counts: &Matrix) -> Vec<usize> {
    let size = counts.nrows();
    let is_diagonal = |cell: usize| cell.is_multiple_of(size + 1);
    let mut reaches = (0..size * size)
        .map(|cell| counts[cell] > 0.0 || is_diagonal(cell))
        .collect_vec();

    // Warshall's transitive closure.
    for via in 0..size {
        let onward = reaches[via * size..][..size].to_vec();
        for row in reaches.chunks_mut(size).filter(|row| row[via]) {
            for (reached, onward) in row.iter_mut().zip(&onward) {
                *reached |= onward;
            }
        }
    }

    let both_ways = |i: usize, j: usize| reaches[i * size + j] && reaches[j * size + i];
    (0..size)
        .map(|i| (0..size).find(|&j| both_ways(i, j)).unwrap_or(i))
        .collect()
}

/// Solves the Bradley-Terry problem, searching over the logs of the pulls.
fn fit_pulls(counts: &Matrix, pairs: &[(usize, usize)]) -> Vec<f64> {
    let size = counts.nrows();
    let rough_log_pull = |i: usize| {
        let misused = counts.column(i).sum() - counts[(i, i)] + 0.5;
        let missed = counts.row(i).sum() - counts[(i, i)] + 0.5;
        (misused / missed).ln()
    };
    let start = (0..size).map(rough_log_pull).collect_vec();
    let bounds = vec![Bounds::plus_or_minus(50.0); size];

    let found = newton(&start, &bounds, 1e-10, |log_pull, curvature| {
        let pull = log_pull.iter().map(|log| log.exp()).collect_vec();
        let mut loss = 0.0;
        for &(i, j) in pairs {
            let forward = counts[(i, j)];
            let total = confusions(counts, i, j);
            let share = pull[j] / (pull[i] + pull[j]);

            curvature.add(
                total * share - forward,
                total * share * (1.0 - share),
                &[Partial::by(j, 1.0), Partial::by(i, -1.0)],
            );
            loss += -total * share.ln() + (total - forward) * (log_pull[j] - log_pull[i]);
        }
        loss
    });
    found.at.iter().map(|log| log.exp()).collect()
}

/// The counts, with each pair's errors divided by their pulls.
fn expected_counts(counts: &Matrix, pairs: &[(usize, usize)], pull: &[f64]) -> Matrix {
    let mut expected = counts.clone();
    for &(i, j) in pairs {
        let per_pull = confusions(counts, i, j) / (pull[i] + pull[j]);
        expected[(i, j)] = per_pull * pull[j];
        expected[(j, i)] = per_pull * pull[i];
    }
    expected
}

fn biases(counts: &Matrix, pull: &[f64]) -> Vec<f64> {
    let unscaled = (0..pull.len())
        .map(|i| (pull[i] * counts[(i, i)]).sqrt())
        .collect_vec();
    let total: f64 = unscaled.iter().sum();
    unscaled.iter().map(|bias| bias / total).collect()
}

fn similarities(expected: &Matrix) -> Matrix {
    Matrix::from_fn(expected.nrows(), expected.ncols(), |i, j| {
        let wrong = expected[(i, j)] * expected[(j, i)];
        let right = expected[(i, i)] * expected[(j, j)];
        (wrong / right).sqrt()
    })
}

/// Why biases and similarities cannot be estimated, if they cannot.
fn why_no_estimate(counts: &Matrix, component: &[usize]) -> Option<String> {
    let size = counts.nrows();

    let pieces = (0..size).filter(|&i| component[i] == i).count();
    if pieces > 1 {
        return Some(format!(
            "The confusion graph is in {pieces} pieces that errors do not link both ways, so \
             biases and similarities have no unique finite estimate; G2 is the limit."
        ));
    }

    if (0..size).any(|i| counts[(i, i)] == 0.0) {
        return Some(
            "A stimulus was never identified, so biases and similarities have no finite estimate."
                .into(),
        );
    }
    None
}

fn similarity_warnings(similarity: &Matrix, confused_pairs: usize) -> Vec<String> {
    let size = similarity.nrows();
    let mut warnings = Vec::new();

    let unconfused = size * (size - 1) / 2 - confused_pairs;
    if unconfused > 0 {
        warnings.push(format!(
            "Pairs never confused: {unconfused}. Their similarity is at its bound of 0, and their \
             distance is infinite."
        ));
    }
    if similarity.max() > 1.0 + 1e-9 {
        warnings.push("A similarity exceeds 1, so its distance is negative.".into());
    }
    warnings
}
