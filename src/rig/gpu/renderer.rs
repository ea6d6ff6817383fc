//! Draws a scene into a texture.

use super::device::{Gpu, extent};
use super::encoding::{RegionUniform, dither_shift};
use super::grids::Grids;
use super::inverse;
use super::pipelines::Pipelines;
use super::regions::{Region, regions};
use super::shader::{MOST_GRIDS, SIDES, WORKGROUP};
use crate::base::geometry::Bounds;
use crate::base::light::Light;
use crate::record::calibration::Calibration;
use crate::stimulus::scene::Scene;
use glam::UVec2;
use wgpu::{BindingResource, LoadOp, Texture, TextureFormat, TextureUsages, TextureView};

const BLUE_NOISE: &[u8] = include_bytes!("../../../assets/blue-noise.u16");
const TILE: u32 = 128;
/// Regions in one submission, and the bytes between their uniforms.
const BATCH: usize = 128;
const STRIDE: usize = size_of::<RegionUniform>().next_multiple_of(256);

/// One period of the dithered background, a tile wider than the screen. Frames are tiled from it.
struct Strip {
    background: Light,
    texture: Texture,
}

/// The luminances of crowded regions.
#[derive(Clone)]
struct Sum {
    screen: UVec2,
    for_adding: wgpu::BindGroup,
    for_reading: wgpu::BindGroup,
}

pub struct Renderer {
    pub gpu: Gpu,
    pub(super) pipelines: Pipelines,
    pub(super) calibration: Calibration,
    uniforms: wgpu::Buffer,
    shared: wgpu::BindGroup,
    no_grid: TextureView,
    no_grids: wgpu::BindGroup,
    grids: Grids,
    strip: Option<Strip>,
    sum: Option<Sum>,
}

fn bind_shared(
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
    let noise = gpu.table(UVec2::splat(TILE), TextureFormat::R32Float, &thresholds);

    let bins = inverse::table(calibration);
    let inverse = gpu.table(
        UVec2::new(inverse::BINS, 1),
        TextureFormat::Rgba32Float,
        bins.as_flattened(),
    );
    let region = wgpu::BufferBinding {
        buffer: uniforms,
        offset: 0,
        size: wgpu::BufferSize::new(size_of::<RegionUniform>() as u64),
    };
    let resources = [
        BindingResource::Buffer(region),
        BindingResource::TextureView(&inverse),
        BindingResource::TextureView(&noise),
    ];
    gpu.bind(&pipelines.shared_layout, resources)
}

fn bind_grids(
    gpu: &Gpu,
    pipelines: &Pipelines,
    views: &[TextureView],
    filler: &TextureView,
) -> wgpu::BindGroup {
    let slots = views
        .iter()
        .chain(std::iter::repeat(filler))
        .take(MOST_GRIDS as usize);
    gpu.bind(
        &pipelines.grids_layout,
        slots.map(BindingResource::TextureView),
    )
}

fn size_of_texture(texture: &Texture) -> UVec2 {
    UVec2::new(texture.width(), texture.height())
}

impl Renderer {
    pub fn new(gpu: &Gpu, format: TextureFormat, calibration: &Calibration) -> Self {
        let uniforms = gpu.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: (BATCH * STRIDE) as u64,
            usage: wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        let pipelines = Pipelines::new(gpu, format);
        let no_grid = gpu.table(UVec2::ONE, TextureFormat::R32Float, &[0.0]);
        Self {
            gpu: gpu.clone(),
            calibration: calibration.clone(),
            shared: bind_shared(gpu, &pipelines, &uniforms, calibration),
            no_grids: bind_grids(gpu, &pipelines, &[], &no_grid),
            no_grid,
            pipelines,
            uniforms,
            grids: Grids::default(),
            strip: None,
            sum: None,
        }
    }

    pub fn set_calibration(&mut self, calibration: &Calibration) {
        self.shared = bind_shared(&self.gpu, &self.pipelines, &self.uniforms, calibration);
        self.calibration = calibration.clone();
        self.strip = None;
    }

    /// A texture that can be drawn into and read back.
    pub fn target(&self, size: impl Into<UVec2>) -> Texture {
        let usage =
            TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC | TextureUsages::COPY_DST;
        self.gpu.texture(size.into(), self.pipelines.format, usage)
    }

