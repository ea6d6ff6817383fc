//! A protocol and the files that it uses, before it meets a rig.

use super::source::Source;
use super::spec::top::Spec;
use crate::base::diagnostic::{Faults, Place, Result};
use crate::procedure::Registry;
use crate::stimulus::assets::{Assets, Files};
use serde_json::Value;

pub struct Protocol {
    /// The file's name without its folder or ending.
    pub name: String,
    pub source: Source,
    pub(super) spec: Spec,
    pub(super) registry: Registry,
    pub(super) assets: Assets,
    /// Faults that did not stop it from being read. They are reported with those that come later.
    pub(super) faults: Faults,
}

impl Protocol {
    pub fn read(source: Source, files: Files, registry: Registry) -> Result<Self> {
        let (spec, mut faults) = source.read()?;
        refuse_null_strengths(&source.json["stimuli"], &Place::top("stimuli"), &mut faults);
        Ok(Self {
            name: source.stem(),
            source,
            spec,
            registry,
            assets: Assets::new(files),
            faults,
        })
    }

    /// How many groups observers are dealt into.
    pub fn groups(&self) -> usize {
        self.spec.groups.len().max(1)
    }
}

/// Elsewhere null means the default. Here it is more likely a number that a script lost, and would mean 1.
fn refuse_null_strengths(stimuli: &Value, place: &Place, faults: &mut Faults) {
    let mut refuse = |owner: &Value, key: &str, place: &Place| {
        if owner.get(key).is_some_and(Value::is_null) {
            faults.push(place.at(key).fault(
                format!("`{key}` has no value"),
                "give it a number, or leave it out to mean 1",
            ));
        }
    };

    for (name, stimulus) in stimuli.as_object().into_iter().flatten() {
        refuse(stimulus, "contrast", &place.at(name));
        for (index, layer) in stimulus["layers"]
            .as_array()
            .into_iter()
            .flatten()
            .enumerate()
        {
            refuse(layer, "weight", &place.at(name).at("layers").at(index));
        }
    }
}
