//! INDSCAL (Carroll and Chang 1970): each observer's scalar products, scaled to a sum of squares
//! of 1, are fitted by one group space with that observer's weights.
//!
//! The weights have a closed form given the space, so only the space and the additive constants are searched.

use super::optimise::{Minimum, best, lbfgs};
use super::proximity::distances;
use super::{Matrix, Proximities, Scaling};
use crate::base::random::{Purpose, generator, normal};
use itertools::Itertools;
use nalgebra::DVector;

/// The most dimensions that a scaling may have.
pub const MOST_DIMENSIONS: usize = 6;

fn double_centre(mut matrix: Matrix) -> Matrix {
    let (means, grand) = (matrix.column_mean(), matrix.mean());
    for (j, mut column) in matrix.column_iter_mut().enumerate() {
        column.zip_apply(&means, |value, mean| {
            *value = -0.5 * (*value - mean - means[j] + grand)
        });
    }
    matrix
}

fn off_diagonal(matrix: &Matrix, change: impl Fn(f64) -> f64) -> Matrix {
    matrix.map_with_location(|i, j, value| if i == j { 0.0 } else { change(value) })
}

/// Minimises w'Gw - 2w'c over w >= 0.
fn non_negative_weights(
    gram: &Matrix,
    inverse: Option<&Matrix>,
    target: &DVector<f64>,
    weights: &mut DVector<f64>,
) {
    if let Some(inverse) = inverse {
        inverse.mul_to(target, weights);
        if weights.min() >= 0.0 {
            return;
        }
    }
    weights.fill(0.0);
    for _ in 0..100 {
        let mut moved = 0.0;
        for k in 0..weights.len() {
            let next = (weights[k]
                + (target[k] - gram.column(k).dot(weights)) / gram[(k, k)].max(1e-300))
            .max(0.0);
            moved += (std::mem::replace(&mut weights[k], next) - next).abs();
        }
        if moved < 1e-13 {
            break;
        }
    }
}

struct Problem<'a> {
    data: &'a Proximities,
    dimensions: usize,
    magnitudes: Vec<f64>,
    /// Dissimilarities over their magnitude, with missing pairs filled in.
    filled: Vec<Matrix>,
    /// Each observer's scalar products are terms[0] + c terms[1] + c^2 terms[2], for a constant c.
    terms: Vec<[Matrix; 3]>,
    weights: Matrix,
    norms: Vec<f64>,
    misfit: Vec<f64>,
}

impl<'a> Problem<'a> {
    fn new(data: &'a Proximities, dimensions: usize) -> Self {
        let observers = data.observers.len();
        let magnitudes = (0..observers)
            .map(|observer| data.magnitude(observer))
            .collect_vec();
        let fill = |(matrix, magnitude): (&Matrix, &f64)| {
            off_diagonal(matrix, |value| {
                if value.is_nan() {
                    1.0
                } else {
                    value / magnitude
                }
            })
        };
        let filled = data
            .dissimilarities
            .iter()
            .zip(&magnitudes)
            .map(fill)
            .collect();
        let (weights, norms) = (Matrix::zeros(observers, dimensions), vec![0.0; observers]);
        let mut problem = Self {
            data,
            dimensions,
            magnitudes,
            filled,
            terms: Vec::new(),
            weights,
            misfit: norms.clone(),
            norms,
        };
        problem.update_terms();
        problem
    }

    fn update_terms(&mut self) {
        let terms = |matrix| {
            [
                off_diagonal(matrix, |d| d * d),
                off_diagonal(matrix, |d| 2.0 * d),
                off_diagonal(matrix, |_| 1.0),
            ]
            .map(double_centre)
        };
        self.terms = self.filled.iter().map(terms).collect();
        self.norms = self
            .terms
            .iter()
            .map(|terms| terms[0].norm().max(1e-150))
            .collect();
    }

