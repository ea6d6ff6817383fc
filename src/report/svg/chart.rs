//! Series of points and lines on two axes.

use super::axis::{Ruler, Span, Tick};
use super::legend::Legend;
use super::{TO_BASELINE, clipped, colour, frame, level_axis_label, upright_axis_label};
use crate::analysis::figure::{Chart, Mark, Series, Style};
use itertools::Itertools;
use maud::{Markup, html};

const WIDTH: f64 = 460.0;
const PLOT_LEFT: f64 = 62.0;
const PLOT_RIGHT: f64 = WIDTH - 16.0;
const PLOT_HEIGHT: f64 = 270.0;
const LONGEST_LABEL: usize = 16;

pub fn draw(chart: &Chart) -> Markup {
    let legend = Legend::new(&chart.series, PLOT_LEFT, WIDTH);
    let plot = Plot::new(chart, legend.bottom());

    let body = html! {
        @for tick in plot.across.ticks() {
            (plot.tick_across(&tick))
        }
        @for tick in plot.up.ticks() {
            (plot.tick_up(&tick))
        }
        (plot.axes())
        (legend.draw())
        @for series in &chart.series {
            (plot.series(series))
        }
    };
    frame(&chart.title, WIDTH, plot.bottom + 46.0, &body)
}

/// The area between the axes.
struct Plot<'a> {
    across: Ruler<'a>,
    up: Ruler<'a>,
    top: f64,
    bottom: f64,
    dot_radius: f64,
}

impl<'a> Plot<'a> {
    fn new(chart: &'a Chart, top: f64) -> Self {
        let marks = chart.series.iter().flat_map(|series| &series.marks);
        let xs = marks.clone().map(|mark| mark.x).collect_vec();
        let ys = marks.clone().map(|mark| mark.y.value).collect_vec();
        let interval_ends = marks
            .flat_map(|mark| [mark.y.low, mark.y.high])
            .collect_vec();

        let bottom = top + PLOT_HEIGHT;
        let width = Span {
            low: PLOT_LEFT,
            high: PLOT_RIGHT,
        };
        let height = Span {
            low: bottom,
            high: top,
        };
        let mut across = Ruler::new(&chart.axes[0], &xs, &[], width);
        let mut up = Ruler::new(&chart.axes[1], &ys, &interval_ends, height);

        if chart.map {
            let scale = 1.12 * across.units_per_pixel().max(up.units_per_pixel());
            across.widen_to(scale);
            up.widen_to(scale);
        }

        Self {
            across,
            up,
            top,
            bottom,
            dot_radius: dot_radius(chart),
        }
    }

    fn tick_across(&self, tick: &Tick) -> Markup {
        let x = self.across.place(tick.value);
        html! {
            path d={"M" (x) " " (self.top) "V" (self.bottom)}
                stroke=(grid_colour(tick, &self.across)) {}
            text x=(x) y=(self.bottom + 16.0) text-anchor="middle" {
                (clipped(&tick.label, LONGEST_LABEL))
            }
        }
    }

    fn tick_up(&self, tick: &Tick) -> Markup {
        let y = self.up.place(tick.value);
        html! {
            path d={"M" (PLOT_LEFT) " " (y) "H" (PLOT_RIGHT)}
                stroke=(grid_colour(tick, &self.up)) {}
            text x=(PLOT_LEFT - 6.0) y=(y + TO_BASELINE) text-anchor="end" { (tick.label) }
        }
    }

    fn axes(&self) -> Markup {
        let Self { across, up, .. } = self;
        html! {
            path d={"M" (PLOT_LEFT) " " (self.top) "V" (self.bottom) "H" (PLOT_RIGHT)}
                fill="none" stroke="#555" {}
            (level_axis_label(&across.axis.label, across.page.middle(), self.bottom + 36.0))
            (upright_axis_label(&up.axis.label, 13.0, up.page.middle()))
        }
    }

    fn series(&self, series: &Series) -> Markup {
        let marks = series
            .marks
            .iter()
            .filter(|mark| mark.x.is_finite() && mark.y.value.is_finite())
            .collect_vec();

        html! {
            g fill=(colour(series)) stroke=(colour(series)) {
                @if series.style != Style::Dots {
                    (self.line(series, &marks))
                }
                @if has_dots(series) {
                    @for mark in &marks {
                        (self.dot(series, mark))
                    }
                }
            }
        }
    }

    fn line(&self, series: &Series, marks: &[&Mark]) -> Markup {
        let dashes = (series.style == Style::Dashed).then_some("4 3");
        let point = |mark: &Mark| {
            let x = self.across.place(mark.x);
            let y = self.up.place(mark.y.value);
            format!("{x},{y}")
        };
        let points = marks.iter().copied().map(point).join(" ");

        html! {
            polyline fill="none" stroke-width="1.4" stroke-dasharray=[dashes] points=(points) {}
        }
    }

    /// A dot with its interval and its label, where it has them.
    fn dot(&self, series: &Series, mark: &Mark) -> Markup {
        let x = self.across.place(mark.x);
        let y = self.up.place(mark.y.value);
        let has_interval = mark.y.low <= mark.y.high;

        html! {
            @if has_interval {
                @let low = self.up.place(mark.y.low);
                @let high = self.up.place(mark.y.high);
                path d={"M" (x) " " (low) "V" (high)} stroke-opacity="0.55" {}
            }
            circle cx=(x) cy=(y) r=(self.dot_radius) stroke="none" {}
            @if !mark.label.is_empty() {
                (dot_label(series, &mark.label, x, y))
            }
        }
    }
}

/// Alternate series are labelled on opposite sides, since a biplot's points come in close pairs.
fn dot_label(series: &Series, label: &str, x: f64, y: f64) -> Markup {
    let label = clipped(label, LONGEST_LABEL);
    html! {
        @if series.colour % 2 == 1 {
            text x=(x - 6.0) y=(y + 13.0) text-anchor="end" stroke="none" { (label) }
        } @else {
            text x=(x + 6.0) y=(y - 5.0) text-anchor="start" stroke="none" { (label) }
        }
    }
}

fn has_dots(series: &Series) -> bool {
    matches!(series.style, Style::Dots | Style::Joined)
}

/// Dots shrink in a crowd.
fn dot_radius(chart: &Chart) -> f64 {
    let dotted = chart.series.iter().filter(|series| has_dots(series));
    let dots: usize = dotted.map(|series| series.marks.len()).sum();
    if dots > 40 { 2.2 } else { 3.5 }
}

/// The line at zero is darker, where zero is a number.
fn grid_colour(tick: &Tick, ruler: &Ruler) -> &'static str {
    if tick.value == 0.0 && ruler.axis.names.is_empty() {
        "#bbb"
    } else {
        "#eee"
    }
}
