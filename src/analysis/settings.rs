//! Thresholds by the methods of limits and of adjustment.

use super::levels::{against_factor, axis_label};
use super::units::{Answer, Unit, in_order, label};
use super::{Finding, Listing, ModelName, Options, Scope, joined, short, shown};
use crate::base::statistics::{deviation, mean, student_95};
use crate::fit::bootstrap::{Estimate, resample};
use crate::procedure::Outcome;
use crate::protocol::Bindings;
use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::json;

/// The measurements of one condition of one block.
pub struct Cell<'a> {
    pub example: Answer<'a>,
    pub settings: Vec<f64>,
    censored: usize,
}

/// Conditions whose derived values differ are kept apart.
pub fn cells<'a>(unit: &Unit<'a>) -> IndexMap<String, Cell<'a>> {
    let mut cells: IndexMap<String, Cell> = IndexMap::new();
    for answer in unit.answers.iter().filter(|answer| {
        answer
            .trial
            .responses
            .first()
            .is_some_and(|first| std::ptr::eq(first, answer.given))
    }) {
        let (trial, Some(outcome @ (Outcome::Setting(_) | Outcome::Censored))) =
            (answer.trial, answer.trial.outcome)
        else {
            continue;
        };
        let derived = unit
            .design
            .derived
            .iter()
            .filter_map(|name| {
                Some(format!(
                    "{name} {}",
                    short(trial.setup.factors.get(name)?.quantity()?.value)
                ))
            })
            .join(", ");
        let condition = label(&trial.condition);
        // A block is often named after its stimulus, and once is enough.
        let block = if condition.split(", ").next() == Some(&trial.block) {
            ""
        } else {
            &trial.block
        };
        let cell = cells
            .entry(joined([block, &condition, &derived]))
            .or_insert(Cell {
                example: *answer,
                settings: Vec::new(),
                censored: 0,
            });
        match outcome {
            Outcome::Setting(level) => cell.settings.push(level),
            _ => cell.censored += 1,
        }
    }
    let blocks = cells
        .values()
        .map(|cell| &cell.example.trial.block)
        .unique()
        .collect_vec();
    let place = |cell: &Cell| {
        blocks
            .iter()
            .position(|block| **block == cell.example.trial.block)
    };
    cells.sort_by(|_, a, _, b| {
        place(a)
            .cmp(&place(b))
            .then_with(|| in_order(&a.example.trial.condition, &b.example.trial.condition))
    });
    cells
}

/// Student's interval, since a dozen measurements are too few to resample one from.
fn threshold(settings: &[f64]) -> Estimate {
    let (value, count) = (mean(settings), settings.len() as f64);
    let half = student_95(count - 1.0) * deviation(settings) / count.sqrt();
    Estimate {
        value,
        low: value - half,
        high: value + half,
    }
}

