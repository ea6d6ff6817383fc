//! Which factors tell a question's conditions apart.
//!
//! A factor is no condition if it is drawn, if the right answer decides it, as it decides which
//! interval is blank, or if it occurs at only one level, as each file of a morph does.

use super::row::Row;
use super::sides::Sides;
use crate::base::relations::decides;
use crate::base::relations::follows;
use crate::expr::number::fingerprint;
use crate::protocol::block::Case;
use crate::protocol::looks::before_feedback;
use crate::protocol::plan::Plan;
use crate::protocol::script::LEVEL;
use crate::record::design::{BLANK, kinds};
use crate::record::roles::Grouping;
use indexmap::IndexMap;
use itertools::Itertools;

fn rows<'a>(case: Case<'a>, plan: &'a Plan) -> impl Iterator<Item = Row<'a>> {
    let script = case.script();
    let judged = &plan.roles_of(&case).judged;
    let lead = script.lead(judged, case.axis());
    let contrast_factor = lead.and_then(|lead| lead.contrast.factor.as_deref());
    let followed = plan.told_slot(&case).map(|told| script.slots[told].index);

    let last_stages = script.slots.iter().rev().unique_by(|slot| slot.index);
    last_stages.map(move |slot| Row {
        case,
        slot,
        stimuli: script
            .judged(judged)
            .iter()
            .map(|(_, stimulus)| stimulus.name.as_str())
            .collect(),
        level: case.level(&plan.display).map(|level| level.value.to_bits()),
        level_is_contrast: contrast_factor.is_some() && contrast_factor == case.axis(),
        is_followed: followed == Some(slot.index),
        drawn: &plan.design.roles.blocks[&case.block.name].drawn,
    })
}

pub fn all(plan: &Plan) -> Vec<Grouping> {
    let mut questions: IndexMap<(&str, Option<&str>), Vec<Row>> = IndexMap::new();
    let counting = plan.cases().filter(|case| !case.block.is_practice);
    for row in counting.flat_map(|case| rows(case, plan)) {
        let key = (row.slot.question.name.as_str(), row.case.axis());
        questions.entry(key).or_default().push(row);
    }

    let grouping = |(&(question, level), rows): (_, &Vec<Row>)| grouping(question, level, rows);
    questions.iter().map(grouping).collect()
}

/// Whether something tells conditions apart, given its value on each row.
fn splits<'a>(rows: &[Row<'a>], value: impl Fn(&Row<'a>) -> Option<&'a str>) -> bool {
    if decides(rows.iter().map(|row| (row.category(), value(row)))) {
        return false;
    }
    let graded = rows
        .iter()
        .filter(|row| row.is_graded() && !row.slot.is_catch());
    let levels = graded.filter_map(|row| Some((value(row), row.level?)));
    levels.clone().map(|(_, level)| level).all_equal() || !decides(levels)
}

fn grouping(question: &str, level: Option<&str>, rows: &[Row]) -> Grouping {
    let is_adaptive = rows
        .iter()
        .any(|row| row.case.condition.procedure.is_some());
    let is_graded = rows.iter().any(Row::is_graded);
    let is_pair = [kinds::SIMILARITY, kinds::DISSIMILARITY].contains(&rows[0].kind());

    let lone = rows
        .iter()
        .filter_map(|row| Some((row.case.track, row.lone_stimulus()?)));
    let by_stimulus = decides(lone) && splits(rows, Row::lone_stimulus);
    let names_a_stimulus = |name: &str| {
        let is_its = |row: &Row| {
            row.factor(name)
                .is_none_or(|value| value == BLANK || row.stimuli.contains(&value))
        };
        (by_stimulus || is_pair) && rows.iter().all(is_its)
    };

    let names = rows
        .iter()
        .flat_map(|row| row.case.variant.factors.keys())
        .unique();
    let is_condition = |name: &&String| {
        let is_axis = is_graded && level == Some(name.as_str());
        !is_axis && !names_a_stimulus(name) && splits(rows, |row| row.set_factor(name))
    };
    let sides = Sides::of(rows, is_adaptive);
    let mut pooled = pooled(rows, level);
    pooled.retain(|name| sides.iter().all(|sides| !sides.orders.contains(name)));

    let mut grouping = Grouping {
        question: question.into(),
        level: level.map(Into::into),
        level_is_contrast: rows.iter().any(|row| row.level_is_contrast),
        two_sided: sides.is_some(),
        boundary: sides.as_ref().and_then(|sides| sides.boundary),
        orders: sides.map(|sides| sides.orders).unwrap_or_default(),
        catches_have_levels: catches_have_levels(rows),
        is_followed: rows.iter().any(|row| row.is_followed),
        by_stimulus,
        by_trial: splits(rows, |row| Some(&row.case.condition.template)),
        conditions: names.filter(is_condition).cloned().collect(),
        pooled,
        joins_blocks: false,
    };
    grouping.joins_blocks = !is_adaptive && blocks_are_parts(rows, &grouping);
    grouping
}

fn catches_have_levels(rows: &[Row]) -> bool {
    let catches = rows.iter().filter(|row| row.slot.is_catch());
    let shows_level = |row: &Row| {
        let mut shown = row
            .case
            .script()
            .before_feedback()
            .iter()
            .flat_map(|phase| &phase.shown);
        row.case.condition.procedure.is_some()
            && shown.any(|shown| shown.stimulus.variables.contains(&LEVEL))
    };
    let looks = catches
        .clone()
        .filter_map(|row| Some((row.level?, before_feedback(row.case.script(), false))));
    catches.clone().any(shows_level) || follows(looks)
}

/// The drawn factors that neither the right answers nor the category decide.
fn pooled(rows: &[Row], level: Option<&str>) -> Vec<String> {
    let key = |row: &Row| {
        let answers = row
            .case
            .script()
            .slots
            .iter()
            .map(|slot| slot.answer)
            .collect_vec();
        (row.case.track, row.category().to_owned(), answers)
    };
    let is_free = |name: &&String| {
        let own = rows.iter().filter(|row| row.drawn.contains(name));
        level != Some(name.as_str()) && !decides(own.map(|row| (key(row), row.factor(name))))
    };
    rows.iter()
        .flat_map(|row| row.drawn)
        .unique()
        .filter(is_free)
        .cloned()
        .collect()
}

/// Whether no two blocks have the same category at the same level of one condition.
fn blocks_are_parts(rows: &[Row], grouping: &Grouping) -> bool {
    let point = |row: &Row| {
        let factors = grouping
            .conditions
            .iter()
            .map(|name| row.set_factor(name))
            .collect_vec();
        let stimulus = if grouping.by_stimulus {
            row.lone_stimulus()
        } else {
            None
        };
        let trial = grouping.by_trial.then_some(&row.case.condition.template);
        fingerprint(&(factors, stimulus, trial, row.category(), row.level))
    };
    decides(rows.iter().map(|row| (point(row), row.case.track.block)))
}
