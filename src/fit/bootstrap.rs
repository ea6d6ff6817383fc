//! Seeded resampling on all cores. The result does not depend on how many there are.

use super::statistics::{mean, quantile};
pub use crate::base::random::Generator;
use crate::base::random::{Purpose, generator};
use rand::RngExt;
use rayon::prelude::*;

/// How to resample.
#[derive(Clone, Copy, Debug)]
pub struct Bootstrap {
    /// How many resamples to draw; 0 gives no intervals.
    pub samples: usize,
    /// The seed of the draws.
    pub seed: u64,
}

/// A value and its 95% interval. NaN stands for "no finite estimate".
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Estimate {
    /// The estimate from the data themselves.
    pub value: f64,
    /// The interval's lower end.
    pub low: f64,
    /// The interval's upper end.
    pub high: f64,
}

impl Estimate {
    /// Whether the whole interval lies above a value. One of no width, as single measurements give, shows nothing.
    pub fn is_above(&self, value: f64) -> bool {
        value < self.low && self.low < self.high
    }

    /// Whether the whole interval, if it has a width, lies below a value.
    pub fn is_below(&self, value: f64) -> bool {
        self.low < self.high && self.high < value
    }

    /// Whether the interval holds a value. It may be open on one side.
    pub fn covers(&self, value: f64) -> bool {
        // An open end is NaN, and fails every comparison.
        let within_an_end = self.low <= value || value <= self.high;
        let beyond_an_end = value < self.low || self.high < value;
        within_an_end && !beyond_an_end
    }
}

impl Bootstrap {
    /// Calls `draw` once for each resample, with its index and a generator of its own.
    pub fn draw<T: Send>(&self, draw: impl Fn(usize, &mut Generator) -> T + Sync) -> Vec<T> {
        let one = |index: usize| {
            let mut generator = generator(self.seed, Purpose::Bootstrap, [index as u64, 0]);
            draw(index, &mut generator)
        };

        (0..self.samples)
            .into_par_iter()
            .with_min_len(16)
            .map(one)
            .collect()
    }

    /// Percentile intervals about `values`; `refit` gives the same list from one resample.
    pub fn estimates(
        &self,
        values: &[f64],
        refit: impl Fn(&mut Generator) -> Vec<f64> + Sync,
    ) -> Vec<Estimate> {
        percentiles(values, &self.draw(|_, generator| refit(generator)))
    }

    /// The share of simulated statistics that reach the observed one.
    pub fn p_value(&self, observed: f64, simulate: impl Fn(&mut Generator) -> f64 + Sync) -> f64 {
        let reached = self.draw(|_, generator| simulate(generator) >= observed - 1e-9);
        if self.samples == 0 || observed.is_nan() {
            return f64::NAN;
        }

        let hits = reached.iter().filter(|&&reached| reached).count();
        (hits + 1) as f64 / (self.samples + 1) as f64
    }
}

/// Intervals from resampled lists. A value that over a tenth of the resamples lack gets none.
pub fn percentiles(values: &[f64], resampled: &[Vec<f64>]) -> Vec<Estimate> {
    let mut estimates = Vec::with_capacity(values.len());
    for (index, &value) in values.iter().enumerate() {
        let mut column: Vec<f64> = resampled
            .iter()
            .filter_map(|list| list.get(index).copied())
            .filter(|x| !x.is_nan())
            .collect();

        let often_lacking = column.len() * 10 < resampled.len() * 9;
        if value.is_nan() || often_lacking {
            // The quantiles of nothing are NaN.
            column.clear();
        }

        estimates.push(Estimate {
            value,
            low: quantile(&column, 0.025),
            high: quantile(&column, 0.975),
        });
    }
    estimates
}

/// The number of successes in `trials`.
pub fn binomial(trials: f64, probability: f64, generator: &mut Generator) -> f64 {
    match rand_distr::Binomial::new(trials as u64, probability.clamp(0.0, 1.0)) {
        Ok(successes) => generator.sample(successes) as f64,
        Err(_) => 0.0,
    }
}

/// A draw with replacement, spread about the mean so that a small sample's variance is not
/// understated.
pub fn resample(values: &[f64], generator: &mut Generator) -> Vec<f64> {
    let count = values.len();
    let centre = mean(values);
    let spread = (count as f64 / count.saturating_sub(1).max(1) as f64).sqrt();

    (0..count)
        .map(|_| values[generator.random_range(0..count)])
        .map(|drawn| centre + spread * (drawn - centre))
        .collect()
}

/// A proportion with Wilson's interval, which unlike a resampled one keeps its width at 0 and 1.
pub fn proportion(successes: f64, trials: f64) -> Estimate {
    const Z: f64 = 1.959_964;

    let centre = successes + Z * Z / 2.0;
    let half_width = Z * (successes * (trials - successes) / trials + Z * Z / 4.0).sqrt();
    let scale = trials + Z * Z;

    Estimate {
        value: successes / trials,
        low: (centre - half_width) / scale,
        high: (centre + half_width) / scale,
    }
}

/// The share of simulated statistics that reach the observed one, which counts as one of them.
pub(crate) fn bootstrap_p(observed: f64, simulated: impl ExactSizeIterator<Item = f64>) -> f64 {
    let samples = simulated.len();
    let reached = simulated.filter(|&other| other >= observed - 1e-9).count();
    (reached + 1) as f64 / (samples + 1) as f64
}
