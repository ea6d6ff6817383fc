//! An axis's range and ticks.

use crate::analysis::Axis;
use crate::base::statistics::extremes;
use crate::base::units::rounded;
use itertools::iproduct;

pub struct Ruler<'a> {
    pub axis: &'a Axis,
    /// In log units on a log axis.
    pub range: [f64; 2],
    /// The same two ends on the page.
    pub ends: [f64; 2],
}

impl<'a> Ruler<'a> {
    /// Intervals widen the range only so far, so that one wild interval cannot flatten the data.
    pub fn new(axis: &'a Axis, values: &[f64], intervals: &[f64], ends: [f64; 2]) -> Self {
        let scaled = |value: &f64| if axis.log { value.log10() } else { *value };
        let [low, high] = extremes(values.iter().chain(&axis.includes).map(scaled));
        let [low, high] = if low <= high { [low, high] } else { [0.0, 1.0] };
        let reach = 4.0 * (high - low).max(if axis.log { 0.1 } else { 0.1 * high.abs() });
        let [low, high] = extremes(
            intervals
                .iter()
                .map(|end| scaled(end).clamp(low - reach, high + reach))
                .chain([low, high]),
        );
        let margin = match high - low {
            _ if !axis.names.is_empty() => 0.5,
            span if span > 1e-12 => 0.06 * span,
            _ => 0.5 * high.abs().max(1.0),
        };
        Self {
            axis,
            range: [low - margin, high + margin],
            ends,
        }
    }

    pub fn units_per_pixel(&self) -> f64 {
        (self.range[1] - self.range[0]) / (self.ends[1] - self.ends[0]).abs()
    }

    pub fn widen_to(&mut self, units_per_pixel: f64) {
        let (middle, half) = (
            (self.range[0] + self.range[1]) / 2.0,
            units_per_pixel * (self.ends[1] - self.ends[0]).abs() / 2.0,
        );
        self.range = [middle - half, middle + half];
    }

    pub fn place(&self, value: f64) -> f64 {
        let value = if self.axis.log {
            value.max(1e-300).log10()
        } else {
            value
        };
        let share = ((value - self.range[0]) / (self.range[1] - self.range[0])).clamp(0.0, 1.0);
        (10.0 * (self.ends[0] + share * (self.ends[1] - self.ends[0]))).round() / 10.0
    }

    pub fn ticks(&self) -> Vec<(f64, String)> {
        let [low, high] = self
            .range
            .map(|end| if self.axis.log { 10f64.powf(end) } else { end });
        let inside = |tick: &(f64, String)| (low..=high).contains(&tick.0);
        let numbered = |value: f64| (value, rounded(value));
        if !self.axis.names.is_empty() {
            let named = (0..).map(f64::from).zip(self.axis.names.iter().cloned());
            return named
                .filter(inside)
                .step_by(self.axis.names.len().div_ceil(20))
                .collect();
        }
        if self.axis.log && high / low > 5.0 {
            let multiples: &[f64] = if high / low > 500.0 {
                &[1.0]
            } else {
                &[1.0, 2.0, 5.0]
            };
            let decades = (self.range[0].floor() as i32..=self.range[1] as i32)
                .step_by(1 + (self.range[1] - self.range[0]) as usize / 8);
            return iproduct!(decades, multiples)
                .map(|(decade, multiple)| numbered(multiple * 10f64.powi(decade)))
                .filter(inside)
                .collect();
        }
        let decade = 10f64.powf(((high - low) / 7.0).log10().floor());
        let step = [1.0, 2.0, 5.0]
            .map(|multiple| multiple * decade)
            .into_iter()
            .find(|step| (high - low) / step <= 7.0)
            .unwrap_or(10.0 * decade);
        (0..9)
            .map(|index| numbered(((low / step).ceil() + f64::from(index)) * step))
            .filter(inside)
            .collect()
    }
}
