//! ArgyllCMS's `spotread`, as a child process. Its exit status says nothing, so only a result line counts.

use super::{Ask, Attempt, Connection, Instrument, Trouble, number};
use std::io::{BufReader, Read, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

const READY: &str = "take a reading:";
const RESULT: &str = "Result is XYZ:";

pub struct Spotread {
    child: Child,
    keys: ChildStdin,
    output: Receiver<u8>,
    timeout: Duration,
}

impl Spotread {
    pub fn open(connection: &Connection) -> Attempt<Self> {
        let ((reader, writer), mut command) = (std::io::pipe()?, Command::new("spotread"));
        command
            .args(["-e", "-x"])
            .env("ARGYLL_NOT_INTERACTIVE", "1")
            .stdin(Stdio::piped())
            .stdout(writer.try_clone()?)
            .stderr(writer);
        command.args(connection.display_type.iter().flat_map(|kind| ["-y", kind]));
        command.args(connection.port.iter().flat_map(|port| ["-c", port]));
        let mut child = command.spawn().map_err(|error| Trouble::Refused {
            cause: format!("spotread cannot be started: {error}"),
            remedy: "install ArgyllCMS and put it on the PATH, or use --photometer manual",
        })?;
        let (sender, output) = mpsc::channel();
        std::thread::spawn(move || {
            BufReader::new(reader)
                .bytes()
                .map_while(Result::ok)
                .try_for_each(|byte| sender.send(byte))
        });
        let keys = child
            .stdin
            .take()
            .ok_or(Trouble::Lost("spotread takes no input".into()))?;
        Ok(Self {
            child,
            keys,
            output,
            timeout: connection.timeout,
        })
    }

    /// Reads up to the first of these endings. Prompts end in no newline.
    fn until(&mut self, endings: &[&str]) -> Attempt<String> {
        let (mut text, deadline) = (String::new(), Instant::now() + self.timeout);
        while !endings.iter().any(|ending| text.ends_with(ending)) {
            match self
                .output
                .recv_timeout(deadline.saturating_duration_since(Instant::now()))
            {
                Ok(byte) => text.push(byte.into()),
                Err(_) if text.to_lowercase().contains("no instrument") => {
                    return Err(Trouble::Lost(
                        "spotread finds no instrument; on Windows, a Spyder needs Argyll's own driver".into(),
                    ));
                }
                Err(_) => {
                    return Err(Trouble::Lost(format!(
                        "spotread stopped at {:?}",
                        text.trim().lines().last().unwrap_or("its start")
                    )));
                }
            }
        }
        Ok(text)
    }
}

impl Instrument for Spotread {
    fn luminance(&mut self, ask: Ask) -> Attempt<f64> {
        let mut calibrated = false;
        for _ in 0..6 {
            let prompt = self.until(&[
                READY,
                "any key to continue",
                "to retry",
                "Calibration failed",
            ])?;
            if prompt.ends_with("failed") {
                break;
            } else if prompt.ends_with("continue") {
                ask(&format!(
                    "spotread says:\n{}",
                    prompt
                        .rsplit("needs a calibration")
                        .next()
                        .unwrap_or("")
                        .trim()
                ))
                .map_err(Trouble::Stopped)?;
                calibrated = true;
            } else if std::mem::take(&mut calibrated) {
                ask("Aim the instrument at the middle of the screen again.")
                    .map_err(Trouble::Stopped)?;
            }
            self.keys.write_all(b" \n")?;
            if prompt.ends_with(READY) {
                let heard = self.until(&[
                    RESULT,
                    "Spot read failed",
                    "Got fatal error",
                    "needs a calibration",
                ])?;
                if heard.ends_with("calibration") {
                    continue;
                }
                let line = self.until(&["\n"])?;
                return match heard.ends_with(RESULT) {
                    true => number(
                        line.split([' ', ','])
                            .filter(|word| !word.is_empty())
                            .nth(1),
                        &line,
                    ),
                    false => Err(Trouble::Lost(format!(
                        "{}{}",
                        heard.lines().last().unwrap_or(""),
                        line.trim_end()
                    ))),
                };
            }
        }
        Err(Trouble::Lost(
            "the instrument could not calibrate itself".into(),
        ))
    }
}

impl Drop for Spotread {
    fn drop(&mut self) {
        let _ = self.keys.write_all(b"q\n");
        std::thread::sleep(Duration::from_millis(100));
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
