//! The report's physical measures, as a space.

use crate::analysis::model::Measures;
use crate::base::statistics::mean;
use crate::fit::{Matrix, Space};
use crate::record::design::Design;
use itertools::Itertools;

const CYCLES: &str = "cycles";
const PERIODICITY: &str = "periodicity";
pub const DIMENSIONS: [&str; 4] = [
    "low-frequency energy",
    "mid-frequency energy",
    "contrast",
    PERIODICITY,
];

/// Periodicity is the rank of the cycles, and ties share their ranks.
pub fn add_periodicity(design: &mut Design) {
    let cycles = design
        .stimuli
        .values()
        .filter_map(|stimulus| stimulus.measures.get(CYCLES).copied());
    let sorted = cycles.sorted_by(f64::total_cmp).collect_vec();

    for stimulus in design.stimuli.values_mut() {
        if let Some(&own) = stimulus.measures.get(CYCLES) {
            let ranks = sorted
                .iter()
                .positions(|&other| other == own)
                .map(|rank| rank as f64 + 1.0);
            stimulus
                .measures
                .insert(PERIODICITY.into(), mean(&ranks.collect_vec()));
        }
    }
}

/// The measures as a space, if there are several. Cycles count once, by their rank.
pub fn physical_space(stimuli: &[String], measures: &Measures) -> Option<Space> {
    let mut space = Space {
        stimuli: stimuli.to_vec(),
        dimensions: Vec::new(),
        coordinates: Matrix::zeros(stimuli.len(), 0),
    };
    for (name, values) in measures.iter().filter(|(name, _)| *name != CYCLES) {
        space.append(name, values);
    }
    (space.dimensions.len() > 1).then_some(space)
}
