//! Which analyses each question of each session calls for.

use super::units::{Answer, Group, Unit, by_condition, label};
use super::{
    Finding, Job, ModelName, Options, Scope, confusions, detection, distance, interrelation,
    learning, levels, scaling, settings,
};
use crate::base::diagnostic::Result;
use crate::fit::{Confusion, Matrix, Proximities, Space};
use crate::trial::Kind;
use indexmap::IndexMap;
use itertools::Itertools;
use std::sync::Arc;

/// A space from ratings, with each observer's weights in it.
pub struct Scaled {
    pub space: Space,
    pub weights: IndexMap<String, Vec<f64>>,
}

pub fn jobs<'a>(
    groups: &'a [Group],
    space: Option<&'a Space>,
    options: &'a Options,
) -> Result<Vec<Job<'a>>> {
    let (mut jobs, mut spaces): (Vec<Job>, _) = (Vec::new(), Vec::new());
    for group in groups {
        let (findings, scaled) = ratings(group, options)?;
        jobs.push(Box::new(|| Ok(findings)));
        spaces.extend(scaled);
    }
    let spaces: Arc<[Scaled]> = spaces.into();
    for group in groups {
        for unit in &group.units {
            let spaces = spaces.clone();
            jobs.push(Box::new(move || of_unit(unit, &spaces, space, options)));
        }
        for own in group
            .units
            .chunk_by(|a, b| a.scope.observer == b.scope.observer)
        {
            jobs.push(Box::new(move || {
                Ok([
                    settings::analyse(own, options),
                    interrelation::analyse(own, options),
                ]
                .concat())
            }));
        }
    }
    Ok(jobs)
}

fn ratings(group: &Group, options: &Options) -> Result<(Vec<Finding>, Vec<Scaled>)> {
    let (mut findings, mut spaces, design) = (Vec::new(), Vec::new(), group.design());
    let parts = group
        .units
        .iter()
        .map(|unit| {
            if options.by_session {
                ""
            } else {
                unit.scope.condition.as_str()
            }
        })
        .unique()
        .collect_vec();
    let questions = design
        .questions
        .iter()
        .filter(|(_, question)| matches!(question.kind, Kind::Similarity | Kind::Dissimilarity));
    for ((name, question), part) in questions.cartesian_product(parts) {
        let units = group
            .units
            .iter()
            .filter(|unit| unit.scope.condition == part || options.by_session);
        let mut judgements = Vec::new();
        let raters = units
            .map(|unit| (unit, by_condition(&asked(unit, name), |_| "")))
            .collect_vec();
        for (unit, conditions) in &raters {
            // Ratings under another condition count as another rater's, so that they are not averaged.
            for (factors, answers) in conditions {
                let others = factors.iter().filter(|(_, value)| {
                    !answers[0]
                        .trial
                        .stimuli
                        .iter()
                        .any(|name| name == value.text())
                });
                let others = label(
                    &others
                        .map(|(name, value)| (name.clone(), value.clone()))
                        .collect(),
                );
                let rater = super::joined([
                    &unit.scope.observer,
                    if options.by_session {
                        &unit.scope.condition
                    } else {
                        ""
                    },
                    &others,
                ]);
                for answer in answers {
                    if let ([a, b], Some(Ok(rating))) = (
                        answer.trial.stimuli.as_slice(),
                        answer
                            .given
                            .response
                            .as_ref()
                            .map(|text| text.parse::<f64>()),
                    ) {
                        judgements.push((rater.clone(), [a, b], rating));
                    }
                }
            }
        }
        let place = |name: &String| design.stimuli.get_index_of(name);
        judgements
            .iter_mut()
            .for_each(|(_, pair, _)| pair.sort_by_key(|name| place(name)));
        judgements.sort_by_key(|(_, pair, _)| pair.map(place));
        let judgements = judgements
            .iter()
            .map(|(rater, [a, b], rating)| ([rater.as_str(), a, b], *rating))
            .collect_vec();
        let scope = Scope {
            experiment: group.name.clone(),
            observer: String::new(),
            condition: part.into(),
        };
        let Some(data) =
            Proximities::from_judgements(&judgements, question.kind == Kind::Similarity, true)
        else {
            let warning = "There are too few differing ratings of pairs to scale.".to_owned();
            findings.extend(
                (options.wants(ModelName::Indscal) && !judgements.is_empty())
                    .then(|| Finding::new("indscal", &scope, "INDSCAL", vec![warning])),
            );
            continue;
        };
        let measures = design.measures(&data.stimuli);
        let (found, mut scaled) = scaling::analyse(&data, &scope, &measures, options)?;
        findings.extend(found);
        if let Some((scaled, (name, values))) = scaled
            .as_mut()
            .zip(measures.iter().find(|(name, _)| *name == options.append))
        {
            scaled.space.append(name, values);
        }
        spaces.extend(scaled);
    }
    Ok((findings, spaces))
}

