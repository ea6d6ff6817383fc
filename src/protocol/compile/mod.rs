//! From a protocol's spec to its plan.
//!
//! Compiling goes on past faults, so that all are reported at once and so that a stored session
//! keeps every trial that it could run. What is merely unfit to show is left to `check`.

mod blocks;
mod context;
mod derived;
mod design;
mod rows;
mod samples;
mod script;
mod setting;
mod whole;

pub use whole::{Stated, compile};
