//! Figures, as numbers that the report draws.

use super::wording::joined;
use crate::fit::bootstrap::Estimate;
use crate::fit::{Confusion, Matrix};

// Places in the report's palette.
pub const DATA_COLOUR: usize = 0;

pub const MODEL_COLOUR: usize = 1;

pub const OUTLIER_COLOUR: usize = 3;

pub const GUIDE_COLOUR: usize = 7;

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
