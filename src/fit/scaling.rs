//! What individual-differences scaling finds, by either method, and its standard form.

use super::indices::{largest_first, pairs};
use super::space::standardise;
use super::statistics::{line, mean};
use super::{Matrix, Proximities};
use itertools::Itertools;

/// A group space with each observer's weights.
#[derive(Clone, Debug)]
pub struct Scaling {
    /// Columns have mean 0 and sum of squares 1, and are ordered by mean weight.
    pub coordinates: Matrix,
    /// Observers down, dimensions across.
    pub weights: Matrix,
    /// Each observer's additive constant, in the data's units.
    pub constants: Vec<f64>,
    /// Each observer's share of the sum of squares left unexplained.
    pub misfit: Vec<f64>,
    /// The dissimilarities that the model predicts, in the data's units.
    pub predicted: Vec<Matrix>,
    /// Reasons for doubt.
    pub warnings: Vec<String>,
}

/// One observer's weighted distances between the rows of `coordinates`.
pub(super) fn distances(coordinates: &Matrix, weights: &Matrix, observer: usize) -> Matrix {
    let (size, dimensions) = coordinates.shape();
    Matrix::from_fn(size, size, |i, j| {
        let square: f64 = (0..dimensions)
            .map(|k| weights[(observer, k)] * (coordinates[(i, k)] - coordinates[(j, k)]).powi(2))
            .sum();
        square.sqrt()
    })
}

/// Changes each value off the diagonal, and puts 0 on it.
pub(super) fn off_diagonal(matrix: &Matrix, change: impl Fn(f64) -> f64) -> Matrix {
    matrix.map_with_location(|i, j, value| if i == j { 0.0 } else { change(value) })
}

fn make_farthest_positive(column: &mut [f64]) {
    let farthest = column.iter().max_by(|a, b| a.abs().total_cmp(&b.abs()));
    if farthest.is_some_and(|&farthest| farthest < 0.0) {
        for value in column {
            *value = -*value;
        }
    }
}

impl Scaling {
    /// The variance accounted for: the mean over observers.
    pub fn vaf(&self) -> f64 {
        1.0 - mean(&self.misfit)
    }

    /// Kruskal's stress-1, for a stress-based fit.
    pub fn stress(&self) -> f64 {
        mean(&self.misfit).sqrt()
    }

    /// Puts a solution in standard form, and lists what makes it doubtful.
    pub(super) fn standardised(mut self, data: &Proximities) -> Self {
        let size = self.coordinates.nrows();
        for (k, column) in self.coordinates.as_mut_slice().chunks_mut(size).enumerate() {
            let squares = standardise(column);
            self.weights.column_mut(k).scale_mut(squares);
            make_farthest_positive(column);
        }

        let totals = self.weights.row_sum();
        self.reorder(&largest_first(totals.as_slice()).collect_vec());

        self.warn_of_few_judgements(data);
        self.warn_of_doubtful_weights();
        self
    }

    fn warn_of_few_judgements(&mut self, data: &Proximities) {
        let (size, dimensions) = self.coordinates.shape();
        let observers = data.observers.len();
        let judged = data.judged_pairs();

        let missing = observers * size * (size - 1) / 2 - judged;
        if missing > 0 {
            self.warnings.push(format!(
                "Missing pairs: {missing}. They do not count towards the fit."
            ));
        }

        let parameters = dimensions * (size + observers - 2);
        if judged < 2 * parameters {
            self.warnings.push(
                "There are too few judgements for so many dimensions: under two a parameter."
                    .into(),
            );
        }
    }

    fn warn_of_doubtful_weights(&mut self) {
        if self.weights.min() <= 1e-7 * self.weights.max() {
            self.warnings.push("A weight is at its bound of 0.".into());
        }

        for (a, b) in pairs(self.weights.ncols()) {
            let first = self.weights.column(a);
            let second = self.weights.column(b);
            if first.dot(&second) > 0.998 * first.norm() * second.norm() {
                self.warnings.push(format!(
                    "Observers weight dimensions {} and {} alike, so those axes are tied and can \
                     be rotated.",
                    a + 1,
                    b + 1
                ));
            }
        }
    }

    fn reorder(&mut self, order: &[usize]) {
        self.coordinates = self.coordinates.select_columns(order);
        self.weights = self.weights.select_columns(order);
    }

    /// Reorders and flips dimensions to match the columns of `reference`, which has the same shape.
    pub fn aligned_to(mut self, reference: &Matrix) -> Self {
        let dimensions = reference.ncols();
        let correlations = Matrix::from_fn(dimensions, dimensions, |ours, theirs| {
            let ours = self.coordinates.column(ours);
            let theirs = reference.column(theirs);
            line(ours.as_slice(), theirs.as_slice()).r
        });

        let agreement = |order: &[usize]| -> f64 {
            (0..dimensions)
                .map(|theirs| correlations[(order[theirs], theirs)].abs())
                .sum()
        };
        let order = (0..dimensions)
            .permutations(dimensions)
            .max_by(|a, b| agreement(a).total_cmp(&agreement(b)))
            .unwrap_or_default();
        self.reorder(&order);

        for (theirs, &ours) in order.iter().enumerate() {
            let sign = 1f64.copysign(correlations[(ours, theirs)]);
            self.coordinates.column_mut(theirs).scale_mut(sign);
        }
        self
    }
}
