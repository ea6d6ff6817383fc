//! The loss that a fit minimises, with its derivatives.

use super::row::Row;
use super::{Loss, Model};
use crate::base::statistics::count_log;
use crate::fit::Matrix;
use crate::fit::optimise::{Curvature, Partial};
use nalgebra::DVector;

/// A model's loss on one table. It keeps its buffers, so that an evaluation allocates nothing.
pub struct Objective<'a> {
    model: &'a Model,
    counts: &'a Matrix,
    /// Each stimulus's trials.
    trials: DVector<f64>,
    basis: Matrix,
    row: Row,
    /// [`Row::mean_slope`] for each scale.
    mean_slopes: Vec<f64>,
    /// The derivatives of one cell's ln p by each parameter.
    partials: Vec<Partial>,
}

impl<'a> Objective<'a> {
    pub fn new(model: &'a Model, counts: &'a Matrix, parameters: usize) -> Self {
        Self {
            model,
            counts,
            trials: counts.column_sum(),
            basis: model.basis(),
            row: Row::new(model.responses),
            mean_slopes: vec![0.0; model.scale_count()],
            partials: (0..parameters).map(|k| Partial::by(k, 0.0)).collect(),
        }
    }

    pub fn evaluate(&mut self, parameters: &[f64], curvature: &mut Curvature) -> f64 {
        let (scales, log_bias) = parameters.split_at(self.model.scale_count());
        let row_length = scales.len() * self.model.responses;

        let mut loss = 0.0;
        for (stimulus, basis) in self.basis.as_slice().chunks_exact(row_length).enumerate() {
            let has_trials = self.trials[stimulus] > 0.0;
            if !has_trials {
                continue;
            }

            self.row.predict(basis, scales, log_bias);
            for (scale, mean) in self.mean_slopes.iter_mut().enumerate() {
                *mean = self.row.mean_slope(basis, scales.len(), scale);
            }

            for (response, cell) in basis.chunks_exact(scales.len()).enumerate() {
                let (by_scale, by_bias) = self.partials.split_at_mut(scales.len());
                set_by_scale(by_scale, self.row.slopes[response], cell, &self.mean_slopes);
                set_by_bias(by_bias, response, &self.row.probabilities);
                loss += self.cell_loss(stimulus, response, curvature);
            }
        }
        loss
    }

    /// Also adds the cell's term to `curvature`. The row and the partials must be this cell's.
    #[inline]
    fn cell_loss(&self, stimulus: usize, response: usize, curvature: &mut Curvature) -> f64 {
        let p = self.row.probabilities[response];
        let count = self.counts[(stimulus, response)];
        let trials = self.trials[stimulus];

        match self.model.loss {
            Loss::Squares => {
                let error = p - count / trials;
                curvature.add(2.0 * error * p, 2.0 * p * p, &self.partials);
                error * error
            }
            Loss::Likelihood => {
                curvature.add(-count, trials * p, &self.partials);
                -count_log(count, p.max(1e-300))
            }
        }
    }
}

fn set_by_scale(partials: &mut [Partial], slope: f64, cell: &[f64], mean_slopes: &[f64]) {
    for ((partial, difference), mean) in partials.iter_mut().zip(cell).zip(mean_slopes) {
        partial.value = slope * difference - mean;
    }
}

fn set_by_bias(partials: &mut [Partial], response: usize, probabilities: &[f64]) {
    for (biased, partial) in partials.iter_mut().enumerate() {
        partial.value = f64::from(biased == response) - probabilities[biased];
    }
}
