//! The plan in words, as `check` prints it.

use super::block::{Block, Case};
use super::check::luminance::{TOLERANCE, alone};
use super::plan::{Form, Plan};
use super::script::{Motion, Phase};
use super::trial::Trial;
use crate::base::geometry::Area;
use crate::base::interval::Interval;
use crate::base::search::Goal;
use crate::base::units::{counted, rounded};
use crate::record::design::BLANK;
use crate::record::roles::Grouping;
use crate::stimulus::aperture::Aperture;
use crate::stimulus::compiled::Component;
use crate::stimulus::pattern::Frame;
use crate::stimulus::reach::Extreme;
use crate::stimulus::scene::{Carrier, FITTED_SIGMAS, Layer};
use glam::DVec2;
use itertools::Itertools;
use std::collections::HashMap;

/// A guess at how long an answer takes, and an adjustment.
const ANSWER_SECONDS: f64 = 1.2;
const ADJUSTMENT_SECONDS: f64 = 10.0;
/// Durations are gathered from at most this many different trials, and so many forms get close bounds.
const MOST_DESCRIBED: usize = 500;
const MOST_LISTED: usize = 12;
/// Evaluations of a layer for the bounds of one form.
const BUDGET: usize = 200_000;

pub fn describe(plan: &Plan) -> String {
    let display = &plan.display;
    let mut lines = vec![
        plan.design.title.clone(),
        format!(
            "  Display: {} x {} px, {} px/deg, {} Hz, {} to {} cd/m2",
            display.screen.x,
            display.screen.y,
            rounded(display.pixels_per_degree),
            rounded(display.refresh_hz),
            rounded(display.reach.low),
            rounded(display.reach.high)
        ),
        format!(
            "  Background: {} cd/m2",
            rounded(plan.setting.background.luminance)
        ),
    ];
    lines.extend(blocks(plan));
    for name in plan.design.roles.trials.keys() {
        lines.extend(kind_of_trial(name, plan));
    }
    lines.extend(stimuli(plan));
    lines.join("\n")
}

fn listed<T: std::fmt::Display>(names: impl IntoIterator<Item = T>) -> String {
    let names = names
        .into_iter()
        .map(|name| name.to_string())
        .unique()
        .collect_vec();
    match names.len() {
        0 => "none".into(),
        count if count <= MOST_LISTED => names.join(", "),
        count => format!(
            "{} and {} more",
            names[..MOST_LISTED].join(", "),
            count - MOST_LISTED
        ),
    }
}

fn blocks(plan: &Plan) -> Vec<String> {
    let mut lines = Vec::new();
    let (mut counting, mut practice, mut seconds) = (0, 0, 0.0);
    for case in plan.cases().unique_by(|case| case.track.block) {
        let block = case.block;
        let runs = if block.until.is_some() {
            1
        } else {
            block.times.unwrap_or(1)
        };
        let trials = block.trials * runs as usize;
        seconds += trials as f64 * typical_seconds(&Trial::specimen(plan, &case), plan);

        let mut line = format!(
            "  Block {}: {} in {}",
            block.name,
            counted(trials, "trial"),
            counted(block.conditions.len(), "condition")
        );
        if let Some(procedure) = &case.condition.procedure {
            line += &format!(", {}", procedure.method);
        }
        if block.is_practice {
            practice += trials;
            line += ", practice";
        } else {
            counting += trials;
        }
        lines.extend([line, factor_roles(block, plan)]);
        for (procedure, question) in &plan.design.roles.blocks[&block.name].followed {
            lines.push(format!(
                "    Procedure {procedure} follows question {question}"
            ));
        }
    }

    if !lines.is_empty() {
        let minutes = counted((seconds / 60.0).ceil() as usize, "minute");
        lines.push(format!(
            "  In all: {} and {practice} of practice, about {minutes}",
            counted(counting, "trial")
        ));
    }
    lines
}

