//! Refuses a plan whose trials cannot be shown as they are asked for, or cannot measure what they claim to.

pub mod layers;
mod levels;
mod looks;
pub mod luminance;
mod procedures;
mod timing;
mod whole;

pub use whole::{Checked, checked, clear_of_patch};
