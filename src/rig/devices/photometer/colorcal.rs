//! CRS ColorCAL MKII, in its serial mode.

use super::{Ask, Attempt, Connection, Instrument, Trouble, garbled, line::Line, number};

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
            line: Line::open(connection, 115_200, |port| port)?,
            weights: Vec::new(),
        };
        if meter.command("IDR", 5)?[4] < SELF_ZEROING_BUILD || connection.zero {
            ask("Cover the ColorCAL's sensor.").map_err(Trouble::Stopped)?;
            meter.command("UZC", 0)?;
            ask("Uncover the sensor, and aim it at the middle of the screen.")
                .map_err(Trouble::Stopped)?;
        }
        let coded = meter.command(&format!("r0{}", 3 * connection.matrix - 1), 3)?;
        meter.weights = coded
            .iter()
            .map(|&code| {
                if code < 5e4 {
                    code / 1e4
                } else {
                    (5e4 - code) / 1e4
                }
            })
            .collect();
        if meter.weights.iter().all(|&weight| weight == 0.0) {
            return Err(Trouble::Refused {
                cause: format!("its matrix {} is empty", connection.matrix),
                remedy: "choose another with --matrix",
            });
        }
        Ok(meter)
    }

    fn command(&mut self, command: &str, fields: usize) -> Attempt<Vec<f64>> {
        let reply = self.line.ask(&format!("{command}\n"))?;
        let mut parts = reply.split(',');
        match parts.next().map(str::trim) {
            Some("OK00") => (0..fields).map(|_| number(parts.next(), &reply)).collect(),
            Some("ER11") => Err(Trouble::Refused {
                cause: "there is too much light (ER11)".into(),
                remedy: "cover the sensor while it is zeroed",
            }),
            _ => Err(garbled(&reply)),
        }
    }
}

impl Instrument for ColorCal {
    fn luminance(&mut self, _: Ask) -> Attempt<f64> {
        Ok(self
            .command("MES", 3)?
            .iter()
            .zip(&self.weights)
            .map(|(raw, weight)| raw * weight)
            .sum())
    }
}
