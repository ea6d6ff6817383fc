//! A serial line to an instrument.

use super::{Attempt, Connection, Trouble};
use serialport::{SerialPort, SerialPortBuilder};
use std::time::Duration;

const LONGEST_REPLY: usize = 4096;

pub struct Line(pub Box<dyn SerialPort>);

impl Line {
    pub fn open(
        connection: &Connection,
        baud: u32,
        framing: fn(SerialPortBuilder) -> SerialPortBuilder,
    ) -> Attempt<Self> {
        let path = connection.port.as_deref().unwrap_or_default();
        let port = framing(
            serialport::new(path, baud)
                .timeout(connection.timeout)
                .dtr_on_open(true),
        )
        .open();
        let mut port =
            port.map_err(|error| Trouble::Lost(format!("{path} cannot be opened: {error}")))?;
        // Not every port has this line.
        let _ = port.write_request_to_send(true);
        std::thread::sleep(Duration::from_millis(100));
        Ok(Self(port))
    }

    /// Discards stale input first, so that a late reply is never taken for this command's.
    pub fn send(&mut self, command: &[u8]) -> Attempt<()> {
        self.0
            .clear(serialport::ClearBuffer::Input)
            .map_err(std::io::Error::from)?;
        Ok(self.0.write_all(command)?)
    }

    pub fn bytes<const N: usize>(&mut self) -> Attempt<[u8; N]> {
        let mut bytes = [0; N];
        self.0.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    /// The next line that holds more than blanks and a prompt.
    pub fn reply(&mut self) -> Attempt<String> {
        let mut line = String::new();
        for _ in 0..LONGEST_REPLY {
            match self.bytes()? {
                [b'\r' | b'\n'] if !line.is_empty() => return Ok(line.trim_end().into()),
                [b'\r' | b'\n' | b' ' | b'>'] if line.is_empty() => {}
                [byte] => line.push(byte.into()),
            }
        }
        Err(Trouble::Lost("its reply never ends".into()))
    }

    pub fn ask(&mut self, command: &str) -> Attempt<String> {
        self.send(command.as_bytes())?;
        self.reply()
    }
}
