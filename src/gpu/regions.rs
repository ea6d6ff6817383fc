//! Cuts a scene into regions, so that each pixel pays only for the layers and edges near it.

use crate::stimulus::{Aperture, Bounds, Carrier, Layer, MOST_GRIDS, MOST_LAYERS, Scene, clusters};
use bytemuck::{Pod, Zeroable};
use itertools::Itertools;

/// Of the polygons that stand for circles.
pub const SIDES: u32 = 24;
/// From this radius, in pixels, a disc's inside is drawn apart from its edge.
const LARGE_RADIUS: f64 = 40.0;

#[derive(Clone)]
pub struct Region<'a> {
    pub layers: Vec<&'a Layer>,
    pub bounds: Bounds,
    pub field: Option<f64>,
    /// The centre, inner radius and outer radius of the polygonal ring to draw, if not all of the bounds.
    pub ring: Option<[f64; 4]>,
    /// Whether it lies wholly inside its layers' discs.
    inside: bool,
}

/// `Layer` of shaders/frame.wgsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct LayerUniform {
    centre: [f32; 2],
    turn: [f32; 2],
    carrier: [f32; 4],
    aperture: [f32; 2],
    gaussian: f32,
    amplitude: f32,
}

impl<'a> Region<'a> {
    pub fn whole(layers: Vec<&'a Layer>, bounds: Bounds, field: Option<f64>) -> Self {
        Self { layers, bounds, field, ring: None, inside: false }
    }

    /// Splits a region of large concentric discs into their common inside and a ring that holds the edges.
    fn split(self, screen: [u32; 2]) -> Vec<Self> {
        let discs = self.layers.iter().filter_map(|layer| match layer.aperture {
            Aperture::Disc(radius) => Some((layer.centre, radius)),
            _ => None,
        });
        let circles = discs.chain(self.field.map(|radius| ([0.0; 2], radius))).collect_vec();
        let [smallest, largest] = crate::fit::statistics::extremes(circles.iter().map(|circle| circle.1));
        let Some([x, y]) =
            circles.iter().map(|circle| circle.0).all_equal_value().ok().filter(|_| smallest > LARGE_RADIUS)
        else {
            return vec![self];
        };
        let all_discs = circles.len() == self.layers.len();
        let reach = self.field.unwrap_or(if all_discs { largest } else { f64::from(screen[0] + screen[1]) });
        let (inner, outer) = (smallest - 1.0, (reach + 1.0) / (std::f64::consts::PI / f64::from(SIDES)).cos());
        let inside = Self { ring: Some([x, y, 0.0, inner]), inside: true, field: None, ..self.clone() };
        vec![inside, Self { ring: Some([x, y, inner, outer]), ..self }]
    }

    /// Each layer's kind, as shaders/frame.wgsl numbers them, and its parameters.
    pub fn encoded(&self) -> ([u32; MOST_LAYERS], [LayerUniform; MOST_LAYERS]) {
        let (mut kinds, mut uniforms, mut grids) = ([0; MOST_LAYERS], [LayerUniform::zeroed(); MOST_LAYERS], 0);
        for (layer, (kind, uniform)) in self.layers.iter().zip(kinds.iter_mut().zip(&mut uniforms)) {
            let (carrier, numbers) = match &layer.carrier {
                Carrier::Uniform => (1, [0.0; 4]),
                Carrier::Grating { frequency, phase, square } => {
                    (2 + u32::from(*square), [*frequency, *phase, 0.0, 0.0])
                }
                Carrier::Bessel { frequency } => (4, [*frequency, 0.0, 0.0, 0.0]),
                Carrier::Grid { grid, element } => {
                    grids = (grids + 1).min(MOST_GRIDS as u32);
                    let [columns, rows] = grid.size.map(f64::from);
                    (4 + grids, [element[0].recip(), element[1].recip(), columns / 2.0, rows / 2.0])
                }
            };
            let (aperture, edges) = match layer.aperture {
                Aperture::Open => (0, [0.0; 2]),
                Aperture::Disc(radius) => (u32::from(!self.inside), [radius, 0.0]),
                Aperture::Ring { inner, outer } => (2, [outer, inner]),
                Aperture::Rectangle(size) => (3, size.map(|side| side / 2.0)),
            };
            // A grating is always turned, so that a change of orientation needs no new pipeline.
            let turned = layer.angle != 0.0 || matches!(layer.carrier, Carrier::Grating { .. });
            *kind = carrier
                | aperture << 4
                | u32::from(layer.sigma.is_some()) << 6
                | u32::from(layer.covers) << 7
                | u32::from(turned) << 8;
            *uniform = LayerUniform {
                centre: layer.centre.map(|value| value as f32),
                turn: [layer.angle.cos() as f32, layer.angle.sin() as f32],
                carrier: numbers.map(|value| value as f32),
                aperture: edges.map(|value| value as f32),
                gaussian: layer.sigma.map_or(0.0, |sigma| -0.5 / (sigma * sigma)) as f32,
                amplitude: layer.amplitude as f32,
            };
        }
        (kinds, uniforms)
    }
}

/// In drawing order. Later regions replace earlier ones; nothing is blended after the output stage.
pub fn regions(scene: &Scene, screen: [u32; 2]) -> Vec<Region<'_>> {
    let visible = Bounds::around([0.0; 2], [scene.field.unwrap_or(f64::INFINITY); 2], screen);
    let groups = clusters(&scene.layers, screen);
    let mut regions = Vec::new();
    if scene.field.is_some() && !groups.iter().any(|(bounds, _)| bounds.overlap(visible) == visible) {
        regions.extend(Region::whole(Vec::new(), visible, scene.field).split(screen));
    }
    for (bounds, members) in groups {
        let layers = members.iter().map(|&index| &scene.layers[index]).collect_vec();
        let region = |layers, bounds: Bounds| {
            let bounds = bounds.overlap(visible);
            let farthest = [0, 1].map(|axis| {
                let half = f64::from(screen[axis]) / 2.0;
                (half - f64::from(bounds.low[axis])).max(f64::from(bounds.high[axis]) - half)
            });
            Region::whole(layers, bounds, scene.field.filter(|&radius| farthest[0].hypot(farthest[1]) > radius))
                .split(screen)
        };
        let (small, large): (Vec<&Layer>, Vec<&Layer>) =
            layers.iter().partition(|layer| 5 * layer.bounds(screen).area() < bounds.area());
        match small.iter().map(|layer| layer.bounds(screen)).reduce(Bounds::union) {
            Some(detail) if 2 * detail.area() < bounds.area() => {
                regions.extend(region(large, bounds).into_iter().chain(region(layers, detail)));
            }
            _ => regions.extend(region(layers, bounds)),
        }
    }
    regions.extend(scene.plates.iter().map(|plate| Region::whole(vec![plate], plate.bounds(screen), None)));
    regions.retain(|region| region.bounds.area() > 0);
    regions
}
