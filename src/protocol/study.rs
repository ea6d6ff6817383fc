//! A study: which protocol an observer sits in each session.

use super::{Source, spec::Part, spec::StudySpec, stem};
use crate::base::diagnostic::Result;

pub struct Study {
    pub name: String,
    pub parts: Vec<Part>,
}

impl Study {
    /// `None` when the file is a protocol instead.
    pub fn read(source: &Source) -> Result<Option<Self>> {
        match source.json.get("study").map(|_| source.read::<StudySpec>()) {
            None => Ok(None),
            Some((Some(spec), faults)) if faults.is_empty() => Ok(Some(Self {
                name: stem(&source.file),
                parts: spec.study,
            })),
            Some((_, faults)) => Err(source.refuse(faults)),
        }
    }

    /// The index of each session's part, in order.
    pub fn sessions(&self) -> Vec<usize> {
        self.parts
            .iter()
            .enumerate()
            .flat_map(|(index, part)| {
                std::iter::repeat_n(index, part.sessions.unwrap_or(1) as usize)
            })
            .collect()
    }
}
