//! Individual-differences scaling by stress: weighted distances are fitted to the dissimilarities
//! themselves, each observer's scaled to a mean square of 1.

use super::optimise::{Minimum, best, lbfgs};
use super::proximity::distances;
use super::{Matrix, Proximities, Scaling, indscal};
use crate::base::random::{Purpose, generator, normal};
use itertools::{Itertools, izip};
use nalgebra::DVectorView;

/// The search runs over the space, then the square roots of the weights.
struct Problem<'a> {
    data: &'a Proximities,
    dimensions: usize,
    pairs: Vec<(usize, usize)>,
    /// Pairs down, observers across; `present` is 0 for a missing pair and 1 otherwise.
    targets: Matrix,
    present: Matrix,
    magnitudes: Vec<f64>,
    constants: Vec<f64>,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    DVectorView::from_slice(a, a.len()).dot(&DVectorView::from_slice(b, b.len()))
}

impl<'a> Problem<'a> {
    fn new(data: &'a Proximities, dimensions: usize, constants: &[f64]) -> Self {
        let pairs = data.pairs();
        let given = Matrix::from_fn(pairs.len(), data.observers.len(), |pair, observer| {
            data.dissimilarities[observer][pairs[pair]] + constants[observer]
        });
        let (present, mut targets) = (
            given.map(|value| f64::from(!value.is_nan())),
            given.map(|value| if value.is_nan() { 0.0 } else { value }),
        );
        let magnitudes =
            izip!(targets.column_iter_mut(), present.column_iter()).map(|(mut column, present)| {
                let magnitude = (column.norm_squared() / present.sum().max(1.0))
                    .sqrt()
                    .max(1e-150);
                column /= magnitude;
                magnitude
            });
        Self {
            data,
            dimensions,
            pairs,
            magnitudes: magnitudes.collect(),
            targets,
            present,
            constants: constants.to_vec(),
        }
    }

    fn search(&self, start: &[f64], tolerance: f64) -> Minimum {
        let (size, dimensions, count) =
            (self.data.stimuli.len(), self.dimensions, self.pairs.len());
        let (mut squares, mut pulls) =
            (vec![0.0; count * dimensions], vec![0.0; count * dimensions]);
        let (mut model, mut errors) = (vec![0.0; count], vec![0.0; count]);
        let total = self.present.sum().max(1.0);
        lbfgs(start, tolerance, |parameters, gradient| {
            let (space, roots) = parameters.split_at(size * dimensions);
            let (by_space, by_roots) = gradient.split_at_mut(size * dimensions);
            for (axis, squares) in space.chunks(size).zip(squares.chunks_mut(count)) {
                squares
                    .iter_mut()
                    .zip(&self.pairs)
                    .for_each(|(square, &(i, j))| *square = (axis[i] - axis[j]).powi(2));
            }
            pulls.fill(0.0);
            let mut loss = 0.0;
            let observers = izip!(
                roots.chunks(dimensions),
                by_roots.chunks_mut(dimensions),
                self.targets.as_slice().chunks(count),
                self.present.as_slice().chunks(count)
            );
            for (roots, by_roots, targets, present) in observers {
                model.fill(1e-24);
                for (root, squares) in roots.iter().zip(squares.chunks(count)) {
                    model
                        .iter_mut()
                        .zip(squares)
                        .for_each(|(sum, square)| *sum += root * root * square);
                }
                // `model` turns from squared distances into each error over its distance.
                for (model, error, target, present) in
                    izip!(&mut model, &mut errors, targets, present)
                {
                    let distance = model.sqrt();
                    *error = (distance - target) * present;
                    *model = *error / distance;
                }
                loss += dot(&errors, &errors);
                for (root, slope, squares, pulls) in izip!(
                    roots,
                    by_roots,
                    squares.chunks(count),
                    pulls.chunks_mut(count)
                ) {
                    *slope = 2.0 * root * dot(&model, squares) / total;
                    pulls
                        .iter_mut()
                        .zip(&model)
                        .for_each(|(pull, ratio)| *pull += root * root * ratio);
                }
            }
            for (axis, slopes, pulls) in izip!(
                space.chunks(size),
                by_space.chunks_mut(size),
                pulls.chunks(count)
            ) {
                for (&(i, j), pull) in self.pairs.iter().zip(pulls) {
                    let force = 2.0 * pull * (axis[i] - axis[j]) / total;
                    slopes[i] += force;
                    slopes[j] -= force;
                }
            }
            loss / total
        })
    }

