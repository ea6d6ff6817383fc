//! Questions whose levels run from one of two answers to the other, as a signed tilt does.
//!
//! Where a standard and a comparison change places, "first" is the low answer in one order and the
//! high one in the other. Each order then gets a function of its own.

use super::row::Row;
use crate::base::relations::{decides, follows, value_sets};
use crate::record::design::kinds;
use crate::stimulus::compiled::Stimulus;
use crate::task::given::Given;
use itertools::Itertools;
use std::any::{Any, TypeId};
use std::collections::BTreeSet;

pub struct Sides {
    pub boundary: Option<f64>,
    pub orders: Vec<String>,
}

/// For each stimulus that has the level: its phase, and how many like it lie to its left or below it.
type Order = Vec<(usize, usize)>;

fn likeness_and_place(stimulus: &Stimulus) -> Option<(TypeId, [Option<f64>; 4])> {
    let first = stimulus.components.first()?;
    let pattern: &dyn Any = &*first.pattern;
    Some((
        pattern.type_id(),
        first.position.exprs().map(|expr| expr.fixed()),
    ))
}

fn order(row: &Row, level: &str) -> Order {
    let mut order = Order::new();
    for (index, phase) in row.case.script().before_feedback().iter().enumerate() {
        let all = phase.shown.iter().map(|shown| &*shown.stimulus);
        let carriers = all
            .clone()
            .filter(|stimulus| stimulus.factors.contains(level));
        for (kind, place) in carriers.filter_map(likeness_and_place) {
            let others = all.clone().filter_map(likeness_and_place);
            order.push((
                index,
                others
                    .filter(|other| other.0 == kind && other.1 < place)
                    .count(),
            ));
        }
    }
    order
}

/// The level at which the right answer changes, if the level decides it. Just at that level, either can be right.
fn boundary<'a>(rows: impl Iterator<Item = &'a Row<'a>>) -> Option<f64> {
    let answers = rows.filter_map(|row| {
        Some((
            row.level?,
            row.slot.answer.map(|Given::Choice(index)| index),
        ))
    });
    let mut levels: Vec<(f64, BTreeSet<_>)> = value_sets(answers)
        .into_iter()
        .map(|(bits, answers)| (f64::from_bits(bits), answers))
        .collect();
    levels.sort_by(|a, b| a.0.total_cmp(&b.0));

    let (decided, open): (Vec<_>, Vec<_>) = levels
        .iter()
        .partition(|(_, answers)| answers.len() == 1 && !answers.contains(&None));
    let ((below, _), (above, _)) = decided
        .into_iter()
        .tuple_windows()
        .find(|(a, b)| a.1 != b.1)?;
    match open[..] {
        [] if *below < 0.0 && *above > 0.0 => Some(0.0),
        [] => Some((below + above) / 2.0),
        [(level, _)] => Some(*level),
        _ => None,
    }
}

/// The first drawn factor that decides the order, or else all that have a part in it.
fn ordering_factors(rows: &[Row], orders: &[Order]) -> Vec<String> {
    let pairs = |name: &String| {
        rows.iter()
            .zip(orders)
            .map(|(row, order)| (row.factor(name), order))
            .collect_vec()
    };
    let drawn = rows.iter().flat_map(|row| row.drawn).unique();
    let involved = drawn
        .filter(|name| follows(pairs(name)))
        .cloned()
        .collect_vec();

    match involved.iter().find(|name| decides(pairs(name))) {
        Some(name) => vec![name.clone()],
        None => involved,
    }
}

impl Sides {
    pub fn of(rows: &[Row], is_adaptive: bool) -> Option<Self> {
        let first = &rows[0];
        let level = first.case.axis()?;
        if first.kind() != kinds::CHOICE || first.slot.question.task.menu().choices.len() != 2 {
            return None;
        }

        let orders = rows.iter().map(|row| order(row, level)).collect_vec();
        if rows.iter().all(|row| row.slot.answer.is_none()) {
            return Some(Self {
                boundary: None,
                orders: ordering_factors(rows, &orders),
            });
        }
        if is_adaptive {
            return None;
        }
        if let Some(boundary) = boundary(rows.iter()) {
            return Some(Self {
                boundary: Some(boundary),
                orders: Vec::new(),
            });
        }

        let in_first_order = rows
            .iter()
            .zip(&orders)
            .filter(|(_, order)| **order == orders[0]);
        let boundary = boundary(in_first_order.map(|(row, _)| row))?;
        Some(Self {
            boundary: Some(boundary),
            orders: ordering_factors(rows, &orders),
        })
    }
}
