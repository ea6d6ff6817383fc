//! Writing a session: `session.jsonl`, which only grows, and `trials.csv`, which follows it.

use super::header::{Clock, Header};
use super::read::{JOURNAL, read_header, read_session, session_folder};
use super::rows::Columns;
use super::session::{Record, Session};
use crate::base::diagnostic::{Error, Result};
use crate::base::files;
use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

const TABLE: &str = "trials.csv";

/// Reads a session, and migrates it if it is of an earlier format.
pub type Reader = fn(&Path) -> Result<Session>;

pub struct Journal {
    pub folder: PathBuf,
    reader: Reader,
    header: Header,
    clock: Clock,
    columns: Columns,
    file: File,
    written_length: u64,
    unwritten_lines: Vec<u8>,
    unwritten_rows: Vec<u8>,
    /// Whether the table lags the journal, because it could not be written.
    pub table_is_stale: bool,
    _lock: File,
}

/// The lock has a file of its own, since on Windows a locked journal could not be read.
fn lock(folder: &Path) -> Result<File> {
    let path = folder.join(".lock");
    let file = File::create(&path).map_err(|error| Error::unwritable(&path, error))?;
    file.try_lock().map_err(|_| {
        Error::input(
            format!("another process is running {}", folder.display()),
            "stop that one first",
        )
    })?;
    Ok(file)
}

fn push_line(record: &Record, lines: &mut Vec<u8>) {
    serde_json::to_writer(&mut *lines, record).expect("records have only text keys");
    lines.push(b'\n');
}

/// Makes the first free folder of the session's observers and experiment, and gives its name.
fn claim_folder(data: &Path, header: &Header) -> Result<String> {
    let observers = files::slug(&header.observers.join("-"));
    let experiment = files::slug(header.experiment());

    let mut number = 1;
    loop {
        let name = format!("{observers}_{experiment}_{number:03}");
        match std::fs::create_dir(data.join(&name)) {
            Ok(()) => return Ok(name),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
            Err(error) => return Err(Error::unwritable(data, error)),
        }
    }
}

/// Opens a file for writing, without whatever follows `length`.
fn open_cut(path: &Path, length: u64) -> io::Result<File> {
    let file = OpenOptions::new().write(true).open(path)?;
    file.set_len(length)?;
    Ok(file)
}

impl Journal {
    /// Takes the next free folder under `data`, and names the session after it.
    pub fn create(data: &Path, header: &mut Header) -> Result<Self> {
        files::make_folder(data)?;
        header.name = claim_folder(data, header)?;
        let folder = data.join(&header.name);
        let lock = lock(&folder)?;

        let mut first_line = Vec::new();
        push_line(&Record::Session(header.clone().into()), &mut first_line);
        files::replace(&folder.join(JOURNAL), &first_line)?;

        // A new name survives a power cut only once its folder is synced.
        #[cfg(unix)]
        for parent in [&folder, data] {
            File::open(parent)
                .and_then(|parent| parent.sync_all())
                .map_err(|error| Error::unwritable(parent, error))?;
        }

        Self::open(&read_session(&folder)?, read_session, lock)
    }

    /// Reopens an unfinished session, without its torn last line if it has one.
    /// `path` is the session's folder, or the journal in it.
    pub fn resume(path: &Path, reader: Reader) -> Result<(Self, Session)> {
        let folder = session_folder(path);

        // Only a session's folder gets a lock file, and only a locked journal has stopped growing.
        read_header(folder)?;
        let lock = lock(folder)?;
        let session = reader(folder)?;

        if let Some(damage) = session.damage.first() {
            return Err(Error::input(
                damage,
                "restore the file from a backup, or start a new session; \
                 `fechner export` still gives the intact trials",
            ));
        }
        if session.end.is_some() {
            return Err(Error::input(
                format!("{} has already ended", folder.display()),
                "start a new one with `fechner run`",
            ));
        }
        Ok((Self::open(&session, reader, lock)?, session))
    }

    fn open(session: &Session, reader: Reader, lock: File) -> Result<Self> {
        let path = session.folder.join(JOURNAL);
        let file = open_cut(&path, session.whole_length)
            .map_err(|error| Error::unwritable(&path, error))?;

        let mut journal = Self {
            folder: session.folder.clone(),
            reader,
            header: session.header.clone(),
            clock: session.header.sitting.clock,
            columns: Columns::new([&session.header]),
            file,
            written_length: session.whole_length,
            unwritten_lines: Vec::new(),
            unwritten_rows: Vec::new(),
            table_is_stale: false,
            _lock: lock,
        };
        journal.table_is_stale = journal.rewrite_table(session).is_err();
        Ok(journal)
    }

    pub fn append(&mut self, record: &Record) {
        push_line(record, &mut self.unwritten_lines);
        match record {
            Record::Resumed(sitting) => self.clock = sitting.clock,
            Record::Trial(trial) => {
                let rows = &mut self.unwritten_rows;
                self.columns
                    .write_trial(&self.header, self.clock, trial, rows);
            }
            _ => {}
        }
    }

    /// What has been appended and not yet written.
    pub fn unwritten(&self) -> &[u8] {
        &self.unwritten_lines
    }

    /// Writes what was appended and, if `sync`, waits for the disk. After a failure it can be called again.
    pub fn write(&mut self, sync: bool) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(self.written_length))?;
        self.file.write_all(&self.unwritten_lines)?;
        if sync {
            self.file.sync_data()?;
        }
        self.written_length += self.unwritten_lines.len() as u64;
        self.unwritten_lines.clear();

        self.update_table();
        Ok(())
    }

    /// A failure only marks the table as stale, since the journal can give it again.
    fn update_table(&mut self) {
        let rows = std::mem::take(&mut self.unwritten_rows);
        if self.table_is_stale {
            if let Ok(session) = (self.reader)(&self.folder) {
                self.table_is_stale = self.rewrite_table(&session).is_err();
            }
        } else if !rows.is_empty() {
            self.table_is_stale = self.extend_table(&rows).is_err();
        }
    }

    fn rewrite_table(&self, session: &Session) -> io::Result<()> {
        let mut table = Vec::new();
        self.columns.write_sessions([session], &mut table)?;
        std::fs::write(self.folder.join(TABLE), table)
    }

    fn extend_table(&self, rows: &[u8]) -> io::Result<()> {
        let path = self.folder.join(TABLE);
        OpenOptions::new().append(true).open(path)?.write_all(rows)
    }
}
