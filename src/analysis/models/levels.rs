//! Answers at several levels: a psychometric function for each condition.

use super::psychometric::{self, Usual, function};
use super::thresholds::{Threshold, summary};
use crate::analysis::conditions::{Levels, conditions, matching_catches};
use crate::analysis::dataset::Answer;
use crate::analysis::figure::{Axis, DATA_COLOUR, Figure, Mark, Series, Style};
use crate::analysis::finding::{Finding, Scope};
use crate::analysis::model::{Asked, Findings, Input, Model};
use crate::analysis::wording::short;
use crate::base::diagnostic::Result;
use crate::base::statistics::{line, mean};
use crate::fit::psychometric::{Point, Sigmoid};
use crate::record::design::kinds;
use crate::record::header::THRESHOLD_IN_EFFECT;
use crate::record::roles::Grouping;
use crate::record::value::label;
use itertools::Itertools;
use serde_json::json;
use std::collections::BTreeMap;

pub const MODEL: Model = Model {
    input: Input::Question(analyse),
    ..psychometric::MODEL
};

/// The lapse rate where the data cannot be expected to tell it.
const LAPSE: f64 = 0.02;
const GRADED_KINDS: [&str; 2] = [kinds::CHOICE, kinds::DETECTION];
const HIGHEST_GUESS: f64 = 0.75;

fn level(answer: &Answer) -> f64 {
    answer.trial.level().map_or(0.0, |level| level.value)
}

/// The answers of one function.
struct Curve<'a> {
    asked: &'a Asked<'a>,
    answers: Vec<Answer<'a>>,
    catches: Vec<Answer<'a>>,
    scope: Scope,
}

impl Curve<'_> {
    fn points(&self, succeeded: impl Fn(&Answer) -> bool) -> Vec<Point> {
        let sorted = self
            .answers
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

    fn function(&self, usual: Usual, succeeded: impl Fn(&Answer) -> bool) -> Result<Finding> {
        let axis = self.answers[0].axis_label();
        function(
            &self.points(succeeded),
            usual,
            &axis,
            &self.scope,
            self.asked.options,
        )
    }

    /// The share of the answer that grows with the level. Its threshold is the point of subjective equality.
    fn subjective_equality(&self) -> Result<Finding> {
        let choices = &self.asked.question.choices;
        let said =
            |answer: &Answer, choice: &String| answer.given.response.as_ref() == Some(choice);
        let levels = self.answers.iter().map(level).collect_vec();
        let said_first = self
            .answers
            .iter()
            .map(|answer| f64::from(said(answer, &choices[0])))
            .collect_vec();
        let rising = if line(&levels, &said_first).slope <= 0.0 {
            &choices[1]
        } else {
            &choices[0]
        };

        let usual = Usual {
            sigmoid: Some(Sigmoid::Normal),
            guess: Some(LAPSE),
            lapse: Some(LAPSE),
            ..Usual::default()
        };
        let mut finding = self.function(usual, |answer| said(answer, rising))?;
        finding.sentence += &format!(
            " The proportion is that of the answer {rising}, so the threshold is the point of subjective equality."
        );
        finding.add(json!({"counted_answer": rising}));
        Ok(finding)
    }

    fn forced_choice(&self) -> Result<Finding> {
        let Asked {
            dataset, question, ..
        } = self.asked;
        let mut finding = self.accuracy(Usual {
            guess: Some(1.0 / question.choices.len() as f64),
            planted_location: dataset.planted_number(THRESHOLD_IN_EFFECT),
            planted_slope: dataset.planted_number("slope"),
            ..Usual::default()
        })?;
        if self
            .answers
            .iter()
            .map(|answer| &answer.given.answer)
            .all_equal()
        {
            finding
                .warn("The right answer never changes here, so a bias would pass for sensitivity.");
        }
        Ok(finding)
    }

    /// The guess rate is that of false alarms, where there are catch trials that hold for every level.
    fn yes_or_no(&self) -> Result<Finding> {
        let mut usual = Usual::default();
        if !self.catches.is_empty() && !self.answers[0].grouping.catches_have_levels {
            let alarms = self
                .catches
                .iter()
                .filter(|answer| answer.given.correct() == Some(false))
                .count();
            usual.guess =
                Some(((alarms as f64 + 0.5) / (self.catches.len() + 1) as f64).min(HIGHEST_GUESS));
        }
        self.accuracy(usual)
    }

    fn accuracy(&self, mut usual: Usual) -> Result<Finding> {
        if self.answers[0].is_adaptive() {
            usual.lapse = Some(LAPSE);
        }
        let mut finding = self.function(usual, |answer| answer.given.correct() == Some(true))?;
        if self.answers[0].grouping.is_followed {
            self.add_procedure(&mut finding);
        }
        Ok(finding)
    }

    /// Each run's last threshold.
    fn procedure_thresholds(&self) -> Vec<f64> {
        let estimated = self
            .answers
            .iter()
            .rev()
            .filter(|answer| answer.trial.threshold.is_some());
        let lasts = estimated.unique_by(|Answer { session, trial, .. }| {
            (session, &trial.block, trial.run, label(&trial.condition))
        });
        lasts.filter_map(|answer| answer.trial.threshold).collect()
    }

    fn add_procedure(&self, finding: &mut Finding) {
        let thresholds = self.procedure_thresholds();
        let over = match thresholds.len() {
            0 => return,
            1 => String::new(),
            runs => format!(", as the mean of {runs} runs,"),
        };
        finding.sentence += &format!(
            " The procedure's own estimate{over} was {}.",
            short(mean(&thresholds))
        );
        finding.add(json!({"procedure_threshold": mean(&thresholds)}));

        let track = (1..)
            .zip(&self.answers)
            .map(|(trial, answer)| Mark::at(f64::from(trial), level(answer)))
            .collect_vec();
        let up = Axis::new(self.answers[0].axis_label())
            .log(track.iter().all(|mark| mark.y.value > 0.0));
        let series = vec![Series::new("", Style::Joined, DATA_COLOUR, track)];
        finding
            .figures
            .push(Figure::chart("Track", [Axis::new("Trial"), up], series));
    }

    fn fit(&self) -> Result<Finding> {
        if self.answers[0].grouping.two_sided {
            self.subjective_equality()
        } else if self.asked.question.kind == kinds::CHOICE {
            self.forced_choice()
        } else {
            self.yes_or_no()
        }
    }
}

