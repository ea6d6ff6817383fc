//! ArgyllCMS's `spotread`, as a child process. Its exit status says nothing, so only a result line
//! counts.

use super::connection::Connection;
use super::instrument::{Ask, Attempt, Instrument, Trouble, number};
use std::io::{BufReader, PipeReader, PipeWriter, Read, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

// What it says while it waits for a key.
const READY: &str = "take a reading:";
const INSTRUCTION: &str = "any key to continue";
const RETRY: &str = "to retry";
const CALIBRATION_FAILED: &str = "Calibration failed";

// What it says once it is asked for a reading.
const RESULT: &str = "Result is XYZ:";
const READ_FAILED: &str = "Spot read failed";
const FATAL: &str = "Got fatal error";
const NEEDS_CALIBRATION: &str = "needs a calibration";

/// How many prompts are answered in the hope of one reading.
const MOST_PROMPTS: usize = 6;

pub struct Spotread {
    child: Child,
    keys: ChildStdin,
    output: Receiver<u8>,
    timeout: Duration,
}

/// The option and the environment variables that make spotread correct its readings.
pub fn corrections(connection: &Connection) -> Vec<String> {
    let mut corrections = Vec::new();
    if let Some(kind) = &connection.display_type {
        corrections.push(format!("display type {kind}"));
    }
    for name in ["ARGYLL_COLMTER_CAL_SPEC_SET", "ARGYLL_COLMTER_COR_MATRIX"] {
        if let Ok(value) = std::env::var(name) {
            corrections.push(format!("{name}={value}"));
        }
    }
    corrections
}

impl Spotread {
    pub fn open(connection: &Connection) -> Attempt<Self> {
        let (reader, writer) = std::io::pipe()?;
        let mut child = command(connection, writer)?.spawn().map_err(|error| {
            Trouble::refused(
                format!("spotread cannot be started: {error}"),
                "install ArgyllCMS and put it on the PATH, or use --photometer manual",
            )
        })?;

        let output = listen(reader);
        let Some(keys) = child.stdin.take() else {
            return Err(Trouble::Lost("spotread takes no input".into()));
        };
        Ok(Self {
            child,
            keys,
            output,
            timeout: connection.timeout,
        })
    }

    /// Reads up to the first of these endings. Prompts end in no newline.
    fn read_until(&mut self, endings: &[&str]) -> Attempt<String> {
        let deadline = Instant::now() + self.timeout;
        let mut text = String::new();

        while !endings.iter().any(|ending| text.ends_with(ending)) {
            let time_left = deadline.saturating_duration_since(Instant::now());
            match self.output.recv_timeout(time_left) {
                Ok(byte) => text.push(byte.into()),
                Err(_) => return Err(fell_silent(&text)),
            }
        }
        Ok(text)
    }

    /// What comes of asking for a reading. `None` if the instrument must first calibrate itself.
    fn outcome(&mut self) -> Attempt<Option<f64>> {
        let heard = self.read_until(&[RESULT, READ_FAILED, FATAL, NEEDS_CALIBRATION])?;
        if heard.ends_with(NEEDS_CALIBRATION) {
            return Ok(None);
        }

        let rest_of_line = self.read_until(&["\n"])?;
        if !heard.ends_with(RESULT) {
            let start_of_line = heard.lines().last().unwrap_or("");
            let complaint = format!("{start_of_line}{}", rest_of_line.trim_end());
            return Err(Trouble::Lost(complaint));
        }

        let words = rest_of_line.split([' ', ',']);
        let y = words.filter(|word| !word.is_empty()).nth(1);
        number(y, &rest_of_line).map(Some)
    }
}

impl Instrument for Spotread {
    fn luminance(&mut self, ask: Ask) -> Attempt<f64> {
        let mut was_moved = false;
        for _ in 0..MOST_PROMPTS {
            let prompt = self.read_until(&[READY, INSTRUCTION, RETRY, CALIBRATION_FAILED])?;
            if prompt.ends_with(CALIBRATION_FAILED) {
                break;
            }

            if prompt.ends_with(INSTRUCTION) {
                let instruction = prompt.rsplit(NEEDS_CALIBRATION).next().unwrap_or("").trim();
                ask(&format!("spotread says:\n{instruction}")).map_err(Trouble::Stopped)?;
                was_moved = true;
            } else if was_moved {
                ask("Aim the instrument at the middle of the screen again.")
                    .map_err(Trouble::Stopped)?;
                was_moved = false;
            }

            self.keys.write_all(b" \n")?;
            if prompt.ends_with(READY)
                && let Some(luminance) = self.outcome()?
            {
                return Ok(luminance);
            }
        }

        let cause = "the instrument could not calibrate itself";
        Err(Trouble::Lost(cause.into()))
    }
}

impl Drop for Spotread {
    fn drop(&mut self) {
        let _ = self.keys.write_all(b"q\n");
        std::thread::sleep(Duration::from_millis(100));
        if self.child.kill().is_ok() {
            let _ = self.child.wait();
        }
    }
}

/// Both of the child's outputs go down one pipe, to keep their order.
fn command(connection: &Connection, output: PipeWriter) -> std::io::Result<Command> {
    let mut command = Command::new("spotread");
    command
        .args(["-e", "-x"])
        .env("ARGYLL_NOT_INTERACTIVE", "1")
        .stdin(Stdio::piped())
        .stdout(output.try_clone()?)
        .stderr(output);

    if let Some(kind) = &connection.display_type {
        command.args(["-y", kind]);
    }
    if let Some(port) = &connection.port {
        command.args(["-c", port]);
    }
    Ok(command)
}

/// A pipe cannot be read with a timeout, but a channel can.
fn listen(pipe: PipeReader) -> Receiver<u8> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        for byte in BufReader::new(pipe).bytes().map_while(Result::ok) {
            if sender.send(byte).is_err() {
                break;
            }
        }
    });
    receiver
}

fn fell_silent(heard: &str) -> Trouble {
    if heard.to_lowercase().contains("no instrument") {
        let cause = "spotread finds no instrument; on Windows, a Spyder needs Argyll's own driver";
        return Trouble::Lost(cause.into());
    }
    let last_line = heard.trim().lines().last().unwrap_or("its start");
    Trouble::Lost(format!("spotread stopped at {last_line:?}"))
}
