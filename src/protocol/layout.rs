//! Finds places for questions and texts that are clear of every stimulus that is up with them.
//!
//! A question has one place for the whole session, so that its place says nothing of the trial.

use super::plan::{Layout, PanelPlace, Plan, TextKind, ranges_key};
use super::script::{Phase, Slot};
use crate::base::diagnostic::{Fault, Faults, Place};
use crate::base::geometry::Area;
use crate::base::interval::Interval;
use crate::expr::wording::Wording;
use crate::stimulus::compiled::Stimulus;
use crate::stimulus::scene::{DRAWN_SIGMAS, FITTED_SIGMAS};
use crate::stimulus::text::lettering::Lettering;
use crate::task::panel::{Panel, Words};
use glam::DVec2;
use indexmap::{IndexMap, IndexSet};
use itertools::{Itertools, iproduct};
use std::sync::Arc;

/// The usual height of a text beside stimuli, as a share of the screen's.
const UNDER_STIMULI: f64 = -0.28;

/// The stimuli that something must keep clear of, with the ranges of their variables.
#[derive(Default)]
struct Company<'a>(IndexMap<(*const Stimulus, u64), (&'a Stimulus, Vec<Interval>)>);

impl<'a> Company<'a> {
    fn add(&mut self, phase: &'a Phase, ranges: &[Interval]) {
        for shown in &phase.shown {
            let key = (Arc::as_ptr(&shown.stimulus), ranges_key(ranges));
            self.0
                .entry(key)
                .or_insert_with(|| (&shown.stimulus, ranges.into()));
        }
    }

    fn areas(&self, plan: &Plan, sigmas: f64) -> Vec<Area> {
        let field = plan
            .setting
            .field
            .map(|radius| Area::around(DVec2::ZERO, DVec2::splat(radius)));
        let everywhere = field.unwrap_or(plan.display.area());

        let mut areas = Vec::new();
        for (stimulus, ranges) in self.0.values() {
            let own = stimulus
                .visible()
                .map(|component| component.area(ranges, &plan.display, sigmas));
            areas.extend(own.map(|area| area.unwrap_or(everywhere).widened(DVec2::ONE)));
        }
        areas
    }
}

struct Asked<'a> {
    slot: &'a Slot,
    words: IndexSet<Words>,
    company: Company<'a>,
}

#[derive(Default)]
struct Said<'a> {
    texts: IndexMap<&'a Wording, &'a Place>,
    company: Company<'a>,
    questions: IndexSet<usize>,
}

/// By the question's place among the protocol's.
fn questions(plan: &Plan) -> IndexMap<usize, Asked<'_>> {
    let mut asked = IndexMap::new();
    for case in plan.cases() {
        let script = case.script();
        for slot in &script.slots {
            let own = asked.entry(slot.index).or_insert_with(|| Asked {
                slot,
                words: IndexSet::new(),
                company: Company::default(),
            });
            own.words.insert(slot.words(Wording::at_its_longest));
            own.company
                .add(&script.phases[slot.phase], &case.condition.ranges());
        }
    }
    asked
}

fn texts(plan: &Plan) -> IndexMap<TextKind, Said<'_>> {
    let mut said: IndexMap<TextKind, Said> = IndexMap::new();
    for case in plan.cases() {
        let script = case.script();
        for (index, phase) in script.phases.iter().enumerate() {
            let Some(text) = &phase.text else {
                continue;
            };

            let own = said.entry(TextKind::of(index, phase)).or_default();
            let slots = script.slots.iter().filter(|slot| slot.phase == index);
            own.texts.insert(text, &phase.place);
            own.company.add(phase, &case.condition.ranges());
            own.questions.extend(slots.map(|slot| slot.index));
        }
    }
    said
}

pub fn settle(plan: &Plan, faults: &mut Faults) -> Layout {
    let mut layout = Layout::default();
    let mut panel_areas = IndexMap::new();
    for (&index, own) in &questions(plan) {
        let (place, areas) = place_panel(own, plan, faults);
        layout.panels.insert(index, place);
        panel_areas.insert(index, areas);
    }

    for (&kind, own) in &texts(plan) {
        let panels = own
            .questions
            .iter()
            .flat_map(|index| &panel_areas[index])
            .copied()
            .collect_vec();
        layout
            .texts
            .insert(kind, place_text(own, kind, &panels, plan, faults));
    }
    layout
}

