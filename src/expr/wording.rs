//! Compiled text, which may hold the values of variables.

use crate::base::units::{Unit, rounded};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Wording(Vec<Part>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Part {
    Text(String),
    Variable(usize, Unit),
}

impl From<&str> for Wording {
    fn from(text: &str) -> Self {
        Self(vec![Part::Text(text.into())])
    }
}

impl Wording {
    pub fn push_text(&mut self, text: &str) {
        match self.0.last_mut() {
            Some(Part::Text(last)) => last.push_str(text),
            _ => self.0.push(Part::Text(text.into())),
        }
    }

    pub fn push_variable(&mut self, index: usize, unit: Unit) {
        self.0.push(Part::Variable(index, unit));
    }

    pub fn variables(&self) -> impl Iterator<Item = usize> {
        self.0.iter().filter_map(|part| match part {
            Part::Variable(index, _) => Some(*index),
            Part::Text(_) => None,
        })
    }

    pub fn filled(&self, variables: &[f64]) -> String {
        self.with(|index| rounded(variables[index]))
    }

    /// With a number as long as any in place of each variable, for making room.
    pub fn at_its_longest(&self) -> String {
        self.with(|_| "-0.0000000".into())
    }

    fn with(&self, number: impl Fn(usize) -> String) -> String {
        let words = |part: &Part| match part {
            Part::Text(text) => text.clone(),
            Part::Variable(index, Unit::None) => number(*index),
            Part::Variable(index, unit) => format!("{} {}", number(*index), unit.symbol()),
        };
        self.0.iter().map(words).collect()
    }
}
