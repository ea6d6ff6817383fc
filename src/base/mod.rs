//! The shared floor: what both the experiment and its analysis stand on.

pub mod diagnostic;
pub mod display;
pub mod files;
pub mod geometry;
pub mod interval;
pub mod light;
pub mod random;
pub mod relations;
pub mod search;
#[warn(missing_docs)]
pub mod statistics;
pub mod table;
pub mod units;
