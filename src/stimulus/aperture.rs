//! Hard windows, and the share of a pixel that they leave open. shaders/edges.wgsl does the same in f32.

use crate::base::geometry::Area;
use crate::base::interval::Interval;
use glam::DVec2;
use std::f64::consts::{FRAC_1_SQRT_2, TAU};

/// Its sizes are expressions, their values or their ranges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Hash)]
pub enum Aperture<T = f64> {
    #[default]
    Open,
    Disc(T),
    Ring {
        inner: T,
        outer: T,
    },
    Rectangle {
        width: T,
        height: T,
    },
}

impl<T> Aperture<T> {
    pub fn map<U>(&self, convert: impl Fn(&T) -> U) -> Aperture<U> {
        match self {
            Self::Open => Aperture::Open,
            Self::Disc(radius) => Aperture::Disc(convert(radius)),
            Self::Ring { inner, outer } => Aperture::Ring {
                inner: convert(inner),
                outer: convert(outer),
            },
            Self::Rectangle { width, height } => Aperture::Rectangle {
                width: convert(width),
                height: convert(height),
            },
        }
    }
}

impl Aperture {
    pub fn rectangle(size: DVec2) -> Self {
        Self::Rectangle {
            width: size.x,
            height: size.y,
        }
    }
}

impl Aperture<Interval> {
    /// For pixels at `offset` from its centre, which is `own` once turned back by `turns`.
    pub fn openness(&self, offset: Area, own: Area, turns: Interval) -> Interval {
        let share = match *self {
            Self::Open => Interval::ONE,
            Self::Disc(radius) => within_disc(offset, radius),
            Self::Ring { inner, outer } => within_disc(offset, outer) - within_disc(offset, inner),
            Self::Rectangle { width, height } => {
                within_band(own.x, width, turns) * within_band(own.y, height, turns)
            }
        };
        share.held_within(Interval::SHARE)
    }
}

/// The share of a pixel behind a straight edge that lies `depth` beyond its centre.
pub fn behind_edge(depth: Interval, turns: Interval) -> Interval {
    let (sin, cos) = (TAU * turns.middle()).sin_cos();
    let long = sin.abs().max(cos.abs());
    let short = sin.abs().min(cos.abs()).max(1e-6);

    // Turning an edge within a pixel sweeps less area than the angle in radians.
    let swept = TAU * turns.width() / 2.0;
    let share = |depth: f64, doubt: f64| {
        if depth.abs() >= FRAC_1_SQRT_2 {
            return f64::from(depth > 0.0);
        }
        let corner = ((long + short) / 2.0 - depth.abs()).max(0.0);
        let beyond = if corner > short {
            0.5 - depth.abs() / long
        } else {
            corner * corner / (2.0 * long * short)
        };
        doubt + if depth > 0.0 { 1.0 - beyond } else { beyond }
    };
    Interval::new(share(depth.low, -swept), share(depth.high, swept)).held_within(Interval::SHARE)
}

fn within_band(at: Interval, width: Interval, turns: Interval) -> Interval {
    let half = width * 0.5;
    behind_edge(half - at.abs(), turns) - behind_edge(-half - at.abs(), turns)
}

/// The share rises with the radius, and falls as either coordinate leaves the centre.
fn within_disc(offset: Area, radius: Interval) -> Interval {
    let (x, y) = (offset.x.abs(), offset.y.abs());
    Interval::new(
        pixel_in_disc(DVec2::new(x.high, y.high), radius.low),
        pixel_in_disc(DVec2::new(x.low, y.low), radius.high),
    )
}

fn pixel_in_disc(centre: DVec2, radius: f64) -> f64 {
    let beyond = centre.length() - radius;
    if beyond.abs() >= FRAC_1_SQRT_2 || radius <= 0.0 {
        return f64::from(beyond < 0.0);
    }

    let (low, high) = (centre - 0.5, centre + 0.5);
    let corner = |x: f64, y: f64| x.signum() * y.signum() * box_in_disc(x.abs(), y.abs(), radius);
    corner(high.x, high.y) - corner(low.x, high.y) - corner(high.x, low.y) + corner(low.x, low.y)
}

/// The area of a disc within the box from its centre to (x, y).
fn box_in_disc(x: f64, y: f64, radius: f64) -> f64 {
    let height = |across: f64| (radius * radius - across * across).max(0.0).sqrt();
    let under_arc =
        |across: f64| (across * height(across) + radius * radius * (across / radius).asin()) / 2.0;

    let end = x.min(radius);
    let flat = height(y).min(end);
    flat * y + under_arc(end) - under_arc(flat)
}
