//! Figures as SVG, and their numbers as CSV.

use super::axis::Ruler;
use crate::analysis::{Chart, Figure, Mark, Series, Style};
use crate::base::table::{inert, to_csv};
use crate::fit::Confusion;
use itertools::{Itertools, iproduct};
use maud::{Markup, html};

/// Okabe and Ito's colours, which colour-blind readers can tell apart, and a grey.
const COLOURS: [&str; 8] = [
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222", "#888888",
];
const WIDTH: f64 = 460.0;
const MOST_IN_LEGEND: usize = 12;

fn frame(title: &str, [width, height]: [f64; 2], body: &Markup) -> Markup {
    html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height) viewBox={"0 0 " (width) " " (height)} role="img"
            font-family="system-ui, sans-serif" font-size="12" fill="#222" {
            title { (title) }
            rect width="100%" height="100%" fill="#fff" {}
            text x=(width / 2.0) y="18" text-anchor="middle" font-size="14" font-weight="600" { (title) }
            (body)
        }
    }
}

fn clipped(name: &str, most: usize) -> String {
    if name.chars().count() > most {
        name.chars().take(most - 1).chain(['\u{2026}']).collect()
    } else {
        name.into()
    }
}

fn heat(title: &str, table: &Confusion) -> Markup {
    let ((rows, columns), shares) = (table.counts.shape(), table.proportions());
    let side = (320.0 / rows.max(columns) as f64).clamp(14.0, 64.0).floor();
    let longest = |names: &[String]| {
        7.0 * names
            .iter()
            .map(|name| name.chars().count().min(14))
            .max()
            .unwrap_or(1) as f64
    };
    let slanted = longest(&table.responses) > side;
    let (left, top) = (
        36.0 + longest(&table.stimuli),
        if slanted {
            54.0 + longest(&table.responses)
        } else {
            62.0
        },
    );
    let middle = |index: usize| (index as f64 + 0.5) * side;
    let body = html! {
        text x=(left + side * columns as f64 / 2.0) y="38" text-anchor="middle" fill="#555" { "Response" }
        text transform={"translate(16 " (top + side * rows as f64 / 2.0) ") rotate(-90)"} text-anchor="middle" fill="#555" { "Stimulus" }
        @for (i, name) in table.stimuli.iter().enumerate() { text x=(left - 6.0) y=(top + middle(i) + 4.0) text-anchor="end" { (clipped(name, 14)) } }
        @for (j, name) in table.responses.iter().enumerate() {
            text transform={"translate(" (left + middle(j)) " " (top - 6.0) ")" @if slanted { " rotate(-90)" }}
                text-anchor=(if slanted { "start" } else { "middle" }) { (clipped(name, 14)) }
        }
        @for (i, j) in iproduct!(0..rows, 0..columns) {
            // The square root keeps rare confusions visible.
            @let depth = shares[(i, j)].sqrt();
            rect x=(left + j as f64 * side) y=(top + i as f64 * side) width=(side - 1.0) height=(side - 1.0) fill="#08457e" fill-opacity=(format!("{:.2}", 0.04 + 0.96 * depth)) {}
            @if side > 22.0 { text x=(left + middle(j)) y=(top + middle(i) + 4.0) text-anchor="middle" fill=(if depth > 0.55 { "#fff" } else { "#222" }) { (table.counts[(i, j)]) } }
        }
    };
    frame(
        title,
        [
            left + side * columns as f64 + 20.0,
            top + side * rows as f64 + 12.0,
        ],
        &body,
    )
}

fn colour(series: &Series) -> &'static str {
    COLOURS[series.colour % COLOURS.len()]
}

fn drawn(series: &Series, [across, up]: &[Ruler; 2], radius: f64) -> Markup {
    let marks = series
        .marks
        .iter()
        .filter(|mark| mark.x.is_finite() && mark.y.value.is_finite())
        .collect_vec();
    let place = |mark: &Mark| (across.place(mark.x), up.place(mark.y.value));
    html! {
        g fill=(colour(series)) stroke=(colour(series)) {
            @if series.style != Style::Dots {
                polyline fill="none" stroke-width="1.4" stroke-dasharray=[(series.style == Style::Dashed).then_some("4 3")]
                    points=(marks.iter().map(|mark| place(mark)).map(|(x, y)| format!("{x},{y}")).join(" ")) {}
            }
            @for mark in marks.iter().filter(|_| matches!(series.style, Style::Dots | Style::Joined)) {
                @let (x, y) = place(mark);
                @if mark.y.low <= mark.y.high { path d={"M" (x) " " (up.place(mark.y.low)) "V" (up.place(mark.y.high))} stroke-opacity="0.55" {} }
                circle cx=(x) cy=(y) r=(radius) stroke="none" {}
                // Alternate series are labelled on opposite sides, since a biplot's points come in close pairs.
                @if !mark.label.is_empty() {
                    @let odd = series.colour % 2 == 1;
                    text x=(x + if odd { -6.0 } else { 6.0 }) y=(y + if odd { 13.0 } else { -5.0 }) text-anchor=(if odd { "end" } else { "start" }) stroke="none" { (clipped(&mark.label, 16)) }
                }
            }
        }
    }
}

