//! Spectra for spectrograms, from tables and from sounds.

use crate::base::diagnostic::{Fault, Result};
use crate::base::statistics::mean;
use crate::base::table::Table;
use crate::base::units::rounded;
use itertools::Itertools;
use realfft::RealFftPlanner;
use std::f64::consts::PI;
use std::fmt::Display;

/// A sound's spectrum has this many bands.
const BANDS: usize = 256;
/// With less of a sound's power than this, the bands would show only its leakage, scaled up.
const LEAST_SHARE: f64 = 0.01;

#[derive(Debug, PartialEq)]
pub struct Spectrum {
    /// From low to high frequency, on any scale.
    pub energies: Vec<f64>,
    /// The highest frequency: in Hz for a sound, and as its first column has it for a table.
    pub top: f64,
    pub is_sound: bool,
}

impl Spectrum {
    /// `top` is the highest frequency to take from a sound, if not half its sampling rate.
    pub fn read(
        file: &str,
        bytes: &[u8],
        column: Option<&str>,
        top: Option<f64>,
    ) -> std::result::Result<Self, Fault> {
        let spectrum = if file.to_lowercase().ends_with(".wav") {
            Self::of_sound(file, bytes, top)?
        } else {
            Self::of_table(file, bytes, column).map_err(|error| error.fault())?
        };

        let energies = &spectrum.energies;
        let are_energies = energies
            .iter()
            .all(|&energy| energy >= 0.0 && energy.is_finite());
        if energies.len() < 2 || !are_energies || energies.iter().all(|&energy| energy == 0.0) {
            return Err(Fault::new(
                format!("the spectrum in {file} is silent, negative or too short"),
                "give two or more energies of 0 or more; shift decibels so that the floor is 0",
            ));
        }
        Ok(spectrum)
    }

    fn of_sound(file: &str, bytes: &[u8], top: Option<f64>) -> std::result::Result<Self, Fault> {
        let refuse = |cause: &dyn Display| {
            Fault::new(
                format!("{file} is not a usable WAV file: {cause}"),
                "save it as uncompressed WAV, long enough for 256 bands",
            )
        };
        let mut reader = hound::WavReader::new(bytes).map_err(|error| refuse(&error))?;
        let format = reader.spec();
        let samples: hound::Result<Vec<f64>> = match format.sample_format {
            hound::SampleFormat::Float => reader.samples::<f32>().map_ok(f64::from).collect(),
            hound::SampleFormat::Int => reader.samples::<i32>().map_ok(f64::from).collect(),
        };
        let samples = samples.map_err(|error| refuse(&error))?;
        let instants = samples.chunks(format.channels.max(1).into());
        let mixed: Vec<f64> = instants.map(|channels| channels.iter().sum()).collect();

        let nyquist = f64::from(format.sample_rate) / 2.0;
        let top = top.unwrap_or(nyquist);
        if top > nyquist || top <= 0.0 {
            return Err(Fault::new(
                format!("{file} holds no spectrum up to {} Hz", rounded(top)),
                format!("set `highest` above 0, up to {nyquist} Hz"),
            ));
        }
        let window = (2.0 * BANDS as f64 * nyquist / top).round() as usize;
        let powers = welch(&mixed, window).ok_or_else(|| refuse(&"it is too short"))?;
        let shown = &powers[..BANDS];
        if shown.iter().sum::<f64>() < LEAST_SHARE * powers.iter().sum::<f64>() {
            return Err(Fault::new(
                format!(
                    "nearly all of {file} lies above {} Hz, where the frequency axis ends",
                    rounded(top)
                ),
                "raise `highest`, and use sounds whose sampling rates reach it",
            ));
        }

        Ok(Self {
            energies: shown.iter().map(|power| power.sqrt()).collect(),
            top,
            is_sound: true,
        })
    }

    /// The first column is frequency, which must rise in equal steps.
    fn of_table(file: &str, bytes: &[u8], column: Option<&str>) -> Result<Self> {
        let table = Table::parse(file, bytes)?;
        let choose = format!(
            "set `column` to one of: {}",
            table.header.iter().skip(1).join(", ")
        );
        let chosen = match column {
            Some(name) => table
                .column(name)
                .ok_or_else(|| table.refuse(format!("there is no column `{name}`"), choose))?,
            None if table.width() == 2 => 1,
            None => return Err(table.refuse("there are several spectra here", choose)),
        };

        let frequencies: Vec<f64> = table
            .rows
            .iter()
            .map(|row| table.number(row, 0))
            .try_collect()?;
        let top = frequencies[frequencies.len() - 1];
        let step = (top - frequencies[0]) / (frequencies.len() - 1).max(1) as f64;
        let is_uneven = |pair: &[f64]| step <= 0.0 || (pair[1] - pair[0] - step).abs() > 0.2 * step;
        if let Some(at) = frequencies.windows(2).position(is_uneven) {
            return Err(table.refuse_row(
                &table.rows[at + 1],
                "the frequencies do not rise in equal steps",
                "put evenly spaced frequencies in the first column, lowest first",
            ));
        }

        let energies = table
            .rows
            .iter()
            .map(|row| table.number(row, chosen))
            .try_collect()?;
        Ok(Self {
            energies,
            top,
            is_sound: false,
        })
    }
}

/// The power in each band above 0 Hz, by Welch's method with Hann windows.
/// It is `None` when the sound is shorter than one window.
fn welch(samples: &[f64], window: usize) -> Option<Vec<f64>> {
    if samples.len() < window {
        return None;
    }
    let transform = RealFftPlanner::<f64>::new().plan_fft_forward(window);
    let hann: Vec<f64> = (0..window)
        .map(|n| (PI * n as f64 / window as f64).sin().powi(2))
        .collect();

    let mut powers = vec![0.0; window / 2];
    let mut spectrum = transform.make_output_vec();
    for segment in samples.windows(window).step_by(window / 2) {
        let offset = mean(segment);
        let weighted = segment
            .iter()
            .zip(&hann)
            .map(|(sample, weight)| (sample - offset) * weight);
        transform
            .process(&mut weighted.collect_vec(), &mut spectrum)
            .ok()?;
        for (power, bin) in powers.iter_mut().zip(&spectrum[1..]) {
            *power += bin.norm_sqr();
        }
    }
    Some(powers)
}
