//! The distance model of Getty, Swets, Swets and Green (1978): P(j|i) is proportional to
//! b_j exp(-a D_ij), where D is a weighted Euclidean distance in a given space.
//!
//! The search runs over a^2 w, in which the weights' constraints are simple bounds.

use super::optimise::{Minimum, best, lbfgs, newton};
use super::statistics::{count_log, line};
use super::{Confusion, Goodness, Matrix, Space};
use crate::base::diagnostic::{Error, Result};
use crate::base::random::{Purpose, generator, normal};
use itertools::Itertools;

/// What a fit minimises.
#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Loss {
    /// Squared error on proportions, as in the report.
    #[default]
    Squares,
    /// Minus the multinomial log-likelihood.
    Likelihood,
}

/// Which weights are free. The report's variants, for a space whose last dimension was appended:
/// A is `{ fixed_ratios: INDSCAL's, free: 0 }`, B frees all but the last, C is A with `free: 1`, D frees all.
#[derive(Clone, Debug, Default)]
pub struct Weights {
    /// Weights of the leading dimensions, which keep these ratios.
    pub fixed_ratios: Vec<f64>,
    /// How many dimensions after those are free. Any further ones have no weight.
    pub free: usize,
}

/// A model ready to be fitted to tables with one set of stimuli and responses.
#[derive(Clone, Debug)]
pub struct Model {
    /// For each cell, row by row, its squared difference on each dimension.
    differences: Matrix,
    /// Dimensions down, searched parameters across.
    mixture: Matrix,
    own_response: Vec<Option<usize>>,
    responses: usize,
    loss: Loss,
    biased: bool,
}

/// A fitted distance model.
#[derive(Clone, Debug)]
pub struct Distance {
    /// One weight a dimension, summing to 1; NaN when the data do not determine them.
    pub weights: Vec<f64>,
    /// The sensitivity a; `None` when it has no finite estimate.
    pub sensitivity: Option<f64>,
    /// Response biases, summing to 1.
    pub bias: Vec<f64>,
    /// The sum of squared errors on proportions.
    pub sse: f64,
    /// The squared correlation of predicted with observed proportions.
    pub r2_full: f64,
    /// The same over cells whose response is not the stimulus's own.
    pub r2_errors: f64,
    /// The model's P(response | stimulus).
    pub predicted: Matrix,
    /// How well it fits, by likelihood.
    pub goodness: Goodness,
    /// Reasons for doubt.
    pub warnings: Vec<String>,
    parameters: Vec<f64>,
}

impl Model {
    /// Fails when the space lacks one of the table's names, or the weights do not suit it.
    pub fn new(
        table: &Confusion,
        space: &Space,
        weights: &Weights,
        loss: Loss,
        biased: bool,
    ) -> Result<Self> {
        let (rows, columns) = (
            space.rows_of(&table.stimuli)?,
            space.rows_of(&table.responses)?,
        );
        let (dimensions, fixed) = (space.coordinates.ncols(), weights.fixed_ratios.len());
        let total: f64 = weights.fixed_ratios.iter().sum();
        let unusable = fixed > 0
            && (total <= 0.0
                || !weights
                    .fixed_ratios
                    .iter()
                    .all(|w| w.is_finite() && *w >= 0.0));
        if !(1..=dimensions).contains(&(fixed + weights.free)) || unusable || columns.is_empty() {
            let cause = format!("the weights do not suit a space of {dimensions} dimensions");
            return Err(Error::input(
                cause,
                "give one weight of 0 or more for each fixed dimension, not all 0",
            ));
        }
        let tied = usize::from(fixed > 0);
        let mixture =
            Matrix::from_fn(
                dimensions,
                tied + weights.free,
                |dimension, parameter| match parameter.checked_sub(tied) {
                    Some(free) => f64::from(dimension == fixed + free),
                    None => weights
                        .fixed_ratios
                        .get(dimension)
                        .map_or(0.0, |ratio| ratio / total),
                },
            );
        let differences =
            Matrix::from_fn(dimensions, rows.len() * columns.len(), |dimension, cell| {
                let at = |row: usize| space.coordinates[(row, dimension)];
                (at(rows[cell / columns.len()]) - at(columns[cell % columns.len()])).powi(2)
            });
        let own_response = (0..rows.len())
            .map(|row| table.right_response(row))
            .collect();
        Ok(Self {
            differences,
            mixture,
            own_response,
            responses: columns.len(),
            loss,
            biased,
        })
    }

    /// The size of a^2 at which a typical pair is one unit apart.
    fn unit(&self) -> f64 {
        self.differences.mean().max(1e-12).recip()
    }

