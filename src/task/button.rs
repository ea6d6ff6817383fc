//! Keys and gamepad buttons, by their meaning.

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
