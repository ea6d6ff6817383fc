//! The table that shaders/output.wgsl inverts a calibration with.

use crate::record::calibration::Calibration;

pub const BINS: u32 = 4096;

/// The inverse is piecewise linear, so it is exact in any bin that holds at most one knot. Bins hold
/// more only where codes barely differ, and there the error is less than the bin's width.
pub fn table(calibration: &Calibration) -> Vec<[f32; 4]> {
    let [black, white] = calibration.range();
    let shares: Vec<f64> = calibration
        .luminance
        .iter()
        .map(|luminance| (luminance - black) / (white - black))
        .collect();
    let rising: Vec<usize> = (0..shares.len() - 1)
        .filter(|&code| shares[code + 1] > shares[code] + 1e-12)
        .collect();
    let segment = |share: f64| {
        rising[rising
            .partition_point(|&code| shares[code + 1] < share)
            .min(rising.len() - 1)]
    };
    let slope = |code: usize| (shares[code + 1] - shares[code]).recip();
    let bin = |index: u32| {
        let [under, over] = [index, index + 1]
            .map(|edge| segment((f64::from(edge) / (f64::from(BINS) - 0.5)).powi(2)));
        let code = |index: usize| (calibration.first_code as usize + index) as f64;
        // With no knot in the bin, both sides count from the segment's start, so that black is exact.
        let (knot, under_code) = if under == over {
            (shares[under], under)
        } else {
            (shares[under + 1], under + 1)
        };
        [
            knot,
            code(under_code) + 1024.0 * code(over),
            slope(under),
            slope(over),
        ]
        .map(|value| value as f32)
    };
    (0..BINS).map(bin).collect()
}