    /// Fills one row's probabilities, and the derivative of each exponent by its squared distance.
    fn predict_row(
        basis: &[f64],
        scales: &[f64],
        log_bias: &[f64],
        probabilities: &mut [f64],
        slopes: &mut [f64],
    ) {
        for (response, cell) in basis.chunks_exact(scales.len()).enumerate() {
            let distance = cell
                .iter()
                .zip(scales)
                .map(|(difference, scale)| difference * scale)
                .sum::<f64>()
                .sqrt();
            probabilities[response] = log_bias.get(response).unwrap_or(&0.0) - distance;
            slopes[response] = -0.5 / distance.max(1e-4);
        }
        let highest = probabilities
            .iter()
            .copied()
            .fold(f64::NEG_INFINITY, f64::max);
        probabilities
            .iter_mut()
            .for_each(|p| *p = (*p - highest).exp());
        let total: f64 = probabilities.iter().sum();
        probabilities.iter_mut().for_each(|p| *p /= total);
    }

    fn basis(&self) -> Matrix {
        self.mixture.tr_mul(&self.differences) * self.unit()
    }

    fn search(&self, table: &Confusion, start: &[f64], tolerance: f64) -> Minimum {
        let (scales, responses, basis) = (self.mixture.ncols(), self.responses, self.basis());
        let bounds = (0..start.len())
            .map(|index| {
                if index < scales {
                    [0.0, 1e6]
                } else {
                    [-20.0, 20.0]
                }
            })
            .collect_vec();
        let totals = table.counts.column_sum();
        let (mut p, mut slopes, mut mean_partial) = (
            vec![0.0; responses],
            vec![0.0; responses],
            vec![0.0; scales],
        );
        let mut partials = (0..start.len()).map(|index| (index, 0.0)).collect_vec();
        newton(start, &bounds, tolerance, |parameters, curvature| {
            let mut loss = 0.0;
            for (row, basis) in basis
                .as_slice()
                .chunks_exact(scales * responses)
                .enumerate()
                .filter(|(row, _)| totals[*row] > 0.0)
            {
                Self::predict_row(
                    basis,
                    &parameters[..scales],
                    &parameters[scales..],
                    &mut p,
                    &mut slopes,
                );
                for (k, mean) in mean_partial.iter_mut().enumerate() {
                    *mean = (0..responses)
                        .map(|j| p[j] * slopes[j] * basis[j * scales + k])
                        .sum();
                }
                for j in 0..responses {
                    // These are derivatives of ln p.
                    for (k, partial) in &mut partials {
                        *partial = match k.checked_sub(scales) {
                            None => slopes[j] * basis[j * scales + *k] - mean_partial[*k],
                            Some(response) => f64::from(response == j) - p[response],
                        };
                    }
                    let count = table.counts[(row, j)];
                    if self.loss == Loss::Squares {
                        let error = p[j] - count / totals[row];
                        curvature.add(2.0 * error * p[j], 2.0 * p[j] * p[j], &partials);
                        loss += error * error;
                    } else {
                        curvature.add(-count, totals[row] * p[j], &partials);
                        loss -= count_log(count, p[j].max(1e-300));
                    }
                }
            }
            loss
        })
    }

    /// Fits the table that the model was made for, or one with the same names.
    pub fn fit(&self, table: &Confusion) -> Distance {
        let scales = self.mixture.ncols();
        let size = scales + if self.biased { self.responses - 1 } else { 0 };
        let mut draws = generator(0, Purpose::Start, [0, 0]);
        let starts = (0..if scales == 1 { 4 } else { 10 * scales }).map(|start| {
            // Optima hide on the edges, so some starts leave dimensions nearly out.
            let shares = (0..scales)
                .map(|_| (normal(&mut draws) * (start % 5) as f64).exp())
                .collect_vec();
            let scale = [20.0, 4.0, 60.0, 0.5][start % 4] / shares.iter().sum::<f64>();
            shares
                .iter()
                .map(|share| share * scale)
                .pad_using(size, |_| 0.0)
                .collect_vec()
        });
        self.finish(
            table,
            best(starts.map(|start| self.search(table, &start, 1e-13))).at,
        )
    }

    /// Fits a similar table, starting from an earlier fit of a model with the same parameters.
    pub fn refit(&self, table: &Confusion, earlier: &Distance) -> Distance {
        let tolerance = if self.loss == Loss::Squares {
            1e-8
        } else {
            1e-5
        };
        self.finish(table, self.search(table, &earlier.parameters, tolerance).at)
    }

