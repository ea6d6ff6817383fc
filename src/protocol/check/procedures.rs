//! Whether a procedure is told what it needs, and whether its level changes what is presented.

use crate::base::diagnostic::{Fault, Topic};
use crate::expr::wording::Wording;
use crate::protocol::block::{Condition, Variant};
use crate::protocol::looks::{before_feedback, is_about_text, twins};
use crate::protocol::plan::Plan;
use crate::protocol::procedure::{Needs, ProcedurePlan};
use crate::protocol::script::{LEVEL, Phase, Script};
use std::collections::HashSet;

pub fn check(procedure: &ProcedurePlan, condition: &Condition, plan: &Plan) -> Result<(), Fault> {
    let scripts = || condition.variants.iter().map(|variant| &variant.script);
    if procedure.needs == Needs::Settings && !scripts().all(|script| script.moves_level()) {
        return Err(Fault::new(
            "this procedure needs the observer to set the level",
            "give the trial a phase with `ramp` or `adjust`",
        ));
    }
    if !scripts().any(|script| {
        script.moves_level()
            || script
                .slots
                .iter()
                .any(|slot| slot.answer.is_some() && !slot.is_catch())
    }) {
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
