//! Konica Minolta LS-100, LS-110 and CS-100A.

use super::{Ask, Attempt, Connection, Instrument, Trouble, garbled, line::Line, number};
use serialport::{DataBits, Parity, StopBits};

pub struct Minolta {
    line: Line,
    colour: bool,
}

impl Minolta {
    pub fn open(connection: &Connection, colour: bool) -> Attempt<Self> {
        let line = Line::open(connection, 4800, |port| {
            port.data_bits(DataBits::Seven)
                .parity(Parity::Even)
                .stop_bits(StopBits::Two)
        })?;
        let mut meter = Self { line, colour };
        // Absolute readings, not differences from a stored one.
        meter.command("MDS,04")?;
        Ok(meter)
    }

    fn command(&mut self, command: &str) -> Attempt<String> {
        let reply = self.line.ask(&format!("{command}\r\n"))?;
        let (cause, remedy) = match reply.get(..4).unwrap_or("") {
            "OK13" => return Err(Trouble::TooDim),
            "OK12" | "ER10" | "ER12" | "ER19" => (
                "the light is over its range",
                "dim the display, or fit a filter",
            ),
            "ER30" => ("its battery is flat", "change the battery"),
            "ER11" | "ER20" => (
                "its memory is faulty",
                "switch it off and on; if that fails it needs service",
            ),
            "ER00" | "ER01" => (
                "it rejects our command",
                "check that --photometer names this model",
            ),
            // OK11 spoils only the chromaticity.
            "OK00" | "OK11" => return Ok(reply),
            status if status.starts_with("OK") && !self.colour => return Ok(reply),
            _ => return Err(garbled(&reply)),
        };
        Err(Trouble::Refused {
            cause: format!("{cause} ({})", &reply[..4]),
            remedy,
        })
    }
}

impl Instrument for Minolta {
    fn luminance(&mut self, _: Ask) -> Attempt<f64> {
        let reply = self.command("MES")?;
        number(
            if self.colour {
                reply.split(',').nth(1)
            } else {
                reply.rsplit([' ', ',']).next()
            },
            &reply,
        )
    }
}
