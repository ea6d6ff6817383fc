//! The search for a function's parameters, and what is said of the result.

use super::{Model, Point, Psychometric};
use crate::base::statistics::{count_log, extremes};
use crate::fit::optimise::{Bounds, Curvature, Minimum, Partial, newton};
use itertools::Itertools;

const LARGEST_LAPSE: f64 = 0.1;
const LARGEST_GUESS: f64 = 0.75;
const STEEPEST: f64 = 500.0;

/// What is searched. On a [`Problem`]'s axis, z = intercept + slope x.
#[derive(Clone, Copy)]
pub struct Parameters {
    pub intercept: f64,
    pub slope: f64,
    pub lapse: f64,
    pub guess: f64,
}

impl Parameters {
    // Each one's place in the minimiser's lists.
    const INTERCEPT: usize = 0;
    const SLOPE: usize = 1;
    const LAPSE: usize = 2;
    const GUESS: usize = 3;

    fn from_list(list: &[f64]) -> Self {
        Self {
            intercept: list[Self::INTERCEPT],
            slope: list[Self::SLOPE],
            lapse: list[Self::LAPSE],
            guess: list[Self::GUESS],
        }
    }

    fn to_list(self) -> [f64; 4] {
        [self.intercept, self.slope, self.lapse, self.guess]
    }

    pub fn with_nan_as_zero(self) -> Self {
        Self::from_list(&self.to_list().map(|x| if x.is_nan() { 0.0 } else { x }))
    }

    fn z(self, x: f64) -> f64 {
        self.intercept + self.slope * x
    }
}

/// The data on an axis that runs from -1 to 1.
pub struct Problem<'a> {
    model: Model,
    points: &'a [Point],
    /// Each point's place on that axis.
    positions: Vec<f64>,
    /// The middle of the levels, on the model's own axis.
    pub centre: f64,
    pub half_range: f64,
    intercepts: Bounds,
    slopes: Bounds,
}

