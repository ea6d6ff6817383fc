//! Reading a journal back, as it was written. `protocol::stored` also migrates it.

use super::header::{FORMAT, Header};
use super::session::{Record, Session};
use super::trial::MOST_SEATS;
use crate::base::diagnostic::{Error, Result};
use itertools::Itertools;
use std::fmt::Display;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

pub const JOURNAL: &str = "session.jsonl";
const DEEPEST_FOLDER: usize = 8;

struct Lines {
    path: PathBuf,
    reader: BufReader<File>,
    line: Vec<u8>,
}

impl Lines {
    fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(JOURNAL);
        let file = File::open(&path).map_err(|error| Error::unreadable(&path, error))?;
        Ok(Self {
            path,
            reader: BufReader::new(file),
            line: Vec::new(),
        })
    }

    /// Reads the next line, and says whether it is whole.
    fn advance(&mut self) -> Result<bool> {
        self.line.clear();
        self.reader
            .read_until(b'\n', &mut self.line)
            .map_err(|error| Error::unreadable(&self.path, error))?;
        Ok(self.line.ends_with(b"\n"))
    }

    fn no_header(&self, cause: impl Display) -> Error {
        Error::input(
            format!(
                "{}:1: this is not the header of a session: {cause}",
                self.path.display()
            ),
            "restore the file from a backup; trials.csv beside it still lists the trials",
        )
    }

    fn header(&mut self) -> Result<Header> {
        let is_whole = self.advance()?;
        let header =
            match serde_json::from_slice(&self.line).map_err(|error| self.no_header(error))? {
                Record::Session(header) if is_whole => *header,
                _ => return Err(self.no_header("it is another kind of record, or was cut short")),
            };

        if !(1..=FORMAT).contains(&header.format) {
            return Err(Error::input(
                format!("{} has format {}", self.path.display(), header.format),
                "update Fechner to read it",
            ));
        }
        if let Err(cause) = header.calibration.validate() {
            return Err(self.no_header(format!("in the calibration, {cause}")));
        }
        let is_possible = (1.0..=2000.0).contains(&header.sitting.refresh_hz)
            && (1..=MOST_SEATS).contains(&header.observers.len())
            && header.ordinal <= 1 << 30;
        if !is_possible {
            return Err(self.no_header("its refresh rate or its observers are impossible"));
        }
        Ok(header)
    }
}

pub fn read_header(folder: &Path) -> Result<Header> {
    Lines::open(folder)?.header()
}

/// The folder of a session that is named by its folder or by the journal in it.
pub fn session_folder(path: &Path) -> &Path {
    match path.parent() {
        Some(folder) if path.ends_with(JOURNAL) => folder,
        _ => path,
    }
}

pub fn read_session(path: &Path) -> Result<Session> {
    let folder = session_folder(path);
    let mut lines = Lines::open(folder)?;
    let header = lines.header()?;
    let mut session = Session::new(folder.into(), header, lines.line.len() as u64);

    let mut number = 1;
    while lines.advance()? {
        number += 1;
        session.whole_length += lines.line.len() as u64;
        if lines.line.trim_ascii().is_empty() {
            continue;
        }

        let taken = match serde_json::from_slice(&lines.line) {
            Ok(record) => session.take(record),
            Err(_) => Err("this line is damaged".into()),
        };
        if let Err(cause) = taken {
            session
                .damage
                .push(format!("{}:{number}: {cause}", lines.path.display()));
        }
    }
    Ok(session)
}

/// The sessions at or under a path, in the order of their names.
pub fn session_folders(path: &Path) -> Vec<PathBuf> {
    search(path, DEEPEST_FOLDER)
}

fn search(path: &Path, depth: usize) -> Vec<PathBuf> {
    if path.join(JOURNAL).is_file() || path.ends_with(JOURNAL) {
        return vec![path.into()];
    }
    let Ok(entries) = std::fs::read_dir(path) else {
        return Vec::new();
    };

    entries
        .flatten()
        .map(|entry| entry.path())
        .filter(|entry| depth > 0 && entry.is_dir())
        .sorted()
        .flat_map(|entry| search(&entry, depth - 1))
        .collect()
}
