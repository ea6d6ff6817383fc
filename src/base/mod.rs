//! The shared floor: what both the experiment and its analysis stand on.

pub mod diagnostic;
pub mod files;
pub mod random;
#[warn(missing_docs)]
pub mod statistics;
pub mod table;
pub mod units;
