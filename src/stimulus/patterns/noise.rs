//! Gaussian noise with a standard deviation of 1: white, pink or band-pass.

use crate::base::diagnostic::{Fault, Topic};
use crate::base::geometry::Area;
use crate::base::interval::Interval;
use crate::base::random::{Purpose, generator, normal};
use crate::base::units::rounded;
use crate::expr::number::Expr;
use crate::expr::written::{Duration, Size, SpatialFrequency};
use crate::stimulus::grid::{Content, Elements, Grid};
use crate::stimulus::pattern::{
    Bench, Frame, Grammar, Limits, Nature, Pair, Pattern, Sample, Spot,
};
use crate::stimulus::scene::{Carrier, Layer, Tiling};
use glam::{DVec2, UVec2};
use realfft::RealFftPlanner;
use realfft::num_complex::Complex;
use schemars::JsonSchema;
use serde::Deserialize;

/// Values are held within this many deviations, so that luminance can be checked. That clips 0.047% of them.
const LIMIT: f64 = 3.5;

/// Gaussian noise of `size`, with a deviation of 1, held within 3.5 deviations and drawn anew each trial.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct NoiseSpec {
    /// The side of one element: 1 px, which is the default, or 2 px or more.
    element: Option<Size>,
    /// The default is white.
    spectrum: Option<Slant>,
    /// Keep only the frequencies between these two.
    band: Option<[SpatialFrequency; 2]>,
    /// Draw it anew this often while it is up.
    refresh: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Slant {
    White,
    Pink,
}

/// Its two frequencies are expressions, or their values in cycles an element.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
enum Filter<T> {
    None,
    /// Amplitude falls as 1/f.
    Pink,
    Band {
        low: T,
        high: T,
    },
}

impl Grammar for NoiseSpec {
    type Compiled = Noise;

    const OWNS_SIZE: bool = true;

    fn compile(&self, bench: &Bench) -> Result<Noise, Fault> {
        let filter = match (&self.band, self.spectrum) {
            (None, Some(Slant::Pink)) => Filter::Pink,
            (None, _) => Filter::None,
            (Some(_), Some(Slant::Pink)) => {
                let place = bench.place.at("band");
                return Err(place.fault(
                    "noise is either pink or band-pass",
                    "keep `spectrum` or `band`",
                ));
            }
            (Some([low, high]), _) => Filter::Band {
                low: bench.number("band", low)?,
                high: bench.number("band", high)?,
            },
        };
        let refresh = self.refresh.as_ref().map(|refresh| {
            bench
                .scope
                .whole_frames(refresh, &bench.place.at("refresh"))
        });

        let noise = Noise {
            size: bench.own_size()?,
            element: bench.number(
                "element",
                self.element.as_ref().unwrap_or(&Size("1 px".into())),
            )?,
            filter,
            refresh: refresh.transpose()?,
            is_cropped: bench.scope.ground.conventions.cropped_noise,
        };
        if [&noise.size.x, &noise.size.y]
            .into_iter()
            .any(|side| noise.is_far_from_whole(side))
        {
            bench.scope.ground.note_unlike_format_1("the size of noise");
        }
        Ok(noise)
    }
}

#[derive(Debug, Hash)]
pub struct Noise {
    size: Pair,
    element: Expr,
    filter: Filter<Expr>,
    /// In frames.
    refresh: Option<Expr>,
    is_cropped: bool,
}

impl Noise {
    /// Whether rounding a side to whole elements would change it by over 2%.
    fn is_far_from_whole(&self, side: &Expr) -> bool {
        let count = side
            .fixed()
            .zip(self.element.fixed())
            .map(|(side, element)| side / element);
        count.is_none_or(|count| (count.round() - count).abs() > 0.02 * count)
    }

    fn filter_has_no_room(&self, longer_side: f64, limits: &Limits) -> bool {
        matches!(self.filter, Filter::Pink) && limits.range(&self.element).high >= longer_side
    }

