//! Boxes on the screen. Points are in pixels from its centre, with y upwards.

use super::interval::Interval;
use glam::{DVec2, UVec2};

/// An upright box of points. It may be infinite.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Area {
    pub x: Interval,
    pub y: Interval,
}

impl From<DVec2> for Area {
    fn from(point: DVec2) -> Self {
        Self::new(point.x.into(), point.y.into())
    }
}

impl Area {
    pub fn new(x: Interval, y: Interval) -> Self {
        Self { x, y }
    }

    pub fn around(centre: DVec2, half: DVec2) -> Self {
        Self::from(centre).widened(half)
    }

    pub fn widened(self, margin: DVec2) -> Self {
        Self::new(self.x.widened(margin.x), self.y.widened(margin.y))
    }

    pub fn moved(self, by: DVec2) -> Self {
        Self::new(self.x + by.x, self.y + by.y)
    }

    pub fn hull(self, other: Self) -> Self {
        Self::new(self.x.hull(other.x), self.y.hull(other.y))
    }

    pub fn held_within(self, limits: Self) -> Self {
        Self::new(self.x.held_within(limits.x), self.y.held_within(limits.y))
    }

    pub fn meets(self, other: Self) -> bool {
        self.x.meets(other.x) && self.y.meets(other.y)
    }

    pub fn covers(self, other: Self) -> bool {
        self.x.covers(other.x) && self.y.covers(other.y)
    }

    pub fn centre(self) -> DVec2 {
        DVec2::new(self.x.middle(), self.y.middle())
    }

    pub fn size(self) -> DVec2 {
        DVec2::new(self.x.width(), self.y.width())
    }

    /// The greatest value of each coordinate.
    pub fn highest(self) -> DVec2 {
        DVec2::new(self.x.high, self.y.high)
    }

    /// The distances of its points from the origin.
    pub fn radius(self) -> Interval {
        self.x.hypot(self.y)
    }
}

/// A rectangle of pixels, counted from the top left; `high` is just outside it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub low: UVec2,
    pub high: UVec2,
}

impl Bounds {
    pub fn whole(size: UVec2) -> Self {
        Self {
            low: UVec2::ZERO,
            high: size,
        }
    }

    /// The pixels of a screen that an area touches.
    pub fn of(area: Area, screen: UVec2) -> Self {
        let size = screen.as_dvec2();
        let pixel = |x: f64, y: f64| (size / 2.0 + DVec2::new(x, -y)).clamp(DVec2::ZERO, size);
        Self {
            low: pixel(area.x.low, area.y.high).floor().as_uvec2(),
            high: pixel(area.x.high, area.y.low).ceil().as_uvec2(),
        }
    }

    /// The box around its pixels' centres.
    pub fn centres(self, screen: UVec2) -> Area {
        let first = self.low.as_dvec2() + 0.5 - screen.as_dvec2() / 2.0;
        let last = first + (self.size().as_dvec2() - 1.0).max(DVec2::ZERO);
        Area::new(
            Interval::new(first.x, last.x),
            Interval::new(-last.y, -first.y),
        )
    }

    pub fn size(self) -> UVec2 {
        self.high.saturating_sub(self.low)
    }

    pub fn count(self) -> u32 {
        self.size().element_product()
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
        }
    }

    pub fn overlap(self, other: Self) -> Self {
        Self {
            low: self.low.max(other.low),
            high: self.high.min(other.high),
        }
    }
}