    /// Makes the grids and pipelines of a coming trial.
    pub fn prepare(&mut self, scenes: &[Scene], screen: UVec2) {
        self.grids.begin_trial();
        for scene in scenes {
            for layer in scene.layers.iter().chain(&scene.plates) {
                if let Some(tiling) = layer.tiling() {
                    self.grids.get(&self.gpu, &tiling.grid);
                }
            }

            // Drivers finish compiling a pipeline only when it first draws.
            let mut fresh = regions(scene, screen);
            self.sum_crowds(&fresh, scene, screen);
            fresh.retain(|region| !self.pipelines.can_draw(&region.key()));
            let corner = Bounds::whole(UVec2::splat(4));
            for region in &mut fresh {
                region.bounds = corner;
            }
            for batch in fresh.chunks(BATCH) {
                self.shade(
                    self.gpu.encoder(),
                    batch,
                    scene,
                    &self.target(corner.size()),
                    LoadOp::Load,
                );
            }
        }
        self.gpu.queue.submit([]);
        self.gpu.finish();
    }

    /// The elements of noise that are clipped in the scene that was just drawn.
    pub fn clipped(&mut self, scene: &Scene) -> u64 {
        let tilings = scene.layers.iter().filter_map(|layer| layer.tiling());
        tilings
            .map(|tiling| self.grids.get(&self.gpu, &tiling.grid).clipped)
            .sum()
    }

    pub fn draw(&mut self, scene: &Scene, target: &Texture) {
        self.grids.begin_frame();
        let screen = size_of_texture(target);
        let regions = regions(scene, screen);
        self.sum_crowds(&regions, scene, screen);

        let mut encoder = self.gpu.encoder();
        let mut load = LoadOp::Load;
        if scene.field.is_some() {
            load = LoadOp::Clear(self.darkest());
        } else {
            self.copy_background(&mut encoder, scene, target);
        }

        let (first, rest) = regions.split_at(regions.len().min(BATCH));
        self.shade(encoder, first, scene, target, load);
        for batch in rest.chunks(BATCH) {
            self.shade(self.gpu.encoder(), batch, scene, target, LoadOp::Load);
        }
    }

    fn darkest(&self) -> wgpu::Color {
        let level = match self.pipelines.format {
            TextureFormat::R32Float => self.calibration.range()[0],
            _ => {
                f64::from(self.calibration.first_code)
                    / f64::from(self.pipelines.output().top_code())
            }
        };
        wgpu::Color {
            r: level,
            g: level,
            b: level,
            a: 1.0,
        }
    }

    fn strip(&mut self, background: Light, width: u32) -> Texture {
        if let Some(strip) = &self.strip
            && strip.background == background
            && strip.texture.width() == width
        {
            return strip.texture.clone();
        }

        let all = Bounds::whole(UVec2::new(width, TILE));
        let texture = self.target(all.size());
        let scene = Scene {
            background,
            ..Scene::default()
        };
        self.shade(
            self.gpu.encoder(),
            &[Region::whole(Vec::new(), all)],
            &scene,
            &texture,
            LoadOp::Load,
        );
        self.strip = Some(Strip {
            background,
            texture: texture.clone(),
        });
        texture
    }

    fn copy_background(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        scene: &Scene,
        target: &Texture,
    ) {
        let screen = size_of_texture(target);
        let strip = self.strip(scene.background, screen.x + TILE);
        let shift = dither_shift(scene.dither);
        let at = |texture, x, y| wgpu::TexelCopyTextureInfo {
            origin: wgpu::Origin3d { x, y, z: 0 },
            ..Texture::as_image_copy(texture)
        };

        let mut row = 0;
        while row < screen.y {
            let from = (row + shift.y) % TILE;
            let rows = (TILE - from).min(screen.y - row);
            encoder.copy_texture_to_texture(
                at(&strip, shift.x, from),
                at(target, 0, row),
                extent(screen.with_y(rows)),
            );
            row += rows;
        }
    }

