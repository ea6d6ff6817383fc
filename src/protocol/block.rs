//! Compiled blocks: their conditions, and each trial that they can give.

use super::procedure::ProcedurePlan;
use super::script::Script;
use super::spec::block::Order;
use crate::base::diagnostic::Place;
use crate::base::display::Display;
use crate::base::interval::Interval;
use crate::base::units::{Quantity, Unit, tidied};
use crate::expr::number::Variable;
use crate::expr::scope::Reads;
use crate::record::value::Factors;
use std::collections::BTreeSet;
use std::sync::Arc;

pub struct Block {
    pub name: String,
    pub place: Place,
    pub instructions: Option<String>,
    pub shows_sheet: bool,
    pub is_practice: bool,
    pub is_counterbalanced: bool,
    pub order: Order,
    pub repeats: u32,
    /// Trials in one run; an estimate where a procedure decides.
    pub trials: usize,
    pub times: Option<u32>,
    pub until: Option<f64>,
    pub break_every: Option<u32>,
    /// How many rows one is drawn from for each trial, and whether a pair's sides are drawn too.
    pub rows: usize,
    pub has_pairs: bool,
    pub conditions: Vec<Condition>,
    /// The level of its trials without a procedure.
    pub level: Option<ConstantLevels>,
    /// What its trials read, and which factors give right answers.
    pub reads: Reads,
    pub answers: BTreeSet<String>,
}

#[derive(Clone)]
pub struct ConstantLevels {
    pub factor: String,
    pub unit: Unit,
    pub span: Interval,
}

pub struct Condition {
    /// The kind of trial.
    pub template: String,
    pub factors: Factors,
    /// The factors that tell it from the others of its block, as they are recorded and as they were written.
    pub label: Factors,
    pub written_label: Factors,
    pub procedure: Option<Arc<ProcedurePlan>>,
    pub derived: Vec<Derivation>,
    /// The procedure's level, if there is one, and then the derived values.
    pub variables: Vec<Variable>,
    /// In the order of their draws. One that could not be compiled is left out.
    pub variants: Vec<Variant>,
}

/// What is drawn for a trial of some condition.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Draw {
    pub row: usize,
    pub is_swapped: bool,
    /// The procedure's level, where that names something and so cannot be a variable.
    pub named_level: Option<f64>,
}

pub struct Variant {
    pub draw: Draw,
    /// All but the variables.
    pub factors: Factors,
    /// The factors that stand for a variable, each with its index.
    pub aliases: Vec<(String, usize)>,
    pub script: Arc<Script>,
}

/// One condition of one block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Track {
    pub block: usize,
    pub condition: usize,
}

#[derive(Clone)]
pub struct Derivation {
    pub variable: Variable,
    pub threshold: Track,
    pub over: Option<Track>,
    /// With the conversion between their units.
    pub times: f64,
}

/// One trial that can occur.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub track: Track,
    pub block: &'a Block,
    pub condition: &'a Condition,
    pub variant: &'a Variant,
}

pub fn cases(blocks: &[Block]) -> impl Iterator<Item = Case<'_>> + Clone {
    blocks.iter().enumerate().flat_map(|(block_index, block)| {
        block
            .conditions
            .iter()
            .enumerate()
            .flat_map(move |(index, condition)| {
                let track = Track {
                    block: block_index,
                    condition: index,
                };
                condition.variants.iter().map(move |variant| Case {
                    track,
                    block,
                    condition,
                    variant,
                })
            })
    })
}

impl Block {
    /// Whether it can be a session's first.
    pub fn may_open(&self, all: &[Self]) -> bool {
        std::ptr::eq(self, &all[0]) || (self.is_counterbalanced && all[0].is_counterbalanced)
    }
}

impl Condition {
    pub fn ranges(&self) -> Vec<Interval> {
        self.variables
            .iter()
            .map(|variable| variable.range)
            .collect()
    }

    pub fn variant(&self, draw: Draw) -> Option<&Variant> {
        let named_level = self
            .variants
            .first()?
            .draw
            .named_level
            .and(draw.named_level);
        let draw = Draw {
            named_level,
            ..draw
        };
        let at = self.variants.partition_point(|variant| variant.draw < draw);
        self.variants.get(at).filter(|variant| variant.draw == draw)
    }

    pub fn is_varied_by(&self, factor: &str) -> bool {
        self.procedure
            .as_ref()
            .is_some_and(|procedure| procedure.level.name == factor)
    }

    pub fn level_is_in_whole_frames(&self) -> bool {
        self.procedure.as_ref().is_some_and(|procedure| {
            self.variants
                .iter()
                .any(|variant| variant.script.is_in_whole_frames(&procedure.level.name))
        })
    }
}

impl ConstantLevels {
    /// The level among some factors, in this unit.
    pub fn among(&self, factors: &Factors, display: &Display) -> Option<f64> {
        let written = factors.get(&self.factor)?.quantity()?;
        let value = display.convert(written, self.unit)?;
        Some(if written.unit == self.unit {
            value
        } else {
            tidied(value)
        })
    }
}

impl<'a> Case<'a> {
    pub fn script(&self) -> &'a Script {
        &self.variant.script
    }

    /// Whether a factor gets its value only while the session runs.
    pub fn is_variable(&self, name: &str) -> bool {
        let mut variables = self.condition.variables.iter();
        variables.any(|variable| variable.name == name)
            || self.variant.aliases.iter().any(|(alias, _)| alias == name)
    }

    /// The factor that holds its level.
    pub fn axis(&self) -> Option<&'a str> {
        match (&self.condition.procedure, &self.block.level) {
            (Some(procedure), _) => Some(&procedure.level.name),
            (None, level) => Some(&level.as_ref()?.factor),
        }
    }

    /// Its level, if that is fixed before the session.
    pub fn level(&self, display: &Display) -> Option<Quantity> {
        if let Some(procedure) = &self.condition.procedure {
            return Some(procedure.level.quantity(self.variant.draw.named_level?));
        }
        let levels = self.block.level.as_ref()?;
        Some(Quantity {
            value: levels.among(&self.variant.factors, display)?,
            unit: levels.unit,
        })
    }
}
