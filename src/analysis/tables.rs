//! Other people's tables: confusion counts, proximities, coordinates and psychometric counts.

use crate::analysis::Data;
use crate::base::diagnostic::Result;
use crate::base::files;
use crate::base::table::Table;
use crate::fit::psychometric::Point;
use crate::fit::{Confusion, Matrix, Proximities, Space};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use std::collections::HashMap;
use std::path::Path;

const MOST_STIMULI: usize = 300;
const MOST_OBSERVERS: usize = 1000;

fn table(path: &Path) -> Result<Table> {
    Table::parse(&path.display().to_string(), &files::read(path)?)
}

/// Tells a table's kind from its headings.
pub fn read(path: &Path) -> Result<Data> {
    let table = table(path)?;
    let has = |name: &str| table.column(name).is_some();
    if has("similarity") || has("dissimilarity") || (has("observer") && has("a") && has("b")) {
        proximities(&table).map(Data::Proximities)
    } else if has("level") && (has("k") || has("n") || has("series")) {
        psychometric(&table).map(Data::Psychometric)
    } else if has("rt_ms") || has("luminance") {
        let remedy =
            "give a session's folder; photometer readings go to `fechner calibrate --from`";
        Err(table.refuse(
            "this is a list of trials or readings, not a table of counts",
            remedy,
        ))
    } else {
        confusion(&table).map(Data::Confusion)
    }
}

fn required<const N: usize>(table: &Table, names: [&str; N], all: &str) -> Result<[usize; N]> {
    let mut columns = [0; N];
    for (column, name) in columns.iter_mut().zip(names) {
        let missing = || {
            table.refuse(
                format!("there is no column `{name}`"),
                format!("head the columns {all}"),
            )
        };
        *column = table.column(name).ok_or_else(missing)?;
        if table
            .header
            .iter()
            .filter(|heading| heading.eq_ignore_ascii_case(name))
            .count()
            > 1
        {
            return Err(table.refuse(
                format!("two columns are headed `{name}`"),
                "keep one of them",
            ));
        }
    }
    Ok(columns)
}

/// Row names, column names and the cells under them.
fn labelled(
    table: &Table,
    cell: impl Fn(&crate::base::table::Row, usize) -> Result<f64>,
) -> Result<(Vec<String>, Vec<String>, Matrix)> {
    if table.header.is_empty() {
        return Err(table.refuse(
            "the table has no header",
            "name the columns in a first row that begins with `stimulus`",
        ));
    }
    if table.rows.len().max(table.width()) > MOST_STIMULI + 1 {
        return Err(table.refuse(
            format!("the table has over {MOST_STIMULI} rows or columns"),
            "give one row for each stimulus",
        ));
    }
    let names = table.column("stimulus").unwrap_or(0);
    let others = (0..table.header.len())
        .filter(|&column| column != names)
        .collect_vec();
    // A spreadsheet may write the name 1 as 1.0.
    let plain = |name: &str| {
        name.split_once('.')
            .filter(|(whole, zeros)| whole.parse::<u32>().is_ok() && *zeros == "0")
            .map_or(name, |parts| parts.0)
            .to_owned()
    };
    let rows: Vec<String> = table
        .rows
        .iter()
        .map(|row| table.label(row, names).map(plain))
        .try_collect()?;
    let columns = others
        .iter()
        .map(|&column| plain(&table.header[column]))
        .collect_vec();
    if let Some(name) = rows
        .iter()
        .duplicates()
        .chain(columns.iter().duplicates())
        .chain(columns.iter().filter(|name| name.is_empty()))
        .next()
    {
        return Err(table.refuse(
            format!("the name `{name}` is empty or repeated"),
            "give each row and column its own name",
        ));
    }
    let cells: Vec<f64> = table
        .rows
        .iter()
        .cartesian_product(others)
        .map(|(row, column)| cell(row, column))
        .try_collect()?;
    let matrix = Matrix::from_row_slice(rows.len(), columns.len(), &cells);
    Ok((rows, columns, matrix))
}

/// Refuses a name that is rarely used and differs from a common one only in case or punctuation.
fn refuse_slips(table: &Table, columns: &[usize]) -> Result<()> {
    let uses = || {
        table.rows.iter().flat_map(|row| {
            columns
                .iter()
                .filter_map(move |&column| Some((row, row.cells.get(column)?)))
        })
    };
    let counts = uses().counts_by(|(_, name)| name);
    let outline = |name: &str| {
        name.trim_matches(|c: char| ".,;:'".contains(c))
            .to_lowercase()
    };
    let commonest: HashMap<String, &String> = counts
        .iter()
        .sorted_by_key(|(name, count)| (**count, **name))
        .map(|(name, _)| (outline(name), *name))
        .collect();
    match uses()
        .map(|(row, name)| (row, name, commonest[&outline(name)]))
        .find(|(_, name, usual)| 2 * counts[name] < counts[usual])
    {
        Some((row, name, usual)) => Err(table.refuse_row(
            row,
            format!("`{name}` looks like a slip for `{usual}`"),
            "spell them alike, or make them differ more",
        )),
        None => Ok(()),
    }
}

