//! A serial line to an instrument.

use super::connection::Connection;
use super::instrument::{Attempt, Trouble};
use serialport::{ClearBuffer, SerialPort, SerialPortBuilder};
use std::time::Duration;

const LONGEST_REPLY: usize = 4096;

pub struct Line {
    port: Box<dyn SerialPort>,
}

impl Line {
    /// With eight data bits, no parity and one stop bit.
    pub fn open(connection: &Connection, baud: u32) -> Attempt<Self> {
        Self::open_with_framing(connection, baud, |port| port)
    }

    pub fn open_with_framing(
        connection: &Connection,
        baud: u32,
        framing: fn(SerialPortBuilder) -> SerialPortBuilder,
    ) -> Attempt<Self> {
        let path = connection.port.as_deref().unwrap_or_default();
        let builder = serialport::new(path, baud)
            .timeout(connection.timeout)
            .dtr_on_open(true);
        let mut port = framing(builder)
            .open()
            .map_err(|error| Trouble::Lost(format!("{path} cannot be opened: {error}")))?;

        // Not every port has this line.
        let _ = port.write_request_to_send(true);
        std::thread::sleep(Duration::from_millis(100));
        Ok(Self { port })
    }

    pub fn send(&mut self, command: &[u8]) -> Attempt<()> {
        self.discard_input()?;
        Ok(self.port.write_all(command)?)
    }

    /// Sends a byte at a time, with a pause before each.
    pub fn send_slowly(&mut self, command: &[u8], pause: Duration) -> Attempt<()> {
        self.discard_input()?;
        for &byte in command {
            std::thread::sleep(pause);
            self.port.write_all(&[byte])?;
        }
        Ok(())
    }

    /// So that a late reply is never taken for the next command's.
    fn discard_input(&mut self) -> std::io::Result<()> {
        Ok(self.port.clear(ClearBuffer::Input)?)
    }

    pub fn bytes<const N: usize>(&mut self) -> Attempt<[u8; N]> {
        let mut bytes = [0; N];
        self.port.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    /// The next line that holds more than blanks and a prompt.
    pub fn reply(&mut self) -> Attempt<String> {
        let mut line = String::new();
        for _ in 0..LONGEST_REPLY {
            let [byte] = self.bytes()?;
            match byte {
                b'\r' | b'\n' | b' ' | b'>' if line.is_empty() => {}
                b'\r' | b'\n' => return Ok(line.trim_end().into()),
                _ => line.push(byte.into()),
            }
        }
        Err(Trouble::Lost("its reply never ends".into()))
    }

    pub fn ask(&mut self, command: &str) -> Attempt<String> {
        self.send(command.as_bytes())?;
        self.reply()
    }
}
