//! A chart's legend, which runs in lines above the plot.

use super::{TO_BASELINE, clipped, colour};
use crate::analysis::figure::{Series, Style};
use itertools::Itertools;
use maud::{Markup, html};

/// A chart with more names than this has no legend.
const MOST_ENTRIES: usize = 12;
const LONGEST_NAME: usize = 50;
const CHARACTER_WIDTH: f64 = 6.4;
const FIRST_BASELINE: f64 = 36.0;
const LINE_HEIGHT: f64 = 16.0;

pub struct Legend<'a> {
    entries: Vec<Entry<'a>>,
}

struct Entry<'a> {
    series: &'a Series,
    name: String,
    x: f64,
    baseline: f64,
}

impl<'a> Legend<'a> {
    /// Lines start at `left`, and wrap before `right`.
    pub fn new(series: &'a [Series], left: f64, right: f64) -> Self {
        let mut named = series
            .iter()
            .filter(|series| !series.name.is_empty() && !series.marks.is_empty())
            .unique_by(|series| &series.name)
            .collect_vec();
        if named.len() > MOST_ENTRIES {
            named.clear();
        }

        let mut entries = Vec::new();
        let mut x = left;
        let mut baseline = FIRST_BASELINE;
        for series in named {
            let name = clipped(&series.name, LONGEST_NAME);
            let width = 30.0 + CHARACTER_WIDTH * name.chars().count() as f64;
            if x + width > right {
                x = left;
                baseline += LINE_HEIGHT;
            }

            entries.push(Entry {
                series,
                name,
                x,
                baseline,
            });
            x += width;
        }
        Self { entries }
    }

    /// Where the plot may begin.
    pub fn bottom(&self) -> f64 {
        match self.entries.last() {
            Some(last) => last.baseline + 12.0,
            None => 30.0,
        }
    }

    pub fn draw(&self) -> Markup {
        html! {
            @for entry in &self.entries {
                (entry.swatch())
                text x=(entry.x + 16.0) y=(entry.baseline) { (entry.name) }
            }
        }
    }
}

impl Entry<'_> {
    fn swatch(&self) -> Markup {
        let colour = colour(self.series);
        let y = self.baseline - TO_BASELINE;

        match self.series.style {
            Style::Line | Style::Dashed => html! {
                path d={"M" (self.x) " " (y) "h12"} stroke=(colour) stroke-width="2" {}
            },
            Style::Dots | Style::Joined => html! {
                circle cx=(self.x + 6.0) cy=(y) r="3.5" fill=(colour) {}
            },
        }
    }
}
