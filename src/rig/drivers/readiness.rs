//! Whether the display is the calibrated one, and keeping it on.

use crate::base::diagnostic::{Error, Result};
use crate::base::files;
use crate::record::calibration::{Calibration, Identity};

/// Refuses a display that is not the calibrated one. Returns the differences that may not matter.
pub fn match_display(
    calibration: &Calibration,
    screen: [u32; 2],
    now: &Identity,
) -> Result<Vec<String>> {
    let differences = calibration
        .identity
        .as_ref()
        .map(|then| then.differences(now));
    let [mut fatal, mild] = differences.unwrap_or_default();

    let [width, height] = calibration.geometry.resolution;
    if [width, height] != screen {
        fatal.push(format!(
            "it was made at {width} x {height}, and the screen is {} x {}",
            screen[0], screen[1]
        ));
    }
    if !fatal.is_empty() {
        return Err(Error::input(
            format!(
                "the calibration is not for this display: {}",
                fatal.join("; ")
            ),
            "put the display back as it was, or calibrate again",
        ));
    }
    Ok(mild)
}

/// Days since the calibration's latest photometer check.
pub fn proof_age_days(calibration: &Calibration) -> Option<f64> {
    let seconds = files::seconds_since(&calibration.proofs.last()?.when)?;
    Some(seconds / 86_400.0)
}

/// Keeps the screen and the machine awake while it lives, where the system allows.
pub fn stay_awake() -> Option<keepawake::KeepAwake> {
    keepawake::Builder::default()
        .display(true)
        .idle(true)
        .reason("An experiment is running")
        .app_name("Fechner")
        .create()
        .ok()
}
