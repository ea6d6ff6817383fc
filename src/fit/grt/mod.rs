//! General recognition theory on a 2 x 2 set, listed as a1b1, a1b2, a2b1, a2b2.
//!
//! Percepts are bivariate normal with unit variances, and level 2 is answered where a coordinate is
//! positive.
//!
//! The search runs over the means on a, the means on b, and then the correlations' inverse
//! hyperbolic tangents.

mod percept;

use super::independent::level;
use super::optimise::{Bounds, Minimum, Partial, best, newton};
use super::statistics::{count_log, z_score};
use super::{Confusion, Goodness, Matrix};
use itertools::{Itertools, iproduct};
use percept::Percept;

const LARGEST_MEAN: f64 = 5.0;
const LARGEST_CORRELATION: f64 = 0.999;

/// How the four percepts' correlations are tied.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Correlation {
    /// All are zero: perceptual independence.
    Zero,
    /// One is shared by all.
    Common,
    /// Each has its own.
    Free,
}

/// One of the twelve variants.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Variant {
    /// For components a and b: whether its mean depends on its own level alone.
    pub separable: [bool; 2],
    /// How the correlations are tied.
    pub correlation: Correlation,
}

/// A fitted variant.
#[derive(Clone, Debug)]
pub struct Grt {
    /// Which variant this is.
    pub variant: Variant,
    /// Each stimulus's mean on a, mean on b, and correlation.
    pub percepts: [[f64; 3]; 4],
    /// The model's P(response | stimulus).
    pub predicted: Matrix,
    /// How well it fits.
    pub goodness: Goodness,
    /// Reasons for doubt.
    pub warnings: Vec<String>,
    parameters: Vec<f64>,
}

/// Where a stimulus's percept lies among the parameters.
struct Indices {
    mean_a: usize,
    mean_b: usize,
    /// Past the end when the correlations are zero.
    correlation: usize,
}

impl Variant {
    /// All twelve.
    pub fn all() -> impl Iterator<Item = Self> {
        let correlations = [Correlation::Zero, Correlation::Common, Correlation::Free];
        iproduct!([true, false], [true, false], correlations).map(|(a, b, correlation)| Self {
            separable: [a, b],
            correlation,
        })
    }

    fn means_on(self, component: usize) -> usize {
        if self.separable[component] { 2 } else { 4 }
    }

    fn mean_count(self) -> usize {
        self.means_on(0) + self.means_on(1)
    }

    fn parameter_count(self) -> usize {
        let correlations = match self.correlation {
            Correlation::Zero => 0,
            Correlation::Common => 1,
            Correlation::Free => 4,
        };
        self.mean_count() + correlations
    }

    fn indices(self, stimulus: usize) -> Indices {
        let own_mean = |component: usize| {
            if self.separable[component] {
                level(stimulus, component)
            } else {
                stimulus
            }
        };
        let own_correlation = match self.correlation {
            Correlation::Zero | Correlation::Common => 0,
            Correlation::Free => stimulus,
        };

        Indices {
            mean_a: own_mean(0),
            mean_b: self.means_on(0) + own_mean(1),
            correlation: self.mean_count() + own_correlation,
        }
    }

    fn percept(self, parameters: &[f64], stimulus: usize) -> Percept {
        let index = self.indices(stimulus);
        Percept {
            mean_a: parameters[index.mean_a],
            mean_b: parameters[index.mean_b],
            correlation: parameters.get(index.correlation).map_or(0.0, |z| z.tanh()),
        }
    }

    fn bounds(self) -> Vec<Bounds> {
        let mean = Bounds::plus_or_minus(LARGEST_MEAN);
        let correlation = Bounds::plus_or_minus(LARGEST_CORRELATION.atanh());

        let mut bounds = vec![correlation; self.parameter_count()];
        bounds[..self.mean_count()].fill(mean);
        bounds
    }
}

