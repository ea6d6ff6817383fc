//! The models. Each has a file here, and a line in the list below.

mod all_or_none;
mod assessment;
mod choice;
pub(super) mod comparison;
mod confusions;
mod correspondence;
mod detection;
pub mod distance;
mod grt;
mod independent;
mod learning;
mod levels;
mod psychometric;
mod reaction;
pub mod scaling;
pub mod settings;
mod thresholds;

use super::model::Model;

/// In the order of their findings.
pub const MODELS: &[Model] = &[
    confusions::MODEL,
    choice::MODEL,
    all_or_none::MODEL,
    independent::MODEL,
    grt::MODEL,
    correspondence::MODEL,
    learning::MODEL,
    scaling::BY_INDSCAL,
    scaling::BY_STRESS,
    psychometric::MODEL,
    levels::MODEL,
    detection::MODEL,
    reaction::MODEL,
    settings::MODEL,
];