    fn check_element(&self, limits: &Limits) -> Result<(), Fault> {
        let element = limits.range(&self.element);
        if element.low >= 2.0 - 1e-6 || Interval::ONE.widened(1e-6).covers(element) {
            return Ok(());
        }

        let pixels = rounded(element.low);
        let cause = if element.low < 1.0 - 1e-6 {
            format!("an element would be {pixels} px, and less than one cannot be drawn")
        } else if element.width() > 0.0 {
            "elements between 1 and 2 px would be an uneven mix of the two".into()
        } else {
            format!("elements of {pixels} px would be an uneven mix of 1 and 2 px")
        };
        let two_pixels = rounded(1.001 * 120.0 / limits.display.pixels_per_degree);
        let remedy = format!(
            "use \"1 px\", or \"2 px\" ({two_pixels} arcmin) or more, or {}",
            Limits::MOVE_BACK
        );
        Err(self.element.place.fault(cause, remedy))
    }

    fn check_band(&self, low: &Expr, high: &Expr, limits: &Limits) -> Result<(), Fault> {
        limits.spatial_frequency(low)?;
        limits.spatial_frequency(high)?;

        let size = self.size.range(limits.variables);
        let cycles_apart = (limits.range(high) - limits.range(low)) * size.x.max(size.y);
        if (limits.range(high) * limits.range(&self.element)).high > 0.5 || cycles_apart.low < 1.0 {
            return Err(low.place.fault(
                "this noise cannot carry that band",
                "list the lower frequency first, widen the band, or use smaller elements or a larger size",
            ));
        }
        Ok(())
    }
}

fn check_refresh(refresh: &Expr, limits: &Limits) -> Result<(), Fault> {
    // "16 ms" is a fair way to write one frame at 60 Hz.
    let frames = limits.range(refresh).low;
    if frames >= 0.95 {
        return Limits::whole_frames(limits.display, refresh);
    }

    let milliseconds = |frames: f64| rounded(limits.display.milliseconds(frames));
    let fault = refresh.place.fault(
        format!(
            "noise cannot be drawn anew every {} ms, which is under one frame",
            milliseconds(frames)
        ),
        format!(
            "use \"1 frame\" ({} ms) or \"2 frames\" ({} ms)",
            milliseconds(1.0),
            milliseconds(2.0)
        ),
    );
    Err(fault.about(Topic::RefreshRate))
}

impl Pattern for Noise {
    fn draw(&self, layer: &mut Layer, frame: &Frame) {
        let element = frame.length(&self.element);
        let mut size = frame.size(&self.size);
        let mut counts = (size / element - 1e-6).ceil();
        if !self.is_cropped {
            counts = (size / element).round().max(DVec2::ONE);
            size = counts * element;
        }

        let filter = match &self.filter {
            Filter::None => Filter::None,
            Filter::Pink => Filter::Pink,
            Filter::Band { low, high } => Filter::Band {
                low: frame.frequency(low) * element,
                high: frame.frequency(high) * element,
            },
        };
        let every = self
            .refresh
            .as_ref()
            .map(|frames| frame.value(frames).round().max(1.0) as u32);
        let field = Field {
            sample: frame.sample,
            renewals: every.map_or(0, |every| frame.age.frames / every),
            filter,
        };

        let grid = Grid::new(counts.as_uvec2(), field);
        layer.carrier = Carrier::Grid(Tiling {
            grid,
            element: DVec2::splat(element),
            size,
            upright: false,
        });
    }

    fn range(&self, _: &Spot, amplitude: Interval) -> Interval {
        amplitude * Interval::SIGNED * LIMIT
    }

    fn nature(&self) -> Nature {
        Nature::Random
    }

    fn changes_in_time(&self) -> bool {
        self.refresh.is_some()
    }

    fn extent(&self, variables: &[Interval]) -> Option<Area> {
        Some(self.size.centred(variables))
    }

    fn check(&self, limits: &Limits) -> Result<(), Fault> {
        limits.positive("size", &self.size.x)?;
        limits.positive("size", &self.size.y)?;
        self.check_element(limits)?;

        let size = self.size.range(limits.variables);
        if self.filter_has_no_room(size.x.low.max(size.y.low), limits) {
            return Err(self.element.place.fault(
                "pink noise of one element is blank",
                "make the elements smaller than `size`",
            ));
        }
        if let Filter::Band { low, high } = &self.filter {
            self.check_band(low, high, limits)?;
        }
        self.refresh
            .as_ref()
            .map_or(Ok(()), |refresh| check_refresh(refresh, limits))
    }
}

