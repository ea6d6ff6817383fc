//! Where a layer lies and how it is windowed, over ranges of its variables.

use super::aperture::Aperture;
use super::compiled::Component;
use super::scene::Layer;
use crate::base::display::Display;
use crate::base::geometry::Area;
use crate::base::interval::Interval;
use glam::DVec2;
use std::f64::consts::TAU;

#[derive(Clone, Copy)]
pub struct Pose {
    pub centre: Area,
    pub turns: Interval,
    cos: Interval,
    sin: Interval,
    pub aperture: Aperture<Interval>,
    pub sigma: Option<Interval>,
    /// The viewing distance in pixels, if it is at the local scale.
    local: Option<f64>,
}

/// Some pixels as a layer sees them.
pub struct Seen {
    /// From the layer's centre, with any stretch undone.
    pub offset: Area,
    /// The same, turned into its own frame.
    pub own: Area,
}

impl Pose {
    fn new(centre: Area, turns: Interval, component: &Component, display: &Display) -> Self {
        Self {
            centre,
            turns,
            cos: turns.cos_turns(),
            sin: turns.sin_turns(),
            aperture: Aperture::Open,
            sigma: None,
            local: component.is_local.then(|| display.distance()),
        }
    }

    pub fn over(component: &Component, variables: &[Interval], display: &Display) -> Self {
        let centre = component.position.range(variables, display);
        Self {
            aperture: component.aperture.map(|size| size.range(variables)),
            sigma: component.sigma.as_ref().map(|sigma| sigma.range(variables)),
            ..Self::new(centre, component.turns.range(variables), component, display)
        }
    }

    /// That of one of a component's layers.
    pub fn of(layer: &Layer, component: &Component, display: &Display) -> Self {
        Self {
            aperture: layer.aperture.map(|&size| size.into()),
            sigma: layer.sigma.map(Into::into),
            ..Self::new(
                layer.centre.into(),
                (layer.angle / TAU).into(),
                component,
                display,
            )
        }
    }

    pub fn unwindowed(self) -> Self {
        Self {
            aperture: Aperture::Open,
            sigma: None,
            ..self
        }
    }

    pub fn see(&self, pixels: Area) -> Seen {
        let mut offset = Area::new(pixels.x - self.centre.x, pixels.y - self.centre.y);
        if let Some(distance) = self.local {
            let to_eye = self.centre.radius().hypot(distance.into());
            let along = self.centre.x * offset.x + self.centre.y * offset.y;
            let inward = along * (to_eye * (to_eye + distance)).recip();
            let cosine = to_eye.recip() * distance;
            offset.x = (offset.x - self.centre.x * inward) * cosine;
            offset.y = (offset.y - self.centre.y * inward) * cosine;
        }

        let own = Area::new(
            offset.x * self.cos - offset.y * self.sin,
            offset.x * self.sin + offset.y * self.cos,
        );
        Seen { offset, own }
    }

    /// How much of the pattern its windows let through.
    pub fn window(&self, seen: &Seen) -> Interval {
        let hard = self.aperture.openness(seen.offset, seen.own, self.turns);
        let Some(sigma) = self.sigma else {
            return hard;
        };
        let squared_sigmas = (seen.offset.radius() * sigma.recip()).square();
        hard * squared_sigmas.falling(|squared| (-squared / 2.0).exp())
    }

    /// The upright box around a box in its own frame.
    fn turned(&self, own: Area) -> Area {
        Area::new(
            own.x * self.cos + own.y * self.sin,
            own.y * self.cos - own.x * self.sin,
        )
    }

    /// The box about its centre that holds it, before any stretch. It is `None` if it has no edge.
    pub fn outline(&self, pattern: Option<Area>, sigmas: f64) -> Option<Area> {
        let about_centre = |x: f64, y: f64| Area::around(DVec2::ZERO, DVec2::new(x, y));
        let hard = match self.aperture {
            Aperture::Open => None,
            Aperture::Disc(outer) | Aperture::Ring { outer, .. } => {
                Some(about_centre(outer.high, outer.high))
            }
            Aperture::Rectangle { width, height } => {
                Some(self.turned(about_centre(width.high / 2.0, height.high / 2.0)))
            }
        };
        let soft = self
            .sigma
            .map(|sigma| about_centre(sigma.high * sigmas, sigma.high * sigmas));
        let own = pattern.map(|extent| self.turned(extent));
        [hard, soft, own]
            .into_iter()
            .flatten()
            .reduce(Area::held_within)
    }

    /// The same box on the screen.
    pub fn area(&self, pattern: Option<Area>, sigmas: f64) -> Option<Area> {
        let mut outline = self.outline(pattern, sigmas)?;
        if let Some(distance) = self.local {
            let to_eye = self.centre.radius().hypot(distance.into());
            let along = self.centre.x * outline.x + self.centre.y * outline.y;
            let outward = along * ((to_eye + distance) * distance).recip();
            let secant = to_eye * distance.recip();
            outline.x = (outline.x + self.centre.x * outward) * secant;
            outline.y = (outline.y + self.centre.y * outward) * secant;
        }
        Some(Area::new(
            self.centre.x + outline.x,
            self.centre.y + outline.y,
        ))
    }
}