fn thresholds(unit: &Unit, cells: &IndexMap<String, Cell>) -> Finding {
    let mut finding = Finding {
        headline: true,
        ..Finding::new("thresholds", &unit.scope, "Thresholds", Vec::new())
    };
    finding.estimates = cells
        .iter()
        .map(|(name, cell)| (name.clone(), threshold(&cell.settings)))
        .collect();
    let first = finding
        .estimates
        .iter()
        .take(3)
        .map(|(name, each)| format!("{} for {name}", shown(each)))
        .join("; ");
    let more = if cells.len() > 3 {
        format!("; and {} more", cells.len() - 3)
    } else {
        String::new()
    };
    finding.sentence = format!(
        "The threshold {} is {first}{more}.",
        axis_label(&cells[0].example)
    );
    finding.add(json!({"conditions": cells.keys().collect_vec(), "thresholds": finding.estimates.iter().map(|(_, each)| each.value).collect_vec()}));
    let rows = cells
        .values()
        .zip(&finding.estimates)
        .map(|(cell, (name, each))| {
            vec![
                name.clone(),
                shown(each),
                cell.settings.len().to_string(),
                cell.censored.to_string(),
            ]
        });
    finding.listings.push(Listing::new(
        "Mean settings",
        [
            "Condition",
            "Threshold (95% interval)",
            "Measurements",
            "Censored",
        ],
        rows,
    ));
    let censored: usize = cells.values().map(|cell| cell.censored).sum();
    finding.warnings.extend((censored > 0).then(|| {
        format!("Censored measurements: {censored}. They are left out, which can bias a threshold near a bound.")
    }));
    finding.warnings.extend(
        cells
            .values()
            .any(|cell| cell.settings.len() < 3)
            .then(|| "A condition has too few measurements to trust: under 3.".into()),
    );
    for block in cells
        .values()
        .collect_vec()
        .chunk_by(|a, b| a.example.trial.block == b.example.trial.block)
    {
        let points: Vec<(Bindings, Estimate)> = block
            .iter()
            .map(|cell| {
                (
                    cell.example.trial.condition.clone(),
                    threshold(&cell.settings),
                )
            })
            .collect();
        finding.figures.extend(
            against_factor(&points, &block[0].example)
                .map(|figure| figure.retitled(&block[0].example.trial.block)),
        );
    }
    finding
}

/// The geometric mean of the ratios of thresholds, over the conditions that two parts share.
fn change(
    [before, after]: [&(&Unit, IndexMap<String, Cell>); 2],
    options: &Options,
) -> Option<Finding> {
    let pairs = before
        .1
        .iter()
        .filter_map(|(name, cell)| Some([&cell.settings, &after.1.get(name)?.settings]));
    let pairs = pairs
        .filter(|pair| pair.iter().all(|settings| mean(settings) > 0.0))
        .collect_vec();
    let ratio = |summary: &mut dyn FnMut(&[f64]) -> f64| {
        vec![
            mean(
                &pairs
                    .iter()
                    .map(|[first, last]| (summary(last) / summary(first)).ln())
                    .collect_vec(),
            )
            .exp(),
        ]
    };
    let ratio = options.bootstrap().estimates(&ratio(&mut mean), |draws| {
        ratio(&mut |settings| mean(&resample(settings, draws)))
    })[0];
    let (first, last) = (&before.0.scope.condition, &after.0.scope.condition);
    let scope = Scope {
        condition: format!("{last} against {first}"),
        ..before.0.scope.clone()
    };
    let mut finding = Finding {
        headline: true,
        ..Finding::new(
            "threshold-change",
            &scope,
            "Change in thresholds",
            Vec::new(),
        )
    };
    let verdict = if ratio.high < 1.0 {
        "fell"
    } else if ratio.low > 1.0 {
        "rose"
    } else {
        "did not change reliably"
    };
    let as_change = |ratio: f64| 100.0 * (ratio - 1.0);
    finding.sentence = format!(
        "From {first} to {last} thresholds {verdict}: the change is {} percent, over {} conditions.",
        shown(&Estimate {
            value: as_change(ratio.value),
            low: as_change(ratio.low),
            high: as_change(ratio.high)
        }),
        pairs.len()
    );
    finding.add(json!({"ratio": ratio.value}));
    finding.estimates.push(("ratio".into(), ratio));
    (!pairs.is_empty()).then_some(finding)
}

/// For one observer's parts, in order.
pub fn analyse(units: &[Unit], options: &Options) -> Vec<Finding> {
    let wanted = units
        .iter()
        .filter(|_| options.wants(ModelName::Thresholds));
    let parts = wanted
        .map(|unit| (unit, cells(unit)))
        .filter(|(_, cells)| !cells.is_empty())
        .collect_vec();
    let compared = if let [first, .., last] = parts.as_slice() {
        change([first, last], options)
    } else {
        None
    };
    parts
        .iter()
        .map(|(unit, cells)| thresholds(unit, cells))
        .chain(compared)
        .collect()
}
