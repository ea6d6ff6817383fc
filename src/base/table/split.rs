//! Splitting text into rows of cells, at a separator that is found from the text itself.

use super::Row;
use super::cell::is_number;
use csv::StringRecord;
use itertools::Itertools;

/// How much of a file is looked at to find its separator.
const SAMPLE_BYTES: usize = 1 << 16;

/// The rows that are not empty. None ends in an empty cell.
pub fn rows(text: &str) -> Vec<Row> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    split(&text, separator(&text))
}

fn split(text: &str, separator: u8) -> Vec<Row> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());

    let mut rows = Vec::new();
    for record in reader.records().flatten() {
        let cells = cells(&record, separator);
        if !cells.is_empty() {
            let line = line_number(&record, text);
            rows.push(Row { line, cells });
        }
    }
    rows
}

fn cells(record: &StringRecord, separator: u8) -> Vec<String> {
    let mut cells = Vec::new();
    for cell in record {
        // A run of spaces is one separator.
        if separator == b' ' && cell.is_empty() {
            continue;
        }
        cells.push(cell.trim().trim_matches('"').to_owned());
    }

    while cells.last().is_some_and(String::is_empty) {
        cells.pop();
    }
    cells
}

fn line_number(record: &StringRecord, text: &str) -> usize {
    let Some(position) = record.position() else {
        return 0;
    };

    // The reader places a record at the first of the blank lines before it.
    let rest = &text.as_bytes()[position.byte() as usize..];
    let blank_lines = rest.iter().take_while(|&&byte| byte == b'\n').count();
    position.line() as usize + blank_lines
}

fn separator(text: &str) -> u8 {
    let sample = &text[..text.floor_char_boundary(SAMPLE_BYTES)];

    // These come first, since commas and spaces also occur inside cells.
    for separator in [b'\t', b';', b'|'] {
        if splits_most_rows(sample, separator) {
            return separator;
        }
    }

    let spaces_fit_better =
        splits_most_rows(sample, b' ') && numeric_share(sample, b' ') > numeric_share(sample, b',');
    if spaces_fit_better { b' ' } else { b',' }
}

fn splits_most_rows(text: &str, separator: u8) -> bool {
    let rows = split(text, separator);
    let split_rows = rows.iter().filter(|row| row.cells.len() > 1).count();
    2 * split_rows > rows.len()
}

/// The share of the cells that are numbers, when split at this separator.
fn numeric_share(text: &str, separator: u8) -> f64 {
    let rows = split(text, separator);
    let cells = rows.iter().flat_map(|row| &row.cells).collect_vec();
    let numbers = cells.iter().filter(|cell| is_number(cell)).count();
    numbers as f64 / cells.len().max(1) as f64
}
