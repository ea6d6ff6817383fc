//! Cuts a scene into regions, so that each pixel pays only for the layers and edges near it.

use super::shader::{MOST_GRIDS, MOST_LAYERS, SIDES};
use crate::base::geometry::{Area, Bounds};
use crate::base::interval::Interval;
use crate::stimulus::aperture::Aperture;
use crate::stimulus::scene::{Carrier, DRAWN_SIGMAS, Layer, Scene};
use glam::{DVec2, UVec2};
use itertools::Itertools;

/// From this radius, in pixels, a disc's inside is drawn apart from its edge.
const LARGE_RADIUS: f64 = 40.0;
/// How far a pixel reaches from its centre, with a margin for the rounding of a polygon's corners.
const CORNER: f64 = 0.9;

#[derive(Clone)]
pub struct Region<'a> {
    pub layers: Vec<&'a Layer>,
    /// In place of `layers`, when there are too many for one pipeline.
    pub crowd: Vec<&'a Layer>,
    pub bounds: Bounds,
    pub field: Option<f64>,
    /// The part to draw, if not all of the bounds.
    pub ring: Option<Ring>,
    /// What is added to the background by layers that are flat here.
    pub lift: f64,
}

/// The space between two polygons. The radii are those of their corners.
#[derive(Clone, Copy)]
pub struct Ring {
    pub centre: DVec2,
    pub inner: f64,
    pub outer: f64,
}

/// A polygon's least radius, as a share of its greatest.
fn apothem() -> f64 {
    (std::f64::consts::PI / f64::from(SIDES)).cos()
}

impl Ring {
    /// The distances from its centre that its pixels touch.
    fn radii(self) -> Interval {
        Interval::new(self.inner * apothem(), self.outer).widened(CORNER)
    }
}

/// The radii between which a layer can show.
fn radii(layer: &Layer) -> Interval {
    match layer.aperture {
        _ if layer.stretch.is_some() => Interval::new(0.0, f64::INFINITY),
        Aperture::Disc(radius) => Interval::new(0.0, radius),
        Aperture::Ring { inner, outer } => Interval::new(inner, outer),
        _ => Interval::new(
            0.0,
            layer
                .sigma
                .map_or(f64::INFINITY, |sigma| sigma * DRAWN_SIGMAS),
        ),
    }
}

fn is_large(radius: f64) -> bool {
    (LARGE_RADIUS..f64::INFINITY).contains(&radius)
}

impl<'a> Region<'a> {
    pub fn whole(layers: Vec<&'a Layer>, bounds: Bounds) -> Self {
        let mut region = Self {
            layers,
            crowd: Vec::new(),
            bounds,
            field: None,
            ring: None,
            lift: 0.0,
        };
        let grids = region
            .layers
            .iter()
            .filter(|layer| layer.tiling().is_some())
            .count();
        if region.layers.len() > MOST_LAYERS as usize || grids > MOST_GRIDS as usize {
            std::mem::swap(&mut region.layers, &mut region.crowd);
        }
        region
    }

    /// Whether a layer's circular aperture is open all over this region.
    pub fn lies_within(&self, layer: &Layer) -> bool {
        let is_circular = matches!(layer.aperture, Aperture::Disc(_) | Aperture::Ring { .. })
            && layer.stretch.is_none();
        let Some(ring) = self
            .ring
            .filter(|ring| is_circular && ring.centre == layer.centre)
        else {
            return false;
        };
        let (open, own) = (radii(layer), ring.radii());
        (open.low == 0.0 || open.low <= own.low) && own.high <= open.high
    }

    /// The part within a ring, without what cannot show there.
    fn band(&self, ring: Ring) -> Option<Self> {
        let own = ring.radii();
        if self.field.is_some_and(|radius| radius <= own.low) {
            return None;
        }
        let mut band = Self {
            ring: Some(ring),
            ..self.clone()
        };
        band.field.take_if(|radius| own.high <= *radius);
        band.layers
            .retain(|layer| layer.centre != ring.centre || radii(layer).meets(own));
        // Without a field, the background is already there.
        if band.layers.is_empty() && self.field.is_none() {
            return None;
        }

        let mut is_covered = false;
        for layer in std::mem::take(&mut band.layers) {
            is_covered |= layer.covers;
            let is_flat = layer.carrier == Carrier::Uniform
                && layer.sigma.is_none()
                && band.lies_within(layer);
            if is_flat && !is_covered {
                band.lift += layer.amplitude.luminance;
            } else {
                band.layers.push(layer);
            }
        }
        Some(band)
    }

