//! From the times at which frames appeared to the refresh rate, the missed refreshes and the next ones.

use crate::base::statistics::{deviation, line, quantile};
use crate::session::Clock;
use itertools::Itertools;

#[derive(Clone, Copy, Debug)]
pub struct Refresh {
    pub hertz: f64,
    /// The standard deviation of the intervals between frames, whole refreshes aside.
    pub jitter_ms: f64,
    pub missed: u32,
    pub clock: Clock,
}

impl Refresh {
    /// From at least three times in seconds.
    pub fn fit(times: &[f64], clock: Clock) -> Self {
        let intervals = times.windows(2).map(|pair| pair[1] - pair[0]).collect_vec();
        let typical = quantile(&intervals, 0.5).max(1e-4);
        let steps = intervals
            .iter()
            .map(|interval| (interval / typical).round().max(1.0))
            .collect_vec();
        let counts = std::iter::once(0.0).chain(steps.iter().scan(0.0, |count, step| {
            *count += step;
            Some(*count)
        }));
        let period = line(&counts.collect_vec(), times).slope.max(1e-3);
        let errors = intervals
            .iter()
            .zip(&steps)
            .map(|(interval, steps)| interval - steps * period)
            .collect_vec();
        let missed = steps.iter().map(|steps| *steps as u32 - 1).sum();
        Self {
            hertz: period.recip(),
            jitter_ms: 1e3 * deviation(&errors),
            missed,
            clock,
        }
    }

    /// Whether two measurements show one steady beat, as only a refresh would keep.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let steady =
            |refresh: &Self| refresh.jitter_ms * refresh.hertz < 60.0 && refresh.hertz < 600.0;
        steady(self) && steady(other) && (self.hertz / other.hertz - 1.0).abs() < 0.005
    }
}

/// Follows the refreshes. Times are in seconds.
pub struct Beat {
    pub period: f64,
    last: Option<f64>,
    /// The last frame's time, with the jitter of its stamp smoothed away.
    smoothed: f64,
    after_discard: bool,
}

impl Beat {
    pub fn new(hertz: f64) -> Self {
        Self {
            period: hertz.recip(),
            last: None,
            smoothed: 0.0,
            after_discard: false,
        }
    }

    /// A frame appeared, or with `None` was discarded unseen. Gives its time and the refreshes missed before it.
    pub fn frame(&mut self, time: Option<f64>) -> (f64, u32) {
        let Some(time) = time else {
            self.after_discard = true;
            return (self.last.unwrap_or(0.0), 1);
        };
        let steps = self
            .last
            .replace(time)
            .map_or(1.0, |last| ((time - last) / self.period).round().max(1.0));
        let expected = self.smoothed + steps * self.period;
        let on_the_beat = (time - expected).abs() < 0.3 * self.period;
        self.smoothed = if on_the_beat {
            expected + 0.1 * (time - expected)
        } else {
            time
        };
        (
            time,
            (steps as u32 - 1).max(std::mem::take(&mut self.after_discard).into()),
        )
    }

    /// When the frame that is so many after the last one to appear should do so.
    pub fn expected(&self, frames_later: u32) -> f64 {
        self.smoothed + f64::from(frames_later) * self.period
    }
}
