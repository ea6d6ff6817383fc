//! The grammar of stimuli. Each pattern's own keys are in its file.

use super::patterns::PatternSpec;
use crate::expr::written::{Angle, Duration, Number, Size, TemporalFrequency};
use crate::record::value::Factors;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

pub const MOST_LAYERS: usize = 1000;

/// Luminance is background x (1 + contrast x the sum of weight x layer).
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StimulusSpec {
    /// The multiplier of the layers' sum. The default is 1.
    pub contrast: Option<Number>,
    /// What is summed.
    #[serde(default)]
    #[schemars(length(max = MOST_LAYERS))]
    pub layers: Vec<LayerSpec>,
    /// An earlier stimulus whose contrast, layers, `at` and `with` this one takes over.
    pub like: Option<String>,
    /// Values for the $references in its layers.
    #[serde(default)]
    pub with: Factors,
    /// Physical measures, by name, for analyses to relate their axes to.
    #[serde(default)]
    pub measures: IndexMap<String, f64>,
    /// Where its centre goes: right of the screen's centre, then above it.
    pub at: Option<[Size; 2]>,
}

/// A pattern, with its window, place and course in time.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct LayerSpec {
    #[serde(flatten)]
    pub pattern: PatternSpec,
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
    /// The length of raised-cosine ramps as the stimulus comes and goes.
    pub fade: Option<Duration>,
    /// The standard deviation of a Gaussian envelope in time, centred on the time that the stimulus is up.
    pub pulse: Option<Duration>,
}

impl LayerSpec {
    pub fn has(&self, window_key: &str) -> bool {
        match window_key {
            "radius" => self.radius.is_some(),
            "inner_radius" => self.inner_radius.is_some(),
            "size" => self.size.is_some(),
            "sigma" => self.sigma.is_some(),
            _ => false,
        }
    }
}

/// The scale of sizes in degrees.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SizeScale {
    /// A degree is as many pixels everywhere as at the screen's centre.
    Central,
    /// A layer is stretched so that it subtends its true angles where it lies.
    Local,
}
