//! Frames drawn without a window.

use super::device::{Gpu, extent};
use super::renderer::Renderer;
use crate::base::diagnostic::{Error, Result};
use crate::base::interval::Interval;
use crate::base::light::{Light, Output};
use crate::record::calibration::Calibration;
use crate::stimulus::scene::Scene;
use glam::UVec2;
use wgpu::TextureFormat;

impl Renderer {
    /// A working output stage is some hundreds of times better than this.
    pub const LARGEST_OUTPUT_ERROR: f64 = 2e-4;

    /// The surface format that carries codes of so many bits untouched.
    pub fn format(bits: u32) -> TextureFormat {
        match Output::of_bits(bits) {
            Output::EightBit => TextureFormat::Bgra8Unorm,
            Output::TenBit => TextureFormat::Rgb10a2Unorm,
        }
    }

    pub fn offscreen(gpu: &Gpu, calibration: &Calibration) -> Self {
        Self::new(gpu, Self::format(calibration.bits), calibration)
    }

    /// One that gives luminances, before the output stage.
    pub fn of_luminances(gpu: &Gpu, calibration: &Calibration) -> Self {
        Self::new(gpu, TextureFormat::R32Float, calibration)
    }

    fn words(&mut self, scene: &Scene, size: UVec2) -> Result<Vec<u32>> {
        let target = self.target(size);
        self.draw(scene, &target);

        let row = (4 * size.x).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let buffer = self.gpu.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: u64::from(row) * u64::from(size.y),
            usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(row),
            ..Default::default()
        };
        let mut encoder = self.gpu.encoder();
        encoder.copy_texture_to_buffer(
            target.as_image_copy(),
            wgpu::TexelCopyBufferInfo {
                buffer: &buffer,
                layout,
            },
            extent(size),
        );
        self.gpu.queue.submit([encoder.finish()]);

        buffer.map_async(wgpu::MapMode::Read, .., |_| {});
        self.gpu.finish();
        let bytes = buffer.get_mapped_range(..).map_err(|error| {
            Error::failure(
                format!("the frame could not be read back: {error}"),
                "update the graphics driver",
            )
        })?;
        let words = bytes
            .chunks(row as usize)
            .flat_map(|row| &row.as_chunks().0[..size.x as usize]);
        Ok(words.map(|&word| u32::from_le_bytes(word)).collect())
    }

    /// The red, green and blue codes that a window of this size would be sent, row by row from the top.
    pub fn codes(&mut self, scene: &Scene, size: impl Into<UVec2>) -> Result<Vec<[u16; 3]>> {
        let output = self.pipelines.output();
        let shifts = match output {
            Output::EightBit => [16, 8, 0],
            Output::TenBit => [0, 10, 20],
        };
        let codes = |word: u32| shifts.map(|shift| (word >> shift & output.top_code()) as u16);
        Ok(self
            .words(scene, size.into())?
            .into_iter()
            .map(codes)
            .collect())
    }

    /// For a renderer [`Self::of_luminances`].
    pub fn luminances(&mut self, scene: &Scene) -> Result<Vec<f32>> {
        let words = self.words(scene, self.calibration.geometry.resolution.into())?;
        Ok(words.into_iter().map(f32::from_bits).collect())
    }

    /// Tests the output stage on this GPU: the worst error in the mean of some dithered greys, as a
    /// share of the range.
    pub fn output_error(&mut self) -> Result<f64> {
        let reach = Interval::from(self.calibration.range());
        let mut worst: f64 = 0.0;
        for share in [0.013, 0.5, 0.871] {
            let asked = reach.low + share * reach.width();
            let scene = Scene {
                background: Light::grey(asked),
                ..Scene::default()
            };
            let codes = self.codes(&scene, [128; 2])?;

            let light = |&code: &u16| {
                let index = u32::from(code).wrapping_sub(self.calibration.first_code);
                self.calibration
                    .luminance
                    .get(index as usize)
                    .copied()
                    .unwrap_or(f64::INFINITY)
            };
            let mean =
                codes.as_flattened().iter().map(light).sum::<f64>() / (3 * codes.len()) as f64;
            worst = worst.max((mean - asked).abs() / reach.width());
        }
        Ok(worst)
    }
}
