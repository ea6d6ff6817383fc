//! Simulated photometers on pseudo-terminals. They follow the published protocols, so they test our
//! drivers' reading of those, and no real instrument.

use crate::{assert_near, assert_says};
use fechner::rig::devices::photometer::{Connection, Model, Photometer};
use serialport::{SerialPort, TTYPort};
use std::io::{Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

/// What an instrument does when it is asked to measure.
#[derive(Clone, Copy)]
pub enum Act {
    Read(f64),
    OverRange,
    TooDim,
    Garble,
    StaySilent,
    PullCable,
}

pub struct Simulator {
    pub port: String,
    stop: Arc<AtomicBool>,
}

impl Drop for Simulator {
    fn drop(&mut self) {
        self.stop.store(true, Relaxed);
    }
}

const PROMPT: &str = "Hit ESC or Q to exit, any other key to take a reading: ";

/// The OptiCAL's zero count, and its memory: 2.5 V, 100 kilohms and 50,000,000 fA for each cd/m2, so 500 cd/m2 at half scale.
const ZERO_COUNT: u32 = 0x0615;
const MEMORY: [(u8, u32); 4] = [
    (16, 2_500_000),
    (32, ZERO_COUNT),
    (48, 100_000),
    (96, 50_000_000),
];

fn measurement(model: Model, act: Act) -> Vec<u8> {
    let text = match (model, act) {
        (_, Act::StaySilent | Act::PullCable) => String::new(),
        (Model::Optical, Act::Read(y)) => {
            return ((ZERO_COUNT + 524_288 + (y / 500.0 * 524_288.0) as u32) | 6 << 24).to_le_bytes().to_vec();
        }
        (Model::Optical, Act::OverRange) => return vec![255, 255, 255, 6],
        (Model::Optical, _) => return vec![1, 2, 3, 0x15],
        (Model::Ls100, Act::Read(y)) => format!("OK00,CcPM  {y:.3}\r\n"),
        (Model::Ls100, Act::OverRange) => "ER10\r\n".into(),
        (Model::Cs100a, Act::Read(y)) => format!("OK00, {y:6.2}, .3127, .3290\r\n"),
        (Model::Cs100a, Act::OverRange) => "OK12,-999999, .0000, .0000\r\n".into(),
        (Model::Cs100a, Act::TooDim) => "OK13,   0.00, .0000, .0000\r\n".into(),
        (Model::Pr655 | Model::Pr670, Act::Read(y)) => format!("00000,0,{y:.3e},0.3127,0.3290\r\n"),
        (Model::Pr655 | Model::Pr670, Act::OverRange) => "-0002,0,0.000e+00,0.0,0.0\r\n".into(),
        (Model::Pr655 | Model::Pr670, Act::TooDim) => "-0008,0,0.000e+00,0.0,0.0\r\n".into(),
        // The matrix's row for Y is -0.1, 1.25, 0.05.
        (Model::Colorcal, Act::Read(y)) => format!("\n\rOK00,{:6.2},{:6.2},{:6.2}\n\r>", y, y * 0.8, y * 2.0),
        (Model::Colorcal, Act::OverRange) => "\n\rER11\n\r>".into(),
        (Model::Spotread, Act::Read(y)) => {
            format!("\n Result is XYZ: 1.0 {y:.6} 2.0, Yxy: {y:.6} 0.31 0.33\n\n{PROMPT}")
        }
        (Model::Spotread, _) => {
            "\nSpot read failed due to misread (over range)\nHit Esc to give up, any other key to retry:".into()
        }
        _ => "O#0,\u{7f}1\r\n".into(),
    };
    text.into_bytes()
}

/// The reply to anything but a request to measure, once `heard` is a whole command.
fn housekeeping(model: Model, heard: &[u8]) -> Option<Vec<u8>> {
    let text = match (model, heard) {
        (Model::Optical, [b'C' | b'I']) => "\x06",
        (Model::Optical, [address]) => {
            let stored = MEMORY.iter().find_map(|(start, value)| {
                value
                    .to_le_bytes()
                    .get(usize::from(address.checked_sub(128 + start)?))
                    .copied()
            });
            return Some(vec![stored.unwrap_or(0), 6]);
        }
        (Model::Ls100 | Model::Cs100a, b"MDS,04\r\n") => "OK00\r\n",
        (Model::Pr655 | Model::Pr670, b"Q") | (Model::Spotread, b"q\n") => "",
        (Model::Pr655 | Model::Pr670, b"PHOTO") => " REMOTE MODE\r\n",
        (Model::Pr655 | Model::Pr670, b"SU1\r") => "00000\r\n",
        (Model::Colorcal, b"IDR\n") => "\n\rOK00,1,1.7,100.10,4021,877\n\r>",
        (Model::Colorcal, b"r02\n") => "\n\rOK00,51000,12500,00500\n\r>",
        (Model::Spotread, b"started -e -x\n") => PROMPT,
        _ => return None,
    };
    Some(text.into())
}

/// Our end of a pseudo-terminal; the other end, held open but not locked; and that end's name.
pub fn terminal() -> (TTYPort, std::fs::File, String) {
    let (ours, theirs) = TTYPort::pair().unwrap();
    let name = theirs.name().unwrap();
    (ours, std::fs::File::open(&name).unwrap(), name)
}

impl Simulator {
    pub fn start(model: Model, mut act: impl FnMut() -> Act + Send + 'static) -> Self {
        let ((mut ours, theirs, port), stop) = (terminal(), Arc::new(AtomicBool::new(false)));
        let stopped = stop.clone();
        let request: &[u8] = match model {
            Model::Ls100 | Model::Cs100a => b"MES\r\n",
            Model::Pr655 | Model::Pr670 => b"M1\r",
            Model::Colorcal => b"MES\n",
            Model::Optical => b"L",
            _ => b" \n",
        };
        std::thread::spawn(move || {
            let (_kept_open, mut heard, mut byte) = (theirs, Vec::new(), [0]);
            while !stopped.load(Relaxed) {
                heard.extend(ours.read_exact(&mut byte).ok().map(|()| byte[0]));
                let reply = match (heard == request).then(&mut act) {
                    Some(Act::PullCable) => return,
                    Some(act) => Some(measurement(model, act)),
                    None => housekeeping(model, &heard),
                };
                if let Some(reply) = reply {
                    ours.write_all(&reply).unwrap();
                    heard.clear();
                }
            }
        });
        Self { port, stop }
    }
}

const SERIAL: [Model; 6] = [
    Model::Ls100,
    Model::Cs100a,
    Model::Pr655,
    Model::Pr670,
    Model::Colorcal,
    Model::Optical,
];

fn read(model: Model, acts: &[Act], too_dim: Option<f64>) -> Result<f64, String> {
    let mut script = Vec::from(acts).into_iter().cycle();
    let simulator = Simulator::start(model, move || script.next().unwrap());
    let connection = Connection {
        port: Some(simulator.port.clone()),
        timeout: Duration::from_millis(700),
        too_dim,
        matrix: 1,
        zero: false,
        display_type: None,
    };
    Photometer::new(model, &connection)
        .unwrap()
        .unwrap()
        .read(&mut |_| Ok(()))
        .map_err(|error| error.to_string())
}

#[test]
fn a_failure_is_retried_and_never_becomes_a_reading() {
    std::thread::scope(|scope| {
        for model in SERIAL {
            scope.spawn(move || {
                assert_near(
                    read(model, &[Act::OverRange, Act::Garble, Act::Read(87.5)], None).unwrap(),
                    87.5,
                    0.01,
                );
                assert_near(
                    read(model, &[Act::StaySilent, Act::Read(0.25)], None).unwrap(),
                    0.25,
                    0.01,
                );
                assert_says(
                    &read(model, &[Act::OverRange], None).unwrap_err(),
                    &["3 tries", "light"],
                );
                assert_says(
                    &read(model, &[Act::StaySilent], None).unwrap_err(),
                    &["does not answer", "cable"],
                );
                assert_says(
                    &read(model, &[Act::PullCable], None).unwrap_err(),
                    &["cable"],
                );
            });
        }
    });
}

#[test]
fn too_dim_is_a_reading_only_if_the_operator_says_what_to_record() {
    for model in [Model::Cs100a, Model::Pr670] {
        assert_says(
            &read(model, &[Act::TooDim], None).unwrap_err(),
            &["too dim", "--too-dim"],
        );
        assert_eq!(read(model, &[Act::TooDim], Some(0.02)), Ok(0.02));
    }
}
