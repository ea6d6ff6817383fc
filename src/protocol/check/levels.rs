//! Whether trials that are recorded as different present different things.

use super::procedures;
use crate::base::diagnostic::{Fault, Faults, Topic, likeness};
use crate::base::units::{Quantity, Unit, tidied};
use crate::protocol::block::{Block, Case};
use crate::protocol::looks::{before_feedback, everything, is_about_text, twins};
use crate::protocol::plan::Plan;
use crate::record::value::Value;
use itertools::Itertools;
use std::collections::HashMap;

/// The likeness of two names that differ in one letter of four.
const LIKELY_SLIP: f64 = 0.74;

pub fn check(plan: &Plan, faults: &mut Faults) {
    let by_block = plan.cases().chunk_by(|case| case.track.block);
    for (_, cases) in &by_block {
        let cases = cases.collect_vec();
        let block = cases[0].block;
        for condition in &block.conditions {
            if let Some(procedure) = &condition.procedure {
                let verdict = procedures::check(procedure, condition, plan);
                faults.keep(verdict.map_err(|fault| fault.at(&block.place.at("procedure"))));
            }
        }
        faults.keep(check_misspelt(block).and_then(|()| check_constant_levels(&cases, plan)));
    }
    if !faults.is_empty() {
        return;
    }

    // Blocks can also be parts of one function, or conditions of one experiment.
    let by_axis = plan
        .cases()
        .filter(|case| !case.block.is_practice)
        .into_group_map_by(Case::axis);
    for cases in by_axis.values() {
        faults.keep(check_constant_levels(cases, plan));
    }
    let conditions = plan.blocks.iter().flat_map(|block| &block.conditions);
    for factor in conditions
        .flat_map(|condition| condition.factors.keys())
        .unique()
    {
        faults.keep(check_spelling(factor, plan).and_then(|()| check_condition(factor, plan)));
    }
}

fn alike(factor: &str, first: &str, second: &str, block: &Block) -> Fault {
    let cause = format!("trials with `{factor}` at {first} and at {second} present the same thing");
    if block.reads.whole_frames.contains(factor) {
        let remedy = "these round to the same number of frames; move them at least a frame apart";
        return Fault::new(cause, remedy).about(Topic::RefreshRate);
    }
    let remedy = format!(
        "write \"${factor}\" in place of the value that it should set, and remove any `with` that overrides it; \
         a mere label can be a word, or the block can have \"level\": \"none\""
    );
    Fault::new(cause, remedy)
}

fn check_constant_levels(cases: &[Case], plan: &Plan) -> Result<(), Fault> {
    let constant = cases
        .iter()
        .filter(|case| case.condition.procedure.is_none() && !case.script().is_catch());
    let Some((first, factor)) = constant.clone().find_map(|case| Some((case, case.axis()?))) else {
        return Ok(());
    };
    let looks = constant.filter_map(|case| {
        let level = case.level(&plan.display)?.to_string();
        Some((
            level,
            before_feedback(case.script(), is_about_text(case.condition, plan)),
        ))
    });
    match twins(looks) {
        Some((one, other)) => {
            Err(alike(factor, &one, &other, first.block).at(&first.block.place.at("conditions")))
        }
        None => Ok(()),
    }
}

fn in_one_unit(amount: Quantity, plan: &Plan) -> u64 {
    let converted = [Unit::Pixels, Unit::Frames]
        .into_iter()
        .find_map(|unit| plan.display.convert(amount, unit));
    tidied(converted.unwrap_or(amount.value)).to_bits()
}

/// One amount in two units would be analysed as two conditions. Levels are converted instead.
fn check_spelling(factor: &str, plan: &Plan) -> Result<(), Fault> {
    let mut firsts = HashMap::new();
    for case in plan.cases().filter(|case| case.axis() != Some(factor)) {
        let Some(amount) = case.condition.label.get(factor).and_then(Value::quantity) else {
            continue;
        };
        let first = *firsts.entry(in_one_unit(amount, plan)).or_insert(amount);
        if first.unit != amount.unit && plan.display.convert(amount, first.unit).is_some() {
            let cause = format!(
                "`{factor}` at {first} and at {amount} is one condition, written in two ways"
            );
            return Err(case
                .block
                .place
                .at("conditions")
                .fault(cause, "write it in one of them"));
        }
    }
    Ok(())
}

/// A factor that only labels trials is fine. One that is used, or that is a measurement, must change something.
fn check_condition(factor: &str, plan: &Plan) -> Result<(), Fault> {
    let own = plan
        .cases()
        .filter(|case| case.condition.factors.contains_key(factor));
    let is_used = own
        .clone()
        .any(|case| case.block.reads.numbers.contains(factor));
    let is_measurement = |value: &Value| {
        value
            .quantity()
            .is_some_and(|amount| amount.unit != Unit::None || amount.value.fract() != 0.0)
    };

    // Between blocks, something outside the protocol may change, such as a lens or a dose.
    let counts = |case: &Case| {
        is_used
            || (case.condition.label.contains_key(factor)
                && is_measurement(&case.condition.factors[factor]))
    };
    let amounts = own.filter(counts).filter_map(|case| {
        let amount = case.variant.factors.get(factor)?.quantity()?;
        Some((in_one_unit(amount, plan), amount, case))
    });

    let Some((one, other)) = twins(
        amounts
            .clone()
            .map(|(key, _, case)| (key, everything(&case))),
    ) else {
        return Ok(());
    };
    let written = |wanted: u64| amounts.clone().find(|(key, ..)| *key == wanted);
    match (written(one), written(other)) {
        (Some((_, one, _)), Some((_, other, case))) => {
            let fault = alike(factor, &one.to_string(), &other.to_string(), case.block);
            Err(fault.at(&case.block.place.at("conditions")))
        }
        _ => Ok(()),
    }
}

/// A factor that nothing uses, beside a default of nearly its name that something does.
fn check_misspelt(block: &Block) -> Result<(), Fault> {
    let variants = block
        .conditions
        .iter()
        .flat_map(|condition| &condition.variants);
    let names = variants.flat_map(|variant| variant.factors.keys()).unique();
    for unused in names.filter(|name| !block.reads.uses(name)) {
        let is_alike = |default: &&String| likeness(unused, default) >= LIKELY_SLIP;
        if let Some(default) = block.reads.defaults.iter().find(is_alike) {
            let is_set = block.conditions[0].factors.contains_key(unused);
            let place = block.place.at(if is_set { "conditions" } else { "random" });
            return Err(unused_beside(unused, default).at(&place));
        }
    }
    Ok(())
}

fn unused_beside(unused: &str, default: &str) -> Fault {
    if default == unused {
        return Fault::new(
            format!("`{unused}` changes nothing, since a `with` overrides it wherever it is used"),
            "remove it from the `with`, or from this block",
        );
    }
    Fault::new(
        format!("nothing uses `{unused}`, and `{default}` keeps its default"),
        format!("did you mean `{default}`? If not, give it a less similar name"),
    )
}
