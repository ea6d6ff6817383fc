//! Choices, their keys, and what each button does among them.

use super::button::Button;
use crate::base::diagnostic::{Fault, Place};
use itertools::Itertools;

const MOST_CHOICES: usize = 64;

#[derive(Clone, Debug)]
pub struct Menu {
    pub choices: Vec<String>,
    /// One for each choice, or none when there are too many choices for the digits.
    pub keys: Vec<Button>,
    /// Whether the protocol named the keys.
    pub has_own_keys: bool,
    /// Whether a choice must be entered, and can be erased until then.
    pub confirm: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reaction {
    Answer(usize),
    Select(usize),
    Erase,
}

fn key(name: &str) -> Option<Button> {
    Button::named(name).filter(|key| {
        !matches!(
            key,
            Button::Enter | Button::Erase | Button::Face(_) | Button::Other
        )
    })
}

/// Choices that are named like keys get those, and others get digits.
fn usual_keys(choices: &[String]) -> Vec<Button> {
    let by_name: Option<Vec<Button>> = choices.iter().map(|name| key(name)).collect();
    match by_name {
        Some(keys) if keys.iter().all_unique() => keys,
        _ => {
            let digits = (1..=choices.len()).map(|position| key(&position.to_string()));
            digits.collect::<Option<_>>().unwrap_or_default()
        }
    }
}

fn own_keys(names: &[String], count: usize, place: &Place) -> Result<Vec<Button>, Fault> {
    let mut keys = Vec::new();
    for (index, name) in names.iter().enumerate() {
        keys.push(key(name).ok_or_else(|| {
            place.at(index).fault(
                format!("`{name}` is not a key"),
                "use a digit, a letter, left, right, up, down or space",
            )
        })?);
    }

    if keys.len() != count || !keys.iter().all_unique() {
        return Err(place.fault(
            format!("there are {count} choices, and these are not as many different keys"),
            "give each choice a key of its own",
        ));
    }
    Ok(keys)
}

impl Menu {
    pub fn new(
        choices: Vec<String>,
        keys: Option<Vec<String>>,
        confirm: bool,
        place: &Place,
    ) -> Result<Self, Fault> {
        if !(1..=MOST_CHOICES).contains(&choices.len()) {
            let cause = format!("a question cannot have {} choices", choices.len());
            return Err(place.fault(cause, format!("give it from 2 to {MOST_CHOICES}")));
        }
        if let Some(twice) = choices.iter().duplicates().next() {
            return Err(place.at("choices").fault(
                format!("`{twice}` is listed twice"),
                "give each choice its own name",
            ));
        }

        Ok(Self {
            has_own_keys: keys.is_some(),
            keys: match keys {
                Some(names) => own_keys(&names, choices.len(), &place.at("keys"))?,
                None => usual_keys(&choices),
            },
            choices,
            confirm,
        })
    }

    /// Whether a choice can be given only by selecting it on the screen.
    pub fn needs_selection(&self) -> bool {
        self.confirm || self.keys.is_empty()
    }

    pub fn labels(&self) -> Vec<String> {
        let label =
            |(index, choice): (usize, &String)| match self.keys.get(index).map(ToString::to_string)
            {
                Some(key) if !key.eq_ignore_ascii_case(choice) && choice != "10" => {
                    format!("{}: {choice}", key.to_uppercase())
                }
                _ => choice.clone(),
            };
        self.choices.iter().enumerate().map(label).collect()
    }

    pub fn react(&self, button: Button, selected: Option<usize>) -> Option<Reaction> {
        if let Some(choice) = self.keys.iter().position(|key| *key == button) {
            return Some(if self.confirm {
                Reaction::Select(choice)
            } else {
                Reaction::Answer(choice)
            });
        }

        let count = self.choices.len();
        let has_face_buttons = count <= 4 && !self.confirm;
        match (button, selected) {
            (Button::Enter | Button::Face(0), Some(choice)) => Some(Reaction::Answer(choice)),
            (Button::Erase | Button::Face(1), Some(_)) => Some(Reaction::Erase),
            (Button::Face(face), None) if has_face_buttons && usize::from(face) < count => {
                Some(Reaction::Answer(face.into()))
            }
            (Button::Left, _) => Some(Reaction::Select(
                (selected.unwrap_or(0) + count - 1) % count,
            )),
            (Button::Right, _) => Some(Reaction::Select(
                selected.map_or(0, |choice| (choice + 1) % count),
            )),
            _ => None,
        }
    }

    /// The presses that give a choice, from nothing selected.
    pub fn presses_for(&self, choice: usize) -> Vec<Button> {
        let mut presses = match self.keys.get(choice) {
            Some(&key) => vec![key],
            None => vec![Button::Right; choice + 1],
        };
        if self.needs_selection() {
            presses.push(Button::Enter);
        }
        presses
    }
}
