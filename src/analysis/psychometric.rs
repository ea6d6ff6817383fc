//! One psychometric function, with its intervals and its figure.

use super::{
    Axis, Figure, Finding, Listing, Mark, ModelName, Options, Scope, Series, Style, p_text, short,
    shown,
};
use crate::base::diagnostic::{Error, Result};
use crate::base::statistics::{chi_square_p, extremes};
use crate::fit::bootstrap::{percentiles, proportion};
use crate::fit::psychometric::{Model, Point, Psychometric, Sigmoid};
use indexmap::IndexMap;
use serde_json::json;

/// What a task suggests, unless the options say otherwise.
#[derive(Clone, Copy, Default)]
pub struct Usual {
    pub sigmoid: Option<Sigmoid>,
    pub guess: Option<f64>,
    pub lapse: Option<f64>,
}

pub fn function(
    points: &[Point],
    usual: Usual,
    axis: &str,
    scope: &Scope,
    options: &Options,
) -> Result<Finding> {
    let [low, high] = extremes(points.iter().map(|point| point.level));
    let model = Model {
        sigmoid: options.sigmoid.or(usual.sigmoid).unwrap_or(if low > 0.0 {
            Sigmoid::Weibull
        } else {
            Sigmoid::Normal
        }),
        log_axis: options.log_axis,
        guess: options.guess.map_or(usual.guess, |rate| rate.0),
        lapse: options.lapse.map_or(usual.lapse, |rate| rate.0),
    };
    let mut finding = Finding {
        headline: true,
        ..Finding::new("psychometric", scope, "Psychometric function", Vec::new())
    };
    if model.logarithmic() && low <= 0.0 {
        return Err(Error::input(
            format!("{}: a level of {low} has no logarithm", scope.label()),
            "use --sigmoid normal or logistic, without --log-axis",
        ));
    }
    if low >= high {
        finding.add(json!({"threshold": null, "deviance": null}));
        finding
            .warnings
            .push("There are fewer than two levels, so there is no function to fit.".into());
        return Ok(finding);
    }
    let (fit, weibull) = (model.fit(points), model.sigmoid == Sigmoid::Weibull);
    let values = |fit: &Psychometric| {
        let shape = if weibull {
            [fit.location.exp(), fit.spread.recip()]
        } else {
            [fit.location, fit.spread]
        };
        let shape = shape.map(|value| {
            if fit.threshold.is_nan() {
                f64::NAN
            } else {
                value
            }
        });
        vec![
            fit.threshold,
            shape[0],
            shape[1],
            fit.guess,
            fit.lapse,
            fit.deviance,
        ]
    };
    let resampled = options
        .bootstrap()
        .draw(|_, draws| values(&fit.refit_simulated(points, draws)));
    let reached = resampled
        .iter()
        .filter(|other| other[5] >= fit.deviance - 1e-9)
        .count();
    let p = if resampled.is_empty() {
        chi_square_p(fit.deviance, fit.df)
    } else {
        (reached + 1) as f64 / (resampled.len() + 1) as f64
    };
    let names = [
        Some("threshold"),
        Some(if weibull { "63% point" } else { "location" }),
        Some(if weibull { "slope" } else { "spread" }),
    ];
    let free = [
        model.guess.is_none().then_some("guess rate"),
        model.lapse.is_none().then_some("lapse rate"),
    ];
    let estimates = names
        .into_iter()
        .chain(free)
        .zip(percentiles(&values(&fit), &resampled));
    finding.estimates = estimates
        .filter_map(|(name, estimate)| Some((name?.into(), estimate)))
        .collect();
    // Resampling a fit that is nearly a step would hide how little the data say of where the step is.
    let [of_threshold, of_location] =
        [0.5, model.sigmoid.at_location()].map(|share| fit.interval(points, share));
    let of_location = of_location.map(|level| {
        if model.logarithmic() && !weibull {
            level.ln()
        } else {
            level
        }
    });
    for ((_, estimate), ends) in finding
        .estimates
        .iter_mut()
        .zip([of_threshold, of_location])
    {
        [estimate.low, estimate.high] = ends;
    }
    let (threshold, halfway) = (finding.estimates[0].1, (1.0 + fit.guess - fit.lapse) / 2.0);
    finding.sentence = format!(
        "The threshold {axis}, for a proportion of {halfway:.2}, is {}. The {} function has a deviance of {:.1}, {}.",
        shown(&threshold),
        format!("{:?}", model.sigmoid)
            .replace("Normal", "normal")
            .replace("Logistic", "logistic"),
        fit.deviance,
        p_text(p)
    );
    finding.add(json!({"series": scope.condition, "sigmoid": model.sigmoid, "log_axis": model.logarithmic(), "threshold": fit.threshold, "location": fit.location,
        "spread": fit.spread, "guess": fit.guess, "lapse": fit.lapse, "deviance": fit.deviance, "df": fit.df, "p": p, "log_likelihood": fit.log_likelihood}));
    let counts = points.iter().map(|point| {
        vec![
            short(point.level),
            point.successes.to_string(),
            point.trials.to_string(),
        ]
    });
    finding.listings = vec![
        finding.list_estimates().detail(),
        Listing::new("Counts", ["Level", "Successes", "Trials"], counts).detail(),
    ];
    let between = |share: f64| {
        if model.logarithmic() {
            low * (high / low).powf(share)
        } else {
            low + share * (high - low)
        }
    };
    let curve = (0..=60)
        .map(|step| between(f64::from(step) / 60.0))
        .map(|level| Mark::at(level, fit.probability(level)));
    // Intervals about the single trials of an adaptive run would only hide the curve.
    let mark = |point: &Point| {
        if point.trials < 5.0 {
            Mark::at(point.level, point.successes / point.trials)
        } else {
            Mark::within(point.level, proportion(point.successes, point.trials))
        }
    };
    let mut series = vec![
        Series::new("Fit", Style::Line, 1, curve),
        Series::new("Data", Style::Dots, 0, points.iter().map(mark)),
    ];
    series.extend((low..=high).contains(&fit.threshold).then(|| {
        Series::new(
            "Threshold",
            Style::Dashed,
            7,
            [0.0, halfway].map(|y| Mark::at(fit.threshold, y)),
        )
    }));
    finding.figures.push(Figure::chart(
        "Psychometric function",
        [
            Axis::new(axis).log(model.logarithmic()),
            Axis::new("Proportion").including(&[0.0, 1.0]),
        ],
        series,
    ));
    finding.warnings = fit.warnings;
    if threshold.value.is_finite() && (threshold.high - threshold.low).is_nan() {
        finding
            .warnings
            .push("The data do not bound the threshold on both sides; more trials would.".into());
    }
    Ok(finding)
}

pub fn of_table(
    series: &IndexMap<String, Vec<Point>>,
    scope: &Scope,
    options: &Options,
) -> Result<Vec<Finding>> {
    let wanted = series
        .iter()
        .filter(|_| options.wants(ModelName::Psychometric));
    wanted
        .map(|(name, points)| {
            function(
                points,
                Usual::default(),
                "level",
                &scope.narrowed(name),
                options,
            )
        })
        .collect()
}
