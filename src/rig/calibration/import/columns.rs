//! A lab's own table: which columns hold the levels and the luminances, and what is in them.

use super::choices::Choices;
use super::written::{RawReading, Written};
use crate::base::diagnostic::Result;
use crate::base::statistics::{extremes, quantile};
use crate::base::table::Table;
use itertools::Itertools;

const LUMINANCE_WORDS: &[&str] = &["lum", "cd/m", "cdm", "measurement", "reading", "nits"];
const LEVEL_WORDS: &[&str] = &[
    "level",
    "intensity",
    "input",
    "code",
    "grey",
    "gray",
    "pixel",
    "dac",
    "rgb",
];
const OTHER_UNITS: &[&str] = &["fl", "ftl", "lux", "lx"];

struct Row {
    level: f64,
    /// One for each luminance column; `None` where the cell is empty.
    luminances: Vec<Option<f64>>,
}

pub fn read(table: &Table, choices: &Choices) -> Result<Written> {
    let level = level_column(table, choices)?;
    let luminances = luminance_columns(table, choices, level)?;
    refuse_other_units(table, &luminances)?;
    let rows = rows(table, level, &luminances)?;

    let mut source = names(table, &luminances);
    let readings = if choices.sum_channels {
        source = format!("the sum of {source}");
        summed_channels(&rows, luminances.len())
    } else {
        if choices.luminance_columns.is_empty() {
            refuse_disagreement(table, &luminances, &rows)?;
        }
        repeats(&rows)
    };

    let level = name(table, level);
    Ok(Written {
        readings,
        part: format!("levels from column {level} and luminance from {source}"),
        scale: None,
    })
}

/// A column's heading, or else its number.
fn name(table: &Table, column: usize) -> String {
    match table.header.get(column) {
        Some(heading) if !heading.is_empty() => heading.clone(),
        _ => (column + 1).to_string(),
    }
}

fn names(table: &Table, columns: &[usize]) -> String {
    columns.iter().map(|&column| name(table, column)).join(", ")
}

fn all_columns(table: &Table) -> Vec<usize> {
    (0..table.width()).collect()
}

fn columns_mentioning(table: &Table, words: &[&str]) -> Vec<usize> {
    let mentions = |&column: &usize| {
        let name = name(table, column).to_lowercase();
        words.iter().any(|word| name.contains(word))
    };
    (0..table.width()).filter(mentions).collect()
}

/// The column that the user asked for, by its name or its number.
fn chosen_column(table: &Table, wanted: &str) -> Result<usize> {
    if let Some(column) = table.column(wanted) {
        return Ok(column);
    }
    match wanted.parse::<usize>() {
        Ok(number) if (1..=table.width()).contains(&number) => Ok(number - 1),
        _ => Err(table.refuse(
            format!("there is no column `{wanted}`"),
            format!("choose among: {}", names(table, &all_columns(table))),
        )),
    }
}

fn level_column(table: &Table, choices: &Choices) -> Result<usize> {
    if let Some(wanted) = &choices.level_column {
        return chosen_column(table, wanted);
    }

    let luminances = columns_mentioning(table, LUMINANCE_WORDS);
    let mut candidates = columns_mentioning(table, LEVEL_WORDS);
    candidates.retain(|column| !luminances.contains(column));

    match candidates[..] {
        [only] => Ok(only),
        [] if luminances == [0] => Ok(1),
        [] => Ok(0),
        _ => Err(table.refuse(
            format!(
                "any of these could be the level sent to the display: {}",
                names(table, &candidates)
            ),
            "choose it with --level-column",
        )),
    }
}

fn luminance_columns(table: &Table, choices: &Choices, level: usize) -> Result<Vec<usize>> {
    if !choices.luminance_columns.is_empty() {
        let wanted = choices.luminance_columns.iter();
        return wanted.map(|name| chosen_column(table, name)).collect();
    }

    let mut columns = columns_mentioning(table, LUMINANCE_WORDS);
    if columns.is_empty() {
        columns = all_columns(table);
    }
    columns.retain(|&column| column != level);
    Ok(columns)
}

fn refuse_other_units(table: &Table, luminances: &[usize]) -> Result<()> {
    for &column in luminances {
        let name = name(table, column);
        let lowered = name.to_lowercase();
        let mut words = lowered.split(|character: char| !character.is_alphabetic());
        if words.any(|word| OTHER_UNITS.contains(&word)) {
            return Err(table.refuse(
                format!("column `{name}` is not in cd/m2"),
                "convert it (1 fL is 3.426 cd/m2) and rename it; lux is not luminance",
            ));
        }
    }
    Ok(())
}

fn rows(table: &Table, level: usize, luminances: &[usize]) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for row in &table.rows {
        let cells = luminances.iter().map(|&column| table.optional(row, column));
        rows.push(Row {
            level: table.number(row, level)?,
            luminances: cells.try_collect()?,
        });
    }
    Ok(rows)
}

/// Several columns are repeats only if they agree; red, green and blue do not.
fn refuse_disagreement(table: &Table, luminances: &[usize], rows: &[Row]) -> Result<()> {
    let mut spreads = Vec::new();
    for row in rows {
        let [low, high] = extremes(row.luminances.iter().flatten().copied());
        let has_readings = low <= high;
        if has_readings {
            spreads.push((high - low) / high.max(1e-9));
        }
    }

    if quantile(&spreads, 0.5) > 0.05 {
        return Err(table.refuse(
            format!(
                "these columns differ, and any could be the luminance of grey: {}",
                names(table, luminances)
            ),
            "choose it with --luminance-column; \
             if they are red, green and blue in cd/m2, add --sum-channels",
        ));
    }
    Ok(())
}

fn repeats(rows: &[Row]) -> Vec<RawReading> {
    let mut readings = Vec::new();
    for row in rows {
        for &luminance in row.luminances.iter().flatten() {
            readings.push(RawReading {
                level: row.level,
                luminance,
            });
        }
    }
    readings
}

/// One reading for each row that has every channel.
fn summed_channels(rows: &[Row], channels: usize) -> Vec<RawReading> {
    let mut sums = Vec::new();
    for row in rows {
        let sum: Option<f64> = row.luminances.iter().copied().sum();
        if let Some(luminance) = sum {
            sums.push(RawReading {
                level: row.level,
                luminance,
            });
        }
    }

    // Each channel's reading includes the screen's black, which grey has only once.
    if let Some(black) = sums.iter().find(|sum| sum.level == 0.0) {
        let excess = black.luminance * (1.0 - 1.0 / channels as f64);
        for sum in &mut sums {
            sum.luminance -= excess;
        }
    }
    sums
}