fn chart(chart: &Chart) -> Markup {
    let mut named = chart
        .series
        .iter()
        .filter(|series| !series.name.is_empty() && !series.marks.is_empty())
        .unique_by(|series| &series.name)
        .collect_vec();
    named.truncate(if named.len() > MOST_IN_LEGEND {
        0
    } else {
        MOST_IN_LEGEND
    });
    let (mut pen, mut legend) = ([62.0, 36.0], Vec::new());
    for series in named {
        let (name, width) = (
            clipped(&series.name, 50),
            30.0 + 6.4 * series.name.chars().count().min(50) as f64,
        );
        if pen[0] + width > WIDTH {
            pen = [62.0, pen[1] + 16.0];
        }
        legend.push((pen, name, series));
        pen[0] += width;
    }
    let (left, right, top) = (
        62.0,
        WIDTH - 16.0,
        if legend.is_empty() {
            30.0
        } else {
            pen[1] + 12.0
        },
    );
    let (bottom, marks) = (
        top + 270.0,
        chart
            .series
            .iter()
            .flat_map(|series| &series.marks)
            .collect_vec(),
    );
    let mut rulers = [
        Ruler::new(
            &chart.axes[0],
            &marks.iter().map(|mark| mark.x).collect_vec(),
            &[],
            [left, right],
        ),
        Ruler::new(
            &chart.axes[1],
            &marks.iter().map(|mark| mark.y.value).collect_vec(),
            &marks
                .iter()
                .flat_map(|mark| [mark.y.low, mark.y.high])
                .collect_vec(),
            [bottom, top],
        ),
    ];
    if chart.map {
        let scale = 1.12 * rulers[0].units_per_pixel().max(rulers[1].units_per_pixel());
        rulers.iter_mut().for_each(|ruler| ruler.widen_to(scale));
    }
    let dots: usize = chart
        .series
        .iter()
        .filter(|series| matches!(series.style, Style::Dots | Style::Joined))
        .map(|series| series.marks.len())
        .sum();
    let grid = |value: f64, ruler: &Ruler| {
        if value == 0.0 && ruler.axis.names.is_empty() {
            "#bbb"
        } else {
            "#eee"
        }
    };
    let body = html! {
        @for (value, label) in rulers[0].ticks() {
            path d={"M" (rulers[0].place(value)) " " (top) "V" (bottom)} stroke=(grid(value, &rulers[0])) {}
            text x=(rulers[0].place(value)) y=(bottom + 16.0) text-anchor="middle" { (clipped(&label, 16)) }
        }
        @for (value, label) in rulers[1].ticks() {
            path d={"M" (left) " " (rulers[1].place(value)) "H" (right)} stroke=(grid(value, &rulers[1])) {}
            text x=(left - 6.0) y=(rulers[1].place(value) + 4.0) text-anchor="end" { (label) }
        }
        path d={"M" (left) " " (top) "V" (bottom) "H" (right)} fill="none" stroke="#555" {}
        text x=((left + right) / 2.0) y=(bottom + 36.0) text-anchor="middle" fill="#555" { (chart.axes[0].label) }
        text transform={"translate(13 " ((top + bottom) / 2.0) ") rotate(-90)"} text-anchor="middle" fill="#555" { (chart.axes[1].label) }
        @for ([x, y], name, series) in &legend {
            @match series.style {
                Style::Line | Style::Dashed => { path d={"M" (x) " " (y - 4.0) "h12"} stroke=(colour(series)) stroke-width="2" {} }
                _ => { circle cx=(x + 6.0) cy=(y - 4.0) r="3.5" fill=(colour(series)) {} }
            }
            text x=(x + 16.0) y=(y) { (name) }
        }
        @for series in &chart.series { (drawn(series, &rulers, if dots > 40 { 2.2 } else { 3.5 })) }
    };
    frame(&chart.title, [WIDTH, bottom + 46.0], &body)
}

pub fn draw(figure: &Figure) -> Markup {
    match figure {
        Figure::Heat(title, table) => heat(title, table),
        Figure::Chart(own) => chart(own),
    }
}

pub fn numbers(figure: &Figure) -> Vec<u8> {
    let number = |value: f64| {
        if value.is_finite() {
            value.to_string()
        } else {
            String::new()
        }
    };
    match figure {
        Figure::Heat(_, table) => {
            let heading = std::iter::once("stimulus")
                .chain(table.responses.iter().map(String::as_str))
                .map(inert)
                .collect();
            let rows = table
                .stimuli
                .iter()
                .zip(table.counts.row_iter())
                .map(|(name, row)| {
                    std::iter::once(inert(name))
                        .chain(row.iter().copied().map(number))
                        .collect()
                });
            to_csv(std::iter::once(heading).chain(rows))
        }
        Figure::Chart(Chart { axes, series, .. }) => {
            let heading = [
                "series",
                "label",
                &axes[0].label,
                &axes[1].label,
                "low",
                "high",
            ]
            .map(|name| inert(if name.is_empty() { "x" } else { name }))
            .to_vec();
            let marks = series
                .iter()
                .flat_map(|series| series.marks.iter().map(move |mark| (series, mark)));
            let rows = marks.map(|(series, mark)| {
                let label = axes[0]
                    .names
                    .get(mark.x.round() as usize)
                    .unwrap_or(&mark.label);
                [inert(&series.name), inert(label)]
                    .into_iter()
                    .chain([mark.x, mark.y.value, mark.y.low, mark.y.high].map(number))
                    .collect()
            });
            to_csv(std::iter::once(heading).chain(rows))
        }
    }
}
