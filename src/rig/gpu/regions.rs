//! Cuts a scene into regions, so that each pixel pays only for the layers and edges near it.

use crate::stimulus::{
    Aperture, Bounds, Carrier, Grid, Layer, MOST_GRIDS, MOST_LAYERS, Scene, clusters,
};
use bytemuck::{Pod, Zeroable};
use itertools::Itertools;

/// Of the polygons that stand for circles.
pub const SIDES: u32 = 16;
/// From this radius, in pixels, a disc's inside is drawn apart from its edge.
const LARGE_RADIUS: f64 = 40.0;
/// How far a pixel reaches from its centre, with a margin for the rounding of a polygon's corners.
const CORNER: f64 = 0.9;

#[derive(Clone)]
pub struct Region<'a> {
    pub layers: Vec<&'a Layer>,
    pub bounds: Bounds,
    pub field: Option<f64>,
    /// The centre, inner radius and outer radius of the polygonal ring to draw, if not all of the bounds.
    pub ring: Option<[f64; 4]>,
    /// What is added to the background by layers that are flat here.
    pub lift: f64,
    /// The least and the greatest distance of its pixels from the ring's centre.
    radii: [f64; 2],
}

/// A polygon's least radius, as a share of its greatest.
fn apothem() -> f64 {
    (std::f64::consts::PI / f64::from(SIDES)).cos()
}

