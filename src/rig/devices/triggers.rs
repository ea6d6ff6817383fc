//! Trigger bytes on a serial port, each sent at its own time and followed by a zero.

use crate::base::diagnostic::{Error, Result};
use serialport::SerialPort;
use std::collections::BTreeSet;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

const REST: u8 = 0;
const ONSET: u8 = 1;
const RESPONSE: u8 = 2;

const PULSE: Duration = Duration::from_millis(5);
/// A press is known to be an answer only a frame or two later, so its trigger follows by a fixed
/// time.
const RESPONSE_DELAY: Duration = Duration::from_millis(100);

/// A byte to be sent. Cues sort by their time.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Cue {
    time: Instant,
    byte: u8,
}

impl Cue {
    fn time_left(&self) -> Duration {
        self.time.saturating_duration_since(Instant::now())
    }
}

pub struct Triggers {
    cues: Sender<Cue>,
    pub troubles: Receiver<String>,
}

impl Triggers {
    pub fn open(path: &str) -> Result<Self> {
        let builder = serialport::new(path, 115_200).timeout(Duration::from_millis(100));
        let port = builder.open().map_err(|error| {
            Error::failure(
                format!("cannot open the trigger port {path}: {error}"),
                "plug it in, or run `fechner rig --trigger-port none`",
            )
        })?;

        let (cues, cued) = mpsc::channel();
        let (trouble_sender, troubles) = mpsc::channel();
        std::thread::spawn(move || send_when_due(port, &cued, &trouble_sender));
        Ok(Self { cues, troubles })
    }

    pub fn onset(&self, time: Instant) {
        self.cue(time, ONSET);
    }

    pub fn response(&self, pressed: Instant) {
        self.cue(pressed + RESPONSE_DELAY, RESPONSE);
    }

    fn cue(&self, time: Instant, byte: u8) {
        let _ = self.cues.send(Cue { time, byte });
    }
}

/// Runs until no more cues can come, and none is waiting.
fn send_when_due(mut port: Box<dyn SerialPort>, cued: &Receiver<Cue>, troubles: &Sender<String>) {
    const WHEN_IDLE: Duration = Duration::from_secs(60);

    let mut waiting = BTreeSet::new();
    loop {
        let patience = waiting.first().map_or(WHEN_IDLE, Cue::time_left);
        match cued.recv_timeout(patience) {
            Ok(cue) => {
                waiting.insert(Cue {
                    time: cue.time + PULSE,
                    byte: REST,
                });
                waiting.insert(cue);
            }
            Err(RecvTimeoutError::Disconnected) if waiting.is_empty() => return,
            Err(_) => {
                if let Some(cue) = waiting.pop_first() {
                    send(port.as_mut(), &cue, troubles);
                }
            }
        }
    }
}

fn send(port: &mut dyn SerialPort, cue: &Cue, troubles: &Sender<String>) {
    // A closed channel does not wait out its timeout.
    std::thread::sleep(cue.time_left());
    if let Err(error) = port.write_all(&[cue.byte]) {
        let _ = troubles.send(format!("a trigger was not sent: {error}"));
    }
}
