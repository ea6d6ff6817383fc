//! Reading a session's folder back.

use crate::base::diagnostic::{Error, Result};
use crate::session::{FORMAT, Header, Record, Session};
use itertools::Itertools;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

pub const JOURNAL: &str = "session.jsonl";
const DEEPEST_FOLDER: usize = 8;

fn open(folder: &Path) -> Result<(Header, BufReader<std::fs::File>, u64)> {
    let path = folder.join(JOURNAL);
    let unreadable = |error| Error::unreadable(&path, error);
    let (mut reader, mut line) = (
        BufReader::new(std::fs::File::open(&path).map_err(unreadable)?),
        Vec::new(),
    );
    reader.read_until(b'\n', &mut line).map_err(unreadable)?;
    let refuse = |cause: &dyn std::fmt::Display| {
        Error::input(
            format!(
                "{}:1: this is not the header of a session: {cause}",
                path.display()
            ),
            "restore the file from a backup; trials.csv beside it still lists the trials",
        )
    };
    let header = match serde_json::from_slice(&line).map_err(|error| refuse(&error))? {
        Record::Session(header) if line.ends_with(b"\n") => *header,
        _ => return Err(refuse(&"it is another kind of record, or was cut short")),
    };
    if header.format != FORMAT {
        return Err(Error::input(
            format!("{} has format {}", path.display(), header.format),
            "update Fechner to read it",
        ));
    }
    header
        .calibration
        .validate()
        .map_err(|cause| refuse(&format!("in the calibration, {cause}")))?;
    let seats = 1..=crate::trial::MOST_SEATS;
    if !(1.0..=2000.0).contains(&header.sitting.refresh_hz)
        || !seats.contains(&header.observers.len())
        || header.ordinal > 1 << 30
    {
        return Err(refuse(&"its refresh rate or its observers are impossible"));
    }
    Ok((header, reader, line.len() as u64))
}

pub fn read_header(folder: &Path) -> Result<Header> {
    Ok(open(folder)?.0)
}

/// `path` is the session's folder, or the journal in it.
pub fn read_session(path: &Path) -> Result<Session> {
    let folder = path
        .parent()
        .filter(|_| path.ends_with(JOURNAL))
        .unwrap_or(path);
    let (header, mut reader, whole_length) = open(folder)?;
    let mut session = Session {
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
        reader
            .read_until(b'\n', &mut line)
            .map_err(|error| Error::unreadable(&file, error))?;
        if !line.ends_with(b"\n") {
            break;
        }
        session.whole_length += line.len() as u64;
        if line.trim_ascii().is_empty() {
            continue;
        }
        let taken = serde_json::from_slice(&line)
            .map_err(|_| "this line is damaged".into())
            .and_then(|record| session.take(record));
        session.damage.extend(
            taken
                .err()
                .map(|cause| format!("{}:{number}: {cause}", file.display())),
        );
    }
    Ok(session)
}

/// The sessions at or under a path, in the order of their names.
pub fn session_folders(path: &Path) -> Vec<PathBuf> {
    fn search(path: &Path, depth: usize) -> Vec<PathBuf> {
        if path.join(JOURNAL).is_file() || path.ends_with(JOURNAL) {
            return vec![path.into()];
        }
        let entries = std::fs::read_dir(path)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        entries
            .filter(|entry| depth > 0 && entry.is_dir())
            .sorted()
            .flat_map(|entry| search(&entry, depth - 1))
            .collect()
    }
    search(path, DEEPEST_FOLDER)
}
