//! Everything that is kept on disk.

pub mod export;
pub mod files;
mod journal;
mod progress;
pub mod reports;
pub mod rows;
mod session;
pub mod settings;
pub mod tables;

pub use journal::Journal;
pub use progress::{History, Seat};
pub use session::{JOURNAL, read_header, read_session, session_folders};
