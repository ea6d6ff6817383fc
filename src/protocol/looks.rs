//! Fingerprints of what trials present, for telling whether two present the same.

use crate::base::relations::value_sets;
use crate::expr::number::{Expr, fingerprint};
use crate::protocol::block::{Case, Condition};
use crate::protocol::plan::Plan;
use crate::protocol::script::{Phase, Script};
use itertools::Itertools;
use std::collections::HashMap;
use std::hash::Hash;

/// Equal for phases that give the observer the same.
fn presented(phase: &Phase, with_text: bool) -> u64 {
    let whole = |frames: &Expr| {
        frames
            .fixed()
            .map_or(fingerprint(frames), |frames| frames.round() as u64)
    };
    let visible = phase
        .shown
        .iter()
        .filter(|shown| shown.stimulus.visible().next().is_some());
    let stimuli = visible
        .map(|shown| shown.stimulus.fingerprint)
        .sorted()
        .collect_vec();
    let text = if with_text { phase.text.as_ref() } else { None };
    fingerprint(&(phase.frames.as_ref().map(whole), stimuli, text, phase.sound))
}

/// Text counts only where no stimulus is judged, since a caption that names a level shows nothing of it.
pub fn is_about_text(condition: &Condition, plan: &Plan) -> bool {
    plan.design.roles.trials[&condition.template]
        .judged
        .is_empty()
}

pub fn before_feedback(script: &Script, with_text: bool) -> u64 {
    let phases = script
        .before_feedback()
        .iter()
        .map(|phase| presented(phase, with_text))
        .collect_vec();
    let questions = script
        .slots
        .iter()
        .filter(|_| with_text)
        .map(|slot| &slot.text)
        .collect_vec();
    fingerprint(&(phases, questions))
}

/// Two keys that come with just the same values.
pub fn twins<K: Hash + Eq + Clone>(pairs: impl IntoIterator<Item = (K, u64)>) -> Option<(K, K)> {
    let mut seen = HashMap::new();
    value_sets(pairs)
        .into_iter()
        .find_map(|(key, set)| Some((seen.insert(set, key.clone())?, key)))
}

/// All that a trial does, its feedback and its procedure included.
pub fn everything(case: &Case) -> u64 {
    let script = case.script();
    let motion = |phase: &Phase| phase.motion.map(|motion| format!("{motion:?}"));
    let phases = script
        .phases
        .iter()
        .map(|phase| (presented(phase, true), motion(phase)))
        .collect_vec();
    let questions = script
        .slots
        .iter()
        .map(|slot| (slot.index, &slot.text, &slot.ends, slot.answer))
        .collect_vec();

    let condition = case.condition;
    let derived = condition
        .derived
        .iter()
        .map(|derived| (derived.threshold, derived.over, derived.times.to_bits()));
    let procedure = condition
        .procedure
        .as_ref()
        .map(|procedure| &procedure.name);
    fingerprint(&(phases, questions, derived.collect_vec(), procedure))
}
