//! The window, keys, gamepads, sound, trigger port and photometers.

mod frames;
pub mod gamepad;
pub mod input;
pub mod photometer;
mod platform;
pub mod sound;
pub mod stage;
pub mod triggers;
pub mod window;

pub use frames::Refresh;
