//! Whose key or gamepad is whose, and what the window's events mean to a session.

use super::operator;
use crate::base::diagnostic::{Error, Result};
use crate::protocol::Plan;
use crate::rig::devices::input::{Input, Press};
use crate::rig::devices::stage::Stage;
use crate::rig::settings::Settings;
use crate::session::{Engine, Event, Hold, Lettering};

pub struct Controls {
    settings: Settings,
    /// Each seat's gamepad.
    pads: Vec<Option<usize>>,
    unplugged: u32,
    hidden: bool,
}

impl Controls {
    /// With several observers and any gamepad, each observer claims their controls by pressing one, since
    /// the order in which pads are found says nothing of who holds them.
    pub fn claim(
        stage: &mut Stage,
        plan: &Plan,
        settings: &Settings,
        observers: &[String],
    ) -> Result<Self> {
        let is_key = |control: &String| !control.starts_with("pad ");
        let has_keys = |seat: usize| {
            seat == 0
                || settings
                    .seats
                    .get(seat)
                    .is_some_and(|learnt| learnt.keys().any(is_key))
        };
        let lettering = Lettering::new(stage.screen, plan.background, plan.rig.reach);
        let mut pads: Vec<Option<usize>> = Vec::new();
        for (seat, name) in observers.iter().enumerate() {
            let unclaimed = stage.pads.len() > pads.iter().flatten().count();
            if !unclaimed && !has_keys(seat) {
                let remedy = format!(
                    "plug in a gamepad for each observer, or run `fechner bind --seat {}`",
                    seat + 1
                );
                return Err(Error::input(
                    format!("observer {} has neither a gamepad nor keys", seat + 1),
                    remedy,
                ));
            }
            let or_key = if has_keys(seat) {
                ", or one of your keys"
            } else {
                ""
            };
            let page = lettering.page(
                &format!("{name}: press a button on your gamepad{or_key}."),
                "Escape stops.",
            );
            let is_theirs = |press: &Press| {
                if press.pad.is_some() {
                    !pads.contains(&press.pad)
                } else {
                    has_keys(seat)
                }
            };
            let mut claimed = None;
            while unclaimed && observers.len() > 1 && claimed.is_none() {
                claimed = operator::frame(stage, &page)?.into_iter().find(is_theirs);
            }
            pads.push(claimed.and_then(|press| press.pad));
        }
        Ok(Self {
            settings: settings.clone(),
            pads,
            unplugged: 0,
            hidden: false,
        })
    }

    fn event(&self, press: Press, time: f64) -> Option<Event> {
        let pad = match press.pad {
            Some(_) if self.pads.len() > 1 => {
                Some(self.pads.iter().position(|own| *own == press.pad)?)
            }
            other => other,
        };
        let press = Press { pad, ..press };
        let (seat, button) = press.meaning(&self.settings, self.pads.len())?;
        Some(Event::Press {
            seat,
            button,
            time,
            key: press.control,
        })
    }

    /// Passes on what has happened, with times moved by `shift`. Returns any reason that the session must stop.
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
                    self.event(press, time)
                        .into_iter()
                        .for_each(|event| engine.hear(event));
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
                Input::Plugged(_) => {
                    self.unplugged = self.unplugged.saturating_sub(1);
                    engine.hear(if self.hidden {
                        Event::Hold(Hold::Hidden)
                    } else {
                        Event::Replugged
                    });
                }
                Input::Close => engine.stop(),
            }
        }
        (self.unplugged > 1 && self.pads.len() > 1)
            .then_some("two gamepads, which could change seats, were unplugged")
    }
}
