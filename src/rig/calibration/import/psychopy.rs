//! A PsychoPy monitor file: named calibrations, of which some hold a gamma measurement.

use super::written::{RawReading, Written};
use crate::base::diagnostic::Fault;
use serde_json::{Map, Value};

const REMEDY: &str =
    "give a PsychoPy monitor file that holds a gamma measurement, or a table of level,luminance";

/// A calibration that has readings.
struct Entry {
    name: String,
    date: f64,
    readings: Vec<RawReading>,
}

/// Reads the `wanted` entry, or else the newest.
pub fn read(text: &str, wanted: Option<&str>) -> Result<Written, Fault> {
    let entries = entries(text)?;
    let entry = match wanted {
        Some(name) => named(entries, name)?,
        None => newest(entries)?,
    };

    Ok(Written {
        readings: entry.readings,
        part: format!("entry {}", entry.name),
        scale: None,
    })
}

fn entries(text: &str) -> Result<Vec<Entry>, Fault> {
    // Python writes a bare NaN, which JSON does not allow.
    let json = text.replace("NaN", "null");
    let monitor: Map<String, Value> =
        serde_json::from_str(&json).map_err(|error| Fault::new(error, REMEDY))?;

    let mut entries = Vec::new();
    for (name, entry) in monitor {
        let readings = grey_readings(&entry);
        if readings.iter().any(|raw| raw.luminance > 0.0) {
            entries.push(Entry {
                name,
                date: entry["calibDate"].as_f64().unwrap_or(0.0),
                readings,
            });
        }
    }
    Ok(entries)
}

fn named(mut entries: Vec<Entry>, name: &str) -> Result<Entry, Fault> {
    if let Some(index) = entries.iter().position(|entry| entry.name == name) {
        return Ok(entries.swap_remove(index));
    }
    let known = entries.iter().map(|entry| &entry.name);
    Err(Fault::unknown("entry with readings", name, known))
}

fn newest(entries: Vec<Entry>) -> Result<Entry, Fault> {
    let cause = "this JSON file has no grey readings in `levelsPre` and `lumsPre`";
    entries
        .into_iter()
        .max_by(|a, b| a.date.total_cmp(&b.date))
        .ok_or_else(|| Fault::new(cause, REMEDY))
}

fn grey_readings(entry: &Value) -> Vec<RawReading> {
    // The rows are grey, red, green and blue.
    let Some(grey) = list(&entry["lumsPre"]).first() else {
        return Vec::new();
    };

    let mut readings = Vec::new();
    for (level, luminance) in list(&entry["levelsPre"]).iter().zip(list(grey)) {
        if let Some(level) = level.as_f64()
            && let Some(luminance) = luminance.as_f64()
        {
            readings.push(RawReading { level, luminance });
        }
    }
    readings
}

/// The items of a plain list or of a NumPy array; none for anything else.
fn list(value: &Value) -> &[Value] {
    match value.get("__ndarray__").unwrap_or(value) {
        Value::Array(items) => items,
        _ => &[],
    }
}