    fn sum(&mut self, screen: UVec2) -> Sum {
        if let Some(sum) = self.sum.as_ref().filter(|sum| sum.screen == screen) {
            return sum.clone();
        }

        let texture = self.gpu.texture(
            screen,
            TextureFormat::R32Float,
            TextureUsages::STORAGE_BINDING,
        );
        let view = texture.create_view(&Default::default());
        let sum = Sum {
            screen,
            for_adding: self.gpu.bind(
                &self.pipelines.sum_layout,
                [BindingResource::TextureView(&view)],
            ),
            for_reading: bind_grids(&self.gpu, &self.pipelines, &[view], &self.no_grid),
        };
        self.sum.insert(sum).clone()
    }

    fn sum_crowds(&mut self, regions: &[Region], scene: &Scene, screen: UVec2) {
        let mut steps = Vec::new();
        for region in regions.iter().filter(|region| !region.crowd.is_empty()) {
            steps.push(Region::whole(Vec::new(), region.bounds));
            for &layer in &region.crowd {
                steps.push(Region::whole(
                    vec![layer],
                    layer.bounds(screen).overlap(region.bounds),
                ));
            }
        }

        for batch in steps.chunks(BATCH) {
            let mut encoder = self.gpu.encoder();
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_bind_group(2, &self.sum(screen).for_adding, &[]);
            for (step, offset) in batch.iter().zip((0..).step_by(STRIDE)) {
                let groups = (step.bounds.size() + WORKGROUP - 1) / WORKGROUP;
                pass.set_pipeline(&self.pipelines.summing(step.key()));
                pass.set_bind_group(0, &self.shared, &[offset]);
                pass.set_bind_group(1, &self.grids_of(step), &[]);
                pass.dispatch_workgroups(groups.x, groups.y, 1);
            }
            drop(pass);
            self.submit(encoder, batch, scene, screen);
        }
    }

    fn shade(
        &mut self,
        mut encoder: wgpu::CommandEncoder,
        regions: &[Region],
        scene: &Scene,
        target: &Texture,
        load: LoadOp<wgpu::Color>,
    ) {
        let attachment = wgpu::RenderPassColorAttachment {
            view: &target.create_view(&Default::default()),
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations {
                load,
                store: wgpu::StoreOp::Store,
            },
        };
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(attachment)],
            ..Default::default()
        });

        for (region, offset) in regions.iter().zip((0..).step_by(STRIDE)) {
            let (corner, size) = (region.bounds.low, region.bounds.size());
            let vertices = if region.ring.is_some() {
                2 * SIDES + 2
            } else {
                3
            };
            pass.set_pipeline(&self.pipelines.drawing(region.key()));
            pass.set_bind_group(0, &self.shared, &[offset]);
            pass.set_bind_group(1, &self.grids_of(region), &[]);
            pass.set_scissor_rect(corner.x, corner.y, size.x, size.y);
            pass.draw(0..vertices, 0..1);
        }
        drop(pass);
        self.submit(encoder, regions, scene, size_of_texture(target));
    }

    fn submit(
        &self,
        encoder: wgpu::CommandEncoder,
        regions: &[Region],
        scene: &Scene,
        screen: UVec2,
    ) {
        let mut bytes = vec![0; regions.len() * STRIDE];
        for (region, slot) in regions.iter().zip(bytes.chunks_mut(STRIDE)) {
            let uniform = region.uniform(scene, screen, self.calibration.range().into());
            slot[..size_of::<RegionUniform>()].copy_from_slice(bytemuck::bytes_of(&uniform));
        }
        self.gpu.queue.write_buffer(&self.uniforms, 0, &bytes);
        self.gpu.queue.submit([encoder.finish()]);
    }

    fn grids_of(&mut self, region: &Region) -> wgpu::BindGroup {
        if let Some(sum) = &self.sum
            && !region.crowd.is_empty()
        {
            return sum.for_reading.clone();
        }

        let tilings = region.layers.iter().filter_map(|layer| layer.tiling());
        let views: Vec<TextureView> = tilings
            .map(|tiling| self.grids.get(&self.gpu, &tiling.grid).view)
            .collect();
        if views.is_empty() {
            return self.no_grids.clone();
        }
        bind_grids(&self.gpu, &self.pipelines, &views, &self.no_grid)
    }
}
