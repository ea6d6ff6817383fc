//! The lines of a journal, and a session gathered from them.

use super::header::{Header, Measured, Sitting};
use super::trial::{Status, TrialRecord};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// One line of `session.jsonl`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Record {
    Session(Box<Header>),
    /// A trial of this number is starting.
    Begin(u32),
    Trial(Box<TrialRecord>),
    Note(String),
    Resumed(Box<Sitting>),
    End(End),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct End {
    /// Why the session could not reach its last trial.
    pub halted: Option<String>,
}

pub struct Session {
    pub folder: PathBuf,
    pub header: Header,
    /// Each trial, with the index of its sitting.
    pub trials: Vec<(usize, TrialRecord)>,
    pub sittings: Vec<Sitting>,
    pub notes: Vec<String>,
    pub end: Option<End>,
    /// Whether a trial was begun and never recorded.
    pub broken: bool,
    /// Lines that could not be read, a torn last one aside.
    pub damage: Vec<String>,
    /// The bytes up to the end of the last whole line.
    pub whole_length: u64,
}

impl Session {
    /// One that has only its header, which is so many bytes long.
    pub fn new(folder: PathBuf, header: Header, whole_length: u64) -> Self {
        Self {
            folder,
            sittings: vec![header.sitting.clone()],
            header,
            trials: Vec::new(),
            notes: Vec::new(),
            end: None,
            broken: false,
            damage: Vec::new(),
            whole_length,
        }
    }

    /// Adds the next record. An error says what is wrong with it, or with those before it.
    pub fn take(&mut self, record: Record) -> Result<(), String> {
        match record {
            Record::Session(_) => return Err("a second header stands here".into()),
            Record::Begin(_) => self.broken = true,
            Record::Note(note) => self.notes.push(note),
            Record::Resumed(sitting) => self.sittings.push(*sitting),
            Record::End(end) => self.end = Some(end),
            Record::Trial(trial) => return self.take_trial(*trial),
        }
        Ok(())
    }

    fn take_trial(&mut self, trial: TrialRecord) -> Result<(), String> {
        let due = match self.trials.last() {
            None => 1,
            Some((_, last)) if last.status == Status::Interrupted => last.number,
            Some((_, last)) => last.number.saturating_add(1),
        };
        let number = trial.number;
        let seats = self.header.observers.len();
        if number < due
            || trial
                .responses
                .iter()
                .any(|response| response.seat >= seats)
        {
            return Err(format!("trial {number} is repeated or damaged"));
        }

        self.trials.push((self.sittings.len() - 1, trial));
        self.broken = false;
        if number > due {
            return Err(format!("trials are missing before trial {number}"));
        }
        Ok(())
    }

    /// The same for a session and for any copy of its folder.
    pub fn identity(&self) -> (String, String, u64) {
        let header = &self.header;
        (
            header.name.clone(),
            header.sitting.started.clone(),
            header.seed,
        )
    }

    pub fn is_complete(&self) -> bool {
        self.end.as_ref().is_some_and(|end| end.halted.is_none())
    }

    /// Each track's last threshold.
    pub fn thresholds(&self) -> Vec<Measured> {
        let mut found: Vec<Measured> = Vec::new();
        for (_, trial) in self.trials.iter().rev() {
            let is_its =
                |known: &Measured| known.block == trial.block && known.condition == trial.condition;
            if let Some(threshold) = trial.threshold
                && !found.iter().any(is_its)
            {
                found.push(Measured {
                    block: trial.block.clone(),
                    condition: trial.condition.clone(),
                    threshold,
                    unit: trial.level().map(|level| level.unit.symbol().into()),
                });
            }
        }
        found
    }
}
