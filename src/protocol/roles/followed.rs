//! Which of several questions a procedure follows, as in a dual task.

use crate::base::diagnostic::{Fault, Faults, Place};
use crate::base::relations::follows;
use crate::protocol::block::{Block, Condition};
use crate::protocol::script::{LEVEL, Script};
use crate::protocol::spec::top::Spec;
use indexmap::IndexMap;
use itertools::Itertools;

/// The looks of the stimuli that have the level, phase by phase.
fn carriers(script: &Script) -> Vec<(usize, u64)> {
    let mut looks = Vec::new();
    for (index, phase) in script.before_feedback().iter().enumerate() {
        let own = phase
            .shown
            .iter()
            .filter(|shown| shown.stimulus.variables.contains(&LEVEL));
        looks.extend(own.map(|shown| (index, shown.stimulus.fingerprint)));
    }
    looks
}

fn is_about_level(question: &str, condition: &Condition) -> bool {
    let pairs = condition.variants.iter().map(|variant| {
        let slot = variant
            .script
            .slots
            .iter()
            .find(|slot| slot.question.name == question);
        (slot.and_then(|slot| slot.answer), carriers(&variant.script))
    });
    follows(pairs)
}

/// By procedure.
pub fn questions(block: &Block, spec: &Spec, faults: &mut Faults) -> IndexMap<String, String> {
    let mut followed = IndexMap::new();
    for condition in &block.conditions {
        let Some(procedure) = &condition.procedure else {
            continue;
        };
        let slots = condition
            .variants
            .iter()
            .flat_map(|variant| &variant.script.slots);
        let scored = slots
            .filter(|slot| slot.is_scored)
            .map(|slot| &slot.question.name)
            .unique()
            .collect_vec();

        let question = match &spec.procedures[&procedure.name].question {
            Some(stated) if !scored.contains(&stated) => {
                let place = Place::top("procedures").at(&procedure.name).at("question");
                faults.push(
                    Fault::unknown("question with a right answer", stated, &scored).at(&place),
                );
                None
            }
            Some(stated) => Some(stated),
            None if scored.len() < 2 => None,
            None => scored
                .iter()
                .copied()
                .find(|name| is_about_level(name, condition))
                .or(Some(scored[0])),
        };
        if let Some(question) = question {
            followed
                .entry(procedure.name.clone())
                .or_insert_with(|| question.clone());
        }
    }
    followed
}
