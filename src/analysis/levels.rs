//! Answers at several levels: a psychometric function for each condition, and thresholds against a factor.

use super::psychometric::{Usual, function};
use super::units::{Answer, by_condition, decides, label, matching_catches};
use super::{Axis, Figure, Finding, Listing, Mark, Options, Scope, Series, Style, short, shown};
use crate::base::diagnostic::Result;
use crate::base::statistics::{line, mean};
use crate::fit::bootstrap::Estimate;
use crate::fit::psychometric::{Point, Sigmoid};
use crate::protocol::{Bindings, QuestionDesign};
use crate::trial::Kind;
use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::json;

/// The lapse rate where the data cannot be expected to tell it.
const LAPSE: f64 = 0.02;

pub fn axis_label(answer: &Answer) -> String {
    let (name, unit) = (
        answer.trial.axis.as_deref().unwrap_or("level"),
        answer.trial.level().map_or("", |level| level.unit.symbol()),
    );
    if unit.is_empty() {
        name.into()
    } else {
        format!("{name} ({unit})")
    }
}

/// Thresholds against the numeric factor with the most values; for contrasts, their inverse, the sensitivity.
pub fn against_factor(thresholds: &[(Bindings, Estimate)], example: &Answer) -> Option<Figure> {
    let amount = |factors: &Bindings, name: &str| factors.get(name)?.quantity();
    let values = |name: &str| {
        thresholds
            .iter()
            .filter_map(|(factors, _)| Some(amount(factors, name)?.value.to_bits()))
            .unique()
            .count()
    };
    let name = thresholds
        .iter()
        .flat_map(|(factors, _)| factors.keys())
        .unique()
        .rev()
        .max_by_key(|name| values(name))
        .filter(|name| values(name) > 1)?;
    let inverted = example.trial.contrast.is_some()
        && example.trial.contrast == example.trial.level().map(|level| level.value);
    let (mut lines, mut unit) = (IndexMap::<String, Vec<Mark>>::new(), "");
    for (factors, threshold) in thresholds {
        let Some(x) = amount(factors, name) else {
            continue;
        };
        let y = if inverted {
            Estimate {
                value: threshold.value.recip(),
                low: threshold.high.recip(),
                high: threshold.low.recip(),
            }
        } else {
            *threshold
        };
        let others = factors
            .iter()
            .filter(|(other, _)| *other != name)
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect();
        lines
            .entry(label(&others))
            .or_default()
            .push(Mark::within(x.value, y));
        unit = x.unit.symbol();
    }
    let positive = |value: fn(&Mark) -> f64| {
        lines
            .values()
            .flatten()
            .all(|mark| value(mark) > 0.0 || value(mark).is_nan())
    };
    let across = Axis::new(if unit.is_empty() {
        name.clone()
    } else {
        format!("{name} ({unit})")
    })
    .log(positive(|mark| mark.x));
    let up = Axis::new(if inverted {
        "Sensitivity, 1 / threshold".into()
    } else {
        format!("Threshold {}", axis_label(example))
    })
    .log(positive(|mark| mark.y.value));
    let line = |(colour, (name, marks)): (usize, (String, Vec<Mark>))| {
        Series::new(
            &name,
            Style::Joined,
            colour,
            marks.into_iter().sorted_by(|a, b| a.x.total_cmp(&b.x)),
        )
    };
    Some(Figure::chart(
        if inverted {
            "Sensitivity"
        } else {
            "Thresholds"
        },
        [across, up],
        lines.into_iter().enumerate().map(line).collect(),
    ))
}

fn level(answer: &Answer) -> f64 {
    answer.trial.level().map_or(0.0, |level| level.value)
}

