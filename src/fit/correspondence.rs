//! Correspondence analysis: the principal axes of a table's departure from independence.

use super::confusion::normalise_rows;
use super::indices::largest_first;
use super::{Confusion, Matrix};
use itertools::Itertools;

/// A table's axes. Empty rows and columns sit at the origin.
#[derive(Clone, Debug)]
pub struct Correspondence {
    /// Each axis's inertia, largest first. They sum to chi-square over the number of trials.
    pub inertias: Vec<f64>,
    /// The stimuli's principal coordinates, one column an axis.
    pub stimuli: Matrix,
    /// The responses' principal coordinates.
    pub responses: Matrix,
    /// Reasons for doubt.
    pub warnings: Vec<String>,
}

/// Analyses a table. On each axis the stimulus farthest out is positive.
pub fn fit(table: &Confusion) -> Correspondence {
    let shares = &table.counts / table.counts.sum().max(1.0);
    let row_mass = shares.column_sum();
    let column_mass = shares.row_sum_tr();
    let residuals = shares.map_with_location(|i, j, share| {
        let independent = row_mass[i] * column_mass[j];
        (share - independent) * inverse_root(independent)
    });

    let Axes { inertias, vectors } = Axes::of(&residuals);
    let scores = &residuals * &vectors;
    let stimuli = scores.map_with_location(|i, _, value| value * inverse_root(row_mass[i]));
    let responses = vectors.map_with_location(|j, axis, value| {
        value * inertias[axis].sqrt() * inverse_root(column_mass[j])
    });

    let mut analysis = Correspondence {
        warnings: warnings(table, &inertias),
        inertias,
        stimuli,
        responses,
    };
    for axis in 0..analysis.inertias.len() {
        let stimuli = analysis.stimuli.column(axis);
        if stimuli.max() < -stimuli.min() {
            analysis.flip(axis);
        }
    }
    analysis
}

/// Zero for an empty row or column, which puts it at the origin.
fn inverse_root(mass: f64) -> f64 {
    if mass > 0.0 { mass.sqrt().recip() } else { 0.0 }
}

/// The residuals' squared singular values, largest first, and their right singular vectors.
struct Axes {
    inertias: Vec<f64>,
    vectors: Matrix,
}

impl Axes {
    fn of(residuals: &Matrix) -> Self {
        // The eigenvectors of the cross-product are the right singular vectors.
        let eigen = residuals.tr_mul(residuals).symmetric_eigen();
        let count = residuals.nrows().min(residuals.ncols()).saturating_sub(1);
        let order = largest_first(eigen.eigenvalues.as_slice())
            .take(count)
            .collect_vec();

        let inertia = |&axis: &usize| eigen.eigenvalues[axis].max(0.0);
        Self {
            inertias: order.iter().map(inertia).collect(),
            vectors: eigen.eigenvectors.select_columns(&order),
        }
    }
}

fn warnings(table: &Confusion, inertias: &[f64]) -> Vec<String> {
    let mut warnings = table.warnings();

    for (axis, (larger, smaller)) in inertias.iter().tuple_windows().enumerate().take(2) {
        if larger - smaller <= 1e-3 * larger {
            warnings.push(format!(
                "Axes {} and {} are tied, so their directions are arbitrary.",
                axis + 1,
                axis + 2
            ));
        }
    }

    if inertias.first().is_some_and(|&first| first > 1.0 - 1e-9) {
        warnings.push(
            "The confusion graph is in pieces; the leading axes only tell the pieces apart.".into(),
        );
    }
    warnings
}

impl Correspondence {
    fn flip(&mut self, axis: usize) {
        self.stimuli.column_mut(axis).neg_mut();
        self.responses.column_mut(axis).neg_mut();
    }

    /// Flips axes to agree in sign with another analysis of a table of the same shape.
    pub fn aligned_to(mut self, reference: &Self) -> Self {
        for axis in 0..self.inertias.len() {
            let theirs = reference.stimuli.column(axis);
            if self.stimuli.column(axis).dot(&theirs) < 0.0 {
                self.flip(axis);
            }
        }
        self
    }

    /// Places another table's stimuli and responses on these axes, as supplementary points.
    /// Resampled tables placed so show each point's uncertainty, untroubled by axes that swap or
    /// turn.
    pub fn project(&self, table: &Confusion) -> [Matrix; 2] {
        let row_profiles = table.proportions();
        let column_profiles = normalise_rows(table.counts.transpose());
        [
            row_profiles * self.standard_coordinates(&self.responses),
            column_profiles * self.standard_coordinates(&self.stimuli),
        ]
    }

    fn standard_coordinates(&self, principal: &Matrix) -> Matrix {
        principal.map_with_location(|_, axis, value| value / self.inertias[axis].sqrt().max(1e-9))
    }
}