    /// Sizes a start so that the space and the weights have like curvature.
    fn start(&self, space: &Matrix, weights: &Matrix) -> Vec<f64> {
        let (size, observers) = (self.data.stimuli.len() as f64, weights.nrows() as f64);
        let typical_square = 2.0 * weights.sum() / observers / size;
        let root_size = (2.0 * self.dimensions as f64 * observers / size).powf(-0.25);
        let stretch = (weights.mean().max(1e-12) / typical_square.max(1e-12)).sqrt() / root_size;
        let roots = weights
            .transpose()
            .map(|weight| root_size * (weight / weights.mean().max(1e-12)).max(0.01).sqrt());
        space
            .iter()
            .map(|x| x * stretch)
            .chain(roots.iter().copied())
            .collect()
    }

    fn finish(&self, parameters: &[f64]) -> Scaling {
        let (space, roots) = parameters.split_at(self.data.stimuli.len() * self.dimensions);
        let coordinates =
            Matrix::from_column_slice(self.data.stimuli.len(), self.dimensions, space);
        let weights = Matrix::from_row_iterator(
            self.constants.len(),
            self.dimensions,
            roots.iter().map(|root| root * root),
        );
        let (mut misfit, mut predicted) = (Vec::new(), Vec::new());
        for observer in 0..self.constants.len() {
            let model = distances(&coordinates, &weights, observer);
            let errors = self.pairs.iter().enumerate().map(|(at, &pair)| {
                self.present[(at, observer)] * (model[pair] - self.targets[(at, observer)]).powi(2)
            });
            misfit.push(errors.sum::<f64>() / self.present.column(observer).sum().max(1.0));
            predicted.push(model.map_with_location(|i, j, d| {
                if i == j {
                    0.0
                } else {
                    d * self.magnitudes[observer] - self.constants[observer]
                }
            }));
        }
        Scaling {
            coordinates,
            weights,
            constants: self.constants.clone(),
            misfit,
            predicted,
            warnings: Vec::new(),
        }
        .standardised(self.data)
    }
}

/// Fits a space of `dimensions`. Additive constants, if the data need them, are those of [`indscal::fit`].
///
/// # Panics
/// As [`indscal::fit`].
pub fn fit(data: &Proximities, dimensions: usize) -> Scaling {
    let first = indscal::fit(data, dimensions);
    let problem = Problem::new(data, dimensions, &first.constants);
    // Local minima abound in small, noisy sets, where starts are also cheap.
    let starts = (60_000 / problem.targets.len()).clamp(12, 64);
    let mut draws = generator(0, Purpose::Start, [1, 0]);
    let even = first.weights.map(|_| 1.0);
    let rough = (0..starts).map(|start| {
        let kept = [1.0, 0.0, 0.7, 0.0][start % 4];
        let jolt = if start == 0 {
            0.0
        } else {
            (data.stimuli.len() as f64).sqrt().recip() * (1.3 - kept)
        };
        let space = first
            .coordinates
            .map(|x| kept * x + jolt * normal(&mut draws));
        problem.search(
            &problem.start(&space, if start == 0 { &first.weights } else { &even }),
            3e-7,
        )
    });
    let leaders = rough.sorted_by(|a, b| a.value.total_cmp(&b.value)).take(4);
    problem.finish(&best(leaders.map(|leader| problem.search(&leader.at, 1e-12))).at)
}

/// Fits similar data, starting from an earlier fit and keeping its constants, order and signs.
pub fn refit(data: &Proximities, earlier: &Scaling) -> Scaling {
    let problem = Problem::new(data, earlier.coordinates.ncols(), &earlier.constants);
    problem
        .finish(
            &problem
                .search(&problem.start(&earlier.coordinates, &earlier.weights), 1e-8)
                .at,
        )
        .aligned_to(&earlier.coordinates)
}