fn points(answers: &[Answer], succeeded: impl Fn(&Answer) -> bool) -> Vec<Point> {
    let sorted = answers
        .iter()
        .sorted_by(|a, b| level(a).total_cmp(&level(b)))
        .collect_vec();
    let point = |same: &[&Answer]| Point {
        level: level(same[0]),
        successes: same.iter().filter(|answer| succeeded(answer)).count() as f64,
        trials: same.len() as f64,
    };
    sorted
        .chunk_by(|a, b| level(a) == level(b))
        .map(point)
        .collect()
}

/// Whether the levels run from one of two answers to the other, as a signed tilt does from left to right.
fn is_bipolar(answers: &[Answer], question: &QuestionDesign) -> bool {
    let pairs = || {
        answers
            .iter()
            .map(|answer| (level(answer).to_bits(), &answer.given.answer))
    };
    let settled = answers[0].trial.setup.procedure.is_none()
        && decides(pairs())
        && !pairs().map(|pair| pair.1).all_equal()
        && answers.len() >= 3 * pairs().unique().count();
    question.kind == Kind::Choice
        && question.choices.len() == 2
        && (settled || answers[0].given.answer.is_none())
}

/// The share of the answer that grows with the level. Its threshold is the point of subjective equality.
fn subjective_equality(
    answers: &[Answer],
    choices: &[String],
    axis: &str,
    scope: &Scope,
    options: &Options,
) -> Result<Finding> {
    let said = |choice: &String| {
        answers
            .iter()
            .map(|answer| f64::from(answer.given.response.as_ref() == Some(choice)))
            .collect_vec()
    };
    let rising = &choices[usize::from(
        line(&answers.iter().map(level).collect_vec(), &said(&choices[0])).slope <= 0.0,
    )];
    let usual = Usual {
        sigmoid: Some(Sigmoid::Normal),
        guess: Some(LAPSE),
        lapse: Some(LAPSE),
    };
    let mut finding = function(
        &points(answers, |answer| {
            answer.given.response.as_ref() == Some(rising)
        }),
        usual,
        axis,
        scope,
        options,
    )?;
    finding.sentence += &format!(
        " The proportion is that of the answer {rising}, so the threshold is the point of subjective equality."
    );
    finding.add(json!({"counted_answer": rising}));
    Ok(finding)
}

fn accuracy(
    answers: &[Answer],
    guess: Option<f64>,
    axis: &str,
    scope: &Scope,
    options: &Options,
) -> Result<Finding> {
    let usual = Usual {
        sigmoid: None,
        guess,
        lapse: answers[0].trial.setup.procedure.as_ref().map(|_| LAPSE),
    };
    let mut finding = function(
        &points(answers, |answer| answer.given.correct() == Some(true)),
        usual,
        axis,
        scope,
        options,
    )?;
    let runs = answers
        .iter()
        .rev()
        .filter(|answer| answer.trial.threshold.is_some());
    let runs = runs.unique_by(|answer| {
        (
            answer.session,
            &answer.trial.block,
            answer.trial.run,
            label(&answer.trial.condition),
        )
    });
    let lasts = runs
        .filter_map(|answer| answer.trial.threshold)
        .collect_vec();
    if !lasts.is_empty() {
        let over = if lasts.len() > 1 {
            format!(", as the mean of {} runs,", lasts.len())
        } else {
            String::new()
        };
        finding.sentence += &format!(
            " The procedure's own estimate{over} was {}.",
            short(mean(&lasts))
        );
        finding.add(json!({"procedure_threshold": mean(&lasts)}));
        let track = (1..)
            .zip(answers)
            .map(|(trial, answer)| Mark::at(f64::from(trial), level(answer)))
            .collect_vec();
        let up = Axis::new(axis).log(track.iter().all(|mark| mark.y.value > 0.0));
        finding.figures.push(Figure::chart(
            "Track",
            [Axis::new("Trial"), up],
            vec![Series::new("", Style::Joined, 0, track)],
        ));
    }
    Ok(finding)
}

