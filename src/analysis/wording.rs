//! Numbers as people read them.

use crate::base::units::rounded;
use crate::fit::bootstrap::Estimate;

pub fn joined<const N: usize>(parts: [&str; N]) -> String {
    parts
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join(", ")
}

/// Three significant figures.
pub fn short(value: f64) -> String {
    rounded(format!("{value:.2e}").parse().unwrap_or(value))
}

/// An estimate, with as much of its interval as is known.
pub fn shown(estimate: &Estimate) -> String {
    let Estimate { value, low, high } = *estimate;
    if !value.is_finite() {
        return "no estimate".into();
    }

    let width = high - low;
    if width.is_finite() && width > 1e-12 {
        format!("{} ({} to {})", short(value), short(low), short(high))
    } else if low.is_nan() && high.is_finite() {
        format!("{} (at most {})", short(value), short(high))
    } else if low.is_finite() && high.is_nan() {
        format!("{} (at least {})", short(value), short(low))
    } else {
        short(value)
    }
}

pub fn percent(share: f64) -> String {
    if share.is_finite() {
        format!("{:.1}%", 100.0 * share)
    } else {
        "n/a".into()
    }
}

pub fn p_text(p: f64) -> String {
    if p.is_nan() {
        "no p-value".into()
    } else if p < 0.001 {
        "p < 0.001".into()
    } else {
        format!("p = {p:.3}")
    }
}
