//! One psychometric function, with its intervals and its figure.

use crate::analysis::figure::{
    Axis, DATA_COLOUR, Figure, GUIDE_COLOUR, MODEL_COLOUR, Mark, Series, Style,
};
use crate::analysis::finding::{Finding, Listing, Scope};
use crate::analysis::model::{self, Findings, Input};
use crate::analysis::options::{Options, Rate};
use crate::analysis::wording::{p_text, short, shown};
use crate::base::diagnostic::{Error, Result};
use crate::base::statistics::{chi_square_p, extremes};
use crate::fit::bootstrap::{Estimate, bootstrap_p, percentiles, proportion};
use crate::fit::psychometric::{Model, Point, Psychometric, Sigmoid};
use itertools::Itertools;
use serde_json::json;

pub const MODEL: model::Model = model::Model {
    name: "psychometric",
    by_default: true,
    needs: "answers at several levels, or a table with the columns level, k and n",
    method,
    input: Input::Counts(of_table),
};

fn method(_: &Options) -> String {
    "Psychometric functions were fitted by maximum likelihood, and their thresholds have profile-likelihood intervals.".into()
}

/// What a task suggests, unless the options say otherwise.
#[derive(Clone, Copy, Default)]
pub struct Usual {
    pub sigmoid: Option<Sigmoid>,
    pub guess: Option<f64>,
    pub lapse: Option<f64>,
    /// The Weibull function that a model observer followed.
    pub planted_location: Option<f64>,
    pub planted_slope: Option<f64>,
}

fn choose_model(usual: Usual, lowest_level: f64, options: &Options) -> Model {
    let default = if lowest_level > 0.0 {
        Sigmoid::Weibull
    } else {
        Sigmoid::Normal
    };
    Model {
        sigmoid: options.sigmoid.or(usual.sigmoid).unwrap_or(default),
        log_axis: options.log_axis,
        guess: options.guess.map_or(usual.guess, Rate::fixed),
        lapse: options.lapse.map_or(usual.lapse, Rate::fixed),
    }
}

fn sigmoid_name(sigmoid: Sigmoid) -> &'static str {
    match sigmoid {
        Sigmoid::Normal => "normal",
        Sigmoid::Logistic => "logistic",
        Sigmoid::Gumbel => "Gumbel",
        Sigmoid::Weibull => "Weibull",
    }
}

fn level_range(points: &[Point]) -> [f64; 2] {
    extremes(points.iter().map(|point| point.level))
}

fn proportion_at_threshold(fit: &Psychometric) -> f64 {
    (1.0 + fit.guess - fit.lapse) / 2.0
}

/// Threshold, location, spread, guess rate and lapse rate, as they are reported.
/// For a Weibull, the location is its 63% point, and its slope stands for the spread.
fn parameters(fit: &Psychometric) -> Vec<f64> {
    let [location, spread] = if fit.threshold.is_nan() {
        [f64::NAN; 2]
    } else if fit.model.sigmoid == Sigmoid::Weibull {
        [fit.location.exp(), fit.spread.recip()]
    } else {
        [fit.location, fit.spread]
    };
    vec![fit.threshold, location, spread, fit.guess, fit.lapse]
}

/// The estimates of `parameters`.
struct Estimates {
    threshold: Estimate,
    location: Estimate,
    spread: Estimate,
    guess: Estimate,
    lapse: Estimate,
}

impl Estimates {
    fn new(fit: &Psychometric, points: &[Point], refits: &[Psychometric]) -> Self {
        let resampled = refits.iter().map(parameters).collect_vec();
        let estimates = percentiles(&parameters(fit), &resampled);
        let [threshold, location, spread, guess, lapse] = estimates[..] else {
            unreachable!("each parameter gets one estimate");
        };

        // These two get profile intervals. Resampling a fit that is nearly a step would hide how
        // little the data say of where the step is.
        let threshold_ends = fit.interval(points, 0.5);
        let mut location_ends = fit.interval(points, fit.model.sigmoid.at_location());
        if fit.model.logarithmic() && fit.model.sigmoid != Sigmoid::Weibull {
            location_ends = location_ends.map(f64::ln);
        }

        let within = |value: f64, [low, high]: [f64; 2]| Estimate { value, low, high };
        Self {
            threshold: within(threshold.value, threshold_ends),
            location: within(location.value, location_ends),
            spread,
            guess,
            lapse,
        }
    }

    /// Fixed rates are left out.
    fn add_to(&self, finding: &mut Finding, model: Model, usual: Usual) {
        finding.estimate("threshold", self.threshold, None);
        if model.sigmoid == Sigmoid::Weibull {
            finding.estimate("63% point", self.location, usual.planted_location);
            finding.estimate("slope", self.spread, usual.planted_slope);
        } else {
            finding.estimate("location", self.location, None);
            finding.estimate("spread", self.spread, None);
        }

        if model.guess.is_none() {
            finding.estimate("guess rate", self.guess, None);
        }
        if model.lapse.is_none() {
            finding.estimate("lapse rate", self.lapse, None);
        }
    }
}

