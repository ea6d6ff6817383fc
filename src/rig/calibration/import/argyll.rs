//! An Argyll .ti3 file: measured patches, in the CGATS format.

use super::choices::LevelScale;
use super::written::{RawReading, Written};
use crate::base::diagnostic::Fault;
use itertools::Itertools;

const REMEDY: &str =
    "measure the bare display again: `dispread` without -k or -K, or `--photometer spotread`";

/// The refusal of a .cal file, which is easily taken for a .ti3.
pub fn holds_no_readings() -> Fault {
    Fault::new(
        "this Argyll .cal file holds correction curves and no readings",
        "give the .ti3 file from `dispread`, or measure with `--photometer spotread`",
    )
}

pub fn read(text: &str) -> Result<Written, Fault> {
    if is_corrected(text) {
        let cause = "these readings were taken through the correction curves in its CAL section, \
                     so they are not the bare display's response";
        return Err(Fault::new(cause, REMEDY));
    }
    let patches = rows(text, ["RGB_R", "RGB_G", "RGB_B", "XYZ_Y"])
        .ok_or_else(|| Fault::new("this .ti3 file has no readable RGB and XYZ data", REMEDY))?;
    let unit = unit_of_y(text)?;

    let mut readings = Vec::new();
    for [red, green, blue, y] in patches {
        if red == green && green == blue {
            readings.push(RawReading {
                level: red,
                luminance: y * unit,
            });
        }
    }

    Ok(Written {
        readings,
        part: "its grey patches".into(),
        scale: Some(LevelScale::Percent),
    })
}

/// Whether there is a CAL section whose curves are not plainly the identity.
fn is_corrected(text: &str) -> bool {
    let mut from_section = text.lines().skip_while(|line| line.trim() != "CAL");
    let section = from_section.join("\n");
    if section.is_empty() {
        return false;
    }

    let Some(curves) = rows(&section, ["RGB_I", "RGB_R", "RGB_G", "RGB_B"]) else {
        return true;
    };
    curves
        .iter()
        .any(|[input, outputs @ ..]| outputs.iter().any(|output| (output - input).abs() > 0.002))
}

/// How many cd/m2 a Y of 1 stands for.
fn unit_of_y(text: &str) -> Result<f64, Fault> {
    if keyword(text, "NORMALIZED_TO_Y_100") == Some("NO") {
        return Ok(1.0);
    }
    match white_luminance(text) {
        Some(white) => Ok(white / 100.0),
        None => Err(Fault::new(
            "its readings are relative, and it has no LUMINANCE_XYZ_CDM2 to make them cd/m2",
            REMEDY,
        )),
    }
}

fn white_luminance(text: &str) -> Option<f64> {
    let xyz = keyword(text, "LUMINANCE_XYZ_CDM2")?;
    finite_number(xyz.split_whitespace().nth(1)?)
}

fn keyword<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let value = text
        .lines()
        .find_map(|line| line.trim().strip_prefix(key))?;
    Some(value.trim().trim_matches('"'))
}

/// The wanted fields of each row in a section's first table.
fn rows<const N: usize>(section: &str, wanted: [&str; N]) -> Option<Vec<[f64; N]>> {
    let words = section.split_whitespace().collect_vec();
    let fields = between(&words, "BEGIN_DATA_FORMAT", "END_DATA_FORMAT")?;
    let data = between(&words, "BEGIN_DATA", "END_DATA")?;

    let mut columns = Vec::new();
    for name in wanted {
        columns.push(position(fields, name)?);
    }

    let mut rows = Vec::new();
    for cells in data.chunks(fields.len()) {
        let mut row = [0.0; N];
        for (value, &column) in row.iter_mut().zip(&columns) {
            *value = finite_number(cells.get(column)?)?;
        }
        rows.push(row);
    }
    Some(rows)
}

fn between<'a>(words: &'a [&'a str], begin: &str, end: &str) -> Option<&'a [&'a str]> {
    words.get(position(words, begin)? + 1..position(words, end)?)
}

fn position(words: &[&str], wanted: &str) -> Option<usize> {
    words.iter().position(|&word| word == wanted)
}

fn finite_number(text: &str) -> Option<f64> {
    let value: f64 = text.parse().ok()?;
    value.is_finite().then_some(value)
}
