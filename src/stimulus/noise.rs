//! Gaussian noise with a standard deviation of 1: white, pink or band-pass.

use crate::base::random::{Purpose, generator, normal};
use realfft::{RealFftPlanner, num_complex::Complex};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Noise {
    pub seed: u64,
    /// The trial, and which of its samples of noise this is.
    pub draw: [u64; 2],
    pub band: Band,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Band {
    White,
    /// Amplitude falls as 1/f.
    Pink,
    /// Flat between two frequencies, in cycles an element.
    Pass([f64; 2]),
}

impl Noise {
    /// Values are held within this many deviations, so that a protocol's luminance can be checked.
    pub const LIMIT: f64 = 3.5;

    pub(super) fn white(&self, count: usize) -> impl Iterator<Item = f64> + use<> {
        let mut draws = generator(self.seed, Purpose::Noise, self.draw);
        (0..count).map(move |_| normal(&mut draws))
    }

    pub(super) fn values(&self, [width, height]: [usize; 2]) -> Vec<f32> {
        let mut values: Vec<f32> = self
            .white(width * height)
            .map(|value| value as f32)
            .collect();
        if self.band != Band::White {
            self.filter(&mut values, width, height);
        }
        values
            .iter_mut()
            .for_each(|value| *value = value.clamp(-Self::LIMIT as f32, Self::LIMIT as f32));
        values
    }

    /// The gain depends on each frequency's size alone, so the real and imaginary parts of the rows'
    /// spectra can be filtered down the columns as two real signals.
    fn filter(&self, values: &mut [f32], width: usize, height: usize) {
        let gain = |frequency: f64| match self.band {
            _ if frequency == 0.0 => 0.0,
            Band::Pass([low, high]) => f32::from((low..=high).contains(&frequency)),
            _ => frequency.recip() as f32,
        };
        let mut planner = RealFftPlanner::<f32>::new();
        let (across, down) = (
            planner.plan_fft_forward(width),
            planner.plan_fft_forward(height),
        );
        let (back_across, back_down) = (
            planner.plan_fft_inverse(width),
            planner.plan_fft_inverse(height),
        );
        let bins = width / 2 + 1;
        let mut spectra = vec![Complex::default(); bins * height];
        let (mut column, mut spectrum) = (down.make_input_vec(), down.make_output_vec());
        // The transforms fail only on wrong lengths, or to report rounding in a bin that must be real.
        for (row, spectrum) in values.chunks_mut(width).zip(spectra.chunks_mut(bins)) {
            let _ = across.process(row, spectrum);
        }
        for (bin, imaginary) in itertools::iproduct!(0..bins, [false, true]) {
            for (value, row) in column.iter_mut().zip(spectra.chunks(bins)) {
                *value = if imaginary { row[bin].im } else { row[bin].re };
            }
            let _ = down.process(&mut column, &mut spectrum);
            for (vertical, value) in spectrum.iter_mut().enumerate() {
                *value *= gain((bin as f64 / width as f64).hypot(vertical as f64 / height as f64));
            }
            let _ = back_down.process(&mut spectrum, &mut column);
            for (value, row) in column.iter().zip(spectra.chunks_mut(bins)) {
                *if imaginary {
                    &mut row[bin].im
                } else {
                    &mut row[bin].re
                } = *value;
            }
        }
        for (row, spectrum) in values.chunks_mut(width).zip(spectra.chunks_mut(bins)) {
            let _ = back_across.process(spectrum, row);
        }
        let deviation = (values
            .iter()
            .map(|&value| f64::from(value).powi(2))
            .sum::<f64>()
            / values.len() as f64)
            .sqrt();
        values
            .iter_mut()
            .for_each(|value| *value /= deviation.max(1e-30) as f32);
    }
}
