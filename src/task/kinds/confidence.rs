//! A rating of confidence in the answer before.

use crate::base::diagnostic::Fault;
use crate::task::given::Given;
use crate::task::menu::Menu;
use crate::task::mind::{Intent, Mind};
use crate::task::question::{Bench, Grammar, Task};
use schemars::JsonSchema;
use serde::Deserialize;

/// Evidence this far from doubt, in standard deviations, fills the scale.
const CERTAIN: f64 = 1.8;

/// A rating of confidence in the answer before, from unsure to sure.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct ConfidenceSpec {
    /// The top of the scale, which runs from 1.
    #[schemars(range(min = 2, max = 10))]
    points: u32,
}

impl Grammar for ConfidenceSpec {
    fn compile(&self, bench: &Bench) -> Result<Box<dyn Task>, Fault> {
        Ok(Box::new(Confidence(bench.scale(self.points)?)))
    }
}

#[derive(Debug)]
struct Confidence(Menu);

impl Task for Confidence {
    fn menu(&self) -> &Menu {
        &self.0
    }

    fn intend(&self, _: Option<Given>, mind: &mut dyn Mind) -> Intent {
        let points = self.0.choices.len();
        let rating = (*mind.sureness() * points as f64 / CERTAIN) as usize;
        Intent::Give(Given::Choice(rating.min(points - 1)))
    }

    fn is_always_drawn(&self) -> bool {
        true
    }
}
