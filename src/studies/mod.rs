//! What belongs to the two published studies alone: their measures, model observers and analyses.
//! docs/studies.md gives their sources.

mod discs;
pub mod spectrograms;

use crate::analysis::model::Model;
use crate::analysis::models::MODELS;
use crate::protocol::plan::Plan;
use crate::record::design::Design;
use crate::session::observer::senses::Senses;

pub const SENSES: Senses = Senses {
    contrast_threshold: discs::observer::threshold,
    identification: spectrograms::observer::identification,
    rating: spectrograms::observer::rating,
};

/// The general models, and then the studies' own.
pub fn catalogue() -> Vec<Model> {
    let own = [
        spectrograms::variants::MODEL,
        spectrograms::variants::SCALING,
        discs::interrelation::MODEL,
    ];
    [MODELS, &own].concat()
}

/// A plan's design, with what the studies' analyses need to know.
pub fn annotated(plan: &Plan) -> Design {
    let mut design = plan.design.clone();
    spectrograms::measures::add_periodicity(&mut design);
    discs::compound::note_all(plan, &mut design);
    design
}
