//! Compiled stimuli, which give their layers on any frame.

use super::aperture::Aperture;
use super::course::{Course, Slip};
use super::pattern::{Frame, Nature, Pair, Pattern};
use super::scene::{Carrier, Layer};
use crate::base::diagnostic::Place;
use crate::base::display::Display;
use crate::base::geometry::Area;
use crate::base::interval::Interval;
use crate::base::light::Light;
use crate::expr::number::Expr;
use crate::expr::scope::Reads;
use glam::{DMat2, DVec2};
use std::collections::BTreeSet;
use std::f64::consts::TAU;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Stimulus {
    pub name: String,
    /// Where it is defined.
    pub place: Place,
    pub contrast: Expr,
    pub components: Vec<Component>,
    /// The variables that change how it looks.
    pub variables: BTreeSet<usize>,
    /// The factors of the trial and the group that went into it.
    pub factors: BTreeSet<String>,
    /// Equal for stimuli that look the same, whatever their names.
    pub fingerprint: u64,
}

/// A compiled layer.
#[derive(Clone, Debug)]
pub struct Component {
    pub pattern: Arc<dyn Pattern>,
    pub weight: Expr,
    /// background x contrast x weight, in cd/m2.
    pub amplitude: Expr,
    pub position: Position,
    /// Clockwise.
    pub turns: Expr,
    pub aperture: Aperture<Expr>,
    pub sigma: Option<Expr>,
    pub course: Course,
    /// The share of a grid that shows.
    pub reveal: Option<Expr>,
    /// Whether its sizes are at the scale of its own place.
    pub is_local: bool,
    pub place: Place,
    /// What its pattern and its windows read.
    pub shape: Reads,
    /// The variables that move, turn or reshape it.
    pub geometry: BTreeSet<usize>,
    /// Equal for layers that look the same, wherever they lie.
    pub look: u64,
}

/// A place: a visual angle from the screen's centre, and then a shift in pixels.
#[derive(Clone, Debug, Hash)]
pub struct Position {
    /// In pixels at the central scale.
    pub angle: Pair,
    pub shift: Pair,
}

/// How much farther out an angle falls on a flat screen than the central scale would put it.
fn spreading(pixels: f64, display: &Display) -> f64 {
    // Just short of a right angle is beyond any screen.
    let radians = (pixels / display.distance()).clamp(1e-9, 1.57);
    radians.tan() / radians
}

impl Position {
    pub fn exprs(&self) -> [&Expr; 4] {
        [&self.angle.x, &self.angle.y, &self.shift.x, &self.shift.y]
    }

    pub fn centre(&self, variables: &[f64], display: &Display) -> DVec2 {
        let angle = self.angle.value(variables);
        angle * spreading(angle.length(), display) + self.shift.value(variables)
    }

    pub fn range(&self, variables: &[Interval], display: &Display) -> Area {
        let angle = self.angle.range(variables);
        let shift = self.shift.range(variables);
        let spread = angle.radius().rising(|pixels| spreading(pixels, display));
        Area::new(angle.x * spread + shift.x, angle.y * spread + shift.y)
    }
}

/// A small figure at eccentricity e is stretched by 1 / cos e, and by that again along the radius.
fn stretch_at(centre: DVec2, distance: f64) -> DMat2 {
    let secant = centre.length().hypot(distance) / distance;
    let radial = centre.normalize_or_zero();
    let along_radius = DMat2::from_cols(radial * radial.x, radial * radial.y);
    (DMat2::IDENTITY + along_radius * (secant - 1.0)) * secant
}

impl Component {
    pub fn is_visible(&self) -> bool {
        self.amplitude.fixed() != Some(0.0)
    }

    /// Its drift and its flicker.
    pub fn rates(&self) -> [Option<&Expr>; 2] {
        [self.pattern.drift(), self.course.flicker.as_ref()]
    }

    pub fn layer(&self, frame: &Frame) -> Layer {
        let centre = self.position.centre(frame.variables, frame.display);
        let strength = self.course.strength(
            frame.variables,
            frame.age,
            frame.slip,
            frame.display.refresh_hz,
        );
        let mut layer = Layer {
            carrier: Carrier::Uniform,
            aperture: self.aperture.map(|size| frame.length(size)),
            sigma: self.sigma.as_ref().map(|sigma| frame.length(sigma)),
            centre: centre * frame.zoom + frame.shift,
            angle: TAU * frame.value(&self.turns),
            stretch: self
                .is_local
                .then(|| stretch_at(centre, frame.display.distance())),
            amplitude: Light::grey(frame.value(&self.amplitude) * strength),
            covers: false,
        };

        self.pattern.draw(&mut layer, frame);
        if let Some(share) = &self.reveal {
            reveal(&mut layer, frame.value(share));
        }
        layer
    }
}

/// Shows only the bottom of a grid, at the top of its frame.
fn reveal(layer: &mut Layer, share: f64) {
    let Carrier::Grid(tiling) = &mut layer.carrier else {
        return;
    };
    let rows = tiling.grid.size.y;
    let shown = ((f64::from(rows) * share).round() as u32).clamp(1, rows);
    if shown == rows {
        return;
    }

    let whole_height = tiling.size.y;
    tiling.grid.hidden_rows = rows - shown;
    tiling.grid.size.y = shown;
    tiling.size.y = whole_height.min(f64::from(shown) * tiling.element.y);

    let mut up = DVec2::Y;
    if !tiling.upright {
        up = layer.stretch.unwrap_or_default() * DVec2::new(layer.angle.sin(), layer.angle.cos());
    }
    layer.centre += up * (whole_height - tiling.size.y) / 2.0;
}

impl Stimulus {
    pub fn layers(&self, frame: &Frame) -> impl Iterator<Item = Layer> {
        self.slipped_layers(frame, &[])
    }

    /// `slips` has one for each layer, or none.
    pub fn slipped_layers(&self, frame: &Frame, slips: &[Slip]) -> impl Iterator<Item = Layer> {
        self.components
            .iter()
            .enumerate()
            .map(move |(index, component)| {
                let mut own = *frame;
                own.sample.index = frame.sample.index << 10 | index as u64;
                own.slip = slips.get(index).copied().unwrap_or_default();
                component.layer(&own)
            })
    }

    pub fn rates(&self) -> impl Iterator<Item = Option<&Expr>> {
        self.components.iter().flat_map(Component::rates)
    }

    pub fn has_rate_of(&self, variable: usize) -> bool {
        self.rates().flatten().any(|rate| rate.degree(variable) > 0)
    }

    pub fn visible(&self) -> impl Iterator<Item = &Component> {
        self.components
            .iter()
            .filter(|component| component.is_visible())
    }

    pub fn has_noise(&self) -> bool {
        self.visible()
            .any(|component| component.pattern.nature() == Nature::Random)
    }

    pub fn changes_in_time(&self) -> bool {
        self.visible().any(|component| {
            component.pattern.changes_in_time() || component.course.exprs().next().is_some()
        })
    }

    /// The same stimulus at another contrast.
    pub fn at_contrast(&self, contrast: f64, background: Light) -> Self {
        let mut changed = self.clone();
        changed.contrast = Expr::constant(contrast, &self.contrast.place);
        for component in &mut changed.components {
            component.amplitude = component.weight.scaled(background.luminance * contrast);
        }
        changed
    }
}
