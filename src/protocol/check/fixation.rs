//! Whether the fixation dot, which covers what lies under it, leaves the judged stimulus to be seen.

use crate::base::diagnostic::Faults;
use crate::base::geometry::Area;
use crate::base::interval::Interval;
use crate::protocol::plan::{Plan, ranges_key};
use crate::stimulus::compiled::{Component, Stimulus};
use itertools::Itertools;
use std::collections::HashSet;
use std::sync::Arc;

/// Of a Gaussian, the part that carries the stimulus.
const SIGMAS: f64 = 2.0;
/// The variables are tried at so many steps through their ranges.
const STEPS: u32 = 64;

pub fn check(plan: &Plan, faults: &mut Faults) {
    let Some(dot) = plan.setting.fixation.as_ref().map(|dot| dot.area(0.0)) else {
        return;
    };

    let mut seen = HashSet::new();
    for case in plan.cases() {
        let ranges = case.condition.ranges();
        let judged = plan.roles_of(&case).judged.iter();
        for shown in judged.filter_map(|&at| case.script().shown(at)) {
            let is_new = seen.insert((Arc::as_ptr(&shown.stimulus), ranges_key(&ranges)));
            if is_new && can_be_hidden(&shown.stimulus, &ranges, dot, plan) {
                faults.push(shown.stimulus.place.fault(
                    "the fixation dot would cover most of this stimulus",
                    "make the dot smaller, or show it as a stimulus in the phases before this one",
                ));
            }
        }
    }
}

fn can_be_hidden(stimulus: &Stimulus, ranges: &[Interval], dot: Area, plan: &Plan) -> bool {
    let steps = if ranges.is_empty() { 0 } else { STEPS };
    (0..=steps).any(|step| {
        let share = f64::from(step) / f64::from(STEPS);
        let values = ranges
            .iter()
            .map(|range| (range.low + share * range.width()).into())
            .collect_vec();
        let area = |component: &Component| {
            component
                .area(&values, &plan.display, SIGMAS)
                .unwrap_or(plan.display.area())
        };

        stimulus
            .visible()
            .map(area)
            .reduce(Area::hull)
            .is_some_and(|whole| {
                let covered = dot.held_within(whole).size().element_product();
                2.0 * covered > whole.size().element_product()
            })
    })
}
