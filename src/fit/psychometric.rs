//! Psychometric functions: P = guess + (1 - guess - lapse) F((x - m) / s), by maximum likelihood.

use super::bootstrap::{Generator, binomial};
use super::optimise::{Minimum, best, newton};
use super::statistics::{count_log, extremes, normal_cdf, normal_density, z_score};
use itertools::{Itertools, iproduct};

const LARGEST_LAPSE: f64 = 0.1;

/// The shape F.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, serde::Serialize)]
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

impl Sigmoid {
    fn value_and_slope(self, z: f64) -> (f64, f64) {
        match self {
            Self::Normal => (normal_cdf(z), normal_density(z)),
            Self::Logistic => {
                let value = 1.0 / (1.0 + (-z).exp());
                (value, value * (1.0 - value))
            }
            Self::Gumbel | Self::Weibull => {
                let rate = z.min(6.0).exp();
                let survival = (-rate).exp();
                (1.0 - survival, rate * survival)
            }
        }
    }

    /// F at the location m: one half, or 63% for a Gumbel or a Weibull.
    pub fn at_location(self) -> f64 {
        self.value_and_slope(0.0).0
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

/// The data on an axis that runs from -1 to 1, where z = intercept + slope x.
struct Problem<'a> {
    model: Model,
    points: &'a [Point],
    positions: Vec<f64>,
    centre: f64,
    half_range: f64,
    /// The bounds of the intercept and of the slope.
    limits: [[f64; 2]; 2],
}

impl<'a> Problem<'a> {
    const STEEPEST: f64 = 500.0;

    fn new(model: Model, points: &'a [Point]) -> Self {
        let [low, high] = extremes(points.iter().map(|point| model.position(point.level)));
        let (centre, half_range) = ((low + high) / 2.0, ((high - low) / 2.0).max(1e-12));
        let positions = points
            .iter()
            .map(|point| (model.position(point.level) - centre) / half_range)
            .collect();
        Self {
            model,
            points,
            positions,
            centre,
            half_range,
            limits: [[-1e3, 1e3], [-Self::STEEPEST, Self::STEEPEST]],
        }
    }

    fn search(&self, start: [f64; 4], tolerance: f64) -> Minimum {
        let range = |fixed: Option<f64>, most| fixed.map_or([0.0, most], |value| [value; 2]);
        let bounds = [
            self.limits[0],
            self.limits[1],
            range(self.model.lapse, LARGEST_LAPSE),
            range(self.model.guess, 0.75),
        ];
        newton(&start, &bounds, tolerance, |parameters, curvature| {
            let (lapse, guess) = (parameters[2], parameters[3]);
            let point_loss = |(point, x): (&Point, &f64)| {
                let (value, slope) = self
                    .model
                    .sigmoid
                    .value_and_slope(parameters[0] + parameters[1] * x);
                let span = 1.0 - guess - lapse;
                let p = (guess + span * value).clamp(1e-15, 1.0 - 1e-15);
                let (variance, partials) = (
                    p * (1.0 - p),
                    [
                        (0, span * slope),
                        (1, span * slope * x),
                        (2, -value),
                        (3, 1.0 - value),
                    ],
                );
                let failures = point.trials - point.successes;
                // Half observed, half expected: the expected alone is huge at an asymptote that nothing contradicts.
                let information = (point.successes / (p * p)
                    + failures / (1.0 - p).powi(2)
                    + point.trials / variance.max(1e-3))
                    / 2.0;
                curvature.add(
                    (p * point.trials - point.successes) / variance,
                    information,
                    &partials,
                );
                -count_log(point.successes, p) - count_log(failures, 1.0 - p)
            };
            self.points
                .iter()
                .zip(&self.positions)
                .map(point_loss)
                .sum()
        })
    }

