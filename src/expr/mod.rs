//! A protocol's values, from the words in its file to numbers on one rig.
//!
//! Whatever a condition fixes is folded into constants when a trial is compiled. What is left are the
//! variables: a procedure's level, and values derived from earlier thresholds.

pub mod number;
pub mod scope;
pub mod wording;
pub mod written;