fn asked<'a>(unit: &Unit<'a>, question: &str) -> Vec<Answer<'a>> {
    unit.answers
        .iter()
        .filter(|answer| answer.given.question == question)
        .copied()
        .collect()
}

fn is_last_stage(answer: &Answer) -> bool {
    !answer
        .trial
        .responses
        .iter()
        .any(|other| other.question == answer.given.question && other.stage > answer.given.stage)
}

/// The row of a confusion matrix: the right answer or, where there is none, the stimulus.
fn row<'a>(answer: &Answer<'a>) -> &'a str {
    answer
        .given
        .answer
        .as_deref()
        .or(answer.trial.stimuli.first().map(String::as_str))
        .unwrap_or("blank")
}

/// Missed answers are not counted.
fn tally(like: &Confusion, answers: &[Answer]) -> Confusion {
    let mut counts = Matrix::zeros(like.stimuli.len(), like.responses.len());
    for answer in answers {
        let column = like
            .responses
            .iter()
            .position(|name| Some(name) == answer.given.response.as_ref());
        if let Some(cell) = like
            .stimuli
            .iter()
            .position(|name| name == row(answer))
            .zip(column)
        {
            counts[cell] += 1.0;
        }
    }
    Confusion {
        counts,
        ..like.clone()
    }
}

fn of_unit(
    unit: &Unit,
    spaces: &[Scaled],
    given: Option<&Space>,
    options: &Options,
) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    let in_use = unit
        .answers
        .iter()
        .map(|answer| &answer.given.question)
        .unique()
        .filter_map(|name| unit.design.questions.get(name));
    let kinds = in_use.counts_by(|question| question.kind);
    let several = |kind| kinds.get(&kind) > Some(&1);
    for (name, question) in &unit.design.questions {
        let (answers, scope) = (
            asked(unit, name),
            unit.scope
                .narrowed(if several(question.kind) { name } else { "" }),
        );
        let (graded, plain): (Vec<Answer>, Vec<Answer>) = answers
            .iter()
            .filter(|answer| is_last_stage(answer))
            .partition(|answer| {
                answer.trial.axis.is_some()
                    && (answer.given.answer.is_some() || question.choices.len() == 2)
            });
        if matches!(question.kind, Kind::Choice | Kind::Detection)
            && options.wants(ModelName::Psychometric)
        {
            findings.extend(levels::analyse(&graded, question, &scope, options)?);
        }
        if question.kind == Kind::Detection && options.wants(ModelName::Detection) {
            findings.extend(detection::analyse(&answers, unit.design, &scope, options));
        }
        if question.kind != Kind::Choice {
            continue;
        }
        let conditions = by_condition(&plain, |answer| row(answer));
        for (factors, answers) in &conditions {
            let scope = scope.narrowed(&label(factors));
            let mut stimuli = question.choices.clone();
            stimuli.extend(
                answers
                    .iter()
                    .map(row)
                    .unique()
                    .filter(|name| !question.choices.iter().any(|choice| choice == name))
                    .map(str::to_owned)
                    .collect_vec(),
            );
            if stimuli.len() > question.choices.len() {
                stimuli.retain(|name| {
                    answers.iter().any(|answer| row(answer) == name)
                        || unit.design.stimuli.contains_key(name)
                });
                stimuli.sort_by_key(|name| unit.design.stimuli.get_index_of(name));
            }
            let table = tally(
                &Confusion {
                    stimuli: stimuli.into(),
                    responses: question.choices.as_slice().into(),
                    counts: Matrix::zeros(0, 0),
                },
                answers,
            );
            let measures = unit.design.measures(&table.stimuli);
            let mut found = confusions::analyse(&table, &scope, &measures, options);
            let missed = answers
                .iter()
                .filter(|answer| answer.given.response.is_none())
                .count();
            found
                .iter_mut()
                .take(1)
                .filter(|_| missed > 0)
                .for_each(|first| {
                    first
                        .warnings
                        .push(format!("Missed answers, which are not counted: {missed}."))
                });
            let sessions = answers.chunk_by(|a, b| a.session == b.session).map(|own| {
                (
                    unit.sessions[own[0].session].header.name.as_str(),
                    tally(&table, own),
                )
            });
            if options.model.is_none() {
                found.extend(learning::analyse(
                    &sessions.collect_vec(),
                    &table,
                    &scope,
                    options,
                ));
            }
            if options.wants(ModelName::Distance) && table.counts.sum() > 0.0 {
                found.extend(match given {
                    Some(space) => distance::in_given_space(&table, space, &scope, options)?,
                    None => distance::in_found_spaces(
                        &table,
                        spaces,
                        unit.design.physical_space(&table.stimuli),
                        &scope,
                        options,
                    ),
                });
            }
            findings.extend(found);
        }
    }
    Ok(findings)
}
