//! CRS ColorCAL MKII, in its serial mode.

use super::connection::Connection;
use super::instrument::{Ask, Attempt, Instrument, Trouble, number};
use super::line::Line;

/// Firmware from this build on keeps its zero.
const SELF_ZEROING_BUILD: f64 = 877.0;

pub struct ColorCal {
    line: Line,
    /// The correction matrix's row for Y.
    weights: Vec<f64>,
}

impl ColorCal {
    pub fn open(connection: &Connection, ask: Ask) -> Attempt<Self> {
        let mut meter = Self {
            line: Line::open(connection, 115_200)?,
            weights: Vec::new(),
        };
        if meter.firmware_build()? < SELF_ZEROING_BUILD || connection.zero {
            meter.zero(ask)?;
        }
        meter.weights = meter.row_for_y(connection.matrix)?;
        Ok(meter)
    }

    fn firmware_build(&mut self) -> Attempt<f64> {
        let identity = self.command("IDR", 5)?;
        Ok(identity[4])
    }

    fn zero(&mut self, ask: Ask) -> Attempt<()> {
        ask("Cover the ColorCAL's sensor.").map_err(Trouble::Stopped)?;
        self.command("UZC", 0)?;
        ask("Uncover the sensor, and aim it at the middle of the screen.").map_err(Trouble::Stopped)
    }

    fn row_for_y(&mut self, matrix: u8) -> Attempt<Vec<f64>> {
        // The rows of the three matrices are numbered 1 to 9, and Y is the second of each.
        let row = 3 * matrix - 1;
        let coded = self.command(&format!("r0{row}"), 3)?;
        let weights: Vec<f64> = coded.into_iter().map(decode_weight).collect();

        if weights.iter().all(|&weight| weight == 0.0) {
            return Err(Trouble::refused(
                format!("its matrix {matrix} is empty"),
                "choose another with --matrix",
            ));
        }
        Ok(weights)
    }

    /// Sends a command, and gives so many numbers of its reply.
    fn command(&mut self, command: &str, numbers: usize) -> Attempt<Vec<f64>> {
        let reply = self.line.ask(&format!("{command}\n"))?;
        let mut parts = reply.split(',');

        match parts.next().map(str::trim) {
            Some("OK00") => (0..numbers).map(|_| number(parts.next(), &reply)).collect(),
            Some("ER11") => Err(Trouble::refused(
                "there is too much light (ER11)",
                "cover the sensor while it is zeroed",
            )),
            _ => Err(Trouble::garbled(&reply)),
        }
    }
}

/// Weights are stored in ten-thousandths, with 50,000 added in place of a minus sign.
fn decode_weight(code: f64) -> f64 {
    if code < 5e4 {
        code / 1e4
    } else {
        (5e4 - code) / 1e4
    }
}

impl Instrument for ColorCal {
    fn luminance(&mut self, _: Ask) -> Attempt<f64> {
        let uncorrected = self.command("MES", 3)?;
        let weighted = uncorrected.iter().zip(&self.weights);
        Ok(weighted.map(|(value, weight)| value * weight).sum())
    }
}
