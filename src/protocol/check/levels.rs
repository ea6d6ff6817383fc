//! Whether trials that are recorded as different present different things.

use crate::base::diagnostic::{Fault, Faults, Topic, likeness};
use crate::base::relations::value_sets;
use crate::base::units::{Unit, tidied};
use crate::expr::number::{Expr, fingerprint};
use crate::expr::wording::Wording;
use crate::protocol::plan::{Block, Case, Condition, Plan, Variant};
use crate::protocol::procedure::{Needs, ProcedurePlan};
use crate::protocol::script::{LEVEL, Phase, Script};
use crate::record::value::Value;
use itertools::Itertools;
use std::collections::{HashMap, HashSet};
use std::hash::Hash;

pub fn check(plan: &Plan, faults: &mut Faults) {
    let by_block = plan.cases().chunk_by(|case| case.track.block);
    for (_, cases) in &by_block {
        let cases = cases.collect_vec();
        let block = cases[0].block;
        for condition in &block.conditions {
            if let Some(procedure) = &condition.procedure {
                let verdict = check_procedure(procedure, condition, plan);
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
        faults.keep(check_condition(factor, plan));
    }
}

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
fn is_about_text(condition: &Condition, plan: &Plan) -> bool {
    plan.design.roles.trials[&condition.template]
        .judged
        .is_empty()
}

fn before_feedback(script: &Script, with_text: bool) -> u64 {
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
fn twins<K: Hash + Eq + Clone>(pairs: impl IntoIterator<Item = (K, u64)>) -> Option<(K, K)> {
    let mut seen = HashMap::new();
    value_sets(pairs)
        .into_iter()
        .find_map(|(key, set)| Some((seen.insert(set, key.clone())?, key)))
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
        let in_one_unit = [Unit::Pixels, Unit::Frames]
            .into_iter()
            .find_map(|unit| plan.display.convert(amount, unit));
        Some((
            tidied(in_one_unit.unwrap_or(amount.value)).to_bits(),
            amount,
            case,
        ))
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

/// All that a trial does, its feedback and its procedure included.
fn everything(case: &Case) -> u64 {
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

/// A factor that nothing uses, beside a default of nearly its name that something does.
fn check_misspelt(block: &Block) -> Result<(), Fault> {
    let variants = block
        .conditions
        .iter()
        .flat_map(|condition| &condition.variants);
    let names = variants.flat_map(|variant| variant.factors.keys()).unique();
    for unused in names.filter(|name| !block.reads.uses(name)) {
        let key = if block.conditions[0].factors.contains_key(unused) {
            "conditions"
        } else {
            "random"
        };
        let Some(default) = block
            .reads
            .defaults
            .iter()
            .find(|default| likeness(unused, default) >= 0.74)
        else {
            continue;
        };
        return Err(if default == unused {
            let cause = format!(
                "`{unused}` changes nothing, since a `with` overrides it wherever it is used"
            );
            block
                .place
                .at(key)
                .fault(cause, "remove it from the `with`, or from this block")
        } else {
            let cause = format!("nothing uses `{unused}`, and `{default}` keeps its default");
            block.place.at(key).fault(
                cause,
                format!("did you mean `{default}`? If not, give it a less similar name"),
            )
        });
    }
    Ok(())
}

fn check_procedure(
    procedure: &ProcedurePlan,
    condition: &Condition,
    plan: &Plan,
) -> Result<(), Fault> {
    let scripts = || condition.variants.iter().map(|variant| &variant.script);
    if procedure.needs == Needs::Settings && !scripts().all(|script| script.moves_level()) {
        return Err(Fault::new(
            "this procedure needs the observer to set the level",
            "give the trial a phase with `ramp` or `adjust`",
        ));
    }
    if !scripts().any(|script| script.scored_slot().is_some() || script.moves_level()) {
        return Err(Fault::new(
            "this procedure needs right and wrong answers",
            "ask a question that has an `answer`; for yes/no, some trials must have the signal",
        ));
    }

    let with_text = is_about_text(condition, plan);
    let named = condition.variants.iter().filter_map(|variant| {
        Some((
            variant.draw.named_level?.to_string(),
            before_feedback(&variant.script, with_text),
        ))
    });
    if named.clone().next().is_none() {
        check_frames(procedure, condition, plan)?;
        return check_level_shows(procedure, condition, plan);
    }
    match twins(named) {
        Some((one, other)) => Err(Fault::new(
            format!(
                "trials with `{}` at {one} and at {other} present the same thing",
                procedure.level.name
            ),
            "give each level a stimulus of its own",
        )),
        None => Ok(()),
    }
}

fn check_frames(
    procedure: &ProcedurePlan,
    condition: &Condition,
    plan: &Plan,
) -> Result<(), Fault> {
    let level = &procedure.level;
    if !condition.level_is_in_whole_frames() {
        return Ok(());
    }

    let frames = level
        .range
        .rising(|value| plan.display.frames(level.quantity(value)).round());
    let fault = if frames.width() == 0.0 {
        let cause = format!(
            "every level of `{}` rounds to the same number of frames",
            level.name
        );
        Fault::new(cause, "widen the procedure's `min` and `max`")
    } else if procedure.is_logarithmic && frames.low == 0.0 {
        Fault::new(
            "the lowest level rounds to no frame at all, which a log scale cannot reach",
            "raise `min` to one frame",
        )
    } else {
        return Ok(());
    };
    Err(fault.about(Topic::RefreshRate))
}

fn shows_level(script: &Script, with_text: bool) -> bool {
    let in_text = |text: &Wording| with_text && text.variables().any(|index| index == LEVEL);
    let in_stimuli = |phase: &Phase| {
        phase
            .shown
            .iter()
            .any(|shown| shown.stimulus.variables.contains(&LEVEL))
    };
    let in_phase = |phase: &Phase| {
        let in_length = phase
            .frames
            .as_ref()
            .is_some_and(|frames| frames.degree(LEVEL) > 0);
        in_stimuli(phase) || in_length || phase.text.as_ref().is_some_and(in_text)
    };

    if script.moves_level() {
        return script
            .phases
            .iter()
            .filter(|phase| phase.motion.is_some())
            .all(in_stimuli);
    }
    script.before_feedback().iter().any(in_phase)
        || script
            .slots
            .iter()
            .filter_map(|slot| slot.text.as_ref())
            .any(in_text)
}

/// Every trial that moves a procedure must show its level. The exception is a trial that shows only
/// what the others show beside it, as "absent" and "same" trials do.
fn check_level_shows(
    procedure: &ProcedurePlan,
    condition: &Condition,
    plan: &Plan,
) -> Result<(), Fault> {
    let name = &procedure.level.name;
    let with_text = is_about_text(condition, plan);
    let told = condition
        .variants
        .iter()
        .filter(|variant| !variant.script.is_catch());
    let (showing, steady): (Vec<&Variant>, Vec<&Variant>) =
        told.partition(|variant| shows_level(&variant.script, with_text));
    if showing.is_empty() {
        return Err(Fault::new(
            format!(
                "this procedure varies `{name}`, but trials at different levels present the same thing"
            ),
            format!(
                "write \"${name}\" in place of the value that it should set, and remove any `with` that overrides it"
            ),
        ));
    }

    let all_shown = showing
        .iter()
        .flat_map(|variant| variant.script.before_feedback())
        .flat_map(|phase| &phase.shown);
    let known: HashSet<u64> = all_shown
        .flat_map(|shown| shown.stimulus.visible())
        .map(|component| component.look)
        .collect();
    let judged = &plan.design.roles.trials[&condition.template].judged;
    for variant in steady {
        for (_, stimulus) in variant.script.judged(judged) {
            if variant.script.moves_level()
                || stimulus
                    .visible()
                    .any(|component| !known.contains(&component.look))
            {
                return Err(Fault::new(
                    format!(
                        "this procedure varies `{name}`, but trials that show `{}` are the same at every level",
                        stimulus.name
                    ),
                    format!(
                        "use \"${name}\" in it too; if those are catch trials, ask a question of type detection"
                    ),
                ));
            }
        }
    }
    Ok(())
}
