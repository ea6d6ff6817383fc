//! Talking to the operator on the stimulus screen.

use crate::base::diagnostic::{Error, Result};
use crate::rig::devices::{input::Press, stage::Stage};
use crate::stimulus::Scene;
use crate::trial::Button;
use std::time::{Duration, Instant};

pub fn frame(stage: &mut Stage, scene: &Scene) -> Result<Vec<Press>> {
    stage
        .idle(scene)
        .ok_or_else(|| Error::failure("stopped with Escape", "run the same command again"))
}

/// Shows a scene until Space, Enter or a gamepad button.
pub fn confirm(stage: &mut Stage, scene: &Scene) -> Result<()> {
    while !frame(stage, scene)?
        .iter()
        .any(|press| press.usual.is_some_and(Button::leaves_a_page))
    {}
    Ok(())
}

/// Shows a scene until it has surely been on the screen for this long.
pub fn hold(stage: &mut Stage, scene: &Scene, time: Duration) -> Result<()> {
    (0..4).try_for_each(|_| frame(stage, scene).map(drop))?;
    let started = Instant::now();
    while started.elapsed() < time {
        frame(stage, scene)?;
    }
    Ok(())
}

/// A typed number, or `None` for undo. `doubt` says why a number looks like a slip; it must then be entered twice.
pub fn number(
    stage: &mut Stage,
    scene: impl Fn(&str) -> Scene,
    doubt: impl Fn(f64) -> Option<String>,
) -> Result<Option<f64>> {
    let (mut typed, mut query) = (String::new(), None);
    loop {
        let hint = query.as_ref().map_or(
            "Type the reading, then Enter. U undoes the last one.".into(),
            |why| format!("{why} Enter keeps it; Backspace corrects it."),
        );
        for press in frame(stage, &scene(&format!("{hint}\n{typed}_ cd/m2")))? {
            let queried = query.take().is_some();
            match (press.usual, typed.parse::<f64>()) {
                (Some(Button::Character('u')), _) => return Ok(None),
                (Some(Button::Character(digit @ '0'..='9')), _) if typed.len() < 9 => {
                    typed.push(digit)
                }
                (Some(Button::Erase), _) => drop(typed.pop()),
                (Some(Button::Enter), Ok(value)) => match doubt(value).filter(|_| !queried) {
                    None => return Ok(Some(value)),
                    why => query = why,
                },
                _ if ["Period", "Comma", "NumpadDecimal", "NumpadComma"]
                    .contains(&press.control.as_str())
                    && !typed.contains('.') =>
                {
                    typed.push('.')
                }
                _ => {}
            }
        }
    }
}
