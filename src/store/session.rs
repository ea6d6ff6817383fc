//! Reading a session's folder back.

use crate::diagnostic::{Error, Result};
use crate::session::{End, FORMAT, Header, Measured, Record, Sitting, Status, TrialRecord};
use itertools::Itertools;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

pub const JOURNAL: &str = "session.jsonl";
const DEEPEST_FOLDER: usize = 8;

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

fn open(folder: &Path) -> Result<(Header, BufReader<std::fs::File>, u64)> {
    let path = folder.join(JOURNAL);
    let unreadable = |error| Error::unreadable(&path, error);
    let (mut reader, mut line) = (BufReader::new(std::fs::File::open(&path).map_err(unreadable)?), Vec::new());
    reader.read_until(b'\n', &mut line).map_err(unreadable)?;
    let refuse = |cause: &dyn std::fmt::Display| {
        Error::input(
            format!("{}:1: this is not the header of a session: {cause}", path.display()),
            "restore the file from a backup; trials.csv beside it still lists the trials",
        )
    };
    let header = match serde_json::from_slice(&line).map_err(|error| refuse(&error))? {
        Record::Session(header) if line.ends_with(b"\n") => *header,
        _ => return Err(refuse(&"it is another kind of record, or was cut short")),
    };
    if header.format != FORMAT {
        return Err(Error::input(format!("{} has format {}", path.display(), header.format), "update Fechner to read it"));
    }
    header.calibration.validate().map_err(|cause| refuse(&format!("in the calibration, {cause}")))?;
    let seats = 1..=crate::trial::MOST_SEATS;
    if !(1.0..=2000.0).contains(&header.sitting.refresh_hz) || !seats.contains(&header.observers.len()) || header.ordinal > 1 << 30 {
        return Err(refuse(&"its refresh rate or its observers are impossible"));
    }
    Ok((header, reader, line.len() as u64))
}

impl Session {
    pub fn header(folder: &Path) -> Result<Header> {
        Ok(open(folder)?.0)
    }

    /// `path` is the session's folder, or the journal in it.
    pub fn read(path: &Path) -> Result<Self> {
        let folder = path.parent().filter(|_| path.ends_with(JOURNAL)).unwrap_or(path);
        let (header, mut reader, whole_length) = open(folder)?;
        let mut session = Self {
            folder: folder.into(),
            sittings: vec![header.sitting.clone()],
            header,
            trials: Vec::new(),
            notes: Vec::new(),
            end: None,
            broken: false,
            damage: Vec::new(),
            whole_length,
        };
        let (mut line, file) = (Vec::new(), folder.join(JOURNAL));
        for number in 2.. {
            line.clear();
            reader.read_until(b'\n', &mut line).map_err(|error| Error::unreadable(&file, error))?;
            if !line.ends_with(b"\n") {
                break;
            }
            session.whole_length += line.len() as u64;
            if line.trim_ascii().is_empty() {
                continue;
            }
            let taken = serde_json::from_slice(&line).map_err(|_| "this line is damaged".into()).and_then(|record| session.take(record));
            session.damage.extend(taken.err().map(|cause| format!("{}:{number}: {cause}", file.display())));
        }
        Ok(session)
    }

    fn take(&mut self, record: Record) -> std::result::Result<(), String> {
        match record {
            Record::Session(_) => return Err("a second header stands here".into()),
            Record::Begin(_) => self.broken = true,
            Record::Note(note) => self.notes.push(note),
            Record::Resumed(sitting) => self.sittings.push(*sitting),
            Record::End(end) => self.end = Some(end),
            Record::Trial(trial) => {
                let last = self.trials.last().map(|(_, last)| last);
                let due = last.map_or(1, |last| last.number.saturating_add(u32::from(last.status != Status::Interrupted)));
                let number = trial.number;
                if number < due || trial.responses.iter().any(|response| response.seat >= self.header.observers.len()) {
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

    pub fn is_complete(&self) -> bool {
        self.end.as_ref().is_some_and(|end| end.halted.is_none())
    }

    /// Each track's last threshold.
    pub fn thresholds(&self) -> Vec<Measured> {
        let mut found: Vec<Measured> = Vec::new();
        for (_, trial) in self.trials.iter().rev() {
            let known = found.iter().any(|known| known.block == trial.block && known.condition == trial.condition);
            if let Some(threshold) = trial.threshold.filter(|_| !known) {
                found.push(Measured { block: trial.block.clone(), condition: trial.condition.clone(), threshold });
            }
        }
        found
    }
}

/// The sessions at or under a path, in the order of their names.
pub fn session_folders(path: &Path) -> Vec<PathBuf> {
    fn search(path: &Path, depth: usize) -> Vec<PathBuf> {
        if path.join(JOURNAL).is_file() || path.ends_with(JOURNAL) {
            return vec![path.into()];
        }
        let entries = std::fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path());
        entries.filter(|entry| depth > 0 && entry.is_dir()).sorted().flat_map(|entry| search(&entry, depth - 1)).collect()
    }
    search(path, DEEPEST_FOLDER)
}
