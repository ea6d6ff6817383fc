//! Rows of factors, crossed and labelled.

use crate::base::diagnostic::{Fault, Place};
use crate::protocol::spec::block::Row;
use crate::record::value::{Factors, Value};
use itertools::Itertools;

/// The most combinations of a condition and a random row in one protocol.
pub const MOST_CONDITIONS: usize = 100_000;

pub fn too_many(place: &Place) -> Fault {
    place.fault(
        format!("these make over {MOST_CONDITIONS} conditions"),
        "cross fewer values",
    )
}

/// Every combination of each row's lists. With no rows there is one, which is empty.
pub fn cross(rows: &[Row], room: usize, place: &Place) -> Result<Vec<Factors>, Fault> {
    for (index, row) in rows.iter().enumerate() {
        if let Some((name, _)) = row.iter().find(|(_, values)| values.is_empty()) {
            let cause = "this list is empty, so there would be no trials";
            return Err(place
                .at(index)
                .at(name)
                .fault(cause, "give it a value, or remove the factor"));
        }
    }
    let size = |row: &Row| {
        row.values()
            .map(|values| values.len())
            .fold(1, usize::saturating_mul)
    };
    if rows.iter().map(size).fold(0, usize::saturating_add).max(1) > room {
        return Err(too_many(place));
    }

    let mut crossed = Vec::new();
    for row in rows {
        let lists = row.iter().map(|(name, values)| {
            values
                .iter()
                .map(move |value| (name.clone(), value.clone()))
        });
        crossed.extend(lists.multi_cartesian_product().map(Factors::from_iter));
    }
    if rows.is_empty() {
        crossed.push(Factors::new());
    }
    Ok(crossed)
}

pub fn pairs(names: &[Value]) -> Vec<Factors> {
    let pair = |[left, right]: [&Value; 2]| {
        Factors::from([
            ("left".into(), left.clone()),
            ("right".into(), right.clone()),
        ])
    };
    names.iter().array_combinations().map(pair).collect()
}

/// The factors that tell each row from the others.
pub fn labels(rows: &[&Factors]) -> Vec<Factors> {
    let names = rows.iter().flat_map(|row| row.keys()).unique();
    let varying = names
        .filter(|name| !rows.iter().map(|row| row.get(*name)).all_equal())
        .collect_vec();
    let label = |row: &&Factors| {
        varying
            .iter()
            .filter_map(|&name| Some((name.clone(), row.get(name)?.clone())))
            .collect()
    };
    rows.iter().map(label).collect()
}
