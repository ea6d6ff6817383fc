//! Whether each phase can last as long as it is asked to.

use crate::base::diagnostic::{Fault, Faults, Topic};
use crate::base::interval::Interval;
use crate::base::units::rounded;
use crate::expr::number::Expr;
use crate::protocol::block::Case;
use crate::protocol::plan::Plan;
use crate::protocol::script::{LEVEL, Motion, Phase, Script};
use crate::record::roles::Showing;
use crate::stimulus::pattern::Limits;

const LONGEST_PHASE_SECONDS: f64 = 3600.0;

pub fn check(plan: &Plan, faults: &mut Faults) {
    for case in plan.cases() {
        let (script, ranges) = (case.script(), case.condition.ranges());
        for (index, phase) in script.phases.iter().enumerate() {
            if let Some(frames) = &phase.frames {
                faults.keep(check_length(phase, frames, &ranges, plan));
            }
            for entry in 0..phase.shown.len() {
                faults.keep(check_fades(
                    script,
                    Showing {
                        phase: index,
                        entry,
                    },
                    &ranges,
                ));
            }
            faults.keep(check_motion(phase, &case, plan));
        }
    }
}

fn check_length(
    phase: &Phase,
    frames: &Expr,
    ranges: &[Interval],
    plan: &Plan,
) -> Result<(), Fault> {
    let display = &plan.display;
    let range = frames.range(ranges);
    let milliseconds = |frames: f64| rounded(display.milliseconds(frames));

    let is_too_long = range.high > LONGEST_PHASE_SECONDS * display.refresh_hz;
    if is_too_long || range.low < 0.0 || (range.low == 0.0 && phase.asks) {
        let asked = milliseconds(if is_too_long { range.high } else { range.low });
        return Err(frames.place.fault(
            format!("a phase cannot last {asked} ms"),
            "give it a length from one frame to one hour",
        ));
    }

    let presents = phase.asks || !phase.shown.is_empty() || phase.text.is_some();
    if frames.fixed().is_none() && presents && range.low > 0.0 && range.low.round() == 0.0 {
        let cause = format!(
            "this phase could last {} ms, which is no frame at all",
            milliseconds(range.low)
        );
        let remedy = format!(
            "raise the lowest level to one frame, {} ms",
            milliseconds(1.0)
        );
        return Err(frames.place.fault(cause, remedy).about(Topic::RefreshRate));
    }
    Limits::whole_frames(display, frames)
}

fn check_fades(script: &Script, at: Showing, ranges: &[Interval]) -> Result<(), Fault> {
    let own = &script.phases[at.phase].shown[at.entry];
    let earlier = script.phases[..at.phase]
        .iter()
        .rfind(|phase| !phase.is_empty());
    if earlier.is_some_and(|phase| phase.shown.iter().any(|other| other.is_unchanged(own))) {
        return Ok(());
    }

    let shortest = |phase: usize| {
        Some(
            script.phases[phase]
                .frames
                .as_ref()?
                .range(ranges)
                .low
                .round(),
        )
    };
    let Some(length) = script.stay(at).map(shortest).sum::<Option<f64>>() else {
        return Ok(());
    };
    for fade in own
        .stimulus
        .visible()
        .filter_map(|component| component.course.fade.as_ref())
    {
        if length > 0.0 && 2.0 * fade.range(ranges).high > length + 1.0 {
            let fault = fade.place.fault(
                "fading in and out takes longer than the stimulus is up",
                "shorten the fade, or lengthen the phase",
            );
            return Err(fault.about(Topic::RefreshRate));
        }
    }
    Ok(())
}

fn check_motion(phase: &Phase, case: &Case, plan: &Plan) -> Result<(), Fault> {
    let (Some(motion), Some(procedure)) = (phase.motion, &case.condition.procedure) else {
        return Ok(());
    };
    let level = &procedure.level;
    if let Motion::Ramp { step, .. } = motion
        && level.range.width() > LONGEST_PHASE_SECONDS * plan.display.refresh_hz * step.abs()
    {
        let remedy = "raise its rate, or narrow the procedure's `min` and `max`";
        return Err(phase
            .place
            .at("ramp")
            .fault("this ramp could take over an hour", remedy));
    }

    let script = case.script();
    let question_texts = script
        .slots
        .iter()
        .flat_map(|slot| slot.text.iter().chain(&slot.ends));
    let mut texts = script
        .phases
        .iter()
        .filter_map(|phase| phase.text.as_ref())
        .chain(question_texts);
    if script.is_in_whole_frames(&level.name)
        || texts.any(|text| text.variables().any(|index| index == LEVEL))
    {
        return Err(phase.place.fault(
            format!("`${}` changes during this phase, so it cannot set a length of time or appear in a text", level.name),
            "vary something else, or use a staircase",
        ));
    }
    Ok(())
}
