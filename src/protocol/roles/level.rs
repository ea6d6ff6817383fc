//! Which factor is the level of constant stimuli, and which are only drawn.

use crate::base::diagnostic::{Fault, Faults};
use crate::base::interval::Interval;
use crate::base::relations::decides;
use crate::base::statistics::extremes;
use crate::protocol::block::{Block, ConstantLevels, Variant};
use crate::protocol::plan::Plan;
use crate::record::conventions::Conventions;
use crate::record::value::Value;
use itertools::Itertools;
use std::cmp::Reverse;

/// As a block's `level`, it says that there is none.
const NONE: &str = "none";
/// A second factor with so many values could as well be the level.
const ENOUGH_FOR_A_FUNCTION: usize = 4;

/// The variants of the conditions without a procedure.
fn constant_variants(block: &Block) -> impl Iterator<Item = &Variant> + Clone {
    let conditions = block
        .conditions
        .iter()
        .filter(|condition| condition.procedure.is_none());
    conditions.flat_map(|condition| &condition.variants)
}

fn values<'a>(block: &'a Block, factor: &'a str) -> impl Iterator<Item = &'a Value> {
    constant_variants(block).filter_map(move |variant| variant.factors.get(factor))
}

/// How many different amounts a factor takes.
fn amounts(block: &Block, factor: &str) -> usize {
    let quantities = values(block, factor).filter_map(Value::quantity);
    quantities
        .map(|quantity| (quantity.value.to_bits(), quantity.unit))
        .unique()
        .count()
}

fn is_set(block: &Block, factor: &str) -> bool {
    block
        .conditions
        .iter()
        .any(|condition| condition.factors.contains_key(factor))
}

/// The factors that differ among a block's random rows.
pub fn drawn(block: &Block) -> Vec<String> {
    let variants = || {
        block
            .conditions
            .iter()
            .flat_map(|condition| &condition.variants)
    };
    let names = variants()
        .flat_map(|variant| variant.factors.keys())
        .unique();
    let differs = |name: &&String| {
        !variants()
            .map(|variant| variant.factors.get(*name))
            .all_equal()
    };
    names
        .filter(|name| !is_set(block, name))
        .filter(differs)
        .cloned()
        .collect()
}

/// Whether it serves as a name or an answer, so that `1` is no amount.
fn is_a_name(block: &Block, factor: &str) -> bool {
    block.answers.contains(factor)
        || (block.reads.names.contains(factor) && !block.reads.numbers.contains(factor))
}

/// Whether it settles a right answer, as a place settles the side.
fn settles_answer(block: &Block, factor: &str) -> bool {
    let pairs = constant_variants(block).filter_map(|variant| {
        let answers = variant
            .script
            .slots
            .iter()
            .map(|slot| slot.answer)
            .collect_vec();
        Some((variant.factors.get(factor)?.text(), answers))
    });
    decides(pairs.clone()) && !pairs.map(|(_, answers)| answers).all_equal()
}

fn is_a_contrast(block: &Block, factor: &str) -> bool {
    let phases = constant_variants(block).flat_map(|variant| variant.script.before_feedback());
    phases
        .flat_map(|phase| &phase.shown)
        .any(|shown| shown.stimulus.contrast.factor.as_deref() == Some(factor))
}

/// Whether any question's answers could make a psychometric function.
fn can_be_graded(block: &Block) -> bool {
    let mut slots = constant_variants(block).flat_map(|variant| &variant.script.slots);
    slots.any(|slot| slot.is_scored || slot.question.task.menu().choices.len() == 2)
}

pub fn factor(
    block: &Block,
    stated: Option<&str>,
    conventions: &Conventions,
    faults: &mut Faults,
) -> Option<String> {
    let names = constant_variants(block)
        .flat_map(|variant| variant.factors.keys())
        .unique();
    let numeric = names
        .map(String::as_str)
        .filter(|name| amounts(block, name) > 0)
        .collect_vec();
    match stated {
        Some(name) => faults.keep(stated_factor(block, name.trim_start_matches('$'), &numeric))?,
        None => faults.keep(likeliest_factor(block, numeric, conventions))?,
    }
}

fn stated_factor(block: &Block, name: &str, numeric: &[&str]) -> Result<Option<String>, Fault> {
    if numeric.contains(&name) {
        return Ok(Some(name.into()));
    }
    let mut conditions = block.conditions.iter();
    if name == NONE || conditions.all(|condition| condition.is_varied_by(name)) {
        return Ok(None);
    }
    Err(Fault::unknown("numeric factor", name, numeric).at(&block.place.at("level")))
}

fn likeliest_factor(
    block: &Block,
    numeric: Vec<&str>,
    conventions: &Conventions,
) -> Result<Option<String>, Fault> {
    let is_candidate = |name: &&str| {
        let may_be_level = is_set(block, name) || !conventions.stated_levels;
        may_be_level && amounts(block, name) > 2 && !is_a_name(block, name)
    };
    let standing = |name: &&str| (is_set(block, name), !settles_answer(block, name));
    let claim = |name: &&str| (amounts(block, name), is_a_contrast(block, name));
    let mut peers = numeric
        .into_iter()
        .filter(is_candidate)
        .max_set_by_key(standing);
    peers.sort_by_key(|name| Reverse(claim(name)));

    let ([first, second, ..], true) = (&peers[..], conventions.stated_levels) else {
        return Ok(peers.first().map(|&name| name.into()));
    };
    let is_only_contrast =
        is_a_contrast(block, first) && !peers[1..].iter().any(|name| is_a_contrast(block, name));
    let is_clear = is_only_contrast
        || (claim(first) > claim(second) && amounts(block, second) < ENOUGH_FOR_A_FUNCTION);
    if is_clear {
        return Ok(Some((*first).into()));
    }
    if !can_be_graded(block) {
        return Ok(None);
    }

    Err(block.place.at("conditions").fault(
        format!("either `{first}` or `{second}` could be this block's level"),
        format!("say which, as in \"level\": \"{first}\", or add \"level\": \"{NONE}\""),
    ))
}

/// A factor's levels in one block. All blocks give them in the unit that is written first.
pub fn levels(plan: &Plan, index: usize, factor: &str) -> Result<ConstantLevels, Fault> {
    let block = &plan.blocks[index];
    let place = block.place.at("conditions");
    let own = values(block, factor)
        .filter_map(Value::quantity)
        .collect_vec();
    let Some(&first) = own.first() else {
        return Err(place.fault(format!("`{factor}` has no levels"), "give it numbers"));
    };

    let earlier = plan.blocks[..index]
        .iter()
        .filter_map(|block| block.level.as_ref());
    let mut units = earlier
        .filter(|levels| levels.factor == factor)
        .map(|levels| levels.unit);
    let is_shared =
        |unit: &_| plan.conventions.values_as_used && plan.display.convert(first, *unit).is_some();
    let unit = units.find(is_shared).unwrap_or(first.unit);

    let converted: Option<Vec<f64>> = own
        .iter()
        .map(|&quantity| plan.display.convert(quantity, unit))
        .collect();
    let converted = converted.ok_or_else(|| {
        place.fault(
            format!("the levels of `{factor}` measure different things"),
            "write them all in one unit",
        )
    })?;
    Ok(ConstantLevels {
        factor: factor.into(),
        unit,
        span: Interval::from(extremes(converted)),
    })
}
