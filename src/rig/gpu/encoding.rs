//! Regions as the shader reads them. A test compares these layouts with those of shaders/frame.wgsl.

use super::regions::Region;
use super::shader::{self, MOST_LAYERS};
use crate::base::interval::Interval;
use crate::stimulus::aperture::Aperture;
use crate::stimulus::scene::{Carrier, Layer, Scene, Tiling};
use bytemuck::{Pod, Zeroable};
use glam::{DVec2, UVec2};

const SLOTS: usize = MOST_LAYERS as usize;

/// A struct's name in WGSL, its size, and each member's name and offset.
pub type Layout = (&'static str, usize, Vec<(&'static str, usize)>);

macro_rules! uniforms {
    ($($name:ident as $wgsl:literal { $($member:ident: $type:ty,)* })*) => {
        $(
            #[repr(C)]
            #[derive(Clone, Copy, Pod, Zeroable)]
            pub struct $name {
                $($member: $type,)*
            }
        )*

        pub fn layouts() -> Vec<Layout> {
            vec![$((
                $wgsl,
                size_of::<$name>(),
                vec![$((stringify!($member), std::mem::offset_of!($name, $member)),)*],
            ),)*]
        }
    };
}

uniforms! {
    LayerUniform as "Layer" {
        centre: [f32; 2],
        turn: [f32; 2],
        carrier: [f32; 4],
        aperture: [f32; 2],
        gaussian: f32,
        amplitude: f32,
        shown: [f32; 4],
        unstretch: [f32; 4],
    }

    RegionUniform as "Region" {
        half_screen: [f32; 2],
        dither: [u32; 2],
        ring: [f32; 4],
        bounds: [u32; 4],
        background: f32,
        field: f32,
        black: f32,
        inverse_range: f32,
        layers: [LayerUniform; SLOTS],
    }
}

/// What a pipeline is specialised to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    pub kinds: [u32; SLOTS],
    pub has_field: bool,
    pub is_summed: bool,
}

/// The dither's shift on a frame, from the R2 sequence, whose successive points lie far apart.
pub fn dither_shift(count: u32) -> UVec2 {
    UVec2::new(0xC13F_A9A9, 0x91E1_0DA5).wrapping_mul(UVec2::splat(count)) >> 25
}

fn single<const N: usize>(values: [f64; N]) -> [f32; N] {
    values.map(|value| value as f32)
}

impl Region<'_> {
    pub fn key(&self) -> Key {
        let mut kinds = [0; SLOTS];
        let mut grids = 0;
        for (kind, layer) in kinds.iter_mut().zip(&self.layers) {
            *kind = self.kind(layer, grids);
            grids += u32::from(layer.tiling().is_some());
        }
        Key {
            kinds,
            has_field: self.field.is_some(),
            is_summed: !self.crowd.is_empty(),
        }
    }

    fn kind(&self, layer: &Layer, earlier_grids: u32) -> u32 {
        let carrier = match &layer.carrier {
            Carrier::Uniform => shader::UNIFORM,
            Carrier::Formula { formula, .. } => shader::carrier_of(formula),
            Carrier::Grid(_) => shader::FIRST_GRID + earlier_grids,
        };
        let aperture = match layer.aperture {
            _ if self.lies_within(layer) => 0,
            Aperture::Open => 0,
            Aperture::Disc(_) => shader::DISC,
            Aperture::Ring { .. } => shader::RING,
            Aperture::Rectangle { .. } => shader::RECTANGLE,
        };

        // A formula that can turn always does, so that a change of orientation needs no new pipeline.
        let can_turn =
            matches!(layer.carrier, Carrier::Formula { formula, .. } if !formula.is_round);
        let flags = [
            (layer.sigma.is_some(), shader::GAUSSIAN),
            (layer.covers, shader::COVERS),
            (can_turn || layer.angle != 0.0, shader::TURNED),
            (layer.stretch.is_some(), shader::STRETCHED),
            (
                layer.tiling().is_some_and(|tiling| tiling.upright),
                shader::UPRIGHT,
            ),
        ];
        let flags: u32 = flags
            .iter()
            .filter(|(is_set, _)| *is_set)
            .map(|(_, flag)| flag)
            .sum();
        carrier | aperture | flags
    }

    pub fn uniform(&self, scene: &Scene, screen: UVec2, reach: Interval) -> RegionUniform {
        let mut layers = [LayerUniform::zeroed(); SLOTS];
        for (uniform, layer) in layers.iter_mut().zip(&self.layers) {
            *uniform = layer_uniform(layer);
        }

        let ring = self
            .ring
            .map(|ring| [ring.centre.x, ring.centre.y, ring.inner, ring.outer]);
        let (low, high) = (self.bounds.low, self.bounds.high);
        RegionUniform {
            half_screen: single((screen.as_dvec2() / 2.0).into()),
            dither: dither_shift(scene.dither).into(),
            ring: single(ring.unwrap_or_default()),
            bounds: [low.x, low.y, high.x, high.y],
            background: (scene.background.luminance + self.lift) as f32,
            field: self.field.unwrap_or(0.0) as f32,
            black: reach.low as f32,
            inverse_range: reach.width().recip() as f32,
            layers,
        }
    }
}

fn layer_uniform(layer: &Layer) -> LayerUniform {
    let carrier = match &layer.carrier {
        Carrier::Uniform => [0.0; 4],
        Carrier::Formula { numbers, .. } => *numbers,
        Carrier::Grid(tiling) => joined(tiling.element.recip(), tiling.grid.size.as_dvec2() / 2.0),
    };
    let aperture = match layer.aperture {
        Aperture::Open => [0.0; 2],
        Aperture::Disc(radius) => [radius, 0.0],
        Aperture::Ring { inner, outer } => [outer, inner],
        Aperture::Rectangle { width, height } => [width / 2.0, height / 2.0],
    };

    LayerUniform {
        centre: single(layer.centre.into()),
        turn: single([layer.angle.cos(), layer.angle.sin()]),
        carrier: single(carrier),
        aperture: single(aperture),
        gaussian: layer.sigma.map_or(0.0, |sigma| -0.5 / (sigma * sigma)) as f32,
        amplitude: layer.amplitude.luminance as f32,
        shown: single(layer.tiling().map(shown_cells).unwrap_or_default()),
        unstretch: single(
            layer
                .stretch
                .map(|stretch| stretch.inverse().to_cols_array())
                .unwrap_or_default(),
        ),
    }
}

fn shown_cells(tiling: &Tiling) -> [f64; 4] {
    let middle = tiling.grid.size.as_dvec2() / 2.0;
    let half = tiling.size / tiling.element / 2.0;
    joined(middle - half, middle + half)
}

fn joined(first: DVec2, second: DVec2) -> [f64; 4] {
    [first.x, first.y, second.x, second.y]
}