fn deviance_p(fit: &Psychometric, refits: &[Psychometric]) -> f64 {
    if refits.is_empty() {
        chi_square_p(fit.deviance, fit.df)
    } else {
        bootstrap_p(fit.deviance, refits.iter().map(|refit| refit.deviance))
    }
}

fn counts(points: &[Point]) -> Listing {
    let rows = points.iter().map(|point| {
        vec![
            short(point.level),
            point.successes.to_string(),
            point.trials.to_string(),
        ]
    });
    Listing::new("Counts", ["Level", "Successes", "Trials"], rows)
}

/// Intervals about the single trials of an adaptive run would only hide the curve.
fn mark(point: &Point) -> Mark {
    if point.trials < 5.0 {
        Mark::at(point.level, point.successes / point.trials)
    } else {
        Mark::within(point.level, proportion(point.successes, point.trials))
    }
}

fn figure(fit: &Psychometric, points: &[Point], axis: &str) -> Figure {
    const STEPS: u32 = 60;
    let [low, high] = level_range(points);
    let logarithmic = fit.model.logarithmic();
    let curve = (0..=STEPS).map(|step| {
        let share = f64::from(step) / f64::from(STEPS);
        let level = if logarithmic {
            low * (high / low).powf(share)
        } else {
            low + share * (high - low)
        };
        Mark::at(level, fit.probability(level))
    });

    let mut series = vec![
        Series::new("Fit", Style::Line, MODEL_COLOUR, curve),
        Series::new("Data", Style::Dots, DATA_COLOUR, points.iter().map(mark)),
    ];
    if (low..=high).contains(&fit.threshold) {
        let ends = [0.0, proportion_at_threshold(fit)].map(|y| Mark::at(fit.threshold, y));
        series.push(Series::new("Threshold", Style::Dashed, GUIDE_COLOUR, ends));
    }

    let across = Axis::new(axis).log(logarithmic);
    let up = Axis::new("Proportion").including(&[0.0, 1.0]);
    Figure::chart("Psychometric function", [across, up], series)
}

fn add_fit(
    finding: &mut Finding,
    model: Model,
    usual: Usual,
    points: &[Point],
    axis: &str,
    options: &Options,
) {
    let fit = model.fit(points);
    let refits = options
        .bootstrap()
        .draw(|_, draws| fit.refit_simulated(points, draws));
    let estimates = Estimates::new(&fit, points, &refits);
    let threshold = estimates.threshold;
    let p = deviance_p(&fit, &refits);

    finding.sentence = format!(
        "The threshold {axis}, for a proportion of {:.2}, is {}. \
         The {} function has a deviance of {:.1}, {}.",
        proportion_at_threshold(&fit),
        shown(&threshold),
        sigmoid_name(model.sigmoid),
        fit.deviance,
        p_text(p)
    );
    finding.add(json!({
        "series": finding.scope.condition,
        "sigmoid": model.sigmoid,
        "log_axis": model.logarithmic(),
        "threshold": fit.threshold,
        "location": fit.location,
        "spread": fit.spread,
        "guess": fit.guess,
        "lapse": fit.lapse,
        "deviance": fit.deviance,
        "df": fit.df,
        "p": p,
        "log_likelihood": fit.log_likelihood,
    }));

    estimates.add_to(finding, model, usual);
    finding.listings = vec![finding.list_estimates().detail(), counts(points).detail()];
    finding.figures = vec![figure(&fit, points, axis)];

    finding.warnings = fit.warnings;
    if threshold.value.is_finite() && (threshold.high - threshold.low).is_nan() {
        finding.warn("The data do not bound the threshold on both sides; more trials would.");
    }
}

pub fn function(
    points: &[Point],
    usual: Usual,
    axis: &str,
    scope: &Scope,
    options: &Options,
) -> Result<Finding> {
    let [low, high] = level_range(points);
    let model = choose_model(usual, low, options);
    if model.logarithmic() && low <= 0.0 {
        return Err(Error::input(
            format!("{}: a level of {low} has no logarithm", scope.label()),
            "use --sigmoid normal or logistic, without --log-axis",
        ));
    }

    let mut finding = Finding::headlined("psychometric", scope, "Psychometric function");
    if low < high {
        add_fit(&mut finding, model, usual, points, axis, options);
    } else {
        finding.add(json!({"threshold": null, "deviance": null}));
        finding.warn("There are fewer than two levels, so there is no function to fit.");
    }
    Ok(finding)
}

fn of_table(points: &[Point], scope: &Scope, options: &Options) -> Findings {
    Ok(vec![function(
        points,
        Usual::default(),
        "level",
        scope,
        options,
    )?])
}
