//! What an analysis gives: numbers for scripts, and words, tables and figures for people.

use super::options::Options;
use crate::base::units::rounded;
use crate::fit::bootstrap::Estimate;
use crate::fit::{Confusion, Goodness, Matrix};
use serde_json::{Map, Value, json};
use std::collections::HashMap;

// Places in the report's palette.
pub const DATA_COLOUR: usize = 0;
pub const MODEL_COLOUR: usize = 1;
pub const OUTLIER_COLOUR: usize = 3;
pub const GUIDE_COLOUR: usize = 7;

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

pub fn joined<const N: usize>(parts: [&str; N]) -> String {
    parts
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join(", ")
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

#[derive(Clone, Debug)]
pub enum Figure {
    Heat(String, Confusion),
    Chart(Chart),
}

#[derive(Clone, Debug)]
pub struct Chart {
    pub title: String,
    pub axes: [Axis; 2],
    pub series: Vec<Series>,
    /// Whether a unit is as long on both axes.
    pub map: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Axis {
    pub label: String,
    pub log: bool,
    /// Names for the positions 0, 1, 2 and so on.
    pub names: Vec<String>,
    /// Values that the axis must reach.
    pub includes: Vec<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    Dots,
    Line,
    Joined,
    Dashed,
}

#[derive(Clone, Debug)]
pub struct Series {
    /// Without one it is left out of the legend.
    pub name: String,
    pub style: Style,
    pub colour: usize,
    pub marks: Vec<Mark>,
}

#[derive(Clone, Debug)]
pub struct Mark {
    pub x: f64,
    pub y: Estimate,
    pub label: String,
}

impl Mark {
    /// A mark without an interval.
    pub fn at(x: f64, value: f64) -> Self {
        let y = Estimate {
            value,
            low: f64::NAN,
            high: f64::NAN,
        };
        Self::within(x, y)
    }

    pub fn within(x: f64, y: Estimate) -> Self {
        Self {
            x,
            y,
            label: String::new(),
        }
    }

    pub fn labelled(self, label: &str) -> Self {
        Self {
            label: label.into(),
            ..self
        }
    }
}

impl Series {
    pub fn new(
        name: &str,
        style: Style,
        colour: usize,
        marks: impl IntoIterator<Item = Mark>,
    ) -> Self {
        Self {
            name: name.into(),
            style,
            colour,
            marks: marks.into_iter().collect(),
        }
    }

    /// The rows of a matrix as labelled points, on two of its columns. A missing second column counts as 0.
    pub fn points(
        name: &str,
        colour: usize,
        labels: &[String],
        matrix: &Matrix,
        [x, y]: [usize; 2],
    ) -> Self {
        let marks = labels.iter().enumerate().map(|(row, label)| {
            let height = matrix.get((row, y)).copied().unwrap_or(0.0);
            Mark::at(matrix[(row, x)], height).labelled(label)
        });
        Self::new(name, Style::Dots, colour, marks)
    }
}

impl Axis {
    pub fn new(label: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            ..Self::default()
        }
    }

    pub fn log(self, log: bool) -> Self {
        Self { log, ..self }
    }

    pub fn including(self, values: &[f64]) -> Self {
        Self {
            includes: values.to_vec(),
            ..self
        }
    }

    pub fn named(self, names: &[String]) -> Self {
        Self {
            names: names.to_vec(),
            ..self
        }
    }
}

impl Figure {
    pub fn chart(title: impl Into<String>, axes: [Axis; 2], series: Vec<Series>) -> Self {
        Self::Chart(Chart {
            title: title.into(),
            axes,
            series,
            map: false,
        })
    }

    pub fn map(title: impl Into<String>, labels: [String; 2], series: Vec<Series>) -> Self {
        Self::Chart(Chart {
            title: title.into(),
            axes: labels.map(Axis::new),
            series,
            map: true,
        })
    }

    pub fn retitled(mut self, detail: &str) -> Self {
        let (Self::Heat(title, _) | Self::Chart(Chart { title, .. })) = &mut self;
        *title = joined([title, detail]);
        self
    }

    pub fn title(&self) -> &str {
        match self {
            Self::Heat(title, _) | Self::Chart(Chart { title, .. }) => title,
        }
    }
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

/// Three significant figures.
pub fn short(value: f64) -> String {
    rounded(format!("{value:.2e}").parse().unwrap_or(value))
}

/// An estimate, with as much of its interval as is known.
pub fn shown(estimate: &Estimate) -> String {
    let Estimate { value, low, high } = *estimate;
    if !value.is_finite() {
        return "no estimate".into();
    }

    let width = high - low;
    if width.is_finite() && width > 1e-12 {
        format!("{} ({} to {})", short(value), short(low), short(high))
    } else if low.is_nan() && high.is_finite() {
        format!("{} (at most {})", short(value), short(high))
    } else if low.is_finite() && high.is_nan() {
        format!("{} (at least {})", short(value), short(low))
    } else {
        short(value)
    }
}

pub fn percent(share: f64) -> String {
    if share.is_finite() {
        format!("{:.1}%", 100.0 * share)
    } else {
        "n/a".into()
    }
}

pub fn p_text(p: f64) -> String {
    if p.is_nan() {
        "no p-value".into()
    } else if p < 0.001 {
        "p < 0.001".into()
    } else {
        format!("p = {p:.3}")
    }
}

pub fn rows_of(matrix: &Matrix) -> Vec<Vec<f64>> {
    matrix
        .row_iter()
        .map(|row| row.iter().copied().collect())
        .collect()
}
