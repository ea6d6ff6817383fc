//! Sonar-like pictures: grey = noise - spectrum(x) (1 + depth sin(2 pi cycles y / rows)).

use super::noise::white;
use crate::base::diagnostic::{Fault, Place};
use crate::base::geometry::Area;
use crate::base::interval::Interval;
use crate::base::light::Light;
use crate::base::statistics::{deviation, mean, normal_cdf};
use crate::base::units::rounded;
use crate::expr::number::Expr;
use crate::expr::written::{Luminance, Number, TemporalFrequency};
use crate::record::value::Value;
use crate::stimulus::assets::{OpenSpectrum, Shared};
use crate::stimulus::grid::{Content, Elements, Grid};
use crate::stimulus::pattern::{
    Bench, Frame, Grammar, Limits, Nature, Pair, Pattern, Sample, Spot,
};
use crate::stimulus::scene::{Carrier, Layer, Tiling};
use crate::stimulus::spectrum::Spectrum;
use glam::UVec2;
use itertools::{Itertools, iproduct};
use schemars::JsonSchema;
use serde::Deserialize;
use std::f64::consts::TAU;

const WHITE_GREY: f64 = 255.0;
/// The share of elements that may be expected to lie beyond the display's reach.
const MOST_CLIPPING: f64 = 0.001;

/// A sonar-like picture of `size`: grey = noise - spectrum x (1 + depth x sin(2 pi cycles y / rows)).
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct SpectrogramSpec {
    /// A CSV file of energies from low to high frequency, or a WAV file, beside the protocol's.
    file: Value,
    /// Which column of a CSV file, if it holds several spectra.
    column: Option<Value>,
    /// The frequency at the right edge. For sounds, the default is half the lowest sampling rate among
    /// them. For a table, it says what the last row stands for.
    highest: Option<TemporalFrequency>,
    /// Columns and rows.
    elements: [u32; 2],
    /// The depth of the modulation in time: 1 is 200% from peak to peak.
    depth: Number,
    /// Cycles of modulation over the height.
    cycles: Number,
    /// The noise's mean, in grey units from 0 to 255.
    noise_mean: Number,
    /// The noise's standard deviation, in grey units.
    noise_sd: Number,
    /// The mean that the spectrum is scaled to, in grey units.
    darkness: Number,
    /// The luminance of grey 255.
    white: Luminance,
    /// Luminance is white x (grey / 255)^gamma.
    gamma: Number,
}

impl SpectrogramSpec {
    fn spectrum(&self, bench: &Bench) -> Result<Shared<Spectrum>, Fault> {
        let place = bench.place.at("file");
        let file = bench.scope.name(&self.file, &place)?;
        let column = self
            .column
            .as_ref()
            .map(|column| bench.scope.name(column, &bench.place.at("column")));
        let stated = self
            .highest
            .as_ref()
            .map(|top| bench.scope.fixed(top, &bench.place.at("highest")));
        let (column, stated) = (column.transpose()?, stated.transpose()?);

        let top = stated.or(bench.scope.ground.conventions.sounds_up_to_hz);
        let spectrum = bench
            .assets
            .spectrum(&file, column.as_deref(), top)
            .map_err(|fault| fault.at(&place))?;
        if stated.is_none() {
            let (top, is_sound) = (spectrum.top, spectrum.is_sound);
            bench.assets.note_open_spectrum(OpenSpectrum {
                file,
                place,
                top,
                is_sound,
            });
        }
        Ok(spectrum)
    }
}

impl Grammar for SpectrogramSpec {
    type Compiled = Spectrogram;

    const OWNS_SIZE: bool = true;

