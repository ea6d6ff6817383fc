//! The power law that comes nearest to a display's response.

use super::knots::Knot;
use crate::base::statistics::{Line, line};
use itertools::Itertools;

const FIRST_GUESS: f64 = 2.4;
/// Gamma is sought on ever finer grids, each centred on the best of the last.
const GRID_SPACINGS: [f64; 5] = [0.1, 0.005, 2.5e-4, 1.25e-5, 1e-6];

#[derive(Clone, Copy, Debug)]
pub struct PowerLaw {
    pub black: f64,
    pub gain: f64,
    pub gamma: f64,
}

impl PowerLaw {
    pub fn fit(knots: &[Knot]) -> Self {
        let mut gamma = FIRST_GUESS;
        for spacing in GRID_SPACINGS {
            gamma = best_gamma_near(knots, gamma, spacing);
        }

        let line = regress(knots, gamma);
        Self {
            black: line.intercept,
            gain: line.slope,
            gamma,
        }
    }

    pub fn at(self, level: f64) -> f64 {
        self.black + self.gain * level.powf(self.gamma)
    }
}

fn best_gamma_near(knots: &[Knot], centre: f64, spacing: f64) -> f64 {
    let mut best_gamma = centre;
    let mut best_correlation = -1.0;

    for step in -20..=20 {
        let gamma = centre + spacing * f64::from(step);
        // `max` makes a NaN the worst of correlations.
        let correlation = regress(knots, gamma).r.max(-1.0);
        if correlation.total_cmp(&best_correlation).is_ge() {
            best_gamma = gamma;
            best_correlation = correlation;
        }
    }
    best_gamma
}

/// Luminance against the level raised to `gamma`.
fn regress(knots: &[Knot], gamma: f64) -> Line {
    let raised = knots.iter().map(|knot| knot.level.powf(gamma));
    let luminances = knots.iter().map(|knot| knot.luminance);
    line(&raised.collect_vec(), &luminances.collect_vec())
}
