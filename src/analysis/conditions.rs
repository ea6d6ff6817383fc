//! Splits answers into conditions, by the roles that their sessions state.

use super::dataset::Answer;
use crate::base::relations::decides;
use crate::record::design::Design;
use crate::record::value::{Factors, Value};
use indexmap::IndexMap;
use itertools::Itertools;
use std::cmp::{Ordering, Reverse};

pub struct Condition<'a> {
    /// What tells it from the others.
    pub factors: Factors,
    pub answers: Vec<Answer<'a>>,
}

/// What becomes of constant levels.
#[derive(Clone, Copy, PartialEq)]
pub enum Levels {
    /// They are the points of one function.
    Together,
    Apart,
}

/// Factors' names and values.
type Key<'a> = Vec<(&'a str, &'a str)>;

/// The derived values that hold for a whole block. They differ among sessions that each measured their own.
fn steady_derived<'a>(answers: &[Answer], design: &'a Design) -> Vec<&'a String> {
    let is_steady = |name: &&String| {
        decides(answers.iter().map(|Answer { session, trial, .. }| {
            ((session, &trial.block), trial.setup.factors.get(*name))
        }))
    };
    design.derived.iter().filter(is_steady).collect()
}

fn key<'a>(answer: &Answer<'a>, derived: &[&String], levels: Levels, design: &Design) -> Key<'a> {
    let Answer {
        trial, grouping, ..
    } = *answer;
    let drawn = design
        .roles
        .blocks
        .get(&trial.block)
        .map_or(&[][..], |block| &block.drawn);
    let tells_apart = |name: &String| {
        if trial.axis.as_ref() == Some(name) {
            return levels == Levels::Apart && !answer.is_adaptive();
        }
        derived.contains(&name)
            || grouping.orders.contains(name)
            || (grouping.conditions.contains(name) && !drawn.contains(name))
    };

    let mut key = Key::new();
    if let ([lone], true) = (trial.stimuli.as_slice(), grouping.by_stimulus) {
        key.push(("stimulus", lone));
    }
    for (name, value) in trial
        .setup
        .factors
        .iter()
        .filter(|(name, _)| tells_apart(name))
    {
        key.push((name, value.text()));
    }
    if grouping.by_trial {
        key.push(("trial", &trial.setup.template));
    }
    key
}

/// Blocks stay together only where they are parts of one function or one matrix.
fn split_by_block(condition: Condition) -> Vec<Condition> {
    let answers = &condition.answers;
    let are_parts = answers.iter().all(|answer| answer.grouping.joins_blocks)
        && answers.iter().map(|answer| &answer.trial.axis).all_equal();
    if are_parts || answers.iter().map(|answer| answer.block).all_equal() {
        return vec![condition];
    }

    let mut split = Vec::new();
    for (block, answers) in condition
        .answers
        .into_iter()
        .into_group_map_by(|answer| answer.block)
    {
        let mut factors = condition.factors.clone();
        factors.insert("block".into(), block.into());
        split.push(Condition { factors, answers });
    }
    split
}

/// The conditions of one question's answers, in order.
pub fn conditions<'a>(
    answers: &[Answer<'a>],
    levels: Levels,
    design: &Design,
) -> Vec<Condition<'a>> {
    let derived = steady_derived(answers, design);
    let mut by_key: IndexMap<Key, Vec<Answer>> = IndexMap::new();
    for answer in answers {
        by_key
            .entry(key(answer, &derived, levels, design))
            .or_default()
            .push(*answer);
    }

    let mut shared = by_key.keys().next().cloned().unwrap_or_default();
    shared.retain(|entry| by_key.keys().all(|key| key.contains(entry)));

    let mut conditions = Vec::new();
    for (key, answers) in by_key {
        let own = key.into_iter().filter(|entry| !shared.contains(entry));
        let factors = own
            .map(|(name, value)| (name.to_owned(), value.into()))
            .collect();
        conditions.extend(split_by_block(Condition { factors, answers }));
    }
    conditions.sort_by(|a, b| in_order(&a.factors, &b.factors));
    conditions
}

/// The catch trials of the conditions that are most like these factors.
pub fn matching_catches<'a>(
    conditions: &[Condition<'a>],
    factors: &Factors,
    is_catch: impl Fn(&Answer) -> bool,
) -> Vec<Answer<'a>> {
    let unlikeness = |condition: &&Condition| {
        let shared = condition
            .factors
            .iter()
            .filter(|(name, _)| factors.contains_key(*name));
        let differing = shared
            .clone()
            .filter(|&(name, value)| factors[name] != *value);
        (differing.count(), Reverse(shared.count()))
    };

    let with_catches = conditions
        .iter()
        .filter(|condition| condition.answers.iter().any(&is_catch));
    let nearest = with_catches.min_set_by_key(unlikeness);
    nearest
        .into_iter()
        .flat_map(|condition| &condition.answers)
        .filter(|answer| is_catch(answer))
        .copied()
        .collect()
}

/// Numbers by size, and names by their spelling.
pub fn in_order(a: &Factors, b: &Factors) -> Ordering {
    fn place(value: &Value) -> (f64, &str) {
        (
            value.quantity().map_or(0.0, |quantity| quantity.value),
            value.text(),
        )
    }
    a.values()
        .map(place)
        .partial_cmp(b.values().map(place))
        .unwrap_or(Ordering::Equal)
}
