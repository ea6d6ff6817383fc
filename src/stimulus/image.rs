//! PNG images, as grey, with a stated meaning for their values.

use crate::record::calibration::srgb_to_linear;
use std::sync::Arc;

/// What an image's values mean.
#[derive(
    Clone, Copy, Debug, PartialEq, serde::Deserialize, serde::Serialize, schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Meaning {
    /// Values are linear in contrast: black is -1, mid-grey is the background, white is +1.
    Contrast,
    /// Values are linear in luminance, from `black` to `white`.
    Linear,
    /// Values are sRGB-encoded, as in photographs, and decode to luminance from `black` to `white`.
    Srgb,
}

#[derive(Debug)]
pub struct Image {
    pub size: [u32; 2],
    /// Grey from 0 to 1, as stored and after sRGB decoding, then opacity.
    pixels: Vec<[f32; 3]>,
    /// The extremes of the first two, over the pixels that show.
    extremes: [[f64; 2]; 2],
}

impl Image {
    pub fn decode(bytes: &[u8]) -> Result<Self, String> {
        let mut decoder = png::Decoder::new(std::io::Cursor::new(bytes));
        decoder.set_transformations(png::Transformations::EXPAND);
        let mut reader = decoder.read_info().map_err(|error| error.to_string())?;
        let size: [u32; 2] = reader.info().size().into();
        if size[0].max(size[1]) > super::Grid::LARGEST {
            return Err(format!(
                "it is over {} pixels along a side",
                super::Grid::LARGEST
            ));
        }
        let mut bytes = vec![0; reader.output_buffer_size().unwrap_or(0)];
        let frame = reader
            .next_frame(&mut bytes)
            .map_err(|error| error.to_string())?;
        let (channels, width) = (frame.color_type.samples(), frame.bit_depth as usize / 8);
        let full = (1 << (8 * width)) - 1;
        let decoded: Vec<f32> = (0..=full)
            .map(|code| srgb_to_linear(f64::from(code) / f64::from(full)) as f32)
            .collect();
        let pixel = |samples: &[u8]| {
            let code = |channel: usize| {
                samples[channel * width..][..width]
                    .iter()
                    .fold(0, |code, &byte| code << 8 | usize::from(byte))
            };
            let grey = |value: &dyn Fn(usize) -> f32| match channels {
                1 | 2 => value(code(0)),
                _ => 0.2126 * value(code(0)) + 0.7152 * value(code(1)) + 0.0722 * value(code(2)),
            };
            let opacity = if channels % 2 == 0 {
                code(channels - 1) as f32 / full as f32
            } else {
                1.0
            };
            [
                grey(&|code| code as f32 / full as f32),
                grey(&|code| decoded[code]),
                opacity,
            ]
        };
        let pixels: Vec<[f32; 3]> = bytes.chunks_exact(channels * width).map(pixel).collect();
        let showing = |encoding: usize| {
            crate::base::statistics::extremes(
                pixels
                    .iter()
                    .filter(|pixel| pixel[2] > 0.0)
                    .map(|pixel| f64::from(pixel[encoding].min(1.0))),
            )
        };
        Ok(Self {
            size,
            extremes: [showing(0), showing(1)],
            pixels,
        })
    }
}

/// An image whose black and white stand for two contrasts.
#[derive(Clone, Debug)]
pub struct Picture {
    pub image: Arc<Image>,
    pub srgb: bool,
    pub ends: [f64; 2],
}

impl PartialEq for Picture {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.image, &other.image) && (self.srgb, self.ends) == (other.srgb, other.ends)
    }
}

impl Picture {
    fn contrast(&self, grey: f64) -> f64 {
        self.ends[0] + grey * (self.ends[1] - self.ends[0])
    }

    pub(super) fn range(&self) -> [f64; 2] {
        let [darkest, lightest] =
            self.image.extremes[usize::from(self.srgb)].map(|grey| self.contrast(grey));
        crate::base::statistics::extremes([darkest, lightest, 0.0])
    }

    /// A grid smaller than the image takes the mean light of the pixels that each element covers.
    pub(super) fn values(&self, [width, height]: [usize; 2]) -> Vec<f32> {
        let [columns, rows] = self.image.size.map(|side| side as usize);
        let mut sums = vec![(0.0, 0.0); width * height];
        for (at, pixel) in self.image.pixels.iter().enumerate() {
            let (sum, count) =
                &mut sums[at / columns * height / rows * width + at % columns * width / columns];
            *sum += self.contrast(pixel[usize::from(self.srgb)].into()) * f64::from(pixel[2]);
            *count += 1.0;
        }
        sums.iter()
            .map(|(sum, count)| (sum / count) as f32)
            .collect()
    }
}
