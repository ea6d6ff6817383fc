//! Tones, started at a chosen time by the sound card's own clock, on one stream that stays open.

use crate::protocol::Tone;
use rodio::cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use rodio::cpal::{self, BufferSize};
use rodio::source::{Function, SignalGenerator};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

const RAMP_SECONDS: f64 = 0.005;
const NOTABLY_LATE: Duration = Duration::from_millis(20);

struct Voice {
    start: Instant,
    samples: Arc<[f32]>,
    played: usize,
}

/// When a buffer will be heard. Its samples follow the last buffer's without a gap, which is a steadier
/// guide than the card's own estimate; that only corrects drift, or restarts the count after a dropout.
fn steadied(expected: &mut Option<Instant>, reported: Instant, seconds: f64) -> Instant {
    let near = expected
        .filter(|expected| reported.max(*expected) - reported.min(*expected) < NOTABLY_LATE / 2);
    let time = near.map_or(reported, |near| {
        near + reported.duration_since(near) / 200 - near.duration_since(reported) / 200
    });
    *expected = Some(time + Duration::from_secs_f64(seconds));
    time
}

pub struct Sound {
    pub name: String,
    /// What has gone wrong, for the record.
    pub troubles: Receiver<String>,
    rate: u32,
    voices: Sender<Voice>,
    latency_micros: Arc<AtomicU64>,
    /// Checks in a row at which no buffer had been asked for.
    unasked: Arc<AtomicU64>,
    _stream: cpal::Stream,
}

impl Sound {
    /// Opens the default device, and waits to hear that it runs.
    pub fn open() -> Result<Self, String> {
        let device = cpal::default_host()
            .default_output_device()
            .ok_or("there is no sound device")?;
        let sound = Self::start(&device, BufferSize::Fixed(512))
            .or_else(|_| Self::start(&device, BufferSize::Default))?;
        let opened = Instant::now();
        while sound.latency().is_zero() {
            if opened.elapsed() > Duration::from_secs(3) {
                return Err("the sound device takes no samples".into());
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        // Some devices complain until they have started.
        sound.troubles.try_iter().for_each(drop);
        Ok(sound)
    }

    fn start(device: &cpal::Device, buffer_size: BufferSize) -> Result<Self, String> {
        let config = cpal::StreamConfig {
            buffer_size,
            ..device
                .default_output_config()
                .map_err(|error| error.to_string())?
                .config()
        };
        let (rate, channels) = (config.sample_rate, usize::from(config.channels));
        let ((voices, cued), (complain, troubles)) = (mpsc::channel::<Voice>(), mpsc::channel());
        let latency_micros = Arc::new(AtomicU64::new(0));
        let (latency, late, mut playing) = (
            latency_micros.clone(),
            complain.clone(),
            Vec::with_capacity(16),
        );
        let (mut next_buffer, unasked) = (None, Arc::new(AtomicU64::new(0)));
        let asked = unasked.clone();
        let fill = move |out: &mut [f32], info: &cpal::OutputCallbackInfo| {
            let (delay, frames) = (
                info.timestamp()
                    .playback
                    .duration_since(info.timestamp().callback),
                out.len() / channels,
            );
            let heard_at = steadied(
                &mut next_buffer,
                Instant::now() + delay,
                frames as f64 / f64::from(rate),
            );
            latency.store(
                delay.as_micros() as u64 + frames as u64 * 1_000_000 / u64::from(rate),
                Relaxed,
            );
            asked.store(0, Relaxed);
            out.fill(0.0);
            playing.extend(cued.try_iter());
            playing.retain_mut(|voice: &mut Voice| {
                let wait = (voice
                    .start
                    .saturating_duration_since(heard_at)
                    .as_secs_f64()
                    * f64::from(rate)) as usize;
                if voice.played == 0 && heard_at > voice.start + NOTABLY_LATE {
                    let _ = late.send(format!(
                        "a tone was {} ms late",
                        (heard_at - voice.start).as_millis()
                    ));
                }
                let slots = out
                    .chunks_mut(channels)
                    .skip(if voice.played == 0 { wait } else { 0 });
                for (slot, sample) in slots.zip(&voice.samples[voice.played..]) {
                    slot.iter_mut().for_each(|channel| *channel += sample);
                    voice.played += 1;
                }
                voice.played < voice.samples.len()
            });
        };
        let mut last_complaint = None::<Instant>;
        let failed = move |error| {
            if last_complaint.is_none_or(|last| last.elapsed() > Duration::from_secs(10)) {
                last_complaint = Some(Instant::now());
                let _ = complain.send(format!("the sound device reported: {error}"));
            }
        };
        let stream = device
            .build_output_stream(config, fill, failed, None)
            .map_err(|error| error.to_string())?;
        stream.play().map_err(|error| error.to_string())?;
        let name = device
            .description()
            .map_or("default".into(), |description| description.name().into());
        Ok(Self {
            name,
            troubles,
            rate,
            voices,
            latency_micros,
            unasked,
            _stream: stream,
        })
    }

    /// Call this on every frame. It is true once the device has taken no samples for so many of them.
    pub fn has_stopped(&self, frames: u64) -> bool {
        self.unasked.fetch_add(1, Relaxed) > frames
    }

    /// How long before its start a tone must be cued.
    pub fn latency(&self) -> Duration {
        Duration::from_micros(self.latency_micros.load(Relaxed))
    }

    /// A tone with raised-cosine ramps, so that it does not click.
    pub fn samples(&self, tone: &Tone) -> Arc<[f32]> {
        let (rate, length) = (
            f64::from(self.rate),
            (tone.seconds * f64::from(self.rate)) as usize,
        );
        let sine = SignalGenerator::new(
            self.rate
                .try_into()
                .unwrap_or(std::num::NonZero::<u32>::MIN),
            tone.hertz as f32,
            Function::Sine,
        );
        let gain = |index: usize| {
            let ramp = (index.min(length - 1 - index) as f64 / (RAMP_SECONDS * rate)).min(1.0);
            tone.volume * (ramp * std::f64::consts::FRAC_PI_2).sin().powi(2)
        };
        sine.take(length)
            .enumerate()
            .map(|(index, sample)| sample * gain(index) as f32)
            .collect()
    }

    pub fn play(&self, samples: &Arc<[f32]>, start: Instant) {
        // A stream that has died has already said so among the troubles.
        let _ = self.voices.send(Voice {
            start,
            samples: samples.clone(),
            played: 0,
        });
    }
}
