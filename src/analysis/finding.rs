//! What an analysis gives: numbers for scripts, and words, tables and figures for people.

use crate::base::units::rounded;
use crate::fit::bootstrap::Estimate;
use crate::fit::{Confusion, Matrix};
use serde_json::{Map, Value, json};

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
    pub numbers: Map<String, Value>,
    pub estimates: Vec<(String, Estimate)>,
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
    pub fn at(x: f64, value: f64) -> Self {
        Self::within(
            x,
            Estimate {
                value,
                low: f64::NAN,
                high: f64::NAN,
            },
        )
    }

    pub fn within(x: f64, y: Estimate) -> Self {
        Self {
            x,
            y,
            label: String::new(),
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

    /// The rows of a matrix as labelled points, on two of its columns.
    pub fn points(
        name: &str,
        colour: usize,
        labels: &[String],
        matrix: &Matrix,
        [x, y]: [usize; 2],
    ) -> Self {
        let mark = |(row, label): (usize, &String)| Mark {
            label: label.clone(),
            ..Mark::at(
                matrix[(row, x)],
                matrix.get((row, y)).copied().unwrap_or(0.0),
            )
        };
        Self::new(
            name,
            Style::Dots,
            colour,
            labels.iter().enumerate().map(mark),
        )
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
        let row = |(i, name): (usize, &String)| {
            std::iter::once(name.clone())
                .chain((0..columns.len()).map(|j| cell(i, j)))
                .collect()
        };
        Self::new(
            caption,
            std::iter::once(&String::new()).chain(columns),
            rows.iter().enumerate().map(row),
        )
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
        let mut all = json!({"model": self.model, "experiment": self.scope.experiment, "observer": self.scope.observer, "condition": self.scope.condition});
        for (key, value) in &self.numbers {
            all[key] = value.clone();
        }
        all["intervals"] = self
            .estimates
            .iter()
            .map(|(name, estimate)| (name.clone(), json!(estimate)))
            .collect::<Map<_, _>>()
            .into();
        all["warnings"] = json!(self.warnings);
        all
    }
}

/// Three significant figures.
pub fn short(value: f64) -> String {
    rounded(format!("{value:.2e}").parse().unwrap_or(value))
}

pub fn shown(estimate: &Estimate) -> String {
    match estimate {
        Estimate { value, .. } if !value.is_finite() => "no estimate".into(),
        Estimate { value, low, high } if (high - low).is_finite() && high - low > 1e-12 => {
            format!("{} ({} to {})", short(*value), short(*low), short(*high))
        }
        Estimate { value, low, high } if low.is_nan() && high.is_finite() => {
            format!("{} (at most {})", short(*value), short(*high))
        }
        Estimate { value, low, high } if low.is_finite() && high.is_nan() => {
            format!("{} (at least {})", short(*value), short(*low))
        }
        Estimate { value, .. } => short(*value),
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
    match p {
        _ if p.is_nan() => "no p-value".into(),
        ..0.001 => "p < 0.001".into(),
        _ => format!("p = {p:.3}"),
    }
}

pub fn rows_of(matrix: &Matrix) -> Vec<Vec<f64>> {
    matrix
        .row_iter()
        .map(|row| row.iter().copied().collect())
        .collect()
}
