//! Everything that touches the lab's hardware, and the drivers that join it to sessions.

pub mod calibration;
pub mod devices;
pub mod drivers;
pub mod gpu;
pub mod progress;
pub mod settings;
