//! Trigger bytes on a serial port, each sent at its own time and followed by a zero.

use crate::base::diagnostic::{Error, Result};
use std::collections::BTreeSet;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

const PULSE: Duration = Duration::from_millis(5);
/// A press is known to be an answer only a frame or two later, so its trigger follows by a fixed time.
const RESPONSE_DELAY: Duration = Duration::from_millis(100);

pub struct Triggers {
    due: Sender<(Instant, u8)>,
    pub troubles: Receiver<String>,
}

impl Triggers {
    pub fn open(path: &str) -> Result<Self> {
        let mut port = serialport::new(path, 115_200)
            .timeout(Duration::from_millis(100))
            .open()
            .map_err(|error| {
                Error::failure(
                    format!("cannot open the trigger port {path}: {error}"),
                    "plug it in, or run `fechner rig --trigger-port none`",
                )
            })?;
        let ((due, cued), (complain, troubles)) =
            (mpsc::channel::<(Instant, u8)>(), mpsc::channel());
        std::thread::spawn(move || {
            let mut waiting = BTreeSet::<(Instant, u8)>::new();
            loop {
                let wait = waiting
                    .first()
                    .map_or(Duration::from_secs(60), |(time, _)| {
                        time.saturating_duration_since(Instant::now())
                    });
                match cued.recv_timeout(wait) {
                    Ok((time, byte)) => waiting.extend([(time, byte), (time + PULSE, 0)]),
                    Err(RecvTimeoutError::Disconnected) if waiting.is_empty() => return,
                    Err(_) => {
                        let Some((time, byte)) = waiting.pop_first() else {
                            continue;
                        };
                        std::thread::sleep(time.saturating_duration_since(Instant::now()));
                        if let Err(error) = port.write_all(&[byte]) {
                            let _ = complain.send(format!("a trigger was not sent: {error}"));
                        }
                    }
                }
            }
        });
        Ok(Self { due, troubles })
    }

    pub fn onset(&self, time: Instant) {
        let _ = self.due.send((time, 1));
    }

    pub fn response(&self, pressed: Instant) {
        let _ = self.due.send((pressed + RESPONSE_DELAY, 2));
    }
}
