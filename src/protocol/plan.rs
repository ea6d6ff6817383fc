//! A protocol compiled for one rig and one observer: every trial that it can give, and their roles.

use super::block::{Block, Case, Condition, Track, cases};
use super::script::{Phase, Slot};
use crate::base::display::Display;
use crate::base::interval::Interval;
use crate::base::light::Light;
use crate::expr::number::fingerprint;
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

impl TextKind {
    pub fn of(index: usize, phase: &Phase) -> Self {
        Self {
            phase: index,
            beside_stimuli: !phase.shown.is_empty(),
        }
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

    /// The slot whose outcome a trial's procedure is told. A catch trial has none.
    pub fn told_slot(&self, case: &Case) -> Option<usize> {
        let procedure = case.condition.procedure.as_ref()?;
        let question = self.design.roles.blocks[&case.block.name]
            .followed
            .get(&procedure.name);
        let is_it = |slot: &Slot| {
            slot.answer.is_some() && question.is_none_or(|name| *name == slot.question.name)
        };

        let slots = &case.script().slots;
        slots
            .iter()
            .position(is_it)
            .filter(|&index| !slots[index].is_catch())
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
