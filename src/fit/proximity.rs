//! Proximity data, and the spaces that scaling finds in them.

use super::Matrix;
use super::statistics::{line, mean};
use crate::base::diagnostic::{Fault, Result};
use itertools::Itertools;

/// Several observers' judgements of the same pairs.
#[derive(Clone, Debug)]
pub struct Proximities {
    /// The stimuli's names.
    pub stimuli: Vec<String>,
    /// The observers' names.
    pub observers: Vec<String>,
    /// A symmetric matrix for each observer, 0 on the diagonal and NaN for a missing pair.
    pub dissimilarities: Vec<Matrix>,
    /// Whether the scale has no true zero, as with ratings, so that each observer gets an additive constant.
    pub interval_scale: bool,
}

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

impl Proximities {
    /// From judgements of (observer, stimulus, stimulus). Repeats of a pair are averaged, a stimulus paired
    /// with itself is left out, and so is an observer who never varied. `None` if too little remains to scale.
    pub fn from_judgements(
        judgements: &[([&str; 3], f64)],
        similarities: bool,
        interval_scale: bool,
    ) -> Option<Self> {
        let judgements = judgements
            .iter()
            .filter(|([_, a, b], _)| a != b)
            .collect_vec();
        let stimuli: indexmap::IndexSet<&str> = judgements
            .iter()
            .flat_map(|([_, a, b], _)| [*a, *b])
            .collect();
        let [low, high] = super::statistics::extremes(judgements.iter().map(|(_, value)| *value));
        // Any origin would do for an interval scale, but the search is surest from one a little beyond the data.
        let margin = (high - low) / 4.0;
        let apart = |value: f64| match (similarities, interval_scale) {
            (true, _) => high + margin - value,
            (false, true) => value - low + margin,
            (false, false) => value,
        };
        let empty = Matrix::zeros(stimuli.len(), stimuli.len());
        let mut tallies: indexmap::IndexMap<&str, [Matrix; 2]> = indexmap::IndexMap::new();
        for ([observer, a, b], value) in judgements {
            let [sums, counts] = tallies
                .entry(observer)
                .or_insert_with(|| [empty.clone(), empty.clone()]);
            let (a, b) = (stimuli.get_index_of(a)?, stimuli.get_index_of(b)?);
            for cell in [(a, b), (b, a)] {
                sums[cell] += apart(*value);
                counts[cell] += 1.0;
            }
        }
        let averaged = tallies
            .into_iter()
            .filter_map(|(observer, [sums, counts])| {
                let mut means = sums.component_div(&counts);
                let [least, most] = super::statistics::extremes(means.iter().copied());
                means.fill_diagonal(0.0);
                (least < most).then(|| (observer.to_owned(), means))
            });
        let (observers, dissimilarities): (Vec<_>, Vec<_>) = averaged.unzip();
        let stimuli = stimuli.into_iter().map(str::to_owned).collect_vec();
        (stimuli.len() > 2 && !observers.is_empty()).then_some(Self {
            stimuli,
            observers,
            dissimilarities,
            interval_scale,
        })
    }

    /// Each unordered pair of stimuli, once.
    pub fn pairs(&self) -> Vec<(usize, usize)> {
        (0..self.stimuli.len())
            .flat_map(|j| (0..j).map(move |i| (i, j)))
            .collect()
    }

    /// The root mean square of an observer's judgements.
    pub(super) fn magnitude(&self, observer: usize) -> f64 {
        let judged = self
            .pairs()
            .into_iter()
            .map(|pair| self.dissimilarities[observer][pair].powi(2));
        let magnitude = mean(&judged.filter(|square| !square.is_nan()).collect_vec()).sqrt();
        if magnitude > 0.0 { magnitude } else { 1.0 }
    }
}

/// Centres a column and scales it to a sum of squares of 1. Returns the sum of squares that it had.
fn standardise(column: &mut [f64]) -> f64 {
    let centre = mean(column);
    let squares: f64 = column.iter().map(|value| (value - centre).powi(2)).sum();
    column
        .iter_mut()
        .for_each(|value| *value = (*value - centre) / squares.sqrt().max(1e-150));
    squares
}

