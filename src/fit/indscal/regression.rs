//! An observer's best weights for a given space, by non-negative least squares.

use crate::fit::Matrix;
use nalgebra::DVector;

const MOST_SWEEPS: usize = 100;

/// Fits one observer after another, keeping what depends on the space alone.
///
/// The weights minimise w'Gw - 2w't over w >= 0, where G is `gram` and t is `target`.
pub struct Regression<'a> {
    space: &'a Matrix,
    gram: Matrix,
    inverse: Option<Matrix>,
    target: DVector<f64>,
    /// The latest matrix given, over its norm, times the space.
    image: Matrix,
    /// The latest observer's.
    pub weights: DVector<f64>,
}

impl<'a> Regression<'a> {
    /// `cross` is the space's cross-product.
    pub fn new(space: &'a Matrix, cross: &Matrix) -> Self {
        let gram = cross.component_mul(cross);
        Self {
            space,
            inverse: gram.clone().cholesky().map(|factors| factors.inverse()),
            gram,
            target: DVector::zeros(space.ncols()),
            image: Matrix::zeros(space.nrows(), space.ncols()),
            weights: DVector::zeros(space.ncols()),
        }
    }

    /// Finds an observer's weights, and returns the share of the sum of squares that they explain.
    /// Adds to `pull` how the observer's products draw on each coordinate.
    pub fn fit(&mut self, products: &Matrix, norm: f64, pull: &mut Matrix) -> f64 {
        self.image.gemm_tr(norm.recip(), products, self.space, 0.0);
        for k in 0..self.target.len() {
            self.target[k] = self.overlap(k);
        }
        self.solve();

        for (k, &weight) in self.weights.iter().enumerate() {
            pull.column_mut(k).axpy(weight, &self.image.column(k), 1.0);
        }
        self.weights.dot(&self.target)
    }

    /// The dot product of `matrix`, over `norm`, with the latest observer's fitted products.
    pub fn dot_fitted(&mut self, matrix: &Matrix, norm: f64) -> f64 {
        self.image.gemm_tr(norm.recip(), matrix, self.space, 0.0);
        (0..self.weights.len())
            .map(|k| self.weights[k] * self.overlap(k))
            .sum()
    }

    fn overlap(&self, dimension: usize) -> f64 {
        let axis = self.space.column(dimension);
        self.image.column(dimension).dot(&axis)
    }

    fn solve(&mut self) {
        if let Some(inverse) = &self.inverse {
            inverse.mul_to(&self.target, &mut self.weights);
            if self.weights.min() >= 0.0 {
                return;
            }
        }

        // A bound binds or the axes are dependent, so descend one weight at a time.
        self.weights.fill(0.0);
        for _ in 0..MOST_SWEEPS {
            let mut moved = 0.0;
            for k in 0..self.weights.len() {
                let residual = self.target[k] - self.gram.column(k).dot(&self.weights);
                let next = (self.weights[k] + residual / self.gram[(k, k)].max(1e-300)).max(0.0);
                moved += (self.weights[k] - next).abs();
                self.weights[k] = next;
            }
            if moved < 1e-13 {
                break;
            }
        }
    }
}
