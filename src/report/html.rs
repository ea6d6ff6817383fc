//! One HTML page that needs no network and runs no script.

use super::svg::draw;
use crate::analysis::{Analysis, Figure, Finding, Listing};
use maud::{DOCTYPE, Markup, PreEscaped, html};

/// Tells our pages from users' files, which are never replaced.
pub const MARK: &str = r#"<meta name="generator" content="Fechner">"#;
const MOST_HEADLINES: usize = 80;

fn table(listing: &Listing) -> Markup {
    html! {
        div.scroll { table {
            caption { (listing.caption) }
            thead { tr { @for cell in &listing.rows[0] { th scope="col" { (cell) } } } }
            tbody { @for row in &listing.rows[1..] { tr { th scope="row" { (row[0]) } @for cell in &row[1..] { td { (cell) } } } } }
        } }
    }
}

fn section(
    index: usize,
    finding: &Finding,
    link: &mut dyn FnMut(&Finding, &Figure, &Markup) -> Option<String>,
) -> Markup {
    let mut figures = |figures: &[Figure]| {
        html! {
            @for figure in figures {
                @let drawing = draw(figure);
                figure { (drawing) @if let Some(stem) = link(finding, figure, &drawing) {
                    figcaption { a href={(stem) ".svg"} { "SVG" } " " a href={(stem) ".csv"} { "CSV" } }
                } }
            }
        }
    };
    // A heat map already shows its counts.
    let folded = |listing: &&Listing| {
        listing.detail || matches!(finding.figures.first(), Some(Figure::Heat(..)))
    };
    html! {
        section id={"f" (index)} {
            h3 { (finding.title) }
            p { (finding.sentence) }
            @for warning in &finding.warnings { p.warning { (warning) } }
            div.row { (figures(&finding.figures)) @for listing in finding.listings.iter().filter(|listing| !folded(listing)) { (table(listing)) } }
            @if finding.listings.iter().any(|listing| folded(&listing)) {
                details { summary { "More numbers" } div.row { @for listing in finding.listings.iter().filter(folded) { (table(listing)) } } }
            }
            @if !finding.detail_figures.is_empty() { details { summary { "More figures" } div.row { (figures(&finding.detail_figures)) } } }
        }
    }
}

/// `link` may save a figure, and then gives its path from the page, without an ending.
pub fn page(
    analysis: &Analysis,
    link: &mut dyn FnMut(&Finding, &Figure, &Markup) -> Option<String>,
) -> String {
    let shown: Vec<(usize, &Finding)> = analysis
        .findings
        .iter()
        .enumerate()
        .filter(|(_, finding)| !finding.only_numbers)
        .collect();
    let headlines: Vec<_> = shown
        .iter()
        .filter(|(_, finding)| finding.headline)
        .collect();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                (PreEscaped(MARK))
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (analysis.title) }
                style { (PreEscaped(include_str!("report.css"))) }
            }
            body {
                h1 { (analysis.title) }
                @for note in &analysis.notes { p.warning { (note) } }
                h2 { "Findings" }
                @if shown.is_empty() { p { "There are no valid trials to analyse, practice aside." } }
                @for same in headlines[..headlines.len().min(MOST_HEADLINES)].chunk_by(|a, b| a.1.scope == b.1.scope) {
                    p.scope { (same[0].1.scope.label()) }
                    ul { @for (index, finding) in same {
                        li { a href={"#f" (index)} { (finding.title) } ". " (finding.sentence) @if !finding.warnings.is_empty() { " " span.doubt { "See its warnings." } } }
                    } }
                }
                @if headlines.len() > MOST_HEADLINES { p { (headlines.len() - MOST_HEADLINES) " more follow below." } }
                @for same in shown.chunk_by(|a, b| a.1.scope == b.1.scope) {
                    @let label = same[0].1.scope.label();
                    h2 { (if label.is_empty() { "Details" } else { &label }) }
                    @for (index, finding) in same { (section(*index, finding, link)) }
                }
                h2 { "Methods" }
                @for paragraph in &analysis.methods { p { (paragraph) } }
            }
        }
    };
    page.into_string()
}