    /// Splits a region at its large concentric circles, so that edges are computed only in thin rings.
    fn split(self, screen: UVec2) -> Vec<Self> {
        let round = self.layers.iter().find(|layer| is_large(radii(layer).high));
        let centre = match (self.field, round) {
            _ if !self.crowd.is_empty() => return vec![self],
            (Some(_), _) => DVec2::ZERO,
            (None, Some(layer)) => layer.centre,
            (None, None) => return vec![self],
        };

        let concentric = self.layers.iter().filter(|layer| layer.centre == centre);
        let circles = concentric
            .flat_map(|layer| <[f64; 2]>::from(radii(layer)))
            .chain(self.field);
        let mut cuts = vec![0.0, 2.0 * f64::from(screen.element_sum())];
        for radius in circles.filter(|&radius| is_large(radius)) {
            cuts.extend([radius - 1.0, (radius + 1.0) / apothem()]);
        }

        let cuts = cuts.into_iter().sorted_by(f64::total_cmp).dedup();
        cuts.tuple_windows()
            .filter_map(|(inner, outer)| {
                self.band(Ring {
                    centre,
                    inner,
                    outer,
                })
            })
            .collect()
    }
}

/// Layers whose boxes touch, in their order.
struct Cluster {
    bounds: Bounds,
    members: Vec<usize>,
}

fn clusters(layers: &[Layer], screen: UVec2) -> Vec<Cluster> {
    let mut clusters: Vec<Cluster> = Vec::new();
    for (index, layer) in layers.iter().enumerate() {
        let mut cluster = Cluster {
            bounds: layer.bounds(screen),
            members: vec![index],
        };
        while let Some(touched) = clusters
            .iter()
            .position(|other| other.bounds.overlap(cluster.bounds).count() > 0)
        {
            let other = clusters.remove(touched);
            cluster.bounds = cluster.bounds.union(other.bounds);
            cluster.members.extend(other.members);
        }
        clusters.push(cluster);
    }

    for cluster in &mut clusters {
        cluster.members.sort_unstable();
    }
    clusters
}

struct Cutter<'a> {
    screen: UVec2,
    field: Option<f64>,
    /// The pixels around the field.
    visible: Bounds,
    regions: Vec<Region<'a>>,
}

impl<'a> Cutter<'a> {
    fn add(&mut self, layers: Vec<&'a Layer>, bounds: Bounds) {
        let bounds = bounds.overlap(self.visible);
        let farthest = bounds
            .centres(self.screen)
            .widened(DVec2::splat(0.5))
            .radius()
            .high;
        let field = self.field.filter(|&radius| farthest > radius);
        self.regions.extend(
            Region {
                field,
                ..Region::whole(layers, bounds)
            }
            .split(self.screen),
        );
    }

    /// Small layers on large ones are drawn only where they lie.
    fn add_cluster(&mut self, layers: Vec<&'a Layer>, bounds: Bounds) {
        let screen = self.screen;
        let is_small = |layer: &&Layer| {
            let is_banded = layer.centre == DVec2::ZERO && is_large(radii(layer).high);
            5 * layer.bounds(screen).count() < bounds.count() && !is_banded
        };
        let (small, large): (Vec<&Layer>, Vec<&Layer>) = layers.iter().copied().partition(is_small);

        // Two crowds at one pixel would share their running sum.
        let are_few = Region::whole(large.clone(), bounds).crowd.is_empty();
        match small
            .iter()
            .map(|layer| layer.bounds(screen))
            .reduce(Bounds::union)
        {
            Some(detail) if 2 * detail.count() < bounds.count() && are_few => {
                self.add(large, bounds);
                self.add(layers, detail);
            }
            _ => self.add(layers, bounds),
        }
    }
}

/// In drawing order. Later regions replace earlier ones; nothing is blended after the output stage.
pub fn regions(scene: &Scene, screen: UVec2) -> Vec<Region<'_>> {
    let field_area = Area::around(
        DVec2::ZERO,
        DVec2::splat(scene.field.unwrap_or(f64::INFINITY)),
    );
    let visible = Bounds::of(field_area, screen);
    let mut cutter = Cutter {
        screen,
        field: scene.field,
        visible,
        regions: Vec::new(),
    };

    let clusters = clusters(&scene.layers, screen);
    let fills_field = |cluster: &Cluster| cluster.bounds.overlap(visible) == visible;
    if scene.field.is_some() && !clusters.iter().any(fills_field) {
        let empty = Region {
            field: scene.field,
            ..Region::whole(Vec::new(), visible)
        };
        cutter.regions.extend(empty.split(screen));
    }
    for Cluster { bounds, members } in clusters {
        cutter.add_cluster(
            members.iter().map(|&index| &scene.layers[index]).collect(),
            bounds,
        );
    }

    let mut regions = cutter.regions;
    for inset in &scene.insets {
        regions.push(Region::whole(
            inset.layers.iter().collect(),
            Bounds::of(inset.area, screen),
        ));
    }
    for plate in &scene.plates {
        regions.push(Region::whole(vec![plate], plate.bounds(screen)));
    }
    regions.retain(|region| region.bounds.count() > 0);
    regions
}
