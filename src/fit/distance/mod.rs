//! The distance model of Getty, Swets, Swets and Green (1978): P(j|i) is proportional to
//! b_j exp(-a D_ij), where D is a weighted Euclidean distance in a given space.
//!
//! The search runs over the scales a^2 w, in which the weights' constraints are simple bounds. With
//! biases, the log of each but the last follows.

mod objective;
mod optimal;
mod row;

use super::optimise::{Bounds, Minimum, best, newton};
use super::statistics::line;
use super::{Confusion, Goodness, Matrix, Space};
use crate::base::diagnostic::{Error, Result};
use crate::base::random::{Generator, Purpose, generator, normal};
use itertools::{Itertools, iproduct};
use objective::Objective;
use row::Row;

/// What a fit minimises.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Loss {
    /// Squared error on proportions, as in the report.
    #[default]
    Squares,
    /// Minus the multinomial log-likelihood.
    Likelihood,
}

/// Which weights are free. The report's variants, for a space whose last dimension was appended:
///
/// - A is `{ fixed_ratios: INDSCAL's, free: 0 }`.
/// - B frees all but the last.
/// - C is A with `free: 1`.
/// - D frees all.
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
    /// Dimensions down, searched scales across.
    mixture: Matrix,
    /// For each stimulus, the column of its right response.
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

impl Weights {
    fn suit(&self, dimensions: usize) -> bool {
        let ratios = &self.fixed_ratios;
        let all_valid = ratios.iter().all(|w| w.is_finite() && *w >= 0.0);
        let ratios_usable = ratios.is_empty() || (all_valid && ratios.iter().sum::<f64>() > 0.0);

        ratios_usable && (1..=dimensions).contains(&(ratios.len() + self.free))
    }

    /// Each dimension's share of each scale. The dimensions with fixed ratios share the first.
    fn mixture(&self, dimensions: usize) -> Matrix {
        let fixed = self.fixed_ratios.len();
        let first_free = usize::from(fixed > 0);
        let mut mixture = Matrix::zeros(dimensions, first_free + self.free);

        let total: f64 = self.fixed_ratios.iter().sum();
        for (dimension, ratio) in self.fixed_ratios.iter().enumerate() {
            mixture[(dimension, 0)] = ratio / total;
        }
        for free in 0..self.free {
            mixture[(fixed + free, first_free + free)] = 1.0;
        }
        mixture
    }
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
        let stimuli = space.rows_of(&table.stimuli)?;
        let responses = space.rows_of(&table.responses)?;
        let dimensions = space.coordinates.ncols();
        if !weights.suit(dimensions) || responses.is_empty() {
            return Err(Error::input(
                format!("the weights do not suit a space of {dimensions} dimensions"),
                "give one weight of 0 or more for each fixed dimension, not all 0",
            ));
        }

        let cells = stimuli.len() * responses.len();
        let differences = Matrix::from_fn(dimensions, cells, |dimension, cell| {
            let stimulus = stimuli[cell / responses.len()];
            let response = responses[cell % responses.len()];
            let axis = space.coordinates.column(dimension);
            (axis[stimulus] - axis[response]).powi(2)
        });
        let own_response = (0..stimuli.len())
            .map(|row| table.right_response(row))
            .collect();

