//! The answers to a choice, counted into confusion matrices.

use super::dataset::{Answer, Dataset};
use crate::fit::{Confusion, Matrix};
use crate::record::design::{BLANK, Design};
use itertools::Itertools;

/// The right answer or, where there is none, the stimulus.
fn row_name<'a>(answer: &Answer<'a>) -> &'a str {
    let name = answer
        .given
        .answer
        .as_ref()
        .or(answer.trial.stimuli.first());
    name.map_or(BLANK, String::as_str)
}

/// The choices. Where other stimuli were shown too, the rows are stimuli, in the protocol's order.
fn row_names(answers: &[Answer], choices: &[String], design: &Design) -> Vec<String> {
    let shown = answers
        .iter()
        .map(row_name)
        .unique()
        .map(str::to_owned)
        .collect_vec();
    let mut names = choices.iter().chain(&shown).unique().cloned().collect_vec();
    if names.len() > choices.len() {
        names.retain(|name| shown.contains(name) || design.stimuli.contains_key(name));
        names.sort_by_key(|name| design.stimuli.get_index_of(name));
    }
    names
}

/// Missed answers are not counted.
fn counted_like(like: &Confusion, answers: &[Answer]) -> Confusion {
    let mut counts = Matrix::zeros(like.stimuli.len(), like.responses.len());
    for answer in answers {
        let row = like
            .stimuli
            .iter()
            .position(|name| name == row_name(answer));
        let column = like
            .responses
            .iter()
            .position(|name| Some(name) == answer.given.response.as_ref());
        if let Some(cell) = row.zip(column) {
            counts[cell] += 1.0;
        }
    }
    Confusion {
        counts,
        ..like.clone()
    }
}

pub fn table(answers: &[Answer], choices: &[String], design: &Design) -> Confusion {
    let empty = Confusion {
        stimuli: row_names(answers, choices, design).into(),
        responses: choices.into(),
        counts: Matrix::zeros(0, 0),
    };
    counted_like(&empty, answers)
}

/// Each session's name, and its share of a table.
pub fn by_session<'a>(
    table: &Confusion,
    answers: &[Answer],
    dataset: &Dataset<'a>,
) -> Vec<(&'a str, Confusion)> {
    let share = |own: &[Answer]| {
        let session = dataset.sessions[own[0].session];
        (session.header.name.as_str(), counted_like(table, own))
    };
    answers
        .chunk_by(|a, b| a.session == b.session)
        .map(share)
        .collect()
}
