//! Psychometric functions, and their thresholds against a factor.

use super::units::{Answer, by_condition, label};
use super::{Axis, Figure, Finding, Listing, Mark, ModelName, Options, Scope, Series, Style, p_text, short, shown};
use crate::diagnostic::{Error, Result};
use crate::fit::bootstrap::{Estimate, percentiles, proportion};
use crate::fit::psychometric::{Model, Point, Psychometric, Sigmoid};
use crate::fit::statistics::{chi_square_p, extremes};
use crate::protocol::{Bindings, QuestionDesign};
use crate::trial::Kind;
use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::json;

/// `usual` holds the guess and lapse rates that the task suggests.
fn function(
    points: &[Point],
    usual: [Option<f64>; 2],
    axis: &str,
    scope: &Scope,
    options: &Options,
) -> Result<Finding> {
    let [low, high] = extremes(points.iter().map(|point| point.level));
    let model = Model {
        sigmoid: options.sigmoid.unwrap_or(if low > 0.0 { Sigmoid::Weibull } else { Sigmoid::Normal }),
        log_axis: options.log_axis,
        guess: options.guess.map_or(usual[0], |rate| rate.0),
        lapse: options.lapse.map_or(usual[1], |rate| rate.0),
    };
    let mut finding =
        Finding { headline: true, ..Finding::new("psychometric", scope, "Psychometric function", Vec::new()) };
    if model.logarithmic() && low <= 0.0 {
        return Err(Error::input(
            format!("{}: a level of {low} has no logarithm", scope.label()),
            "use --sigmoid normal or logistic, without --log-axis",
        ));
    }
    if low >= high {
        finding.add(json!({"threshold": null, "deviance": null}));
        finding.warnings.push("There are fewer than two levels, so there is no function to fit.".into());
        return Ok(finding);
    }
    let (fit, weibull) = (model.fit(points), model.sigmoid == Sigmoid::Weibull);
    let values = |fit: &Psychometric| {
        let shape = if weibull { [fit.location.exp(), fit.spread.recip()] } else { [fit.location, fit.spread] };
        let shape = shape.map(|value| if fit.threshold.is_nan() { f64::NAN } else { value });
        vec![fit.threshold, shape[0], shape[1], fit.guess, fit.lapse, fit.deviance]
    };
    let resampled = options.bootstrap().draw(|_, draws| values(&fit.refit_simulated(points, draws)));
    let reached = resampled.iter().filter(|other| other[5] >= fit.deviance - 1e-9).count();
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
    let free = [model.guess.is_none().then_some("guess rate"), model.lapse.is_none().then_some("lapse rate")];
    let estimates = names.into_iter().chain(free).zip(percentiles(&values(&fit), &resampled));
    finding.estimates = estimates.filter_map(|(name, estimate)| Some((name?.into(), estimate))).collect();
    let (threshold, halfway) = (finding.estimates[0].1, (1.0 + fit.guess - fit.lapse) / 2.0);
    finding.sentence = format!(
        "The threshold {axis}, for a proportion of {halfway:.2}, is {}. The {} function has a deviance of {:.1}, {}.",
        shown(&threshold),
        format!("{:?}", model.sigmoid).replace("Normal", "normal").replace("Logistic", "logistic"),
        fit.deviance,
        p_text(p)
    );
    finding.add(json!({"series": scope.condition, "sigmoid": model.sigmoid, "log_axis": model.logarithmic(), "threshold": fit.threshold, "location": fit.location,
        "spread": fit.spread, "guess": fit.guess, "lapse": fit.lapse, "deviance": fit.deviance, "df": fit.df, "p": p, "log_likelihood": fit.log_likelihood}));
    let counts =
        points.iter().map(|point| vec![short(point.level), point.successes.to_string(), point.trials.to_string()]);
    finding.listings = vec![
        finding.list_estimates().detail(),
        Listing::new("Counts", ["Level", "Successes", "Trials"], counts).detail(),
    ];
    let between =
        |share: f64| if model.logarithmic() { low * (high / low).powf(share) } else { low + share * (high - low) };
    let curve =
        (0..=60).map(|step| between(f64::from(step) / 60.0)).map(|level| Mark::at(level, fit.probability(level)));
    // Intervals about the single trials of an adaptive run would only hide the curve.
    let mark = |point: &Point| {
        if point.trials < 5.0 {
            Mark::at(point.level, point.successes / point.trials)
        } else {
            Mark::within(point.level, proportion(point.successes, point.trials))
        }
    };
    let mut series =
        vec![Series::new("Fit", Style::Line, 1, curve), Series::new("Data", Style::Dots, 0, points.iter().map(mark))];
    series.extend(
        (low..=high)
            .contains(&fit.threshold)
            .then(|| Series::new("Threshold", Style::Dashed, 7, [0.0, halfway].map(|y| Mark::at(fit.threshold, y)))),
    );
    finding.figures.push(Figure::chart(
        "Psychometric function",
        [Axis::new(axis).log(model.logarithmic()), Axis::new("Proportion").including(&[0.0, 1.0])],
        series,
    ));
    finding.warnings = fit.warnings;
    Ok(finding)
}

