//! Which factors tell a question's conditions apart.
//!
//! A factor is no condition if it is drawn, if the right answer decides it, as it decides which
//! interval is blank, or if it occurs at only one level, as each file of a morph does.

use crate::base::relations::decides;
use crate::expr::number::fingerprint;
use crate::protocol::block::Case;
use crate::protocol::plan::Plan;
use crate::protocol::script::Slot;
use crate::record::design::{BLANK, kinds};
use crate::record::roles::{Grouping, Roles};
use indexmap::IndexMap;
use itertools::Itertools;

/// One question on one trial that can occur.
struct Row<'a> {
    case: Case<'a>,
    slot: &'a Slot,
    stimuli: Vec<&'a str>,
    level: Option<u64>,
    level_is_contrast: bool,
    /// The factors of its block that are drawn.
    drawn: &'a [String],
}

impl<'a> Row<'a> {
    fn kind(&self) -> &str {
        self.slot.question.kind
    }

    fn lone_stimulus(&self) -> Option<&'a str> {
        self.stimuli.iter().copied().exactly_one().ok()
    }

    fn factor(&self, name: &str) -> Option<&'a str> {
        Some(self.case.variant.factors.get(name)?.text())
    }

    /// A factor's value, unless it is drawn here.
    fn set_factor(&self, name: &str) -> Option<&'a str> {
        if self.drawn.iter().any(|drawn| drawn == name) {
            None
        } else {
            self.factor(name)
        }
    }

    /// Whether its answer can be a point of a psychometric function.
    fn is_graded(&self) -> bool {
        let has_two_choices = self.slot.question.task.menu().choices.len() == 2;
        [kinds::CHOICE, kinds::DETECTION].contains(&self.kind())
            && (self.slot.answer.is_some() || has_two_choices)
    }

    /// What its analysis tells apart by itself: the row of a confusion matrix, or signal from noise.
    fn category(&self) -> &'a str {
        let stimulus = self.stimuli.first().copied().unwrap_or(BLANK);
        let slots = &self.case.script().slots;
        let is_identified = slots
            .iter()
            .any(|other| other.stage >= self.slot.stage && other.question.kind == kinds::CHOICE);
        match self.kind() {
            kinds::DETECTION if is_identified => stimulus,
            kinds::CHOICE if self.case.axis().is_none() || !self.is_graded() => {
                self.slot.answer_name().unwrap_or(stimulus)
            }
            _ => self.slot.answer_name().unwrap_or(""),
        }
    }
}

pub fn all(plan: &Plan, roles: &Roles) -> Vec<Grouping> {
    let mut questions: IndexMap<(&str, Option<&str>), Vec<Row>> = IndexMap::new();
    for case in plan.cases().filter(|case| !case.block.is_practice) {
        let script = case.script();
        let judged = &roles.trials[&case.condition.template].judged;
        let contrast = script.lead(judged, case.axis()).map(|lead| &lead.contrast);

        for slot in script.slots.iter().rev().unique_by(|slot| slot.index) {
            questions
                .entry((&slot.question.name, case.axis()))
                .or_default()
                .push(Row {
                    case,
                    slot,
                    stimuli: script
                        .judged(judged)
                        .iter()
                        .map(|(_, stimulus)| stimulus.name.as_str())
                        .collect(),
                    level: case.level(&plan.display).map(|level| level.value.to_bits()),
                    level_is_contrast: contrast.is_some_and(|contrast| {
                        contrast.factor.is_some() && contrast.factor.as_deref() == case.axis()
                    }),
                    drawn: &roles.blocks[&case.block.name].drawn,
                });
        }
    }
    questions
        .iter()
        .map(|(&(question, level), rows)| grouping(question, level, rows))
        .collect()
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
    let mut grouping = Grouping {
        question: question.into(),
        level: level.map(Into::into),
        level_is_contrast: rows.iter().any(|row| row.level_is_contrast),
        two_sided: is_two_sided(rows, is_adaptive),
        by_stimulus,
        by_trial: splits(rows, |row| Some(&row.case.condition.template)),
        conditions: names.filter(is_condition).cloned().collect(),
        pooled: pooled(rows, level),
        joins_blocks: false,
    };
    grouping.joins_blocks = !is_adaptive && blocks_are_parts(rows, &grouping);
    grouping
}

fn is_two_sided(rows: &[Row], is_adaptive: bool) -> bool {
    let answers = rows.iter().map(|row| (row.level, row.slot.answer));
    let is_unscored = answers.clone().all(|(_, answer)| answer.is_none());
    let level_decides =
        !is_adaptive && decides(answers.clone()) && !answers.map(|(_, answer)| answer).all_equal();

    let has_two_choices =
        rows[0].kind() == kinds::CHOICE && rows[0].slot.question.task.menu().choices.len() == 2;
    has_two_choices && rows[0].case.axis().is_some() && (is_unscored || level_decides)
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
