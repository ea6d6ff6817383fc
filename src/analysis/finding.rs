//! What an analysis gives: numbers for scripts, and words, tables and figures for people.

use super::figure::Figure;
use super::options::Options;
use super::wording::{joined, shown};
use crate::fit::bootstrap::Estimate;
use crate::fit::{Goodness, Matrix};
use serde_json::{Map, Value, json};
use std::collections::HashMap;

#[derive(Default)]
pub struct Analysis {
    pub title: String,
    /// What was left out, or kept apart.
    pub notes: Vec<String>,
    pub findings: Vec<Finding>,
    pub methods: Vec<String>,
}

/// Whose data a finding is about. Empty parts do not apply.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
pub struct Scope {
    pub experiment: String,
    pub observer: String,
    pub condition: String,
}

impl Scope {
    pub fn narrowed(&self, condition: &str) -> Self {
        Self {
            condition: joined([&self.condition, condition]),
            ..self.clone()
        }
    }

    /// The scope of a comparison of this condition with another of the same observer.
    pub fn against(&self, other: &Self) -> Self {
        Self {
            condition: format!("{} against {}", self.condition, other.condition),
            ..other.clone()
        }
    }

    pub fn label(&self) -> String {
        joined([&self.experiment, &self.observer, &self.condition])
    }
}

#[derive(Clone, Debug, Default)]
pub struct Finding {
    pub model: &'static str,
    pub scope: Scope,
    pub title: String,
    /// The result in plain words.
    pub sentence: String,
    /// Whether the report opens with it.
    pub headline: bool,
    /// Whether it is a variant that people see only as a row in another finding's table.
    pub only_numbers: bool,
    /// Whether another finding's headline speaks for it.
    pub is_summarised: bool,
    pub numbers: Map<String, Value>,
    pub estimates: Vec<(String, Estimate)>,
    /// The values that a model observer was given, by the names of the estimates that aim at them.
    pub planted: HashMap<String, f64>,
    /// What ranks it among the other models of the same table.
    pub goodness: Option<Goodness>,
    /// Its model's sentence in the methods.
    pub method: Option<fn(&Options) -> String>,
    pub listings: Vec<Listing>,
    pub figures: Vec<Figure>,
    /// Figures that the report folds away.
    pub detail_figures: Vec<Figure>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Listing {
    pub caption: String,
    /// The first row is the heading.
    pub rows: Vec<Vec<String>>,
    /// Whether it is left out of the terminal and folded away in the report.
    pub detail: bool,
}

impl Listing {
    pub fn new<S: ToString>(
        caption: &str,
        heading: impl IntoIterator<Item = S>,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Self {
        let heading = heading.into_iter().map(|name| name.to_string()).collect();
        Self {
            caption: caption.into(),
            rows: std::iter::once(heading).chain(rows).collect(),
            detail: false,
        }
    }

    pub fn matrix(
        caption: &str,
        rows: &[String],
        columns: &[String],
        cell: impl Fn(usize, usize) -> String,
    ) -> Self {
        let mut heading = vec![String::new()];
        heading.extend_from_slice(columns);

        let body = rows.iter().enumerate().map(|(row, name)| {
            let mut cells = vec![name.clone()];
            cells.extend((0..columns.len()).map(|column| cell(row, column)));
            cells
        });
        Self::new(caption, heading, body)
    }

    pub fn detail(self) -> Self {
        Self {
            detail: true,
            ..self
        }
    }
}

impl Finding {
    pub fn new(
        model: &'static str,
        scope: &Scope,
        title: impl Into<String>,
        warnings: Vec<String>,
    ) -> Self {
        Self {
            model,
            scope: scope.clone(),
            title: title.into(),
            warnings,
            ..Self::default()
        }
    }

    /// A finding that the report opens with.
    pub fn headlined(model: &'static str, scope: &Scope, title: impl Into<String>) -> Self {
        Self {
            headline: true,
            ..Self::new(model, scope, title, Vec::new())
        }
    }

    /// Adds an estimate, with the value that it aims at if the observer was a model.
    pub fn estimate(&mut self, name: impl Into<String>, estimate: Estimate, planted: Option<f64>) {
        let name = name.into();
        if let Some(planted) = planted {
            self.planted.insert(name.clone(), planted);
        }
        self.estimates.push((name, estimate));
    }

    pub fn warn(&mut self, warning: impl Into<String>) {
        self.warnings.push(warning.into());
    }

    /// Adds the entries of a JSON object to the numbers.
    pub fn add(&mut self, numbers: Value) {
        if let Value::Object(numbers) = numbers {
            self.numbers.extend(numbers);
        }
    }

    pub fn list_estimates(&self) -> Listing {
        let rows = self
            .estimates
            .iter()
            .map(|(name, estimate)| vec![name.clone(), shown(estimate)]);
        Listing::new("Estimates", ["Parameter", "Estimate (95% interval)"], rows)
    }

    pub fn json(&self) -> Value {
        let mut all = json!({
            "model": self.model,
            "experiment": self.scope.experiment,
            "observer": self.scope.observer,
            "condition": self.scope.condition,
        });
        for (key, value) in &self.numbers {
            all[key] = value.clone();
        }

        let mut intervals = Map::new();
        for (name, estimate) in &self.estimates {
            intervals.insert(name.clone(), json!(estimate));
        }
        all["intervals"] = intervals.into();
        all["warnings"] = json!(self.warnings);
        all
    }
}

pub fn rows_of(matrix: &Matrix) -> Vec<Vec<f64>> {
    matrix
        .row_iter()
        .map(|row| row.iter().copied().collect())
        .collect()
}
