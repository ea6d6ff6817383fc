//! Other people's tables: confusion counts, proximities, coordinates and psychometric counts.

use crate::base::diagnostic::Result;
use crate::base::files;
use crate::base::table::{Row, Table};
use crate::fit::psychometric::Point;
use crate::fit::{Confusion, Matrix, Proximities, Space};
use indexmap::IndexMap;
use itertools::Itertools;
use std::collections::{HashMap, HashSet};
use std::path::Path;

const MOST_STIMULI: usize = 300;
const MOST_OBSERVERS: usize = 1000;
const MOST_DIMENSIONS: usize = 16;

/// A table from outside Fechner.
pub enum Data {
    Confusion(Confusion),
    Proximities(Proximities),
    Psychometric(IndexMap<String, Vec<Point>>),
}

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
        Err(table.refuse(
            "this is a list of trials or readings, not a table of counts",
            "give a session's folder; photometer readings go to `fechner calibrate --from`",
        ))
    } else {
        confusion(&table).map(Data::Confusion)
    }
}

/// The one column with this name. `headings` tells the user all that the table needs.
fn required(table: &Table, name: &str, headings: &str) -> Result<usize> {
    let Some(column) = table.column(name) else {
        return Err(table.refuse(
            format!("there is no column `{name}`"),
            format!("head the columns {headings}"),
        ));
    };

    let namesakes = table
        .header
        .iter()
        .filter(|heading| heading.eq_ignore_ascii_case(name));
    if namesakes.count() > 1 {
        return Err(table.refuse(
            format!("two columns are headed `{name}`"),
            "keep one of them",
        ));
    }
    Ok(column)
}

/// A spreadsheet may write the name 1 as 1.0.
fn plain_name(name: &str) -> String {
    match name.strip_suffix(".0") {
        Some(whole) if whole.parse::<u32>().is_ok() => whole.into(),
        _ => name.into(),
    }
}

/// Numbers with a name for each row and each column.
struct Grid {
    rows: Vec<String>,
    columns: Vec<String>,
    cells: Matrix,
}

impl Grid {
    fn read(table: &Table, cell: impl Fn(&Row, usize) -> Result<f64>) -> Result<Self> {
        if table.header.is_empty() {
            return Err(table.refuse(
                "the table has no header",
                "name the columns in a first row that begins with `stimulus`",
            ));
        }
        if table.rows.len().max(table.width() - 1) > MOST_STIMULI {
            return Err(table.refuse(
                format!("the table has over {MOST_STIMULI} rows or columns"),
                "give one row for each stimulus",
            ));
        }

        let name_column = table.column("stimulus").unwrap_or(0);
        let mut rows = Vec::new();
        for row in &table.rows {
            rows.push(plain_name(table.label(row, name_column)?));
        }
        let value_columns = (0..table.header.len())
            .filter(|&column| column != name_column)
            .collect_vec();
        let columns = value_columns
            .iter()
            .map(|&column| plain_name(&table.header[column]))
            .collect_vec();
        refuse_unclear_names(table, &rows, &columns)?;

        let mut cells = Vec::new();
        for row in &table.rows {
            for &column in &value_columns {
                cells.push(cell(row, column)?);
            }
        }
        let cells = Matrix::from_row_slice(rows.len(), columns.len(), &cells);
        Ok(Self {
            rows,
            columns,
            cells,
        })
    }
}

fn refuse_unclear_names(table: &Table, rows: &[String], columns: &[String]) -> Result<()> {
    let repeated = rows.iter().duplicates().chain(columns.iter().duplicates());
    let empty = columns.iter().filter(|name| name.is_empty());
    if let Some(name) = repeated.chain(empty).next() {
        return Err(table.refuse(
            format!("the name `{name}` is empty or repeated"),
            "give each row and column its own name",
        ));
    }
    Ok(())
}

/// A name without its case and the punctuation around it.
fn outline(name: &str) -> String {
    name.trim_matches(['.', ',', ';', ':', '\'']).to_lowercase()
}

/// Refuses a name that is rarely used and differs from a common one only in case or punctuation.
fn refuse_slips(table: &Table, columns: &[usize]) -> Result<()> {
    let mut uses = Vec::new();
    for row in &table.rows {
        for &column in columns {
            if let Some(name) = row.cells.get(column) {
                uses.push((row, name));
            }
        }
    }
    let counts = uses.iter().counts_by(|&(_, name)| name);

    // Commoner spellings come later, and so replace rarer ones.
    let mut commonest = HashMap::new();
    for &name in counts.keys().sorted_by_key(|&name| (counts[name], name)) {
        commonest.insert(outline(name), name);
    }

    for (row, name) in uses {
        let usual = commonest[&outline(name)];
        if 2 * counts[name] < counts[usual] {
            return Err(table.refuse_row(
                row,
                format!("`{name}` looks like a slip for `{usual}`"),
                "spell them alike, or make them differ more",
            ));
        }
    }
    Ok(())
}

