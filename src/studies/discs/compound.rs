//! Stimuli made of discs and J0.

use crate::base::display::Display;
use crate::protocol::plan::{Example, Plan};
use crate::record::design::{Design, StimulusDesign};
use crate::stimulus::aperture::Aperture;
use crate::stimulus::compiled::{Component, Stimulus};
use crate::stimulus::patterns::bessel::Bessel;
use crate::stimulus::patterns::flat::Flat;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::any::Any;

/// Its key among a stimulus's notes.
const NOTE: &str = "compound";

/// A stimulus's layers, where each is a disc or J0.
#[derive(Default)]
pub struct Parts<'a> {
    /// Each disc's radius in degrees, and its weight.
    pub discs: Vec<[f64; 2]>,
    pub rings: Vec<(&'a Component, &'a Bessel)>,
}

impl<'a> Parts<'a> {
    pub fn of(stimulus: &'a Stimulus, variables: &[f64], display: &Display) -> Option<Self> {
        let mut parts = Self::default();
        for component in &stimulus.components {
            let pattern: &dyn Any = &*component.pattern;
            if let Some(bessel) = pattern.downcast_ref() {
                parts.rings.push((component, bessel));
            } else if let (Aperture::Disc(radius), true) =
                (&component.aperture, pattern.is::<Flat>())
            {
                parts.discs.push([
                    radius.value(variables) / display.pixels_per_degree,
                    component.weight.value(variables),
                ]);
            } else {
                return None;
            }
        }
        Some(parts)
    }
}

/// Concentric discs plus J0, whose frequency and weight are factors.
#[derive(Serialize, Deserialize)]
pub struct Compound {
    pub discs: Vec<[f64; 2]>,
    pub frequency: String,
    pub weight: String,
}

impl Compound {
    fn of(
        Example {
            stimulus,
            variables,
            ..
        }: &Example,
        display: &Display,
    ) -> Option<Self> {
        let Parts { discs, rings } = Parts::of(stimulus, variables, display)?;
        let mut centres = stimulus
            .components
            .iter()
            .map(|component| component.position.centre(variables, display));
        let &[(component, bessel)] = rings.as_slice() else {
            return None;
        };
        if discs.is_empty() || !centres.all_equal() {
            return None;
        }

        Some(Self {
            discs,
            frequency: bessel.frequency.factor.as_deref()?.into(),
            weight: component.weight.factor.as_deref()?.into(),
        })
    }

    pub fn noted(stimulus: &StimulusDesign) -> Option<Self> {
        Self::deserialize(stimulus.notes.get(NOTE)?).ok()
    }
}

pub fn note_all(plan: &Plan, design: &mut Design) {
    for (name, example) in &plan.examples {
        if let Some(compound) = Compound::of(example, &plan.display)
            && let Some(stimulus) = design.stimuli.get_mut(name)
        {
            stimulus.notes.insert(NOTE.into(), json!(compound));
        }
    }
}
