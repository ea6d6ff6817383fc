//! CRS OptiCAL, by the errata to its guide.

use super::connection::Connection;
use super::instrument::{Ask, Attempt, Instrument, Trouble};
use super::line::Line;

const ACK: u8 = 0x06;
const HALF_SCALE: f64 = (1 << 19) as f64;

// Commands.
const CALIBRATE: u8 = b'C';
const CURRENT_MODE: u8 = b'I';
const READ_CONVERTER: u8 = b'L';
/// An address is added to this.
const READ_MEMORY: u8 = 128;

// Addresses of the factory's constants.
const REFERENCE_MICROVOLTS: u8 = 16;
const ZERO_COUNT: u8 = 32;
const FEEDBACK_OHMS: u8 = 48;
const PROBE_FEMTOAMPS: u8 = 96;

pub struct OptiCal {
    line: Line,
    zero: f64,
    /// cd/m2 at half of the converter's scale.
    gain: f64,
}

impl OptiCal {
    pub fn open(connection: &Connection) -> Attempt<Self> {
        let mut line = Line::open(connection, 9600)?;
        command::<0>(&mut line, CALIBRATE)?;
        command::<0>(&mut line, CURRENT_MODE)?;

        let zero = stored(&mut line, ZERO_COUNT)?;
        let microvolts = stored(&mut line, REFERENCE_MICROVOLTS)?;
        let ohms = stored(&mut line, FEEDBACK_OHMS)?;
        let femtoamps = stored(&mut line, PROBE_FEMTOAMPS)?;

        Ok(Self {
            line,
            zero,
            gain: microvolts * 1e-6 / (ohms * femtoamps * 1e-15),
        })
    }
}

/// Replies have fixed lengths, since a data byte can look like an ACK.
fn command<const N: usize>(line: &mut Line, command: u8) -> Attempt<[u8; N]> {
    line.send(&[command])?;
    let data = line.bytes()?;
    if line.bytes()? != [ACK] {
        return Err(Trouble::Lost("it did not acknowledge a command".into()));
    }
    Ok(data)
}

/// The four-byte number at an address.
fn stored(line: &mut Line, address: u8) -> Attempt<f64> {
    let mut bytes = [0; 4];
    for offset in 0..4 {
        let [byte] = command(line, READ_MEMORY + address + offset)?;
        bytes[usize::from(offset)] = byte;
    }
    Ok(u32::from_le_bytes(bytes).into())
}

impl Instrument for OptiCal {
    fn luminance(&mut self, _: Ask) -> Attempt<f64> {
        let [low, middle, high] = command(&mut self.line, READ_CONVERTER)?;
        let count = f64::from(u32::from_le_bytes([low, middle, high, 0]));

        if count >= 2.0 * HALF_SCALE - 1.0 {
            return Err(Trouble::refused(
                "the light is over its range",
                "dim the display",
            ));
        }
        Ok((count - self.zero - HALF_SCALE) / HALF_SCALE * self.gain)
    }
}
