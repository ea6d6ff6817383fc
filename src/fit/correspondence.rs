//! Correspondence analysis: the principal axes of a table's departure from independence.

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
    let (rows, columns) = (shares.column_sum(), shares.row_sum_tr());
    let inverse_root = |mass: f64| if mass > 0.0 { mass.sqrt().recip() } else { 0.0 };
    let residuals = shares.map_with_location(|i, j, share| {
        (share - rows[i] * columns[j]) * inverse_root(rows[i] * columns[j])
    });
    // The eigenvectors of the cross-product are the right singular vectors.
    let eigen = residuals.tr_mul(&residuals).symmetric_eigen();
    let axes = rows.len().min(columns.len()).saturating_sub(1);
    let order = (0..columns.len())
        .sorted_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]))
        .take(axes)
        .collect_vec();
    let inertias = order
        .iter()
        .map(|&axis| eigen.eigenvalues[axis].max(0.0))
        .collect_vec();
    let vectors = eigen.eigenvectors.select_columns(&order);
    let stimuli =
        (&residuals * &vectors).map_with_location(|i, _, value| value * inverse_root(rows[i]));
    let responses = vectors.map_with_location(|j, axis, value| {
        value * inertias[axis].sqrt() * inverse_root(columns[j])
    });

    let mut warnings = table.warnings();
    for (axis, pair) in inertias.windows(2).enumerate().take(2) {
        if pair[0] - pair[1] <= 1e-3 * pair[0] {
            warnings.push(format!(
                "Axes {} and {} are tied, so their directions are arbitrary.",
                axis + 1,
                axis + 2
            ));
        }
    }
    if inertias
        .first()
        .is_some_and(|&inertia| inertia > 1.0 - 1e-9)
    {
        warnings.push(
            "The confusion graph is in pieces; the leading axes only tell the pieces apart.".into(),
        );
    }
    let mut analysis = Correspondence {
        inertias,
        stimuli,
        responses,
        warnings,
    };
    analysis.flip_where(|coordinates, axis| {
        coordinates.column(axis).max() < -coordinates.column(axis).min()
    });
    analysis
}

impl Correspondence {
    fn flip_where(&mut self, reversed: impl Fn(&Matrix, usize) -> bool) {
        for axis in 0..self.inertias.len() {
            if reversed(&self.stimuli, axis) {
                self.stimuli.column_mut(axis).neg_mut();
                self.responses.column_mut(axis).neg_mut();
            }
        }
    }

    /// Flips axes to agree in sign with another analysis of a table of the same shape.
    pub fn aligned_to(mut self, reference: &Self) -> Self {
        self.flip_where(|coordinates, axis| {
            coordinates
                .column(axis)
                .dot(&reference.stimuli.column(axis))
                < 0.0
        });
        self
    }

    /// Places another table's stimuli and responses on these axes, as supplementary points. Resampled
    /// tables placed so show each point's uncertainty, untroubled by axes that swap or turn.
    pub fn project(&self, table: &Confusion) -> [Matrix; 2] {
        let standard = |principal: &Matrix| {
            principal
                .map_with_location(|_, axis, value| value / self.inertias[axis].sqrt().max(1e-9))
        };
        let column_profiles = super::confusion::normalise_rows(table.counts.transpose());
        [
            table.proportions() * standard(&self.responses),
            column_profiles * standard(&self.stimuli),
        ]
    }
}
