//! One pipeline for each combination of layer kinds, compiled when it is first needed.

use super::{Gpu, inverse, regions};
use crate::stimulus::{MOST_GRIDS, MOST_LAYERS};
use std::collections::HashMap;
use wgpu::TextureFormat::{R32Float, Rgba32Float};

const SOURCE: &str = concat!(
    include_str!("../../../shaders/patterns.wgsl"),
    include_str!("../../../shaders/output.wgsl"),
    include_str!("../../../shaders/frame.wgsl")
);

/// The kinds of the layers, and whether there is a field's edge.
pub type Key = ([u32; MOST_LAYERS], bool);

pub struct Pipelines {
    pub shared_layout: wgpu::BindGroupLayout,
    pub grids_layout: wgpu::BindGroupLayout,
    pub format: wgpu::TextureFormat,
    layout: wgpu::PipelineLayout,
    module: wgpu::ShaderModule,
    pub compiled: HashMap<Key, wgpu::RenderPipeline>,
}

impl Pipelines {
    /// A format of `R32Float` takes luminances, before the output stage.
    pub fn new(gpu: &Gpu, format: wgpu::TextureFormat, region_size: u64) -> Self {
        let entry = |binding, ty| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: if matches!(ty, wgpu::BindingType::Buffer { .. }) {
                wgpu::ShaderStages::VERTEX_FRAGMENT
            } else {
                wgpu::ShaderStages::FRAGMENT
            },
            ty,
            count: None,
        };
        // Storage textures, because Mesa's software renderer reads them faster than sampled ones.
        let table = |format| wgpu::BindingType::StorageTexture {
            access: wgpu::StorageTextureAccess::ReadOnly,
            format,
            view_dimension: wgpu::TextureViewDimension::D2,
        };
        let region = wgpu::BindingType::Buffer {
            ty: wgpu::BufferBindingType::Uniform,
            has_dynamic_offset: true,
            min_binding_size: wgpu::BufferSize::new(region_size),
        };
        let group = |entries: &[_]| {
            gpu.device
                .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                    label: None,
                    entries,
                })
        };
        let shared_layout = group(&[
            entry(0, region),
            entry(1, table(Rgba32Float)),
            entry(2, table(R32Float)),
        ]);
        let grids_layout = group(&std::array::from_fn::<_, MOST_GRIDS, _>(|slot| {
            entry(slot as u32, table(R32Float))
        }));
        let layout = gpu
            .device
            .create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                bind_group_layouts: &[Some(&shared_layout), Some(&grids_layout)],
                ..Default::default()
            });
        let source = wgpu::ShaderSource::Wgsl(SOURCE.into());
        let module = gpu
            .device
            .create_shader_module(wgpu::ShaderModuleDescriptor {
                label: None,
                source,
            });
        Self {
            shared_layout,
            grids_layout,
            format,
            layout,
            module,
            compiled: HashMap::new(),
        }
    }

    pub fn top_code(&self) -> f64 {
        if self.format == wgpu::TextureFormat::Rgb10a2Unorm {
            1023.0
        } else {
            255.0
        }
    }

    pub fn get(&mut self, gpu: &Gpu, key @ (kinds, field): Key) -> wgpu::RenderPipeline {
        if let Some(pipeline) = self.compiled.get(&key) {
            return pipeline.clone();
        }
        let names: [String; MOST_LAYERS] = std::array::from_fn(|slot| format!("KIND_{slot}"));
        let fixed = [
            ("HAS_FIELD", f64::from(field)),
            ("SIDES", regions::SIDES.into()),
            ("TOP_CODE", self.top_code()),
            ("BINS", inverse::BINS.into()),
        ];
        let constants: Vec<_> = names
            .iter()
            .map(String::as_str)
            .zip(kinds.map(f64::from))
            .chain(fixed)
            .collect();
        let options = wgpu::PipelineCompilationOptions {
            constants: &constants,
            ..Default::default()
        };
        let pipeline = gpu
            .device
            .create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: None,
                layout: Some(&self.layout),
                vertex: wgpu::VertexState {
                    module: &self.module,
                    entry_point: Some("corner"),
                    compilation_options: options.clone(),
                    buffers: &[],
                },
                fragment: Some(wgpu::FragmentState {
                    module: &self.module,
                    entry_point: Some(if self.format == R32Float {
                        "luminance"
                    } else {
                        "codes"
                    }),
                    compilation_options: options,
                    targets: &[Some(self.format.into())],
                }),
                primitive: wgpu::PrimitiveState {
                    topology: wgpu::PrimitiveTopology::TriangleStrip,
                    ..Default::default()
                },
                depth_stencil: None,
                multisample: Default::default(),
                multiview_mask: None,
                cache: None,
            });
        self.compiled.insert(key, pipeline.clone());
        pipeline
    }
}
