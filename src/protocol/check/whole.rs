//! Compiles a protocol for every group of observers, and runs each check.

use super::{fixation, layers, levels, luminance, timing};
use crate::base::diagnostic::{Fault, Faults, Place, Result, Topic};
use crate::base::display::Display;
use crate::base::geometry::Area;
use crate::protocol::block::Block;
use crate::protocol::compile::{Stated, compile};
use crate::protocol::document::Protocol;
use crate::protocol::plan::{Example, Plan};
use crate::protocol::planting;
use crate::record::conventions::Conventions;
use crate::record::roles::Roles;
use crate::stimulus::scene::FITTED_SIGMAS;
use crate::stimulus::text::lettering::Lettering;
use itertools::Itertools;

/// One observer's plan, and the faults of every group's.
pub struct Checked<'a> {
    protocol: &'a Protocol,
    plan: Plan,
    faults: Faults,
}

impl Checked<'_> {
    pub fn accept(self) -> Result<Plan> {
        if self.faults.is_empty() {
            Ok(self.plan)
        } else {
            Err(self.protocol.source.refuse(&self.faults))
        }
    }

    /// The same while the refresh rate is only assumed. It also gives the refusal that another rate might lift.
    pub fn accept_for_now(self) -> Result<(Plan, Option<crate::Error>)> {
        if self.faults.is_empty()
            || self
                .faults
                .iter()
                .any(|fault| fault.topic != Topic::RefreshRate)
        {
            return Ok((self.accept()?, None));
        }
        Ok((self.plan, Some(self.protocol.source.refuse(&self.faults))))
    }
}

pub fn checked<'a>(protocol: &'a Protocol, display: &Display, ordinal: usize) -> Checked<'a> {
    let stated = Stated {
        conventions: Conventions::CURRENT,
        roles: &Roles::default(),
    };
    let of_group = |ordinal: usize| {
        let (plan, mut faults) = compile(protocol, display, ordinal, stated);
        check(&plan, &mut faults);
        (plan, faults)
    };

    let (mut plan, mut faults) = of_group(ordinal);
    drop_unfit_bases(&mut plan);
    for later in 1..protocol.groups() {
        faults.append(of_group(ordinal + later).1);
    }
    faults.keep(planting::check(
        &protocol.spec.simulation,
        display,
        &Place::top("simulation"),
    ));
    Checked {
        protocol,
        plan,
        faults,
    }
}

/// A base is part of no trial, so one that cannot be shown by itself is no fault.
fn drop_unfit_bases(plan: &mut Plan) {
    for name in plan.bases.clone() {
        let is_unfit = |example: &Example| {
            let form = example.form();
            layers::check(&form, plan).is_err() || luminance::check_alone(&form, plan).is_err()
        };
        if plan.examples.get(&name).is_some_and(is_unfit) {
            plan.examples.shift_remove(&name);
        }
    }
}

fn check(plan: &Plan, faults: &mut Faults) {
    // Without all of its trials, a block would seem to lack levels or answers.
    let is_whole = faults.is_empty();
    let has_background = faults
        .iter()
        .all(|fault| fault.place != Some(Place::top("background")));

    let mut are_drawable = true;
    for form in plan
        .forms()
        .into_iter()
        .chain(plan.sheet.iter().map(|example| example.form()))
    {
        are_drawable &= faults.keep(layers::check(&form, plan)).is_some();
    }
    if has_background && are_drawable {
        luminance::check_all(plan, faults);
    }

    fixation::check(plan, faults);
    timing::check(plan, faults);
    check_pages(plan, faults);
    if is_whole {
        for block in &plan.blocks {
            faults.keep(check_answers(block));
        }
        levels::check(plan, faults);
    }
}

fn check_pages(plan: &Plan, faults: &mut Faults) {
    let lettering = plan.lettering();
    for block in &plan.blocks {
        let verdict = match &block.instructions {
            Some(text) => lettering
                .check_page(text)
                .map_err(|fault| fault.at(&block.place.at("instructions"))),
            None if block.may_open(&plan.blocks) && !block.shows_sheet => lettering
                .check_page(&plan.design.title)
                .map_err(|fault| fault.at(&Place::top("title"))),
            None => Ok(()),
        };
        faults.keep(verdict);
    }

    for (index, example) in plan.sheet.iter().enumerate() {
        let label = lettering.block(&example.stimulus.name, Lettering::BODY, lettering.measure());
        faults.keep(
            label
                .refuse_missing()
                .map_err(|fault| fault.at(&Place::top("sheet").at("stimuli").at(index))),
        );
    }
}

fn check_answers(block: &Block) -> std::result::Result<(), Fault> {
    let variants = block
        .conditions
        .iter()
        .flat_map(|condition| &condition.variants);
    let scored = variants
        .flat_map(|variant| &variant.script.slots)
        .filter(|slot| slot.is_scored);
    let by_question = scored.into_group_map_by(|slot| &slot.question.name);

    for (name, slots) in by_question.iter().sorted_by_key(|(name, _)| **name) {
        if slots.iter().all(|slot| slot.answer.is_none()) {
            return Err(Place::top("questions").at(name).at("answer").fault(
                "this is never one of the choices",
                "name the choices as the stimuli are named, or refer to another factor",
            ));
        }
    }
    if block.until.is_some() && by_question.is_empty() {
        return Err(block.place.at("until").fault(
            "no answer in this block can be right or wrong",
            "give its question an `answer`",
        ));
    }
    Ok(())
}

/// Refuses a stimulus that lies under the rig's photodiode patch. One with no edge cannot help it.
pub fn clear_of_patch(protocol: &Protocol, plan: &Plan, patch: Area) -> Result<()> {
    for form in plan.forms() {
        let mut areas = form
            .stimulus
            .visible()
            .filter_map(|component| component.area(&form.ranges, &plan.display, FITTED_SIGMAS));
        if areas.any(|area| area.meets(patch)) {
            return Err(protocol.source.refuse(&[form.stimulus.place.fault(
                "the photodiode patch, in the top left corner, would cover part of this stimulus",
                "move the stimulus or make it smaller, or run `fechner rig --photodiode off`",
            )]));
        }
    }
    Ok(())
}
