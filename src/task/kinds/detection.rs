//! Yes or no: was the signal there?

use crate::base::diagnostic::Fault;
use crate::base::random::normal;
use crate::record::value::Value;
use crate::task::given::Given;
use crate::task::menu::Menu;
use crate::task::mind::{D_PRIME, Intent, Mind, SLOPE};
use crate::task::question::{Bench, Grammar, Task};
use schemars::JsonSchema;
use serde::Deserialize;

const SIGNAL: Given = Given::Choice(0);
const NOISE: Given = Given::Choice(1);

/// Two choices, of which the first means that the signal was there.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct DetectionSpec {
    /// The signal's choice and then the other, such as ["yes", "no"].
    choices: [Value; 2],
    /// The right choice, such as "$present".
    answer: Value,
}

impl Grammar for DetectionSpec {
    fn compile(&self, bench: &Bench) -> Result<Box<dyn Task>, Fault> {
        Ok(Box::new(Detection(bench.named_choices(&self.choices)?)))
    }

    fn answer(&self) -> Option<&Value> {
        Some(&self.answer)
    }
}

#[derive(Debug)]
struct Detection(Menu);

impl Task for Detection {
    fn menu(&self) -> &Menu {
        &self.0
    }

    /// Signal detection with equal variances.
    fn intend(&self, right: Option<Given>, mind: &mut dyn Mind) -> Intent {
        let d_prime = mind.parameter("d_prime", D_PRIME) * mind.revealed();
        let mut signal = 0.0;
        if right == Some(SIGNAL) {
            let gain = mind
                .strength()
                .map(|strength| strength.powf(mind.parameter("slope", SLOPE) / 2.0));
            signal = d_prime * gain.unwrap_or(1.0);
        }

        let evidence =
            signal + normal(mind.draws()) - d_prime / 2.0 - mind.parameter("criterion", 0.0);
        *mind.sureness() = evidence.abs();
        Intent::Give(if evidence < 0.0 { NOISE } else { SIGNAL })
    }

    fn is_catch(&self, right: Given) -> bool {
        right == NOISE
    }
}
