//! The table that shaders/output.wgsl inverts a calibration with.

use crate::record::calibration::Calibration;

pub const BINS: u32 = 4096;

/// The inverse is piecewise linear, so it is exact in any bin that holds at most one knot. Bins hold
/// more only where codes barely differ, and there the error is less than the bin's width.
pub fn table(calibration: &Calibration) -> Vec<[f32; 4]> {
    let [black, white] = calibration.range();
    let share = |luminance: &f64| (luminance - black) / (white - black);
    let shares: Vec<f64> = calibration.luminance.iter().map(share).collect();

    // A segment runs from one code to the next, and is named by the lower one's index.
    let rising: Vec<usize> = (0..shares.len() - 1)
        .filter(|&index| shares[index + 1] > shares[index] + 1e-12)
        .collect();
    let slope = |segment: usize| (shares[segment + 1] - shares[segment]).recip();
    let code = |index: usize| (calibration.first_code as usize + index) as f64;
    let segment_at = |edge: u32| {
        let share = (f64::from(edge) / (f64::from(BINS) - 0.5)).powi(2);
        let passed = rising.partition_point(|&segment| shares[segment + 1] < share);
        rising[passed.min(rising.len() - 1)]
    };

    let bin = |index: u32| {
        let under = segment_at(index);
        let over = segment_at(index + 1);
        // With no knot in the bin, both sides count from the segment's start, so that black is exact.
        let knot = if under == over { under } else { under + 1 };
        [
            shares[knot],
            code(knot) + 1024.0 * code(over),
            slope(under),
            slope(over),
        ]
        .map(|value| value as f32)
    };
    (0..BINS).map(bin).collect()
}
