//! From a JSON file to a checked plan in frames, pixels and cd/m2.

mod assets;
mod blocks;
pub mod builtin;
mod check;
mod describe;
mod design;
mod experiment;
mod layers;
mod plan;
mod procedures;
mod questions;
mod script;
mod shape;
mod source;
pub mod spec;
mod study;
mod value;

pub use assets::Files;
pub use blocks::{BlockPlan, Condition, Derivation};
pub use design::{Compound, Design, QuestionDesign, StimulusDesign};
pub use experiment::Experiment;
pub use layers::Showing;
pub use plan::{Plan, Rig, Tone};
pub use procedures::ProcedurePlan;
pub use script::{Setup, Trial};
pub use source::Source;
pub use study::Study;
pub use value::{Bindings, Value};

use crate::base::diagnostic::{Fault, Result};
use crate::procedure::Registry;
use spec::Spec;

pub const BLANK: &str = "blank";

/// A protocol and the files that it uses, before it meets a rig.
pub struct Protocol {
    /// The file's name without its folder or ending.
    pub name: String,
    pub source: Source,
    pub spec: Spec,
    pub registry: Registry,
    assets: assets::Assets,
    /// Faults that did not stop it from being read. They are reported with those that the plan finds.
    faults: Vec<Fault>,
}

impl Protocol {
    pub fn read(source: Source, files: Files, registry: Registry) -> Result<Self> {
        let (spec, mut faults) = source.read::<Spec>();
        let Some(mut spec) = spec else {
            return Err(source.refuse(faults));
        };
        for index in 0..spec.stimuli.len() {
            let Some(like) = spec.stimuli[index].like.clone() else {
                continue;
            };
            let Some(base) = spec.stimuli[..index]
                .iter()
                .find(|(name, _)| **name == like)
                .map(|(_, base)| base.clone())
            else {
                let name = spec.stimuli.get_index(index).map_or("", |(name, _)| name);
                faults.push(
                    Fault::unknown("earlier stimulus", &like, spec.stimuli[..index].keys())
                        .at(&[&"stimuli", &name, &"like"]),
                );
                continue;
            };
            let own = &mut spec.stimuli[index];
            own.written_in = base.written_in.or(Some(like));
            own.layers.splice(..0, base.layers);
            own.contrast = own.contrast.take().or(base.contrast);
            own.at = own.at.take().or(base.at);
            own.with = base
                .with
                .into_iter()
                .chain(std::mem::take(&mut own.with))
                .collect();
            if own.layers.len() > 1000 {
                return Err(source.refuse([Fault::new(
                    "a stimulus has over 1000 layers",
                    "use fewer",
                )
                .at(&[&"stimuli"])]));
            }
        }
        spec.stimuli.entry(BLANK.into()).or_default();
        Ok(Self {
            name: stem(&source.file),
            source,
            spec,
            registry,
            assets: assets::Assets::new(files),
            faults,
        })
    }

    pub fn title(&self) -> &str {
        self.spec.title.as_deref().unwrap_or(&self.name)
    }

    /// The data files that have been used, by name.
    pub fn files(&self) -> indexmap::IndexMap<String, std::sync::Arc<[u8]>> {
        self.assets.used()
    }
}

fn stem(file: &str) -> String {
    std::path::Path::new(file)
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into()
}
