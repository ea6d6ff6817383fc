//! Photo Research PR-655 and PR-670.

use super::{Ask, Attempt, Connection, Instrument, Trouble, garbled, line::Line, number};
use std::time::Duration;

pub struct PhotoResearch(Line);

impl PhotoResearch {
    pub fn open(connection: &Connection) -> Attempt<Self> {
        let mut meter = Self(Line::open(connection, 9600, |port| port)?);
        // A PR-670 that is already in remote mode ignores PHOTO.
        meter.spell("Q")?;
        std::thread::sleep(Duration::from_millis(500));
        meter.spell("PHOTO")?;
        let reply = meter.0.reply()?;
        if !reply.contains("REMOTE MODE") {
            return Err(garbled(&reply));
        }
        meter.command("SU1\r")?;
        Ok(meter)
    }

    /// These meters lose characters that arrive together.
    fn spell(&mut self, command: &str) -> Attempt<()> {
        self.0.send(&[])?;
        for byte in command.bytes() {
            std::thread::sleep(Duration::from_millis(50));
            self.0.0.write_all(&[byte])?;
        }
        Ok(())
    }

    fn command(&mut self, command: &str) -> Attempt<String> {
        self.spell(command)?;
        let reply = self.0.reply()?;
        let status = number(reply.split(',').next(), &reply)? as i32;
        let (cause, remedy) = match status {
            0 => return Ok(reply),
            -8 => return Err(Trouble::TooDim),
            -1 | -3 | -9 | -10 => (
                "the light is unsteady",
                "set the backlight to full, so that it does not pulse",
            ),
            -2 => (
                "the light is over its range",
                "dim the display, or use a smaller aperture",
            ),
            _ => ("it reports a fault", "look the status up in its manual"),
        };
        Err(Trouble::Refused {
            cause: format!("{cause} (status {status})"),
            remedy,
        })
    }
}

impl Instrument for PhotoResearch {
    fn luminance(&mut self, _: Ask) -> Attempt<f64> {
        let reply = self.command("M1\r")?;
        let units = number(reply.split(',').nth(1), &reply)?;
        if units != 0.0 && units != 111.0 {
            return Err(Trouble::Refused {
                cause: format!("it does not measure luminance (units {units})"),
                remedy: "fit its lens",
            });
        }
        number(reply.split(',').nth(2), &reply)
    }
}

impl Drop for PhotoResearch {
    fn drop(&mut self) {
        let _ = self.0.send(b"Q");
    }
}
