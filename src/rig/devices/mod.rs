//! The window, keys, gamepads, sound, trigger port and photometers.

mod frames;
mod full_screen;
pub mod gamepad;
pub mod input;
mod listener;
pub mod photometer;
mod platform;
pub mod sound;
pub mod stage;
pub mod triggers;
pub mod window;

pub use frames::Refresh;
