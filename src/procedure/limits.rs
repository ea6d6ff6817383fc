//! Procedures in which each trial is a whole measurement.

use super::{Generator, Outcome, Procedure};
use crate::base::statistics::mean;
use rand::RngExt;

#[derive(Clone, Debug)]
struct Measurements {
    wanted: u32,
    made: u32,
    /// Of those that were not censored.
    settings: Vec<f64>,
}

impl Measurements {
    fn new(wanted: u32) -> Self {
        Self {
            wanted,
            made: 0,
            settings: Vec::new(),
        }
    }

    fn are_done(&self) -> bool {
        self.made >= self.wanted
    }

    fn record(&mut self, outcome: Outcome) {
        self.made += 1;
        if let Outcome::Setting(setting) = outcome {
            self.settings.push(setting);
        }
    }

    fn mean(&self) -> Option<f64> {
        (!self.settings.is_empty()).then(|| mean(&self.settings))
    }
}

/// The method of limits. Censored measurements count, but give no threshold.
#[derive(Clone, Debug)]
pub struct Limits {
    start: f64,
    restart: f64,
    measurements: Measurements,
}

impl Limits {
    /// Starts at `start`, and later at `restart` times the mean threshold so far.
    pub fn new(start: f64, restart: f64, measurements: u32) -> Self {
        Self {
            start,
            restart,
            measurements: Measurements::new(measurements),
        }
    }
}

impl Procedure for Limits {
    fn next(&self, _: &mut Generator) -> Option<f64> {
        if self.measurements.are_done() {
            return None;
        }

        match self.measurements.mean() {
            Some(mean) => Some(self.restart * mean),
            None => Some(self.start),
        }
    }

    fn record(&mut self, _: f64, outcome: Outcome) {
        self.measurements.record(outcome);
    }

    fn threshold(&self) -> Option<f64> {
        self.measurements.mean()
    }
}

/// The method of adjustment, from a random start.
#[derive(Clone, Debug)]
pub struct Adjustment {
    low: f64,
    high: f64,
    logarithmic: bool,
    measurements: Measurements,
}

impl Adjustment {
    /// Starts are uniform between the bounds, on a log scale if `logarithmic`.
    pub fn new(bounds: [f64; 2], logarithmic: bool, measurements: u32) -> Self {
        let [low, high] = bounds;
        Self {
            low,
            high,
            logarithmic,
            measurements: Measurements::new(measurements),
        }
    }
}

impl Procedure for Adjustment {
    fn next(&self, generator: &mut Generator) -> Option<f64> {
        let share: f64 = generator.random();
        if self.measurements.are_done() {
            return None;
        }

        let Self { low, high, .. } = *self;
        if self.logarithmic {
            Some(low * (high / low).powf(share))
        } else {
            Some(low + share * (high - low))
        }
    }

    fn record(&mut self, _: f64, outcome: Outcome) {
        self.measurements.record(outcome);
    }

    fn threshold(&self) -> Option<f64> {
        self.measurements.mean()
    }
}
