//! One trial: a script with values for its variables. Nothing that it does can fail.

use super::block::Case;
use super::plan::{PanelPlace, Plan, TextKind};
use super::script::{LEVEL, Phase, Script, Slot};
use crate::base::interval::Interval;
use crate::record::roles::{Showing, TrialRoles};
use crate::record::trial::Setup;
use crate::stimulus::compiled::Stimulus;
use std::borrow::Cow;
use std::sync::Arc;

/// The level that a procedure set.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    pub start: f64,
    pub bounds: Interval,
}

pub struct Trial {
    pub number: u32,
    pub setup: Setup,
    pub script: Arc<Script>,
    pub roles: TrialRoles,
    pub variables: Vec<f64>,
    /// The factor that holds its level.
    pub axis: Option<String>,
    pub level: Option<Level>,
    /// The slot whose outcome its procedure is told.
    pub told: Option<usize>,
    /// Each phase's length or, if it asks, the longest that it waits.
    pub frames: Vec<Option<u32>>,
    /// By slot.
    pub panels: Vec<PanelPlace>,
    /// By phase: how far above the centre its text goes.
    pub text_heights: Vec<f64>,
    /// Whether a stimulus that stays up goes on from phase to phase.
    pub unbroken_time: bool,
}

impl Trial {
    /// `variables` has a value for each of the condition's.
    pub fn new(plan: &Plan, case: &Case, mut variables: Vec<f64>, number: u32) -> Self {
        let Case {
            condition, variant, ..
        } = case;
        let script = variant.script.clone();

        let mut factors = variant.factors.clone();
        for (variable, value) in condition.variables.iter().zip(&mut variables) {
            if plan.conventions.values_as_used && script.is_in_whole_frames(&variable.name) {
                *value = plan.display.as_shown(variable.quantity(*value));
            }
            factors.insert(variable.name.clone(), variable.quantity(*value).into());
        }
        for (alias, index) in &variant.aliases {
            factors[alias] = factors[&condition.variables[*index].name].clone();
        }

        let procedure = condition.procedure.as_ref();
        let setup = Setup {
            template: condition.template.clone(),
            procedure: procedure.map(|procedure| procedure.name.clone()),
            factors,
        };
        let level = procedure.map(|procedure| Level {
            start: variables[LEVEL],
            bounds: procedure.level.range,
        });

        let frames = |phase: &Phase| Some(phase.frames.as_ref()?.value(&variables).round() as u32);
        let panel = |slot: &Slot| plan.layout.panels[&slot.index];
        let text_height = |(index, phase)| {
            let height = plan.layout.texts.get(&TextKind::of(index, phase));
            height.copied().unwrap_or(0.0)
        };
        Self {
            number,
            setup,
            roles: plan.roles_of(case).clone(),
            axis: case.axis().map(Into::into),
            level,
            told: plan.told_slot(case),
            frames: script.phases.iter().map(frames).collect(),
            panels: script.slots.iter().map(panel).collect(),
            text_heights: script.phases.iter().enumerate().map(text_height).collect(),
            unbroken_time: plan.conventions.unbroken_time,
            script,
            variables,
        }
    }

    /// With each variable at its highest, and the number 0.
    pub fn specimen(plan: &Plan, case: &Case) -> Self {
        let mut variables: Vec<f64> = case
            .condition
            .ranges()
            .iter()
            .map(|range| range.high)
            .collect();
        if let Some(level) = case.variant.draw.named_level {
            variables[LEVEL] = level;
        }
        Self::new(plan, case, variables, 0)
    }

    /// The variables while a ramp or an adjustment stands at some level.
    pub fn variables_at(&self, level: Option<f64>) -> Cow<'_, [f64]> {
        let mut variables = Cow::from(&self.variables);
        if let (Some(level), Some(own)) = (level, self.level)
            && level != own.start
        {
            variables.to_mut()[LEVEL] = level;
        }
        variables
    }

    pub fn judged(&self) -> Vec<(Showing, &Stimulus)> {
        self.script.judged(&self.roles.judged)
    }

    /// The judged stimulus whose contrast is recorded.
    pub fn lead(&self) -> Option<&Stimulus> {
        self.script.lead(&self.roles.judged, self.axis.as_deref())
    }
}
