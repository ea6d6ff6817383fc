//! Tones, started at a chosen time by the sound card's own clock, on one stream that stays open.

mod mixer;

use crate::protocol::plan::Tone;
use mixer::{Health, Mixer, Voice};
use rodio::cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use rodio::cpal::{self, BufferSize};
use rodio::source::{Function, SignalGenerator};
use std::f64::consts::FRAC_PI_2;
use std::fmt::Display;
use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

const RAMP_SECONDS: f64 = 0.005;
const LONGEST_START: Duration = Duration::from_secs(3);
const BETWEEN_COMPLAINTS: Duration = Duration::from_secs(10);

pub struct Sound {
    pub name: String,
    /// What has gone wrong, for the record.
    pub troubles: Receiver<String>,
    rate: u32,
    voices: Sender<Voice>,
    health: Arc<Health>,
    _stream: cpal::Stream,
}

impl Sound {
    /// Opens the default device, and waits to hear that it runs.
    pub fn open() -> Result<Self, String> {
        let device = cpal::default_host()
            .default_output_device()
            .ok_or("there is no sound device")?;
        let sound = Self::start(&device, BufferSize::Fixed(512))
            .or_else(|_| Self::start(&device, BufferSize::Default))
            .map_err(|error| error.to_string())?;

        let opened = Instant::now();
        while sound.latency().is_zero() {
            if opened.elapsed() > LONGEST_START {
                return Err("the sound device takes no samples".into());
            }
            std::thread::sleep(Duration::from_millis(2));
        }

        // Some devices complain until they have started.
        while sound.troubles.try_recv().is_ok() {}
        Ok(sound)
    }

    fn start(
        device: &cpal::Device,
        buffer_size: BufferSize,
    ) -> Result<Self, Box<dyn std::error::Error>> {
        let config = cpal::StreamConfig {
            buffer_size,
            ..device.default_output_config()?.config()
        };
        let rate = config.sample_rate;

        let (voices, cued) = mpsc::channel();
        let (trouble_sender, troubles) = mpsc::channel();
        let health = Arc::new(Health::default());
        let mut mixer = Mixer::new(&config, cued, trouble_sender.clone(), health.clone());

        let fill = move |buffer: &mut [f32], info: &_| mixer.fill(buffer, info);
        let stream = device.build_output_stream(config, fill, complainer(trouble_sender), None)?;
        stream.play()?;

        let name = match device.description() {
            Ok(description) => description.name().into(),
            Err(_) => "default".into(),
        };
        Ok(Self {
            name,
            troubles,
            rate,
            voices,
            health,
            _stream: stream,
        })
    }

    /// Call this on every frame. It is true once the device has taken no samples for so many.
    pub fn has_stopped(&self, frames: u64) -> bool {
        self.health.checks_since_buffer.fetch_add(1, Relaxed) > frames
    }

    /// How long before its start a tone must be cued.
    pub fn latency(&self) -> Duration {
        Duration::from_micros(self.health.latency_micros.load(Relaxed))
    }

    /// A tone with raised-cosine ramps, so that it does not click.
    pub fn samples(&self, tone: &Tone) -> Arc<[f32]> {
        let length = (tone.seconds * f64::from(self.rate)) as usize;
        let ramp_length = RAMP_SECONDS * f64::from(self.rate);
        let gain = |index: usize| {
            let from_nearer_end = index.min(length - 1 - index);
            let ramp = (from_nearer_end as f64 / ramp_length).min(1.0);
            tone.volume * (ramp * FRAC_PI_2).sin().powi(2)
        };

        let rate = NonZero::new(self.rate).unwrap_or(NonZero::<u32>::MIN);
        SignalGenerator::new(rate, tone.hertz as f32, Function::Sine)
            .take(length)
            .enumerate()
            .map(|(index, sample)| sample * gain(index) as f32)
            .collect()
    }

    pub fn play(&self, samples: &Arc<[f32]>, start: Instant) {
        // A stream that has died has already said so among the troubles.
        let _ = self.voices.send(Voice::new(samples.clone(), start));
    }
}

/// Passes on the stream's errors, but seldom, so that a failing device cannot flood the record.
fn complainer<E: Display>(troubles: Sender<String>) -> impl FnMut(E) {
    let mut last_complaint: Option<Instant> = None;
    move |error| {
        if last_complaint.is_none_or(|last| last.elapsed() > BETWEEN_COMPLAINTS) {
            last_complaint = Some(Instant::now());
            let _ = troubles.send(format!("the sound device reported: {error}"));
        }
    }
}
