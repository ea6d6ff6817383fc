//! Frames drawn without a window.

use super::{Gpu, Renderer, extent};
use crate::base::diagnostic::{Error, Result};
use crate::record::calibration::Calibration;
use crate::stimulus::Scene;
use wgpu::TextureFormat;

impl Renderer {
    /// A working output stage is some hundreds of times better than this.
    pub const LARGEST_OUTPUT_ERROR: f64 = 2e-4;

    /// The surface format that carries codes of so many bits untouched.
    pub fn format(bits: u32) -> TextureFormat {
        if bits == 10 {
            TextureFormat::Rgb10a2Unorm
        } else {
            TextureFormat::Bgra8Unorm
        }
    }

    pub fn offscreen(gpu: &Gpu, calibration: &Calibration) -> Self {
        Self::new(gpu, Self::format(calibration.bits), calibration)
    }

    fn words(&mut self, scene: &Scene, size: [u32; 2]) -> Result<Vec<u32>> {
        let (target, row) = (
            self.target(size),
            (4 * size[0]).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT),
        );
        self.draw(scene, &target);
        let buffer = self.gpu.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: u64::from(row) * u64::from(size[1]),
            usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(row),
            ..Default::default()
        };
        encoder.copy_texture_to_buffer(
            target.as_image_copy(),
            wgpu::TexelCopyBufferInfo {
                buffer: &buffer,
                layout,
            },
            extent(size),
        );
        self.gpu.queue.submit([encoder.finish()]);
        buffer.map_async(wgpu::MapMode::Read, .., drop);
        self.gpu.finish();
        let failed = |error| {
            Error::failure(
                format!("the frame could not be read back: {error}"),
                "update the graphics driver",
            )
        };
        let bytes = buffer.get_mapped_range(..).map_err(failed)?;
        let rows = bytes
            .chunks(row as usize)
            .flat_map(|row| &row.as_chunks().0[..size[0] as usize]);
        Ok(rows.map(|&word| u32::from_le_bytes(word)).collect())
    }

    /// The red, green and blue codes that a window of this size would be sent, row by row from the top.
    pub fn codes(&mut self, scene: &Scene, size: [u32; 2]) -> Result<Vec<[u16; 3]>> {
        let (shifts, mask) = if self.pipelines.format == TextureFormat::Rgb10a2Unorm {
            ([0, 10, 20], 1023)
        } else {
            ([16, 8, 0], 255)
        };
        Ok(self
            .words(scene, size)?
            .into_iter()
            .map(|word| shifts.map(|shift| (word >> shift & mask) as u16))
            .collect())
    }

    /// A scene's luminances, before the output stage.
    pub fn luminances(gpu: &Gpu, calibration: &Calibration, scene: &Scene) -> Result<Vec<f32>> {
        let words = Self::new(gpu, TextureFormat::R32Float, calibration)
            .words(scene, calibration.geometry.resolution)?;
        Ok(words.into_iter().map(f32::from_bits).collect())
    }

    /// Tests the output stage on this GPU: the worst error in the mean of some dithered greys, as a share of the range.
    pub fn output_error(&mut self) -> Result<f64> {
        let ([black, white], mut worst) = (self.calibration.range(), 0f64);
        for share in [0.013, 0.5, 0.871] {
            let scene = Scene {
                background: black + share * (white - black),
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
            worst = worst.max((mean - scene.background).abs() / (white - black));
        }
        Ok(worst)
    }
}
