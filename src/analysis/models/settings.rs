//! Thresholds by the methods of limits and of adjustment.

use super::thresholds::{Threshold, against_factor};
use crate::analysis::conditions::in_order;
use crate::analysis::dataset::{Answer, Dataset};
use crate::analysis::figure::Figure;
use crate::analysis::finding::{Finding, Listing, Scope};
use crate::analysis::model::{Findings, Input, Model};
use crate::analysis::options::Options;
use crate::analysis::wording::{joined, short, shown};
use crate::base::statistics::{deviation, mean, student_95};
use crate::fit::bootstrap::{Estimate, resample};
use crate::record::design::Design;
use crate::record::trial::{Outcome, TrialRecord};
use crate::record::value::label;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use serde_json::json;

pub const MODEL: Model = Model {
    name: "thresholds",
    by_default: true,
    needs: "settings from the method of limits or of adjustment",
    method: |_| {
        "Thresholds by limits or adjustment are mean settings, with Student's intervals.".into()
    },
    input: Input::Observer(analyse),
};

/// A mean of fewer measurements gets a warning.
pub const FEWEST_TRUSTED: usize = 3;
const MOST_IN_SENTENCE: usize = 3;

/// The measurements of one condition of one block.
pub struct Cell<'a> {
    pub example: Answer<'a>,
    pub settings: Vec<f64>,
    censored: usize,
}

impl<'a> Cell<'a> {
    fn block(&self) -> &'a str {
        &self.example.trial.block
    }

    /// Student's interval, since a dozen measurements are too few to resample one from.
    fn threshold(&self) -> Estimate {
        let value = mean(&self.settings);
        let count = self.settings.len() as f64;
        let half = student_95(count - 1.0) * deviation(&self.settings) / count.sqrt();
        Estimate {
            value,
            low: value - half,
            high: value + half,
        }
    }
}

/// Conditions whose derived values differ are kept apart.
fn cell_name(trial: &TrialRecord, design: &Design) -> String {
    let mut derived = Vec::new();
    for name in &design.derived {
        if let Some(value) = trial.setup.factors.get(name)
            && let Some(quantity) = value.quantity()
        {
            derived.push(format!("{name} {}", short(quantity.value)));
        }
    }

    // A block is often named after its stimulus, and once is enough.
    let first_factor = trial.condition.clone().into_iter().take(1).collect();
    let block = if label(&first_factor) == trial.block {
        ""
    } else {
        &trial.block
    };
    joined([block, &label(&trial.condition), &derived.join(", ")])
}

/// A trial has one measurement, however many responses it took.
fn is_first_of_trial(answer: &Answer) -> bool {
    let first = answer.trial.responses.first();
    first.is_some_and(|first| std::ptr::eq(first, answer.given))
}

/// By name, with the blocks in the order in which they were run.
pub fn cells<'a>(dataset: &Dataset<'a>) -> IndexMap<String, Cell<'a>> {
    let mut cells: IndexMap<String, Cell> = IndexMap::new();
    for answer in dataset
        .answers
        .iter()
        .filter(|answer| is_first_of_trial(answer))
    {
        let Some(outcome @ (Outcome::Setting(_) | Outcome::Censored)) = answer.trial.outcome else {
            continue;
        };

        let name = cell_name(answer.trial, dataset.design);
        let cell = cells.entry(name).or_insert(Cell {
            example: *answer,
            settings: Vec::new(),
            censored: 0,
        });
        match outcome {
            Outcome::Setting(level) => cell.settings.push(level),
            _ => cell.censored += 1,
        }
    }

    let blocks: IndexSet<&str> = cells.values().map(Cell::block).collect();
    let place = |cell: &Cell| blocks.get_index_of(cell.block());
    cells.sort_by(|_, a, _, b| {
        let by_condition = || in_order(&a.example.trial.condition, &b.example.trial.condition);
        place(a).cmp(&place(b)).then_with(by_condition)
    });
    cells
}

/// What one observer measured in one part of a study.
struct Part<'a> {
    scope: &'a Scope,
    cells: IndexMap<String, Cell<'a>>,
}

fn sentence(axis: &str, thresholds: &[(String, Estimate)]) -> String {
    let mut listed = thresholds
        .iter()
        .take(MOST_IN_SENTENCE)
        .map(|(name, threshold)| format!("{} for {name}", shown(threshold)))
        .join("; ");
    if thresholds.len() > MOST_IN_SENTENCE {
        listed += &format!("; and {} more", thresholds.len() - MOST_IN_SENTENCE);
    }
    format!("The threshold {axis} is {listed}.")
}

fn listing(cells: &IndexMap<String, Cell>, thresholds: &[(String, Estimate)]) -> Listing {
    let rows = cells
        .values()
        .zip(thresholds)
        .map(|(cell, (name, threshold))| {
            vec![
                name.clone(),
                shown(threshold),
                cell.settings.len().to_string(),
                cell.censored.to_string(),
            ]
        });
    let heading = [
        "Condition",
        "Threshold (95% interval)",
        "Measurements",
        "Censored",
    ];
    Listing::new("Mean settings", heading, rows)
}

