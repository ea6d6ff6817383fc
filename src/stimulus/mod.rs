//! What is on the screen, in pixels and cd/m2. The origin is the screen's centre, and y runs upwards.

mod grid;
mod image;
mod noise;
pub mod reach;
mod spectrogram;
mod text;

pub use grid::{Content, Grid};
pub use image::{Image, Meaning, Picture};
pub use noise::{Band, Noise};
pub use spectrogram::{Spectrogram, long_term_spectrum};
pub use text::{Letters, Text, has_glyph};

/// The most layers that can overlap, and the most grids among them. The shader has this many slots.
pub const MOST_LAYERS: usize = 12;
pub const MOST_GRIDS: usize = 4;

/// One whole frame.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scene {
    pub background: f64,
    /// The radius of a circular field, outside which the screen is at its darkest.
    pub field: Option<f64>,
    /// Summed, in order.
    pub layers: Vec<Layer>,
    /// Text and markers: opaque, on top, and not hidden by the field.
    pub plates: Vec<Layer>,
    /// Which position of the dither pattern to use.
    pub dither: u32,
}

/// amplitude x carrier x aperture x Gaussian.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layer {
    pub carrier: Carrier,
    pub aperture: Aperture,
    pub sigma: Option<f64>,
    pub centre: [f64; 2],
    /// Radians, clockwise.
    pub angle: f64,
    /// In cd/m2.
    pub amplitude: f64,
    /// Whether it replaces what lies under it, instead of adding to it.
    pub covers: bool,
    pub change: Change,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Carrier {
    #[default]
    Uniform,
    /// Frequency in cycles a pixel and phase in cycles; phase 0 is bright at the centre.
    Grating {
        frequency: f64,
        phase: f64,
        square: bool,
    },
    Bessel {
        frequency: f64,
    },
    /// Each pixel takes its nearest element; `element` is an element's width and height.
    Grid {
        grid: Grid,
        element: [f64; 2],
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Aperture {
    #[default]
    Open,
    Disc(f64),
    Ring {
        inner: f64,
        outer: f64,
    },
    /// Width and height.
    Rectangle([f64; 2]),
}

/// How a layer may differ on other frames, so that one frame can be checked for them all.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Change {
    #[default]
    None,
    Fades,
    Reverses,
}

impl Layer {
    /// A Gaussian is drawn out to where it is 4e-5 of its peak, and must fit the screen to where it is 1%.
    pub const DRAWN_SIGMAS: f64 = 4.5;
    pub const FITTED_SIGMAS: f64 = 3.0;

    /// An opaque grid of luminances with one element to each pixel, aligned to the pixels of `screen`.
    pub fn plate(grid: Grid, centre: [f64; 2], screen: [u32; 2]) -> Self {
        let centre = [0, 1].map(|axis| {
            centre[axis].round() + f64::from((screen[axis] + grid.size[axis]) % 2) / 2.0
        });
        Self {
            carrier: Carrier::Grid {
                grid,
                element: [1.0; 2],
            },
            centre,
            amplitude: 1.0,
            covers: true,
            ..Self::default()
        }
    }

    /// An opaque rectangle.
    pub fn patch(luminance: f64, centre: [f64; 2], size: [f64; 2]) -> Self {
        Self {
            aperture: Aperture::Rectangle(size),
            centre,
            amplitude: luminance,
            covers: true,
            ..Self::default()
        }
    }

    pub fn grid(&self) -> Option<&Grid> {
        match &self.carrier {
            Carrier::Grid { grid, .. } => Some(grid),
            _ => None,
        }
    }

    /// Half the width and height of the upright box around it; infinite when it has no edge.
    pub fn half_extent(&self, sigmas: f64) -> [f64; 2] {
        let (sin, cos) = (self.angle.sin().abs(), self.angle.cos().abs());
        let turned = |[width, height]: [f64; 2]| {
            [
                (width * cos + height * sin) / 2.0,
                (width * sin + height * cos) / 2.0,
            ]
        };
        let aperture = match self.aperture {
            Aperture::Open => [f64::INFINITY; 2],
            Aperture::Disc(outer) | Aperture::Ring { outer, .. } => [outer; 2],
            Aperture::Rectangle(size) => turned(size),
        };
        let carrier = match &self.carrier {
            Carrier::Grid { grid, element } => {
                turned([0, 1].map(|axis| f64::from(grid.size[axis]) * element[axis]))
            }
            _ => [f64::INFINITY; 2],
        };
        [0, 1].map(|axis| {
            aperture[axis]
                .min(carrier[axis])
                .min(self.sigma.map_or(f64::INFINITY, |sigma| sigma * sigmas))
        })
    }

    /// The pixels that it can touch.
    pub fn bounds(&self, screen: [u32; 2]) -> Bounds {
        Bounds::around(self.centre, self.half_extent(Self::DRAWN_SIGMAS), screen)
    }
}

/// A rectangle of pixels, counted from the top left; `high` is just outside it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub low: [u32; 2],
    pub high: [u32; 2],
}

impl Bounds {
    pub fn around(centre: [f64; 2], half: [f64; 2], screen: [u32; 2]) -> Self {
        let edge = |axis: usize, side: f64| {
            (f64::from(screen[axis]) / 2.0 + [centre[0], -centre[1]][axis] + side * half[axis])
                .clamp(0.0, f64::from(screen[axis]))
        };
        Self {
            low: [0, 1].map(|axis| edge(axis, -1.0).floor() as u32),
            high: [0, 1].map(|axis| edge(axis, 1.0).ceil() as u32),
        }
    }

    pub fn size(self) -> [u32; 2] {
        [0, 1].map(|axis| self.high[axis].saturating_sub(self.low[axis]))
    }

    pub fn area(self) -> u32 {
        self.size().iter().product()
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            low: [0, 1].map(|axis| self.low[axis].min(other.low[axis])),
            high: [0, 1].map(|axis| self.high[axis].max(other.high[axis])),
        }
    }

    pub fn overlap(self, other: Self) -> Self {
        Self {
            low: [0, 1].map(|axis| self.low[axis].max(other.low[axis])),
            high: [0, 1].map(|axis| self.high[axis].min(other.high[axis])),
        }
    }
}

/// Groups layers whose boxes touch. Each group is its box and its layers' indices, in order.
pub fn clusters(layers: &[Layer], screen: [u32; 2]) -> Vec<(Bounds, Vec<usize>)> {
    let mut groups: Vec<(Bounds, Vec<usize>)> = Vec::new();
    for (index, layer) in layers.iter().enumerate() {
        let (mut bounds, mut members) = (layer.bounds(screen), vec![index]);
        while let Some(touched) = groups
            .iter()
            .position(|(other, _)| other.overlap(bounds).area() > 0)
        {
            let (other, others) = groups.remove(touched);
            bounds = bounds.union(other);
            members.extend(others);
        }
        members.sort_unstable();
        groups.push((bounds, members));
    }
    groups
}
