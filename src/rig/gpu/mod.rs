//! Drawing scenes with wgpu.
//!
//! A frame starts as a copy of the dithered background. [`regions`] then cuts the scene into parts,
//! and each is drawn by a pipeline that is specialised to its kinds of layer and ends in the output
//! stage. Where more layers overlap than a pipeline holds, they are first summed one by one into a
//! texture of luminances, which the region then reads.

mod device;
mod encoding;
mod grids;
mod inverse;
mod pipelines;
mod read_back;
mod regions;
mod renderer;
pub mod shader;

pub use device::{Gpu, WGPU_VERSION};
pub use encoding::layouts;
pub use renderer::Renderer;
