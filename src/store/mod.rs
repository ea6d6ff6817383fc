//! Everything that is kept on disk.

pub mod export;
pub mod files;
mod journal;
mod progress;
pub mod rows;
mod session;
pub mod settings;
pub mod tables;

pub use journal::Journal;
pub use progress::{History, Seat};
pub use session::{JOURNAL, Session, session_folders};