pub fn of_table(series: &IndexMap<String, Vec<Point>>, scope: &Scope, options: &Options) -> Result<Vec<Finding>> {
    let wanted = series.iter().filter(|_| options.wants(ModelName::Psychometric));
    wanted.map(|(name, points)| function(points, [None; 2], "level", &scope.narrowed(name), options)).collect()
}

pub fn axis_label(answer: &Answer) -> String {
    let (name, unit) =
        (answer.trial.axis.as_deref().unwrap_or("level"), answer.trial.level().map_or("", |level| level.unit.symbol()));
    if unit.is_empty() { name.into() } else { format!("{name} ({unit})") }
}

/// Thresholds against the numeric factor with the most values; for contrasts, their inverse, the sensitivity.
pub fn against_factor(thresholds: &[(Bindings, Estimate)], example: &Answer) -> Option<Figure> {
    let amount = |factors: &Bindings, name: &str| factors.get(name)?.quantity();
    let values = |name: &str| {
        thresholds.iter().filter_map(|(factors, _)| Some(amount(factors, name)?.value.to_bits())).unique().count()
    };
    let name = thresholds
        .iter()
        .flat_map(|(factors, _)| factors.keys())
        .unique()
        .rev()
        .max_by_key(|name| values(name))
        .filter(|name| values(name) > 1)?;
    let inverted =
        example.trial.contrast.is_some() && example.trial.contrast == example.trial.level().map(|level| level.value);
    let (mut lines, mut unit) = (IndexMap::<String, Vec<Mark>>::new(), "");
    for (factors, threshold) in thresholds {
        let Some(x) = amount(factors, name) else { continue };
        let y = if inverted {
            Estimate { value: threshold.value.recip(), low: threshold.high.recip(), high: threshold.low.recip() }
        } else {
            *threshold
        };
        let others = factors
            .iter()
            .filter(|(other, _)| *other != name)
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect();
        lines.entry(label(&others)).or_default().push(Mark::within(x.value, y));
        unit = x.unit.symbol();
    }
    let positive =
        |value: fn(&Mark) -> f64| lines.values().flatten().all(|mark| value(mark) > 0.0 || value(mark).is_nan());
    let across =
        Axis::new(if unit.is_empty() { name.clone() } else { format!("{name} ({unit})") }).log(positive(|mark| mark.x));
    let up = Axis::new(if inverted {
        "Sensitivity, 1 / threshold".into()
    } else {
        format!("Threshold {}", axis_label(example))
    })
    .log(positive(|mark| mark.y.value));
    let line = |(colour, (name, marks)): (usize, (String, Vec<Mark>))| {
        Series::new(&name, Style::Joined, colour, marks.into_iter().sorted_by(|a, b| a.x.total_cmp(&b.x)))
    };
    Some(Figure::chart(
        if inverted { "Sensitivity" } else { "Thresholds" },
        [across, up],
        lines.into_iter().enumerate().map(line).collect(),
    ))
}

