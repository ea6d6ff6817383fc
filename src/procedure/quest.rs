//! QUEST+ (Watson 2017) for a Weibull function: each level minimises the posterior's expected
//! entropy.
//!
//! That is the level whose outcome says most about the parameters: the entropy of the outcome, less
//! its mean entropy given the parameters. The second is tabulated once, so a trial is one pass over
//! a table.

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

impl QuestGrid {
    /// A row for each function: P(right) at each level, then the outcome's entropy at each level.
    /// Rows are ordered by threshold, then slope, then lapse rate.
    fn tabulate(&self) -> Vec<f64> {
        let mut table = Vec::new();
        for (threshold, slope) in iproduct!(&self.thresholds, &self.slopes) {
            let unseen = self
                .levels
                .iter()
                .map(|level| (-(level / threshold).powf(*slope)).exp())
                .collect_vec();

            for lapse in &self.lapses {
                let span = 1.0 - self.guess - lapse;
                let right = unseen.iter().map(|unseen| 1.0 - lapse - span * unseen);
                table.extend(right.clone());
                table.extend(right.map(entropy));
            }
        }
        table
    }

    fn row_length(&self) -> usize {
        2 * self.levels.len()
    }

    fn nearest_level(&self, level: f64) -> usize {
        let distances = self.levels.iter().map(|known| (known - level).abs());
        distances.position_min_by(f64::total_cmp).unwrap_or(0)
    }
}

/// A run of QUEST+. Clones share their tables.
#[derive(Clone, Debug)]
pub struct QuestPlus {
    grid: Arc<QuestGrid>,
    /// From [`QuestGrid::tabulate`].
    table: Arc<[f64]>,
    /// The belief in each of the table's functions.
    posterior: Vec<f64>,
    /// The index of the level to show next.
    best: usize,
    remaining: u32,
}

/// Of an outcome that is right with probability `p`.
fn entropy(p: f64) -> f64 {
    -p * p.max(1e-300).ln() - (1.0 - p) * (1.0 - p).max(1e-300).ln()
}

impl QuestPlus {
    /// A run of so many trials.
    ///
    /// # Panics
    /// If the grid has no levels.
    pub fn new(grid: QuestGrid, trials: u32) -> Self {
        let table = grid.tabulate();
        let functions = table.len() / grid.row_length();

        let mut quest = Self {
            grid: grid.into(),
            table: table.into(),
            posterior: vec![1.0 / functions as f64; functions],
            best: 0,
            remaining: trials,
        };
        quest.best = quest.most_informative_level();
        quest
    }

    fn most_informative_level(&self) -> usize {
        let mut mean_row = vec![0.0; self.grid.row_length()];
        let rows = self.table.chunks_exact(self.grid.row_length());
        for (row, &belief) in rows.zip(&self.posterior) {
            // Functions that are as good as ruled out are not worth the time.
            if belief > 1e-15 {
                for (sum, value) in mean_row.iter_mut().zip(row) {
                    *sum += belief * value;
                }
            }
        }

        let (right, mean_entropy) = mean_row.split_at(self.grid.levels.len());
        let entropy_change = |level: usize| mean_entropy[level] - entropy(right[level]);
        (0..right.len())
            .map(entropy_change)
            .position_min_by(f64::total_cmp)
            .unwrap_or(0)
    }

    fn update_posterior(&mut self, shown: usize, right: bool) {
        let rows = self.table.chunks_exact(self.grid.row_length());
        for (belief, row) in self.posterior.iter_mut().zip(rows) {
            let likelihood = if right { row[shown] } else { 1.0 - row[shown] };
            *belief = (*belief * likelihood).max(1e-200);
        }

        let scale = self.posterior.iter().sum::<f64>().recip();
        for belief in &mut self.posterior {
            *belief *= scale;
        }
    }
}

impl Procedure for QuestPlus {
    fn next(&self, _: &mut Generator) -> Option<f64> {
        (self.remaining > 0).then(|| self.grid.levels[self.best])
    }

    fn record(&mut self, level: f64, outcome: Outcome) {
        let shown = self.grid.nearest_level(level);
        self.update_posterior(shown, outcome == Outcome::Correct(true));

        self.remaining = self.remaining.saturating_sub(1);
        self.best = self.most_informative_level();
    }

    /// The posterior mean of the log threshold.
    fn threshold(&self) -> Option<f64> {
        let functions_each = self.grid.slopes.len() * self.grid.lapses.len();
        let by_threshold = self.posterior.chunks(functions_each);

        let mut mean_log = 0.0;
        for (beliefs, threshold) in by_threshold.zip(&self.grid.thresholds) {
            mean_log += beliefs.iter().sum::<f64>() * threshold.ln();
        }
        Some(mean_log.exp())
    }
}
