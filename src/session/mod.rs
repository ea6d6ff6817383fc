//! Running a plan: which trial comes next, what each frame holds, and what is recorded.
//! Nothing here reads a clock, a file or a device.

pub mod composer;
mod conclusion;
pub mod engine;
pub mod gallery;
pub mod observer;
mod player;
mod run;
pub mod sequencer;
pub mod view;
