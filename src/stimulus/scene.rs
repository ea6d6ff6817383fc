//! What is on the screen, in pixels and cd/m2. The origin is the screen's centre, and y runs upwards.

use super::aperture::Aperture;
use super::grid::Grid;
use crate::base::geometry::{Area, Bounds};
use crate::base::light::Light;
use glam::{DMat2, DVec2, UVec2};

/// A Gaussian is drawn out to where it is 4e-5 of its peak, and must fit the screen to where it is 1%.
pub const DRAWN_SIGMAS: f64 = 4.5;
pub const FITTED_SIGMAS: f64 = 3.0;

/// One whole frame.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scene {
    pub background: Light,
    /// The radius of a circular field, outside which the screen is at its darkest.
    pub field: Option<f64>,
    /// Summed, in order.
    pub layers: Vec<Layer>,
    pub insets: Vec<Inset>,
    /// Text and markers: opaque, on top, and not hidden by the field.
    pub plates: Vec<Layer>,
    /// Which position of the dither pattern to use.
    pub dither: u32,
}

/// Layers on the background that show only within one area, as in a cell of a sheet.
#[derive(Clone, Debug, PartialEq)]
pub struct Inset {
    pub area: Area,
    pub layers: Vec<Layer>,
}

/// amplitude x carrier x aperture x Gaussian.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layer {
    pub carrier: Carrier,
    pub aperture: Aperture,
    pub sigma: Option<f64>,
    pub centre: DVec2,
    /// Radians, clockwise.
    pub angle: f64,
    /// How the screen stretches it where it lies, if its sizes are at the local scale.
    pub stretch: Option<DMat2>,
    pub amplitude: Light,
    /// Whether it replaces what lies under it, instead of adding to it.
    pub covers: bool,
}

/// A pattern's function in WGSL. It takes a point in the layer's own frame, the carrier's four
/// numbers, and the cosine and sine of the layer's angle.
#[derive(Debug, PartialEq)]
pub struct Formula {
    pub function: &'static str,
    pub source: &'static str,
    /// Whether it looks the same at any angle.
    pub is_round: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Carrier {
    #[default]
    Uniform,
    Formula {
        formula: &'static Formula,
        numbers: [f64; 4],
        /// Its spatial frequency in cycles a pixel, if it has just one.
        frequency: Option<f64>,
    },
    Grid(Tiling),
}

/// A grid on the screen. Each pixel takes its nearest element.
#[derive(Clone, Debug, PartialEq)]
pub struct Tiling {
    pub grid: Grid,
    /// An element's width and height.
    pub element: DVec2,
    /// The width and height that show, about its centre.
    pub size: DVec2,
    /// Whether it lies on the screen's pixels, however its layer is turned or stretched.
    pub upright: bool,
}

impl Tiling {
    /// A whole grid, spread over a size.
    pub fn spread(grid: Grid, size: DVec2) -> Self {
        Self {
            element: size / grid.size.as_dvec2(),
            grid,
            size,
            upright: false,
        }
    }

    /// One element to each pixel.
    pub fn upright(grid: Grid) -> Self {
        let size = grid.size.as_dvec2();
        Self {
            upright: true,
            ..Self::spread(grid, size)
        }
    }
}

/// The point nearest to `centre` at which a box of this size lies on whole pixels.
pub fn aligned(centre: DVec2, size: UVec2, screen: UVec2) -> DVec2 {
    centre.round() + ((screen + size) % 2).as_dvec2() / 2.0
}

impl Layer {
    /// An opaque grid of luminances with one element to each pixel.
    pub fn plate(grid: Grid, centre: impl Into<DVec2>, screen: impl Into<UVec2>) -> Self {
        Self {
            centre: aligned(centre.into(), grid.size, screen.into()),
            carrier: Carrier::Grid(Tiling::upright(grid)),
            amplitude: Light::grey(1.0),
            covers: true,
            ..Self::default()
        }
    }

    /// An opaque shape.
    pub fn paint(luminance: f64, centre: impl Into<DVec2>, aperture: Aperture) -> Self {
        Self {
            aperture,
            centre: centre.into(),
            amplitude: Light::grey(luminance),
            covers: true,
            ..Self::default()
        }
    }

    /// An opaque rectangle.
    pub fn patch(luminance: f64, centre: impl Into<DVec2>, size: impl Into<DVec2>) -> Self {
        Self::paint(luminance, centre, Aperture::rectangle(size.into()))
    }

    pub fn tiling(&self) -> Option<&Tiling> {
        match &self.carrier {
            Carrier::Grid(tiling) => Some(tiling),
            _ => None,
        }
    }

    /// The upright box around it, with a Gaussian cut at so many sigmas. It is infinite if the layer has no edge.
    pub fn area(&self, sigmas: f64) -> Area {
        let (sin, cos) = self.angle.sin_cos();
        let turned =
            |size: DVec2| (size * cos.abs() + DVec2::new(size.y, size.x) * sin.abs()) / 2.0;

        let mut half = match self.aperture {
            Aperture::Open => DVec2::INFINITY,
            Aperture::Disc(outer) | Aperture::Ring { outer, .. } => DVec2::splat(outer),
            Aperture::Rectangle { width, height } => turned(DVec2::new(width, height)),
        };
        if let Some(sigma) = self.sigma {
            half = half.min(DVec2::splat(sigma * sigmas));
        }
        if let Some(tiling) = self.tiling()
            && !tiling.upright
        {
            half = half.min(turned(tiling.size));
        }
        if let Some(stretch) = self.stretch
            && half.is_finite()
        {
            half = stretch.abs() * (half + 1.0);
        }
        if let Some(tiling) = self.tiling()
            && tiling.upright
        {
            half = half.min(tiling.size / 2.0);
        }
        Area::around(self.centre, half)
    }

    /// The pixels that it can touch.
    pub fn bounds(&self, screen: UVec2) -> Bounds {
        Bounds::of(self.area(DRAWN_SIGMAS), screen)
    }
}
