//! The journal's own thread, so that no frame waits for the disk.

use crate::base::diagnostic::{Error, Result};
use crate::record::Journal;
use crate::session::{Event, Hold, Record};
use std::io::Write;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

pub struct Scribe {
    records: Sender<Record>,
    pub events: Receiver<Event>,
    thread: JoinHandle<Result<()>>,
}

impl Scribe {
    pub fn start(journal: Journal) -> Self {
        let ((records, received), (sender, events)) = (mpsc::channel(), mpsc::channel());
        Self {
            records,
            events,
            thread: std::thread::spawn(move || keep(journal, &received, &sender)),
        }
    }

    pub fn append(&self, record: Record) {
        // If the thread has gone, `finish` says why.
        let _ = self.records.send(record);
    }

    pub fn finish(self) -> Result<()> {
        drop(self.records);
        self.thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

fn keep(mut journal: Journal, records: &Receiver<Record>, events: &Sender<Event>) -> Result<()> {
    let (mut trials, mut failing) = (0, false);
    loop {
        let record = records.recv_timeout(Duration::from_secs(1));
        if let Ok(record) = &record {
            journal.append(record);
            trials += usize::from(matches!(record, Record::Trial(_)));
        }
        let closed = matches!(record, Err(RecvTimeoutError::Disconnected));
        if journal.unwritten().is_empty() && !closed {
            continue;
        }
        match journal.write(trials > 0 || closed) {
            Ok(()) => {
                let saved = std::mem::take(&mut trials).max(std::mem::take(&mut failing).into());
                (0..saved).for_each(|_| drop(events.send(Event::Durable)));
            }
            Err(error) if closed => return Err(rescue(&journal, &error)),
            Err(error) if !std::mem::replace(&mut failing, true) => {
                drop(events.send(Event::Hold(Hold::Disk(error.to_string()))))
            }
            Err(_) => {}
        }
        if closed {
            if journal.table_is_stale {
                eprintln!(
                    "warning: trials.csv could not be written, perhaps because it is open elsewhere; `fechner export` gives every trial"
                );
            }
            return Ok(());
        }
    }
}

/// Puts what the session's disk would not take in the temporary folder, or else in the message.
fn rescue(journal: &Journal, cause: &std::io::Error) -> Error {
    let save = || {
        let mut file = tempfile::Builder::new()
            .prefix("fechner-rescued-")
            .suffix(".jsonl")
            .tempfile()?;
        file.write_all(journal.unwritten())?;
        std::io::Result::Ok(file.keep()?.1.display().to_string())
    };
    let kept = save().unwrap_or_else(|_| {
        format!(
            "these lines:\n{}",
            String::from_utf8_lossy(journal.unwritten())
        )
    });
    Error::failure(
        format!(
            "the last records could not be added to {}: {cause}",
            journal.folder.display()
        ),
        format!(
            "make room and resume, which runs the unsaved trial again; its record is in {kept}"
        ),
    )
}
