//! Learning how a display paces its frames, by showing some.

use super::{Stage, UNSYNCHRONISED_HZ};
use crate::base::diagnostic::{Error, Result};
use crate::record::header::Clock;
use crate::rig::devices::frames::Refresh;
use crate::stimulus::scene::Scene;
use std::time::{Duration, Instant};

const WARM_UP_FRAMES: usize = 6;
const LONGEST_TIMING: Duration = Duration::from_secs(10);
const DEEPEST_QUEUE: u32 = 3;

impl Stage {
    /// Measures the refresh rate while showing a scene, and finds whether frames wait for it.
    pub fn measure(&mut self, scene: &Scene, frames: usize) -> Result<Refresh> {
        self.frame_times(scene, WARM_UP_FRAMES, Duration::ZERO);
        self.platform.take_keyboard();

        let mut refresh = self.time_refresh(scene, frames, Duration::ZERO)?;
        if self.clock == Clock::Estimate && !self.is_true_refresh(&refresh, scene, frames)? {
            self.clock = Clock::Unsynchronised;
            refresh = self.time_refresh(scene, frames.min(20), Duration::ZERO)?;
        }
        if self.clock == Clock::Unsynchronised {
            refresh.hertz = UNSYNCHRONISED_HZ;
        }

        self.beat.period = refresh.hertz.recip();
        if self.clock == Clock::Estimate {
            self.queue_depth = self.measure_queue_depth(scene);
        }

        self.full_screen.refuse_other_monitor()?;
        Ok(refresh)
    }

    /// Whether the measured beat is the monitor's, and not merely the pace of our own drawing.
    fn is_true_refresh(&mut self, refresh: &Refresh, scene: &Scene, frames: usize) -> Result<bool> {
        if let Some(reported) = self.reported_hertz()
            && refresh.is_near(reported)
        {
            return Ok(true);
        }

        // A refresh keeps a steady beat whatever we do between frames.
        let half_period = Duration::from_secs_f64(0.5 / refresh.hertz);
        let delayed = self.time_refresh(scene, frames, half_period)?;
        Ok(refresh.agrees_with(&delayed))
    }

    fn time_refresh(&mut self, scene: &Scene, frames: usize, delay: Duration) -> Result<Refresh> {
        let times = self.frame_times(scene, frames, delay);
        if times.len() < 3 {
            return Err(Error::failure(
                "no frames reach the screen",
                "wake the monitor, and switch variable refresh off",
            ));
        }
        Ok(Refresh::fit(&times, self.clock))
    }

    /// Shows so many frames, with a delay before each, and gives the times of their appearing.
    fn frame_times(&mut self, scene: &Scene, frames: usize, delay: Duration) -> Vec<f64> {
        self.shown.clear();
        let started = Instant::now();
        while self.shown.len() < frames && started.elapsed() < LONGEST_TIMING {
            std::thread::sleep(delay);
            self.show_dithered(scene);
        }

        // A discarded frame has the time of the one before it.
        let mut times: Vec<f64> = self.shown.drain(..).map(|(time, _)| time).collect();
        times.dedup();
        times
    }

    /// The best of three tries, since a busy machine can spoil one.
    fn measure_queue_depth(&mut self, scene: &Scene) -> u32 {
        let mut depth = 1;
        for _ in 0..3 {
            depth = depth.max(self.frames_taken_at_once(scene));
        }
        depth.min(DEEPEST_QUEUE)
    }

    /// Lets the queue drain, and counts the frames that it then takes without waiting.
    fn frames_taken_at_once(&mut self, scene: &Scene) -> u32 {
        let period = self.period();
        std::thread::sleep(5 * period);
        let drained = Instant::now();

        let mut taken = 0;
        for _ in 0..6 {
            self.show(scene);
            if drained.elapsed() < period.mul_f64(0.7) {
                taken += 1;
            }
        }
        taken
    }
}
