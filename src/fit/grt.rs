//! General recognition theory on a 2 x 2 set, listed as a1b1, a1b2, a2b1, a2b2.
//!
//! Percepts are bivariate normal with unit variances, and level 2 is answered where a coordinate is positive.

use super::independent::level;
use super::optimise::{Minimum, best, newton};
use super::statistics::{count_log, normal_cdf, normal_density, z_score};
use super::{Confusion, Goodness, Matrix};
use itertools::{Itertools, iproduct};
use std::f64::consts::TAU;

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

impl Variant {
    /// All twelve.
    pub fn all() -> impl Iterator<Item = Self> {
        iproduct!(
            [true, false],
            [true, false],
            [Correlation::Zero, Correlation::Common, Correlation::Free]
        )
        .map(|(a, b, correlation)| Self {
            separable: [a, b],
            correlation,
        })
    }

    fn means(self) -> usize {
        self.separable
            .iter()
            .map(|&separable| if separable { 2 } else { 4 })
            .sum()
    }

    fn size(self) -> usize {
        self.means() + [0, 1, 4][self.correlation as usize]
    }

    /// Which parameters are a stimulus's two means and its correlation.
    fn indices(self, stimulus: usize) -> [usize; 3] {
        let own = |component: usize| {
            if self.separable[component] {
                level(stimulus, component)
            } else {
                stimulus
            }
        };
        let correlation = if self.correlation == Correlation::Free {
            stimulus
        } else {
            0
        };
        [
            own(0),
            if self.separable[0] { 2 } else { 4 } + own(1),
            self.means() + correlation,
        ]
    }

    /// Correlations are searched as their inverse hyperbolic tangents.
    fn percept(self, parameters: &[f64], stimulus: usize) -> [f64; 3] {
        let [a, b, correlation] = self.indices(stimulus);
        [
            parameters[a],
            parameters[b],
            parameters.get(correlation).map_or(0.0, |z| z.tanh()),
        ]
    }
}

/// The positive half of the 12-point Gauss-Legendre rule, as (node, weight).
const GAUSS_LEGENDRE: [(f64, f64); 6] = [
    (0.125_233_408_511_468_9, 0.249_147_045_813_402_8),
    (0.367_831_498_998_180_2, 0.233_492_536_538_354_8),
    (0.587_317_954_286_617_5, 0.203_167_426_723_065_9),
    (0.769_902_674_194_304_7, 0.160_078_328_543_346_2),
    (0.904_117_256_370_474_9, 0.106_939_325_995_318_4),
    (0.981_560_634_246_719_2, 0.047_175_336_386_511_8),
];

/// P(both positive) less the product of the two margins: the density's integral over the correlation
/// (Plackett 1954). With r = (1 - t^2) / (1 + t^2), panels halve towards the sharp end at t = 0.
fn dependence(a: f64, b: f64, correlation: f64) -> f64 {
    let b = b * correlation.signum();
    let end = ((1.0 - correlation.abs()) / (1.0 + correlation.abs())).sqrt();
    let (apart, together) = ((a - b).powi(2) / 8.0, (a + b).powi(2) / 8.0);
    let density =
        |t: f64| (-(1.0 + t * t) * (apart / (t * t) + together)).exp() * 2.0 / (1.0 + t * t);
    let (mut sum, mut high) = (0.0, 1.0);
    while high > end {
        let low = end.max(high / 3.0);
        let (centre, half) = ((high + low) / 2.0, (high - low) / 2.0);
        sum += half
            * GAUSS_LEGENDRE
                .iter()
                .map(|(x, w)| w * (density(centre - half * x) + density(centre + half * x)))
                .sum::<f64>();
        high = low;
    }
    correlation.signum() * sum / TAU
}

fn response_probabilities([a, b, correlation]: [f64; 3]) -> [f64; 4] {
    let (high_a, high_b, extra) = (normal_cdf(a), normal_cdf(b), dependence(a, b, correlation));
    let (low_a, low_b) = (1.0 - high_a, 1.0 - high_b);
    [
        low_a * low_b + extra,
        low_a * high_b - extra,
        high_a * low_b - extra,
        high_a * high_b + extra,
    ]
    .map(|p| p.max(1e-14))
}

