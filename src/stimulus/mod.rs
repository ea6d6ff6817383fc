//! Stimuli: their grammar, their compiled form, and the scenes that they give.
//!
//! A [`spec::StimulusSpec`] is compiled once into a [`compiled::Stimulus`]. That gives the layers of a
//! [`scene::Scene`] on any frame, and [`reach`] bounds its luminance over all of them.

pub mod aperture;
pub mod assets;
pub mod compile;
pub mod compiled;
pub mod course;
pub mod grid;
pub mod pattern;
pub mod patterns;
pub mod picture;
pub mod pose;
pub mod reach;
pub mod scene;
pub mod spec;
pub mod spectrum;
pub mod text;
