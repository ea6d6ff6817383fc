//! Procedures choose each trial's level from the outcomes so far.
//!
//! A procedure must depend on nothing but its settings, the outcomes that it is told and the
//! generator that it is given: an interrupted session resumes by telling it those outcomes again.
//! `examples/custom_procedure.rs` adds one to the command line.

mod limits;
mod quest;
mod rule;
mod staircase;

pub use crate::base::random::Generator;
#[doc(inline)]
pub use crate::record::trial::Outcome;
pub use limits::{Adjustment, Limits};
pub use quest::{QuestGrid, QuestPlus};
pub use rule::{Factory, Procedure, Registry};
pub use staircase::{Staircase, StaircaseRule};
