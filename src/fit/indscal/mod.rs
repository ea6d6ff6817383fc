//! INDSCAL (Carroll and Chang 1970): each observer's scalar products, scaled to a sum of squares
//! of 1, are fitted by one group space with that observer's weights.
//!
//! The weights have a closed form given the space, so only the space and the additive constants are
//! searched.

mod products;
mod regression;

use super::indices::largest_first;
use super::optimise::{Minimum, best, lbfgs};
use super::scaling::{distances, off_diagonal};
use super::{Matrix, Proximities, Scaling};
use crate::base::random::{Purpose, generator, normal};
use itertools::{Itertools, izip};
use products::{Products, norm_of};
use regression::Regression;

/// The most dimensions that a scaling may have.
pub const MOST_DIMENSIONS: usize = 6;

const STARTS: usize = 10;

/// How often missing pairs may be filled in again.
const MOST_REFILLS: usize = 200;

/// Fits a space of `dimensions`, from the classical solution and from random mixtures of its
/// leading axes.
///
/// # Panics
/// Unless there are observers, and `dimensions` is at least 1 and less than the number of stimuli.
pub fn fit(data: &Proximities, dimensions: usize) -> Scaling {
    assert!(
        (1..data.stimuli.len()).contains(&dimensions) && !data.observers.is_empty(),
        "too few stimuli or observers"
    );
    let mut problem = Problem::new(data, dimensions);
    let axes = problem.classical_axes(dimensions + 2);
    let mut draws = generator(0, Purpose::Start, [0, 0]);

    let found = best((0..STARTS).map(|index| {
        let mixture = if index == 0 {
            Matrix::identity(axes.ncols(), dimensions)
        } else {
            Matrix::from_fn(axes.ncols(), dimensions, |_, _| normal(&mut draws))
        };
        let space = &axes * mixture.qr().q();
        problem.search(&problem.start(&space, &[]), 1e-8)
    }));
    problem.finish(found.at, 1e-13)
}

/// Fits similar data, starting from an earlier fit and keeping its order and signs.
pub fn refit(data: &Proximities, earlier: &Scaling) -> Scaling {
    let problem = Problem::new(data, earlier.coordinates.ncols());
    let start = problem.start(&earlier.coordinates, &earlier.constants);
    problem.finish(start, 1e-7).aligned_to(&earlier.coordinates)
}

