//! A session's records, gathered.

use super::{End, Header, Measured, Record, Sitting, Status, TrialRecord};
use std::path::PathBuf;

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
    /// Adds the next record. An error says what is wrong with it, or with those before it.
    pub fn take(&mut self, record: Record) -> Result<(), String> {
        match record {
            Record::Session(_) => return Err("a second header stands here".into()),
            Record::Begin(_) => self.broken = true,
            Record::Note(note) => self.notes.push(note),
            Record::Resumed(sitting) => self.sittings.push(*sitting),
            Record::End(end) => self.end = Some(end),
            Record::Trial(trial) => {
                let last = self.trials.last().map(|(_, last)| last);
                let due = last.map_or(1, |last| {
                    last.number
                        .saturating_add(u32::from(last.status != Status::Interrupted))
                });
                let number = trial.number;
                if number < due
                    || trial
                        .responses
                        .iter()
                        .any(|response| response.seat >= self.header.observers.len())
                {
                    return Err(format!("trial {number} is repeated or damaged"));
                }
                self.trials.push((self.sittings.len() - 1, *trial));
                self.broken = false;
                if number > due {
                    return Err(format!("trials are missing before trial {number}"));
                }
            }
        }
        Ok(())
    }

    /// The same for a session and for any copy of its folder.
    pub fn identity(&self) -> (String, String, u64) {
        (
            self.header.name.clone(),
            self.header.sitting.started.clone(),
            self.header.seed,
        )
    }

    pub fn is_complete(&self) -> bool {
        self.end.as_ref().is_some_and(|end| end.halted.is_none())
    }

    /// Each track's last threshold.
    pub fn thresholds(&self) -> Vec<Measured> {
        let mut found: Vec<Measured> = Vec::new();
        for (_, trial) in self.trials.iter().rev() {
            let known = found
                .iter()
                .any(|known| known.block == trial.block && known.condition == trial.condition);
            if let Some(threshold) = trial.threshold.filter(|_| !known) {
                found.push(Measured {
                    block: trial.block.clone(),
                    condition: trial.condition.clone(),
                    threshold,
                });
            }
        }
        found
    }
}
