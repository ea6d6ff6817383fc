//! Learning a seat's keys or gamepad buttons by having them pressed.

use super::operator;
use crate::base::diagnostic::Result;
use crate::record::calibration::Calibration;
use crate::rig::devices::window::Desktop;
use crate::session::Lettering;
use crate::trial::Button;
use std::collections::BTreeMap;

pub fn learn(
    monitor: Option<&str>,
    seat: usize,
    buttons: &[Button],
) -> Result<BTreeMap<String, Button>> {
    let calibration = Calibration::nominal();
    Desktop::connect()?.open(monitor, &calibration, |stage| {
        let (lettering, mut learnt) = (
            Lettering::new(stage.screen, 50.0, calibration.range()),
            BTreeMap::new(),
        );
        stage.measure(&lettering.page("", ""), 8)?;
        while let Some(&button) = buttons.get(learnt.len()) {
            let text =
                format!("Observer {seat}: press the key or button that is to mean\n\n{button}");
            let hint = format!(
                "{} of {}. Escape leaves the bindings as they were.",
                learnt.len() + 1,
                buttons.len()
            );
            if let Some(press) = operator::frame(stage, &lettering.page(&text, &hint))?.pop() {
                learnt.entry(press.control).or_insert(button);
            }
        }
        Ok(learnt)
    })
}