fn grouped<'a, K: Ord>(
    answers: impl Iterator<Item = &'a Answer<'a>>,
    key: impl Fn(&Answer) -> K,
) -> impl Iterator<Item = Vec<Answer<'a>>> {
    let mut groups: BTreeMap<K, Vec<Answer>> = BTreeMap::new();
    for answer in answers {
        groups.entry(key(answer)).or_default().push(*answer);
    }
    groups.into_values()
}

/// It names the question and the level, where the functions of others could be taken for these.
fn own_scope(own: &Grouping, asked: &Asked) -> Scope {
    let design = asked.dataset.design;
    let kind = |grouping: &Grouping| {
        design
            .questions
            .get(&grouping.question)
            .map_or("", |question| &question.kind)
    };
    let with_levels = design
        .roles
        .groupings
        .iter()
        .filter(|other| other.level.is_some());
    let graded = with_levels.filter(|other| GRADED_KINDS.contains(&kind(other)));

    let mut scope = asked.scope.clone();
    // A question among others of its own kind is named already.
    let kinds = graded
        .clone()
        .unique_by(|other| &other.question)
        .counts_by(kind);
    if kinds.len() > 1 && kinds.get(kind(own)) == Some(&1) {
        scope = scope.narrowed(&own.question);
    }
    if let Some(level) = &own.level
        && graded
            .filter(|other| other.question == own.question)
            .count()
            > 1
    {
        scope = scope.narrowed(&format!("level {level}"));
    }
    scope
}

/// `answers` all have the same factor as their level.
fn of_axis(answers: &[Answer], asked: &Asked) -> Findings {
    let scope = own_scope(answers[0].grouping, asked);
    let question = asked.question;
    let is_catch = |answer: &Answer| {
        question.kind == kinds::DETECTION
            && answer.given.answer.as_ref() != question.choices.first()
    };
    let conditions = conditions(answers, Levels::Together, asked.dataset.design);

    let mut functions = Vec::new();
    let mut thresholds = Vec::new();
    for condition in &conditions {
        let scored = condition
            .answers
            .iter()
            .filter(|answer| !is_catch(answer) && answer.trial.level().is_some());
        // Procedures may give one factor in different units.
        for answers in grouped(scored, |answer| answer.axis_label()) {
            let catches = matching_catches(&conditions, &condition.factors, is_catch);
            let scope = scope.narrowed(&label(&condition.factors));
            let finding = Curve {
                asked,
                answers,
                catches,
                scope,
            }
            .fit()?;

            if let Some(&(_, estimate)) = finding.estimates.first() {
                thresholds.push(Threshold {
                    factors: condition.factors.clone(),
                    estimate,
                });
            }
            functions.push(finding);
        }
    }

    if asked.options.fits_all()
        && let Some(summary) = summary(&mut functions, &thresholds, &answers[0], &scope)
    {
        functions.insert(0, summary);
    }
    Ok(functions)
}

fn analyse(asked: &Asked) -> Findings {
    let mut findings = Vec::new();
    if GRADED_KINDS.contains(&asked.question.kind.as_str()) {
        let points = asked.answers.iter().filter(|answer| {
            answer.is_last_stage() && asked.is_graded(answer) && !answer.is_missed()
        });
        for answers in grouped(points, |answer| answer.trial.axis.clone()) {
            findings.extend(of_axis(&answers, asked)?);
        }
    }
    Ok(findings)
}
