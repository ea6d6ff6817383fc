//! Individual-differences scaling by stress: weighted distances are fitted to the dissimilarities
//! themselves, each observer's scaled to a mean square of 1.

mod objective;

use super::optimise::{Minimum, best, lbfgs};
use super::scaling::{distances, off_diagonal};
use super::{Matrix, Proximities, Scaling, indscal};
use crate::base::random::{Generator, Purpose, generator, normal};
use itertools::Itertools;
use objective::Objective;

/// How many of the rough searches are taken on to convergence.
const LEADERS: usize = 4;

/// Fits a space of `dimensions`. Additive constants, if the data need them, are those of
/// [`indscal::fit`].
///
/// # Panics
/// As [`indscal::fit`].
pub fn fit(data: &Proximities, dimensions: usize) -> Scaling {
    let first = indscal::fit(data, dimensions);
    let problem = Problem::new(data, dimensions, &first.constants);

    // Local minima abound in small, noisy sets, where starts are also cheap.
    let starts = (60_000 / problem.targets.len()).clamp(12, 64);
    let even = first.weights.map(|_| 1.0);
    let mut draws = generator(0, Purpose::Start, [1, 0]);
    let rough = (0..starts).map(|index| {
        let space = jolted(&first.coordinates, index, &mut draws);
        let weights = if index == 0 { &first.weights } else { &even };
        problem.search(&problem.start(&space, weights), 3e-7)
    });

    let leaders = rough
        .sorted_by(|a, b| a.value.total_cmp(&b.value))
        .take(LEADERS);
    let found = best(leaders.map(|leader| problem.search(&leader.at, 1e-12)));
    problem.finish(&found.at)
}

/// Fits similar data, starting from an earlier fit and keeping its constants, order and signs.
pub fn refit(data: &Proximities, earlier: &Scaling) -> Scaling {
    let problem = Problem::new(data, earlier.coordinates.ncols(), &earlier.constants);
    let start = problem.start(&earlier.coordinates, &earlier.weights);
    let found = problem.search(&start, 1e-8);
    problem.finish(&found.at).aligned_to(&earlier.coordinates)
}

/// The space for a numbered start. The first is `space` itself; the rest keep all, some or none of
/// it, and add noise.
fn jolted(space: &Matrix, index: usize, draws: &mut Generator) -> Matrix {
    const SHARES_KEPT: [f64; 4] = [1.0, 0.0, 0.7, 0.0];

    let kept = SHARES_KEPT[index % 4];
    let typical_coordinate = (space.nrows() as f64).sqrt().recip();
    let jolt = if index == 0 {
        0.0
    } else {
        typical_coordinate * (1.3 - kept)
    };
    space.map(|x| kept * x + jolt * normal(draws))
}

/// The parameters are the space, column by column, and then the square roots of each observer's
/// weights.
struct Problem<'a> {
    data: &'a Proximities,
    dimensions: usize,
    pairs: Vec<(usize, usize)>,
    /// Pairs down, observers across: each dissimilarity plus its constant, over its magnitude.
    targets: Matrix,
    /// Laid out like `targets`: 0 for a missing pair and 1 otherwise.
    present: Matrix,
    magnitudes: Vec<f64>,
    constants: Vec<f64>,
}

impl<'a> Problem<'a> {
    fn new(data: &'a Proximities, dimensions: usize, constants: &[f64]) -> Self {
        let pairs = data.pairs();
        let given = Matrix::from_fn(pairs.len(), data.observers.len(), |pair, observer| {
            data.dissimilarities[observer][pairs[pair]] + constants[observer]
        });
        let present = given.map(|value| f64::from(!value.is_nan()));
        let mut targets = given.map(|value| if value.is_nan() { 0.0 } else { value });

        let mut magnitudes = Vec::new();
        for (mut targets, present) in targets.column_iter_mut().zip(present.column_iter()) {
            let mean_square = targets.norm_squared() / present.sum().max(1.0);
            let magnitude = mean_square.sqrt().max(1e-150);
            targets /= magnitude;
            magnitudes.push(magnitude);
        }

        Self {
            data,
            dimensions,
            pairs,
            targets,
            present,
            magnitudes,
            constants: constants.to_vec(),
        }
    }

    /// How many of the parameters are coordinates.
    fn space_length(&self) -> usize {
        self.data.stimuli.len() * self.dimensions
    }

    /// Sizes a start so that the space and the weights have like curvature.
    fn start(&self, space: &Matrix, weights: &Matrix) -> Vec<f64> {
        let size = self.data.stimuli.len() as f64;
        let observers = weights.nrows() as f64;
        let mean_weight = weights.mean().max(1e-12);

        let typical_square = 2.0 * weights.sum() / observers / size;
        let root_size = (2.0 * self.dimensions as f64 * observers / size).powf(-0.25);
        let stretch = (mean_weight / typical_square.max(1e-12)).sqrt() / root_size;

        let mut parameters = space.iter().map(|x| x * stretch).collect_vec();
        for weight in &weights.transpose() {
            parameters.push(root_size * (weight / mean_weight).max(0.01).sqrt());
        }
        parameters
    }

    fn search(&self, start: &[f64], tolerance: f64) -> Minimum {
        let mut objective = Objective::new(self);
        lbfgs(start, tolerance, |parameters, gradient| {
            objective.evaluate(parameters, gradient)
        })
    }

    fn finish(&self, parameters: &[f64]) -> Scaling {
        let (space, roots) = parameters.split_at(self.space_length());
        let size = self.data.stimuli.len();
        let coordinates = Matrix::from_column_slice(size, self.dimensions, space);
        let squares = roots.iter().map(|root| root * root);
        let weights = Matrix::from_row_iterator(self.constants.len(), self.dimensions, squares);

        let mut misfit = Vec::new();
        let mut predicted = Vec::new();
        for (observer, constant) in self.constants.iter().enumerate() {
            let distances = distances(&coordinates, &weights, observer);
            let magnitude = self.magnitudes[observer];
            misfit.push(self.misfit(observer, &distances));
            predicted.push(off_diagonal(&distances, |d| d * magnitude - constant));
        }

        let scaling = Scaling {
            coordinates,
            weights,
            constants: self.constants.clone(),
            misfit,
            predicted,
            warnings: Vec::new(),
        };
        scaling.standardised(self.data)
    }

    /// An observer's mean squared error over the pairs that they judged.
    fn misfit(&self, observer: usize, distances: &Matrix) -> f64 {
        let targets = self.targets.column(observer);
        let present = self.present.column(observer);

        let mut squares = 0.0;
        for (index, &pair) in self.pairs.iter().enumerate() {
            squares += present[index] * (distances[pair] - targets[index]).powi(2);
        }
        squares / present.sum().max(1.0)
    }
}
