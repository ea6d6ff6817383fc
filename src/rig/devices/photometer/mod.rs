//! Photometers. Only a reply that says all is well becomes a reading.

mod colorcal;
mod line;
mod minolta;
mod optical;
mod photo_research;
mod spotread;

use crate::base::diagnostic::{Error, Result};
use std::time::Duration;

const TRIES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
#[value(rename_all = "lower")]
pub enum Model {
    /// Any meter, with its readings typed in
    Manual,
    /// Konica Minolta LS-100 or LS-110
    Ls100,
    /// Konica Minolta CS-100A
    Cs100a,
    /// Photo Research PR-655
    Pr655,
    /// Photo Research PR-670
    Pr670,
    /// CRS ColorCAL MKII
    Colorcal,
    /// CRS OptiCAL
    Optical,
    /// ArgyllCMS's spotread, for the i1Display and the Spyder
    Spotread,
}

/// How to reach an instrument.
#[derive(Clone, Debug, clap::Args)]
pub struct Connection {
    /// Its serial port, such as /dev/ttyUSB0 or COM3; for spotread, its number
    #[arg(long, value_name = "DEVICE")]
    pub port: Option<String>,
    /// How long to wait for a reply
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = humantime::parse_duration)]
    pub timeout: Duration,
    /// The luminance to record when the instrument says that a patch is too dim for it
    #[arg(long, value_name = "CD_M2")]
    pub too_dim: Option<f64>,
    /// Which of a ColorCAL's correction matrices to use
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=3))]
    pub matrix: u8,
    /// Zero a ColorCAL first, even if its firmware does not need that
    #[arg(long)]
    pub zero: bool,
    /// spotread's display type, as its -y takes it
    #[arg(long, value_name = "TYPE")]
    pub display_type: Option<String>,
}

enum Trouble {
    /// The connection is broken, and must be made again.
    Lost(String),
    TooDim,
    Refused {
        cause: String,
        remedy: &'static str,
    },
    /// The operator gave up.
    Stopped(Error),
}

type Attempt<T> = std::result::Result<T, Trouble>;

/// Shows the operator an instruction, and returns when it has been followed.
pub type Ask<'a> = &'a mut dyn FnMut(&str) -> Result<()>;

trait Instrument {
    fn luminance(&mut self, ask: Ask) -> Attempt<f64>;
}

impl From<std::io::Error> for Trouble {
    fn from(error: std::io::Error) -> Self {
        Self::Lost(if error.kind() == std::io::ErrorKind::TimedOut {
            "it does not answer".into()
        } else {
            error.to_string()
        })
    }
}

fn garbled(reply: &str) -> Trouble {
    Trouble::Lost(format!("its reply {reply:?} is not a reading"))
}

fn number(text: Option<&str>, reply: &str) -> Attempt<f64> {
    text.and_then(|text| text.replace(' ', "").parse().ok())
        .ok_or_else(|| garbled(reply))
}

pub struct Photometer {
    model: Model,
    connection: Connection,
    instrument: Option<Box<dyn Instrument>>,
}

impl Photometer {
    /// It connects at the first reading. `None` for typed-in readings.
    pub fn new(model: Model, connection: &Connection) -> Result<Option<Self>> {
        if connection.port.is_none() && ![Model::Manual, Model::Spotread].contains(&model) {
            let ports: Vec<String> = serialport::available_ports()
                .into_iter()
                .flatten()
                .map(|port| port.port_name)
                .collect();
            let found = if ports.is_empty() {
                "none was found".into()
            } else {
                format!("this machine has {}", ports.join(", "))
            };
            return Err(Error::input(
                "this photometer needs a serial port",
                format!("name it with --port; {found}"),
            ));
        }
        Ok((model != Model::Manual).then(|| Self {
            model,
            connection: connection.clone(),
            instrument: None,
        }))
    }

    /// The model, and whatever corrects its readings.
    pub fn describe(model: Model, connection: &Connection) -> String {
        let variables = ["ARGYLL_COLMTER_CAL_SPEC_SET", "ARGYLL_COLMTER_COR_MATRIX"];
        let corrections = variables
            .iter()
            .filter_map(|name| Some(format!(", {name}={}", std::env::var(name).ok()?)));
        let detail = match model {
            Model::Colorcal => format!(", matrix {}", connection.matrix),
            Model::Spotread => connection
                .display_type
                .iter()
                .map(|kind| format!(", display type {kind}"))
                .chain(corrections)
                .collect(),
            _ => String::new(),
        };
        format!("{model:?}").to_lowercase() + &detail
    }

    fn attempt(&mut self, ask: Ask) -> Attempt<f64> {
        let connection = &self.connection;
        let instrument = match (&mut self.instrument, self.model) {
            (Some(instrument), _) => instrument,
            (empty, Model::Ls100 | Model::Cs100a) => empty.insert(Box::new(
                minolta::Minolta::open(connection, self.model == Model::Cs100a)?,
            )),
            (empty, Model::Pr655 | Model::Pr670) => {
                empty.insert(Box::new(photo_research::PhotoResearch::open(connection)?))
            }
            (empty, Model::Colorcal) => {
                empty.insert(Box::new(colorcal::ColorCal::open(connection, ask)?))
            }
            (empty, Model::Optical) => empty.insert(Box::new(optical::OptiCal::open(connection)?)),
            (empty, Model::Spotread | Model::Manual) => {
                empty.insert(Box::new(spotread::Spotread::open(connection)?))
            }
        };
        // Noise about a true zero can be slightly negative.
        match instrument.luminance(ask)? {
            luminance if (-0.1..1e6).contains(&luminance) => Ok(luminance.max(0.0)),
            luminance => Err(garbled(&luminance.to_string())),
        }
    }

    /// In cd/m2.
    pub fn read(&mut self, ask: Ask) -> Result<f64> {
        let mut last = (String::new(), "");
        for _ in 0..TRIES {
            last = match (self.attempt(ask), self.connection.too_dim) {
                (Ok(luminance), _) | (Err(Trouble::TooDim), Some(luminance)) => {
                    return Ok(luminance);
                }
                (Err(Trouble::Stopped(error)), _) => return Err(error),
                (Err(Trouble::Refused { cause, remedy }), _) => (cause, remedy),
                (Err(Trouble::TooDim), None) => (
                    "the patch is too dim for it".into(),
                    "uncap it, or say what to record for such patches with --too-dim 0",
                ),
                (Err(Trouble::Lost(cause)), _) => {
                    self.instrument = None;
                    (
                        cause,
                        "check its cable, its power and --port; a Minolta must be switched on with F held down",
                    )
                }
            };
        }
        Err(Error::failure(
            format!(
                "the photometer gave no reading in {TRIES} tries: {}",
                last.0
            ),
            last.1,
        ))
    }
}
