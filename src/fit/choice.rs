//! The similarity choice model: P(j|i) is proportional to eta_ij b_j, with eta symmetric.
//!
//! Its likelihood fits the diagonal and each pair's total exactly. What is left is how each pair's
//! errors divide between the two directions: a Bradley-Terry problem with one parameter a stimulus.

use super::confusion::normalise_rows;
use super::optimise::newton;
use super::{Confusion, Goodness, Matrix};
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

/// For each stimulus, the first one that it both reaches and is reached from through errors.
fn strong_components(counts: &Matrix) -> Vec<usize> {
    let size = counts.nrows();
    let mut reaches: Vec<bool> = (0..size * size)
        .map(|cell| counts[cell] > 0.0 || cell % (size + 1) == 0)
        .collect();
    for via in 0..size {
        let onward = reaches[via * size..][..size].to_vec();
        for row in reaches.chunks_mut(size).filter(|row| row[via]) {
            row.iter_mut()
                .zip(&onward)
                .for_each(|(reached, onward)| *reached |= onward);
        }
    }
    (0..size)
        .map(|i| {
            (0..size)
                .find(|&j| reaches[i * size + j] && reaches[j * size + i])
                .unwrap_or(i)
        })
        .collect()
}

/// Fits a square table by maximum likelihood.
///
/// # Panics
/// If the table has more rows than columns, or fewer.
pub fn fit(table: &Confusion) -> Choice {
    let (counts, size) = (&table.counts, table.stimuli.len());
    assert!(counts.is_square(), "the choice model needs a square table");
    let component = strong_components(counts);
    let linked = |&(i, j): &(usize, usize)| {
        component[i] == component[j] && counts[(i, j)] + counts[(j, i)] > 0.0
    };
    let pairs: Vec<(usize, usize)> = (0..size)
        .flat_map(|j| (0..j).map(move |i| (i, j)))
        .filter(linked)
        .collect();
    let errors = |total: f64, i: usize| total - counts[(i, i)] + 0.5;
    let start = (0..size)
        .map(|i| (errors(counts.column(i).sum(), i) / errors(counts.row(i).sum(), i)).ln())
        .collect_vec();
    let found = newton(
        &start,
        &vec![[-50.0, 50.0]; size],
        1e-10,
        |log_pull, curvature| {
            let pull = log_pull.iter().map(|log| log.exp()).collect_vec();
            let pair_loss = |&(i, j): &(usize, usize)| {
                let (forward, total) = (counts[(i, j)], counts[(i, j)] + counts[(j, i)]);
                let share = pull[j] / (pull[i] + pull[j]);
                curvature.add(
                    total * share - forward,
                    total * share * (1.0 - share),
                    &[(j, 1.0), (i, -1.0)],
                );
                -total * share.ln() + (total - forward) * (log_pull[j] - log_pull[i])
            };
            pairs.iter().map(pair_loss).sum()
        },
    );
    let pull = found.at.iter().map(|log| log.exp()).collect_vec();
    let mut expected = counts.clone();
    for &(i, j) in &pairs {
        let each = (counts[(i, j)] + counts[(j, i)]) / (pull[i] + pull[j]);
        (expected[(i, j)], expected[(j, i)]) = (each * pull[j], each * pull[i]);
    }

    let mut warnings = table.warnings();
    let pieces = (0..size).filter(|&i| component[i] == i).count();
    let never_right = (0..size).any(|i| counts[(i, i)] == 0.0);
    if pieces > 1 {
        warnings.push(format!("The confusion graph is in {pieces} pieces that errors do not link both ways, so biases and similarities have no unique finite estimate; G2 is the limit."));
    } else if never_right {
        warnings.push(
            "A stimulus was never identified, so biases and similarities have no finite estimate."
                .into(),
        );
    }
    let finite = pieces == 1 && !never_right;
    let bias = (0..size)
        .map(|i| (pull[i] * counts[(i, i)]).sqrt())
        .collect_vec();
    let total_bias: f64 = bias.iter().sum();
    let eta =
        |i, j| (expected[(i, j)] * expected[(j, i)] / (counts[(i, i)] * counts[(j, j)])).sqrt();
    let similarity = finite.then(|| Matrix::from_fn(size, size, eta));
    if finite && pairs.len() < size * (size - 1) / 2 {
        let unconfused = size * (size - 1) / 2 - pairs.len();
        warnings.push(format!(
            "Pairs never confused: {unconfused}. Their similarity is at its bound of 0, and their distance is infinite."
        ));
    }
    if similarity
        .as_ref()
        .is_some_and(|eta| eta.max() > 1.0 + 1e-9)
    {
        warnings.push("A similarity exceeds 1, so its distance is negative.".into());
    }
    let predicted = normalise_rows(expected);
    Choice {
        bias: finite.then(|| bias.iter().map(|bias| bias / total_bias).collect()),
        similarity,
        goodness: table.goodness(&predicted, (size * (size + 1) / 2).saturating_sub(1)),
        predicted,
        warnings,
    }
}
