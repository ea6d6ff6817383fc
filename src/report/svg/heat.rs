//! A table of confusions as a heat map.

use super::{TO_BASELINE, clipped, frame, level_axis_label, upright_axis_label};
use crate::fit::Confusion;
use itertools::iproduct;
use maud::{Markup, html};

const LONGEST_NAME: usize = 14;
const CHARACTER_WIDTH: f64 = 7.0;

pub fn draw(title: &str, table: &Confusion) -> Markup {
    let grid = Grid::new(table);
    let (rows, columns) = table.counts.shape();
    let width = grid.side * columns as f64;
    let height = grid.side * rows as f64;
    let shares = table.proportions();

    let body = html! {
        (level_axis_label("Response", grid.left + width / 2.0, 38.0))
        (upright_axis_label("Stimulus", 16.0, grid.top + height / 2.0))
        @for (row, name) in table.stimuli.iter().enumerate() {
            (grid.row_name(row, name))
        }
        @for (column, name) in table.responses.iter().enumerate() {
            (grid.column_name(column, name))
        }
        @for (row, column) in iproduct!(0..rows, 0..columns) {
            (grid.cell(row, column, table.counts[(row, column)], shares[(row, column)]))
        }
    };
    frame(
        title,
        grid.left + width + 20.0,
        grid.top + height + 12.0,
        &body,
    )
}

/// Where the cells lie.
struct Grid {
    left: f64,
    top: f64,
    /// The length of a cell's side.
    side: f64,
    /// Whether the columns' names are too wide to lie level.
    upright_names: bool,
}

impl Grid {
    fn new(table: &Confusion) -> Self {
        let (rows, columns) = table.counts.shape();
        let side = (320.0 / rows.max(columns) as f64).clamp(14.0, 64.0).floor();

        let response_width = widest(&table.responses);
        let upright_names = response_width > side;
        let top = if upright_names {
            54.0 + response_width
        } else {
            62.0
        };

        Self {
            left: 36.0 + widest(&table.stimuli),
            top,
            side,
            upright_names,
        }
    }

    /// The x of text centred on a column.
    fn centre(&self, column: usize) -> f64 {
        self.left + (column as f64 + 0.5) * self.side
    }

    /// The y of text centred on a row.
    fn baseline(&self, row: usize) -> f64 {
        self.top + (row as f64 + 0.5) * self.side + TO_BASELINE
    }

    fn row_name(&self, row: usize, name: &str) -> Markup {
        html! {
            text x=(self.left - 6.0) y=(self.baseline(row)) text-anchor="end" {
                (clipped(name, LONGEST_NAME))
            }
        }
    }

    fn column_name(&self, column: usize, name: &str) -> Markup {
        let mut transform = format!("translate({} {})", self.centre(column), self.top - 6.0);
        let mut anchor = "middle";
        if self.upright_names {
            transform += " rotate(-90)";
            anchor = "start";
        }

        html! {
            text transform=(transform) text-anchor=(anchor) { (clipped(name, LONGEST_NAME)) }
        }
    }

    fn cell(&self, row: usize, column: usize, count: f64, share: f64) -> Markup {
        // The square root keeps rare confusions visible.
        let depth = share.sqrt();
        let opacity = format!("{:.2}", 0.04 + 0.96 * depth);
        let ink = if depth > 0.55 { "#fff" } else { "#222" };
        let has_room_for_count = self.side > 22.0;

        html! {
            rect x=(self.left + column as f64 * self.side) y=(self.top + row as f64 * self.side)
                width=(self.side - 1.0) height=(self.side - 1.0)
                fill="#08457e" fill-opacity=(opacity) {}
            @if has_room_for_count {
                text x=(self.centre(column)) y=(self.baseline(row))
                    text-anchor="middle" fill=(ink) { (count) }
            }
        }
    }
}

/// The width of the longest name, once clipped.
fn widest(names: &[String]) -> f64 {
    let lengths = names.iter().map(|name| name.chars().count());
    CHARACTER_WIDTH * lengths.max().unwrap_or(1).min(LONGEST_NAME) as f64
}
