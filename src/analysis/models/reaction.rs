//! Simple reaction times: presses that end no ramp and no adjustment.

use crate::analysis::conditions::{Condition, Levels, conditions};
use crate::analysis::dataset::Answer;
use crate::analysis::figure::{Axis, Figure, Mark, Series, Style};
use crate::analysis::finding::{Finding, Listing};
use crate::analysis::model::{Asked, Findings, Input, Model};
use crate::analysis::options::Options;
use crate::analysis::wording::{short, shown};
use crate::base::statistics::{deviation, mean, quantile};
use crate::fit::bootstrap::{Estimate, resample};
use crate::record::design::kinds;
use crate::record::trial::Outcome;
use crate::record::value::label;
use itertools::Itertools;
use serde_json::json;

pub const MODEL: Model = Model {
    name: "reaction-time",
    by_default: true,
    needs: "the answers to a question of the type press",
    method: |_| "Reaction times count from the stimulus's onset, and none was trimmed.".into(),
    input: Input::Question(analyse),
};

const MOST_IN_SENTENCE: usize = 3;

/// One condition's reaction times, in milliseconds.
struct Times {
    name: String,
    sorted: Vec<f64>,
    missed: usize,
    median: Estimate,
}

impl Times {
    fn new(condition: &Condition, options: &Options) -> Self {
        let times = condition
            .answers
            .iter()
            .filter_map(|answer| answer.given.rt_ms);
        let sorted = times.sorted_by(f64::total_cmp).collect_vec();
        let median = options
            .bootstrap()
            .estimates(&[quantile(&sorted, 0.5)], |draws| {
                vec![quantile(&resample(&sorted, draws), 0.5)]
            })[0];

        let name = if condition.factors.is_empty() {
            "all".into()
        } else {
            label(&condition.factors)
        };
        Self {
            name,
            missed: condition.answers.len() - sorted.len(),
            sorted,
            median,
        }
    }

    fn row(&self) -> Vec<String> {
        vec![
            self.name.clone(),
            shown(&self.median),
            short(mean(&self.sorted)),
            short(deviation(&self.sorted)),
            self.sorted.len().to_string(),
            self.missed.to_string(),
        ]
    }

    /// Missed trials count as slower than any press.
    fn distribution(&self, colour: usize) -> Series {
        let trials = (self.sorted.len() + self.missed) as f64;
        let marks = (1..)
            .zip(&self.sorted)
            .map(|(rank, &time)| Mark::at(time, f64::from(rank) / trials));
        Series::new(&self.name, Style::Joined, colour, marks)
    }
}

fn sentence(all: &[Times]) -> String {
    if let [only] = all {
        return format!(
            "The median reaction time, in ms, is {}.",
            shown(&only.median)
        );
    }

    let mut listed = all
        .iter()
        .take(MOST_IN_SENTENCE)
        .map(|times| format!("{} for {}", shown(&times.median), times.name))
        .join("; ");
    if all.len() > MOST_IN_SENTENCE {
        listed += &format!("; and {} more", all.len() - MOST_IN_SENTENCE);
    }
    format!("The median reaction time, in ms, is {listed}.")
}

fn figure(all: &[Times]) -> Figure {
    let series = all
        .iter()
        .enumerate()
        .map(|(colour, times)| times.distribution(colour))
        .collect();
    let up = Axis::new("Share of trials").including(&[0.0, 1.0]);
    Figure::chart(
        "Reaction times",
        [Axis::new("Time from onset (ms)"), up],
        series,
    )
}

fn is_a_reaction(answer: &Answer) -> bool {
    answer.is_last_stage()
        && !matches!(
            answer.trial.outcome,
            Some(Outcome::Setting(_) | Outcome::Censored)
        )
}

/// Where some trials show a stimulus, those that show none are catch trials.
fn take_catches<'a>(answers: &mut Vec<Answer<'a>>) -> Vec<Answer<'a>> {
    let is_blank = |answer: &Answer| answer.trial.stimuli.is_empty();
    if answers.iter().all(is_blank) {
        return Vec::new();
    }
    answers.extract_if(.., |answer| is_blank(answer)).collect()
}

fn add_catches(finding: &mut Finding, catches: &[Answer]) {
    let alarms = catches.iter().filter(|answer| !answer.is_missed()).count();
    finding.add(json!({"catch_trials": catches.len(), "false_alarms": alarms}));
    if !catches.is_empty() {
        finding.sentence += &format!(
            " There was a press on {alarms} of {} catch trials.",
            catches.len()
        );
    }
}

fn add_times(finding: &mut Finding, all: &[Times]) {
    finding.sentence = sentence(all);
    finding.add(json!({
        "conditions": all.iter().map(|times| &times.name).collect_vec(),
        "median_ms": all.iter().map(|times| times.median.value).collect_vec(),
        "mean_ms": all.iter().map(|times| mean(&times.sorted)).collect_vec(),
        "presses": all.iter().map(|times| times.sorted.len()).collect_vec(),
        "missed": all.iter().map(|times| times.missed).collect_vec(),
    }));
    for times in all {
        finding.estimate(format!("median, {}", times.name), times.median, None);
    }

    let missed: usize = all.iter().map(|times| times.missed).sum();
    if missed > 0 {
        finding.warn(format!(
            "Trials without a press, which the times leave out: {missed}."
        ));
    }
    let heading = [
        "Condition",
        "Median (95% interval)",
        "Mean",
        "SD",
        "Presses",
        "Missed",
    ];
    finding.listings.push(Listing::new(
        "In milliseconds",
        heading,
        all.iter().map(Times::row),
    ));
    finding.figures.push(figure(all));
}

fn analyse(asked: &Asked) -> Findings {
    let mut answers = asked.answers.clone();
    answers.retain(is_a_reaction);
    // A press that starts a trial comes before the onset.
    let follows_onset = |answer: &Answer| answer.given.rt_ms.is_some_and(|time| time > 0.0);
    if asked.question.kind != kinds::PRESS || !answers.iter().any(follows_onset) {
        return Ok(Vec::new());
    }

    let design = asked.dataset.design;
    let catches = take_catches(&mut answers);
    let conditions = conditions(&answers, Levels::Apart, design);
    let all = conditions
        .iter()
        .map(|condition| Times::new(condition, asked.options))
        .collect_vec();

    let mut finding = Finding::new("reaction-time", &asked.scope, "Reaction times", Vec::new());
    finding.headline = design
        .questions
        .values()
        .all(|question| question.kind == kinds::PRESS);
    add_times(&mut finding, &all);
    add_catches(&mut finding, &catches);
    Ok(vec![finding])
}
