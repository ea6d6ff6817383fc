//! A display as a protocol meets it: what turns degrees into pixels and seconds into frames.

use super::diagnostic::Fault;
use super::geometry::Area;
use super::interval::Interval;
use super::units::{Quantity, Unit, rounded};
use glam::{DVec2, UVec2};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Display {
    pub screen: UVec2,
    /// At the screen's centre.
    pub pixels_per_degree: f64,
    pub refresh_hz: f64,
    /// The lowest and highest luminance.
    pub reach: Interval,
}

impl Display {
    /// From the eye to the screen, in pixels.
    pub fn distance(&self) -> f64 {
        self.pixels_per_degree.to_degrees()
    }

    pub fn area(&self) -> Area {
        Area::around(DVec2::ZERO, self.screen.as_dvec2() / 2.0)
    }

    /// The luminances that are in reach, but for rounding.
    pub fn reach_with_rounding(&self) -> Interval {
        self.reach.widened(1e-6 * self.reach.high)
    }

    pub fn reaches_only(&self) -> String {
        format!(
            "this display reaches only {} to {}",
            rounded(self.reach.low),
            rounded(self.reach.high)
        )
    }

    /// Refuses something that goes this far from the centre, if that is off the screen.
    pub fn fits(&self, what: &str, farthest: DVec2) -> Result<(), Fault> {
        let needed = 2.0 * farthest;
        if needed.cmple(self.screen.as_dvec2() + 0.01).all() {
            return Ok(());
        }
        Err(Fault::new(
            format!(
                "{what} needs a screen of {:.0} x {:.0} px, and this one is {} x {}",
                needed.x, needed.y, self.screen.x, self.screen.y
            ),
            "make it smaller or more central, or seat the observer nearer and calibrate with that --distance",
        ))
    }

    pub fn pixels(&self, size: Quantity) -> f64 {
        match size.unit {
            Unit::Pixels => size.value,
            Unit::Arcminutes => size.value * self.pixels_per_degree / 60.0,
            _ => size.value * self.pixels_per_degree,
        }
    }

    /// Not rounded.
    pub fn frames(&self, duration: Quantity) -> f64 {
        match duration.unit {
            Unit::Frames => duration.value,
            Unit::Milliseconds => duration.value / 1000.0 * self.refresh_hz,
            _ => duration.value * self.refresh_hz,
        }
    }

    pub fn milliseconds(&self, frames: f64) -> f64 {
        1000.0 * frames / self.refresh_hz
    }

    /// A quantity in another unit, if both measure the same thing.
    pub fn convert(&self, quantity: Quantity, unit: Unit) -> Option<f64> {
        let one = Quantity { value: 1.0, unit };
        if quantity.unit == unit {
            Some(quantity.value)
        } else if quantity.unit.is_size() && unit.is_size() {
            Some(self.pixels(quantity) / self.pixels(one))
        } else if quantity.unit.is_duration() && unit.is_duration() {
            Some(self.frames(quantity) / self.frames(one))
        } else {
            None
        }
    }

    /// A duration as whole frames show it, in its own unit and to four figures.
    pub fn as_shown(&self, duration: Quantity) -> f64 {
        let one = Quantity {
            value: 1.0,
            ..duration
        };
        let exact = self.frames(duration).round() / self.frames(one);
        rounded(exact).parse().unwrap_or(exact)
    }
}
