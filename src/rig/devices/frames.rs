//! From the times at which frames appeared to the refresh rate, the missed refreshes and the next
//! ones.

use crate::base::statistics::{deviation, line, quantile};
use crate::record::header::Clock;
use itertools::Itertools;

#[derive(Clone, Copy, Debug)]
pub struct Refresh {
    pub hertz: f64,
    /// The standard deviation of the intervals between frames, whole refreshes aside.
    pub jitter_ms: f64,
    pub missed: u32,
    pub clock: Clock,
}

/// How many refreshes an interval between two frames spans.
fn refreshes_in(interval: f64, period: f64) -> f64 {
    (interval / period).round().max(1.0)
}

impl Refresh {
    /// From at least three times in seconds.
    pub fn fit(times: &[f64], clock: Clock) -> Self {
        let intervals = times.windows(2).map(|pair| pair[1] - pair[0]).collect_vec();
        let typical = quantile(&intervals, 0.5).max(1e-4);

        // The period is the slope of each frame's time against the number of its refresh.
        let mut refresh_number = 0.0;
        let mut refresh_numbers = vec![refresh_number];
        for &interval in &intervals {
            refresh_number += refreshes_in(interval, typical);
            refresh_numbers.push(refresh_number);
        }
        let period = line(&refresh_numbers, times).slope.max(1e-3);

        let mut errors = Vec::new();
        let mut missed = 0;
        for &interval in &intervals {
            let refreshes = refreshes_in(interval, typical);
            errors.push(interval - refreshes * period);
            missed += refreshes as u32 - 1;
        }

        Self {
            hertz: period.recip(),
            jitter_ms: 1e3 * deviation(&errors),
            missed,
            clock,
        }
    }

    pub fn is_synchronised(&self) -> bool {
        self.clock != Clock::Unsynchronised
    }

    /// Whether this is the rate that the system reports, as nearly as a short timing can tell.
    pub fn is_near(&self, reported_hertz: f64) -> bool {
        (self.hertz / reported_hertz - 1.0).abs() < 0.03
    }

    /// Whether two measurements show one steady beat, as only a refresh would keep.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let same_rate = (self.hertz / other.hertz - 1.0).abs() < 0.005;
        same_rate && self.could_be_a_monitor() && other.could_be_a_monitor()
    }

    /// The jitter is under 6% of a period, and the rate is one that monitors have.
    fn could_be_a_monitor(&self) -> bool {
        self.jitter_ms * self.hertz < 60.0 && self.hertz < 600.0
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

    /// A frame appeared, or with `None` was discarded unseen. Gives its time and the refreshes
    /// missed before it.
    pub fn frame(&mut self, time: Option<f64>) -> (f64, u32) {
        let Some(time) = time else {
            self.after_discard = true;
            return (self.last.unwrap_or(0.0), 1);
        };

        let refreshes = match self.last {
            Some(last) => refreshes_in(time - last, self.period),
            None => 1.0,
        };
        self.last = Some(time);
        self.smooth(time, refreshes);

        let mut missed = refreshes as u32 - 1;
        if self.after_discard {
            missed = missed.max(1);
            self.after_discard = false;
        }
        (time, missed)
    }

    fn smooth(&mut self, time: f64, refreshes: f64) {
        let expected = self.smoothed + refreshes * self.period;
        let is_on_the_beat = (time - expected).abs() < 0.3 * self.period;
        self.smoothed = if is_on_the_beat {
            expected + 0.1 * (time - expected)
        } else {
            time
        };
    }

    /// When the frame that is so many after the last one to appear should do so.
    pub fn expected(&self, frames_later: u32) -> f64 {
        self.smoothed + f64::from(frames_later) * self.period
    }
}
