//! Draws a scene into a texture.

use super::regions::{LayerUniform, Region, SIDES, regions};
use super::{Gpu, extent, grids::Grids, inverse, pipelines::Pipelines};
use crate::record::calibration::Calibration;
use crate::stimulus::{Bounds, MOST_GRIDS, MOST_LAYERS, Scene};
use bytemuck::{Pod, Zeroable};
use wgpu::{TextureFormat, TextureUsages};

const BLUE_NOISE: &[u8] = include_bytes!("../../../assets/blue-noise.u16");
const TILE: u32 = 128;
/// Regions drawn in one submission, and the bytes between their uniforms.
const BATCH: usize = 128;
const STRIDE: usize = size_of::<RegionUniform>().next_multiple_of(256);

/// `Region` of shaders/frame.wgsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct RegionUniform {
    half_screen: [f32; 2],
    dither: [u32; 2],
    ring: [f32; 4],
    background: f32,
    field: f32,
    black: f32,
    inverse_range: f32,
    layers: [LayerUniform; MOST_LAYERS],
}

/// The dither's shift on a frame, from the R2 sequence, whose successive points lie far apart.
fn dither_shift(count: u32) -> [u32; 2] {
    [0xC13F_A9A9u32, 0x91E1_0DA5].map(|step| count.wrapping_mul(step) >> 25)
}

pub struct Renderer {
    pub gpu: Gpu,
    pub(super) pipelines: Pipelines,
    pub(super) calibration: Calibration,
    uniforms: wgpu::Buffer,
    shared: wgpu::BindGroup,
    no_grid: wgpu::TextureView,
    grids: Grids,
    /// One period of the dithered background, a tile wider than the screen. Frames are tiled from it.
    strip: Option<(f64, wgpu::Texture)>,
}

impl Renderer {
    pub fn new(gpu: &Gpu, format: TextureFormat, calibration: &Calibration) -> Self {
        let uniforms = gpu.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: (BATCH * STRIDE) as u64,
            usage: wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        let pipelines = Pipelines::new(gpu, format, size_of::<RegionUniform>() as u64);
        Self {
            shared: Self::bind(gpu, &pipelines, &uniforms, calibration),
            no_grid: gpu.table([1, 1], TextureFormat::R32Float, &[0.0]),
            gpu: gpu.clone(),
            calibration: calibration.clone(),
            pipelines,
            uniforms,
            grids: Grids::default(),
            strip: None,
        }
    }

