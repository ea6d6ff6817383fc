//! A protocol or a study, read from its file.

use super::builtin;
use super::document::Protocol;
use super::source::Source;
use super::spec::study::{Part, StudySpec};
use crate::base::diagnostic::{Error, Place, Result};
use crate::base::files::{folder_of, read};
use crate::procedure::Registry;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Which protocol an observer sits in each session.
pub struct Study {
    pub name: String,
    pub parts: Vec<Part>,
}

impl Study {
    /// The index of each session's part, in order.
    pub fn sessions(&self) -> Vec<usize> {
        let own = |(index, part): (usize, &Part)| {
            std::iter::repeat_n(index, part.sessions.unwrap_or(1) as usize)
        };
        self.parts.iter().enumerate().flat_map(own).collect()
    }
}

/// A protocol, or a study with the protocol of each of its parts.
pub struct Experiment {
    pub study: Option<Study>,
    pub protocols: Vec<Arc<Protocol>>,
}

/// A source, and where the files that it names are.
struct Found {
    source: Source,
    folder: PathBuf,
    is_built_in: bool,
}

impl Found {
    /// The file or, where there is none or `prefer_built_in` says so, the template of that name.
    fn at(path: &Path, name: &str, prefer_built_in: bool) -> Result<Self> {
        let template = if prefer_built_in || !path.is_file() {
            builtin::file(name)
        } else {
            None
        };
        let source = match template {
            Some(bytes) => Source::parse(name, bytes)?,
            None => Source::parse(&path.display().to_string(), &read(path)?)?,
        };
        Ok(Self {
            source,
            folder: folder_of(path).into(),
            is_built_in: template.is_some(),
        })
    }

    fn into_protocol(self, registry: Registry) -> Result<Arc<Protocol>> {
        let Self {
            source,
            folder,
            is_built_in,
        } = self;
        let files = move |name: &str| match builtin::file(name) {
            Some(bytes) if is_built_in => Ok(bytes.to_vec()),
            _ => read(&folder.join(name)),
        };
        Protocol::read(source, Box::new(files), registry).map(Arc::new)
    }
}

impl Experiment {
    /// Reads a file or, where there is none of that name, a built-in template.
    pub fn read(path: &Path, registry: Registry) -> Result<Self> {
        Self::of(Found::at(path, &path.to_string_lossy(), false)?, registry)
    }

    pub fn built_in(name: &str, registry: Registry) -> Result<Self> {
        Self::of(Found::at(name.as_ref(), name, true)?, registry)
    }

    fn of(found: Found, registry: Registry) -> Result<Self> {
        if found.source.json.get("study").is_none() {
            return Ok(Self {
                study: None,
                protocols: vec![found.into_protocol(registry)?],
            });
        }

        let parts = found.source.read_faultless::<StudySpec>()?.study;
        let mut protocols = Vec::new();
        for (index, part) in parts.iter().enumerate() {
            let place = Place::top("study").at(index).at("protocol");
            let own = Found::at(
                &found.folder.join(&part.protocol),
                &part.protocol,
                found.is_built_in,
            )
            .map_err(|error| found.source.refuse(&[error.fault().at(&place)]))?;
            protocols.push(own.into_protocol(registry)?);
        }
        Ok(Self {
            study: Some(Study {
                name: found.source.stem(),
                parts,
            }),
            protocols,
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