/// The radii between which a layer can show.
fn circles(layer: &Layer) -> [f64; 2] {
    match layer.aperture {
        Aperture::Disc(radius) => [0.0, radius],
        Aperture::Ring { inner, outer } => [inner, outer],
        _ => [
            0.0,
            layer
                .sigma
                .map_or(f64::INFINITY, |sigma| sigma * Layer::DRAWN_SIGMAS),
        ],
    }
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
        Self {
            layers,
            bounds,
            field,
            ring: None,
            lift: 0.0,
            radii: [0.0, f64::INFINITY],
        }
    }

    fn is_centred(&self, centre: [f64; 2]) -> bool {
        self.ring.is_some_and(|ring| ring[..2] == centre)
    }

    /// Whether a layer's circular aperture is open all over this region.
    fn lies_within(&self, layer: &Layer) -> bool {
        let ([hole, edge], [near, far]) = (circles(layer), self.radii);
        let circular = matches!(layer.aperture, Aperture::Disc(_) | Aperture::Ring { .. });
        circular
            && self.is_centred(layer.centre)
            && (hole == 0.0 || hole + CORNER <= near)
            && far + CORNER <= edge
    }

    /// The part between two polygons, without what cannot show there.
    fn band(&self, [x, y]: [f64; 2], inner: f64, outer: f64) -> Option<Self> {
        let radii @ [near, far] = [inner * apothem(), outer];
        let mut band = Self {
            ring: Some([x, y, inner, outer]),
            radii,
            ..self.clone()
        };
        if band.field.is_some_and(|radius| radius + CORNER <= near) {
            return None;
        }
        band.field.take_if(|radius| far + CORNER <= *radius);
        band.layers.retain(|layer| {
            let [hole, edge] = circles(layer);
            layer.centre != [x, y] || (hole < far + CORNER && near < edge + CORNER)
        });
        // Without a field, the background is already there.
        if band.layers.is_empty() && self.field.is_none() {
            return None;
        }
        let is_flat = |layer: &Layer| {
            layer.carrier == Carrier::Uniform && layer.sigma.is_none() && band.lies_within(layer)
        };
        let added = band
            .layers
            .iter()
            .position(|layer| layer.covers)
            .unwrap_or(band.layers.len());
        let (flat, rest): (Vec<&Layer>, Vec<&Layer>) = band.layers[..added]
            .iter()
            .partition(|layer| is_flat(layer));
        let layers = [&rest, &band.layers[added..]].concat();
        Some(Self {
            lift: flat.iter().map(|layer| layer.amplitude).sum(),
            layers,
            ..band
        })
    }

    /// Splits a region at its large concentric circles, so that edges are computed only in thin rings.
    fn split(self, screen: [u32; 2]) -> Vec<Self> {
        let large = |radius: &f64| (LARGE_RADIUS..f64::INFINITY).contains(radius);
        let round = self
            .layers
            .iter()
            .find(|layer| large(&circles(layer)[1]))
            .map(|layer| layer.centre);
        let Some(centre) = self.field.map(|_| [0.0; 2]).or(round) else {
            return vec![self];
        };
        let own = self
            .layers
            .iter()
            .filter(|layer| layer.centre == centre)
            .flat_map(|layer| circles(layer));
        let cuts = own
            .chain(self.field)
            .filter(large)
            .flat_map(|radius| [radius - 1.0, (radius + 1.0) / apothem()]);
        let ends = [0.0, 2.0 * f64::from(screen[0] + screen[1])];
        let cuts = cuts
            .chain(ends)
            .sorted_by(f64::total_cmp)
            .dedup()
            .collect_vec();
        cuts.windows(2)
            .filter_map(|pair| self.band(centre, pair[0], pair[1]))
            .collect()
    }

    /// Each layer's kind, as shaders/frame.wgsl numbers them, and its parameters.
    pub fn encoded(&self) -> ([u32; MOST_LAYERS], [LayerUniform; MOST_LAYERS]) {
        let (mut kinds, mut uniforms, mut grids) =
            ([0; MOST_LAYERS], [LayerUniform::zeroed(); MOST_LAYERS], 0);
        for (layer, (kind, uniform)) in self.layers.iter().zip(kinds.iter_mut().zip(&mut uniforms))
        {
            let (carrier, numbers) = match &layer.carrier {
                Carrier::Uniform => (1, [0.0; 4]),
                Carrier::Grating {
                    frequency,
                    phase,
                    square,
                } => (2 + u32::from(*square), [*frequency, *phase, 0.0, 0.0]),
                Carrier::Bessel { frequency } => (4, [*frequency, 0.0, 0.0, 0.0]),
                Carrier::Grid { grid, element } => {
                    grids = (grids + 1).min(MOST_GRIDS as u32);
                    let [columns, rows] = grid.size.map(f64::from);
                    (
                        4 + grids,
                        [
                            element[0].recip(),
                            element[1].recip(),
                            columns / 2.0,
                            rows / 2.0,
                        ],
                    )
                }
            };
            let (aperture, edges) = match layer.aperture {
                _ if self.lies_within(layer) => (0, [0.0; 2]),
                Aperture::Open => (0, [0.0; 2]),
                Aperture::Disc(radius) => (1, [radius, 0.0]),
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
    if scene.field.is_some()
        && !groups
            .iter()
            .any(|(bounds, _)| bounds.overlap(visible) == visible)
    {
        regions.extend(Region::whole(Vec::new(), visible, scene.field).split(screen));
    }
    for (bounds, members) in groups {
        let layers = members
            .iter()
            .map(|&index| &scene.layers[index])
            .collect_vec();
        let region = |layers, bounds: Bounds| {
            let bounds = bounds.overlap(visible);
            let farthest = [0, 1].map(|axis| {
                let half = f64::from(screen[axis]) / 2.0;
                (half - f64::from(bounds.low[axis])).max(f64::from(bounds.high[axis]) - half)
            });
            Region::whole(
                layers,
                bounds,
                scene
                    .field
                    .filter(|&radius| farthest[0].hypot(farthest[1]) > radius),
            )
            .split(screen)
        };
        let is_banded = |layer: &Layer| {
            layer.centre == [0.0; 2] && (LARGE_RADIUS..f64::INFINITY).contains(&circles(layer)[1])
        };
        let (small, large): (Vec<&Layer>, Vec<&Layer>) = layers.iter().partition(|layer| {
            5 * layer.bounds(screen).area() < bounds.area() && !is_banded(layer)
        });
        match small
            .iter()
            .map(|layer| layer.bounds(screen))
            .reduce(Bounds::union)
        {
            Some(detail) if 2 * detail.area() < bounds.area() => {
                regions.extend(
                    region(large, bounds)
                        .into_iter()
                        .chain(region(layers, detail)),
                );
            }
            _ => regions.extend(region(layers, bounds)),
        }
    }
    let plates = scene
        .plates
        .iter()
        .filter(|plate| !plate.grid().is_some_and(Grid::is_empty));
    regions.extend(plates.map(|plate| Region::whole(vec![plate], plate.bounds(screen), None)));
    regions.retain(|region| region.bounds.area() > 0);
    regions
}
