//! CRS OptiCAL, by the errata to its guide.

use super::{Ask, Attempt, Connection, Instrument, Trouble, line::Line};

const ACK: u8 = 0x06;
const HALF_SCALE: f64 = (1 << 19) as f64;

pub struct OptiCal {
    line: Line,
    zero: f64,
    /// cd/m2 at half of the converter's scale.
    gain: f64,
}

impl OptiCal {
    pub fn open(connection: &Connection) -> Attempt<Self> {
        let mut meter = Self {
            line: Line::open(connection, 9600, |port| port)?,
            zero: 0.0,
            gain: 0.0,
        };
        meter.command::<0>(b'C')?;
        meter.command::<0>(b'I')?;
        meter.zero = meter.stored(32)?;
        let (microvolts, ohms, femtoamps) =
            (meter.stored(16)?, meter.stored(48)?, meter.stored(96)?);
        meter.gain = microvolts * 1e-6 / (ohms * femtoamps * 1e-15);
        Ok(meter)
    }

    /// Replies have fixed lengths, since a data byte can look like an ACK.
    fn command<const N: usize>(&mut self, command: u8) -> Attempt<[u8; N]> {
        self.line.send(&[command])?;
        match (self.line.bytes()?, self.line.bytes()?) {
            (data, [ACK]) => Ok(data),
            _ => Err(Trouble::Lost("it did not acknowledge a command".into())),
        }
    }

    fn stored(&mut self, address: u8) -> Attempt<f64> {
        (0..4)
            .map(|offset| {
                Ok(f64::from(
                    u32::from(self.command::<1>(128 + address + offset)?[0]) << (8 * offset),
                ))
            })
            .sum()
    }
}

impl Instrument for OptiCal {
    fn luminance(&mut self, _: Ask) -> Attempt<f64> {
        let [low, middle, high] = self.command(b'L')?;
        let count = f64::from(u32::from_le_bytes([low, middle, high, 0]));
        if count >= 2.0 * HALF_SCALE - 1.0 {
            return Err(Trouble::Refused {
                cause: "the light is over its range".into(),
                remedy: "dim the display",
            });
        }
        Ok((count - self.zero - HALF_SCALE) / HALF_SCALE * self.gain)
    }
}