fn confusion(table: &Table) -> Result<Confusion> {
    let (stimuli, responses, counts) = labelled(table, |row, column| table.count(row, column))?;
    let is_margin =
        |name: &&String| ["total", "totals", "sum"].contains(&name.to_lowercase().as_str());
    if let Some(margin) = stimuli.iter().chain(&responses).find(is_margin) {
        return Err(table.refuse(
            format!("`{margin}` looks like a margin, not a stimulus"),
            "delete that row or column",
        ));
    }
    let row_of = |name: &String| {
        let loosely = || {
            stimuli
                .iter()
                .positions(|known| known.to_lowercase() == name.to_lowercase())
                .exactly_one()
                .ok()
        };
        stimuli
            .iter()
            .position(|known| known == name)
            .or_else(loosely)
    };
    if let Some(stray) = responses.iter().find(|name| row_of(name).is_none()) {
        return Err(table.refuse(
            format!("the response `{stray}` is not among the stimuli"),
            "name each response column as its stimulus's row is named",
        ));
    }
    let order = (0..responses.len())
        .sorted_by_key(|&column| row_of(&responses[column]))
        .collect_vec();
    let responses = order
        .iter()
        .filter_map(|&column| row_of(&responses[column]))
        .dedup()
        .map(|row| stimuli[row].clone())
        .collect_vec();
    if responses.len() < order.len().max(2) || counts.sum() == 0.0 {
        return Err(table.refuse(
            "the table has no trials, or fewer than two different responses",
            "fill in the counts",
        ));
    }
    Ok(Confusion {
        stimuli: stimuli.into(),
        responses: responses.into(),
        counts: counts.select_columns(&order),
    })
}

pub fn space(path: &Path) -> Result<Space> {
    let table = table(path)?;
    let (stimuli, dimensions, coordinates) =
        labelled(&table, |row, column| table.number(row, column))?;
    if dimensions.len() > 16 {
        return Err(table.refuse("the space has over 16 dimensions", "keep the leading ones"));
    }
    Ok(Space {
        stimuli,
        dimensions,
        coordinates,
    })
}

fn proximities(table: &Table) -> Result<Proximities> {
    let similar = table.column("dissimilarity").is_none();
    let names = [
        "observer",
        "a",
        "b",
        if similar {
            "similarity"
        } else {
            "dissimilarity"
        },
    ];
    let [observer, a, b, value] = required(
        table,
        names,
        "observer,a,b and then similarity or dissimilarity",
    )?;
    refuse_slips(table, &[observer]).and(refuse_slips(table, &[a, b]))?;
    let mut judgements = Vec::new();
    for row in &table.rows {
        let names = [
            table.label(row, observer)?,
            table.label(row, a)?,
            table.label(row, b)?,
        ];
        judgements.extend(table.optional(row, value)?.map(|value| (names, value)));
    }
    for (columns, most) in [(0..1, MOST_OBSERVERS), (1..3, MOST_STIMULI)] {
        let names: IndexSet<&str> = judgements
            .iter()
            .flat_map(|(names, _)| &names[columns.clone()])
            .copied()
            .collect();
        if names.len() > most {
            return Err(table.refuse(
                format!("there are over {most} observers or stimuli"),
                "split the table",
            ));
        }
    }
    let ratio_scale = !similar && judgements.iter().all(|(_, value)| *value >= 0.0);
    Proximities::from_judgements(&judgements, similar, !ratio_scale).ok_or_else(|| {
        table.refuse(
            "fewer than three stimuli have differing judgements",
            "add more pairs",
        )
    })
}

fn psychometric(table: &Table) -> Result<IndexMap<String, Vec<Point>>> {
    let [level, successes, trials] = required(table, ["level", "k", "n"], "series,level,k,n")?;
    refuse_slips(table, table.column("series").as_slice())?;
    let mut series: IndexMap<String, Vec<Point>> = IndexMap::new();
    for row in &table.rows {
        let point = Point {
            level: table.number(row, level)?,
            successes: table.count(row, successes)?,
            trials: table.count(row, trials)?,
        };
        if point.successes > point.trials {
            return Err(table.refuse_row(
                row,
                "k is larger than n",
                "k counts the successes among n trials",
            ));
        }
        let name = table
            .column("series")
            .map_or(Ok("all"), |column| table.label(row, column))?;
        series
            .entry(name.into())
            .or_default()
            .extend((point.trials > 0.0).then_some(point));
    }
    Ok(series)
}
