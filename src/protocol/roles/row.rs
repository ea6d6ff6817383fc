//! One question on one trial that can occur.

use crate::protocol::block::Case;
use crate::protocol::script::Slot;
use crate::record::design::{BLANK, kinds};
use itertools::Itertools;

pub struct Row<'a> {
    pub case: Case<'a>,
    pub slot: &'a Slot,
    pub stimuli: Vec<&'a str>,
    pub level: Option<u64>,
    pub level_is_contrast: bool,
    /// Whether its procedure follows it.
    pub is_followed: bool,
    /// The factors of its block that are drawn.
    pub drawn: &'a [String],
}

impl<'a> Row<'a> {
    pub fn kind(&self) -> &str {
        self.slot.question.kind
    }

    pub fn lone_stimulus(&self) -> Option<&'a str> {
        self.stimuli.iter().copied().exactly_one().ok()
    }

    pub fn factor(&self, name: &str) -> Option<&'a str> {
        Some(self.case.variant.factors.get(name)?.text())
    }

    /// A factor's value, unless it is drawn here.
    pub fn set_factor(&self, name: &str) -> Option<&'a str> {
        if self.drawn.iter().any(|drawn| drawn == name) {
            None
        } else {
            self.factor(name)
        }
    }

    /// Whether its answer can be a point of a psychometric function.
    pub fn is_graded(&self) -> bool {
        let has_two_choices = self.slot.question.task.menu().choices.len() == 2;
        [kinds::CHOICE, kinds::DETECTION].contains(&self.kind())
            && (self.slot.answer.is_some() || has_two_choices)
    }

    /// What its analysis tells apart by itself: the row of a confusion matrix, or signal from noise.
    pub fn category(&self) -> &'a str {
        let stimulus = self.stimuli.first().copied().unwrap_or(BLANK);
        let slots = &self.case.script().slots;
        let is_identified = slots
            .iter()
            .any(|other| other.stage >= self.slot.stage && other.question.kind == kinds::CHOICE);
        match self.kind() {
            kinds::DETECTION if is_identified => stimulus,
            kinds::CHOICE if self.case.axis().is_none() || !self.is_graded() => {
                self.slot.answer_name().unwrap_or(stimulus)
            }
            _ => self.slot.answer_name().unwrap_or(""),
        }
    }
}
