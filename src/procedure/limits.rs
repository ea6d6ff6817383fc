//! Procedures in which each trial is a whole measurement.

use super::{Generator, Outcome, Procedure};
use crate::base::statistics::mean;
use rand::RngExt;

#[derive(Clone, Debug, Default)]
struct Measurements {
    made: u32,
    settings: Vec<f64>,
}

impl Measurements {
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
    wanted: u32,
    so_far: Measurements,
}

impl Limits {
    /// Starts at `start`, and later at `restart` times the mean threshold so far.
    pub fn new(start: f64, restart: f64, measurements: u32) -> Self {
        Self {
            start,
            restart,
            wanted: measurements,
            so_far: Measurements::default(),
        }
    }
}

impl Procedure for Limits {
    fn next(&self, _: &mut Generator) -> Option<f64> {
        (self.so_far.made < self.wanted).then(|| {
            self.so_far
                .mean()
                .map_or(self.start, |mean| self.restart * mean)
        })
    }

    fn record(&mut self, _: f64, outcome: Outcome) {
        self.so_far.record(outcome);
    }

    fn threshold(&self) -> Option<f64> {
        self.so_far.mean()
    }
}

/// The method of adjustment, from a random start.
#[derive(Clone, Debug)]
pub struct Adjustment {
    bounds: [f64; 2],
    logarithmic: bool,
    wanted: u32,
    so_far: Measurements,
}

impl Adjustment {
    /// Starts are uniform between the bounds, on a log scale if `logarithmic`.
    pub fn new(bounds: [f64; 2], logarithmic: bool, measurements: u32) -> Self {
        Self {
            bounds,
            logarithmic,
            wanted: measurements,
            so_far: Measurements::default(),
        }
    }
}

impl Procedure for Adjustment {
    fn next(&self, generator: &mut Generator) -> Option<f64> {
        let ([low, high], share) = (self.bounds, generator.random::<f64>());
        (self.so_far.made < self.wanted).then(|| {
            if self.logarithmic {
                low * (high / low).powf(share)
            } else {
                low + share * (high - low)
            }
        })
    }

    fn record(&mut self, _: f64, outcome: Outcome) {
        self.so_far.record(outcome);
    }

    fn threshold(&self) -> Option<f64> {
        self.so_far.mean()
    }
}
