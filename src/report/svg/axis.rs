//! An axis's range and ticks.

use crate::analysis::figure::Axis;
use crate::base::statistics::extremes;
use crate::base::units::rounded;
use itertools::iproduct;

/// The multiples of a power of ten that make round numbers.
const ROUND_MULTIPLES: [f64; 3] = [1.0, 2.0, 5.0];
const MOST_STEPS: f64 = 7.0;
const MOST_NAMES: usize = 20;

/// Where something's low end and its high end lie.
#[derive(Clone, Copy)]
pub struct Span {
    pub low: f64,
    pub high: f64,
}

impl Span {
    /// That of the finite values. With none, `low` is above `high`.
    fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let [low, high] = extremes(values);
        Self { low, high }
    }

    /// Negative for an upright axis on the page, where y runs down.
    fn length(self) -> f64 {
        self.high - self.low
    }

    pub fn middle(self) -> f64 {
        (self.low + self.high) / 2.0
    }

    fn widened(self, margin: f64) -> Self {
        Self {
            low: self.low - margin,
            high: self.high + margin,
        }
    }
}

pub struct Tick {
    pub value: f64,
    pub label: String,
}

impl Tick {
    fn numbered(value: f64) -> Self {
        Self {
            value,
            label: rounded(value),
        }
    }
}

/// An axis laid on the page.
pub struct Ruler<'a> {
    pub axis: &'a Axis,
    /// In log units on a log axis.
    range: Span,
    /// The same two ends on the page.
    pub page: Span,
}

impl<'a> Ruler<'a> {
    pub fn new(axis: &'a Axis, values: &[f64], interval_ends: &[f64], page: Span) -> Self {
        let scaled = |value: &f64| if axis.log { value.log10() } else { *value };
        let mut data = Span::of(values.iter().chain(&axis.includes).map(scaled));
        if data.low > data.high {
            data = Span {
                low: 0.0,
                high: 1.0,
            };
        }

        // Intervals widen the range only so far, so that one wild interval cannot flatten the data.
        let least_length = if axis.log { 0.1 } else { 0.1 * data.high.abs() };
        let reach = data.widened(4.0 * data.length().max(least_length));
        let ends = interval_ends
            .iter()
            .map(|end| scaled(end).clamp(reach.low, reach.high));
        let shown = Span::of(ends.chain([data.low, data.high]));

        let margin = if !axis.names.is_empty() {
            0.5
        } else if shown.length() > 1e-12 {
            0.06 * shown.length()
        } else {
            0.5 * shown.high.abs().max(1.0)
        };

        Self {
            axis,
            range: shown.widened(margin),
            page,
        }
    }

    pub fn units_per_pixel(&self) -> f64 {
        self.range.length() / self.page.length().abs()
    }

    pub fn widen_to(&mut self, units_per_pixel: f64) {
        let middle = self.range.middle();
        let half = units_per_pixel * self.page.length().abs() / 2.0;
        self.range = Span {
            low: middle - half,
            high: middle + half,
        };
    }

    /// Where a value lies on the page, to a tenth of a pixel. One out of range lies at the end.
    pub fn place(&self, value: f64) -> f64 {
        let value = if self.axis.log {
            value.max(1e-300).log10()
        } else {
            value
        };

        let share = ((value - self.range.low) / self.range.length()).clamp(0.0, 1.0);
        let pixels = self.page.low + share * self.page.length();
        (10.0 * pixels).round() / 10.0
    }

    pub fn ticks(&self) -> Vec<Tick> {
        let values = self.value_range();
        let is_inside = |tick: &Tick| (values.low..=values.high).contains(&tick.value);

        if !self.axis.names.is_empty() {
            let every = self.axis.names.len().div_ceil(MOST_NAMES);
            return self
                .named_ticks()
                .filter(is_inside)
                .step_by(every)
                .collect();
        }

        let ratio = values.high / values.low;
        if self.axis.log && ratio > 5.0 {
            self.log_ticks(ratio).filter(is_inside).collect()
        } else {
            even_ticks(values).filter(is_inside).collect()
        }
    }

    /// The range in the data's own units.
    fn value_range(&self) -> Span {
        if !self.axis.log {
            return self.range;
        }
        Span {
            low: 10f64.powf(self.range.low),
            high: 10f64.powf(self.range.high),
        }
    }

    fn named_ticks(&self) -> impl Iterator<Item = Tick> {
        let names = self.axis.names.iter().enumerate();
        names.map(|(index, name)| Tick {
            value: index as f64,
            label: name.clone(),
        })
    }

    /// The wider the `ratio` of the ends, the fewer in each decade.
    fn log_ticks(&self, ratio: f64) -> impl Iterator<Item = Tick> {
        let multiples: &[f64] = if ratio > 500.0 {
            &[1.0]
        } else {
            &ROUND_MULTIPLES
        };
        let every = 1 + self.range.length() as usize / 8;
        let decades = (self.range.low.floor() as i32..=self.range.high as i32).step_by(every);

        iproduct!(decades, multiples)
            .map(|(decade, multiple)| Tick::numbered(multiple * 10f64.powi(decade)))
    }
}

/// Round numbers a step apart, from the low end to past the high one.
fn even_ticks(values: Span) -> impl Iterator<Item = Tick> {
    let decade = 10f64.powf((values.length() / MOST_STEPS).log10().floor());
    let step = ROUND_MULTIPLES
        .into_iter()
        .map(|multiple| multiple * decade)
        .find(|step| values.length() / step <= MOST_STEPS)
        .unwrap_or(10.0 * decade);

    let first = (values.low / step).ceil();
    (0..9).map(move |index| Tick::numbered((first + f64::from(index)) * step))
}
