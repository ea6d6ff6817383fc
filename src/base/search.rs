//! The highest value of a function over a box, by branch and bound. The function gives an interval
//! for any part of the box, so the bound that is found holds between samples too.

use super::interval::Interval;
use std::cmp::Ordering;
use std::collections::BinaryHeap;

/// Which values of its range an axis takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Grain {
    Any,
    /// The two ends, which is enough where the function is linear in it.
    Ends,
    /// The lowest value, and each whole step above it.
    Steps,
}

#[derive(Clone, Copy, Debug)]
pub struct Axis {
    pub range: Interval,
    pub grain: Grain,
}

/// When to stop.
#[derive(Clone, Copy)]
pub struct Goal {
    /// A bound as low as this needs no tightening.
    pub enough: f64,
    /// How near a value that is reached must be to the bound.
    pub tolerance: f64,
    /// The most evaluations.
    pub budget: usize,
}

#[derive(Clone, Debug)]
pub struct Peak {
    /// No value is higher.
    pub bound: f64,
    /// The highest value that was found, and where.
    pub reached: f64,
    pub at: Vec<f64>,
}

impl Grain {
    fn halves(self, range: Interval) -> [Interval; 2] {
        let Interval { low, high } = range;
        let cut = self.middle(range);
        match self {
            Self::Any => [Interval::new(low, cut), Interval::new(cut, high)],
            Self::Ends => [low.into(), high.into()],
            Self::Steps => [Interval::new(low, cut), Interval::new(cut + 1.0, high)],
        }
    }

    fn middle(self, range: Interval) -> f64 {
        match self {
            Self::Any => range.middle(),
            Self::Ends => range.high,
            Self::Steps => range.low + (range.width() / 2.0).floor(),
        }
    }
}

struct Part {
    ranges: Vec<Interval>,
    bound: f64,
    /// Among equal bounds the newest part comes first, so that the search dives.
    order: usize,
}

impl Ord for Part {
    fn cmp(&self, other: &Self) -> Ordering {
        self.bound
            .total_cmp(&other.bound)
            .then(self.order.cmp(&other.order))
    }
}

impl PartialOrd for Part {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Part {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Part {}

struct Search<'a, F> {
    axes: &'a [Axis],
    function: F,
    spent: usize,
    peak: Peak,
}

impl<F: Fn(&[Interval]) -> Interval> Search<'_, F> {
    fn evaluate(&mut self, ranges: &[Interval]) -> Interval {
        self.spent += 1;
        (self.function)(ranges)
    }

    fn part(&mut self, ranges: Vec<Interval>) -> Part {
        Part {
            bound: self.evaluate(&ranges).high,
            order: self.spent,
            ranges,
        }
    }

    /// Tries a part's middle, and gives that point and its values.
    fn sample(&mut self, part: &Part) -> (Vec<Interval>, Interval) {
        let middles = self.axes.iter().zip(&part.ranges);
        let point: Vec<Interval> = middles
            .map(|(axis, range)| axis.grain.middle(*range).into())
            .collect();

        let value = self.evaluate(&point);
        if value.high > self.peak.reached {
            self.peak.reached = value.high;
            self.peak.at = point.iter().map(|value| value.low).collect();
        }
        (point, value)
    }

    /// The axis that does most to the part's uncertainty. Where no axis explains it, as when a line
    /// through the middle misses a small disc, it is the one that has been cut least.
    fn axis_to_cut(
        &mut self,
        part: &Part,
        mut point: Vec<Interval>,
        at_point: Interval,
    ) -> Option<usize> {
        let floor = 0.1 * (part.bound - at_point.high).max(1e-12) / self.axes.len() as f64;
        let mut best: Option<(usize, f64)> = None;

        for (index, &range) in part.ranges.iter().enumerate() {
            let share_left = range.width() / self.axes[index].range.width();
            if range.width() == 0.0 || share_left < 1e-9 {
                continue;
            }

            let middle = std::mem::replace(&mut point[index], range);
            let effect = self.evaluate(&point).width() - at_point.width();
            point[index] = middle;

            let score = effect.max(floor) * share_left.powf(0.1);
            if best.is_none_or(|(_, highest)| score > highest) {
                best = Some((index, score));
            }
        }
        best.map(|(index, _)| index)
    }
}

pub fn highest(axes: &[Axis], goal: Goal, function: impl Fn(&[Interval]) -> Interval) -> Peak {
    let peak = Peak {
        bound: f64::INFINITY,
        reached: f64::NEG_INFINITY,
        at: Vec::new(),
    };
    let mut search = Search {
        axes,
        function,
        spent: 0,
        peak,
    };
    let whole = search.part(axes.iter().map(|axis| axis.range).collect());
    let mut parts = BinaryHeap::from([whole]);

    while let Some(part) = parts.pop() {
        search.peak.bound = part.bound.max(search.peak.reached);
        if search.peak.bound <= goal.enough {
            return search.peak;
        }

        let (point, at_point) = search.sample(&part);
        let Peak { bound, reached, .. } = search.peak;
        let is_settled = reached > goal.enough && bound - reached <= goal.tolerance;
        if is_settled || search.spent > goal.budget {
            return search.peak;
        }

        let Some(index) = search.axis_to_cut(&part, point, at_point) else {
            continue;
        };
        for half in axes[index].grain.halves(part.ranges[index]) {
            let mut ranges = part.ranges.clone();
            ranges[index] = half;
            let half = search.part(ranges);
            if half.bound > reached {
                parts.push(half);
            }
        }
    }

    search.peak.bound = search.peak.reached;
    search.peak
}
