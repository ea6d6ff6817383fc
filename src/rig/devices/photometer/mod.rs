//! Photometers. Only a reply that says all is well becomes a reading.

mod colorcal;
mod connection;
mod instrument;
mod line;
mod minolta;
mod optical;
mod photo_research;
mod spotread;

pub use connection::{Connection, Model};
pub use instrument::Ask;

use crate::base::diagnostic::{Error, Result};
use colorcal::ColorCal;
use instrument::{Attempt, Instrument, Trouble};
use itertools::Itertools;
use minolta::Minolta;
use optical::OptiCal;
use photo_research::PhotoResearch;
use spotread::Spotread;

const TRIES: usize = 3;

pub struct Photometer {
    model: Model,
    connection: Connection,
    /// `None` before the first reading, and after the connection is lost.
    instrument: Option<Box<dyn Instrument>>,
}

impl Photometer {
    /// It connects at the first reading. `None` for typed-in readings.
    pub fn new(model: Model, connection: &Connection) -> Result<Option<Self>> {
        Self::require_port(model, connection)?;
        if model == Model::Manual {
            return Ok(None);
        }
        Ok(Some(Self {
            model,
            connection: connection.clone(),
            instrument: None,
        }))
    }

    /// Refuses a serial instrument whose port is not named.
    pub fn require_port(model: Model, connection: &Connection) -> Result<()> {
        if connection.port.is_some() || !model.is_serial() {
            return Ok(());
        }

        let ports = serialport::available_ports().unwrap_or_default();
        let found = if ports.is_empty() {
            "none was found".into()
        } else {
            let names = ports.iter().map(|port| &port.port_name).join(", ");
            format!("this machine has {names}")
        };
        Err(Error::input(
            "this photometer needs a serial port",
            format!("name it with --port; {found}"),
        ))
    }

    /// The model, and whatever corrects its readings.
    pub fn describe(model: Model, connection: &Connection) -> String {
        let mut parts = vec![model.name().to_owned()];
        match model {
            Model::Colorcal => parts.push(format!("matrix {}", connection.matrix)),
            Model::Spotread => parts.extend(spotread::corrections(connection)),
            _ => {}
        }
        parts.join(", ")
    }

    /// In cd/m2.
    pub fn read(&mut self, ask: Ask) -> Result<f64> {
        let mut tries = 0;
        loop {
            let trouble = match self.attempt(ask) {
                Ok(luminance) => return Ok(luminance),
                Err(trouble) => trouble,
            };
            tries += 1;

            if let Trouble::TooDim = trouble
                && let Some(luminance) = self.connection.too_dim
            {
                return Ok(luminance);
            }
            if let Trouble::Lost(_) = trouble {
                self.instrument = None;
            }
            if tries == TRIES || matches!(trouble, Trouble::Stopped(_)) {
                return Err(give_up(trouble));
            }
        }
    }

    fn attempt(&mut self, ask: Ask) -> Attempt<f64> {
        let instrument = match &mut self.instrument {
            Some(instrument) => instrument,
            empty => empty.insert(open(self.model, &self.connection, ask)?),
        };
        let luminance = instrument.luminance(ask)?;

        // Noise about a true zero can be slightly negative.
        if (-0.1..1e6).contains(&luminance) {
            Ok(luminance.max(0.0))
        } else {
            Err(Trouble::garbled(&luminance.to_string()))
        }
    }
}

fn open(model: Model, connection: &Connection, ask: Ask) -> Attempt<Box<dyn Instrument>> {
    Ok(match model {
        Model::Ls100 | Model::Cs100a => Box::new(Minolta::open(connection, model)?),
        Model::Pr655 | Model::Pr670 => Box::new(PhotoResearch::open(connection)?),
        Model::Colorcal => Box::new(ColorCal::open(connection, ask)?),
        Model::Optical => Box::new(OptiCal::open(connection)?),
        Model::Spotread => Box::new(Spotread::open(connection)?),
        Model::Manual => unreachable!("typed-in readings have no `Photometer`"),
    })
}

fn give_up(trouble: Trouble) -> Error {
    let no_reading = |cause: &str, remedy: &str| {
        let cause = format!("the photometer gave no reading in {TRIES} tries: {cause}");
        Error::failure(cause, remedy)
    };

    match trouble {
        Trouble::Stopped(error) => error,
        Trouble::Refused { cause, remedy } => no_reading(&cause, remedy),
        Trouble::TooDim => no_reading(
            "the patch is too dim for it",
            "uncap it, or say what to record for such patches with --too-dim 0",
        ),
        Trouble::Lost(cause) => no_reading(
            &cause,
            "check its cable, its power and --port; a Minolta must be switched on with F held down",
        ),
    }
}
