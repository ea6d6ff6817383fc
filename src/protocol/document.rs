//! A protocol and the files that it uses, before it meets a rig.

use super::source::Source;
use super::spec::top::Spec;
use crate::base::diagnostic::{Faults, Result};
use crate::procedure::Registry;
use crate::stimulus::assets::{Assets, Files};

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
        let (spec, faults) = source.read()?;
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
