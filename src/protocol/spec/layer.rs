//! The grammar of stimuli.

use crate::protocol::value::{
    Angle, Bindings, Duration, Luminance, Number, Size, SpatialFrequency, TemporalFrequency, Value,
};
use crate::stimulus::Meaning;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Luminance is background x (1 + contrast x the sum of weight x layer).
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Stimulus {
    /// The multiplier of the layers' sum. The default is 1.
    pub contrast: Option<Number>,
    /// What is summed.
    #[serde(default)]
    #[schemars(length(max = 1000))]
    pub layers: Vec<LayerSpec>,
    /// An earlier stimulus whose contrast, layers and `with` this one takes over.
    pub like: Option<String>,
    /// Values for the $references in its layers.
    #[serde(default)]
    pub with: Bindings,
    /// Physical measures, by name, for analyses to relate their axes to.
    #[serde(default)]
    pub measures: IndexMap<String, f64>,
    /// Where its centre goes: right of the screen's centre, then above it.
    pub at: Option<[Size; 2]>,
    /// The stimulus whose layers these are, for placing errors.
    #[serde(skip)]
    pub written_in: Option<String>,
}

/// A pattern, with its window, place and course in time.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct LayerSpec {
    #[serde(flatten)]
    pub pattern: Pattern,
    /// Its multiplier in the sum. The default is 1.
    pub weight: Option<Number>,
    /// Its offset from the stimulus's centre: right, then up.
    pub at: Option<[Size; 2]>,
    /// Its rotation, clockwise. At 0, a grating's bars are vertical.
    pub orientation: Option<Angle>,
    /// The radius of a hard circular window.
    pub radius: Option<Size>,
    /// The radius of a hole in that window.
    pub inner_radius: Option<Size>,
    /// The width and height of a hard rectangular window, or of a grid of elements.
    pub size: Option<[Size; 2]>,
    /// The standard deviation of a Gaussian window.
    pub sigma: Option<Size>,
    /// The frequency of a sinusoidal reversal of contrast.
    pub flicker: Option<TemporalFrequency>,
    /// The length of raised-cosine ramps at the start and the end of the phase.
    pub fade: Option<Duration>,
    /// The standard deviation of a Gaussian envelope in time, centred in the phase.
    pub pulse: Option<Duration>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Pattern {
    /// 1 within `radius`.
    Disc,
    /// 1 between `inner_radius` and `radius`.
    Ring,
    /// 1 within a rectangle of `size`.
    Bar,
    /// A Gaussian of `sigma`, with a peak of 1.
    Blob,
    /// A grating. With no window it fills the screen.
    Grating(Grating),
    /// A grating in a Gaussian window of `sigma`.
    Gabor(Grating),
    /// J0(2 pi f r).
    Bessel {
        /// The frequency f.
        frequency: SpatialFrequency,
    },
    /// Gaussian noise of `size`, with a deviation of 1, held within 3.5 deviations and drawn anew each trial.
    Noise {
        /// The side of one element. The default is 1 px.
        element: Option<Size>,
        /// The default is white.
        spectrum: Option<Colour>,
        /// Keep only the frequencies between these two.
        band: Option<[SpatialFrequency; 2]>,
        /// Draw it anew this often during the phase.
        refresh: Option<Duration>,
    },
    /// A PNG image, as grey.
    Image {
        /// Its file, beside the protocol's.
        file: Value,
        /// What its values mean.
        meaning: Meaning,
        /// Its width; the height follows. `size` sets both.
        width: Option<Size>,
        /// The luminance of the value 0, for `linear` and `srgb`.
        black: Option<Luminance>,
        /// The luminance of the highest value, for `linear` and `srgb`.
        white: Option<Luminance>,
    },
    /// 1 on the strokes of some letters, in DejaVu Sans.
    Letter {
        /// The letter or letters.
        text: Value,
        /// The height of a capital.
        height: Size,
    },
    /// A sonar-like picture of `size`: grey = noise - spectrum x (1 + depth x sin(2 pi cycles y / rows)).
    Spectrogram(Box<SpectrogramSpec>),
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct Grating {
    /// Its spatial frequency.
    pub frequency: SpatialFrequency,
    /// Its phase at the centre. At 0 the centre is bright.
    pub phase: Option<Angle>,
    /// The default is sine.
    pub waveform: Option<Waveform>,
    /// Cycles that pass a point each second; rightwards before rotation if positive.
    pub drift: Option<TemporalFrequency>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Waveform {
    Sine,
    Square,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Colour {
    White,
    Pink,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct SpectrogramSpec {
    /// A CSV file of energies from low to high frequency, or a WAV file, beside the protocol's.
    pub file: Value,
    /// Which column of a CSV file, if it holds several spectra.
    pub column: Option<Value>,
    /// Columns and rows.
    pub elements: [u32; 2],
    /// The depth of the modulation in time: 1 is 200% from peak to peak.
    pub depth: Number,
    /// Cycles of modulation over the height.
    pub cycles: Number,
    /// The noise's mean, in grey units from 0 to 255.
    pub noise_mean: Number,
    /// The noise's standard deviation, in grey units.
    pub noise_sd: Number,
    /// The mean that the spectrum is scaled to, in grey units.
    pub darkness: Number,
    /// The luminance of grey 255.
    pub white: Luminance,
    /// Luminance is white x (grey / 255)^gamma.
    pub gamma: Number,
}