impl<'a> Problem<'a> {
    pub fn new(model: Model, points: &'a [Point]) -> Self {
        let [low, high] = extremes(points.iter().map(|point| model.position(point.level)));
        let centre = (low + high) / 2.0;
        let half_range = ((high - low) / 2.0).max(1e-12);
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
            intercepts: Bounds::plus_or_minus(1e3),
            slopes: Bounds::plus_or_minus(STEEPEST),
        }
    }

    /// The same data, for functions that reach `z` at `position` and whose slope has this sign.
    /// The axis's origin moves there, so that the intercept is `z`.
    pub fn pinned(&self, position: f64, z: f64, sign: f64) -> Self {
        let [low, high] = extremes([0.0, sign * STEEPEST]);
        Self {
            positions: self.positions.iter().map(|x| x - position).collect(),
            intercepts: Bounds::fixed(z),
            slopes: Bounds::new(low, high),
            ..*self
        }
    }

    pub fn search(&self, start: Parameters, tolerance: f64) -> Minimum {
        let rate = |fixed: Option<f64>, largest| match fixed {
            Some(value) => Bounds::fixed(value),
            None => Bounds::new(0.0, largest),
        };
        let bounds = [
            self.intercepts,
            self.slopes,
            rate(self.model.lapse, LARGEST_LAPSE),
            rate(self.model.guess, LARGEST_GUESS),
        ];

        newton(&start.to_list(), &bounds, tolerance, |list, curvature| {
            let parameters = Parameters::from_list(list);
            let points = self.points.iter().zip(&self.positions);
            points
                .map(|(point, &x)| self.point_loss(parameters, point, x, curvature))
                .sum()
        })
    }

    /// Minus one point's log-likelihood. Also adds its term to `curvature`.
    #[inline]
    fn point_loss(&self, at: Parameters, point: &Point, x: f64, curvature: &mut Curvature) -> f64 {
        let rise = self.model.sigmoid.at(at.z(x));
        let span = 1.0 - at.guess - at.lapse;
        let p = (at.guess + span * rise.value).clamp(1e-15, 1.0 - 1e-15);
        let partials = [
            Partial::by(Parameters::INTERCEPT, span * rise.slope),
            Partial::by(Parameters::SLOPE, span * rise.slope * x),
            Partial::by(Parameters::LAPSE, -rise.value),
            Partial::by(Parameters::GUESS, 1.0 - rise.value),
        ];

        let variance = p * (1.0 - p);
        let by_p = (p * point.trials - point.successes) / variance;

        // The expected information alone is huge at an asymptote that nothing contradicts.
        let observed = point.successes / (p * p) + point.failures() / (1.0 - p).powi(2);
        let expected = point.trials / variance.max(1e-3);
        curvature.add(by_p, (observed + expected) / 2.0, &partials);

        -count_log(point.successes, p) - count_log(point.failures(), 1.0 - p)
    }

    pub fn finish(&self, found: &Minimum) -> Psychometric {
        let model = self.model;
        let at = Parameters::from_list(&found.at);
        let spread = self.half_range / at.slope;
        let location = self.centre - at.intercept * spread;

        let heights = self
            .positions
            .iter()
            .map(|&x| model.sigmoid.at(at.z(x)).value)
            .collect_vec();
        let [lowest, highest] = extremes(heights.iter().copied());

        let mut warnings = Vec::new();
        let mut threshold = f64::NAN;
        if highest - lowest > 0.02 {
            let halfway = location + model.sigmoid.quantile(0.5) * spread;
            threshold = model.level(halfway);
            self.warn_of_rise(halfway, at.slope, &heights, &mut warnings);
        } else {
            warnings.push(
                "Performance does not change over these levels, so the threshold has no finite \
                 estimate.",
            );
        }
        self.warn_of_bounds(at, &mut warnings);
        self.warn_of_few_data(&mut warnings);

        let saturated: f64 = self.points.iter().map(saturated_log_likelihood).sum();
        Psychometric {
            model,
            threshold,
            location,
            spread,
            guess: at.guess,
            lapse: at.lapse,
            log_likelihood: -found.value,
            deviance: (2.0 * (saturated + found.value)).max(0.0),
            df: self.df(),
            warnings: warnings.into_iter().map(str::to_owned).collect(),
        }
    }

    /// Whether a fit falls, and by no more than chance would give at the 5% level.
    pub fn falls_by_chance(&self, fit: &Psychometric) -> bool {
        let pooled = Point {
            level: self.centre,
            successes: self.points.iter().map(|point| point.successes).sum(),
            trials: self.points.iter().map(|point| point.trials).sum(),
        };
        fit.spread < 0.0 && 2.0 * (fit.log_likelihood - saturated_log_likelihood(&pooled)) < 3.84
    }

    fn df(&self) -> i64 {
        let free_guess = i64::from(self.model.guess.is_none());
        let free_lapse = i64::from(self.model.lapse.is_none());
        self.points.len() as i64 - 2 - free_guess - free_lapse
    }

    /// `heights` are those of F at the points.
    fn warn_of_rise(&self, halfway: f64, slope: f64, heights: &[f64], warnings: &mut Vec<&str>) {
        if (halfway - self.centre).abs() > self.half_range {
            warnings.push("The threshold lies outside the levels tested.");
        }

        let on_the_rise = heights.iter().filter(|&f| (0.01..0.99).contains(f));
        if on_the_rise.count() < 2 {
            warnings.push(
                "Fewer than two levels lie on the rise, so the slope has no finite estimate.",
            );
        }

        if slope < 0.0 {
            warnings.push("Performance falls as the level rises.");
        }
    }

    fn warn_of_bounds(&self, at: Parameters, warnings: &mut Vec<&str>) {
        if self.model.lapse.is_none() {
            if at.lapse == 0.0 {
                warnings.push("The lapse rate is at its bound of 0.");
            } else if at.lapse == LARGEST_LAPSE {
                warnings.push("The lapse rate is at its bound of 0.1.");
            }
        }

        if self.model.guess.is_none() && (at.guess == 0.0 || at.guess == LARGEST_GUESS) {
            warnings.push("The guess rate is at a bound, 0 or 0.75.");
        }
    }

    fn warn_of_few_data(&self, warnings: &mut Vec<&str>) {
        if self.df() < 0 {
            warnings
                .push("There are fewer levels than parameters, so the estimates are not unique.");
        }

        let trials: f64 = self.points.iter().map(|point| point.trials).sum();
        if trials < 30.0 {
            warnings.push("There are too few trials to trust the estimates: under 30.");
        }
    }
}

fn saturated_log_likelihood(point: &Point) -> f64 {
    let term = |count: f64| count_log(count, count / point.trials);
    term(point.successes) + term(point.failures())
}
