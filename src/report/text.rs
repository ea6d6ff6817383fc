//! The summary for a terminal.

use crate::analysis::{Analysis, Finding, Listing};
use itertools::Itertools;

fn listing(listing: &Listing) -> String {
    let width = |column: usize| {
        listing
            .rows
            .iter()
            .filter_map(|row| row.get(column))
            .map(|cell| cell.chars().count())
            .max()
            .unwrap_or(0)
            .min(200)
    };
    let widths = (0..listing.rows[0].len()).map(width).collect_vec();
    let cell = |(column, (cell, &width)): (usize, (&String, &usize))| {
        if column == 0 {
            format!("{cell:width$}")
        } else {
            format!("{cell:>width$}")
        }
    };
    let rows = listing.rows.iter().map(|row| {
        format!(
            "      {}\n",
            row.iter()
                .zip(&widths)
                .enumerate()
                .map(cell)
                .join("  ")
                .trim_end()
        )
    });
    format!("    {}\n{}", listing.caption, rows.format(""))
}

fn finding_text(finding: &Finding) -> String {
    let listings = finding
        .listings
        .iter()
        .filter(|listing| !listing.detail)
        .map(listing)
        .join("");
    let warnings = finding
        .warnings
        .iter()
        .map(|warning| format!("    Warning: {warning}\n"))
        .join("");
    format!(
        "  {}. {}\n{listings}{warnings}",
        finding.title, finding.sentence
    )
}

pub fn summary(analysis: &Analysis) -> String {
    let mut text = analysis
        .notes
        .iter()
        .map(|note| format!("Note: {note}\n"))
        .join("");
    for same in analysis.findings.chunk_by(|a, b| a.scope == b.scope) {
        text += &format!("\n{}\n", same[0].scope.label());
        text.extend(
            same.iter()
                .filter(|finding| !finding.only_numbers)
                .map(finding_text),
        );
    }
    // Names come from users' files, and must not steer the terminal.
    text.trim_start()
        .replace(|c: char| c.is_control() && c != '\n', " ")
}
