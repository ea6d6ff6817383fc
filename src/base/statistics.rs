//! Small statistics that several models share.

use statrs::distribution::{ChiSquared, ContinuousCDF, Normal, StudentsT};
use std::f64::consts::{SQRT_2, TAU};

/// The arithmetic mean; NaN of nothing.
pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The sample standard deviation; NaN of fewer than two values.
pub fn deviation(values: &[f64]) -> f64 {
    let centre = mean(values);
    let squares: f64 = values.iter().map(|value| (value - centre).powi(2)).sum();
    (squares / values.len().saturating_sub(1) as f64).sqrt()
}

/// The value below which `share` of the values lie, interpolated; NaN of nothing.
pub fn quantile(values: &[f64], share: f64) -> f64 {
    if values.is_empty() {
        return f64::NAN;
    }

    let position = share.clamp(0.0, 1.0) * (values.len() - 1) as f64;
    let mut values = values.to_vec();
    let (_, &mut below, higher) = values.select_nth_unstable_by(position as usize, f64::total_cmp);
    let above = higher.iter().copied().reduce(f64::min).unwrap_or(below);

    // Equal neighbours may be infinite, and then have no difference.
    if above == below {
        below
    } else {
        below + position.fract() * (above - below)
    }
}

/// The lowest and the highest of the values that are finite.
pub fn extremes(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    let mut low = f64::INFINITY;
    let mut high = f64::NEG_INFINITY;
    for value in values.into_iter().filter(|value| value.is_finite()) {
        low = low.min(value);
        high = high.max(value);
    }
    [low, high]
}

/// A least-squares line.
#[derive(Clone, Copy, Debug)]
pub struct Line {
    /// Its height at zero.
    pub intercept: f64,
    /// Its rise for each unit of x.
    pub slope: f64,
    /// Pearson's correlation.
    pub r: f64,
}

/// Regresses `y` on `x`.
pub fn line(x: &[f64], y: &[f64]) -> Line {
    let mean_x = mean(x);
    let mean_y = mean(y);

    // Sums of squares and products, about the means.
    let mut xx = 0.0;
    let mut xy = 0.0;
    let mut yy = 0.0;
    for (x, y) in x.iter().zip(y) {
        let dx = x - mean_x;
        let dy = y - mean_y;
        xx += dx * dx;
        xy += dx * dy;
        yy += dy * dy;
    }

    Line {
        intercept: mean_y - xy / xx * mean_x,
        slope: xy / xx,
        r: xy / (xx * yy).sqrt(),
    }
}

/// The standard normal distribution function.
pub fn normal_cdf(z: f64) -> f64 {
    libm::erfc(-z / SQRT_2) / 2.0
}

/// The standard normal density.
pub fn normal_density(z: f64) -> f64 {
    (-z * z / 2.0).exp() / TAU.sqrt()
}

/// The inverse of [`normal_cdf`].
pub fn z_score(probability: f64) -> f64 {
    if (0.0..=1.0).contains(&probability) {
        Normal::standard().inverse_cdf(probability)
    } else {
        f64::NAN
    }
}

/// The chance of a chi-square at least this large; NaN without degrees of freedom.
pub fn chi_square_p(statistic: f64, df: i64) -> f64 {
    if statistic.is_nan() {
        return f64::NAN;
    }
    ChiSquared::new(df as f64).map_or(f64::NAN, |chi| chi.sf(statistic.max(0.0)))
}

/// How many standard errors span half of a 95% interval.
pub fn student_95(df: f64) -> f64 {
    StudentsT::new(0.0, 1.0, df).map_or(f64::NAN, |t| t.inverse_cdf(0.975))
}

/// `count * ln(value)`, which is 0 when the count is.
pub(crate) fn count_log(count: f64, value: f64) -> f64 {
    if count > 0.0 { count * value.ln() } else { 0.0 }
}
