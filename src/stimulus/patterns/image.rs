//! Pictures from files, as grey, with a stated meaning for their values.

use crate::base::diagnostic::Fault;
use crate::base::geometry::Area;
use crate::base::interval::Interval;
use crate::expr::number::Expr;
use crate::expr::written::{Luminance, Size};
use crate::record::value::Value;
use crate::stimulus::assets::Shared;
use crate::stimulus::grid::{Content, Elements, Grid};
use crate::stimulus::pattern::{Bench, Frame, Grammar, Limits, Nature, Pair, Pattern, Spot};
use crate::stimulus::picture::Picture;
use crate::stimulus::scene::{Carrier, Layer, Tiling};
use glam::UVec2;
use schemars::JsonSchema;
use serde::Deserialize;

/// A PNG image, as grey.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct ImageSpec {
    /// Its file, beside the protocol's.
    file: Value,
    /// What its values mean.
    meaning: Meaning,
    /// Its width; the height follows. `size` sets both.
    width: Option<Size>,
    /// The luminance of the value 0, for `linear` and `srgb`.
    black: Option<Luminance>,
    /// The luminance of the highest value, for `linear` and `srgb`.
    white: Option<Luminance>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Meaning {
    /// Values are linear in contrast: black is -1, mid-grey is the background, white is +1.
    Contrast,
    /// Values are linear in luminance, from `black` to `white`.
    Linear,
    /// Values are encoded as in photographs: as sRGB, unless the file states another curve.
    Srgb,
}

impl ImageSpec {
    /// The contrasts that black and white stand for.
    fn ends(&self, bench: &Bench) -> Result<(Expr, Expr), Fault> {
        let constant = |value: f64| Expr::constant(value, bench.place);
        let contrast = |key: &str, luminance: &Luminance| {
            let ratio = bench
                .number(key, luminance)?
                .scaled(bench.background.luminance.recip());
            Ok::<_, Fault>(ratio.plus(&constant(-1.0)))
        };

        match (self.meaning, &self.black, &self.white) {
            (Meaning::Contrast, None, None) => Ok((constant(-1.0), constant(1.0))),
            (Meaning::Linear | Meaning::Srgb, Some(black), Some(white)) => {
                Ok((contrast("black", black)?, contrast("white", white)?))
            }
            _ => Err(bench.place.at("meaning").fault(
                "`black` and `white` go with the meanings linear and srgb, and only with those",
                "give both luminances, or use \"meaning\": \"contrast\" with neither",
            )),
        }
    }
}

impl Grammar for ImageSpec {
    type Compiled = Image;

    const OWNS_SIZE: bool = true;

    fn compile(&self, bench: &Bench) -> Result<Image, Fault> {
        let ground = bench.scope.ground;
        let place = bench.place.at("file");
        let file = bench.scope.name(&self.file, &place)?;
        let picture = bench
            .assets
            .picture(&file, ground.conventions.picture_metadata);
        let picture = picture.map_err(|fault| fault.at(&place))?;

        let is_encoded = self.meaning == Meaning::Srgb;
        if picture.is_turned || (is_encoded && picture.has_own_curve) {
            ground.note_unlike_format_1("a picture's orientation or transfer curve");
        }

        let size = match (bench.size, &self.width) {
            (Some(size), _) => size.clone(),
            (None, Some(width)) => {
                let width = bench.number("width", width)?;
                Pair {
                    y: width.scaled(f64::from(picture.size.y) / f64::from(picture.size.x)),
                    x: width,
                }
            }
            (None, None) => return Err(bench.missing("width")),
        };
        let (black, white) = self.ends(bench)?;
        Ok(Image {
            picture,
            is_encoded,
            size,
            black,
            white,
        })
    }
}

#[derive(Debug, Hash)]
pub struct Image {
    picture: Shared<Picture>,
    is_encoded: bool,
    size: Pair,
    /// As contrasts.
    black: Expr,
    white: Expr,
}

impl Pattern for Image {
    fn draw(&self, layer: &mut Layer, frame: &Frame) {
        let size = frame.size(&self.size);
        let contrasts = Contrasts {
            picture: self.picture.clone(),
            is_encoded: self.is_encoded,
            black: frame.value(&self.black),
            white: frame.value(&self.white),
        };
        let grid = Grid::new(self.picture.size.min(size.round().as_uvec2()), contrasts);
        layer.carrier = Carrier::Grid(Tiling::spread(grid, size));
    }

    fn range(&self, spot: &Spot, amplitude: Interval) -> Interval {
        let greys = if self.is_encoded {
            self.picture.light_range
        } else {
            self.picture.stored_range
        };
        let contrast = |grey: f64| {
            self.black.range(spot.variables) * (1.0 - grey)
                + self.white.range(spot.variables) * grey
        };
        amplitude
            * contrast(greys.low)
                .hull(contrast(greys.high))
                .hull(Interval::ZERO)
    }

    fn nature(&self) -> Nature {
        Nature::Picture
    }

    fn extent(&self, variables: &[Interval]) -> Option<Area> {
        Some(self.size.centred(variables))
    }

    fn check(&self, limits: &Limits) -> Result<(), Fault> {
        limits.positive("width", &self.size.x)?;
        limits.positive("size", &self.size.y)
    }
}

#[derive(Debug, PartialEq)]
struct Contrasts {
    picture: Shared<Picture>,
    is_encoded: bool,
    black: f64,
    white: f64,
}

impl Content for Contrasts {
    /// A grid smaller than the picture takes the mean light of the pixels that each element covers.
    fn elements(&self, size: UVec2, _: usize) -> Elements {
        let own = self.picture.size;
        let mut sums = vec![0.0; size.element_product() as usize];
        let mut counts = vec![0.0; sums.len()];

        for (y, row) in (0..).zip(self.picture.pixels.chunks(own.x as usize)) {
            for (x, pixel) in (0..).zip(row) {
                let grey = if self.is_encoded {
                    pixel.light
                } else {
                    pixel.stored
                };
                let contrast = self.black + f64::from(grey) * (self.white - self.black);
                let cell = UVec2::new(x, y) * size / own;
                let index = (cell.y * size.x + cell.x) as usize;
                sums[index] += contrast * f64::from(pixel.opacity);
                counts[index] += 1.0;
            }
        }

        let means: Vec<f32> = sums
            .iter()
            .zip(counts)
            .map(|(sum, count)| (sum / count) as f32)
            .collect();
        means.into()
    }
}
