//! Finds what was run, and does the analyses that apply.
//!
//! ```text
//! sessions -> Pool -> Dataset -> conditions -> each Model of the catalogue -> Findings
//! ```
//!
//! What each factor is for comes from the roles in a session's header, never from its trials.

pub mod calibration;
pub mod conditions;
pub mod dataset;
pub mod figure;
pub mod finding;
mod methods;
pub mod model;
pub mod models;
pub mod options;
mod pool;
mod ratings;
mod recovery;
pub mod run;
pub mod tables;
mod tabulate;
pub mod wording;