        Ok(Self {
            differences,
            mixture: weights.mixture(dimensions),
            own_response,
            responses: responses.len(),
            loss,
            biased,
        })
    }

    /// Fits the table that the model was made for, or one with the same names.
    pub fn fit(&self, table: &Confusion) -> Distance {
        let scales = self.scale_count();
        let starts = if scales == 1 { 4 } else { 10 * scales };
        let mut draws = generator(0, Purpose::Start, [0, 0]);

        let found = best((0..starts).map(|index| {
            let start = self.random_start(index, &mut draws);
            self.search(table, &start, 1e-13)
        }));
        self.finish(table, found.at)
    }

    /// Fits a similar table, starting from an earlier fit of a model with the same parameters.
    pub fn refit(&self, table: &Confusion, earlier: &Distance) -> Distance {
        let tolerance = match self.loss {
            Loss::Squares => 1e-8,
            Loss::Likelihood => 1e-5,
        };
        let found = self.search(table, &earlier.parameters, tolerance);
        self.finish(table, found.at)
    }

    fn scale_count(&self) -> usize {
        self.mixture.ncols()
    }

    /// The size of a^2 at which a typical pair is one unit apart.
    fn unit(&self) -> f64 {
        self.differences.mean().max(1e-12).recip()
    }

    /// For each cell, row by row, what a unit of each scale adds to its squared distance.
    fn basis(&self) -> Matrix {
        self.mixture.tr_mul(&self.differences) * self.unit()
    }

    fn random_start(&self, index: usize, draws: &mut Generator) -> Vec<f64> {
        const TOTAL_SCALES: [f64; 4] = [20.0, 4.0, 60.0, 0.5];

        // Optima hide on the edges, so some starts leave dimensions nearly out.
        let unevenness = (index % 5) as f64;
        let mut start = (0..self.scale_count())
            .map(|_| (normal(draws) * unevenness).exp())
            .collect_vec();

        let stretch = TOTAL_SCALES[index % 4] / start.iter().sum::<f64>();
        for scale in &mut start {
            *scale *= stretch;
        }

        if self.biased {
            start.resize(self.scale_count() + self.responses - 1, 0.0);
        }
        start
    }

    fn search(&self, table: &Confusion, start: &[f64], tolerance: f64) -> Minimum {
        let scale = Bounds::new(0.0, 1e6);
        let log_bias = Bounds::plus_or_minus(20.0);
        let mut bounds = vec![log_bias; start.len()];
        bounds[..self.scale_count()].fill(scale);

        let mut objective = Objective::new(self, &table.counts, start.len());
        newton(start, &bounds, tolerance, |parameters, curvature| {
            objective.evaluate(parameters, curvature)
        })
    }

    fn finish(&self, table: &Confusion, parameters: Vec<f64>) -> Distance {
        let (scales, log_bias) = parameters.split_at(self.scale_count());
        let predicted = self.predict(scales, log_bias);
        let goodness = table.goodness(&predicted, parameters.len());
        let cells = self.cells_with_trials(table, &predicted);

        let total_scale: f64 = scales.iter().sum();
        let finite = !cells.iter().all(Cell::is_certain) && total_scale < 1e5;
        let weights = if finite {
            self.weights(scales)
        } else {
            vec![f64::NAN; self.mixture.nrows()]
        };

        let mut warnings = table.warnings();
        warnings.extend(parameter_warnings(finite, scales, log_bias, goodness.df));

        Distance {
            weights,
            sensitivity: finite.then(|| (total_scale * self.unit()).sqrt()),
            bias: self.biases(log_bias),
            sse: cells.iter().map(Cell::squared_error).sum(),
            r2_full: squared_correlation(cells.iter()),
            r2_errors: squared_correlation(cells.iter().filter(|cell| cell.is_error)),
            goodness,
            predicted,
            warnings,
            parameters,
        }
    }

    fn predict(&self, scales: &[f64], log_bias: &[f64]) -> Matrix {
        let basis = self.basis();
        let rows = basis.as_slice().chunks(scales.len() * self.responses);
        let mut predicted = Matrix::zeros(self.own_response.len(), self.responses);

        let mut row = Row::new(self.responses);
        for (basis, mut probabilities) in rows.zip(predicted.row_iter_mut()) {
            row.predict(basis, scales, log_bias);
            probabilities.copy_from_slice(&row.probabilities);
        }
        predicted
    }

    fn cells_with_trials(&self, table: &Confusion, predicted: &Matrix) -> Vec<Cell> {
        let observed = table.proportions();
        let rows = (0..observed.nrows()).filter(|&row| observed.row(row).sum() > 0.0);

        iproduct!(rows, 0..self.responses)
            .map(|(i, j)| Cell {
                predicted: predicted[(i, j)],
                observed: observed[(i, j)],
                is_error: self.own_response[i] != Some(j),
            })
            .collect()
    }

    fn weights(&self, scales: &[f64]) -> Vec<f64> {
        let total: f64 = scales.iter().sum();
        let mut weights = Vec::new();
        for shares in self.mixture.row_iter() {
            let parts = shares.iter().zip(scales);
            weights.push(parts.map(|(share, scale)| share * scale / total).sum());
        }
        weights
    }

    fn biases(&self, log_bias: &[f64]) -> Vec<f64> {
        let unscaled = (0..self.responses)
            .map(|j| log_bias.get(j).map_or(1.0, |log| log.exp()))
            .collect_vec();
        let total: f64 = unscaled.iter().sum();
        unscaled.iter().map(|bias| bias / total).collect()
    }
}

/// One cell's proportions.
struct Cell {
    predicted: f64,
    observed: f64,
    is_error: bool,
}

impl Cell {
    fn is_certain(&self) -> bool {
        self.predicted.min(1.0 - self.predicted) < 1e-4
    }

    fn squared_error(&self) -> f64 {
        (self.predicted - self.observed).powi(2)
    }
}

fn squared_correlation<'a>(cells: impl Iterator<Item = &'a Cell>) -> f64 {
    let (predicted, observed): (Vec<f64>, Vec<f64>) =
        cells.map(|cell| (cell.predicted, cell.observed)).unzip();
    line(&predicted, &observed).r.powi(2)
}

fn parameter_warnings(finite: bool, scales: &[f64], log_bias: &[f64], df: i64) -> Vec<String> {
    let mut warnings = Vec::new();
    let mut warn = |warning: &str| warnings.push(warning.to_owned());

    if !finite {
        warn("Sensitivity has no finite estimate, so the weights have none either.");
    } else if scales.iter().sum::<f64>() == 0.0 {
        warn("Sensitivity is at its bound of 0, so the weights have no estimate.");
    } else if scales.contains(&0.0) {
        warn("A weight is at its bound of 0.");
    }

    if log_bias.iter().any(|log| log.abs() > 10.0) {
        warn("A response bias runs to its bound of 0.");
    }
    if df < 0 {
        warn("There are more parameters than free cells, so the estimates are not unique.");
    }
    warnings
}
