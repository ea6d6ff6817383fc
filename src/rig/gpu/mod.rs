//! Drawing scenes with wgpu.

mod grids;
mod inverse;
mod pipelines;
mod read_back;
mod regions;
mod renderer;

pub use renderer::Renderer;

use crate::base::diagnostic::{Error, Result};

/// The version of wgpu, which calibrations record: an upgrade can change how a surface is colour-managed.
pub const WGPU_VERSION: &str = "31.0.1";

#[derive(Clone)]
pub struct Gpu {
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
}

impl Gpu {
    pub fn instance() -> wgpu::Instance {
        let descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        wgpu::Instance::new(wgpu::InstanceDescriptor {
            flags: wgpu::InstanceFlags::empty(),
            ..descriptor
        })
    }

    pub fn headless() -> Result<Self> {
        Self::new(&Self::instance(), None)
    }

    pub fn new(instance: &wgpu::Instance, surface: Option<&wgpu::Surface>) -> Result<Self> {
        let refuse = |cause: &dyn std::fmt::Display| {
            Error::failure(
                format!("no graphics adapter can be used: {cause}"),
                "install your card's Vulkan, Metal or DirectX 12 driver; on Debian and Ubuntu, mesa-vulkan-drivers",
            )
        };
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            compatible_surface: surface,
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&options))
            .map_err(|error| refuse(&error))?;
        let descriptor = wgpu::DeviceDescriptor {
            required_limits: adapter.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .map_err(|error| refuse(&error))?;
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

    fn texture(
        &self,
        size: [u32; 2],
        format: wgpu::TextureFormat,
        usage: wgpu::TextureUsages,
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

    fn table(
        &self,
        size: [u32; 2],
        format: wgpu::TextureFormat,
        values: &[f32],
    ) -> wgpu::TextureView {
        let texture = self.texture(
            size,
            format,
            wgpu::TextureUsages::STORAGE_BINDING | wgpu::TextureUsages::COPY_DST,
        );
        let bytes: &[u8] = bytemuck::cast_slice(values);
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(bytes.len() as u32 / size[1]),
            ..Default::default()
        };
        self.queue
            .write_texture(texture.as_image_copy(), bytes, layout, extent(size));
        texture.create_view(&Default::default())
    }
}

fn extent([width, height]: [u32; 2]) -> wgpu::Extent3d {
    wgpu::Extent3d {
        width,
        height,
        depth_or_array_layers: 1,
    }
}
