//! The journal's own thread, so that no frame waits for the disk.

use crate::base::diagnostic::{Error, Result};
use crate::record::journal::Journal;
use crate::record::session::Record;
use crate::session::engine::Event;
use crate::session::view::Hold;
use std::io::Write;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

/// How soon a failed write is tried again.
const RETRY_AFTER: Duration = Duration::from_secs(1);

pub struct Scribe {
    records: Sender<Record>,
    /// News for the engine: a trial is safe on the disk, or the disk has failed.
    pub events: Receiver<Event>,
    thread: JoinHandle<Result<()>>,
}

impl Scribe {
    pub fn start(journal: Journal) -> Self {
        let (records, received) = mpsc::channel();
        let (event_sender, events) = mpsc::channel();
        let writer = Writer {
            journal,
            events: event_sender,
            unsaved_trials: 0,
            failing: false,
        };

        Self {
            records,
            events,
            thread: std::thread::spawn(move || writer.run(&received)),
        }
    }

    pub fn append(&self, record: Record) {
        // If the thread has gone, `finish` says why.
        let _ = self.records.send(record);
    }

    /// Waits until every record has been written.
    pub fn finish(self) -> Result<()> {
        // Closing the channel tells the thread to end.
        drop(self.records);
        self.thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

struct Writer {
    journal: Journal,
    events: Sender<Event>,
    unsaved_trials: usize,
    /// Whether the engine has been told to hold for the disk.
    failing: bool,
}

impl Writer {
    fn run(mut self, records: &Receiver<Record>) -> Result<()> {
        loop {
            match records.recv_timeout(RETRY_AFTER) {
                Ok(record) => self.append(&record),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return self.close(),
            }
            if !self.journal.unwritten().is_empty() {
                self.write();
            }
        }
    }

    fn append(&mut self, record: &Record) {
        self.journal.append(record);
        if matches!(record, Record::Trial(_)) {
            self.unsaved_trials += 1;
        }
    }

    fn write(&mut self) {
        let durably = self.unsaved_trials > 0;
        match self.journal.write(durably) {
            Ok(()) => self.announce_saved(),
            Err(_) if self.failing => {}
            Err(error) => {
                self.failing = true;
                self.tell(Event::Hold(Hold::Disk(error.to_string())));
            }
        }
    }

    fn close(mut self) -> Result<()> {
        if let Err(error) = self.journal.write(true) {
            return Err(rescue(&self.journal, &error));
        }
        self.announce_saved();

        if self.journal.table_is_stale {
            eprintln!(
                "warning: trials.csv could not be written, perhaps because it is open elsewhere; \
                 `fechner export` gives every trial"
            );
        }
        Ok(())
    }

    fn announce_saved(&mut self) {
        for _ in 0..self.unsaved_trials {
            self.tell(Event::Durable);
        }
        // Only this event ends a hold for the disk, so one is needed even with no trial saved.
        if self.failing && self.unsaved_trials == 0 {
            self.tell(Event::Durable);
        }

        self.unsaved_trials = 0;
        self.failing = false;
    }

    fn tell(&self, event: Event) {
        // The session may be over.
        let _ = self.events.send(event);
    }
}

/// Puts what the session's disk would not take in the temporary folder, or else in the message.
fn rescue(journal: &Journal, cause: &std::io::Error) -> Error {
    let lines = journal.unwritten();
    let kept = match save_elsewhere(lines) {
        Ok(path) => path.display().to_string(),
        Err(_) => format!("these lines:\n{}", String::from_utf8_lossy(lines)),
    };

    let folder = journal.folder.display();
    Error::failure(
        format!("the last records could not be added to {folder}: {cause}"),
        format!(
            "make room and resume, which runs the unsaved trial again; its record is in {kept}"
        ),
    )
}

fn save_elsewhere(lines: &[u8]) -> std::io::Result<PathBuf> {
    let mut file = tempfile::Builder::new()
        .prefix("fechner-rescued-")
        .suffix(".jsonl")
        .tempfile()?;
    file.write_all(lines)?;

    let (_file, path) = file.keep()?;
    Ok(path)
}