fn points(answers: &[Answer]) -> Vec<Point> {
    let levels = answers
        .iter()
        .filter_map(|answer| Some((answer.trial.level()?.value, f64::from(answer.given.correct() == Some(true)))));
    let sorted = levels.sorted_by(|a, b| a.0.total_cmp(&b.0)).collect_vec();
    let point = |same: &[(f64, f64)]| Point {
        level: same[0].0,
        successes: same.iter().map(|each| each.1).sum(),
        trials: same.len() as f64,
    };
    sorted.chunk_by(|a, b| a.0 == b.0).map(point).collect()
}

pub fn of_answers(
    answers: &[Answer],
    question: &QuestionDesign,
    scope: &Scope,
    options: &Options,
) -> Result<Vec<Finding>> {
    let forced = question.kind == Kind::Choice;
    let answered = answers.iter().filter(|answer| answer.given.response.is_some());
    let (scored, catches): (Vec<Answer>, Vec<Answer>) =
        answered.partition(|answer| forced || answer.given.answer.as_ref() == question.choices.first());
    let alarms = catches.iter().filter(|answer| answer.given.correct() == Some(false)).count();
    let guess = if forced {
        Some(1.0 / question.choices.len() as f64)
    } else {
        (!catches.is_empty()).then(|| ((alarms as f64 + 0.5) / (catches.len() + 1) as f64).min(0.75))
    };
    let (mut findings, by_axis) = (Vec::new(), scored.into_iter().into_group_map_by(|answer| axis_label(answer)));
    for (axis, answers) in by_axis.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)) {
        let (mut own, mut thresholds) = (Vec::new(), Vec::new());
        for (factors, answers) in by_condition(&answers, |answer| answer.given.answer.as_deref().unwrap_or("")) {
            let adaptive = answers[0].trial.setup.procedure.is_some();
            let mut finding = function(
                &points(&answers),
                [guess, adaptive.then_some(0.02)],
                &axis,
                &scope.narrowed(&label(&factors)),
                options,
            )?;
            if let Some(last) = answers.iter().rev().find_map(|answer| answer.trial.threshold) {
                finding.sentence += &format!(" The procedure's own last estimate was {}.", short(last));
                finding.add(json!({"procedure_threshold": last}));
                let track = (1..)
                    .zip(&answers)
                    .filter_map(|(trial, answer)| Some(Mark::at(f64::from(trial), answer.trial.level()?.value)))
                    .collect_vec();
                let up = Axis::new(&axis).log(track.iter().all(|mark| mark.y.value > 0.0));
                finding.figures.push(Figure::chart(
                    "Track",
                    [Axis::new("Trial"), up],
                    vec![Series::new("", Style::Joined, 0, track)],
                ));
            }
            thresholds.extend(finding.estimates.first().map(|(_, threshold)| (factors, *threshold)));
            own.push(finding);
        }
        if let Some(figure) = against_factor(&thresholds, &answers[0]).filter(|_| options.model.is_none()) {
            let mut summary = Finding {
                headline: true,
                figures: vec![figure],
                ..Finding::new("thresholds", scope, "Thresholds", Vec::new())
            };
            let lowest = thresholds
                .iter()
                .filter(|(_, threshold)| threshold.value.is_finite())
                .min_by(|a, b| a.1.value.total_cmp(&b.1.value));
            summary.sentence = lowest.map_or(String::new(), |(factors, threshold)| {
                format!("The lowest threshold {axis}, {}, is at {}.", shown(threshold), label(factors))
            });
            summary.listings.push(Listing::new(
                "Thresholds",
                ["Condition", "Threshold (95% interval)"],
                thresholds.iter().map(|(factors, threshold)| vec![label(factors), shown(threshold)]),
            ));
            summary.warnings = own
                .iter()
                .flat_map(|each| each.warnings.iter().map(|warning| format!("{}: {warning}", each.scope.condition)))
                .collect();
            own.iter_mut().for_each(|finding| finding.headline = false);
            findings.push(summary);
        }
        findings.extend(own);
    }
    Ok(findings)
}
