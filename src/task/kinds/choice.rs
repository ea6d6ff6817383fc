//! One of several choices: identification, or a forced choice.

use crate::base::diagnostic::Fault;
use crate::base::random::{normal, weighted_index};
use crate::base::statistics::normal_cdf;
use crate::record::value::Value;
use crate::task::given::Given;
use crate::task::menu::Menu;
use crate::task::mind::{D_PRIME, Intent, Mind, SLOPE, middle};
use crate::task::question::{Bench, Grammar, Task};
use rand::RngExt;
use schemars::JsonSchema;
use serde::Deserialize;
use std::f64::consts::SQRT_2;

/// One of several choices: identification, or a forced choice.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct ChoiceSpec {
    /// The possible answers' names, such as ["left", "right"].
    #[schemars(length(min = 2, max = 64))]
    choices: Vec<Value>,
    /// The right choice, usually a $reference.
    answer: Option<Value>,
}

impl Grammar for ChoiceSpec {
    fn compile(&self, bench: &Bench) -> Result<Box<dyn Task>, Fault> {
        Ok(Box::new(Choice(bench.named_choices(&self.choices)?)))
    }

    fn answer(&self) -> Option<&Value> {
        self.answer.as_ref()
    }
}

#[derive(Debug)]
struct Choice(Menu);

impl Choice {
    fn choose(&self, right: Option<usize>, mind: &mut dyn Mind) -> usize {
        if let Some(pulls) = mind.pulls(&self.0.choices) {
            return weighted_index(&pulls, mind.draws());
        }

        let count = self.0.choices.len();
        if let Some(right) = right {
            let chance = self.chance_of_being_right(mind);
            if mind.draws().random::<f64>() < chance {
                return right;
            }
            return (right + mind.draws().random_range(1..count)) % count;
        }

        match mind.constant_level() {
            Some(level) if count == 2 => {
                let equal = mind.parameter("threshold", middle(level.span));
                usize::from(level.value + level.span.width() / 6.0 * normal(mind.draws()) > equal)
            }
            _ => mind.draws().random_range(0..count),
        }
    }

    /// A Weibull function of the level or, with no level, what d' gives in two intervals.
    fn chance_of_being_right(&self, mind: &dyn Mind) -> f64 {
        let Some(strength) = mind.strength() else {
            return normal_cdf(mind.parameter("d_prime", D_PRIME) / SQRT_2);
        };
        let guess = 1.0 / self.0.choices.len() as f64;
        let lapse = mind.parameter("lapse", 0.01);
        1.0 - lapse - (1.0 - guess - lapse) * (-strength.powf(mind.parameter("slope", SLOPE))).exp()
    }
}

impl Task for Choice {
    fn menu(&self) -> &Menu {
        &self.0
    }

    fn intend(&self, right: Option<Given>, mind: &mut dyn Mind) -> Intent {
        let right = right.map(|Given::Choice(index)| index);
        let choice = self.choose(right, mind);
        *mind.sureness() = (f64::from(Some(choice) == right) + normal(mind.draws())).abs();
        Intent::Give(Given::Choice(choice))
    }

    /// In partial identification, some stimuli have no right answer.
    fn admits_other_stimuli(&self) -> bool {
        true
    }
}
