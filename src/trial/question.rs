//! Questions, and what each button means to them.

use serde::{Deserialize, Serialize};
use std::fmt;

/// A key or gamepad button, by its meaning. The rig's settings say which physical one has each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Button {
    /// A digit or a lower-case letter.
    Character(char),
    /// A gamepad's four face buttons, from 0.
    Face(u8),
    Left,
    Right,
    Up,
    Down,
    Space,
    Enter,
    Erase,
    /// A gamepad button with no meaning of its own; it still leaves a page.
    Other,
}

const NAMED: [(Button, &str); 12] = [
    (Button::Left, "left"),
    (Button::Right, "right"),
    (Button::Up, "up"),
    (Button::Down, "down"),
    (Button::Space, "space"),
    (Button::Enter, "enter"),
    (Button::Erase, "erase"),
    (Button::Face(0), "button 1"),
    (Button::Face(1), "button 2"),
    (Button::Face(2), "button 3"),
    (Button::Face(3), "button 4"),
    (Button::Other, "other"),
];

impl Button {
    /// Ten is the zero key.
    pub fn named(name: &str) -> Option<Self> {
        match name.to_lowercase().as_bytes() {
            b"10" => Some(Self::Character('0')),
            [character] if character.is_ascii_alphanumeric() => {
                Some(Self::Character(char::from(*character)))
            }
            name => NAMED
                .iter()
                .find(|(_, known)| known.as_bytes() == name)
                .map(|(button, _)| *button),
        }
    }

    pub fn leaves_a_page(self) -> bool {
        matches!(
            self,
            Self::Space | Self::Enter | Self::Face(_) | Self::Other
        )
    }
}

impl fmt::Display for Button {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Character(character) => write!(f, "{character}"),
            _ => f.write_str(
                NAMED
                    .iter()
                    .find(|(button, _)| button == self)
                    .map_or("other", |(_, name)| name),
            ),
        }
    }
}

impl From<Button> for String {
    fn from(button: Button) -> Self {
        button.to_string()
    }
}

impl TryFrom<String> for Button {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        Self::named(&name).ok_or(format!(
            "`{name}` is not a digit, a letter, an arrow, space, enter, erase or button 1 to 4"
        ))
    }
}

/// What a question measures, which decides how it is analysed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// One of several choices: identification, or a forced choice.
    Choice,
    /// Two choices, of which the first means that the signal was there.
    Detection,
    /// A rating of a pair, on which higher means more alike.
    Similarity,
    /// A rating of a pair, on which higher means more different.
    Dissimilarity,
    /// A rating of confidence in the answer before, from unsure to sure.
    Confidence,
    /// One press of Space or of a gamepad button.
    Press,
}

impl Kind {
    pub fn is_rating(self) -> bool {
        matches!(
            self,
            Self::Similarity | Self::Dissimilarity | Self::Confidence
        )
    }
}

#[derive(Clone, Debug)]
pub struct Question {
    pub name: String,
    pub kind: Kind,
    /// With no text, nothing is drawn until a choice is selected.
    pub text: Option<String>,
    pub choices: Vec<String>,
    /// One for each choice, or none when there are too many choices for the digits.
    pub keys: Vec<Button>,
    /// What the lowest and highest rating mean.
    pub ends: Option<[String; 2]>,
    /// Whether a choice must be entered, and can be erased until then.
    pub confirm: bool,
}

pub(super) enum Effect {
    Answer(usize),
    Select(Option<usize>),
}

impl Question {
    /// Whether each choice has a gamepad button of its own.
    pub fn has_face_buttons(&self) -> bool {
        self.choices.len() <= 4 && !self.confirm
    }

    pub(super) fn effect(&self, button: Button, selected: Option<usize>) -> Option<Effect> {
        let last = self.choices.len() - 1;
        if let Some(choice) = self.keys.iter().position(|key| *key == button) {
            return Some(if self.confirm {
                Effect::Select(Some(choice))
            } else {
                Effect::Answer(choice)
            });
        }
        match (button, selected) {
            (Button::Enter | Button::Face(_), _) if self.kind == Kind::Press => {
                Some(Effect::Answer(0))
            }
            _ if self.kind == Kind::Press => None,
            (Button::Enter | Button::Face(0), Some(choice)) => Some(Effect::Answer(choice)),
            (Button::Erase | Button::Face(1), Some(_)) => Some(Effect::Select(None)),
            (Button::Face(face), None) if self.has_face_buttons() && usize::from(face) <= last => {
                Some(Effect::Answer(face.into()))
            }
            (Button::Left, _) => Some(Effect::Select(Some(
                selected
                    .and_then(|choice| choice.checked_sub(1))
                    .unwrap_or(last),
            ))),
            (Button::Right, _) => Some(Effect::Select(Some(
                selected.map_or(0, |choice| (choice + 1) % (last + 1)),
            ))),
            _ => None,
        }
    }

    /// The presses that give a choice, from nothing selected.
    pub fn presses_for(&self, choice: usize) -> Vec<Button> {
        match self.keys.get(choice) {
            Some(&key) if !self.confirm => vec![key],
            Some(&key) => vec![key, Button::Enter],
            None => std::iter::repeat_n(Button::Right, choice + 1)
                .chain([Button::Enter])
                .collect(),
        }
    }
}
