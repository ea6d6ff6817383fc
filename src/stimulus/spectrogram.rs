//! Sonar-like pictures: grey = noise - spectrum(x) (1 + depth sin(2 pi cycles y / rows)).

use super::Noise;
use crate::base::statistics::{deviation, mean, normal_cdf};
use itertools::Itertools;
use realfft::RealFftPlanner;
use std::f64::consts::{PI, TAU};
use std::sync::Arc;

const WHITE_GREY: f64 = 255.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Spectrogram {
    pub noise: Noise,
    /// Energy from low to high frequency, on any scale and of any length.
    pub spectrum: Arc<[f64]>,
    pub depth: f64,
    pub cycles: f64,
    /// In grey units: the noise's mean and deviation, and the spectrum's mean.
    pub noise_mean: f64,
    pub noise_sd: f64,
    pub darkness: f64,
    /// Luminance is white (grey / 255)^gamma.
    pub white: f64,
    pub gamma: f64,
    /// Elements are differences from this luminance, times `gain`.
    pub background: f64,
    pub gain: f64,
    /// The display's lowest and highest luminance.
    pub reach: [f64; 2],
}

impl Spectrogram {
    /// Each column's darkness: the spectrum averaged over the column, or interpolated where it is coarser.
    pub fn profile(&self, columns: usize) -> Vec<f64> {
        let (spectrum, length) = (&self.spectrum, self.spectrum.len());
        let column = |x: usize| {
            if length >= columns {
                return mean(&spectrum[x * length / columns..(x + 1) * length / columns]);
            }
            let at = (x * (length - 1)) as f64 / (columns - 1) as f64;
            spectrum[at as usize] * (1.0 - at.fract()) + spectrum[at.ceil() as usize] * at.fract()
        };
        let shape = (0..columns).map(column).collect_vec();
        let scale = self.darkness / mean(&shape).max(1e-300);
        shape.iter().map(|energy| energy * scale).collect()
    }

    /// Time runs upwards, from the bottom row.
    fn modulation(&self, rows: usize) -> impl DoubleEndedIterator<Item = f64> {
        (0..rows)
            .map(move |y| 1.0 + self.depth * (TAU * self.cycles * y as f64 / rows as f64).sin())
    }

    fn difference(&self, grey: f64) -> f64 {
        let luminance = ((grey.clamp(0.0, WHITE_GREY) / WHITE_GREY) as f32).powf(self.gamma as f32);
        self.gain * (self.white * f64::from(luminance) - self.background)
    }

    pub(super) fn values(&self, [columns, rows]: [usize; 2]) -> Vec<f32> {
        let (profile, mut noise) = (self.profile(columns), self.noise.white(columns * rows));
        let mut values = Vec::with_capacity(columns * rows);
        for modulation in self.modulation(rows).rev() {
            let grey = |(darkness, noise): (&f64, f64)| {
                self.noise_mean + self.noise_sd * noise - darkness * modulation
            };
            values.extend(
                profile
                    .iter()
                    .zip(&mut noise)
                    .map(|element| self.difference(grey(element)) as f32),
            );
        }
        values
    }

    /// Holds the elements within the display's reach, and counts those that were not.
    pub(super) fn clip(&self, values: &mut [f32]) -> u64 {
        let [low, high] = self
            .reach
            .map(|luminance| (luminance - self.background) as f32);
        values
            .iter_mut()
            .filter(|value| !(low..=high).contains(*value))
            .map(|value| *value = value.clamp(low, high))
            .count() as u64
    }

    pub(super) fn range(&self) -> [f64; 2] {
        let ends = [0.0, self.noise_mean + Noise::LIMIT * self.noise_sd];
        crate::base::statistics::extremes(ends.map(|grey| {
            self.difference(grey).clamp(
                self.reach[0] - self.background,
                self.reach[1] - self.background,
            )
        }))
    }

    /// The share of elements expected to lie beyond the display's reach.
    pub fn expected_clipping(&self, [columns, rows]: [u32; 2]) -> f64 {
        if self.gain == 0.0 {
            return 0.0;
        }
        let [dimmest, brightest] = crate::base::statistics::extremes(
            self.reach
                .map(|limit| self.background + (limit - self.background) / self.gain),
        );
        let grey = |luminance: f64| WHITE_GREY * (luminance / self.white).powf(self.gamma.recip());
        let low = if dimmest > 0.0 {
            grey(dimmest)
        } else {
            f64::NEG_INFINITY
        };
        let high = if brightest < self.white {
            grey(brightest.max(0.0))
        } else {
            f64::INFINITY
        };
        // An even sample of ranked columns and rows stands for them all.
        let sample = |values: Vec<f64>| {
            let ranked = values.into_iter().sorted_by(f64::total_cmp).collect_vec();
            (0..32)
                .map(|step| ranked[(2 * step + 1) * ranked.len() / 64])
                .collect_vec()
        };
        let (profile, modulation) = (
            sample(self.profile(columns as usize)),
            sample(self.modulation(rows as usize).collect()),
        );
        let beyond = |(darkness, modulation): (&f64, &f64)| {
            let (centre, spread) = (
                self.noise_mean - darkness * modulation,
                self.noise_sd.max(1e-9),
            );
            normal_cdf((low - centre) / spread) + normal_cdf((centre - high) / spread)
        };
        mean(
            &profile
                .iter()
                .cartesian_product(&modulation)
                .map(beyond)
                .collect_vec(),
        )
    }

    /// Mean darkness of the lowest and the middle third of the frequencies, and its deviation over them all.
    pub fn measures(&self, columns: usize) -> [(&'static str, f64); 4] {
        let profile = self.profile(columns.max(3));
        let third = profile.len() / 3;
        [
            ("low-frequency energy", mean(&profile[..third])),
            (
                "mid-frequency energy",
                mean(&profile[third..profile.len() - third]),
            ),
            ("contrast", deviation(&profile)),
            ("cycles", self.cycles),
        ]
    }
}

/// A sound's root-mean-square amplitude spectrum, in 256 bands up to half the sampling rate
/// (Welch's method, with Hann windows of 512 samples). `None` when the sound is shorter than one window.
pub fn long_term_spectrum(samples: &[f64]) -> Option<Vec<f64>> {
    const WINDOW: usize = 512;
    let transform = RealFftPlanner::<f64>::new().plan_fft_forward(WINDOW);
    let hann = (0..WINDOW)
        .map(|n| (PI * n as f64 / WINDOW as f64).sin().powi(2))
        .collect_vec();
    let (mut power, mut spectrum) = (vec![0.0; WINDOW / 2], transform.make_output_vec());
    for segment in samples.windows(WINDOW).step_by(WINDOW / 2) {
        let offset = mean(segment);
        let mut windowed = segment
            .iter()
            .zip(&hann)
            .map(|(sample, weight)| (sample - offset) * weight)
            .collect_vec();
        transform.process(&mut windowed, &mut spectrum).ok()?;
        power
            .iter_mut()
            .zip(&spectrum[1..])
            .for_each(|(power, bin)| *power += bin.norm_sqr());
    }
    (samples.len() >= WINDOW).then(|| power.iter().map(|power| power.sqrt()).collect())
}
