//! The stored formats, with their readers and writers. docs/data.md describes them for other languages.

pub mod calibration;
pub mod conventions;
pub mod design;
pub mod export;
pub mod header;
pub mod journal;
pub mod read;
pub mod roles;
pub mod rows;
pub mod session;
pub mod trial;
pub mod value;