fn factor_roles(block: &Block, plan: &Plan) -> String {
    let cases = plan
        .cases()
        .filter(|case| std::ptr::eq(case.block, block))
        .collect_vec();
    let levels = cases.iter().filter_map(Case::axis).unique().collect_vec();
    let roles = &plan.design.roles;

    let asked = cases.iter().flat_map(|case| {
        case.script()
            .slots
            .iter()
            .map(|slot| (slot.question.name.as_str(), case.axis()))
    });
    let groupings: Vec<&Grouping> = asked
        .unique()
        .filter_map(|(question, level)| roles.grouping(question, level))
        .collect();
    let is_condition = |name: &str| {
        groupings
            .iter()
            .any(|grouping| grouping.conditions.iter().any(|known| known == name))
    };
    let set = block
        .conditions
        .iter()
        .flat_map(|condition| condition.factors.keys())
        .map(String::as_str);
    let own = set.unique().filter(|name| !levels.contains(name));
    let (mut conditions, mut others): (Vec<&str>, Vec<&str>) =
        own.partition(|name| is_condition(name));
    others.retain(|name| !block.reads.names.contains(*name));
    let orders = groupings.iter().flat_map(|grouping| &grouping.orders);
    conditions.extend(orders.map(String::as_str));
    let mut drawn = roles.blocks[&block.name]
        .drawn
        .iter()
        .map(String::as_str)
        .collect_vec();
    drawn.retain(|name| !levels.contains(name) && !conditions.contains(name));
    if groupings.iter().any(|grouping| grouping.by_stimulus) {
        conditions.insert(0, "the stimulus");
    }

    format!(
        "    Level: {}. Conditions: {}. Only drawn: {}. Not analysed apart: {}",
        listed(&levels),
        listed(conditions),
        listed(drawn),
        listed(others)
    )
}

fn typical_seconds(trial: &Trial, plan: &Plan) -> f64 {
    let hertz = plan.display.refresh_hz;
    let seconds = |(index, phase): (usize, &Phase)| {
        let answers = trial
            .script
            .slots
            .iter()
            .filter(|slot| slot.phase == index)
            .count() as f64;
        match (phase.motion, trial.level) {
            _ if phase.when_correct == Some(false) => 0.0,
            (Some(Motion::Ramp { step, .. }), Some(level)) => {
                0.1 * level.bounds.width() / step.abs() / hertz
            }
            (Some(_), _) => ADJUSTMENT_SECONDS,
            _ if phase.asks => answers * ANSWER_SECONDS,
            _ => f64::from(trial.frames[index].unwrap_or(0)) / hertz,
        }
    };
    trial.script.phases.iter().enumerate().map(seconds).sum()
}

fn kind_of_trial(name: &str, plan: &Plan) -> Vec<String> {
    let cases = plan.cases().filter(|case| case.condition.template == name);
    let timings = cases
        .clone()
        .take(MOST_DESCRIBED)
        .map(|case| timing(&Trial::specimen(plan, &case), plan));
    let mut lines = timings
        .unique()
        .take(MOST_LISTED)
        .map(|timing| format!("  Trial {name}: {timing}"))
        .collect_vec();

    let roles = &plan.design.roles.trials[name];
    let judged = cases
        .flat_map(|case| case.script().judged(&roles.judged))
        .map(|(_, stimulus)| &stimulus.name);
    let watched = [roles.first_watched + 1, roles.last_watched + 1];
    lines.push(format!(
        "    Judged: {}. Onset: phase {}. A dropped frame disturbs phase {}",
        listed(judged),
        roles.onset + 1,
        watched.iter().dedup().join(" to ")
    ));
    lines
}

fn timing(trial: &Trial, plan: &Plan) -> String {
    let words = |(phase, frames): (&Phase, &Option<u32>)| {
        let what = match (phase.motion, phase.shown.is_empty(), phase.asks) {
            (Some(Motion::Ramp { .. }), ..) => "ramp",
            (Some(Motion::Adjust { .. }), ..) => "adjust",
            (_, false, true) => "show and ask",
            (_, true, true) => "ask",
            (_, false, false) => "show",
            (_, true, false) => "wait",
        };
        let Some(frames) = *frames else {
            return what.to_owned();
        };
        let milliseconds = rounded(plan.display.milliseconds(frames.into()));
        format!(
            "{what} {} ({milliseconds} ms)",
            counted(frames as usize, "frame")
        )
    };
    trial
        .script
        .phases
        .iter()
        .zip(&trial.frames)
        .map(words)
        .join(", ")
}

