//! Transformed up-down staircases (Levitt 1971).

use super::{Generator, Outcome, Procedure};
use crate::base::statistics::mean;

/// How a staircase moves and when it stops.
#[derive(Clone, Debug)]
pub struct StaircaseRule {
    /// Right answers in a row that lower the level.
    pub down: u32,
    /// Wrong answers in a row that raise it.
    pub up: u32,
    /// The step before the first reversal, after it, and so on; the last one stays.
    pub steps: Vec<f64>,
    /// Whether steps are in log10 units, and reversals are averaged on that scale.
    pub logarithmic: bool,
    /// The lowest and highest level.
    pub bounds: [f64; 2],
    /// Stop after this many reversals.
    pub reversals: usize,
    /// Or after this many trials.
    pub most_trials: u32,
}

/// A staircase. Its threshold is the mean of an even number of the reversals at the final step size.
#[derive(Clone, Debug)]
pub struct Staircase {
    rule: StaircaseRule,
    level: f64,
    /// Right answers in a row if positive, wrong ones if negative.
    run: i64,
    direction: f64,
    reversals: Vec<f64>,
    trials: u32,
}

impl Staircase {
    /// A staircase that begins at `start`.
    pub fn new(rule: StaircaseRule, start: f64) -> Self {
        Self {
            rule,
            level: start,
            run: 0,
            direction: 0.0,
            reversals: Vec::new(),
            trials: 0,
        }
    }
}

impl Procedure for Staircase {
    fn next(&self, _: &mut Generator) -> Option<f64> {
        (self.reversals.len() < self.rule.reversals && self.trials < self.rule.most_trials)
            .then_some(self.level)
    }

    fn record(&mut self, level: f64, outcome: Outcome) {
        self.trials += 1;
        self.run = if outcome == Outcome::Correct(true) {
            self.run.max(0) + 1
        } else {
            self.run.min(0) - 1
        };
        if self.run < i64::from(self.rule.down) && -self.run < i64::from(self.rule.up) {
            return;
        }
        let direction = -std::mem::take(&mut self.run).signum() as f64;
        if std::mem::replace(&mut self.direction, direction) == -direction {
            self.reversals.push(if self.rule.logarithmic {
                level.log10()
            } else {
                level
            });
        }
        let step = direction
            * self
                .rule
                .steps
                .get(self.reversals.len())
                .or(self.rule.steps.last())
                .unwrap_or(&0.0);
        let moved = if self.rule.logarithmic {
            level * 10f64.powf(step)
        } else {
            level + step
        };
        // Rounding lets a level that is visited twice be the same number.
        self.level = format!("{moved:.9e}")
            .parse()
            .unwrap_or(moved)
            .clamp(self.rule.bounds[0], self.rule.bounds[1]);
    }

    fn threshold(&self) -> Option<f64> {
        let settled = self.reversals.get(self.rule.steps.len().max(2)..)?;
        let middle = mean(&settled[settled.len() % 2..]);
        (settled.len() >= 2).then(|| {
            if self.rule.logarithmic {
                10f64.powf(middle)
            } else {
                middle
            }
        })
    }
}
