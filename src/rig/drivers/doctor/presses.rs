//! The test of keys and gamepads, by having them pressed.

use super::check::Check;
use crate::rig::devices::input::Press;
use crate::rig::devices::stage::Stage;
use crate::rig::settings::Settings;
use crate::stimulus::text::lettering::Lettering;
use itertools::Itertools;
use std::time::{Duration, Instant};

/// Listens until nothing has been pressed for the time of `wait`.
pub fn examine(
    stage: &mut Stage,
    lettering: Lettering,
    settings: &Settings,
    wait: Duration,
) -> Vec<Check> {
    let mut heard = Heard::default();
    let mut deadline = Instant::now() + wait;

    while Instant::now() < deadline {
        let text = format!(
            "Press each key and gamepad button that observers will use.\n\n{}",
            heard.keys.iter().chain(&heard.pad_controls).join(",  ")
        );
        let page = lettering.page(&text, "This ends by itself, or with Escape.");
        let Some(presses) = stage.idle(&page) else {
            break;
        };

        for press in presses {
            heard.add(&press, settings);
            deadline = Instant::now() + wait;
        }
    }

    vec![heard.check_keys(), heard.check_gamepads(&stage.pads)]
}

/// Each control that was pressed, with its meaning, once.
#[derive(Default)]
struct Heard {
    keys: Vec<String>,
    pad_controls: Vec<String>,
}

impl Heard {
    fn add(&mut self, press: &Press, settings: &Settings) {
        let seats = settings.seats.len().max(1);
        let entry = match press.meaning(settings, seats) {
            Some((_seat, button)) => format!("{} = {button}", press.control),
            None => format!("{} = nothing", press.control),
        };

        let list = if press.pad.is_some() {
            &mut self.pad_controls
        } else {
            &mut self.keys
        };
        if !list.contains(&entry) {
            list.push(entry);
        }
    }

    fn check_keys(&self) -> Check {
        if self.keys.is_empty() {
            Check::new("Keys", "none was pressed")
                .doubtful("run this again, and press the keys when asked")
        } else {
            Check::new("Keys", self.keys.join(", "))
        }
    }

    fn check_gamepads(&self, pads: &[String]) -> Check {
        const NAME: &str = "Gamepad";
        if pads.is_empty() {
            return Check::new(NAME, "none is plugged in");
        }

        let pads = pads.join(", ");
        if self.pad_controls.is_empty() {
            Check::new(NAME, format!("{pads}: nothing was pressed"))
                .doubtful("press its buttons when asked; `fechner bind` changes their meanings")
        } else {
            Check::new(NAME, format!("{pads}: {}", self.pad_controls.join(", ")))
        }
    }
}
