//! The summary for a terminal.

use crate::analysis::finding::{Analysis, Finding, Listing};
use itertools::Itertools;

/// Longer cells push their row out of line.
const WIDEST_COLUMN: usize = 200;

pub fn summary(analysis: &Analysis) -> String {
    let mut text = String::new();
    for note in &analysis.notes {
        text += &format!("Note: {note}\n");
    }

    for group in analysis.findings.chunk_by(|a, b| a.scope == b.scope) {
        text += &format!("\n{}\n", group[0].scope.label());
        for finding in group.iter().filter(|finding| !finding.only_numbers) {
            text += &finding_text(finding);
        }
    }

    // Names come from users' files, and must not steer the terminal.
    text.trim_start()
        .replace(|c: char| c.is_control() && c != '\n', " ")
}

fn finding_text(finding: &Finding) -> String {
    let mut text = format!("  {}. {}\n", finding.title, finding.sentence);
    for listing in finding.listings.iter().filter(|listing| !listing.detail) {
        text += &listing_text(listing);
    }
    for warning in &finding.warnings {
        text += &format!("    Warning: {warning}\n");
    }
    text
}

fn listing_text(listing: &Listing) -> String {
    let widths = (0..listing.rows[0].len())
        .map(|column| column_width(listing, column))
        .collect_vec();

    let mut text = format!("    {}\n", listing.caption);
    for row in &listing.rows {
        text += &format!("      {}\n", aligned(row, &widths).trim_end());
    }
    text
}

fn column_width(listing: &Listing, column: usize) -> usize {
    let cells = listing.rows.iter().filter_map(|row| row.get(column));
    let longest = cells.map(|cell| cell.chars().count()).max();
    longest.unwrap_or(0).min(WIDEST_COLUMN)
}

/// The first cell is a name, and is set to the left; the numbers after it are set to the right.
fn aligned(row: &[String], widths: &[usize]) -> String {
    let mut line = String::new();
    for (column, (cell, &width)) in row.iter().zip(widths).enumerate() {
        if column == 0 {
            line += &format!("{cell:width$}");
        } else {
            line += &format!("  {cell:>width$}");
        }
    }
    line
}
