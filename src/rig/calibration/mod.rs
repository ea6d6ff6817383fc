//! Making a calibration: from readings to a curve, and what the readings say of the display.

mod curve;
mod flags;
pub mod import;
pub mod pass;

pub use curve::Curve;

use crate::record::calibration::{Calibration, FORMAT, Geometry, Reading, Source, Summary};

impl Calibration {
    /// A calibration from a fitted curve, over the codes that its readings span.
    pub fn from_curve(
        curve: &Curve,
        readings: Vec<Reading>,
        geometry: Geometry,
        bits: u32,
        source: Source,
        origin: String,
    ) -> Self {
        let (first_code, luminance) = curve.tabulate(bits);
        let summary = Some(flags::summarise(curve, &readings));
        Self {
            format: FORMAT,
            source,
            origin,
            made: None,
            geometry,
            identity: None,
            summary,
            proofs: Vec::new(),
            bits,
            first_code,
            luminance,
            readings,
        }
    }
}