/// The parameters are the space, column by column, and then on an interval scale each observer's
/// constant over their magnitude. Each list here has one entry an observer.
struct Problem<'a> {
    data: &'a Proximities,
    dimensions: usize,
    magnitudes: Vec<f64>,
    /// Dissimilarities over their magnitude, with missing pairs filled in.
    filled: Vec<Matrix>,
    products: Vec<Products>,

    // What the latest evaluation of the loss found.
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

        let mut filled = Vec::new();
        for (given, magnitude) in data.dissimilarities.iter().zip(&magnitudes) {
            // A missing pair starts at the observer's typical value.
            let scaled = |d: f64| if d.is_nan() { 1.0 } else { d / magnitude };
            filled.push(off_diagonal(given, scaled));
        }

        let mut problem = Self {
            data,
            dimensions,
            magnitudes,
            filled,
            products: Vec::new(),
            weights: Matrix::zeros(observers, dimensions),
            norms: Vec::new(),
            misfit: vec![0.0; observers],
        };
        problem.update_products();
        problem
    }

    fn update_products(&mut self) {
        self.products = self.filled.iter().map(Products::new).collect();
        self.norms = self.products.iter().map(|p| norm_of(&p.plain)).collect();
    }

    /// The leading axes of classical scaling on all the observers together.
    fn classical_axes(&self, count: usize) -> Matrix {
        let size = self.data.stimuli.len();
        let mut sum = Matrix::zeros(size, size);
        for (products, &norm) in self.products.iter().zip(&self.norms) {
            sum += &products.plain / norm;
        }

        let eigen = sum.symmetric_eigen();
        let order = largest_first(eigen.eigenvalues.as_slice())
            .take(count)
            .collect_vec();
        eigen.eigenvectors.select_columns(&order)
    }

    /// The parameters for a space, and for constants in the data's units. Absent ones are 0.
    fn start(&self, space: &Matrix, constants: &[f64]) -> Vec<f64> {
        let mut parameters = space.as_slice().to_vec();
        if self.data.interval_scale {
            for (observer, magnitude) in self.magnitudes.iter().enumerate() {
                parameters.push(constant_of(observer, constants) / magnitude);
            }
        }
        parameters
    }

    /// The space and the constants.
    fn split<'p>(&self, parameters: &'p [f64]) -> (Matrix, &'p [f64]) {
        let size = self.data.stimuli.len();
        let (space, constants) = parameters.split_at(size * self.dimensions);
        let space = Matrix::from_column_slice(size, self.dimensions, space);
        (space, constants)
    }

    fn search(&mut self, start: &[f64], tolerance_each: f64) -> Minimum {
        let tolerance = tolerance_each * self.products.len() as f64;
        lbfgs(start, tolerance, |parameters, gradient| {
            self.loss(parameters, gradient)
        })
    }

    /// The sum of the observers' misfits, each at their best weights.
    fn loss(&mut self, parameters: &[f64], gradient: &mut [f64]) -> f64 {
        let (space, constants) = self.split(parameters);
        let (by_space, by_constants) = gradient.split_at_mut(space.len());
        let (size, dimensions) = space.shape();

        let cross = space.tr_mul(&space);
        let mut regression = Regression::new(&space, &cross);
        let mut pull = Matrix::zeros(size, dimensions);
        let mut shifted = Matrix::zeros(size, size);
        let mut slopes = Matrix::zeros(size, size);

        for (observer, products) in self.products.iter().enumerate() {
            let explained;
            if let Some(&constant) = constants.get(observer) {
                products.shift(constant, &mut shifted, &mut slopes);
                let norm = norm_of(&shifted);
                self.norms[observer] = norm;
                explained = regression.fit(&shifted, norm, &mut pull);

                // The constant changes both the products and the norm that they are divided by.
                let gained = regression.dot_fitted(&slopes, norm);
                let diluted = explained * slopes.dot(&shifted) / (norm * norm);
                by_constants[observer] = 2.0 * (diluted - gained);
            } else {
                explained = regression.fit(&products.plain, self.norms[observer], &mut pull);
            }

            self.misfit[observer] = 1.0 - explained;
            for k in 0..dimensions {
                self.weights[(observer, k)] = regression.weights[k];
            }
        }

        let push = &space * cross.component_mul(&self.weights.tr_mul(&self.weights));
        for (slope, push, pull) in izip!(by_space, &push, &pull) {
            *slope = 4.0 * (push - pull);
        }
        self.misfit.iter().sum()
    }

    /// Converges from `parameters`, replacing missing pairs by the model's own until they settle.
    fn finish(mut self, mut parameters: Vec<f64>, tolerance: f64) -> Scaling {
        let mut unused_gradient = vec![0.0; parameters.len()];
        let mut refills = 0;
        loop {
            parameters = self.search(&parameters, tolerance).at;
            // The search may have looked elsewhere last, and left that place's weights.
            self.loss(&parameters, &mut unused_gradient);

            let (space, constants) = self.split(&parameters);
            let predicted = self.predict(&space, constants);
            let moved = self.fill_missing(&predicted);
            if moved < 10.0 * tolerance.sqrt() || refills == MOST_REFILLS {
                return self.into_scaling(space, constants, predicted);
            }

            self.update_products();
            refills += 1;
        }
    }

    /// Each observer's dissimilarities, over their magnitude.
    fn predict(&self, space: &Matrix, constants: &[f64]) -> Vec<Matrix> {
        let mut predicted = Vec::new();
        for (observer, norm) in self.norms.iter().enumerate() {
            let constant = constant_of(observer, constants);
            let distances = distances(space, &self.weights, observer);
            predicted.push(off_diagonal(&distances, |d| d * norm.sqrt() - constant));
        }
        predicted
    }

    /// Returns the largest change.
    fn fill_missing(&mut self, predicted: &[Matrix]) -> f64 {
        let mut moved: f64 = 0.0;
        for (given, filled, predicted) in
            izip!(&self.data.dissimilarities, &mut self.filled, predicted)
        {
            for cell in 0..given.len() {
                if given[cell].is_nan() {
                    moved = moved.max((filled[cell] - predicted[cell]).abs());
                    filled[cell] = predicted[cell];
                }
            }
        }
        moved
    }

    /// Returns the constants and the predictions to the data's units.
    fn into_scaling(self, space: Matrix, constants: &[f64], predicted: Vec<Matrix>) -> Scaling {
        let mut scaling = Scaling {
            coordinates: space,
            weights: self.weights,
            constants: Vec::new(),
            misfit: self.misfit,
            predicted,
            warnings: Vec::new(),
        };
        for (observer, &magnitude) in self.magnitudes.iter().enumerate() {
            let constant = constant_of(observer, constants);
            scaling.constants.push(constant * magnitude);
            scaling.predicted[observer] *= magnitude;
        }
        scaling.standardised(self.data)
    }
}

/// A ratio scale has no constants, which is as if each were 0.
fn constant_of(observer: usize, constants: &[f64]) -> f64 {
    constants.get(observer).copied().unwrap_or(0.0)
}
