//! Learning a seat's keys or gamepad buttons by having them pressed.

use super::operator;
use crate::base::diagnostic::Result;
use crate::record::calibration::Calibration;
use crate::rig::devices::window::Desktop;
use crate::rig::settings::Bindings;
use crate::stimulus::text::lettering::Lettering;
use crate::task::button::Button;

/// `observer` is the seat's number as people say it, from 1.
pub fn learn(monitor: Option<&str>, observer: usize, buttons: &[Button]) -> Result<Bindings> {
    let calibration = Calibration::nominal();
    Desktop::connect()?.open(monitor, &calibration, |stage| {
        let lettering = Lettering::new(stage.screen, 50.0, calibration.range());
        // This also paces the frames, and takes the keyboard.
        stage.measure(&lettering.page("", ""), 8)?;

        let mut learnt = Bindings::new();
        while let Some(&button) = buttons.get(learnt.len()) {
            let text =
                format!("Observer {observer}: press the key or button that is to mean\n\n{button}");
            let hint = format!(
                "{} of {}. Escape leaves the bindings as they were.",
                learnt.len() + 1,
                buttons.len()
            );

            if let Some(press) = operator::frame(stage, &lettering.page(&text, &hint))?.pop() {
                // A control that already has a meaning keeps it, and the request stays up.
                learnt.entry(press.control).or_insert(button);
            }
        }
        Ok(learnt)
    })
}