    fn split<'p>(&self, parameters: &'p [f64]) -> (Matrix, &'p [f64]) {
        let (space, constants) = parameters.split_at(self.data.stimuli.len() * self.dimensions);
        (
            Matrix::from_column_slice(self.data.stimuli.len(), self.dimensions, space),
            constants,
        )
    }

    fn loss(&mut self, parameters: &[f64], gradient: &mut [f64]) -> f64 {
        let (space, constants) = self.split(parameters);
        let (size, dimensions) = space.shape();
        let cross = space.tr_mul(&space);
        let gram = cross.component_mul(&cross);
        let inverse = gram.clone().cholesky().map(|factors| factors.inverse());
        let (mut image, mut pull, mut shifted) = (
            space.clone(),
            Matrix::zeros(size, dimensions),
            Matrix::zeros(size, size),
        );
        let (mut target, mut weights, mut slope) = (
            DVector::zeros(dimensions),
            DVector::zeros(dimensions),
            shifted.clone(),
        );
        for (observer, [plain, linear, square]) in self.terms.iter().enumerate() {
            let mut products = plain;
            if let Some(&c) = constants.get(observer) {
                for (cell, (shifted, slope)) in shifted
                    .as_mut_slice()
                    .iter_mut()
                    .zip(slope.as_mut_slice())
                    .enumerate()
                {
                    *shifted = plain[cell] + c * (linear[cell] + c * square[cell]);
                    *slope = linear[cell] + 2.0 * c * square[cell];
                }
                self.norms[observer] = shifted.norm().max(1e-150);
                products = &shifted;
            }
            let norm = self.norms[observer];
            image.gemm_tr(norm.recip(), products, &space, 0.0);
            for k in 0..dimensions {
                target[k] = image.column(k).dot(&space.column(k));
            }
            non_negative_weights(&gram, inverse.as_ref(), &target, &mut weights);
            let explained = weights.dot(&target);
            self.misfit[observer] = 1.0 - explained;
            for k in 0..dimensions {
                self.weights[(observer, k)] = weights[k];
                pull.column_mut(k).axpy(weights[k], &image.column(k), 1.0);
            }
            if !constants.is_empty() {
                image.gemm_tr(norm.recip(), &slope, &space, 0.0);
                let gained: f64 = (0..dimensions)
                    .map(|k| weights[k] * image.column(k).dot(&space.column(k)))
                    .sum();
                gradient[space.len() + observer] =
                    2.0 * (explained * slope.dot(products) / (norm * norm) - gained);
            }
        }
        let push = &space * cross.component_mul(&self.weights.tr_mul(&self.weights));
        gradient
            .iter_mut()
            .zip(push.iter().zip(&pull))
            .for_each(|(slope, (push, pull))| *slope = 4.0 * (push - pull));
        self.misfit.iter().sum()
    }

    fn search(&mut self, start: &[f64], tolerance: f64) -> Minimum {
        lbfgs(
            start,
            tolerance * self.terms.len() as f64,
            |parameters, gradient| self.loss(parameters, gradient),
        )
    }

    fn start(&self, space: &Matrix, constants: &[f64]) -> Vec<f64> {
        let constants = self
            .magnitudes
            .iter()
            .enumerate()
            .map(|(observer, magnitude)| constants.get(observer).unwrap_or(&0.0) / magnitude);
        space
            .iter()
            .copied()
            .chain(constants.filter(|_| self.data.interval_scale))
            .collect()
    }

    /// Converges from `parameters`, replacing missing pairs by the model's own until they settle.
    fn finish(mut self, mut parameters: Vec<f64>, tolerance: f64) -> Scaling {
        for round in 0.. {
            parameters = self.search(&parameters, tolerance).at;
            self.loss(&parameters, &mut parameters.clone());
            let (space, constants) = self.split(&parameters);
            let constant = |observer: usize| constants.get(observer).copied().unwrap_or(0.0);
            let model = |observer| {
                off_diagonal(&distances(&space, &self.weights, observer), |d| {
                    d * self.norms[observer].sqrt() - constant(observer)
                })
            };
            let predicted = (0..self.terms.len()).map(model).collect_vec();
            let mut moved: f64 = 0.0;
            for ((given, filled), predicted) in self
                .data
                .dissimilarities
                .iter()
                .zip(&mut self.filled)
                .zip(&predicted)
            {
                for cell in (0..given.len()).filter(|&cell| given[cell].is_nan()) {
                    moved = moved.max(
                        (std::mem::replace(&mut filled[cell], predicted[cell]) - predicted[cell])
                            .abs(),
                    );
                }
            }
            if moved < 10.0 * tolerance.sqrt() || round == 200 {
                let constants = self
                    .magnitudes
                    .iter()
                    .enumerate()
                    .map(|(observer, magnitude)| constant(observer) * magnitude)
                    .collect();
                let predicted = predicted
                    .into_iter()
                    .zip(&self.magnitudes)
                    .map(|(matrix, magnitude)| matrix * *magnitude)
                    .collect();
                return Scaling {
                    coordinates: space,
                    weights: self.weights,
                    constants,
                    misfit: self.misfit,
                    predicted,
                    warnings: Vec::new(),
                }
                .standardised(self.data);
            }
            self.update_terms();
        }
        unreachable!("the last round returns")
    }
}

/// Fits a space of `dimensions`, from the classical solution and from random mixtures of its leading axes.
///
/// # Panics
/// Unless there are observers, and `dimensions` is at least 1 and less than the number of stimuli.
pub fn fit(data: &Proximities, dimensions: usize) -> Scaling {
    const STARTS: usize = 10;
    let size = data.stimuli.len();
    assert!(
        (1..size).contains(&dimensions) && !data.observers.is_empty(),
        "too few stimuli or observers"
    );
    let mut problem = Problem::new(data, dimensions);
    let eigen = problem
        .terms
        .iter()
        .zip(&problem.norms)
        .fold(Matrix::zeros(size, size), |sum, (terms, norm)| {
            sum + &terms[0] / *norm
        })
        .symmetric_eigen();
    let order = (0..size)
        .sorted_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]))
        .take(dimensions + 2)
        .collect_vec();
    let axes = eigen.eigenvectors.select_columns(&order);
    let mut draws = generator(0, Purpose::Start, [0, 0]);
    let found = best((0..STARTS).map(|start| {
        let mixture = Matrix::from_fn(order.len(), dimensions, |i, j| {
            if start == 0 {
                f64::from(i == j)
            } else {
                normal(&mut draws)
            }
        });
        problem.search(&problem.start(&(&axes * mixture.qr().q()), &[]), 1e-8)
    }));
    problem.finish(found.at, 1e-13)
}

/// Fits similar data, starting from an earlier fit and keeping its order and signs.
pub fn refit(data: &Proximities, earlier: &Scaling) -> Scaling {
    let problem = Problem::new(data, earlier.coordinates.ncols());
    let start = problem.start(&earlier.coordinates, &earlier.constants);
    problem.finish(start, 1e-7).aligned_to(&earlier.coordinates)
}
