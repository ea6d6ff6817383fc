//! One press: a reaction, or the end of a ramp or an adjustment.

use crate::base::diagnostic::Fault;
use crate::base::random::normal;
use crate::task::button::Button;
use crate::task::given::Given;
use crate::task::menu::{Menu, Reaction};
use crate::task::mind::{Intent, Mind};
use crate::task::question::{Bench, Grammar, Task};
use schemars::JsonSchema;
use serde::Deserialize;

/// One press of Space or of a gamepad button.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct PressSpec {}

impl Grammar for PressSpec {
    fn compile(&self, bench: &Bench) -> Result<Box<dyn Task>, Fault> {
        let mut menu = (bench.menu)(vec!["pressed".into()])?;
        if menu.confirm {
            return Err(bench
                .place
                .at("confirm")
                .fault("a press cannot be confirmed", "remove `confirm`"));
        }
        if !menu.has_own_keys {
            menu.keys = vec![Button::Space];
        }
        Ok(Box::new(Press(menu)))
    }
}

#[derive(Debug)]
struct Press(Menu);

impl Task for Press {
    fn menu(&self) -> &Menu {
        &self.0
    }

    /// One threshold is drawn for each ramp, not for each frame.
    fn intend(&self, _: Option<Given>, mind: &mut dyn Mind) -> Intent {
        let noise = normal(mind.draws());
        if !mind.level_moves() {
            return Intent::Give(Given::Choice(0));
        }
        Intent::PressAt(mind.threshold() * (1.0 + mind.parameter("threshold_noise", 0.06) * noise))
    }

    fn react(&self, button: Button, _: Option<usize>) -> Option<Reaction> {
        let is_press =
            matches!(button, Button::Enter | Button::Face(_)) || self.0.keys.contains(&button);
        is_press.then_some(Reaction::Answer(0))
    }

    fn labels(&self) -> Vec<String> {
        Vec::new()
    }

    fn marks_a_moment(&self) -> bool {
        true
    }
}
