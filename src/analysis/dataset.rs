//! One observer's responses as a tidy table, which is all that analyses see of sessions.

use super::finding::Scope;
use crate::record::design::Design;
use crate::record::header::Parameters;
use crate::record::roles::Grouping;
use crate::record::session::Session;
use crate::record::trial::{Response, TrialRecord};
use itertools::Itertools;

/// One observer's valid responses in one part of a study, practice aside.
pub struct Dataset<'a> {
    pub scope: Scope,
    pub design: &'a Design,
    pub sessions: Vec<&'a Session>,
    pub answers: Vec<Answer<'a>>,
}

/// One row of a dataset.
#[derive(Clone, Copy)]
pub struct Answer<'a> {
    /// An index into the dataset's sessions.
    pub session: usize,
    /// The trial's block, or nothing when blocks are pooled.
    pub block: &'a str,
    pub trial: &'a TrialRecord,
    pub given: &'a Response,
    pub grouping: &'a Grouping,
}

impl<'a> Dataset<'a> {
    pub fn answers_to(&self, question: &str) -> Vec<Answer<'a>> {
        let own = self
            .answers
            .iter()
            .filter(|answer| answer.given.question == question);
        own.copied().collect()
    }

    /// What the observer used, if it was a model and the same one in every session.
    pub fn planted(&self) -> Option<&'a Parameters> {
        let mut plantings = self
            .sessions
            .iter()
            .map(|session| session.header.simulated.as_ref());
        plantings.all_equal_value().ok()?
    }

    pub fn planted_number(&self, name: &str) -> Option<f64> {
        self.planted()?.get(name)?.as_f64()
    }
}

impl Answer<'_> {
    pub fn is_last_stage(&self) -> bool {
        let is_later = |other: &Response| {
            other.question == self.given.question && other.stage > self.given.stage
        };
        !self.trial.responses.iter().any(is_later)
    }

    pub fn is_adaptive(&self) -> bool {
        self.trial.setup.procedure.is_some()
    }

    pub fn is_missed(&self) -> bool {
        self.given.response.is_none()
    }

    /// The level's name and unit, for an axis.
    pub fn axis_label(&self) -> String {
        let name = self.trial.axis.as_deref().unwrap_or("level");
        with_unit(
            name,
            self.trial.level().map_or("", |level| level.unit.symbol()),
        )
    }
}

pub fn with_unit(name: &str, unit: &str) -> String {
    if unit.is_empty() {
        name.into()
    } else {
        format!("{name} ({unit})")
    }
}
