//! Making a calibration: from readings to a curve, and what the readings say of the display.

mod curve;
mod flags;
pub mod import;
mod knots;
mod outliers;
pub mod pass;
mod power_law;
mod spline;

pub use curve::Curve;

use crate::record::calibration::{Calibration, FORMAT, Geometry, Reading, Source};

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
        let table = curve.tabulate(bits);
        Self {
            format: FORMAT,
            source,
            origin,
            made: None,
            geometry,
            identity: None,
            summary: Some(flags::summarise(curve, &readings)),
            proofs: Vec::new(),
            bits,
            first_code: table.first_code,
            luminance: table.luminance,
            readings,
        }
    }
}
