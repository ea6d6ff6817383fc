//! What the observer and the system do, each with its time.

use crate::rig::settings::Settings;
use crate::trial::Button;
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
    /// A gamepad of this name came or went.
    Plugged(String),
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
    /// The seat that it belongs to, and its meaning there. With several seats, `pad` must already be
    /// the seat that claimed that gamepad. Each has its learnt keys; the first also has the keys that nobody has learnt.
    pub fn meaning(&self, settings: &Settings, seats: usize) -> Option<(usize, Button)> {
        let learnt = |seat: usize| Some((seat, *settings.seats.get(seat)?.get(&self.control)?));
        match self.pad {
            Some(pad) => {
                let seat = if seats == 1 { 0 } else { pad };
                learnt(seat).or(self.usual.map(|button| (seat, button)))
            }
            None => (0..seats)
                .find_map(learnt)
                .or(self.usual.map(|button| (0, button))),
        }
    }
}

/// Digits go by the key's place, so NumLock and the layout cannot change them. Letters go by their label.
pub(super) fn usual_meaning(code: KeyCode, event: &KeyEvent) -> Option<Button> {
    let name = format!("{code:?}");
    let digit = name
        .strip_prefix("Digit")
        .or(name.strip_prefix("Numpad"))
        .filter(|rest| rest.len() == 1);
    match (code, &event.logical_key) {
        _ if digit.is_some() => digit.and_then(Button::named),
        (KeyCode::ArrowLeft, _) => Some(Button::Left),
        (KeyCode::ArrowRight, _) => Some(Button::Right),
        (KeyCode::ArrowUp, _) => Some(Button::Up),
        (KeyCode::ArrowDown, _) => Some(Button::Down),
        (KeyCode::Space, _) => Some(Button::Space),
        (KeyCode::Enter | KeyCode::NumpadEnter, _) => Some(Button::Enter),
        (KeyCode::Backspace | KeyCode::Delete | KeyCode::NumpadSubtract, _) => Some(Button::Erase),
        (_, Key::Character(label)) => {
            Button::named(label).or_else(|| name.strip_prefix("Key").and_then(Button::named))
        }
        _ => None,
    }
}