    fn compile(&self, bench: &Bench) -> Result<Spectrogram, Fault> {
        let elements = UVec2::from(self.elements);
        if elements.min_element() < 2 || elements.max_element() > Grid::LARGEST {
            let remedy = format!("give 2 to {} each way", Grid::LARGEST);
            return Err(bench
                .place
                .at("elements")
                .fault("no spectrogram has so many elements", remedy));
        }

        let constant = |value: f64| Expr::constant(value, bench.place);
        let reach = bench.scope.ground.display.reach;
        Ok(Spectrogram {
            size: bench.own_size()?,
            spectrum: self.spectrum(bench)?,
            elements,
            greys: Greys {
                depth: bench.number("depth", &self.depth)?,
                cycles: bench.number("cycles", &self.cycles)?,
                noise_mean: bench.number("noise_mean", &self.noise_mean)?,
                noise_sd: bench.number("noise_sd", &self.noise_sd)?,
                darkness: bench.number("darkness", &self.darkness)?,
                white: bench.number("white", &self.white)?,
                gamma: bench.number("gamma", &self.gamma)?,
                background: constant(bench.background.luminance),
                darkest: constant(reach.low),
                brightest: constant(reach.high),
            },
        })
    }
}

/// A picture's numbers, as expressions or as their values.
#[derive(Debug, PartialEq, Hash)]
struct Greys<T> {
    depth: T,
    cycles: T,
    /// In grey units: the noise's mean and deviation, and the spectrum's mean.
    noise_mean: T,
    noise_sd: T,
    darkness: T,
    /// Luminance is white (grey / 255)^gamma.
    white: T,
    gamma: T,
    /// Elements are differences from the background, held within the display's two limits.
    background: T,
    darkest: T,
    brightest: T,
}

impl Greys<Expr> {
    fn at(&self, variables: &[f64]) -> Greys<f64> {
        Greys {
            depth: self.depth.value(variables),
            cycles: self.cycles.value(variables),
            noise_mean: self.noise_mean.value(variables),
            noise_sd: self.noise_sd.value(variables).abs(),
            darkness: self.darkness.value(variables),
            white: self.white.value(variables),
            gamma: self.gamma.value(variables),
            background: self.background.value(variables),
            darkest: self.darkest.value(variables),
            brightest: self.brightest.value(variables),
        }
    }
}

#[derive(Debug, Hash)]
pub struct Spectrogram {
    size: Pair,
    spectrum: Shared<Spectrum>,
    elements: UVec2,
    greys: Greys<Expr>,
}

impl Spectrogram {
    fn picture(&self, variables: &[f64], amplitude: f64, sample: Sample) -> Sonagram {
        let greys = self.greys.at(variables);
        Sonagram {
            spectrum: self.spectrum.clone(),
            gain: amplitude / greys.background,
            greys,
            sample,
        }
    }

    /// The clipping is tried with each variable at each end of its range, and in the middle.
    fn check_clipping(&self, limits: &Limits) -> Result<(), Fault> {
        let steps = |range: &Interval| [range.low, range.middle(), range.high].into_iter().dedup();
        let greys = &self.greys;
        let own = [
            &greys.depth,
            &greys.cycles,
            &greys.noise_mean,
            &greys.noise_sd,
            &greys.darkness,
            &greys.white,
            &greys.gamma,
        ];
        let tried = limits.variables.iter().enumerate().map(|(index, range)| {
            let matters = own.iter().any(|expr| expr.degree(index) > 0);
            steps(range).take(if matters { 3 } else { 1 }).collect_vec()
        });

        for (values, amplitude) in
            iproduct!(tried.multi_cartesian_product(), steps(&limits.amplitude))
        {
            let picture = self.picture(&values, amplitude, Sample::default());
            let share = picture.expected_clipping(self.elements);
            if share > MOST_CLIPPING || picture.clips_without_noise(self.elements) {
                return Err(too_bright(share, picture.greys.background, limits));
            }
        }
        Ok(())
    }
}

