//! The observer that the study predicts.

use super::compound::Parts;
use crate::fit::detection::predicted_slope;
use crate::protocol::plan::Plan;
use crate::session::observer::planted::Planted;
use crate::stimulus::compiled::Stimulus;

const FILTER_THRESHOLD: f64 = 0.03;
const CHANNEL_THRESHOLD: f64 = 0.01;

/// That of the more sensitive of a filter matched to the discs and a channel for J0.
pub fn threshold(
    stimulus: &Stimulus,
    variables: &[f64],
    plan: &Plan,
    planted: &Planted,
) -> Option<f64> {
    let Parts { discs, rings } = Parts::of(stimulus, variables, &plan.display)?;

    let mut sensitivity: f64 = 0.0;
    let mut matched = 1.0;
    for (component, bessel) in rings {
        let weight = component.weight.value(variables);
        let frequency = bessel.frequency.value(variables) * plan.display.pixels_per_degree;
        sensitivity =
            sensitivity.max(weight.abs() / planted.get("channel_threshold", CHANNEL_THRESHOLD));
        matched += weight * predicted_slope(&discs, frequency);
    }
    if !discs.is_empty() {
        sensitivity = sensitivity.max(matched.abs() / planted.get("threshold", FILTER_THRESHOLD));
    }
    Some(sensitivity.recip()).filter(|threshold| threshold.is_finite())
}
