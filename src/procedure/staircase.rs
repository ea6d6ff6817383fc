//! Transformed up-down staircases (Levitt 1971).

use super::rule::Procedure;
use crate::base::random::Generator;
use crate::base::statistics::mean;
use crate::base::units::tidied;
use crate::record::trial::Outcome;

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

impl StaircaseRule {
    /// A level after a step up or, if that is negative, down.
    fn moved(&self, level: f64, step: f64) -> f64 {
        let moved = if self.logarithmic {
            level * 10f64.powf(step)
        } else {
            level + step
        };
        let [low, high] = self.bounds;
        tidied(moved).clamp(low, high)
    }

    /// Every level that it can reach from `start`, or `None` if there are more than `most`.
    pub(crate) fn levels_from(&self, start: f64, most: usize) -> Option<Vec<f64>> {
        let mut levels = vec![start];
        let mut visited = 0;
        while let Some(&level) = levels.get(visited) {
            visited += 1;
            for step in self.steps.iter().flat_map(|&step| [step, -step]) {
                let next = self.moved(level, step);
                if !levels.contains(&next) {
                    levels.push(next);
                }
            }
            if levels.len() > most {
                return None;
            }
        }
        Some(levels)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Direction {
    Down,
    Up,
}

/// A staircase. Its threshold is the mean of an even number of the reversals at the final step size.
#[derive(Clone, Debug)]
pub struct Staircase {
    rule: StaircaseRule,
    level: f64,
    right_in_a_row: u32,
    wrong_in_a_row: u32,
    last_move: Option<Direction>,
    /// On the scale of the steps.
    reversals: Vec<f64>,
    trials: u32,
}

impl Staircase {
    /// A staircase that begins at `start`.
    pub fn new(rule: StaircaseRule, start: f64) -> Self {
        Self {
            rule,
            level: start,
            right_in_a_row: 0,
            wrong_in_a_row: 0,
            last_move: None,
            reversals: Vec::new(),
            trials: 0,
        }
    }

    /// Counts an answer, and says whether it completes a run that moves the level.
    fn count(&mut self, is_right: bool) -> Option<Direction> {
        let (own, other, needed, direction) = if is_right {
            (
                &mut self.right_in_a_row,
                &mut self.wrong_in_a_row,
                self.rule.down,
                Direction::Down,
            )
        } else {
            (
                &mut self.wrong_in_a_row,
                &mut self.right_in_a_row,
                self.rule.up,
                Direction::Up,
            )
        };
        *other = 0;
        *own += 1;
        if *own < needed {
            return None;
        }
        *own = 0;
        Some(direction)
    }
}

impl Procedure for Staircase {
    fn next(&self, _: &mut Generator) -> Option<f64> {
        let goes_on =
            self.reversals.len() < self.rule.reversals && self.trials < self.rule.most_trials;
        goes_on.then_some(self.level)
    }

    fn record(&mut self, level: f64, outcome: Outcome) {
        self.record_as_shown(level, level, outcome);
    }

    /// It moves from the level that it asked for, and its reversals are at the levels shown.
    fn record_as_shown(&mut self, asked: f64, shown: f64, outcome: Outcome) {
        self.trials += 1;
        let Some(direction) = self.count(outcome == Outcome::Correct(true)) else {
            return;
        };

        if self.last_move.is_some_and(|last| last != direction) {
            self.reversals.push(if self.rule.logarithmic {
                shown.log10()
            } else {
                shown
            });
        }
        self.last_move = Some(direction);

        let steps = &self.rule.steps;
        let step = steps
            .get(self.reversals.len())
            .or(steps.last())
            .copied()
            .unwrap_or(0.0);
        self.level = self.rule.moved(
            asked,
            if direction == Direction::Up {
                step
            } else {
                -step
            },
        );
    }

    fn threshold(&self) -> Option<f64> {
        let settled = self.reversals.get(self.rule.steps.len().max(2)..)?;
        if settled.len() < 2 {
            return None;
        }
        let middle = mean(&settled[settled.len() % 2..]);
        Some(if self.rule.logarithmic {
            10f64.powf(middle)
        } else {
            middle
        })
    }
}
