//! What is asked of the window's surface, so that our codes reach the panel unchanged and in time.

use crate::base::diagnostic::{Error, Result};
use wgpu::{SurfaceCapabilities, SurfaceConfiguration, TextureFormat, TextureUsages};

const USAGE: TextureUsages = TextureUsages::RENDER_ATTACHMENT.union(TextureUsages::COPY_DST);

pub fn require(offered: &SurfaceCapabilities, format: TextureFormat) -> Result<()> {
    if offered.formats.contains(&format) && offered.usages.contains(USAGE) {
        return Ok(());
    }
    Err(Error::failure(
        format!(
            "this display offers no {format:?} surface that Fechner can draw on, only {:?}",
            offered.formats
        ),
        "calibrate without --ten-bit, or update the graphics driver",
    ))
}

pub fn configuration(
    offered: &SurfaceCapabilities,
    format: TextureFormat,
    screen: [u32; 2],
) -> SurfaceConfiguration {
    let spaces = offered.color_spaces(format);
    let color_space = if spaces.contains(wgpu::SurfaceColorSpaces::PASS_THROUGH) {
        wgpu::SurfaceColorSpace::PassThrough
    } else {
        wgpu::SurfaceColorSpace::Auto
    };

    SurfaceConfiguration {
        usage: USAGE,
        format,
        color_space,
        width: screen[0].max(1),
        height: screen[1].max(1),
        present_mode: wgpu::PresentMode::Fifo,
        desired_maximum_frame_latency: 1,
        alpha_mode: wgpu::CompositeAlphaMode::Auto,
        view_formats: Vec::new(),
    }
}
