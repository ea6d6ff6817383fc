//! Readings from labs' tables, PsychoPy monitor files and Argyll .ti3 files.

mod argyll;
mod choices;
mod columns;
mod psychopy;
mod written;

pub use choices::{Choices, LevelScale};

use crate::base::diagnostic::{Error, Fault, Result, decode};
use crate::base::table::Table;
use crate::record::calibration::Reading;

pub struct Imported {
    pub readings: Vec<Reading>,
    /// The file, and the part of it that was used.
    pub origin: String,
}

/// The file's first word tells which kind it is.
pub fn readings(file: &str, bytes: &[u8], choices: &Choices) -> Result<Imported> {
    let text = decode(file, bytes)?;
    let in_file = |fault: Fault| Error::input(format!("{file}: {}", fault.cause), fault.remedy);

    let written = match text.split_whitespace().next().unwrap_or("") {
        "CAL" => return Err(in_file(argyll::holds_no_readings())),
        "CTI3" => argyll::read(&text).map_err(in_file)?,
        start if start.starts_with('{') => {
            psychopy::read(&text, choices.entry.as_deref()).map_err(in_file)?
        }
        _ => columns::read(&Table::parse(file, bytes)?, choices)?,
    };

    Ok(Imported {
        readings: written.normalise(choices.level_scale).map_err(in_file)?,
        origin: format!("{file}, {}", written.part),
    })
}
