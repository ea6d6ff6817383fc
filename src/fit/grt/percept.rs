//! One stimulus's bivariate normal percept, and its mass in each response's quadrant.

use crate::base::statistics::{normal_cdf, normal_density};
use crate::fit::independent::level;
use std::f64::consts::TAU;

/// The positive half of the 12-point Gauss-Legendre rule, as (node, weight).
const GAUSS_LEGENDRE: [(f64, f64); 6] = [
    (0.125_233_408_511_468_9, 0.249_147_045_813_402_8),
    (0.367_831_498_998_180_2, 0.233_492_536_538_354_8),
    (0.587_317_954_286_617_5, 0.203_167_426_723_065_9),
    (0.769_902_674_194_304_7, 0.160_078_328_543_346_2),
    (0.904_117_256_370_474_9, 0.106_939_325_995_318_4),
    (0.981_560_634_246_719_2, 0.047_175_336_386_511_8),
];

#[derive(Clone, Copy)]
pub struct Percept {
    pub mean_a: f64,
    pub mean_b: f64,
    pub correlation: f64,
}

/// The derivatives of one response's probability.
pub struct Slopes {
    pub by_mean_a: f64,
    pub by_mean_b: f64,
    /// By the correlation's inverse hyperbolic tangent.
    pub by_correlation: f64,
}

impl Percept {
    /// The probability of each response, kept above 0 so that it has a log.
    pub fn probabilities(self) -> [f64; 4] {
        let high_a = normal_cdf(self.mean_a);
        let high_b = normal_cdf(self.mean_b);
        let low_a = 1.0 - high_a;
        let low_b = 1.0 - high_b;
        let extra = self.dependence();

        [
            low_a * low_b + extra,
            low_a * high_b - extra,
            high_a * low_b - extra,
            high_a * high_b + extra,
        ]
        .map(|p| p.max(1e-14))
    }

    /// The derivatives of each response's probability.
    pub fn slopes(self) -> [Slopes; 4] {
        let Self {
            mean_a: a,
            mean_b: b,
            correlation: r,
        } = self;
        let root = (1.0 - r * r).sqrt();

        // The density on each decision bound, and the chance there of the other answer being 2.
        let edge_a = normal_density(a);
        let edge_b = normal_density(b);
        let b_given_a = normal_cdf((b - r * a) / root);
        let a_given_b = normal_cdf((a - r * b) / root);
        let corner = edge_a * normal_density((b - r * a) / root) * root;

        std::array::from_fn(|response| {
            let side_a = Side::new(level(response, 0), a_given_b);
            let side_b = Side::new(level(response, 1), b_given_a);
            Slopes {
                by_mean_a: side_a.sign * edge_a * side_b.share,
                by_mean_b: side_b.sign * edge_b * side_a.share,
                by_correlation: side_a.sign * side_b.sign * corner,
            }
        })
    }

    /// P(both positive) less the product of the two margins: the density's integral over the
    /// correlation (Plackett 1954). With r = (1 - t^2) / (1 + t^2), panels shrink towards the sharp
    /// end at t = 0.
    fn dependence(self) -> f64 {
        let sign = self.correlation.signum();
        let strength = self.correlation.abs();
        let apart = (self.mean_a - self.mean_b * sign).powi(2) / 8.0;
        let together = (self.mean_a + self.mean_b * sign).powi(2) / 8.0;
        let density =
            |t: f64| (-(1.0 + t * t) * (apart / (t * t) + together)).exp() * 2.0 / (1.0 + t * t);

        let end = ((1.0 - strength) / (1.0 + strength)).sqrt();
        let mut sum = 0.0;
        let mut high = 1.0;
        while high > end {
            let low = end.max(high / 3.0);
            sum += integral(density, low, high);
            high = low;
        }
        sign * sum / TAU
    }
}

/// The side of one component's decision bound that a response lies on.
struct Side {
    sign: f64,
    /// Its share of the density along the other component's bound.
    share: f64,
}

impl Side {
    fn new(level: usize, positive_share: f64) -> Self {
        if level == 1 {
            Self {
                sign: 1.0,
                share: positive_share,
            }
        } else {
            Self {
                sign: -1.0,
                share: 1.0 - positive_share,
            }
        }
    }
}

fn integral(function: impl Fn(f64) -> f64, low: f64, high: f64) -> f64 {
    let centre = (high + low) / 2.0;
    let half = (high - low) / 2.0;

    let mut sum = 0.0;
    for (node, weight) in GAUSS_LEGENDRE {
        sum += weight * (function(centre - half * node) + function(centre + half * node));
    }
    half * sum
}
