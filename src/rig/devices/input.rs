//! What the observer and the system do, each with its time.

use crate::rig::settings::Settings;
use crate::task::button::Button;
use std::time::Instant;
use winit::event::KeyEvent;
use winit::keyboard::{Key, KeyCode};

#[derive(Clone, Debug)]
pub enum Input {
    Press(Press),
    Escape,
    /// The window was covered, resized or lost the keyboard.
    Hidden,
    /// It is uncovered, and has the keyboard again.
    Visible,
    Close,
    /// A gamepad of this name was found.
    Plugged(String),
    /// A gamepad was lost.
    Unplugged,
}

#[derive(Clone, Debug)]
pub struct Press {
    /// The physical key, or the gamepad's raw code.
    pub control: String,
    /// What it means unless the rig's settings say otherwise.
    pub usual: Option<Button>,
    /// Which gamepad, in the order that they were found.
    pub pad: Option<usize>,
    pub time: Instant,
}

impl Press {
    /// The seat that it belongs to, and its meaning there. With several seats, `pad` must already
    /// be the seat that claimed that gamepad.
    pub fn meaning(&self, settings: &Settings, seats: usize) -> Option<(usize, Button)> {
        let learnt = |seat: usize| settings.seats.get(seat)?.get(&self.control).copied();

        if let Some(pad) = self.pad {
            let seat = if seats == 1 { 0 } else { pad };
            let button = learnt(seat).or(self.usual)?;
            return Some((seat, button));
        }

        // Each seat has its learnt keys; the first also has the keys that nobody has learnt.
        for seat in 0..seats {
            if let Some(button) = learnt(seat) {
                return Some((seat, button));
            }
        }
        Some((0, self.usual?))
    }
}

/// Digits go by the key's place, so NumLock and the layout cannot change them. Letters go by their
/// label.
pub(super) fn usual_meaning(code: KeyCode, event: &KeyEvent) -> Option<Button> {
    let place = format!("{code:?}");
    if let Some(digit) = place.strip_prefix("Digit").or(place.strip_prefix("Numpad"))
        && digit.len() == 1
    {
        return Button::named(digit);
    }

    match code {
        KeyCode::ArrowLeft => Some(Button::Left),
        KeyCode::ArrowRight => Some(Button::Right),
        KeyCode::ArrowUp => Some(Button::Up),
        KeyCode::ArrowDown => Some(Button::Down),
        KeyCode::Space => Some(Button::Space),
        KeyCode::Enter | KeyCode::NumpadEnter => Some(Button::Enter),
        KeyCode::Backspace | KeyCode::Delete | KeyCode::NumpadSubtract => Some(Button::Erase),
        _ => letter(&event.logical_key, &place),
    }
}

/// A key whose label is no button's name, as in another script, goes by its place.
fn letter(key: &Key, place: &str) -> Option<Button> {
    let Key::Character(label) = key else {
        return None;
    };
    Button::named(label).or_else(|| Button::named(place.strip_prefix("Key")?))
}
