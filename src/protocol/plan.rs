//! A protocol compiled for one rig and one observer: every trial that it can give, and their roles.

use super::procedure::ProcedurePlan;
use super::script::Script;
use super::spec::block::Order;
use crate::base::diagnostic::Place;
use crate::base::display::Display;
use crate::base::interval::Interval;
use crate::base::light::Light;
use crate::base::units::{Quantity, Unit, tidied};
use crate::expr::number::{Variable, fingerprint};
use crate::expr::scope::Reads;
use crate::record::conventions::Conventions;
use crate::record::design::{BLANK, Design};
use crate::record::header::Parameters;
use crate::record::roles::TrialRoles;
use crate::record::value::Factors;
use crate::stimulus::compiled::Stimulus;
use crate::stimulus::scene::Layer;
use crate::stimulus::spec::SizeScale;
use crate::stimulus::text::lettering::Lettering;
use crate::stimulus::text::setting::Typesetter;
use indexmap::IndexMap;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

pub struct Plan {
    pub display: Display,
    pub conventions: Conventions,
    pub setting: Setting,
    /// The values of the observer's group.
    pub group: Factors,
    pub blocks: Vec<Block>,
    /// Each stimulus that can be drawn, as the first trial that shows it has it.
    pub examples: IndexMap<String, Example>,
    /// The stimuli that no trial shows, and that only lend their layers to others.
    pub bases: BTreeSet<String>,
    pub sheet: Vec<Example>,
    pub repeats_disturbed: bool,
    /// The parameters that the protocol plants in a model observer.
    pub planted: Parameters,
    pub layout: Layout,
    pub design: Design,
}

/// What stays the same throughout a session.
pub struct Setting {
    pub background: Light,
    /// The field's radius.
    pub field: Option<f64>,
    pub fixation: Option<Layer>,
    pub size_scale: Option<SizeScale>,
    pub typesetter: Arc<Typesetter>,
    pub tones: Vec<Tone>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Tone {
    pub hertz: f64,
    pub seconds: f64,
    pub volume: f64,
}

/// A stimulus by itself, with each variable at its highest.
#[derive(Clone)]
pub struct Example {
    pub stimulus: Stimulus,
    pub variables: Vec<f64>,
    /// How long it is up.
    pub frames: Option<u32>,
    /// Whether any trial shows it.
    pub is_shown: bool,
}

/// Where text goes, so that it covers no stimulus.
#[derive(Default)]
pub struct Layout {
    /// By the question's place among the protocol's.
    pub panels: HashMap<usize, PanelPlace>,
    /// The heights of phases' texts.
    pub texts: HashMap<TextKind, f64>,
}

#[derive(Clone, Copy)]
pub struct PanelPlace {
    /// Above its usual place, in pixels.
    pub lift: f64,
    /// False where there is no room to show a selection, so that only keys answer.
    pub can_select: bool,
}

/// Texts of one kind share a place, so that the place gives nothing away.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TextKind {
    pub phase: usize,
    pub beside_stimuli: bool,
}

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
    pub fn has_variable(&self, name: &str) -> bool {
        self.variables.iter().any(|variable| variable.name == name)
    }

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

impl Example {
    pub fn form(&self) -> Form<'_> {
        Form {
            stimulus: &self.stimulus,
            ranges: self.variables.iter().map(|&value| value.into()).collect(),
        }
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

/// Equal for variables with the same ranges.
pub fn ranges_key(ranges: &[Interval]) -> u64 {
    let bits: Vec<_> = ranges
        .iter()
        .map(|range| (range.low.to_bits(), range.high.to_bits()))
        .collect();
    fingerprint(&bits)
}

/// A stimulus, and the ranges of the variables of some trial that shows it.
pub struct Form<'a> {
    pub stimulus: &'a Stimulus,
    pub ranges: Vec<Interval>,
}

impl Plan {
    /// Each different form that trials show, and then the stimuli that none shows.
    pub fn forms(&self) -> Vec<Form<'_>> {
        let mut forms = Vec::new();
        let mut seen = HashSet::new();
        for case in self.cases() {
            let ranges = case.condition.ranges();
            let key = ranges_key(&ranges);
            for shown in case.script().phases.iter().flat_map(|phase| &phase.shown) {
                if seen.insert((Arc::as_ptr(&shown.stimulus), key)) {
                    forms.push(Form {
                        stimulus: &shown.stimulus,
                        ranges: ranges.clone(),
                    });
                }
            }
        }

        forms.extend(self.unshown().map(Example::form));
        forms
    }

    /// The stimuli that no trial shows, bases aside.
    pub fn unshown(&self) -> impl Iterator<Item = &Example> {
        let is_unshown =
            |example: &&Example| !example.is_shown && !self.bases.contains(&example.stimulus.name);
        self.examples.values().filter(is_unshown)
    }

    pub fn cases(&self) -> impl Iterator<Item = Case<'_>> + Clone {
        cases(&self.blocks)
    }

    /// Every stimulus that can be shown by itself.
    pub fn showable(&self) -> impl Iterator<Item = &Example> {
        self.examples
            .values()
            .filter(|example| example.stimulus.name != BLANK)
    }

    pub fn condition(&self, track: Track) -> &Condition {
        &self.blocks[track.block].conditions[track.condition]
    }

    pub fn roles_of(&self, case: &Case) -> &TrialRoles {
        &self.design.roles.trials[&case.condition.template]
    }

    pub fn lettering(&self) -> Lettering<'_> {
        let Setting {
            typesetter,
            background,
            ..
        } = &self.setting;
        Lettering::with(
            typesetter,
            self.display.screen,
            background.luminance,
            self.display.reach,
        )
    }

    pub fn needs_sound(&self) -> bool {
        self.cases().any(|case| {
            case.script()
                .phases
                .iter()
                .any(|phase| phase.sound.is_some())
        })
    }

    pub fn is_adaptive(&self) -> bool {
        self.cases().any(|case| case.condition.procedure.is_some())
    }

    /// Every factor that a trial can record, in the order of their columns.
    pub fn factors(&self) -> Vec<String> {
        let mut names = indexmap::IndexSet::new();
        for condition in self.blocks.iter().flat_map(|block| &block.conditions) {
            names.extend(condition.factors.keys());
            names.extend(condition.variables.iter().map(|variable| &variable.name));
        }
        names.extend(self.cases().flat_map(|case| case.variant.factors.keys()));
        names.extend(self.group.keys());
        names.into_iter().cloned().collect()
    }
}
