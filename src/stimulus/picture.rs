//! PNG images, as grey.

use super::grid::Grid;
use crate::base::interval::Interval;
use crate::base::statistics::extremes;
use crate::record::calibration::srgb_to_linear;
use glam::UVec2;
use image::codecs::png::PngDecoder;
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder};
use moxcms::ColorProfile;
use std::error::Error;
use std::io::Cursor;

/// Each of red, green and blue's share of luminance, in sRGB.
const SRGB_SHARES: [f32; 3] = [0.2126, 0.7152, 0.0722];
/// What PNG has an sRGB file state.
const SRGB_GAMMA: f64 = 0.45455;
const SRGB_CODE_POINTS: (u8, u8) = (1, 13);

#[derive(Clone, Copy, Debug)]
pub struct Pixel {
    /// From 0 to 1, as it is stored and as light.
    pub stored: f32,
    pub light: f32,
    pub opacity: f32,
}

#[derive(Debug)]
pub struct Picture {
    pub size: UVec2,
    pub pixels: Vec<Pixel>,
    /// Over the pixels that show.
    pub stored_range: Interval,
    pub light_range: Interval,
    /// Whether its file's metadata turned it, and whether they gave it another curve than sRGB's.
    pub is_turned: bool,
    pub has_own_curve: bool,
}

type Curve = Box<dyn Fn(f64) -> f64>;

/// How a file's values turn into light.
struct Encoding {
    curves: [Curve; 3],
    shares: [f32; 3],
}

impl Encoding {
    fn with_curve(curve: impl Fn(f64) -> f64 + Copy + 'static) -> Self {
        Self {
            curves: [Box::new(curve), Box::new(curve), Box::new(curve)],
            shares: SRGB_SHARES,
        }
    }

    /// In the order of precedence that PNG gives its chunks.
    fn stated(bytes: &[u8]) -> Result<Option<Self>, Box<dyn Error>> {
        let reader = png::Decoder::new(Cursor::new(bytes)).read_info()?;
        let info = reader.info();
        if let Some(points) = info.coding_independent_code_points {
            if (points.color_primaries, points.transfer_function) != SRGB_CODE_POINTS {
                return Err("its cICP chunk names another colour space than sRGB".into());
            }
            return Ok(None);
        }
        if let Some(profile) = &info.icc_profile {
            return Self::of_profile(&ColorProfile::new_from_slice(profile)?).map(Some);
        }

        let gamma = info.gamma().map(|gamma| f64::from(gamma.into_value()));
        let own = gamma.filter(|gamma| (gamma - SRGB_GAMMA).abs() > 1e-3);
        Ok(own.map(|gamma| Self::with_curve(move |value| value.powf(gamma.recip()))))
    }

    fn of_profile(profile: &ColorProfile) -> Result<Self, Box<dyn Error>> {
        let curve = |own: &Option<moxcms::ToneReprCurve>| -> Result<Curve, Box<dyn Error>> {
            let curve = own.as_ref().or(profile.gray_trc.as_ref());
            let evaluator = curve
                .ok_or("its colour profile has no tone curves")?
                .make_linear_evaluator()?;
            Ok(Box::new(move |value| {
                evaluator
                    .evaluate_value(value as f32)
                    .clamp(0.0, 1.0)
                    .into()
            }))
        };
        let curves = [
            curve(&profile.red_trc)?,
            curve(&profile.green_trc)?,
            curve(&profile.blue_trc)?,
        ];

        // A profile's primaries are adapted to D50. This row of Bradford's matrix gives Y under D65 again.
        let primaries = [
            profile.red_colorant,
            profile.green_colorant,
            profile.blue_colorant,
        ];
        let shares = primaries
            .map(|xyz| (-0.0282895 * xyz.x + 1.0099416 * xyz.y + 0.0210077 * xyz.z) as f32);
        let total: f32 = shares.iter().sum();
        let shares = if total > 0.5 {
            shares.map(|share| share / total)
        } else {
            SRGB_SHARES
        };
        Ok(Self { curves, shares })
    }

    fn is_srgb(&self) -> bool {
        let is_near = |value: f64| (self.curves[1](value) - srgb_to_linear(value)).abs() < 1e-3;
        [0.1, 0.25, 0.5, 0.75].into_iter().all(is_near)
            && (self.shares[0] - SRGB_SHARES[0]).abs() < 2e-3
    }
}

impl Picture {
    /// With `use_metadata`, the file's orientation and transfer curve are honoured.
    pub fn decode(bytes: &[u8], use_metadata: bool) -> Result<Self, Box<dyn Error>> {
        let mut decoder = PngDecoder::new(Cursor::new(bytes))?;
        if UVec2::from(decoder.dimensions()).max_element() > Grid::LARGEST {
            return Err(format!("it is over {} pixels along a side", Grid::LARGEST).into());
        }

        let mut orientation = Orientation::NoTransforms;
        let mut own_encoding = None;
        if use_metadata {
            orientation = decoder.orientation()?;
            own_encoding = Encoding::stated(bytes)?.filter(|encoding| !encoding.is_srgb());
        }
        let has_own_curve = own_encoding.is_some();
        let mut image = DynamicImage::from_decoder(decoder)?;
        image.apply_orientation(orientation);

        let size = UVec2::new(image.width(), image.height());
        let pixels = greys(
            image,
            &own_encoding.unwrap_or_else(|| Encoding::with_curve(srgb_to_linear)),
        );
        let range = |value: fn(&Pixel) -> f32| {
            let showing = pixels.iter().filter(|pixel| pixel.opacity > 0.0);
            let [low, high] = extremes(showing.map(|pixel| value(pixel).min(1.0).into()));
            if low <= high {
                Interval::new(low, high)
            } else {
                Interval::SHARE
            }
        };
        Ok(Self {
            size,
            stored_range: range(|pixel| pixel.stored),
            light_range: range(|pixel| pixel.light),
            pixels,
            is_turned: orientation != Orientation::NoTransforms,
            has_own_curve,
        })
    }
}

fn greys(image: DynamicImage, encoding: &Encoding) -> Vec<Pixel> {
    let is_deep = image.color().bytes_per_pixel() > image.color().channel_count();
    let top: u16 = if is_deep { u16::MAX } else { 255 };
    let tables = encoding.curves.each_ref().map(|curve| {
        let light = |code: u16| curve(f64::from(code) / f64::from(top)) as f32;
        (0..=top).map(light).collect::<Vec<f32>>()
    });

    let pixel = |[red, green, blue, alpha]: [u16; 4]| {
        let codes = [red, green, blue];
        let share = |code: u16| f32::from(code) / f32::from(top);
        Pixel {
            stored: (0..3)
                .map(|channel| SRGB_SHARES[channel] * share(codes[channel]))
                .sum(),
            light: (0..3)
                .map(|channel| {
                    encoding.shares[channel] * tables[channel][usize::from(codes[channel])]
                })
                .sum(),
            opacity: share(alpha),
        }
    };
    if is_deep {
        image
            .into_rgba16()
            .pixels()
            .map(|codes| pixel(codes.0))
            .collect()
    } else {
        image
            .into_rgba8()
            .pixels()
            .map(|codes| pixel(codes.0.map(u16::from)))
            .collect()
    }
}
