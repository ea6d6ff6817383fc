//! The grammar that all questions share. Each type's own keys are in its file.

use super::kinds::TaskSpec;
use super::menu::Menu;
use super::question::Question;
use crate::base::diagnostic::{Fault, Place};
use crate::expr::scope::Scope;
use crate::record::value::Value;
use schemars::JsonSchema;
use serde::Deserialize;

/// Something to ask.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct QuestionSpec {
    #[serde(flatten)]
    pub task: TaskSpec,
    /// Shown with the choices while it is asked. Without text, the screen stays bare.
    pub text: Option<String>,
    /// What the first and the last choice mean.
    pub ends: Option<[String; 2]>,
    /// A key for each choice: a digit, a letter, left, right, up, down or space. By default, choices
    /// that are named like keys get those, and others get 1, 2, 3 and so on.
    pub keys: Option<Vec<Value>>,
    /// Whether a choice must be entered with Enter, and can be erased until then.
    #[serde(default)]
    pub confirm: bool,
}

impl QuestionSpec {
    /// `scope` holds what stays the same throughout a session.
    pub fn compile(&self, name: &str, scope: &Scope, place: &Place) -> Result<Question, Fault> {
        let menu = |choices: Vec<String>| {
            let mut keys = None;
            if let Some(written) = &self.keys {
                let key = |(index, key)| scope.name(key, &place.at("keys").at(index));
                keys = Some(
                    written
                        .iter()
                        .enumerate()
                        .map(key)
                        .collect::<Result<_, _>>()?,
                );
            }
            Menu::new(choices, keys, self.confirm, place)
        };
        Ok(Question {
            name: name.into(),
            kind: self.task.kind(),
            task: self.task.compile(&super::question::Bench {
                scope,
                place,
                menu: &menu,
            })?,
        })
    }
}
