//! One pipeline for each combination of layer kinds, compiled when it is first needed.

use super::device::Gpu;
use super::encoding::{Key, RegionUniform};
use super::shader::{self, MOST_GRIDS};
use crate::base::light::Output;
use std::collections::HashMap;
use wgpu::StorageTextureAccess::{ReadOnly, ReadWrite};
use wgpu::TextureFormat::{self, R32Float, Rgba32Float};
use wgpu::{BindGroupLayout, BindingType, ShaderStages};

pub struct Pipelines {
    gpu: Gpu,
    pub format: TextureFormat,
    pub shared_layout: BindGroupLayout,
    pub grids_layout: BindGroupLayout,
    pub sum_layout: BindGroupLayout,
    module: wgpu::ShaderModule,
    drawing: HashMap<Key, wgpu::RenderPipeline>,
    summing: HashMap<Key, wgpu::ComputePipeline>,
}

/// Storage textures, because Mesa's software renderer reads them faster than sampled ones.
fn table(format: TextureFormat, access: wgpu::StorageTextureAccess) -> BindingType {
    BindingType::StorageTexture {
        access,
        format,
        view_dimension: wgpu::TextureViewDimension::D2,
    }
}

fn group_layout(gpu: &Gpu, bindings: &[(BindingType, ShaderStages)]) -> BindGroupLayout {
    let entry = |(binding, &(ty, visibility))| wgpu::BindGroupLayoutEntry {
        binding,
        visibility,
        ty,
        count: None,
    };
    let entries: Vec<_> = (0..).zip(bindings).map(entry).collect();
    gpu.device
        .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: None,
            entries: &entries,
        })
}

impl Pipelines {
    /// A format of `R32Float` takes luminances, before the output stage.
    pub fn new(gpu: &Gpu, format: TextureFormat) -> Self {
        let region = BindingType::Buffer {
            ty: wgpu::BufferBindingType::Uniform,
            has_dynamic_offset: true,
            min_binding_size: wgpu::BufferSize::new(size_of::<RegionUniform>() as u64),
        };
        let shared = [
            (
                region,
                ShaderStages::VERTEX_FRAGMENT | ShaderStages::COMPUTE,
            ),
            (table(Rgba32Float, ReadOnly), ShaderStages::FRAGMENT),
            (table(R32Float, ReadOnly), ShaderStages::FRAGMENT),
        ];
        let grid = (
            table(R32Float, ReadOnly),
            ShaderStages::FRAGMENT | ShaderStages::COMPUTE,
        );

        let source = wgpu::ShaderSource::Wgsl(shader::source().into());
        Self {
            gpu: gpu.clone(),
            format,
            shared_layout: group_layout(gpu, &shared),
            grids_layout: group_layout(gpu, &[grid; MOST_GRIDS as usize]),
            sum_layout: group_layout(gpu, &[(table(R32Float, ReadWrite), ShaderStages::COMPUTE)]),
            module: gpu
                .device
                .create_shader_module(wgpu::ShaderModuleDescriptor {
                    label: None,
                    source,
                }),
            drawing: HashMap::new(),
            summing: HashMap::new(),
        }
    }

    pub fn output(&self) -> Output {
        if self.format == TextureFormat::Rgb10a2Unorm {
            Output::TenBit
        } else {
            Output::EightBit
        }
    }

    pub fn can_draw(&self, key: &Key) -> bool {
        self.drawing.contains_key(key)
    }

    fn constants(&self, key: &Key) -> Vec<(&'static str, f64)> {
        const KINDS: [&str; shader::MOST_LAYERS as usize] = [
            "KIND_0", "KIND_1", "KIND_2", "KIND_3", "KIND_4", "KIND_5", "KIND_6", "KIND_7",
            "KIND_8", "KIND_9", "KIND_10", "KIND_11",
        ];
        let others = [
            ("HAS_FIELD", f64::from(key.has_field)),
            ("IS_SUMMED", f64::from(key.is_summed)),
            ("TOP_CODE", f64::from(self.output().top_code())),
        ];
        KINDS
            .into_iter()
            .zip(key.kinds.map(f64::from))
            .chain(others)
            .collect()
    }

    fn layout(&self, groups: &[Option<&BindGroupLayout>]) -> wgpu::PipelineLayout {
        let descriptor = wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: groups,
            ..Default::default()
        };
        self.gpu.device.create_pipeline_layout(&descriptor)
    }

    pub fn drawing(&mut self, key: Key) -> wgpu::RenderPipeline {
        if let Some(pipeline) = self.drawing.get(&key) {
            return pipeline.clone();
        }

        let constants = self.constants(&key);
        let options = wgpu::PipelineCompilationOptions {
            constants: &constants,
            ..Default::default()
        };
        let pipeline = self
            .gpu
            .device
            .create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: None,
                layout: Some(&self.layout(&[Some(&self.shared_layout), Some(&self.grids_layout)])),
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
        self.drawing.insert(key, pipeline.clone());
        pipeline
    }

    pub fn summing(&mut self, key: Key) -> wgpu::ComputePipeline {
        if let Some(pipeline) = self.summing.get(&key) {
            return pipeline.clone();
        }

        let constants = self.constants(&key);
        let groups = [&self.shared_layout, &self.grids_layout, &self.sum_layout].map(Some);
        let pipeline = self
            .gpu
            .device
            .create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout: Some(&self.layout(&groups)),
                module: &self.module,
                entry_point: Some("accumulate"),
                compilation_options: wgpu::PipelineCompilationOptions {
                    constants: &constants,
                    ..Default::default()
                },
                cache: None,
            });
        self.summing.insert(key, pipeline.clone());
        pipeline
    }
}
