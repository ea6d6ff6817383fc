//! Photo Research PR-655 and PR-670.

use super::connection::Connection;
use super::instrument::{Ask, Attempt, Instrument, Trouble, number};
use super::line::Line;
use std::time::Duration;

const ENTER_REMOTE_MODE: &str = "PHOTO";
const LEAVE_REMOTE_MODE: &str = "Q";
const USE_SI_UNITS: &str = "SU1\r";
const MEASURE: &str = "M1\r";

/// The codes that a reply's second field has when the third is a luminance.
const LUMINANCE_UNITS: [f64; 2] = [0.0, 111.0];

pub struct PhotoResearch {
    line: Line,
}

impl PhotoResearch {
    pub fn open(connection: &Connection) -> Attempt<Self> {
        let mut meter = Self {
            line: Line::open(connection, 9600)?,
        };

        // A PR-670 that is already in remote mode ignores the command to enter it.
        meter.spell(LEAVE_REMOTE_MODE)?;
        std::thread::sleep(Duration::from_millis(500));

        meter.spell(ENTER_REMOTE_MODE)?;
        let reply = meter.line.reply()?;
        if !reply.contains("REMOTE MODE") {
            return Err(Trouble::garbled(&reply));
        }

        meter.command(USE_SI_UNITS)?;
        Ok(meter)
    }

    /// These meters lose characters that arrive together.
    fn spell(&mut self, command: &str) -> Attempt<()> {
        let pause = Duration::from_millis(50);
        self.line.send_slowly(command.as_bytes(), pause)
    }

    fn command(&mut self, command: &str) -> Attempt<String> {
        self.spell(command)?;
        let reply = self.line.reply()?;
        let status = number(reply.split(',').next(), &reply)? as i32;
        let refuse = |cause: &str, remedy| {
            let cause = format!("{cause} (status {status})");
            Err(Trouble::refused(cause, remedy))
        };

        match status {
            0 => Ok(reply),
            -8 => Err(Trouble::TooDim),
            -1 | -3 | -9 | -10 => refuse(
                "the light is unsteady",
                "set the backlight to full, so that it does not pulse",
            ),
            -2 => refuse(
                "the light is over its range",
                "dim the display, or use a smaller aperture",
            ),
            _ => refuse("it reports a fault", "look the status up in its manual"),
        }
    }
}

impl Instrument for PhotoResearch {
    fn luminance(&mut self, _: Ask) -> Attempt<f64> {
        let reply = self.command(MEASURE)?;
        let field = |index: usize| number(reply.split(',').nth(index), &reply);

        let units = field(1)?;
        if !LUMINANCE_UNITS.contains(&units) {
            return Err(Trouble::refused(
                format!("it does not measure luminance (units {units})"),
                "fit its lens",
            ));
        }
        field(2)
    }
}

impl Drop for PhotoResearch {
    fn drop(&mut self) {
        let _ = self.line.send(LEAVE_REMOTE_MODE.as_bytes());
    }
}