    fn bind(
        gpu: &Gpu,
        pipelines: &Pipelines,
        uniforms: &wgpu::Buffer,
        calibration: &Calibration,
    ) -> wgpu::BindGroup {
        let ranks = BLUE_NOISE
            .as_chunks()
            .0
            .iter()
            .map(|&rank| f32::from(u16::from_le_bytes(rank)));
        let thresholds: Vec<f32> = ranks
            .map(|rank| (rank + 0.5) / (TILE * TILE) as f32)
            .collect();
        let noise = gpu.table([TILE; 2], TextureFormat::R32Float, &thresholds);
        let inverse = gpu.table(
            [inverse::BINS, 1],
            TextureFormat::Rgba32Float,
            inverse::table(calibration).as_flattened(),
        );
        let region = wgpu::BufferBinding {
            buffer: uniforms,
            offset: 0,
            size: wgpu::BufferSize::new(size_of::<RegionUniform>() as u64),
        };
        let entry = |binding, resource| wgpu::BindGroupEntry { binding, resource };
        gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipelines.shared_layout,
            entries: &[
                entry(0, wgpu::BindingResource::Buffer(region)),
                entry(1, wgpu::BindingResource::TextureView(&inverse)),
                entry(2, wgpu::BindingResource::TextureView(&noise)),
            ],
        })
    }

    pub fn set_calibration(&mut self, calibration: &Calibration) {
        self.shared = Self::bind(&self.gpu, &self.pipelines, &self.uniforms, calibration);
        (self.calibration, self.strip) = (calibration.clone(), None);
    }

    /// A texture that can be drawn into and read back.
    pub fn target(&self, size: [u32; 2]) -> wgpu::Texture {
        let usage =
            TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC | TextureUsages::COPY_DST;
        self.gpu.texture(size, self.pipelines.format, usage)
    }

    /// Makes the grids and pipelines of a coming trial. Returns the most elements clipped in any one scene.
    pub fn prepare(&mut self, scenes: &[Scene], screen: [u32; 2]) -> u64 {
        self.grids.sweep();
        let mut clipped = 0;
        for scene in scenes {
            let grids = scene
                .layers
                .iter()
                .chain(&scene.plates)
                .filter_map(|layer| layer.grid());
            clipped = clipped.max(grids.map(|grid| self.grids.get(&self.gpu, grid).1).sum());
            // Drivers finish compiling a pipeline only when it first draws.
            let mut fresh = regions(scene, screen);
            fresh.retain(|region| {
                !self
                    .pipelines
                    .compiled
                    .contains_key(&(region.encoded().0, region.field.is_some()))
            });
            fresh.iter_mut().for_each(|region| {
                region.bounds = Bounds {
                    low: [0; 2],
                    high: [4; 2],
                }
            });
            if !fresh.is_empty() {
                self.shade(
                    self.encoder(),
                    &fresh,
                    scene,
                    &self.target([4; 2]),
                    wgpu::LoadOp::Load,
                );
            }
        }
        self.gpu.queue.submit([]);
        self.gpu.finish();
        clipped
    }

    fn encoder(&self) -> wgpu::CommandEncoder {
        self.gpu.device.create_command_encoder(&Default::default())
    }

    fn strip(&mut self, background: f64, width: u32) -> wgpu::Texture {
        if let Some((_, strip)) = self
            .strip
            .as_ref()
            .filter(|(known, strip)| *known == background && strip.width() == width)
        {
            return strip.clone();
        }
        let (strip, all) = (
            self.target([width, TILE]),
            Bounds {
                low: [0; 2],
                high: [width, TILE],
            },
        );
        let scene = Scene {
            background,
            ..Scene::default()
        };
        self.shade(
            self.encoder(),
            &[Region::whole(Vec::new(), all, None)],
            &scene,
            &strip,
            wgpu::LoadOp::Load,
        );
        self.strip.insert((background, strip)).1.clone()
    }

    pub fn draw(&mut self, scene: &Scene, target: &wgpu::Texture) {
        let (screen, mut encoder) = ([target.width(), target.height()], self.encoder());
        let load = if scene.field.is_some() {
            let darkest = match self.pipelines.format {
                TextureFormat::R32Float => self.calibration.range()[0],
                _ => f64::from(self.calibration.first_code) / self.pipelines.top_code(),
            };
            wgpu::LoadOp::Clear(wgpu::Color {
                r: darkest,
                g: darkest,
                b: darkest,
                a: 1.0,
            })
        } else {
            let (strip, [across, down], mut row) = (
                self.strip(scene.background, screen[0] + TILE),
                dither_shift(scene.dither),
                0,
            );
            while row < screen[1] {
                let from = (row + down) % TILE;
                let rows = (TILE - from).min(screen[1] - row);
                encoder.copy_texture_to_texture(
                    wgpu::TexelCopyTextureInfo {
                        origin: wgpu::Origin3d {
                            x: across,
                            y: from,
                            z: 0,
                        },
                        ..strip.as_image_copy()
                    },
                    wgpu::TexelCopyTextureInfo {
                        origin: wgpu::Origin3d { x: 0, y: row, z: 0 },
                        ..target.as_image_copy()
                    },
                    extent([screen[0], rows]),
                );
                row += rows;
            }
            wgpu::LoadOp::Load
        };
        let regions = regions(scene, screen);
        let (first, rest) = regions.split_at(regions.len().min(BATCH));
        self.shade(encoder, first, scene, target, load);
        rest.chunks(BATCH)
            .for_each(|batch| self.shade(self.encoder(), batch, scene, target, wgpu::LoadOp::Load));
    }

    fn shade(
        &mut self,
        mut encoder: wgpu::CommandEncoder,
        regions: &[Region],
        scene: &Scene,
        target: &wgpu::Texture,
        load: wgpu::LoadOp<wgpu::Color>,
    ) {
        let (view, [black, white]) = (
            target.create_view(&Default::default()),
            self.calibration.range(),
        );
        let ops = wgpu::Operations {
            load,
            store: wgpu::StoreOp::Store,
        };
        let attachment = wgpu::RenderPassColorAttachment {
            view: &view,
            depth_slice: None,
            resolve_target: None,
            ops,
        };
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(attachment)],
            ..Default::default()
        });
        let mut bytes = vec![0; regions.len() * STRIDE];
        for ((region, slot), offset) in regions
            .iter()
            .zip(bytes.chunks_mut(STRIDE))
            .zip((0..).step_by(STRIDE))
        {
            let (kinds, layers) = region.encoded();
            let uniform = RegionUniform {
                half_screen: [target.width(), target.height()].map(|side| side as f32 / 2.0),
                dither: dither_shift(scene.dither),
                ring: region.ring.unwrap_or_default().map(|value| value as f32),
                background: (scene.background + region.lift) as f32,
                field: region.field.unwrap_or(0.0) as f32,
                black: black as f32,
                inverse_range: (white - black).recip() as f32,
                layers,
            };
            slot[..size_of::<RegionUniform>()].copy_from_slice(bytemuck::bytes_of(&uniform));
            pass.set_pipeline(
                &self
                    .pipelines
                    .get(&self.gpu, (kinds, region.field.is_some())),
            );
            pass.set_bind_group(0, &self.shared, &[offset]);
            pass.set_bind_group(1, &self.grids_of(region), &[]);
            let [width, height] = region.bounds.size();
            pass.set_scissor_rect(region.bounds.low[0], region.bounds.low[1], width, height);
            pass.draw(
                0..if region.ring.is_some() {
                    2 * SIDES + 2
                } else {
                    3
                },
                0..1,
            );
        }
        drop(pass);
        self.gpu.queue.write_buffer(&self.uniforms, 0, &bytes);
        self.gpu.queue.submit([encoder.finish()]);
    }

    fn grids_of(&mut self, region: &Region) -> wgpu::BindGroup {
        let mut used = region
            .layers
            .iter()
            .filter_map(|layer| layer.grid())
            .map(|grid| self.grids.get(&self.gpu, grid).0);
        let views: [_; MOST_GRIDS] =
            std::array::from_fn(|_| used.next().unwrap_or_else(|| self.no_grid.clone()));
        let entries: [_; MOST_GRIDS] = std::array::from_fn(|slot| wgpu::BindGroupEntry {
            binding: slot as u32,
            resource: wgpu::BindingResource::TextureView(&views[slot]),
        });
        self.gpu
            .device
            .create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &self.pipelines.grids_layout,
                entries: &entries,
            })
    }
}
