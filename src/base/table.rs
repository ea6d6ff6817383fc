//! Tables as people and spreadsheets save them: any usual separator, decimal commas, titles, empty rows.

use crate::base::diagnostic::{Error, Result, decode};
use itertools::Itertools;
use std::fmt::Display;

pub struct Table {
    pub file: String,
    /// Empty when the first row is all numbers.
    pub header: Vec<String>,
    pub rows: Vec<Row>,
    commas_are_decimal: bool,
}

pub struct Row {
    pub line: usize,
    pub cells: Vec<String>,
}

fn is_missing(cell: &str) -> bool {
    ["", "nan", "na", "n/a", "#n/a"]
        .iter()
        .any(|word| cell.eq_ignore_ascii_case(word))
}

fn number(cell: &str) -> Option<f64> {
    let parsed = cell
        .parse()
        .or_else(|_| cell.replacen(',', ".", 1).replace('\u{2212}', "-").parse());
    parsed.ok().filter(|value: &f64| value.is_finite())
}

fn could_group_thousands(cell: &str) -> bool {
    let groups = cell.trim_start_matches('-').split_once(',');
    groups.is_some_and(|(high, low)| {
        (1..=3).contains(&high.len()) && !high.starts_with('0') && low.len() == 3
    })
}

fn split(text: &str, separator: u8) -> Vec<Row> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let rows = reader.records().flatten().map(|record| {
        let (line, start) = record
            .position()
            .map_or((0, 0), |at| (at.line() as usize, at.byte() as usize));
        // The reader places a record at the first of the blank lines before it.
        let line = line
            + text.as_bytes()[start..]
                .iter()
                .take_while(|&&byte| byte == b'\n')
                .count();
        let kept = record
            .iter()
            .filter(|cell| separator != b' ' || !cell.is_empty());
        let mut cells: Vec<String> = kept
            .map(|cell| cell.trim().trim_matches('"').to_owned())
            .collect();
        cells.truncate(
            cells
                .iter()
                .rposition(|cell| !cell.is_empty())
                .map_or(0, |last| last + 1),
        );
        Row { line, cells }
    });
    rows.filter(|row| !row.cells.is_empty()).collect()
}

fn separator(text: &str) -> u8 {
    let sample = &text[..text.floor_char_boundary(1 << 16)];
    let splits_most = |separator: &u8| {
        let rows = split(sample, *separator);
        2 * rows.iter().filter(|row| row.cells.len() > 1).count() > rows.len()
    };
    let numeric_share = |separator: u8| {
        let cells = split(sample, separator)
            .into_iter()
            .flat_map(|row| row.cells)
            .collect_vec();
        cells.iter().filter(|cell| number(cell).is_some()).count() as f64
            / cells.len().max(1) as f64
    };
    let spaces_fit_better = || splits_most(&b' ') && numeric_share(b' ') > numeric_share(b',');
    b"\t;|"
        .iter()
        .copied()
        .find(splits_most)
        .unwrap_or_else(|| if spaces_fit_better() { b' ' } else { b',' })
}

fn is_numbers(row: &Row) -> bool {
    row.cells.len() > 1
        && row
            .cells
            .iter()
            .all(|cell| is_missing(cell) || number(cell).is_some())
}

/// How many rows stand above the header or, if there is none, above the data.
fn title_rows(rows: &[Row], width: usize) -> usize {
    let is_data = |row: &Row| {
        row.cells.len() >= width && row.cells.last().is_some_and(|cell| number(cell).is_some())
    };
    let leading = rows
        .iter()
        .position(|row| is_data(row) || is_numbers(row))
        .unwrap_or(rows.len());
    let has_empty_corner = rows.get(leading).is_some_and(|row| row.cells[0].is_empty());
    // Our own headings mark the header even where it is too short, as it is above unquoted decimal commas.
    let is_ours = |row: &Row| {
        let is_heading = |cell: &String| {
            ["level", "series", "observer", "stimulus"].contains(&cell.to_lowercase().as_str())
        };
        row.cells.len() > 1
            && row.cells.iter().any(is_heading)
            && (row.cells.len() >= width || !has_empty_corner)
    };
    let is_words =
        |row: &Row| row.cells.len() >= width && row.cells.iter().all(|cell| number(cell).is_none());
    let candidates = &rows[..rows.len().min(leading + 1)];
    let whole = candidates
        .iter()
        .rposition(|row| is_ours(row) && row.cells.len() >= width);
    let header = whole
        .or(rows[..leading].iter().rposition(is_words))
        .or(candidates.iter().rposition(is_ours));
    header
        .or(rows
            .iter()
            .position(|row| row.cells.len() >= width || is_numbers(row)))
        .unwrap_or(0)
}

