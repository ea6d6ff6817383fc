//! What each file in `kinds/` provides.

use super::button::Button;
use super::given::Given;
use super::menu::{Menu, Reaction};
use super::mind::{Intent, Mind};
use crate::base::diagnostic::{Fault, Place};
use crate::expr::scope::Scope;
use crate::record::value::Value;
use std::fmt::Debug;

#[derive(Debug)]
pub struct Question {
    pub name: String,
    /// Its type, as protocols and headers name it.
    pub kind: &'static str,
    pub task: Box<dyn Task>,
}

/// What a question is compiled with.
pub struct Bench<'a> {
    pub scope: &'a Scope<'a>,
    pub place: &'a Place,
    /// Gives some choices the keys that the protocol asks for.
    pub menu: &'a dyn Fn(Vec<String>) -> Result<Menu, Fault>,
}

impl Bench<'_> {
    pub fn named_choices(&self, written: &[Value]) -> Result<Menu, Fault> {
        let ground = self.scope.ground;
        let place = self.place.at("choices");
        if written.len() < 2 {
            return Err(place.fault(
                "there is nothing to choose between",
                "list two or more answers",
            ));
        }

        let mut choices = Vec::new();
        for (index, choice) in written.iter().enumerate() {
            let mut name = choice.to_string();
            if ground.conventions.values_in_text {
                name = self.scope.name(choice, &place.at(index)).map_err(|fault| Fault {
                    remedy: "choices stay the same throughout, so they can use only `values` and `groups`".into(),
                    ..fault
                })?;
            }
            choices.push(name);
        }
        (self.menu)(choices)
    }

    /// The ratings from 1 to `points`.
    pub fn scale(&self, points: u32) -> Result<Menu, Fault> {
        (self.menu)(
            (1..=points.clamp(2, 10))
                .map(|point| point.to_string())
                .collect(),
        )
    }
}

/// A type of question's own keys in a protocol.
pub trait Grammar {
    fn compile(&self, bench: &Bench) -> Result<Box<dyn Task>, Fault>;

    /// The right answer as it is written, usually a $reference.
    fn answer(&self) -> Option<&Value> {
        None
    }
}

/// The defaults serve any question that is answered from a menu.
pub trait Task: Debug + Send + Sync {
    fn menu(&self) -> &Menu;

    /// What a model observer will do about it.
    fn intend(&self, right: Option<Given>, mind: &mut dyn Mind) -> Intent;

    fn react(&self, button: Button, selected: Option<usize>) -> Option<Reaction> {
        self.menu().react(button, selected)
    }

    /// An answer as it is recorded.
    fn name_of(&self, Given::Choice(index): Given) -> &str {
        &self.menu().choices[index]
    }

    /// The labels of its choices on the screen.
    fn labels(&self) -> Vec<String> {
        self.menu().labels()
    }

    /// Whether its choices are drawn even when it has no text.
    fn is_always_drawn(&self) -> bool {
        false
    }

    /// Whether it asks only when something happened, and so can end a ramp or an adjustment.
    fn marks_a_moment(&self) -> bool {
        false
    }

    /// Whether a stimulus that is no choice can stand as its answer, which leaves it without a right one.
    fn admits_other_stimuli(&self) -> bool {
        false
    }

    /// Whether a trial with this right answer is a catch trial, which tells a procedure nothing.
    fn is_catch(&self, _right: Given) -> bool {
        false
    }
}
