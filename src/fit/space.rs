//! A space of named stimuli, as the distance model takes it.

use super::Matrix;
use super::statistics::mean;
use crate::base::diagnostic::{Fault, Result};

/// Stimuli as points.
#[derive(Clone, Debug)]
pub struct Space {
    /// The rows' names.
    pub stimuli: Vec<String>,
    /// The columns' names.
    pub dimensions: Vec<String>,
    /// Stimuli down, dimensions across.
    pub coordinates: Matrix,
}

impl Space {
    pub(super) fn rows_of(&self, names: &[String]) -> Result<Vec<usize>> {
        names.iter().map(|name| self.row_of(name)).collect()
    }

    fn row_of(&self, name: &str) -> Result<usize> {
        if let Some(row) = self.stimuli.iter().position(|known| known == name) {
            return Ok(row);
        }

        let known = self.stimuli.join(", ");
        let fault = Fault::new(
            format!("the space has no stimulus `{name}`"),
            format!("use the same names in both; it has {known}"),
        );
        Err(fault.into())
    }

    /// Adds a physical measure, one value a stimulus, scaled like the other dimensions.
    pub fn append(&mut self, name: &str, values: &[f64]) {
        let last = self.dimensions.len();
        self.dimensions.push(name.into());
        self.coordinates.resize_horizontally_mut(last + 1, 0.0);

        let column = &mut self.coordinates.as_mut_slice()[last * values.len()..];
        column.copy_from_slice(values);
        standardise(column);
    }
}

/// Centres a column and scales it to a sum of squares of 1. Returns the sum of squares that it had.
pub(super) fn standardise(column: &mut [f64]) -> f64 {
    let centre = mean(column);
    let squares: f64 = column.iter().map(|value| (value - centre).powi(2)).sum();

    let length = squares.sqrt().max(1e-150);
    for value in column {
        *value = (*value - centre) / length;
    }
    squares
}
