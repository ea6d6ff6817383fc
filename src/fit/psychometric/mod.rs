//! Psychometric functions: P = guess + (1 - guess - lapse) F((x - m) / s), by maximum likelihood.

mod problem;
mod profile;

use super::bootstrap::{Generator, binomial};
use super::optimise::best;
use super::statistics::{normal_cdf, normal_density, z_score};
use itertools::{Itertools, iproduct};
use problem::{Parameters, Problem};
use profile::Profile;

/// The shape F.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Sigmoid {
    /// The cumulative normal.
    Normal,
    /// The logistic.
    Logistic,
    /// 1 - exp(-exp z).
    Gumbel,
    /// The Gumbel on the log of the level.
    Weibull,
}

/// The trials at one level.
#[derive(Clone, Copy, Debug)]
pub struct Point {
    /// The stimulus level.
    pub level: f64,
    /// Right answers, or "yes" answers.
    pub successes: f64,
    /// Trials.
    pub trials: f64,
}

/// What to fit.
#[derive(Clone, Copy, Debug)]
pub struct Model {
    /// The shape.
    pub sigmoid: Sigmoid,
    /// Whether x is the level's natural log. A Weibull's always is. Levels must then be above 0.
    pub log_axis: bool,
    /// The lower asymptote; `None` estimates it.
    pub guess: Option<f64>,
    /// One less the upper asymptote; `None` estimates it between 0 and 0.1.
    pub lapse: Option<f64>,
}

/// A fitted function.
#[derive(Clone, Debug)]
pub struct Psychometric {
    /// What was fitted.
    pub model: Model,
    /// The level at which F is one half; NaN when the data do not determine it.
    pub threshold: f64,
    /// The location m, on the axis x.
    pub location: f64,
    /// The spread s, on the axis x. It is negative where performance falls as the level rises.
    pub spread: f64,
    /// The lower asymptote.
    pub guess: f64,
    /// One less the upper asymptote.
    pub lapse: f64,
    /// The sum of n ln p, without binomial coefficients.
    pub log_likelihood: f64,
    /// Twice the log-likelihood ratio against the saturated model.
    pub deviance: f64,
    /// Levels less free parameters.
    pub df: i64,
    /// Reasons for doubt.
    pub warnings: Vec<String>,
}

/// F and its derivative at some z.
struct Rise {
    value: f64,
    slope: f64,
}

impl Sigmoid {
    fn at(self, z: f64) -> Rise {
        match self {
            Self::Normal => Rise {
                value: normal_cdf(z),
                slope: normal_density(z),
            },
            Self::Logistic => {
                let value = 1.0 / (1.0 + (-z).exp());
                Rise {
                    value,
                    slope: value * (1.0 - value),
                }
            }
            Self::Gumbel | Self::Weibull => {
                let rate = z.min(6.0).exp();
                let survival = (-rate).exp();
                Rise {
                    value: 1.0 - survival,
                    slope: rate * survival,
                }
            }
        }
    }

    /// F at the location m: one half, or 63% for a Gumbel or a Weibull.
    pub fn at_location(self) -> f64 {
        self.at(0.0).value
    }

    /// The z at which F reaches a share.
    fn quantile(self, share: f64) -> f64 {
        match self {
            Self::Normal => z_score(share),
            Self::Logistic => (share / (1.0 - share)).ln(),
            Self::Gumbel | Self::Weibull => (-(1.0 - share).ln()).ln(),
        }
    }
}

impl Point {
    fn failures(&self) -> f64 {
        self.trials - self.successes
    }
}

impl Model {
    /// Whether x is the log of the level.
    pub fn logarithmic(self) -> bool {
        self.log_axis || self.sigmoid == Sigmoid::Weibull
    }

    /// Where a level lies on the axis x.
    fn position(self, level: f64) -> f64 {
        if self.logarithmic() {
            level.ln()
        } else {
            level
        }
    }

    /// The inverse of [`Self::position`].
    fn level(self, position: f64) -> f64 {
        if self.logarithmic() {
            position.exp()
        } else {
            position
        }
    }

    /// Fits the points.
    pub fn fit(self, points: &[Point]) -> Psychometric {
        let problem = Problem::new(self, points);

        let locations = [-0.7, -0.3, 0.0, 0.3, 0.7];
        let slopes = [2.0, 8.0, 25.0, -3.0];
        let lapses = [0.001, 0.05];
        let starts =
            iproduct!(locations, slopes, lapses).map(|(location, slope, lapse)| Parameters {
                intercept: -location * slope,
                slope,
                lapse,
                guess: 0.2,
            });

        let found = best(starts.map(|start| problem.search(start, 1e-10)));
        let mut fit = problem.finish(&found);

        // One stray answer at the ceiling, or at chance, would put the threshold on the wrong side of the levels.
        if fit.threshold.is_finite() && problem.falls_by_chance(&fit) {
            fit.threshold = f64::NAN;
            fit.warnings = vec!["Performance does not change reliably over these levels, so the threshold has no estimate.".into()];
        }
        fit
    }
}

impl Psychometric {
    /// The probability of a success at this level.
    pub fn probability(&self, level: f64) -> f64 {
        let z = (self.model.position(level) - self.location) / self.spread;
        self.guess + (1.0 - self.guess - self.lapse) * self.model.sigmoid.at(z).value
    }

    /// The 95% profile-likelihood interval of the level at which F reaches `share`. An end is NaN
    /// if the data do not bound it within twice the range of their levels.
    pub fn interval(&self, points: &[Point], share: f64) -> [f64; 2] {
        if !self.threshold.is_finite() {
            return [f64::NAN; 2];
        }

        let profile = Profile::new(self, points, share);
        [profile.end(-1.0), profile.end(1.0)]
    }

    /// Fits data drawn from this function at the same levels: one step of a parametric bootstrap.
    pub fn refit_simulated(&self, points: &[Point], generator: &mut Generator) -> Self {
        let drawn = points
            .iter()
            .map(|point| Point {
                successes: binomial(point.trials, self.probability(point.level), generator),
                ..*point
            })
            .collect_vec();
        let problem = Problem::new(self.model, &drawn);

        let slope = (problem.half_range / self.spread).clamp(-25.0, 25.0);
        let start = Parameters {
            intercept: slope * (problem.centre - self.location) / problem.half_range,
            slope,
            lapse: self.lapse,
            guess: self.guess,
        };
        problem.finish(&problem.search(start.with_nan_as_zero(), 1e-5))
    }
}
