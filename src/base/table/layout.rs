//! Telling a table's titles, header and remarks from its data.

use super::Row;
use super::cell::{is_missing, is_number};
use itertools::Itertools;

const OUR_HEADINGS: [&str; 4] = ["level", "series", "observer", "stimulus"];

/// The commonest number of cells in a row, and the greatest of those that tie.
pub fn usual_width(rows: &[Row]) -> usize {
    let counts = rows.iter().map(|row| row.cells.len()).counts();
    counts
        .into_iter()
        .max_by_key(|&(width, count)| (count, width))
        .map_or(0, |(width, _)| width)
}

/// How many rows stand above the header or, if there is none, above the data.
pub fn title_rows(rows: &[Row], width: usize) -> usize {
    let is_wide = |row: &Row| row.cells.len() >= width;
    let first_data = rows
        .iter()
        .position(|row| (is_wide(row) && ends_in_number(row)) || is_numbers(row))
        .unwrap_or(rows.len());

    // A header can pass for data, when its columns are named by numbers.
    let candidates = &rows[..rows.len().min(first_data + 1)];
    let is_ours_and_wide = |row: &Row| has_our_heading(row) && is_wide(row);
    if let Some(header) = candidates.iter().rposition(is_ours_and_wide) {
        return header;
    }

    let is_words = |row: &Row| is_wide(row) && !has_number(&row.cells);
    if let Some(header) = rows[..first_data].iter().rposition(is_words) {
        return header;
    }

    // Our own headings mark the header even where it is too short, as it is above unquoted decimal
    // commas. But a row with an empty corner is itself the header.
    if !rows.get(first_data).is_some_and(has_empty_corner)
        && let Some(header) = candidates.iter().rposition(has_our_heading)
    {
        return header;
    }

    rows.iter()
        .position(|row| is_wide(row) || is_numbers(row))
        .unwrap_or(0)
}

/// Whether the first row below the titles names the columns.
pub fn is_header(row: &Row) -> bool {
    !is_numbers(row) || has_empty_corner(row)
}

/// A row of data may start with `#` too, but has numbers.
pub fn is_remark(row: &Row) -> bool {
    row.cells[0].starts_with('#') && !has_number(&row.cells[1..])
}

fn is_numbers(row: &Row) -> bool {
    let is_value = |cell: &String| is_missing(cell) || is_number(cell);
    row.cells.len() > 1 && row.cells.iter().all(is_value)
}

fn has_number(cells: &[String]) -> bool {
    cells.iter().any(|cell| is_number(cell))
}

fn ends_in_number(row: &Row) -> bool {
    row.cells.last().is_some_and(|cell| is_number(cell))
}

fn has_empty_corner(row: &Row) -> bool {
    row.cells[0].is_empty()
}

fn has_our_heading(row: &Row) -> bool {
    let is_ours = |cell: &String| OUR_HEADINGS.contains(&cell.to_lowercase().as_str());
    row.cells.len() > 1 && row.cells.iter().any(is_ours)
}
