//! Tables as people and spreadsheets save them: any usual separator, decimal commas, titles, empty
//! rows.

mod cell;
mod layout;
mod split;
mod write;

pub use write::{inert, to_csv};

use crate::base::diagnostic::{Error, Result, decode};
use cell::{could_group_thousands, is_missing, is_number};
use std::fmt::Display;

pub struct Table {
    pub file: String,
    /// Empty when the first row is all numbers.
    pub header: Vec<String>,
    pub rows: Vec<Row>,
    /// Whether some cell has a comma that can only be decimal, which settles the doubtful ones.
    commas_are_decimal: bool,
}

pub struct Row {
    pub line: usize,
    pub cells: Vec<String>,
}

impl Table {
    pub fn parse(file: &str, bytes: &[u8]) -> Result<Self> {
        let mut rows = split::rows(&decode(file, bytes)?);
        let mut width = layout::usual_width(&rows);
        if width < 2 {
            return Err(Error::input(
                format!("{file}: there is no table of two or more columns here"),
                "save it as CSV, with a header row and one row for each entry",
            ));
        }

        rows.drain(..layout::title_rows(&rows, width));
        let mut header = Vec::new();
        if layout::is_header(&rows[0]) {
            header = rows.remove(0).cells;
            width = header.len();
        }
        rows.retain(|row| !layout::is_remark(row));

        let mut cells = rows.iter().flat_map(|row| &row.cells);
        let commas_are_decimal =
            cells.any(|cell| cell.contains(',') && is_number(cell) && !could_group_thousands(cell));

        let table = Self {
            file: file.into(),
            header,
            rows,
            commas_are_decimal,
        };
        table.check_shape(width)?;
        Ok(table)
    }

    fn check_shape(&self, width: usize) -> Result<()> {
        if self.rows.is_empty() {
            return Err(self.refuse("the table has a header but no rows", "add its rows"));
        }

        if let Some(row) = self.rows.iter().find(|row| row.cells.len() > width) {
            let cells = row.cells.len();
            return Err(self.refuse_row(
                row,
                format!("this row has {cells} cells, but the table has {width} columns"),
                "name every column; if numbers have decimal commas, separate the cells with \
                 semicolons",
            ));
        }
        Ok(())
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
        match row.cells.get(column) {
            Some(cell) if !cell.is_empty() => Ok(cell),
            _ => Err(self.refuse_cell(row, column, "the name is missing", "fill it in")),
        }
    }

    /// A cell's number, or `None` for an empty cell, `NaN` or `NA`.
    pub fn optional(&self, row: &Row, column: usize) -> Result<Option<f64>> {
        let text = row.cells.get(column).map_or("", String::as_str);
        if is_missing(text) {
            return Ok(None);
        }

        let refuse = |cause: String, remedy| Err(self.refuse_cell(row, column, cause, remedy));
        let Some(value) = cell::number(text) else {
            return refuse(
                format!("`{text}` is not a number"),
                "write the number alone, with no unit or thousands separator",
            );
        };
        if could_group_thousands(text) && !self.commas_are_decimal {
            return refuse(
                format!("the comma in `{text}` could mark decimals or thousands"),
                "write it with a decimal point and no thousands separator",
            );
        }
        if value.abs() > 1e12 {
            return refuse(
                format!("`{text}` is beyond the limit of 1e12"),
                "rescale the column",
            );
        }
        Ok(Some(value))
    }

    pub fn number(&self, row: &Row, column: usize) -> Result<f64> {
        if let Some(value) = self.optional(row, column)? {
            return Ok(value);
        }

        let remedy = "fill it in, or delete the row";
        Err(self.refuse_cell(row, column, "the number is missing", remedy))
    }

    pub fn count(&self, row: &Row, column: usize) -> Result<f64> {
        let value = self.number(row, column)?;
        let text = &row.cells[column];

        // 1.000 reads as a whole number, but may mean a thousand.
        let may_be_thousands = could_group_thousands(&text.replace('.', ","));
        if value >= 0.0 && value.fract() == 0.0 && !may_be_thousands {
            return Ok(value);
        }

        let remedy = "give whole numbers of trials, not proportions, with no thousands separator";
        Err(self.refuse_cell(row, column, format!("`{text}` is not a count"), remedy))
    }
}
