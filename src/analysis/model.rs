//! What each file in `models/` declares, and what it is given.

use super::dataset::{Answer, Dataset};
use super::finding::{Finding, Scope};
use super::options::Options;
use crate::base::diagnostic::Result;
use crate::fit::psychometric::Point;
use crate::fit::{Confusion, Proximities, Space};
use crate::record::design::QuestionDesign;
use indexmap::IndexMap;

pub type Findings = Result<Vec<Finding>>;

/// Physical measures by name, each with a value for every stimulus.
pub type Measures<'a> = [(&'a str, Vec<f64>)];

#[derive(Clone, Copy)]
pub struct Model {
    /// As `--model` names it. Entries for different inputs may share a name.
    pub name: &'static str,
    /// Whether it is fitted without being named.
    pub by_default: bool,
    /// What it applies to, for a user who named it in vain.
    pub needs: &'static str,
    /// Its sentence in the methods.
    pub method: fn(&Options) -> String,
    pub input: Input,
}

/// What a model is fitted to. Where it does not apply, it gives no findings.
#[derive(Clone, Copy)]
pub enum Input {
    /// One condition of one observer, or a table.
    Confusions(fn(&Tabulated) -> Findings),
    /// One series of a table.
    Counts(fn(&[Point], &Scope, &Options) -> Findings),
    /// One question of one observer, in all its conditions.
    Question(fn(&Asked) -> Findings),
    /// One observer's parts of a study, in order.
    Observer(fn(&[Dataset], &Options) -> Findings),
    /// A group's judgements of pairs.
    Ratings(fn(&Rated) -> Result<Scalings>),
}

impl Model {
    pub fn is_wanted(&self, options: &Options) -> bool {
        options
            .model
            .as_ref()
            .map_or(self.by_default, |only| only == self.name)
    }
}

pub struct Asked<'a> {
    pub dataset: &'a Dataset<'a>,
    pub question: &'a QuestionDesign,
    pub answers: Vec<Answer<'a>>,
    pub scope: Scope,
    pub options: &'a Options,
}

impl Asked<'_> {
    /// Whether an answer can be a point of a psychometric function.
    pub fn is_graded(&self, answer: &Answer) -> bool {
        answer.trial.axis.is_some()
            && (answer.given.answer.is_some() || self.question.choices.len() == 2)
    }
}

pub struct Tabulated<'a> {
    pub table: &'a Confusion,
    /// Each session's name and own counts.
    pub sessions: Vec<(&'a str, Confusion)>,
    pub missed: usize,
    pub measures: &'a Measures<'a>,
    pub spaces: Spaces<'a>,
    /// None for a table.
    pub dataset: Option<&'a Dataset<'a>>,
    pub scope: Scope,
    pub options: &'a Options,
}

impl Tabulated<'_> {
    /// Two stimuli leave nothing for a model to explain, and neither does a single response.
    pub fn is_worth_modelling(&self) -> bool {
        let table = self.table;
        let has_structure = || table.stimuli.len() > 2 && table.independence().df > 0;
        table.counts.sum() > 0.0 && (!self.options.fits_all() || has_structure())
    }

    pub fn is_square_and_worth_modelling(&self) -> bool {
        self.table.is_square() && self.is_worth_modelling()
    }
}

/// The spaces that confusions can be explained in.
#[derive(Clone, Copy)]
pub struct Spaces<'a> {
    pub given: Option<&'a Space>,
    pub scaled: &'a [Scaled],
}

pub struct Rated<'a> {
    pub data: &'a Proximities,
    pub measures: &'a Measures<'a>,
    pub scope: &'a Scope,
    pub options: &'a Options,
}

#[derive(Default)]
pub struct Scalings {
    pub findings: Vec<Finding>,
    pub spaces: Vec<Scaled>,
}

/// A space from ratings, with each observer's weights in it. A physical measure may be appended to it.
pub struct Scaled {
    pub space: Space,
    pub weights: IndexMap<String, Vec<f64>>,
}

impl Scalings {
    pub fn append(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.spaces.extend(other.spaces);
    }
}