    fn finish(&self, table: &Confusion, parameters: Vec<f64>) -> Distance {
        let (scales, log_bias) = parameters.split_at(self.mixture.ncols());
        let mut predicted = Matrix::zeros(self.responses, self.own_response.len());
        let (basis, mut slopes) = (self.basis(), vec![0.0; self.responses]);
        for (basis, row) in basis
            .as_slice()
            .chunks(scales.len() * self.responses)
            .zip(predicted.as_mut_slice().chunks_mut(self.responses))
        {
            Self::predict_row(basis, scales, log_bias, row, &mut slopes);
        }
        let (predicted, observed) = (predicted.transpose(), table.proportions());
        let rows = (0..observed.nrows()).filter(|&row| observed.row(row).sum() > 0.0);
        let cells = rows.cartesian_product(0..self.responses).collect_vec();
        let r2 = |kept: &dyn Fn(usize, usize) -> bool| {
            let (x, y): (Vec<f64>, Vec<f64>) = cells
                .iter()
                .filter(|(i, j)| kept(*i, *j))
                .map(|&cell| (predicted[cell], observed[cell]))
                .unzip();
            line(&x, &y).r.powi(2)
        };
        let total: f64 = scales.iter().sum();
        let certain = cells
            .iter()
            .all(|&cell| predicted[cell].min(1.0 - predicted[cell]) < 1e-4);
        let finite = !certain && total < 1e5;
        let weights = self.mixture.row_iter().map(|row| {
            if finite {
                row.iter().zip(scales).map(|(m, s)| m * s / total).sum()
            } else {
                f64::NAN
            }
        });
        let bias = (0..self.responses)
            .map(|j| log_bias.get(j).map_or(1.0, |log| log.exp()))
            .collect_vec();

        let mut warnings = table.warnings();
        if !finite {
            warnings.push(
                "Sensitivity has no finite estimate, so the weights have none either.".into(),
            );
        } else if total == 0.0 {
            warnings
                .push("Sensitivity is at its bound of 0, so the weights have no estimate.".into());
        } else if scales.contains(&0.0) {
            warnings.push("A weight is at its bound of 0.".into());
        }
        if log_bias.iter().any(|log| log.abs() > 10.0) {
            warnings.push("A response bias runs to its bound of 0.".into());
        }
        let goodness = table.goodness(&predicted, parameters.len());
        if goodness.df < 0 {
            warnings.push(
                "There are more parameters than free cells, so the estimates are not unique."
                    .into(),
            );
        }
        Distance {
            weights: weights.collect(),
            sensitivity: finite.then(|| (total * self.unit()).sqrt()),
            bias: bias
                .iter()
                .map(|each| each / bias.iter().sum::<f64>())
                .collect(),
            sse: cells
                .iter()
                .map(|&cell| (predicted[cell] - observed[cell]).powi(2))
                .sum(),
            r2_full: r2(&|_, _| true),
            r2_errors: r2(&|i, j| self.own_response[i] != Some(j)),
            goodness,
            predicted,
            warnings,
            parameters,
        }
    }

    /// The weights that maximise an unbiased observer's right identifications of the signals at this
    /// sensitivity, and that proportion. With `near`, the search starts only from those weights.
    pub fn optimal_weights(&self, sensitivity: f64, near: Option<&[f64]>) -> (Vec<f64>, f64) {
        let dimensions = self.differences.nrows();
        let signals = self
            .own_response
            .iter()
            .enumerate()
            .filter_map(|(row, own)| Some((row, (*own)?)))
            .collect_vec();
        let (mut p, mut slopes) = (vec![0.0; self.responses], vec![0.0; self.responses]);
        // Weights are normalised squares, which keeps them on the simplex.
        let weights = |roots: &[f64]| {
            let total: f64 = roots.iter().map(|root| root * root).sum();
            (
                roots.iter().map(|root| root * root / total).collect_vec(),
                total,
            )
        };
        let mut search = |start: Vec<f64>| {
            lbfgs(&start, 1e-9, |roots, gradient| {
                let (weights, total) = weights(roots);
                let scales = weights
                    .iter()
                    .map(|weight| weight * sensitivity * sensitivity)
                    .collect_vec();
                let mut right = 0.0;
                for &(row, own) in &signals {
                    let basis = &self.differences.as_slice()[row * self.responses * dimensions..]
                        [..self.responses * dimensions];
                    Self::predict_row(basis, &scales, &[], &mut p, &mut slopes);
                    right += p[own];
                    for (k, by_scale) in gradient.iter_mut().enumerate() {
                        *by_scale += p[own]
                            * (0..self.responses)
                                .map(|j| p[j] * slopes[j] * basis[j * dimensions + k])
                                .sum::<f64>();
                    }
                }
                // The log of the error rate stays well scaled when errors are rare.
                let wrong = (signals.len() as f64 - right).max(1e-300);
                let average: f64 = gradient
                    .iter()
                    .zip(&weights)
                    .map(|(slope, weight)| slope * weight)
                    .sum();
                for (slope, root) in gradient.iter_mut().zip(roots) {
                    *slope =
                        (*slope - average) * sensitivity * sensitivity * 2.0 * root / total / wrong;
                }
                wrong.ln()
            })
        };
        let found = match near {
            Some(near) => search(near.iter().map(|weight| weight.max(1e-4).sqrt()).collect()),
            None => best((0..=dimensions).map(|favoured| {
                search(
                    (0..dimensions)
                        .map(|k| if k == favoured { 1.0 } else { 0.3 })
                        .collect(),
                )
            })),
        };
        (
            weights(&found.at).0,
            1.0 - found.value.exp() / signals.len() as f64,
        )
    }
}