fn too_bright(share: f64, background: f64, limits: &Limits) -> Fault {
    let reach = limits.display.reach;
    let cause = format!(
        "{}% of this picture's elements would lie beyond the display's {} to {} cd/m2",
        rounded(100.0 * share.max(MOST_CLIPPING)),
        rounded(reach.low),
        rounded(reach.high)
    );
    let scale = limits.luminance_scale * (reach.high / (2.1 * background)).min(0.9);
    let remedy = format!(
        "scale the luminance down at the top level, such as \"luminance_scale\": {scale:.2}; it is recorded"
    );
    limits.place.fault(cause, remedy)
}

fn check_element(pixels: f64, place: &Place) -> Result<(), Fault> {
    if pixels >= 1.0 - 1e-9 {
        return Ok(());
    }
    Err(place.fault(
        format!(
            "an element would be {} px, and less than one cannot be drawn",
            rounded(pixels)
        ),
        format!("make it larger, or {}", Limits::MOVE_BACK),
    ))
}

impl Pattern for Spectrogram {
    fn draw(&self, layer: &mut Layer, frame: &Frame) {
        let picture = self.picture(frame.variables, layer.amplitude.luminance, frame.sample);
        layer.amplitude = Light::grey(1.0);
        layer.carrier = Carrier::Grid(Tiling::spread(
            Grid::new(self.elements, picture),
            frame.size(&self.size),
        ));
    }

    /// The noise is not held in, so any grey can occur.
    fn range(&self, spot: &Spot, amplitude: Interval) -> Interval {
        let range = |expr: &Expr| expr.range(spot.variables);
        let background = range(&self.greys.background);
        let contrast = range(&self.greys.white) * Interval::SHARE * background.recip() - 1.0;
        let reach = range(&self.greys.darkest).hull(range(&self.greys.brightest));
        (amplitude * contrast).held_within(reach - background)
    }

    fn nature(&self) -> Nature {
        Nature::Random
    }

    fn extent(&self, variables: &[Interval]) -> Option<Area> {
        Some(self.size.centred(variables))
    }

    fn is_linear(&self) -> bool {
        false
    }

    fn check(&self, limits: &Limits) -> Result<(), Fault> {
        if limits.flickers {
            return Err(limits
                .place
                .at("flicker")
                .fault("a spectrogram cannot flicker", "remove `flicker`"));
        }
        limits.positive("white", &self.greys.white)?;
        limits.positive("gamma", &self.greys.gamma)?;

        let size = self.size.range(limits.variables);
        check_element(size.x.low / f64::from(self.elements.x), &self.size.x.place)?;
        check_element(size.y.low / f64::from(self.elements.y), &self.size.y.place)?;
        self.check_clipping(limits)
    }

    /// The mean darkness of the lowest and the middle third of the frequencies, and its deviation over them all.
    fn measures(&self, variables: &[f64]) -> Vec<(&'static str, f64)> {
        let picture = self.picture(variables, 0.0, Sample::default());
        let profile = picture.profile(self.elements.x.max(3));
        let third = profile.len() / 3;
        vec![
            ("low-frequency energy", mean(&profile[..third])),
            (
                "mid-frequency energy",
                mean(&profile[third..profile.len() - third]),
            ),
            ("contrast", deviation(&profile)),
            ("cycles", picture.greys.cycles),
        ]
    }
}

/// One draw of a spectrogram.
#[derive(Debug, PartialEq)]
struct Sonagram {
    spectrum: Shared<Spectrum>,
    greys: Greys<f64>,
    /// A factor on its differences from the background.
    gain: f64,
    sample: Sample,
}

impl Sonagram {
    /// Each column's darkness: the spectrum averaged over the column, or interpolated where it is coarser.
    fn profile(&self, columns: u32) -> Vec<f64> {
        let energies = &self.spectrum.energies;
        let (length, columns) = (energies.len(), columns as usize);
        let column = |x: usize| {
            if length >= columns {
                return mean(&energies[x * length / columns..(x + 1) * length / columns]);
            }
            let at = (x * (length - 1)) as f64 / (columns - 1) as f64;
            energies[at as usize] * (1.0 - at.fract()) + energies[at.ceil() as usize] * at.fract()
        };

        let shape = (0..columns).map(column).collect_vec();
        let scale = self.greys.darkness / mean(&shape).max(1e-300);
        shape.iter().map(|energy| energy * scale).collect()
    }

