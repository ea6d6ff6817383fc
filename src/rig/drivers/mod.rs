//! Drivers own the clock and the devices, and join them to the pure parts.

pub mod bindings;
pub mod calibrate;
mod controls;
pub mod doctor;
pub mod live;
mod opening;
mod operator;
pub mod pictures;
mod playback;
mod preflight;
pub mod preview;
mod readiness;
mod scribe;
pub mod simulated;