impl Table {
    pub fn parse(file: &str, bytes: &[u8]) -> Result<Self> {
        let text = decode(file, bytes)?
            .replace("\r\n", "\n")
            .replace('\r', "\n");
        let mut rows = split(&text, separator(&text));
        let remark = |row: &Row| {
            row.cells[0].starts_with('#')
                && !row.cells[1..].iter().any(|cell| number(cell).is_some())
        };
        let widths = rows.iter().map(|row| row.cells.len()).counts();
        let width = widths
            .into_iter()
            .max_by_key(|&(width, count)| (count, width))
            .map_or(0, |(width, _)| width);
        if width < 2 {
            return Err(Error::input(
                format!("{file}: there is no table of two or more columns here"),
                "save it as CSV, with a header row and one row for each entry",
            ));
        }
        rows.drain(..title_rows(&rows, width));
        let headed = !is_numbers(&rows[0]) || rows[0].cells[0].is_empty();
        let header = if headed {
            rows.remove(0).cells
        } else {
            Vec::new()
        };
        rows.retain(|row| !remark(row));

        let numbers = || {
            rows.iter()
                .flat_map(|row| &row.cells)
                .filter(|cell| number(cell).is_some())
        };
        let commas_are_decimal =
            numbers().any(|cell| cell.contains(',') && !could_group_thousands(cell));
        let table = Self {
            file: file.into(),
            header,
            rows,
            commas_are_decimal,
        };
        if table.rows.is_empty() {
            return Err(table.refuse("the table has a header but no rows", "add its rows"));
        }
        let width = if headed { table.header.len() } else { width };
        match table.rows.iter().find(|row| row.cells.len() > width) {
            Some(row) => Err(table.refuse_row(
                row,
                format!("this row has {} cells, but the table has {width} columns", row.cells.len()),
                "name every column; if numbers have decimal commas, separate the cells with semicolons",
            )),
            None => Ok(table),
        }
    }

    pub fn width(&self) -> usize {
        self.rows
            .iter()
            .map(|row| row.cells.len())
            .fold(self.header.len(), usize::max)
    }

    /// The column with this heading, whatever its case.
    pub fn column(&self, name: &str) -> Option<usize> {
        self.header
            .iter()
            .position(|heading| heading.eq_ignore_ascii_case(name))
    }

    pub fn refuse(&self, cause: impl Display, remedy: impl Display) -> Error {
        Error::input(format!("{}: {cause}", self.file), remedy)
    }

    pub fn refuse_row(&self, row: &Row, cause: impl Display, remedy: impl Display) -> Error {
        Error::input(format!("{}:{}: {cause}", self.file, row.line), remedy)
    }

    fn refuse_cell(&self, row: &Row, column: usize, cause: impl Display, remedy: &str) -> Error {
        self.refuse_row(row, format!("in column {}, {cause}", column + 1), remedy)
    }

    pub fn label<'a>(&self, row: &'a Row, column: usize) -> Result<&'a str> {
        let cell = row.cells.get(column).filter(|cell| !cell.is_empty());
        cell.map(String::as_str)
            .ok_or_else(|| self.refuse_cell(row, column, "the name is missing", "fill it in"))
    }

    /// A cell's number, or `None` for an empty cell, `NaN` or `NA`.
    pub fn optional(&self, row: &Row, column: usize) -> Result<Option<f64>> {
        let cell = row.cells.get(column).map_or("", String::as_str);
        match number(cell) {
            _ if is_missing(cell) => Ok(None),
            Some(_) if could_group_thousands(cell) && !self.commas_are_decimal => Err(self
                .refuse_cell(
                    row,
                    column,
                    format!("the comma in `{cell}` could mark decimals or thousands"),
                    "write it with a decimal point and no thousands separator",
                )),
            Some(value) if value.abs() <= 1e12 => Ok(Some(value)),
            Some(_) => Err(self.refuse_cell(
                row,
                column,
                format!("`{cell}` is beyond the limit of 1e12"),
                "rescale the column",
            )),
            None => Err(self.refuse_cell(
                row,
                column,
                format!("`{cell}` is not a number"),
                "write the number alone, with no unit or thousands separator",
            )),
        }
    }

    pub fn number(&self, row: &Row, column: usize) -> Result<f64> {
        self.optional(row, column)?.ok_or_else(|| {
            self.refuse_cell(
                row,
                column,
                "the number is missing",
                "fill it in, or delete the row",
            )
        })
    }

    pub fn count(&self, row: &Row, column: usize) -> Result<f64> {
        let value = self.number(row, column)?;
        let cell = &row.cells[column];
        let grouped = could_group_thousands(&cell.replace('.', ","));
        if value >= 0.0 && value.fract() == 0.0 && !grouped {
            return Ok(value);
        }
        let remedy = "give whole numbers of trials, not proportions, with no thousands separator";
        Err(self.refuse_cell(row, column, format!("`{cell}` is not a count"), remedy))
    }
}

/// Text for a CSV cell. What a spreadsheet would run as a formula gets a leading apostrophe.
pub fn inert(text: &str) -> String {
    let start = text.trim_start();
    let formula = start.len() > 1
        && start.starts_with(['=', '+', '-', '@'])
        && crate::base::units::Quantity::parse(text).is_none();
    if formula {
        format!("'{text}")
    } else {
        text.into()
    }
}

pub fn to_csv(rows: impl IntoIterator<Item = Vec<String>>) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new()
        .flexible(true)
        .from_writer(Vec::new());
    rows.into_iter()
        .try_for_each(|row| writer.write_record(row))
        .expect("memory takes any row");
    writer.into_inner().unwrap_or_default()
}