/// Fits one variant to a 4 x 4 table by maximum likelihood.
///
/// # Panics
/// If the table is smaller.
pub fn fit(table: &Confusion, variant: Variant) -> Grt {
    let means = marginal_means(&table.counts, variant);
    let correlations: &[f64] = match variant.correlation {
        Correlation::Zero => &[0.0],
        Correlation::Common | Correlation::Free => &[0.0, 0.6, -0.6],
    };

    let found = best(correlations.iter().map(|&correlation| {
        let mut start = vec![correlation; variant.parameter_count()];
        start[..means.len()].copy_from_slice(&means);
        search(&table.counts, variant, &start)
    }));
    finish(table, variant, found.at)
}

impl Grt {
    /// Fits the same variant to a similar table, starting from this fit.
    pub fn refit(&self, table: &Confusion) -> Self {
        // Starting on a plateau by a bound would leave the search there.
        let start = self
            .parameters
            .iter()
            .map(|value| value.clamp(-2.5, 2.5))
            .collect_vec();

        let found = search(&table.counts, self.variant, &start);
        finish(table, self.variant, found.at)
    }
}

/// A start for each mean, from how often its stimuli got each level of its component.
fn marginal_means(counts: &Matrix, variant: Variant) -> Vec<f64> {
    // Half a trial at each level keeps the z-scores finite.
    let mut tallies = vec![[0.5; 2]; variant.mean_count()];
    for (stimulus, response) in iproduct!(0..4, 0..4) {
        let index = variant.indices(stimulus);
        let count = counts[(stimulus, response)];
        tallies[index.mean_a][level(response, 0)] += count;
        tallies[index.mean_b][level(response, 1)] += count;
    }

    tallies
        .iter()
        .map(|[low, high]| z_score(high / (low + high)))
        .collect()
}

fn search(counts: &Matrix, variant: Variant, start: &[f64]) -> Minimum {
    let partials_used = match variant.correlation {
        Correlation::Zero => 2,
        Correlation::Common | Correlation::Free => 3,
    };

    newton(start, &variant.bounds(), 2e-7, |parameters, curvature| {
        let mut loss = 0.0;
        for stimulus in 0..4 {
            let index = variant.indices(stimulus);
            let percept = variant.percept(parameters, stimulus);
            let slopes = percept.slopes();
            let trials = counts.row(stimulus).sum();

            for (response, p) in percept.probabilities().into_iter().enumerate() {
                let count = counts[(stimulus, response)];
                let partials = [
                    Partial::by(index.mean_a, slopes[response].by_mean_a),
                    Partial::by(index.mean_b, slopes[response].by_mean_b),
                    Partial::by(index.correlation, slopes[response].by_correlation),
                ];
                curvature.add(-count / p, trials / p, &partials[..partials_used]);
                loss -= count_log(count, p);
            }
        }
        loss
    })
}

fn finish(table: &Confusion, variant: Variant, parameters: Vec<f64>) -> Grt {
    let percepts: [Percept; 4] =
        std::array::from_fn(|stimulus| variant.percept(&parameters, stimulus));
    let probabilities = percepts.map(Percept::probabilities);
    let predicted = Matrix::from_row_slice(4, 4, probabilities.as_flattened());

    Grt {
        variant,
        percepts: percepts.map(|each| [each.mean_a, each.mean_b, each.correlation]),
        goodness: table.goodness(&predicted, variant.parameter_count()),
        warnings: warnings(table, variant, &percepts, &predicted),
        predicted,
        parameters,
    }
}

/// The likelihood flattens so fast that a search stops short of a bound that it is heading for, so
/// being near one counts.
fn warnings(
    table: &Confusion,
    variant: Variant,
    percepts: &[Percept],
    predicted: &Matrix,
) -> Vec<String> {
    let mut warnings = table.warnings();

    let far_out = |each: &Percept| each.mean_a.abs().max(each.mean_b.abs()) > LARGEST_MEAN - 0.5;
    if percepts.iter().any(far_out) {
        warnings
            .push("A mean runs to its bound of 5: that component was never misreported.".into());
    }

    let near_bound = percepts.iter().any(|each| each.correlation.abs() > 0.99);
    let empties_a_cell =
        variant.correlation == Correlation::Free && predicted.iter().any(|&p| p < 1e-6);
    if near_bound || empties_a_cell {
        warnings
            .push("A correlation runs to its bound of 0.999, and is not well estimated.".into());
    }
    warnings
}
