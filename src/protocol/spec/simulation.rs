//! The settings of the model observer.

use crate::expr::written::{Duration, SpatialFrequency};
use crate::record::header::Parameters;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Parameters planted in the model observer. `simulate --set name=value` overrides them. One that the
/// observer has no use for is refused.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Simulation {
    /// The distance model's a. The default is 8 in a space of physical measures, and otherwise 4.
    #[schemars(range(min = 0, max = 1000))]
    sensitivity: Option<f64>,
    /// The weights of low-frequency energy, mid-frequency energy, contrast and periodicity in
    /// identifying spectrograms. The default is 0.3, 0.15, 0.1 and 0.45.
    weights: Option<[f64; 4]>,
    /// The standard deviation of a rating, in scale points. The default is 0.6.
    #[schemars(range(min = 0, max = 10))]
    rating_noise: Option<f64>,
    /// The threshold, in the level's unit: a Weibull's 63% point, or the level at which a ramp is seen.
    /// The default is 0.03 for the contrast of discs, and otherwise the middle of the levels.
    #[schemars(range(min = 1e-9, max = 1e7))]
    threshold: Option<f64>,
    /// The threshold of the channel that sees J0. The default is 0.01.
    #[schemars(range(min = 1e-9, max = 1e7))]
    channel_threshold: Option<f64>,
    /// The standard deviation of the threshold from ramp to ramp, as a share of it. The default is 0.06.
    #[schemars(range(min = 0, max = 0.5))]
    threshold_noise: Option<f64>,
    /// If set, gratings' thresholds rise as a log-parabola, by 0.15 log units at one octave from this frequency.
    pub peak: Option<SpatialFrequency>,
    /// The Weibull's slope. The default is 3.5.
    #[schemars(range(min = 0.1, max = 100))]
    slope: Option<f64>,
    /// One less the upper asymptote. The default is 0.01.
    #[schemars(range(min = 0, max = 0.5))]
    lapse: Option<f64>,
    /// Sensitivity in yes/no trials, at the threshold if there are several levels. The default is 1.5.
    #[schemars(range(min = 0, max = 10))]
    d_prime: Option<f64>,
    /// How far the yes/no criterion lies above the unbiased one. The default is 0.
    #[schemars(range(min = -5, max = 5))]
    criterion: Option<f64>,
    /// The time from seeing to pressing. The default is 300 ms.
    pub reaction: Option<Duration>,
}

impl Simulation {
    /// Those that are set.
    pub fn parameters(&self) -> Parameters {
        let mut parameters: Parameters =
            serde_json::from_value(serde_json::json!(self)).unwrap_or_default();
        parameters.retain(|_, value| !value.is_null());
        parameters
    }
}