fn search(counts: &Matrix, variant: Variant, start: &[f64]) -> Minimum {
    let limit = |index| {
        if index < variant.means() {
            LARGEST_MEAN
        } else {
            LARGEST_CORRELATION.atanh()
        }
    };
    let bounds = (0..variant.size())
        .map(|index| [-limit(index), limit(index)])
        .collect_vec();
    let used = if variant.correlation == Correlation::Zero {
        2
    } else {
        3
    };
    newton(start, &bounds, 2e-7, |parameters, curvature| {
        let mut loss = 0.0;
        for stimulus in 0..4 {
            let [a, b, r] = variant.percept(parameters, stimulus);
            let [index_a, index_b, index_r] = variant.indices(stimulus);
            let root = (1.0 - r * r).sqrt();
            let (edge_a, edge_b) = (normal_density(a), normal_density(b));
            let (b_given_a, a_given_b) = (
                normal_cdf((b - r * a) / root),
                normal_cdf((a - r * b) / root),
            );
            let corner = edge_a * normal_density((b - r * a) / root) * root;
            let total = counts.row(stimulus).sum();
            for (response, p) in response_probabilities([a, b, r]).into_iter().enumerate() {
                let side = |component, share: f64| {
                    if level(response, component) == 1 {
                        (1.0, share)
                    } else {
                        (-1.0, 1.0 - share)
                    }
                };
                let ((sign_a, share_a), (sign_b, share_b)) =
                    (side(0, a_given_b), side(1, b_given_a));
                let partials = [
                    (index_a, sign_a * edge_a * share_b),
                    (index_b, sign_b * edge_b * share_a),
                    (index_r, sign_a * sign_b * corner),
                ];
                let count = counts[(stimulus, response)];
                curvature.add(-count / p, total / p, &partials[..used]);
                loss -= count_log(count, p);
            }
        }
        loss
    })
}

fn finish(table: &Confusion, variant: Variant, parameters: Vec<f64>) -> Grt {
    let percepts: [[f64; 3]; 4] =
        std::array::from_fn(|stimulus| variant.percept(&parameters, stimulus));
    let predicted =
        Matrix::from_row_slice(4, 4, percepts.map(response_probabilities).as_flattened());
    let mut warnings = table.warnings();
    // The likelihood flattens so fast that a search stops short of a bound that it is heading for.
    if percepts
        .iter()
        .any(|[a, b, _]| a.abs().max(b.abs()) > LARGEST_MEAN - 0.5)
    {
        warnings
            .push("A mean runs to its bound of 5: that component was never misreported.".into());
    }
    let empty_cell =
        |stimulus: usize| (0..4).any(|response| predicted[(stimulus, response)] < 1e-6);
    if (0..4).any(|i| {
        percepts[i][2].abs() > 0.99 || (variant.correlation == Correlation::Free && empty_cell(i))
    }) {
        warnings
            .push("A correlation runs to its bound of 0.999, and is not well estimated.".into());
    }
    Grt {
        variant,
        percepts,
        goodness: table.goodness(&predicted, variant.size()),
        predicted,
        warnings,
        parameters,
    }
}

/// Fits one variant to a 4 x 4 table by maximum likelihood.
///
/// # Panics
/// If the table is smaller.
pub fn fit(table: &Confusion, variant: Variant) -> Grt {
    let mut tallies = vec![[0.5; 2]; variant.means()];
    for (stimulus, response, component) in iproduct!(0..4, 0..4, 0..2) {
        tallies[variant.indices(stimulus)[component]][level(response, component)] +=
            table.counts[(stimulus, response)];
    }
    let correlations: &[f64] = if variant.correlation == Correlation::Zero {
        &[0.0]
    } else {
        &[0.0, 0.6, -0.6]
    };
    let from = |&correlation: &f64| {
        let means = tallies
            .iter()
            .map(|[low, high]| z_score(high / (low + high)));
        search(
            &table.counts,
            variant,
            &means
                .pad_using(variant.size(), |_| correlation)
                .collect_vec(),
        )
    };
    finish(table, variant, best(correlations.iter().map(from)).at)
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
        finish(
            table,
            self.variant,
            search(&table.counts, self.variant, &start).at,
        )
    }
}
