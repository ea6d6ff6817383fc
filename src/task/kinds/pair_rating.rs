//! Ratings of how alike, or how different, two stimuli are.

use crate::base::diagnostic::Fault;
use crate::base::random::normal;
use crate::task::given::Given;
use crate::task::menu::Menu;
use crate::task::mind::{Intent, Mind};
use crate::task::question::{Bench, Grammar, Task};
use schemars::JsonSchema;
use serde::Deserialize;

/// A rating of a pair, on which higher means more alike.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct SimilaritySpec {
    /// The top of the scale, which runs from 1.
    #[schemars(range(min = 2, max = 10))]
    points: u32,
}

/// A rating of a pair, on which higher means more different.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct DissimilaritySpec {
    /// The top of the scale, which runs from 1.
    #[schemars(range(min = 2, max = 10))]
    points: u32,
}

impl Grammar for SimilaritySpec {
    fn compile(&self, bench: &Bench) -> Result<Box<dyn Task>, Fault> {
        Ok(Box::new(PairRating {
            menu: bench.scale(self.points)?,
            higher_is_alike: true,
        }))
    }
}

impl Grammar for DissimilaritySpec {
    fn compile(&self, bench: &Bench) -> Result<Box<dyn Task>, Fault> {
        Ok(Box::new(PairRating {
            menu: bench.scale(self.points)?,
            higher_is_alike: false,
        }))
    }
}

#[derive(Debug)]
struct PairRating {
    menu: Menu,
    higher_is_alike: bool,
}

impl Task for PairRating {
    fn menu(&self) -> &Menu {
        &self.menu
    }

    fn intend(&self, _: Option<Given>, mind: &mut dyn Mind) -> Intent {
        let share = if self.higher_is_alike {
            1.0 - mind.apart()
        } else {
            mind.apart()
        };
        let top = (self.menu.choices.len() - 1) as f64;
        let rating = share * top + mind.parameter("rating_noise", 0.6) * normal(mind.draws());
        Intent::Give(Given::Choice(rating.round().clamp(0.0, top) as usize))
    }

    fn is_always_drawn(&self) -> bool {
        true
    }
}
