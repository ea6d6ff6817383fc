//! Whether every screen stays within the display's reach.

use crate::base::diagnostic::{Fault, Faults};
use crate::base::interval::Interval;
use crate::base::search::Goal;
use crate::base::units::rounded;
use crate::expr::number::{Variable, fingerprint};
use crate::protocol::plan::{Form, Plan, ranges_key};
use crate::protocol::script::{Script, Shown};
use crate::stimulus::reach::{Extreme, OnScreen, Screen};
use itertools::Itertools;
use std::collections::HashSet;

/// Bounds are within this share of the display's range of a luminance that some pixel has.
pub const TOLERANCE: f64 = 0.001;
/// Evaluations of a layer before a bound is given up on. They take a few seconds.
const BUDGET: usize = 20_000_000;

pub fn check_all(plan: &Plan, faults: &mut Faults) {
    let mut seen = HashSet::new();
    let mut refused = HashSet::new();
    for case in plan.cases() {
        let (script, ranges) = (case.script(), case.condition.ranges());
        for phase in script.phases.iter().filter(|phase| !phase.shown.is_empty()) {
            let place = match phase
                .shown
                .iter()
                .filter(|shown| !shown.is_blank())
                .exactly_one()
            {
                Ok(only) => only.stimulus.place.clone(),
                Err(_) => phase.place.at("show"),
            };
            let on_screen = phase.shown.iter().map(|shown| OnScreen {
                stimulus: &shown.stimulus,
                clock: clock(script, shown),
                has_slipped: has_slipped(script, shown),
            });
            let stimuli = on_screen.collect_vec();

            let looks = stimuli
                .iter()
                .map(|each| (each.stimulus.fingerprint, each.clock, each.has_slipped))
                .collect_vec();
            if seen.insert(fingerprint(&(looks, ranges_key(&ranges)))) && !refused.contains(&place)
            {
                let screen = Screen::new(&stimuli, &ranges, &plan.display, plan.setting.background);
                if let Err(fault) = check(&screen, &case.condition.variables, plan) {
                    faults.push(fault.at(&place));
                    refused.insert(place);
                }
            }
        }
    }

    for example in plan.unshown().chain(&plan.sheet) {
        faults.keep(check_alone(&example.form(), plan));
    }
}

/// Equal for stimuli that are up, and unchanged, in the same phases.
fn clock(script: &Script, own: &Shown) -> u64 {
    let presence = script.phases.iter().map(|phase| {
        let same = phase.shown.iter().find(|other| other.sample == own.sample);
        same.map(|other| other.is_unchanged(own))
    });
    fingerprint(&presence.collect_vec())
}

fn has_slipped(script: &Script, own: &Shown) -> bool {
    let all = script.phases.iter().flat_map(|phase| &phase.shown);
    let rates = |shown: &Shown| fingerprint(&shown.stimulus.rates().collect_vec());
    !all.filter(|other| other.sample == own.sample)
        .map(rates)
        .all_equal()
}

pub fn alone<'a>(form: &Form<'a>, plan: &'a Plan) -> Screen<'a> {
    let only = OnScreen {
        stimulus: form.stimulus,
        clock: 0,
        has_slipped: false,
    };
    Screen::new(
        &[only],
        &form.ranges,
        &plan.display,
        plan.setting.background,
    )
}

pub fn check_alone(form: &Form, plan: &Plan) -> Result<(), Fault> {
    check(&alone(form, plan), &[], plan).map_err(|fault| fault.at(&form.stimulus.place))
}

fn check(screen: &Screen, variables: &[Variable], plan: &Plan) -> Result<(), Fault> {
    let reach = plan.display.reach_with_rounding();
    if reach.covers(screen.rough_range()) {
        return Ok(());
    }

    let goal = |enough: f64| Goal {
        enough,
        tolerance: TOLERANCE * reach.width(),
        budget: BUDGET,
    };
    refuse_beyond(&screen.brightest(goal(reach.high)), reach, variables, plan)?;
    refuse_beyond(&screen.darkest(goal(reach.low)), reach, variables, plan)
}

fn refuse_beyond(
    extreme: &Extreme,
    reach: Interval,
    variables: &[Variable],
    plan: &Plan,
) -> Result<(), Fault> {
    if !extreme.is_beyond(extreme.bound, reach) {
        return Ok(());
    }

    let limits = plan.display.reaches_only();
    let cause = if extreme.is_beyond(extreme.reached, reach) {
        let is_settled = (extreme.bound - extreme.reached).abs() <= TOLERANCE * reach.width();
        let needed = rounded(if is_settled {
            extreme.bound
        } else {
            extreme.reached
        });
        let when = occasion(variables, &extreme.variables);
        format!("this stimulus needs {needed} cd/m2{when}, and {limits}")
    } else {
        let bound = rounded(extreme.bound);
        format!(
            "this stimulus may need up to {bound} cd/m2, and {limits}; no closer bound was found"
        )
    };

    let remedy = "lower its contrast (or the procedure's `max`), keep layers apart, \
                  or move the background nearer the middle of that range";
    Err(Fault::new(cause, remedy))
}

/// The first few variables' values, as a clause.
fn occasion(variables: &[Variable], values: &[f64]) -> String {
    let mut clause = String::new();
    for (variable, &value) in variables.iter().zip(values).take(4) {
        let joint = if clause.is_empty() { "when" } else { "and" };
        let amount = format!("{} {}", rounded(value), variable.unit.symbol());
        clause += &format!(" {joint} ${} is {}", variable.name, amount.trim_end());
    }
    clause
}