    fn finish(&self, found: &Minimum) -> Psychometric {
        let (model, [intercept, slope, lapse, guess]) =
            (self.model, [0, 1, 2, 3].map(|index| found.at[index]));
        let spread = self.half_range / slope;
        let location = self.centre - intercept * spread;
        let halfway = location + model.sigmoid.quantile(0.5) * spread;
        let saturated = |point: &Point| {
            [point.successes, point.trials - point.successes]
                .map(|n| count_log(n, n / point.trials))
                .iter()
                .sum::<f64>()
        };
        let values = self
            .positions
            .iter()
            .map(|x| model.sigmoid.value_and_slope(intercept + slope * x).0)
            .collect_vec();
        let [lowest, highest] = extremes(values.iter().copied());
        let df = self.points.len() as i64
            - 2
            - i64::from(model.guess.is_none())
            - i64::from(model.lapse.is_none());
        let determined = highest - lowest > 0.02;
        let doubts = [
            (
                !determined,
                "Performance does not change over these levels, so the threshold has no finite estimate.",
            ),
            (
                determined && (halfway - self.centre).abs() > self.half_range,
                "The threshold lies outside the levels tested.",
            ),
            (
                determined
                    && values
                        .iter()
                        .filter(|value| (0.01..0.99).contains(*value))
                        .count()
                        < 2,
                "Fewer than two levels lie on the rise, so the slope has no finite estimate.",
            ),
            (
                determined && slope < 0.0,
                "Performance falls as the level rises.",
            ),
            (
                model.lapse.is_none() && lapse == 0.0,
                "The lapse rate is at its bound of 0.",
            ),
            (
                model.lapse.is_none() && lapse == LARGEST_LAPSE,
                "The lapse rate is at its bound of 0.1.",
            ),
            (
                model.guess.is_none() && (guess == 0.0 || guess == 0.75),
                "The guess rate is at a bound, 0 or 0.75.",
            ),
            (
                df < 0,
                "There are fewer levels than parameters, so the estimates are not unique.",
            ),
            (
                self.points.iter().map(|point| point.trials).sum::<f64>() < 30.0,
                "There are too few trials to trust the estimates: under 30.",
            ),
        ];
        Psychometric {
            model,
            threshold: if !determined {
                f64::NAN
            } else if model.logarithmic() {
                halfway.exp()
            } else {
                halfway
            },
            location,
            spread,
            guess,
            lapse,
            log_likelihood: -found.value,
            deviance: (2.0 * (self.points.iter().map(saturated).sum::<f64>() + found.value))
                .max(0.0),
            df,
            warnings: doubts
                .iter()
                .filter(|(applies, _)| *applies)
                .map(|(_, doubt)| (*doubt).into())
                .collect(),
        }
    }
}

impl Model {
    /// Whether x is the log of the level.
    pub fn logarithmic(self) -> bool {
        self.log_axis || self.sigmoid == Sigmoid::Weibull
    }

    fn position(self, level: f64) -> f64 {
        if self.logarithmic() {
            level.ln()
        } else {
            level
        }
    }

    /// Fits the points.
    pub fn fit(self, points: &[Point]) -> Psychometric {
        let problem = Problem::new(self, points);
        let starts = iproduct!(
            [-0.7, -0.3, 0.0, 0.3, 0.7],
            [2.0, 8.0, 25.0, -3.0],
            [0.001, 0.05]
        );
        problem.finish(&best(starts.map(|(at, slope, lapse)| {
            problem.search([-at * slope, slope, lapse, 0.2], 1e-10)
        })))
    }
}

impl Psychometric {
    /// The probability of a success at this level.
    pub fn probability(&self, level: f64) -> f64 {
        let z = (self.model.position(level) - self.location) / self.spread;
        self.guess + (1.0 - self.guess - self.lapse) * self.model.sigmoid.value_and_slope(z).0
    }

    /// The 95% profile-likelihood interval of the level at which F reaches `share`. An end is NaN if the
    /// data do not bound it within twice the range of their levels.
    pub fn interval(&self, points: &[Point], share: f64) -> [f64; 2] {
        const HALF_CHI_SQUARE_95: f64 = 1.920_729;
        let (whole, z, sign) = (
            Problem::new(self.model, points),
            self.model.sigmoid.quantile(share),
            self.spread.signum(),
        );
        let is_plausible = |position: f64| {
            let positions = whole.positions.iter().map(|x| x - position).collect();
            let slopes = extremes([0.0, sign * Problem::STEEPEST]);
            let pinned = Problem {
                positions,
                limits: [[z; 2], slopes],
                ..whole
            };
            let starts = [
                whole.half_range / self.spread,
                sign,
                4.0 * sign,
                20.0 * sign,
            ];
            starts.into_iter().any(|slope| {
                pinned
                    .search([z, slope, self.lapse, self.guess], 1e-6)
                    .value
                    < HALF_CHI_SQUARE_95 - self.log_likelihood
            })
        };
        let estimate = (self.location + z * self.spread - whole.centre) / whole.half_range;
        let end = |direction: f64| {
            let steps = (0..14).map(|step| estimate + direction * 0.02 * 1.5f64.powi(step));
            let (mut inside, mut outside) = std::iter::once(estimate)
                .chain(steps)
                .collect_vec()
                .windows(2)
                .map(|pair| (pair[0], pair[1]))
                .find(|&(_, next)| !is_plausible(next))?;
            for _ in 0..12 {
                let middle = (inside + outside) / 2.0;
                *if is_plausible(middle) {
                    &mut inside
                } else {
                    &mut outside
                } = middle;
            }
            let position = whole.centre + inside * whole.half_range;
            Some(if self.model.logarithmic() {
                position.exp()
            } else {
                position
            })
        };
        [-1.0, 1.0].map(|direction| {
            self.threshold
                .is_finite()
                .then(|| end(direction))
                .flatten()
                .unwrap_or(f64::NAN)
        })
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
        let start = [
            slope * (problem.centre - self.location) / problem.half_range,
            slope,
            self.lapse,
            self.guess,
        ];
        problem.finish(&problem.search(
            start.map(|value| if value.is_nan() { 0.0 } else { value }),
            1e-5,
        ))
    }
}
