//! Gamepads, read on a thread of their own so that a failing one cannot end a session.

use super::input::{Input, Press};
use crate::trial::Button;
use gilrs::{Axis, EventType, Gilrs};
use std::collections::HashMap;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

fn usual_meaning(button: gilrs::Button, code: u32) -> Button {
    use gilrs::Button::*;
    // For a pad that gilrs does not know, Linux's codes for the face buttons of gamepads and joysticks.
    let by_code = [
        [0x130, 0x120],
        [0x131, 0x121],
        [0x134, 0x122],
        [0x133, 0x123],
    ]
    .iter()
    .position(|codes| codes.contains(&(code & 0xffff)));
    match button {
        South => Button::Face(0),
        East => Button::Face(1),
        West => Button::Face(2),
        North => Button::Face(3),
        DPadLeft => Button::Left,
        DPadRight => Button::Right,
        DPadUp => Button::Up,
        DPadDown => Button::Down,
        Unknown => by_code.map_or(Button::Other, |face| Button::Face(face as u8)),
        _ => Button::Other,
    }
}

/// Sends presses, and the name of each pad as it is found, until nobody listens.
pub fn watch(inputs: Sender<Input>) {
    std::thread::spawn(move || {
        let mut gilrs = Gilrs::new().ok()?;
        let mut order: Vec<_> = gilrs.gamepads().map(|(id, _)| Some(id)).collect();
        gilrs
            .gamepads()
            .try_for_each(|(_, pad)| inputs.send(Input::Plugged(pad.name().into())))
            .ok()?;
        let mut leaning = HashMap::new();
        loop {
            let Some(event) = gilrs.next_event_blocking(None) else {
                continue;
            };
            // The kernel's time is better than ours, where it is plausible.
            let age = event
                .time
                .elapsed()
                .ok()
                .filter(|age| *age < Duration::from_millis(200))
                .unwrap_or_default();
            let pad = order.iter().position(|known| *known == Some(event.id));
            let press = |control, usual| {
                Input::Press(Press {
                    control,
                    usual,
                    pad: pad.or(Some(0)),
                    time: Instant::now() - age,
                })
            };
            let input = match event.event {
                EventType::ButtonPressed(button, code) => press(
                    format!("pad {:x}", code.into_u32()),
                    Some(usual_meaning(button, code.into_u32())),
                ),
                EventType::AxisChanged(axis, value, code) => {
                    // A stick must come most of the way back before it can press again.
                    let held: &mut f32 = leaning.entry((event.id, code)).or_default();
                    let side = if value.abs() > 0.7 {
                        value.signum()
                    } else if value * *held > 0.3 {
                        *held
                    } else {
                        0.0
                    };
                    if std::mem::replace(held, side) == side || side == 0.0 {
                        continue;
                    }
                    let arrows = match axis {
                        Axis::LeftStickX | Axis::DPadX => Some([Button::Left, Button::Right]),
                        Axis::LeftStickY | Axis::DPadY => Some([Button::Down, Button::Up]),
                        _ => None,
                    };
                    press(
                        format!("pad axis {:x} {side:+}", code.into_u32()),
                        arrows.map(|pair| pair[usize::from(side > 0.0)]),
                    )
                }
                EventType::Connected => {
                    // A pad that returns takes the seat that was left.
                    match (pad, order.iter().position(Option::is_none)) {
                        (Some(_), _) => {}
                        (None, Some(left)) => order[left] = Some(event.id),
                        (None, None) => order.push(Some(event.id)),
                    }
                    Input::Plugged(gilrs.gamepad(event.id).name().into())
                }
                EventType::Disconnected => {
                    pad.into_iter().for_each(|pad| order[pad] = None);
                    Input::Unplugged
                }
                _ => continue,
            };
            if inputs.send(input).is_err() {
                return Some(());
            }
        }
    });
}
