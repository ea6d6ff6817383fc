//! One HTML page that needs no network and runs no script.

use super::svg::draw;
use crate::analysis::figure::Figure;
use crate::analysis::finding::{Analysis, Finding, Listing};
use itertools::Itertools;
use maud::{DOCTYPE, Markup, PreEscaped, html};

/// Tells our pages from users' files, which are never replaced.
pub const MARK: &str = r#"<meta name="generator" content="Fechner">"#;
const MOST_HEADLINES: usize = 80;

/// May save a figure and its drawing, and then gives their path from the page, without an ending.
type Save<'a> = dyn FnMut(&Finding, &Figure, &Markup) -> Option<String> + 'a;

/// A finding that the page shows.
struct Section<'a> {
    /// What links to it name.
    id: String,
    finding: &'a Finding,
}

pub fn page(analysis: &Analysis, save: &mut Save) -> String {
    let mut sections = Vec::new();
    for (index, finding) in analysis.findings.iter().enumerate() {
        if !finding.only_numbers {
            let id = format!("f{index}");
            sections.push(Section { id, finding });
        }
    }

    let page = html! {
        (DOCTYPE)
        html lang="en" {
            (head(&analysis.title))
            body {
                h1 { (analysis.title) }
                (warnings(&analysis.notes))

                h2 { "Findings" }
                @if sections.is_empty() {
                    p { "There are no valid trials to analyse, practice aside." }
                }
                (headlines(&sections))
                (details(&sections, save))

                h2 { "Methods" }
                @for paragraph in &analysis.methods {
                    p { (paragraph) }
                }
            }
        }
    };
    page.into_string()
}

fn head(title: &str) -> Markup {
    html! {
        head {
            meta charset="utf-8";
            (PreEscaped(MARK))
            meta name="viewport" content="width=device-width, initial-scale=1";
            title { (title) }
            style { (PreEscaped(include_str!("report.css"))) }
        }
    }
}

fn warnings(warnings: &[String]) -> Markup {
    html! {
        @for warning in warnings {
            p.warning { (warning) }
        }
    }
}

fn headlines(sections: &[Section]) -> Markup {
    let headlines = sections
        .iter()
        .filter(|section| section.finding.headline)
        .collect_vec();
    let (listed, rest) = headlines.split_at(headlines.len().min(MOST_HEADLINES));

    html! {
        @for group in listed.chunk_by(|a, b| a.finding.scope == b.finding.scope) {
            p.scope { (group[0].finding.scope.label()) }
            ul {
                @for section in group {
                    (headline(section))
                }
            }
        }
        @if !rest.is_empty() {
            p { (rest.len()) " more follow below." }
        }
    }
}

fn headline(Section { id, finding }: &Section) -> Markup {
    html! {
        li {
            a href={"#" (id)} { (finding.title) }
            ". " (finding.sentence)
            @if !finding.warnings.is_empty() {
                " " span.doubt { "See its warnings." }
            }
        }
    }
}

fn details(sections: &[Section], save: &mut Save) -> Markup {
    html! {
        @for group in sections.chunk_by(|a, b| a.finding.scope == b.finding.scope) {
            @let label = group[0].finding.scope.label();
            h2 { (if label.is_empty() { "Details" } else { &label }) }
            @for each in group {
                (section(each, save))
            }
        }
    }
}

fn section(Section { id, finding }: &Section, save: &mut Save) -> Markup {
    // A heat map already shows its counts.
    let has_heat_map = matches!(finding.figures.first(), Some(Figure::Heat(..)));
    let (folded, open): (Vec<&Listing>, Vec<&Listing>) = finding
        .listings
        .iter()
        .partition(|listing| listing.detail || has_heat_map);

    html! {
        section id=(id) {
            h3 { (finding.title) }
            p { (finding.sentence) }
            (warnings(&finding.warnings))
            div.row {
                (figures(finding, &finding.figures, save))
                (tables(&open))
            }
            @if !folded.is_empty() {
                (fold("More numbers", &tables(&folded)))
            }
            @if !finding.detail_figures.is_empty() {
                (fold("More figures", &figures(finding, &finding.detail_figures, save)))
            }
        }
    }
}

fn fold(summary: &str, contents: &Markup) -> Markup {
    html! {
        details {
            summary { (summary) }
            div.row { (contents) }
        }
    }
}

fn figures(finding: &Finding, figures: &[Figure], save: &mut Save) -> Markup {
    html! {
        @for figure in figures {
            @let drawing = draw(figure);
            figure {
                (drawing)
                @if let Some(stem) = save(finding, figure, &drawing) {
                    figcaption {
                        a href={(stem) ".svg"} { "SVG" }
                        " "
                        a href={(stem) ".csv"} { "CSV" }
                    }
                }
            }
        }
    }
}

fn tables(listings: &[&Listing]) -> Markup {
    html! {
        @for listing in listings {
            div.scroll { (table(listing)) }
        }
    }
}

fn table(listing: &Listing) -> Markup {
    html! {
        table {
            caption { (listing.caption) }
            thead {
                tr {
                    @for cell in &listing.rows[0] {
                        th scope="col" { (cell) }
                    }
                }
            }
            tbody {
                @for row in &listing.rows[1..] {
                    tr {
                        th scope="row" { (row[0]) }
                        @for cell in &row[1..] {
                            td { (cell) }
                        }
                    }
                }
            }
        }
    }
}