/// Weighted distances between the rows of `coordinates`.
pub(super) fn distances(coordinates: &Matrix, weights: &Matrix, observer: usize) -> Matrix {
    Matrix::from_fn(coordinates.nrows(), coordinates.nrows(), |i, j| {
        (0..coordinates.ncols())
            .map(|k| weights[(observer, k)] * (coordinates[(i, k)] - coordinates[(j, k)]).powi(2))
            .sum::<f64>()
            .sqrt()
    })
}

impl Space {
    pub(super) fn rows_of(&self, names: &[String]) -> Result<Vec<usize>> {
        let row = |name: &String| self.stimuli.iter().position(|known| known == name);
        let missing = |name| {
            Fault::new(
                format!("the space has no stimulus `{name}`"),
                format!(
                    "use the same names in both; it has {}",
                    self.stimuli.join(", ")
                ),
            )
        };
        names
            .iter()
            .map(|name| Ok(row(name).ok_or_else(|| missing(name))?))
            .collect()
    }

    /// Adds a physical measure, one value a stimulus, scaled like the other dimensions.
    pub fn append(&mut self, name: &str, values: &[f64]) {
        let last = self.dimensions.len();
        self.coordinates.resize_horizontally_mut(last + 1, 0.0);
        let column = &mut self.coordinates.as_mut_slice()[last * values.len()..];
        column.copy_from_slice(values);
        standardise(column);
        self.dimensions.push(name.into());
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
        let (size, dimensions) = self.coordinates.shape();
        for (k, column) in self.coordinates.as_mut_slice().chunks_mut(size).enumerate() {
            self.weights.column_mut(k).scale_mut(standardise(column));
            if column
                .iter()
                .max_by(|a, b| a.abs().total_cmp(&b.abs()))
                .is_some_and(|farthest| *farthest < 0.0)
            {
                column.iter_mut().for_each(|value| *value = -*value);
            }
        }
        let totals = self.weights.row_sum();
        self.reorder(
            &(0..dimensions)
                .sorted_by(|&a, &b| totals[b].total_cmp(&totals[a]))
                .collect_vec(),
        );

        let judged: usize = data
            .dissimilarities
            .iter()
            .map(|matrix| (matrix.iter().filter(|value| !value.is_nan()).count() - size) / 2)
            .sum();
        let missing = data.observers.len() * size * (size - 1) / 2 - judged;
        if missing > 0 {
            self.warnings.push(format!(
                "Missing pairs: {missing}. They do not count towards the fit."
            ));
        }
        if judged < 2 * dimensions * (size + data.observers.len() - 2) {
            self.warnings.push(
                "There are too few judgements for so many dimensions: under two a parameter."
                    .into(),
            );
        }
        if self.weights.min() <= 1e-7 * self.weights.max() {
            self.warnings.push("A weight is at its bound of 0.".into());
        }
        for (a, b) in (0..dimensions).flat_map(|b| (0..b).map(move |a| (a, b))) {
            let (first, second) = (self.weights.column(a), self.weights.column(b));
            if first.dot(&second) > 0.998 * first.norm() * second.norm() {
                self.warnings.push(format!(
                    "Observers weight dimensions {} and {} alike, so those axes are tied and can be rotated.",
                    a + 1,
                    b + 1
                ));
            }
        }
        self
    }

    fn reorder(&mut self, order: &[usize]) {
        self.coordinates = self.coordinates.select_columns(order);
        self.weights = self.weights.select_columns(order);
    }

    /// Reorders and flips dimensions to match the columns of `reference`, which has the same shape.
    pub fn aligned_to(mut self, reference: &Matrix) -> Self {
        let dimensions = reference.ncols();
        let agreement = Matrix::from_fn(dimensions, dimensions, |ours, theirs| {
            line(
                self.coordinates.column(ours).as_slice(),
                reference.column(theirs).as_slice(),
            )
            .r
        });
        let score = |order: &Vec<usize>| {
            order
                .iter()
                .enumerate()
                .map(|(theirs, &ours)| agreement[(ours, theirs)].abs())
                .sum::<f64>()
        };
        let order = (0..dimensions)
            .permutations(dimensions)
            .max_by(|a, b| score(a).total_cmp(&score(b)))
            .unwrap_or_default();
        self.reorder(&order);
        for (theirs, &ours) in order.iter().enumerate() {
            self.coordinates
                .column_mut(theirs)
                .scale_mut(1f64.copysign(agreement[(ours, theirs)]));
        }
        self
    }
}
