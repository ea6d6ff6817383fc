//! Talking to the operator on the stimulus screen.

use crate::base::diagnostic::{Error, Result};
use crate::rig::devices::{input::Press, stage::Stage};
use crate::stimulus::scene::Scene;
use crate::task::button::Button;
use std::time::{Duration, Instant};

/// After so many frames of a scene, the first has left even the deepest queue.
const FRAMES_TO_APPEAR: usize = 4;
const LONGEST_NUMBER: usize = 9;
const DECIMAL_KEYS: [&str; 4] = ["Period", "Comma", "NumpadDecimal", "NumpadComma"];

/// Shows a scene for one frame, and gives the presses since the last.
pub fn frame(stage: &mut Stage, scene: &Scene) -> Result<Vec<Press>> {
    stage
        .idle(scene)
        .ok_or_else(|| Error::failure("stopped with Escape", "run the same command again"))
}

/// Shows a scene until Space, Enter or a gamepad button.
pub fn confirm(stage: &mut Stage, scene: &Scene) -> Result<()> {
    loop {
        for press in frame(stage, scene)? {
            if press.usual.is_some_and(Button::leaves_a_page) {
                return Ok(());
            }
        }
    }
}

/// Shows a scene until it has surely been on the screen for this long.
pub fn hold(stage: &mut Stage, scene: &Scene, time: Duration) -> Result<()> {
    for _ in 0..FRAMES_TO_APPEAR {
        frame(stage, scene)?;
    }

    let appeared = Instant::now();
    while appeared.elapsed() < time {
        frame(stage, scene)?;
    }
    Ok(())
}

pub enum Entry {
    Number(f64),
    /// The operator takes the last number back.
    Undo,
}

/// Has a reading typed, under the prompt that `scene` is given. `doubt` says why a number looks
/// like a slip; it must then be entered twice.
pub fn number(
    stage: &mut Stage,
    scene: impl Fn(&str) -> Scene,
    doubt: impl Fn(f64) -> Option<String>,
) -> Result<Entry> {
    let mut field = NumberField::default();
    loop {
        for press in frame(stage, &scene(&field.prompt()))? {
            if let Some(entry) = field.hear(&press, &doubt) {
                return Ok(entry);
            }
        }
    }
}

#[derive(Default)]
struct NumberField {
    typed: String,
    /// Why the number that was just entered is in doubt. The next press clears it.
    query: Option<String>,
}

impl NumberField {
    fn prompt(&self) -> String {
        let hint = match &self.query {
            Some(why) => format!("{why} Enter keeps it; Backspace corrects it."),
            None => "Type the reading, then Enter. U undoes the last one.".into(),
        };
        format!("{hint}\n{}_ cd/m2", self.typed)
    }

    /// Gives the entry, if this press completes it.
    fn hear(&mut self, press: &Press, doubt: impl Fn(f64) -> Option<String>) -> Option<Entry> {
        let was_queried = self.query.take().is_some();
        let is_decimal_key = DECIMAL_KEYS.contains(&press.control.as_str());

        match press.usual {
            Some(Button::Character('u')) => return Some(Entry::Undo),
            Some(Button::Character(digit @ '0'..='9')) if self.typed.len() < LONGEST_NUMBER => {
                self.typed.push(digit);
            }
            Some(Button::Erase) => {
                self.typed.pop();
            }
            Some(Button::Enter) => {
                let number = self.typed.parse().ok()?;
                match doubt(number) {
                    Some(why) if !was_queried => self.query = Some(why),
                    _ => return Some(Entry::Number(number)),
                }
            }
            _ if is_decimal_key && !self.typed.contains('.') => self.typed.push('.'),
            _ => {}
        }
        None
    }
}
