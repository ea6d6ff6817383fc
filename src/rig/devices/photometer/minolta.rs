//! Konica Minolta LS-100, LS-110 and CS-100A.

use super::connection::{Connection, Model};
use super::instrument::{Ask, Attempt, Instrument, Trouble, number};
use super::line::Line;
use serialport::{DataBits, Parity, StopBits};

pub struct Minolta {
    line: Line,
    measures_colour: bool,
}

impl Minolta {
    pub fn open(connection: &Connection, model: Model) -> Attempt<Self> {
        let line = Line::open_with_framing(connection, 4800, |port| {
            port.data_bits(DataBits::Seven)
                .parity(Parity::Even)
                .stop_bits(StopBits::Two)
        })?;
        let mut meter = Self {
            line,
            measures_colour: model == Model::Cs100a,
        };

        // Absolute readings, not differences from a stored one.
        meter.command("MDS,04")?;
        Ok(meter)
    }

    fn command(&mut self, command: &str) -> Attempt<String> {
        let reply = self.line.ask(&format!("{command}\r\n"))?;
        let status = reply.get(..4).unwrap_or("");
        let refuse =
            |cause: &str, remedy| Err(Trouble::refused(format!("{cause} ({status})"), remedy));

        match status {
            // OK11 spoils only the chromaticity.
            "OK00" | "OK11" => Ok(reply),
            "OK13" => Err(Trouble::TooDim),
            "OK12" | "ER10" | "ER12" | "ER19" => refuse(
                "the light is over its range",
                "dim the display, or fit a filter",
            ),
            "ER30" => refuse("its battery is flat", "change the battery"),
            "ER11" | "ER20" => refuse(
                "its memory is faulty",
                "switch it off and on; if that fails it needs service",
            ),
            "ER00" | "ER01" => refuse(
                "it rejects our command",
                "check that --photometer names this model",
            ),
            _ if status.starts_with("OK") && !self.measures_colour => Ok(reply),
            _ => Err(Trouble::garbled(&reply)),
        }
    }
}

impl Instrument for Minolta {
    fn luminance(&mut self, _: Ask) -> Attempt<f64> {
        let reply = self.command("MES")?;
        let field = if self.measures_colour {
            // The status, then Y, x and y.
            reply.split(',').nth(1)
        } else {
            reply.rsplit([' ', ',']).next()
        };
        number(field, &reply)
    }
}
