//! Model observers. What one intends on a trial depends on the seed and that trial alone.

pub mod hands;
pub mod model;
pub mod planted;
pub mod senses;