fn refuse_margins(table: &Table, grid: &Grid) -> Result<()> {
    for name in grid.rows.iter().chain(&grid.columns) {
        if matches!(name.to_lowercase().as_str(), "total" | "totals" | "sum") {
            return Err(table.refuse(
                format!("`{name}` looks like a margin, not a stimulus"),
                "delete that row or column",
            ));
        }
    }
    Ok(())
}

/// The stimulus that a response names. Its case may differ, if that leaves no doubt.
fn stimulus_named(response: &str, stimuli: &[String]) -> Option<usize> {
    if let Some(row) = stimuli.iter().position(|name| name == response) {
        return Some(row);
    }

    stimuli
        .iter()
        .positions(|name| name.to_lowercase() == response.to_lowercase())
        .exactly_one()
        .ok()
}

fn confusion(table: &Table) -> Result<Confusion> {
    let grid = Grid::read(table, |row, column| table.count(row, column))?;
    refuse_margins(table, &grid)?;

    let mut row_of_column = Vec::new();
    for response in &grid.columns {
        let Some(row) = stimulus_named(response, &grid.rows) else {
            return Err(table.refuse(
                format!("the response `{response}` is not among the stimuli"),
                "name each response column as its stimulus's row is named",
            ));
        };
        row_of_column.push(row);
    }

    let distinct = row_of_column.iter().all_unique();
    if !distinct || grid.columns.len() < 2 || grid.cells.sum() == 0.0 {
        return Err(table.refuse(
            "the table has no trials, or fewer than two different responses",
            "fill in the counts",
        ));
    }

    // The responses take the order and the spelling of their stimuli.
    let order = (0..grid.columns.len())
        .sorted_by_key(|&column| row_of_column[column])
        .collect_vec();
    let responses = order
        .iter()
        .map(|&column| grid.rows[row_of_column[column]].clone())
        .collect();
    Ok(Confusion {
        stimuli: grid.rows.into(),
        responses,
        counts: grid.cells.select_columns(&order),
    })
}

pub fn space(path: &Path) -> Result<Space> {
    let table = table(path)?;
    let grid = Grid::read(&table, |row, column| table.number(row, column))?;
    if grid.columns.len() > MOST_DIMENSIONS {
        return Err(table.refuse(
            format!("the space has over {MOST_DIMENSIONS} dimensions"),
            "keep the leading ones",
        ));
    }

    Ok(Space {
        stimuli: grid.rows,
        dimensions: grid.columns,
        coordinates: grid.cells,
    })
}

fn refuse_too_many_names(table: &Table, judgements: &[([&str; 3], f64)]) -> Result<()> {
    let mut observers = HashSet::new();
    let mut stimuli = HashSet::new();
    for ([observer, a, b], _) in judgements {
        observers.insert(observer);
        stimuli.extend([a, b]);
    }

    for (names, most) in [(observers, MOST_OBSERVERS), (stimuli, MOST_STIMULI)] {
        if names.len() > most {
            return Err(table.refuse(
                format!("there are over {most} observers or stimuli"),
                "split the table",
            ));
        }
    }
    Ok(())
}

fn proximities(table: &Table) -> Result<Proximities> {
    const HEADINGS: &str = "observer,a,b and then similarity or dissimilarity";
    let similarities = table.column("dissimilarity").is_none();
    let value_heading = if similarities {
        "similarity"
    } else {
        "dissimilarity"
    };
    let observer = required(table, "observer", HEADINGS)?;
    let a = required(table, "a", HEADINGS)?;
    let b = required(table, "b", HEADINGS)?;
    let value = required(table, value_heading, HEADINGS)?;
    refuse_slips(table, &[observer])?;
    refuse_slips(table, &[a, b])?;

    let mut judgements = Vec::new();
    for row in &table.rows {
        let names = [
            table.label(row, observer)?,
            table.label(row, a)?,
            table.label(row, b)?,
        ];
        if let Some(value) = table.optional(row, value)? {
            judgements.push((names, value));
        }
    }
    refuse_too_many_names(table, &judgements)?;

    let ratio_scale = !similarities && judgements.iter().all(|(_, value)| *value >= 0.0);
    Proximities::from_judgements(&judgements, similarities, !ratio_scale).ok_or_else(|| {
        table.refuse(
            "fewer than three stimuli have differing judgements",
            "add more pairs",
        )
    })
}

fn psychometric(table: &Table) -> Result<IndexMap<String, Vec<Point>>> {
    const HEADINGS: &str = "series,level,k,n";
    let level = required(table, "level", HEADINGS)?;
    let successes = required(table, "k", HEADINGS)?;
    let trials = required(table, "n", HEADINGS)?;
    let series_column = table.column("series");
    if let Some(column) = series_column {
        refuse_slips(table, &[column])?;
    }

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

        let name = match series_column {
            Some(column) => table.label(row, column)?,
            None => "all",
        };
        let points = series.entry(name.into()).or_default();
        if point.trials > 0.0 {
            points.push(point);
        }
    }
    Ok(series)
}