/// Its place, and the boxes that it then covers.
fn place_panel(asked: &Asked, plan: &Plan, faults: &mut Faults) -> (PanelPlace, Vec<Area>) {
    let usual = PanelPlace {
        lift: 0.0,
        can_select: true,
    };
    if !plan.conventions.text_clear_of_stimuli {
        return (usual, Vec::new());
    }

    let question = &asked.slot.question;
    let place = Place::top("questions").at(&question.name);
    let panels = asked
        .words
        .iter()
        .map(|words| Panel::new(words.clone(), &plan.lettering(), &plan.conventions))
        .collect_vec();
    let areas = panels.iter().flat_map(Panel::areas).collect_vec();

    let dot = plan
        .setting
        .fixation
        .iter()
        .map(|dot| dot.area(0.0))
        .collect_vec();
    let legible = panels.iter().try_for_each(Panel::refuse_missing);
    let lift = legible.and_then(|()| clear_shift(&areas, &asked.company, &dot, plan));

    let is_optional = asked.words.iter().all(|words| words.text.is_none())
        && !question.task.menu().needs_selection();
    match lift {
        Ok(lift) => (
            PanelPlace { lift, ..usual },
            areas
                .iter()
                .map(|area| area.moved(DVec2::Y * lift))
                .collect(),
        ),
        Err(_) if is_optional => (
            PanelPlace {
                can_select: false,
                ..usual
            },
            Vec::new(),
        ),
        Err(fault) => {
            faults.push(fault.at(&place.at("text")));
            (usual, Vec::new())
        }
    }
}

fn place_text(
    said: &Said,
    kind: TextKind,
    panels: &[Area],
    plan: &Plan,
    faults: &mut Faults,
) -> f64 {
    let lettering = plan.lettering();
    let usual = if kind.beside_stimuli {
        UNDER_STIMULI * lettering.height()
    } else {
        0.0
    };
    if !plan.conventions.text_clear_of_stimuli {
        return usual;
    }

    let mut area = Area::from(DVec2::Y * usual);
    for (text, place) in &said.texts {
        let block = lettering.block(
            &text.at_its_longest(),
            Lettering::LARGE,
            lettering.measure(),
        );
        faults.keep(
            block
                .refuse_missing()
                .map_err(|fault| fault.at(&place.at("text"))),
        );
        if !block.is_blank() {
            area = area.hull(Area::around(DVec2::Y * usual, block.size / 2.0 + 1.0));
        }
    }

    let shift = clear_shift(&[area], &said.company, panels, plan)
        .map_err(|fault| fault.at(&said.texts[0].at("text")));
    usual + faults.keep(shift).unwrap_or(0.0)
}

/// The least shift up or down that keeps some boxes on the screen and off everything else. The faint
/// rim of a Gaussian is given up only where there is no other room.
fn clear_shift(
    boxes: &[Area],
    company: &Company,
    others: &[Area],
    plan: &Plan,
) -> Result<f64, Fault> {
    let Some(whole) = boxes
        .iter()
        .copied()
        .reduce(Area::hull)
        .filter(|whole| whole.size() != DVec2::ZERO)
    else {
        return Ok(0.0);
    };
    let screen = plan.display.area();
    let allowed = Interval::new(
        (screen.y.low - whole.y.low).ceil(),
        (screen.y.high - whole.y.high).floor(),
    );
    if allowed.width() < 0.0 || !screen.x.covers(whole.x) {
        return Err(Fault::new(
            "this text does not fit on the screen",
            "shorten it",
        ));
    }

    let shift = [DRAWN_SIGMAS, FITTED_SIGMAS]
        .into_iter()
        .find_map(|sigmas| {
            let obstacles = [&company.areas(plan, sigmas), others].concat();
            nearest_free(&forbidden_shifts(boxes, &obstacles), allowed)
        });
    shift.ok_or_else(|| {
        Fault::new(
            "this text would cover a stimulus, wherever it went",
            "shorten it, give it a phase of its own after the stimulus, or make the stimulus smaller",
        )
    })
}

/// In order, and merged where they overlap.
fn forbidden_shifts(boxes: &[Area], obstacles: &[Area]) -> Vec<Interval> {
    let in_line = iproduct!(boxes, obstacles).filter(|(own, obstacle)| own.x.meets(obstacle.x));
    let shifts = in_line
        .map(|(own, obstacle)| obstacle.y - own.y)
        .map(|shift| Interval::new(shift.low.floor(), shift.high.ceil()));
    let merge = |a: Interval, b: Interval| {
        if a.meets(b) {
            Ok(a.hull(b))
        } else {
            Err((a, b))
        }
    };
    shifts
        .sorted_by(|a, b| a.low.total_cmp(&b.low))
        .coalesce(merge)
        .collect()
}

fn nearest_free(forbidden: &[Interval], allowed: Interval) -> Option<f64> {
    let is_free = |shift: &f64| {
        allowed.contains(*shift) && !forbidden.iter().any(|range| range.meets((*shift).into()))
    };
    let edges = forbidden.iter().flat_map(|range| [range.low, range.high]);
    edges
        .chain([allowed.hold(0.0)])
        .filter(is_free)
        .min_by(|a, b| a.abs().total_cmp(&b.abs()))
}
