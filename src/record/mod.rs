//! The stored formats, with their readers and writers.

pub mod calibration;
pub mod export;
mod journal;
mod read;
pub mod rows;

pub use journal::Journal;
pub use read::{JOURNAL, read_header, read_session, session_folders};