/// A stimulus's largest size and its whole range of luminance.
struct Summary {
    size: DVec2,
    luminance: Interval,
    /// Whether that range is known to be tight.
    is_tight: bool,
    cautions: Vec<String>,
}

fn stimuli(plan: &Plan) -> Vec<String> {
    let mut summaries: HashMap<&str, Summary> = HashMap::new();
    for (index, form) in plan.forms().iter().enumerate() {
        let background = plan.setting.background.luminance.into();
        let new = || Summary {
            size: DVec2::ZERO,
            luminance: background,
            is_tight: true,
            cautions: Vec::new(),
        };
        summaries
            .entry(&form.stimulus.name)
            .or_insert_with(new)
            .add(form, plan, index < MOST_DESCRIBED);
    }

    let mut lines = Vec::new();
    for name in plan.examples.keys().filter(|name| *name != BLANK) {
        let Some(Summary {
            size,
            luminance,
            is_tight,
            cautions,
        }) = summaries.get(name.as_str())
        else {
            continue;
        };
        let [width, height, low, high] =
            [size.x, size.y, luminance.low, luminance.high].map(rounded);
        let within = if *is_tight { "" } else { "within " };
        lines.push(format!(
            "  Stimulus {name}: {width} x {height} px, {within}{low} to {high} cd/m2"
        ));
        lines.extend(
            cautions
                .iter()
                .unique()
                .take(4)
                .map(|caution| format!("    Caution: {caution}")),
        );
    }
    lines
}

impl Summary {
    fn add(&mut self, form: &Form, plan: &Plan, closely: bool) {
        let display = &plan.display;
        let ends: [fn(&Interval) -> f64; 2] = [|range| range.low, |range| range.high];
        for values in ends
            .map(|end| form.ranges.iter().map(end).collect_vec())
            .iter()
            .dedup()
        {
            let points = values.iter().map(|&value| value.into()).collect_vec();
            let area = |component: &Component| {
                component
                    .area(&points, display, FITTED_SIGMAS)
                    .unwrap_or(display.area())
            };
            let whole = form.stimulus.components.iter().map(area).reduce(Area::hull);
            self.size = self.size.max(
                whole
                    .unwrap_or_default()
                    .size()
                    .min(display.screen.as_dvec2()),
            );
            self.cautions.extend(
                form.stimulus
                    .layers(&Frame::still(display, values))
                    .filter_map(|layer| too_fine(&layer)),
            );
        }

        self.is_tight &= form
            .stimulus
            .visible()
            .all(|component| component.pattern.is_linear());
        let screen = alone(form, plan);
        let rough = screen.rough_range();
        if self.luminance.covers(rough) {
            return;
        }
        let mut range = rough;
        if closely {
            let tolerance = TOLERANCE * display.reach.width();
            let goal = |enough: f64| Goal {
                enough,
                tolerance,
                budget: BUDGET,
            };
            let extremes = [
                screen.darkest(goal(self.luminance.low)),
                screen.brightest(goal(self.luminance.high)),
            ];
            let is_loose = |end: &Extreme| {
                end.is_beyond(end.bound, self.luminance)
                    && (end.bound - end.reached).abs() > tolerance
            };
            self.is_tight &= !extremes.iter().any(is_loose);
            range = Interval::new(extremes[0].bound, extremes[1].bound);
        } else {
            self.is_tight = false;
        }
        self.luminance = self.luminance.hull(range.held_within(display.reach));
    }
}

fn too_fine(layer: &Layer) -> Option<String> {
    if let Carrier::Formula {
        frequency: Some(frequency),
        ..
    } = layer.carrier
        && frequency > 0.25
    {
        let period = rounded(frequency.recip());
        return Some(format!(
            "a cycle spans only {period} px, so the display will lose some of its contrast"
        ));
    }

    let narrowest = match layer.aperture {
        Aperture::Open => f64::INFINITY,
        Aperture::Disc(radius) => 2.0 * radius,
        Aperture::Ring { inner, outer } => outer - inner,
        Aperture::Rectangle { width, height } => width.min(height),
    };
    let is_too_fine = narrowest.min(layer.sigma.unwrap_or(f64::INFINITY)) < 1.0;
    is_too_fine.then(|| "a layer is finer than a pixel, so its shape cannot be seen".into())
}
