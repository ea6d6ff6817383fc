//! The settings of the model observer.

use crate::base::diagnostic::{Error, Result};
use crate::protocol::value::{Duration, SpatialFrequency};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Parameters planted in the model observer. `simulate --set name=value` overrides them.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Simulation {
    /// The distance model's a. The default is 8 in a space of physical measures, and otherwise 4.
    #[schemars(range(min = 0, max = 1000))]
    pub sensitivity: Option<f64>,
    /// The weights of low-frequency energy, mid-frequency energy, contrast and periodicity in identifying spectrograms.
    pub weights: [f64; 4],
    /// The standard deviation of a rating, in scale points.
    #[schemars(range(min = 0, max = 10))]
    pub rating_noise: f64,
    /// The threshold: a Weibull's 63% point, or the level at which a ramp is seen. The default is 0.03
    /// for a matched filter, and otherwise the middle of the levels.
    #[schemars(range(min = 1e-9, max = 1e7))]
    pub threshold: Option<f64>,
    /// The threshold of the channel that sees J0.
    #[schemars(range(min = 1e-9, max = 1e7))]
    pub channel_threshold: f64,
    /// The standard deviation of the threshold from ramp to ramp, as a share of it.
    #[schemars(range(min = 0, max = 0.5))]
    pub threshold_noise: f64,
    /// If set, thresholds rise as a log-parabola, by 0.15 log units at one octave from this frequency.
    pub peak: Option<SpatialFrequency>,
    /// The Weibull's slope.
    #[schemars(range(min = 0.1, max = 100))]
    pub slope: f64,
    /// One less the upper asymptote.
    #[schemars(range(min = 0, max = 0.5))]
    pub lapse: f64,
    /// Sensitivity in yes/no trials, at the threshold if there are several levels.
    #[schemars(range(min = 0, max = 10))]
    pub d_prime: f64,
    /// How far the yes/no criterion lies above the unbiased one.
    #[schemars(range(min = -5, max = 5))]
    pub criterion: f64,
    /// The time from seeing to pressing.
    pub reaction: Duration,
}

impl Default for Simulation {
    fn default() -> Self {
        Self {
            sensitivity: None,
            weights: [0.3, 0.15, 0.1, 0.45],
            rating_noise: 0.6,
            threshold: None,
            channel_threshold: 0.01,
            threshold_noise: 0.06,
            peak: None,
            slope: 3.5,
            lapse: 0.01,
            d_prime: 1.5,
            criterion: 0.0,
            reaction: Duration("300 ms".into()),
        }
    }
}

impl Simulation {
    /// These settings, with each `name=value` in place of its own.
    pub fn with(&self, overrides: &[String]) -> Result<Self> {
        let mut json = serde_json::json!(self);
        if let Some(entries) = json.as_object_mut() {
            entries.retain(|_, value| !value.is_null());
        }
        for entry in overrides {
            let (name, text) = entry.split_once('=').ok_or_else(|| {
                Error::input(
                    format!("--set {entry} has no value"),
                    "write it as name=value",
                )
            })?;
            let as_list = || serde_json::from_str(&format!("[{text}]"));
            json[name.trim()] = serde_json::from_str(text)
                .or_else(|_| as_list())
                .unwrap_or_else(|_| text.into());
        }
        let source = crate::protocol::Source::parse("--set", format!("{json:#}").as_bytes())?;
        match source.read() {
            (Some(settings), faults) if faults.is_empty() => Ok(settings),
            (_, faults) => Err(source.refuse(faults)),
        }
    }
}
