//! QUEST+ (Watson 2017) for a Weibull function: each level minimises the posterior's expected entropy.
//!
//! That is the level whose outcome says most about the parameters: the entropy of the outcome, less
//! its mean entropy given the parameters. The second is tabulated once, so a trial is one pass over a table.

use super::{Generator, Outcome, Procedure};
use itertools::{Itertools, iproduct};
use std::sync::Arc;

/// The levels that may be shown and the functions that are considered, all equally likely at first.
/// P(right) = 1 - lapse - (1 - guess - lapse) exp(-(level / threshold)^slope).
#[derive(Clone, Debug)]
pub struct QuestGrid {
    /// Levels, above 0.
    pub levels: Vec<f64>,
    /// Thresholds, above 0.
    pub thresholds: Vec<f64>,
    /// Slopes.
    pub slopes: Vec<f64>,
    /// Lapse rates.
    pub lapses: Vec<f64>,
    /// The guess rate.
    pub guess: f64,
}

/// A run of QUEST+. Clones share their tables.
#[derive(Clone, Debug)]
pub struct QuestPlus {
    grid: Arc<QuestGrid>,
    /// For each function: P(right) at each level, then the outcome's entropy at each level.
    table: Arc<[f64]>,
    posterior: Vec<f64>,
    best: usize,
    remaining: u32,
}

fn entropy(p: f64) -> f64 {
    -p * p.max(1e-300).ln() - (1.0 - p) * (1.0 - p).max(1e-300).ln()
}

impl QuestPlus {
    /// A run of so many trials.
    ///
    /// # Panics
    /// If the grid has no levels.
    pub fn new(grid: QuestGrid, trials: u32) -> Self {
        let mut table = Vec::new();
        for (threshold, slope) in iproduct!(&grid.thresholds, &grid.slopes) {
            let unseen = grid
                .levels
                .iter()
                .map(|level| (-(level / threshold).powf(*slope)).exp())
                .collect_vec();
            for lapse in &grid.lapses {
                let right = unseen
                    .iter()
                    .map(|unseen| 1.0 - lapse - (1.0 - grid.guess - lapse) * unseen);
                table.extend(right.clone().chain(right.map(entropy)));
            }
        }
        let functions = table.len() / (2 * grid.levels.len());
        let mut quest = Self {
            grid: grid.into(),
            table: table.into(),
            posterior: vec![1.0 / functions as f64; functions],
            best: 0,
            remaining: trials,
        };
        quest.choose();
        quest
    }

    fn choose(&mut self) {
        let levels = self.grid.levels.len();
        let mut expected = vec![0.0; 2 * levels];
        for (row, &belief) in self
            .table
            .chunks_exact(2 * levels)
            .zip(&self.posterior)
            .filter(|(_, belief)| **belief > 1e-15)
        {
            expected
                .iter_mut()
                .zip(row)
                .for_each(|(sum, value)| *sum += belief * value);
        }
        let unlearnt = (0..levels).map(|level| expected[levels + level] - entropy(expected[level]));
        self.best = unlearnt.position_min_by(f64::total_cmp).unwrap_or(0);
    }
}

impl Procedure for QuestPlus {
    fn next(&self, _: &mut Generator) -> Option<f64> {
        (self.remaining > 0).then(|| self.grid.levels[self.best])
    }

    fn record(&mut self, level: f64, outcome: Outcome) {
        let shown = self
            .grid
            .levels
            .iter()
            .map(|known| (known - level).abs())
            .position_min_by(f64::total_cmp)
            .unwrap_or(0);
        let right = outcome == Outcome::Correct(true);
        for (belief, row) in self
            .posterior
            .iter_mut()
            .zip(self.table.chunks_exact(2 * self.grid.levels.len()))
        {
            *belief = (*belief * if right { row[shown] } else { 1.0 - row[shown] }).max(1e-200);
        }
        let scale = self.posterior.iter().sum::<f64>().recip();
        self.posterior
            .iter_mut()
            .for_each(|belief| *belief *= scale);
        self.remaining = self.remaining.saturating_sub(1);
        self.choose();
    }

    /// The posterior mean of the log threshold.
    fn threshold(&self) -> Option<f64> {
        let margins = self
            .posterior
            .chunks(self.grid.slopes.len() * self.grid.lapses.len())
            .map(|beliefs| beliefs.iter().sum::<f64>());
        Some(
            margins
                .zip(&self.grid.thresholds)
                .map(|(belief, threshold)| belief * threshold.ln())
                .sum::<f64>()
                .exp(),
        )
    }
}
