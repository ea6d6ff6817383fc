//! Writing a session: `session.jsonl`, which only grows, and `trials.csv`, which follows it.

use super::rows::Columns;
use super::{JOURNAL, read_session};
use crate::base::diagnostic::{Error, Result};
use crate::base::files;
use crate::session::{Clock, Header, Record, Session};
use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

const TABLE: &str = "trials.csv";

pub struct Journal {
    pub folder: PathBuf,
    header: Header,
    clock: Clock,
    columns: Columns,
    file: File,
    length: u64,
    /// What has been appended but is not yet on the disk.
    lines: Vec<u8>,
    rows: Vec<u8>,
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

fn line(record: &Record, lines: &mut Vec<u8>) {
    serde_json::to_writer(&mut *lines, record).expect("records have only text keys");
    lines.push(b'\n');
}

impl Journal {
    /// Takes the next free folder under `data`, and names the session after it.
    pub fn create(data: &Path, header: &mut Header) -> Result<Self> {
        files::make_folder(data)?;
        let stem = format!(
            "{}_{}",
            files::slug(&header.observers.join("-")),
            files::slug(header.experiment())
        );
        for number in 1.. {
            header.name = format!("{stem}_{number:03}");
            match std::fs::create_dir(data.join(&header.name)) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                Err(error) => return Err(Error::unwritable(data, error)),
                Ok(()) => break,
            }
        }
        let (folder, mut first) = (data.join(&header.name), Vec::new());
        let lock = lock(&folder)?;
        line(&Record::Session(header.clone().into()), &mut first);
        files::replace(&folder.join(JOURNAL), &first)?;
        // A new name survives a power cut only once its folder is synced.
        #[cfg(unix)]
        for parent in [&folder, data] {
            File::open(parent)
                .and_then(|parent| parent.sync_all())
                .map_err(|error| Error::unwritable(parent, error))?;
        }
        Self::open(&read_session(&folder)?, lock)
    }

    /// Reopens an unfinished session, without its torn last line if it has one.
    pub fn resume(path: &Path) -> Result<(Self, Session)> {
        let folder = read_session(path)?.folder;
        let lock = lock(&folder)?;
        let session = read_session(&folder)?;
        if let Some(damage) = session.damage.first() {
            let remedy = "restore the file from a backup, or start a new session; `fechner export` still gives the intact trials";
            return Err(Error::input(damage, remedy));
        }
        if session.end.is_some() {
            return Err(Error::input(
                format!("{} has already ended", folder.display()),
                "start a new one with `fechner run`",
            ));
        }
        Ok((Self::open(&session, lock)?, session))
    }

    fn open(session: &Session, lock: File) -> Result<Self> {
        let path = session.folder.join(JOURNAL);
        let file = OpenOptions::new()
            .write(true)
            .open(&path)
            .and_then(|file| file.set_len(session.whole_length).map(|()| file));
        let mut journal = Self {
            folder: session.folder.clone(),
            header: session.header.clone(),
            clock: session.header.sitting.clock,
            columns: Columns::new([&session.header]),
            file: file.map_err(|error| Error::unwritable(&path, error))?,
            length: session.whole_length,
            lines: Vec::new(),
            rows: Vec::new(),
            table_is_stale: false,
            _lock: lock,
        };
        journal.table_is_stale = journal.rewrite_table(session).is_err();
        Ok(journal)
    }

    fn rewrite_table(&self, session: &Session) -> Result<()> {
        let (mut table, path) = (Vec::new(), self.folder.join(TABLE));
        let written = self
            .columns
            .write_sessions([session], &mut table)
            .and_then(|()| std::fs::write(&path, table));
        written.map_err(|error| Error::unwritable(&path, error))
    }

    pub fn append(&mut self, record: &Record) {
        line(record, &mut self.lines);
        match record {
            Record::Resumed(sitting) => self.clock = sitting.clock,
            Record::Trial(trial) => {
                self.columns
                    .write_trial(&self.header, self.clock, trial, &mut self.rows)
            }
            _ => {}
        }
    }

    /// What has been appended and not yet written.
    pub fn unwritten(&self) -> &[u8] {
        &self.lines
    }

    /// Writes what was appended and, if `sync`, waits for the disk. After a failure it can be called again.
    pub fn write(&mut self, sync: bool) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(self.length))?;
        self.file.write_all(&self.lines)?;
        if sync {
            self.file.sync_data()?;
        }
        self.length += self.lines.len() as u64;
        self.lines.clear();
        let rows = std::mem::take(&mut self.rows);
        if self.table_is_stale {
            self.table_is_stale = read_session(&self.folder)
                .and_then(|session| self.rewrite_table(&session))
                .is_err();
        } else if !rows.is_empty() {
            let table = OpenOptions::new()
                .append(true)
                .open(self.folder.join(TABLE));
            self.table_is_stale = table.and_then(|mut table| table.write_all(&rows)).is_err();
        }
        Ok(())
    }
}
