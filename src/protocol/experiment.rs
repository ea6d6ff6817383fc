//! A protocol or a study, read from its file.

use super::{Protocol, Source, Study, builtin};
use crate::base::diagnostic::{Error, Result};
use crate::base::files::{folder_of, read};
use crate::procedure::Registry;
use std::path::Path;
use std::sync::Arc;

/// A protocol, or a study with the protocol of each of its parts.
pub struct Experiment {
    pub study: Option<Study>,
    pub protocols: Vec<Arc<Protocol>>,
}

impl Experiment {
    /// Reads a file or, where there is none of that name, a built-in template.
    pub fn read(path: &Path, registry: Registry) -> Result<Self> {
        Self::find(path, false, registry)
    }

    pub fn built_in(name: &str, registry: Registry) -> Result<Self> {
        Self::find(name.as_ref(), true, registry)
    }

    fn find(path: &Path, built_in_only: bool, registry: Registry) -> Result<Self> {
        let (source, built_in) = source(path, &path.to_string_lossy(), built_in_only)?;
        let Some(study) = Study::read(&source)? else {
            return Ok(Self {
                study: None,
                protocols: vec![protocol(source, path, built_in, registry)?],
            });
        };
        let part = |(index, part): (usize, &crate::protocol::spec::Part)| {
            let file = folder_of(path).join(&part.protocol);
            let (own, built_in) =
                self::source(&file, &part.protocol, built_in).map_err(|error| {
                    source.refuse([error.into_fault().at(&[&"study", &index, &"protocol"])])
                })?;
            protocol(own, &file, built_in, registry)
        };
        Ok(Self {
            protocols: study
                .parts
                .iter()
                .enumerate()
                .map(part)
                .collect::<Result<_>>()?,
            study: Some(study),
        })
    }

    pub fn name(&self) -> &str {
        self.study
            .as_ref()
            .map_or(&self.protocols[0].name, |study| &study.name)
    }

    pub fn only_protocol(self) -> Result<Arc<Protocol>> {
        match self.study {
            Some(study) => Err(Error::input(
                format!("{} is a study, not a protocol", study.name),
                format!(
                    "give one of its protocols, such as {}",
                    study.parts[0].protocol
                ),
            )),
            None => Ok(self.protocols[0].clone()),
        }
    }
}

fn source(path: &Path, name: &str, built_in_only: bool) -> Result<(Source, bool)> {
    match builtin::file(name).filter(|_| built_in_only || !path.is_file()) {
        Some(bytes) => Ok((Source::parse(name, bytes)?, true)),
        None => Ok((
            Source::parse(&path.display().to_string(), &read(path)?)?,
            false,
        )),
    }
}

fn protocol(
    source: Source,
    path: &Path,
    built_in: bool,
    registry: Registry,
) -> Result<Arc<Protocol>> {
    let folder = folder_of(path).to_owned();
    let files = move |name: &str| match builtin::file(name).filter(|_| built_in) {
        Some(bytes) => Ok(bytes.to_vec()),
        None => read(&folder.join(name)),
    };
    Protocol::read(source, Box::new(files), registry).map(Arc::new)
}
