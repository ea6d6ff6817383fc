//! Refuses a plan whose trials cannot be shown as they are asked for, or cannot measure what they claim to.

mod fixation;
pub mod layers;
mod levels;
pub mod luminance;
mod procedures;
mod timing;
mod whole;

pub use whole::{Checked, checked, clear_of_patch};
