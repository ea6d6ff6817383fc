//! Measures frames in luminance, before any clipping, and beyond the screen's edges too.

use super::writer::{TARGET_HEIGHT, TARGET_RADIUS};
use crate::pixels::GPU;
use fechner::record::calibration::{Calibration, Geometry};
use fechner::rig::gpu::Renderer;
use fechner::stimulus::scene::Scene;
use std::f64::consts::PI;

pub const PIXELS_PER_DEGREE: f64 = 40.0;
const SCREEN: [u32; 2] = [400, 300];
const SEEN: [u32; 2] = [520, 400];

fn display_of(resolution: [u32; 2]) -> Calibration {
    let width_cm = 100f64.to_radians() * f64::from(resolution[0]) / PIXELS_PER_DEGREE;
    Calibration {
        geometry: Geometry {
            width_cm,
            distance_cm: 100.0,
            resolution,
        },
        ..Calibration::nominal()
    }
}

/// A small display, from 0 to 200 cd/m2.
pub fn display() -> Calibration {
    display_of(SCREEN)
}

pub struct Camera(Renderer);

/// A pixel, in degrees from the centre, and its contrast.
#[derive(Clone, Copy)]
pub struct Spot {
    pub x: f64,
    pub y: f64,
    pub contrast: f64,
}

pub struct Shot {
    pub luminances: Vec<f32>,
    background: f64,
}

impl Camera {
    pub fn new() -> Self {
        Self(Renderer::of_luminances(&GPU, &display_of(SEEN)))
    }

    pub fn shoot(&mut self, scene: &Scene) -> Shot {
        Shot {
            luminances: self.0.luminances(scene).unwrap(),
            background: scene.background.luminance,
        }
    }
}

impl Spot {
    pub fn is_off_screen(&self) -> bool {
        let [width, height] = SCREEN.map(|side| f64::from(side) / PIXELS_PER_DEGREE);
        self.x.abs() > width / 2.0 || self.y.abs() > height / 2.0
    }
}

impl Shot {
    pub fn spots(&self) -> impl Iterator<Item = Spot> + Clone {
        let [width, height] = SEEN;
        (0..)
            .zip(&self.luminances)
            .map(move |(at, &luminance)| Spot {
                x: (f64::from(at % width) + 0.5 - f64::from(width / 2)) / PIXELS_PER_DEGREE,
                y: (f64::from(height / 2) - 0.5 - f64::from(at / width)) / PIXELS_PER_DEGREE,
                contrast: f64::from(luminance) / self.background - 1.0,
            })
    }

    /// The sum of contrast x `moment` around the target, in square degrees.
    fn integral(&self, moment: impl Fn(f64, f64) -> f64) -> f64 {
        let near = self
            .spots()
            .filter(|spot| (spot.y - TARGET_HEIGHT).abs() < 1.0);
        near.map(|spot| spot.contrast * moment(spot.x, spot.y - TARGET_HEIGHT))
            .sum::<f64>()
            / PIXELS_PER_DEGREE.powi(2)
    }

    pub fn light(&self) -> f64 {
        self.integral(|_, _| 1.0)
    }

    pub fn contrast_of_disc(&self) -> f64 {
        self.light() / (PI * TARGET_RADIUS * TARGET_RADIUS)
    }

    pub fn radius_of_disc(&self, contrast: f64) -> f64 {
        (self.light() / contrast / PI).sqrt()
    }

    /// The horizontal part of the visual angle.
    pub fn place(&self) -> f64 {
        let x = self.integral(|x, _| x) / self.light();
        let y = self.integral(|_, y| y) / self.light() + TARGET_HEIGHT;
        let distance = x.hypot(y);
        x / distance * distance.to_radians().atan().to_degrees()
    }

    /// Of the long axis, clockwise from the vertical.
    pub fn orientation(&self) -> f64 {
        let across = self.integral(|x, y| 2.0 * x * y);
        let along = self.integral(|x, y| y * y - x * x);
        across.atan2(along).to_degrees() / 2.0
    }
}