fn summary(
    own: &mut [Finding],
    thresholds: &[(Bindings, Estimate)],
    example: &Answer,
    scope: &Scope,
) -> Option<Finding> {
    let figures = vec![against_factor(thresholds, example)?];
    let mut summary = Finding {
        headline: true,
        figures,
        ..Finding::new("thresholds", scope, "Thresholds", Vec::new())
    };
    let finite = thresholds
        .iter()
        .filter(|(_, threshold)| threshold.value.is_finite());
    summary
        .sentence
        .extend(finite.min_by(|a, b| a.1.value.total_cmp(&b.1.value)).map(
            |(factors, threshold)| {
                format!(
                    "The lowest threshold {}, {}, is at {}.",
                    axis_label(example),
                    shown(threshold),
                    label(factors)
                )
            },
        ));
    let rows = thresholds
        .iter()
        .map(|(factors, threshold)| vec![label(factors), shown(threshold)]);
    summary.listings.push(Listing::new(
        "Thresholds",
        ["Condition", "Threshold (95% interval)"],
        rows,
    ));
    for finding in own {
        summary.warnings.extend(
            finding
                .warnings
                .iter()
                .map(|warning| format!("{}: {warning}", finding.scope.condition)),
        );
        finding.headline = false;
    }
    Some(summary)
}

pub fn analyse(
    answers: &[Answer],
    question: &QuestionDesign,
    scope: &Scope,
    options: &Options,
) -> Result<Vec<Finding>> {
    let is_catch = |answer: &Answer| {
        question.kind == Kind::Detection && answer.given.answer.as_ref() != question.choices.first()
    };
    let answered = answers
        .iter()
        .filter(|answer| answer.given.response.is_some())
        .copied();
    let mut findings = Vec::new();
    for (_, answers) in answered
        .into_group_map_by(|answer| answer.trial.axis.clone())
        .into_iter()
        .sorted_by(|a, b| a.0.cmp(&b.0))
    {
        let (mut own, mut thresholds, bipolar) =
            (Vec::new(), Vec::new(), is_bipolar(&answers, question));
        let conditions = by_condition(&answers, |answer| {
            answer.given.answer.as_deref().unwrap_or("")
        });
        for (factors, all) in &conditions {
            let scored = all
                .iter()
                .filter(|answer| !is_catch(answer) && answer.trial.level().is_some())
                .copied();
            for (axis, scored) in scored
                .into_group_map_by(axis_label)
                .into_iter()
                .sorted_by(|a, b| a.0.cmp(&b.0))
            {
                let (scope, catches) = (
                    scope.narrowed(&label(factors)),
                    matching_catches(&conditions, factors, is_catch),
                );
                let alarms = catches
                    .iter()
                    .filter(|answer| answer.given.correct() == Some(false))
                    .count();
                let mut finding = match question.kind {
                    _ if bipolar => {
                        subjective_equality(&scored, &question.choices, &axis, &scope, options)?
                    }
                    Kind::Choice => accuracy(
                        &scored,
                        Some(1.0 / question.choices.len() as f64),
                        &axis,
                        &scope,
                        options,
                    )?,
                    _ => {
                        let guess = (!catches.is_empty()).then(|| {
                            ((alarms as f64 + 0.5) / (catches.len() + 1) as f64).min(0.75)
                        });
                        accuracy(&scored, guess, &axis, &scope, options)?
                    }
                };
                if question.kind == Kind::Choice
                    && !bipolar
                    && scored.iter().map(|answer| &answer.given.answer).all_equal()
                {
                    finding
                        .warnings
                        .push("The right answer never changes here, so a bias would pass for sensitivity.".into());
                }
                thresholds.extend(
                    finding
                        .estimates
                        .first()
                        .map(|(_, threshold)| (factors.clone(), *threshold)),
                );
                own.push(finding);
            }
        }
        findings.extend(
            options
                .model
                .is_none()
                .then(|| summary(&mut own, &thresholds, &answers[0], scope))
                .flatten(),
        );
        findings.extend(own);
    }
    Ok(findings)
}
