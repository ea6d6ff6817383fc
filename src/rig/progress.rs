//! Where an observer stands in an experiment, from the sessions in a data folder.

use crate::base::diagnostic::{Error, Result};
use crate::protocol::document::Protocol;
use crate::protocol::experiment::Experiment;
use crate::record::header::{Header, Measured, StudyPlace};
use crate::record::read::{read_header, read_session, session_folders};
use crate::record::session::Session;
use itertools::Itertools;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Sessions of each kind are counted apart.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Real,
    Pilot,
    Simulated,
}

impl Kind {
    fn of(header: &Header) -> Self {
        if header.simulated.is_some() {
            Self::Simulated
        } else if header.pilot {
            Self::Pilot
        } else {
            Self::Real
        }
    }
}

struct Entry {
    folder: PathBuf,
    observers: Vec<String>,
    ordinal: usize,
}

/// The earlier sessions of one experiment.
#[derive(Default)]
pub struct History {
    entries: Vec<Entry>,
}

/// What an observer sits next.
pub struct Seat {
    pub protocol: Arc<Protocol>,
    pub observers: Vec<String>,
    pub ordinal: usize,
    pub study: Option<StudyPlace>,
    pub carried: Vec<Measured>,
}

impl History {
    pub fn read(data: &Path, experiment: &str, kind: Kind) -> Self {
        let mut history = Self::default();
        for folder in session_folders(data) {
            if let Ok(header) = read_header(&folder)
                && header.experiment() == experiment
                && Kind::of(&header) == kind
            {
                history.add(&folder, &header);
            }
        }
        history
    }

    pub fn add(&mut self, folder: &Path, header: &Header) {
        self.entries.push(Entry {
            folder: folder.into(),
            observers: header.observers.clone(),
            ordinal: header.ordinal,
        });
    }

    fn observers(&self) -> impl Iterator<Item = &String> {
        self.entries.iter().flat_map(|entry| &entry.observers)
    }

    pub fn knows(&self, observer: &str) -> bool {
        self.observers().any(|known| known == observer)
    }

    /// An observer's sessions, oldest first. IDs that differ only in case are refused as a likely slip.
    pub fn of(&self, observer: &str) -> Result<Vec<Session>> {
        let is_slip =
            |known: &&String| *known != observer && known.to_lowercase() == observer.to_lowercase();
        if let Some(known) = self.observers().find(is_slip) {
            return Err(Error::input(
                format!(
                    "observer `{observer}` differs only in case from `{known}`, who has sessions here"
                ),
                format!("write --observer {known}, or choose another ID"),
            ));
        }

        let own = self
            .entries
            .iter()
            .filter(|entry| entry.observers.iter().any(|known| known == observer));
        let mut sessions: Vec<Session> =
            own.map(|entry| read_session(&entry.folder)).try_collect()?;
        sessions.sort_by(|a, b| a.header.sitting.started.cmp(&b.header.sitting.started));
        Ok(sessions)
    }

    /// A seat at the experiment's first protocol. `own` holds the observers' earlier sessions.
    pub fn first_seat(
        &self,
        experiment: &Experiment,
        observers: &[String],
        own: &[Session],
    ) -> Seat {
        let newcomer = self
            .entries
            .iter()
            .map(|entry| entry.ordinal + 1)
            .max()
            .unwrap_or(0);
        Seat {
            protocol: experiment.protocols[0].clone(),
            observers: observers.to_vec(),
            ordinal: own
                .first()
                .map_or(newcomer, |session| session.header.ordinal),
            study: None,
            carried: Vec::new(),
        }
    }

    /// `None` when the observers have finished the study.
    pub fn next_seat(
        &self,
        experiment: &Experiment,
        observers: &[String],
        own: &[Session],
    ) -> Option<Seat> {
        let first = self.first_seat(experiment, observers, own);
        let Some(study) = &experiment.study else {
            return Some(first);
        };

        let order = study.sessions();
        let done = sessions_done(own);
        let index = *order.get(done)?;
        let part = &study.parts[index];
        let protocol = experiment.protocols[index].clone();
        let place = StudyPlace {
            name: study.name.clone(),
            part: part.name.clone(),
            session: done + 1,
            of: order.len(),
            practice: part.practice,
        };
        Some(Seat {
            carried: carried(&protocol, own),
            protocol,
            study: Some(place),
            ..first
        })
    }
}

/// The thresholds of a protocol's first real session, if it derives values from them.
fn carried(protocol: &Protocol, own: &[Session]) -> Vec<Measured> {
    let has_them = |session: &&Session| {
        let header = &session.header;
        let counts =
            session.is_complete() && header.study.as_ref().is_some_and(|place| !place.practice);
        counts && header.protocol_name == protocol.name && !header.design.derived.is_empty()
    };
    own.iter()
        .find(has_them)
        .map(Session::thresholds)
        .unwrap_or_default()
}

pub fn sessions_done(own: &[Session]) -> usize {
    let complete = own.iter().filter(|session| session.is_complete());
    complete
        .filter_map(|session| Some(session.header.study.as_ref()?.session))
        .max()
        .unwrap_or(0)
}
