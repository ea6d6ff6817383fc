//! The graphics adapter, and textures on it.

use crate::base::diagnostic::{Error, Result};
use glam::UVec2;
use std::fmt::Display;
use wgpu::{TextureFormat, TextureUsages};

/// The version of wgpu, which calibrations record: an upgrade can change how a surface is colour-managed.
pub const WGPU_VERSION: &str = "31.0.1";

#[derive(Clone)]
pub struct Gpu {
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
}

fn unusable(cause: impl Display) -> Error {
    Error::failure(
        format!("no graphics adapter can be used: {cause}"),
        "install your card's Vulkan, Metal or DirectX 12 driver; on Debian and Ubuntu, mesa-vulkan-drivers",
    )
}

impl Gpu {
    pub fn instance() -> wgpu::Instance {
        wgpu::Instance::new(wgpu::InstanceDescriptor {
            flags: wgpu::InstanceFlags::empty(),
            ..wgpu::InstanceDescriptor::new_without_display_handle()
        })
    }

    pub fn headless() -> Result<Self> {
        Self::new(&Self::instance(), None)
    }

    pub fn new(instance: &wgpu::Instance, surface: Option<&wgpu::Surface>) -> Result<Self> {
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            compatible_surface: surface,
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&options)).map_err(unusable)?;

        let descriptor = wgpu::DeviceDescriptor {
            required_limits: adapter.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) =
            pollster::block_on(adapter.request_device(&descriptor)).map_err(unusable)?;
        Ok(Self {
            adapter,
            device,
            queue,
        })
    }

    /// Waits until everything submitted has been drawn.
    pub fn finish(&self) {
        // A lost device shows itself at the next frame.
        let _ = self.device.poll(wgpu::PollType::wait_indefinitely());
    }

    pub(super) fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    pub(super) fn texture(
        &self,
        size: UVec2,
        format: TextureFormat,
        usage: TextureUsages,
    ) -> wgpu::Texture {
        self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: extent(size),
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage,
            view_formats: &[],
            texture_binding_view_dimension: None,
        })
    }

    pub(super) fn table(
        &self,
        size: UVec2,
        format: TextureFormat,
        values: &[f32],
    ) -> wgpu::TextureView {
        let texture = self.texture(
            size,
            format,
            TextureUsages::STORAGE_BINDING | TextureUsages::COPY_DST,
        );
        let bytes: &[u8] = bytemuck::cast_slice(values);
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(bytes.len() as u32 / size.y),
            ..Default::default()
        };
        self.queue
            .write_texture(texture.as_image_copy(), bytes, layout, extent(size));
        texture.create_view(&Default::default())
    }

    /// Resources are bound in the order given.
    pub(super) fn bind<'a>(
        &self,
        layout: &wgpu::BindGroupLayout,
        resources: impl IntoIterator<Item = wgpu::BindingResource<'a>>,
    ) -> wgpu::BindGroup {
        let entry = |(binding, resource)| wgpu::BindGroupEntry { binding, resource };
        let entries: Vec<_> = (0..).zip(resources).map(entry).collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries,
        })
    }
}

pub(super) fn extent(size: UVec2) -> wgpu::Extent3d {
    wgpu::Extent3d {
        width: size.x,
        height: size.y,
        depth_or_array_layers: 1,
    }
}
