//! Gamepads, read on a thread of their own so that a failing one cannot end a session.

use super::input::{Input, Press};
use crate::rig::settings::PAD_PREFIX;
use crate::task::button::Button;
use gilrs::ev::Code;
use gilrs::{Axis, Event, EventType, GamepadId, Gilrs};
use std::collections::HashMap;
use std::sync::mpsc::{SendError, Sender};
use std::time::{Duration, Instant};

/// A stick presses when it leans this far.
const PRESSING_LEAN: f32 = 0.7;
/// It must come back within this before it can press again.
const RELEASING_LEAN: f32 = 0.3;
const OLDEST_PLAUSIBLE_EVENT: Duration = Duration::from_millis(200);

/// Sends presses, and the name of each pad as it is found, until nobody listens.
pub fn watch(inputs: Sender<Input>) {
    std::thread::spawn(move || {
        if let Ok(gilrs) = Gilrs::new() {
            let _ = Gamepads::new(gilrs).relay(&inputs);
        }
    });
}

struct Gamepads {
    gilrs: Gilrs,
    /// The pads in the order that they were found; `None` where one has been unplugged.
    places: Vec<Option<GamepadId>>,
    /// The side that each axis is held to: -1, 0 or 1.
    held_sides: HashMap<(GamepadId, Code), f32>,
}

impl Gamepads {
    fn new(gilrs: Gilrs) -> Self {
        Self {
            places: gilrs.gamepads().map(|(id, _)| Some(id)).collect(),
            held_sides: HashMap::new(),
            gilrs,
        }
    }

    fn relay(&mut self, inputs: &Sender<Input>) -> Result<(), SendError<Input>> {
        for (_, pad) in self.gilrs.gamepads() {
            inputs.send(Input::Plugged(pad.name().into()))?;
        }
        loop {
            if let Some(event) = self.gilrs.next_event_blocking(None)
                && let Some(input) = self.interpret(&event)
            {
                inputs.send(input)?;
            }
        }
    }

    fn interpret(&mut self, event: &Event) -> Option<Input> {
        match event.event {
            EventType::ButtonPressed(button, code) => {
                let control = format!("{PAD_PREFIX}{:x}", code.into_u32());
                Some(self.press(event, control, Some(button_meaning(button, code))))
            }
            EventType::AxisChanged(axis, lean, code) => {
                let side = self.newly_pressed_side(event.id, code, lean)?;
                let control = format!("{PAD_PREFIX}axis {:x} {side:+}", code.into_u32());
                Some(self.press(event, control, axis_meaning(axis, side)))
            }
            EventType::Connected => {
                self.give_place(event.id);
                Some(Input::Plugged(self.gilrs.gamepad(event.id).name().into()))
            }
            EventType::Disconnected => {
                if let Some(place) = self.place_of(event.id) {
                    self.places[place] = None;
                }
                Some(Input::Unplugged)
            }
            _ => None,
        }
    }

    fn press(&self, event: &Event, control: String, usual: Option<Button>) -> Input {
        Input::Press(Press {
            control,
            usual,
            pad: Some(self.place_of(event.id).unwrap_or(0)),
            time: time_of(event),
        })
    }

    /// Follows an axis, and gives its side if this lean is a press.
    fn newly_pressed_side(&mut self, pad: GamepadId, code: Code, lean: f32) -> Option<f32> {
        let held = self.held_sides.entry((pad, code)).or_default();
        let side = if lean.abs() > PRESSING_LEAN {
            lean.signum()
        } else if lean * *held > RELEASING_LEAN {
            *held
        } else {
            0.0
        };

        let is_press = side != *held && side != 0.0;
        *held = side;
        is_press.then_some(side)
    }

    fn place_of(&self, pad: GamepadId) -> Option<usize> {
        self.places.iter().position(|&place| place == Some(pad))
    }

    /// A pad that returns takes the place that was left.
    fn give_place(&mut self, pad: GamepadId) {
        if self.place_of(pad).is_some() {
            return;
        }
        match self.places.iter().position(Option::is_none) {
            Some(vacant) => self.places[vacant] = Some(pad),
            None => self.places.push(Some(pad)),
        }
    }
}

/// The kernel's time is better than ours, where it is plausible.
fn time_of(event: &Event) -> Instant {
    match event.time.elapsed() {
        Ok(age) if age < OLDEST_PLAUSIBLE_EVENT => Instant::now() - age,
        _ => Instant::now(),
    }
}

fn button_meaning(button: gilrs::Button, code: Code) -> Button {
    use gilrs::Button as Pad;
    match button {
        Pad::South => Button::Face(0),
        Pad::East => Button::Face(1),
        Pad::West => Button::Face(2),
        Pad::North => Button::Face(3),
        Pad::DPadLeft => Button::Left,
        Pad::DPadRight => Button::Right,
        Pad::DPadUp => Button::Up,
        Pad::DPadDown => Button::Down,
        Pad::Unknown => raw_meaning(code),
        _ => Button::Other,
    }
}

/// For a pad that gilrs does not know: Linux's codes for a gamepad's face buttons, or a joystick's.
fn raw_meaning(code: Code) -> Button {
    match code.into_u32() & 0xffff {
        0x130 | 0x120 => Button::Face(0),
        0x131 | 0x121 => Button::Face(1),
        0x134 | 0x122 => Button::Face(2),
        0x133 | 0x123 => Button::Face(3),
        _ => Button::Other,
    }
}

fn axis_meaning(axis: Axis, side: f32) -> Option<Button> {
    match axis {
        Axis::LeftStickX | Axis::DPadX if side > 0.0 => Some(Button::Right),
        Axis::LeftStickX | Axis::DPadX => Some(Button::Left),
        Axis::LeftStickY | Axis::DPadY if side > 0.0 => Some(Button::Up),
        Axis::LeftStickY | Axis::DPadY => Some(Button::Down),
        _ => None,
    }
}
