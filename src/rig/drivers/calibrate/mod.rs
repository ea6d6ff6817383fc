//! Calibrating in the window: the photometer pass, its proof, and the estimate by eye.

mod bench;
mod by_eye;
mod display;
mod photometry;
mod saved;

pub use bench::Measuring;
pub use by_eye::by_eye;
pub use display::Display;
pub use photometry::{pass, verify};
