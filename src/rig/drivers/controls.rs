//! Whose key or gamepad is whose, and what the window's events mean to a session.

use super::operator;
use crate::base::diagnostic::{Error, Result};
use crate::protocol::plan::Plan;
use crate::rig::devices::input::{Input, Press};
use crate::rig::devices::stage::Stage;
use crate::rig::settings::Settings;
use crate::session::engine::{self, Engine, Event};
use crate::session::view::Hold;
use crate::stimulus::text::lettering::Lettering;

pub struct Controls {
    settings: Settings,
    /// Each seat's gamepad, if it claimed one.
    pads: Vec<Option<usize>>,
    /// How many gamepads have gone and not come back.
    unplugged: u32,
    hidden: bool,
}

impl Controls {
    /// With several observers and any gamepad, each observer claims their controls by pressing
    /// one, since the order in which pads are found says nothing of who holds them.
    pub fn claim(
        stage: &mut Stage,
        plan: &Plan,
        settings: &Settings,
        observers: &[String],
    ) -> Result<Self> {
        let lettering = plan.lettering();

        let mut pads = Vec::new();
        for (seat, name) in observers.iter().enumerate() {
            let has_keys = settings.has_keys(seat);
            let a_pad_is_free = stage.pads.len() > pads.iter().flatten().count();
            if !a_pad_is_free && !has_keys {
                return Err(no_controls(seat));
            }

            let pad = if a_pad_is_free && observers.len() > 1 {
                ask_for_pad(stage, lettering, name, has_keys, &pads)?
            } else {
                None
            };
            pads.push(pad);
        }

        Ok(Self {
            settings: settings.clone(),
            pads,
            unplugged: 0,
            hidden: false,
        })
    }

    fn seats(&self) -> usize {
        self.pads.len()
    }

    /// Passes on what has happened, with times moved by `shift`. Returns any reason that the
    /// session must stop.
    pub fn relay(
        &mut self,
        stage: &Stage,
        shift: f64,
        engine: &mut Engine,
    ) -> Option<&'static str> {
        for input in stage.inputs.try_iter() {
            match input {
                // A gamepad is heard even when the window is covered, and must not end that pause.
                Input::Press(_) if self.hidden => {}
                Input::Press(press) => {
                    let time = shift + stage.seconds(press.time);
                    if let Some(event) = self.event(press, time) {
                        engine.hear(event);
                    }
                }
                Input::Escape => engine.hear(Event::Hold(Hold::Escape)),
                Input::Hidden => {
                    self.hidden = true;
                    engine.hear(Event::Hold(Hold::Hidden));
                }
                Input::Visible => self.hidden = false,
                Input::Unplugged => {
                    self.unplugged += 1;
                    engine.hear(Event::Hold(Hold::Unplugged));
                }
                Input::Plugged(_) => engine.hear(self.replugged()),
                Input::Close => engine.stop(),
            }
        }

        if self.unplugged > 1 && self.seats() > 1 {
            return Some("two gamepads, which could change seats, were unplugged");
        }
        None
    }

    /// `None` for a press that means nothing, or that is on a gamepad that nobody claimed.
    fn event(&self, mut press: Press, time: f64) -> Option<Event> {
        if press.pad.is_some() && self.seats() > 1 {
            let owner = self.pads.iter().position(|&own| own == press.pad)?;
            press.pad = Some(owner);
        }

        let (seat, button) = press.meaning(&self.settings, self.seats())?;
        Some(Event::Press(engine::Press {
            seat,
            button,
            time,
            key: press.control,
        }))
    }

    /// A gamepad's return does not end the pause of a covered window.
    fn replugged(&mut self) -> Event {
        self.unplugged = self.unplugged.saturating_sub(1);
        if self.hidden {
            Event::Hold(Hold::Hidden)
        } else {
            Event::Replugged
        }
    }
}

/// Waits for a press on a gamepad that is not `taken`. `None` if the observer chooses their keys.
fn ask_for_pad(
    stage: &mut Stage,
    lettering: Lettering,
    name: &str,
    has_keys: bool,
    taken: &[Option<usize>],
) -> Result<Option<usize>> {
    let request = if has_keys {
        format!("{name}: press a button on your gamepad, or one of your keys.")
    } else {
        format!("{name}: press a button on your gamepad.")
    };
    let page = lettering.page(&request, "Escape stops.");

    loop {
        for press in operator::frame(stage, &page)? {
            match press.pad {
                Some(pad) if !taken.contains(&Some(pad)) => return Ok(Some(pad)),
                None if has_keys => return Ok(None),
                _ => {}
            }
        }
    }
}

fn no_controls(seat: usize) -> Error {
    let observer = seat + 1;
    Error::input(
        format!("observer {observer} has neither a gamepad nor keys"),
        format!("plug in a gamepad for each observer, or run `fechner bind --seat {observer}`"),
    )
}