/// Independent draws from the standard normal distribution. Stored sessions depend on their order.
pub fn white(sample: Sample, renewals: u32) -> impl Iterator<Item = f64> {
    let occasion = u64::from(sample.trial) | u64::from(renewals) << 32;
    let mut draws = generator(sample.seed, Purpose::Noise, [occasion, sample.index]);
    std::iter::repeat_with(move || normal(&mut draws))
}

/// One draw of the noise.
#[derive(Debug, PartialEq)]
struct Field {
    sample: Sample,
    renewals: u32,
    filter: Filter<f64>,
}

impl Content for Field {
    fn elements(&self, size: UVec2, first_shown: usize) -> Elements {
        let mut draws = white(self.sample, self.renewals);
        let mut values = vec![0.0; size.element_product() as usize];
        for (value, draw) in values.iter_mut().zip(&mut draws) {
            *value = draw as f32;
        }

        if self.filter != Filter::None {
            self.filter
                .apply(&mut values, size.x as usize, size.y as usize);
        }
        Elements::clip(values, -LIMIT as f32, LIMIT as f32, first_shown)
    }
}

impl Filter<f64> {
    fn gain(&self, frequency: f64) -> f32 {
        match *self {
            _ if frequency == 0.0 => 0.0,
            Self::None => 1.0,
            Self::Pink => frequency.recip() as f32,
            Self::Band { low, high } => f32::from((low..=high).contains(&frequency)),
        }
    }

    /// The transforms fail only on wrong lengths, or to report rounding in a bin that must be real.
    fn apply(&self, values: &mut [f32], width: usize, height: usize) {
        let mut planner = RealFftPlanner::<f32>::new();
        let bins = width / 2 + 1;
        let mut spectra = vec![Complex::default(); bins * height];

        let across = planner.plan_fft_forward(width);
        for (row, spectrum) in values.chunks_mut(width).zip(spectra.chunks_mut(bins)) {
            let _ = across.process(row, spectrum);
        }
        self.apply_down(&mut spectra, width, height, &mut planner);
        let back = planner.plan_fft_inverse(width);
        for (row, spectrum) in values.chunks_mut(width).zip(spectra.chunks_mut(bins)) {
            let _ = back.process(spectrum, row);
        }

        let energy: f64 = values.iter().map(|&value| f64::from(value).powi(2)).sum();
        let deviation = (energy / values.len() as f64).sqrt().max(1e-30) as f32;
        for value in values {
            *value /= deviation;
        }
    }

    /// The gain depends on each frequency's size alone, so the real and imaginary parts of the rows'
    /// spectra can be filtered down the columns as two real signals.
    fn apply_down(
        &self,
        spectra: &mut [Complex<f32>],
        width: usize,
        height: usize,
        planner: &mut RealFftPlanner<f32>,
    ) {
        let bins = width / 2 + 1;
        let down = planner.plan_fft_forward(height);
        let back = planner.plan_fft_inverse(height);
        let mut column = down.make_input_vec();
        let mut spectrum = down.make_output_vec();

        let parts: [fn(&mut Complex<f32>) -> &mut f32; 2] =
            [|value| &mut value.re, |value| &mut value.im];
        for (bin, part) in itertools::iproduct!(0..bins, parts) {
            for (value, row) in column.iter_mut().zip(spectra.chunks_mut(bins)) {
                *value = *part(&mut row[bin]);
            }
            let _ = down.process(&mut column, &mut spectrum);
            for (vertical, value) in spectrum.iter_mut().enumerate() {
                *value *=
                    self.gain((bin as f64 / width as f64).hypot(vertical as f64 / height as f64));
            }
            let _ = back.process(&mut spectrum, &mut column);
            for (value, row) in column.iter().zip(spectra.chunks_mut(bins)) {
                *part(&mut row[bin]) = *value;
            }
        }
    }
}