/// One for each block that varies a numeric factor.
fn figures(cells: &IndexMap<String, Cell>) -> Vec<Figure> {
    let cells = cells.values().collect_vec();
    let mut figures = Vec::new();
    for block in cells.chunk_by(|a, b| a.block() == b.block()) {
        let points = block
            .iter()
            .map(|cell| Threshold {
                factors: cell.example.trial.condition.clone(),
                estimate: cell.threshold(),
            })
            .collect_vec();
        let first = block[0];
        if let Some(figure) = against_factor(&points, &first.example) {
            figures.push(figure.retitled(first.block()));
        }
    }
    figures
}

fn thresholds(part: &Part) -> Finding {
    let cells = &part.cells;
    let thresholds = cells
        .iter()
        .map(|(name, cell)| (name.clone(), cell.threshold()))
        .collect_vec();

    let mut finding = Finding::headlined("thresholds", part.scope, "Thresholds");
    finding.sentence = sentence(&cells[0].example.axis_label(), &thresholds);
    finding.add(json!({
        "conditions": cells.keys().collect_vec(),
        "thresholds": thresholds.iter().map(|(_, each)| each.value).collect_vec(),
    }));
    finding.listings = vec![listing(cells, &thresholds)];
    finding.figures = figures(cells);
    finding.estimates = thresholds;

    let censored: usize = cells.values().map(|cell| cell.censored).sum();
    if censored > 0 {
        finding.warn(format!(
            "Censored measurements: {censored}. \
             They are left out, which can bias a threshold near a bound."
        ));
    }
    if cells
        .values()
        .any(|cell| cell.settings.len() < FEWEST_TRUSTED)
    {
        finding.warn(format!(
            "A condition has too few measurements to trust: under {FEWEST_TRUSTED}."
        ));
    }
    finding
}

/// One condition's settings in two parts.
struct Pair<'a> {
    before: &'a [f64],
    after: &'a [f64],
}

/// The conditions that both parts have, where the ratio of their thresholds has a logarithm.
fn shared_conditions<'a>(before: &'a Part, after: &'a Part) -> Vec<Pair<'a>> {
    let mut pairs = Vec::new();
    for (name, earlier) in &before.cells {
        if let Some(later) = after.cells.get(name)
            && mean(&earlier.settings) > 0.0
            && mean(&later.settings) > 0.0
        {
            pairs.push(Pair {
                before: &earlier.settings,
                after: &later.settings,
            });
        }
    }
    pairs
}

/// The geometric mean of the ratios of thresholds.
fn mean_ratio(pairs: &[Pair], mut threshold: impl FnMut(&[f64]) -> f64) -> f64 {
    let logs = pairs
        .iter()
        .map(|pair| (threshold(pair.after) / threshold(pair.before)).ln())
        .collect_vec();
    mean(&logs).exp()
}

fn change(before: &Part, after: &Part, options: &Options) -> Option<Finding> {
    let pairs = shared_conditions(before, after);
    if pairs.is_empty() {
        return None;
    }
    let observed = mean_ratio(&pairs, mean);
    let ratio = options.bootstrap().estimates(&[observed], |draws| {
        let resampled_mean = |settings: &[f64]| mean(&resample(settings, draws));
        vec![mean_ratio(&pairs, resampled_mean)]
    })[0];

    let verdict = if ratio.is_below(1.0) {
        "fell"
    } else if ratio.is_above(1.0) {
        "rose"
    } else {
        "did not change reliably"
    };
    let as_percent = |ratio: f64| 100.0 * (ratio - 1.0);
    let change = Estimate {
        value: as_percent(ratio.value),
        low: as_percent(ratio.low),
        high: as_percent(ratio.high),
    };

    let scope = after.scope.against(before.scope);
    let mut finding = Finding::headlined("threshold-change", &scope, "Change in thresholds");
    finding.sentence = format!(
        "From {} to {} thresholds {verdict}: the change is {} percent, over {} conditions.",
        before.scope.condition,
        after.scope.condition,
        shown(&change),
        pairs.len()
    );
    finding.add(json!({"ratio": ratio.value}));
    finding.estimates.push(("ratio".into(), ratio));
    Some(finding)
}

/// For one observer's parts, in order. The first is compared with the last.
fn analyse(datasets: &[Dataset], options: &Options) -> Findings {
    let parts = datasets
        .iter()
        .map(|dataset| Part {
            scope: &dataset.scope,
            cells: cells(dataset),
        })
        .filter(|part| !part.cells.is_empty())
        .collect_vec();

    let mut findings = parts.iter().map(thresholds).collect_vec();
    if let [first, .., last] = parts.as_slice() {
        findings.extend(change(first, last, options));
    }
    Ok(findings)
}
