//! Figures as SVG. Lengths are in pixels, and y runs down the page.

mod axis;
mod chart;
mod heat;
mod legend;

use crate::analysis::figure::{Figure, Series};
use maud::{Markup, html};

/// Okabe and Ito's colours, which colour-blind readers can tell apart, and a grey.
const COLOURS: [&str; 8] = [
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222", "#888888",
];

/// Lowers text from its baseline, so that its middle is at a given height.
const TO_BASELINE: f64 = 4.0;

pub fn draw(figure: &Figure) -> Markup {
    match figure {
        Figure::Heat(title, table) => heat::draw(title, table),
        Figure::Chart(chart) => chart::draw(chart),
    }
}

fn frame(title: &str, width: f64, height: f64, body: &Markup) -> Markup {
    html! {
        svg xmlns="http://www.w3.org/2000/svg"
            width=(width) height=(height) viewBox={"0 0 " (width) " " (height)}
            role="img" font-family="system-ui, sans-serif" font-size="12" fill="#222"
        {
            title { (title) }
            rect width="100%" height="100%" fill="#fff" {}
            text x=(width / 2.0) y="18" text-anchor="middle" font-size="14" font-weight="600" {
                (title)
            }
            (body)
        }
    }
}

fn level_axis_label(label: &str, x: f64, y: f64) -> Markup {
    html! {
        text x=(x) y=(y) text-anchor="middle" fill="#555" { (label) }
    }
}

fn upright_axis_label(label: &str, x: f64, y: f64) -> Markup {
    let transform = format!("translate({x} {y}) rotate(-90)");
    html! {
        text transform=(transform) text-anchor="middle" fill="#555" { (label) }
    }
}

fn colour(series: &Series) -> &'static str {
    COLOURS[series.colour % COLOURS.len()]
}

/// A name of at most `longest` characters, ending in an ellipsis if it was cut.
fn clipped(name: &str, longest: usize) -> String {
    if name.chars().count() > longest {
        name.chars().take(longest - 1).chain(['\u{2026}']).collect()
    } else {
        name.into()
    }
}
