//! Where an observer stands in an experiment, from the sessions in a data folder.

use crate::base::diagnostic::{Error, Result};
use crate::protocol::Experiment;
use crate::protocol::Protocol;
use crate::record::{read_header, read_session, session_folders};
use crate::session::{Header, Measured, Session, StudyPlace};
use itertools::Itertools;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The earlier sessions of one experiment. Pilots, simulations and real sessions are counted apart.
#[derive(Default)]
pub struct History {
    /// Each one's folder, observers and ordinal.
    sessions: Vec<(PathBuf, Vec<String>, usize)>,
}

/// What an observer sits next.
pub struct Seat {
    pub protocol: Arc<Protocol>,
    pub observers: Vec<String>,
    pub ordinal: usize,
    pub study: Option<StudyPlace>,
    pub carried: Vec<Measured>,
}

impl Seat {
    pub fn fill(&self, header: Header) -> Header {
        let (observers, study, carried) = (
            self.observers.clone(),
            self.study.clone(),
            self.carried.clone(),
        );
        Header {
            observers,
            ordinal: self.ordinal,
            study,
            carried,
            ..header
        }
    }
}

impl History {
    pub fn read(data: &Path, experiment: &str, pilot: bool, simulated: bool) -> Self {
        let entry = |folder: PathBuf| {
            let header = read_header(&folder).ok()?;
            let same = header.experiment() == experiment
                && header.pilot == pilot
                && header.simulated.is_some() == simulated;
            same.then_some((folder, header.observers, header.ordinal))
        };
        Self {
            sessions: session_folders(data)
                .into_iter()
                .filter_map(entry)
                .collect(),
        }
    }

    pub fn add(&mut self, folder: &Path, header: &Header) {
        self.sessions
            .push((folder.into(), header.observers.clone(), header.ordinal));
    }

    pub fn knows(&self, observer: &str) -> bool {
        self.sessions
            .iter()
            .any(|(_, observers, _)| observers.iter().any(|known| known == observer))
    }

    /// An observer's sessions, oldest first. IDs that differ only in case are refused as a likely slip.
    pub fn of(&self, observer: &str) -> Result<Vec<Session>> {
        let mut everyone = self.sessions.iter().flat_map(|(_, observers, _)| observers);
        if let Some(known) = everyone
            .find(|known| *known != observer && known.to_lowercase() == observer.to_lowercase())
        {
            return Err(Error::input(
                format!(
                    "observer `{observer}` differs only in case from `{known}`, who has sessions here"
                ),
                format!("write --observer {known}, or choose another ID"),
            ));
        }
        let own = self
            .sessions
            .iter()
            .filter(|(_, observers, _)| observers.iter().any(|known| known == observer));
        let sessions: Vec<Session> = own.map(|(folder, ..)| read_session(folder)).try_collect()?;
        Ok(sessions
            .into_iter()
            .sorted_by(|a, b| a.header.sitting.started.cmp(&b.header.sitting.started))
            .collect())
    }

    /// A seat at the experiment's first protocol. `own` holds the observers' earlier sessions.
    pub fn first_seat(
        &self,
        experiment: &Experiment,
        observers: &[String],
        own: &[Session],
    ) -> Seat {
        let newcomer = self
            .sessions
            .iter()
            .map(|(.., ordinal)| ordinal + 1)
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
        let mut seat = self.first_seat(experiment, observers, own);
        let Some(study) = &experiment.study else {
            return Some(seat);
        };
        let (order, done) = (study.sessions(), Self::sessions_done(own));
        let (part, protocol) = order
            .get(done)
            .map(|&index| (&study.parts[index], &experiment.protocols[index]))?;
        let first = own.iter().find(|session| {
            session.is_complete()
                && session.header.protocol_name == protocol.name
                && !session.header.design.derived.is_empty()
                && session
                    .header
                    .study
                    .as_ref()
                    .is_some_and(|place| !place.practice)
        });
        seat.carried = first.map(Session::thresholds).unwrap_or_default();
        seat.protocol = protocol.clone();
        seat.study = Some(StudyPlace {
            name: study.name.clone(),
            part: part.name.clone(),
            session: done + 1,
            of: order.len(),
            practice: part.practice,
        });
        Some(seat)
    }

    pub fn sessions_done(own: &[Session]) -> usize {
        let complete = own.iter().filter(|session| session.is_complete());
        complete
            .filter_map(|session| Some(session.header.study.as_ref()?.session))
            .max()
            .unwrap_or(0)
    }
}
