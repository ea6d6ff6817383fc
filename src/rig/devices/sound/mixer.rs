//! The sound card's own thread: it fills each buffer with the tones that are due in it.

use rodio::cpal;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

const NOTABLY_LATE: Duration = Duration::from_millis(20);
/// A buffer that is further than this from its expected time follows a dropout.
const LARGEST_DRIFT: Duration = Duration::from_millis(10);
/// Over about so many buffers, our count of time comes round to the card's.
const BUFFERS_TO_CORRECT_DRIFT: u32 = 200;

/// A tone that is waiting or sounding.
pub struct Voice {
    start: Instant,
    samples: Arc<[f32]>,
    played: usize,
}

impl Voice {
    pub fn new(samples: Arc<[f32]>, start: Instant) -> Self {
        Self {
            start,
            samples,
            played: 0,
        }
    }

    fn has_begun(&self) -> bool {
        self.played > 0
    }

    fn has_ended(&self) -> bool {
        self.played >= self.samples.len()
    }

    /// Adds its next samples to every channel of these frames.
    fn add_to<'a>(&mut self, frames: impl Iterator<Item = &'a mut [f32]>) {
        for (frame, sample) in frames.zip(&self.samples[self.played..]) {
            for channel in frame {
                *channel += sample;
            }
            self.played += 1;
        }
    }
}

/// What other threads can see of the stream.
#[derive(Default)]
pub struct Health {
    /// Zero until the first buffer is asked for.
    pub latency_micros: AtomicU64,
    /// How often the stream has been checked since a buffer was last asked for.
    pub checks_since_buffer: AtomicU64,
}

pub struct Mixer {
    rate: u32,
    channels: usize,
    cued: Receiver<Voice>,
    troubles: Sender<String>,
    health: Arc<Health>,
    playing: Vec<Voice>,
    /// When the next buffer should be heard.
    next_buffer: Option<Instant>,
}

impl Mixer {
    pub fn new(
        config: &cpal::StreamConfig,
        cued: Receiver<Voice>,
        troubles: Sender<String>,
        health: Arc<Health>,
    ) -> Self {
        Self {
            rate: config.sample_rate,
            channels: config.channels.into(),
            cued,
            troubles,
            health,
            playing: Vec::with_capacity(16),
            next_buffer: None,
        }
    }

    pub fn fill(&mut self, buffer: &mut [f32], info: &cpal::OutputCallbackInfo) {
        let stamps = info.timestamp();
        let delay = stamps.playback.duration_since(stamps.callback);
        let frames = buffer.len() / self.channels;

        let heard_at = self.steadied(Instant::now() + delay);
        let length = Duration::from_secs_f64(frames as f64 / f64::from(self.rate));
        self.next_buffer = Some(heard_at + length);

        let length_micros = frames as u64 * 1_000_000 / u64::from(self.rate);
        let latency_micros = delay.as_micros() as u64 + length_micros;
        self.health.latency_micros.store(latency_micros, Relaxed);
        self.health.checks_since_buffer.store(0, Relaxed);

        self.mix(buffer, heard_at);
    }

    /// When a buffer will be heard. Its samples follow the last buffer's without a gap, which is a
    /// steadier guide than the card's own report; that only corrects drift, or restarts the count
    /// after a dropout.
    fn steadied(&self, reported: Instant) -> Instant {
        let Some(expected) = self.next_buffer else {
            return reported;
        };

        // At least one of these is zero.
        let later = reported.saturating_duration_since(expected);
        let earlier = expected.saturating_duration_since(reported);
        if later + earlier >= LARGEST_DRIFT {
            return reported;
        }
        expected + later / BUFFERS_TO_CORRECT_DRIFT - earlier / BUFFERS_TO_CORRECT_DRIFT
    }

    fn mix(&mut self, buffer: &mut [f32], heard_at: Instant) {
        buffer.fill(0.0);
        self.playing.extend(self.cued.try_iter());

        for voice in &mut self.playing {
            let mut frames_to_wait = 0;
            if !voice.has_begun() {
                let wait = voice.start.saturating_duration_since(heard_at);
                frames_to_wait = (wait.as_secs_f64() * f64::from(self.rate)) as usize;

                let lateness = heard_at.saturating_duration_since(voice.start);
                if lateness > NOTABLY_LATE {
                    let trouble = format!("a tone was {} ms late", lateness.as_millis());
                    let _ = self.troubles.send(trouble);
                }
            }
            voice.add_to(buffer.chunks_mut(self.channels).skip(frames_to_wait));
        }

        self.playing.retain(|voice| !voice.has_ended());
    }
}
