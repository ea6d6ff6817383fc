//! An observer's scalar products, and how they change with the additive constant.

use crate::fit::Matrix;
use crate::fit::scaling::off_diagonal;

/// With c added to every dissimilarity, the products are plain + c linear + c^2 square.
pub struct Products {
    pub plain: Matrix,
    linear: Matrix,
    square: Matrix,
}

impl Products {
    pub fn new(dissimilarities: &Matrix) -> Self {
        Self {
            plain: double_centre(off_diagonal(dissimilarities, |d| d * d)),
            linear: double_centre(off_diagonal(dissimilarities, |d| 2.0 * d)),
            square: double_centre(off_diagonal(dissimilarities, |_| 1.0)),
        }
    }

    /// Fills `products` for the constant `c`, and `slopes` with their derivatives by it.
    pub fn shift(&self, c: f64, products: &mut Matrix, slopes: &mut Matrix) {
        let cells = products
            .as_mut_slice()
            .iter_mut()
            .zip(slopes.as_mut_slice());
        for (cell, (product, slope)) in cells.enumerate() {
            *product = self.plain[cell] + c * (self.linear[cell] + c * self.square[cell]);
            *slope = self.linear[cell] + 2.0 * c * self.square[cell];
        }
    }
}

/// A norm that is safe to divide by.
pub fn norm_of(products: &Matrix) -> f64 {
    products.norm().max(1e-150)
}

/// Turns squared distances into scalar products about the centroid.
fn double_centre(mut matrix: Matrix) -> Matrix {
    let means = matrix.column_mean();
    let grand_mean = matrix.mean();

    for (j, mut column) in matrix.column_iter_mut().enumerate() {
        column.zip_apply(&means, |value, mean| {
            *value = -0.5 * (*value - mean - means[j] + grand_mean);
        });
    }
    matrix
}