    /// Time runs upwards, from the bottom row.
    fn modulation(&self, rows: u32) -> Vec<f64> {
        let Greys { depth, cycles, .. } = self.greys;
        (0..rows)
            .map(|y| 1.0 + depth * (TAU * cycles * f64::from(y) / f64::from(rows)).sin())
            .collect()
    }

    fn difference(&self, grey: f64) -> f64 {
        let share =
            ((grey.clamp(0.0, WHITE_GREY) / WHITE_GREY) as f32).powf(self.greys.gamma as f32);
        self.gain * (self.greys.white * f64::from(share) - self.greys.background)
    }

    /// The greys that the display can show.
    fn reachable(&self) -> Interval {
        let Greys {
            white,
            gamma,
            background,
            darkest,
            brightest,
            ..
        } = self.greys;
        if self.gain == 0.0 {
            return Interval::new(f64::NEG_INFINITY, f64::INFINITY);
        }

        let luminances =
            (Interval::new(darkest, brightest) - background) * self.gain.recip() + background;
        let grey = |luminance: f64| WHITE_GREY * (luminance.max(0.0) / white).powf(gamma.recip());
        Interval::new(
            if luminances.low > 0.0 {
                grey(luminances.low)
            } else {
                f64::NEG_INFINITY
            },
            if luminances.high < white {
                grey(luminances.high)
            } else {
                f64::INFINITY
            },
        )
    }

    fn clips_without_noise(&self, size: UVec2) -> bool {
        let range = |values: Vec<f64>| Interval::from(crate::base::statistics::extremes(values));
        let darkness = range(self.profile(size.x)) * range(self.modulation(size.y));
        !self.reachable().covers(-darkness + self.greys.noise_mean)
    }

    /// The share of elements expected to lie beyond the display's reach.
    fn expected_clipping(&self, size: UVec2) -> f64 {
        // An even sample of ranked columns and rows stands for them all.
        let sample = |values: Vec<f64>| {
            let ranked = values.into_iter().sorted_by(f64::total_cmp).collect_vec();
            (0..32)
                .map(|step| ranked[(2 * step + 1) * ranked.len() / 64])
                .collect_vec()
        };
        let reachable = self.reachable();
        let spread = self.greys.noise_sd.max(1e-9);
        let beyond = |(darkness, modulation): (f64, f64)| {
            let centre = self.greys.noise_mean - darkness * modulation;
            normal_cdf((reachable.low - centre) / spread)
                + normal_cdf((centre - reachable.high) / spread)
        };

        let cells = iproduct!(
            sample(self.profile(size.x)),
            sample(self.modulation(size.y))
        );
        mean(&cells.map(beyond).collect_vec())
    }
}

impl Content for Sonagram {
    fn elements(&self, size: UVec2, first_shown: usize) -> Elements {
        let Greys {
            noise_mean,
            noise_sd,
            background,
            darkest,
            brightest,
            ..
        } = self.greys;
        let profile = self.profile(size.x);
        let mut noise = white(self.sample, 0);

        let mut values = Vec::with_capacity(size.element_product() as usize);
        for modulation in self.modulation(size.y).into_iter().rev() {
            for (darkness, noise) in profile.iter().zip(&mut noise) {
                values.push(
                    self.difference(noise_mean + noise_sd * noise - darkness * modulation) as f32,
                );
            }
        }
        Elements::clip(
            values,
            (darkest - background) as f32,
            (brightest - background) as f32,
            first_shown,
        )
    }
}
