//! The file that keeps an unfinished pass's readings.

use crate::base::diagnostic::Result;
use crate::base::files;
use crate::record::calibration::Reading;
use crate::rig::calibration::import::{self, Choices, LevelScale};
use std::path::Path;

/// The readings of an interrupted pass, if there was one.
pub fn read(path: &Path) -> Result<Vec<Reading>> {
    if !path.exists() {
        return Ok(Vec::new());
    }
    let bytes = files::read(path)?;
    let lines = bytes.iter().filter(|&&byte| byte == b'\n').count();
    if lines <= 1 {
        // There is only the header.
        return Ok(Vec::new());
    }

    let name = path.display().to_string();
    let choices = Choices {
        level_scale: Some(LevelScale::Unit),
        ..Choices::default()
    };
    let readings = import::readings(&name, &bytes, &choices)?.readings;

    eprintln!(
        "Going on from the {} readings in {name}; delete that file to start afresh.",
        readings.len()
    );
    Ok(readings)
}

pub fn write(path: &Path, readings: &[Reading]) -> Result<()> {
    let mut table = String::from("level,luminance\n");
    for Reading { level, luminance } in readings {
        table += &format!("{level},{luminance}\n");
    }
    files::replace(path, table.as_bytes())
}
