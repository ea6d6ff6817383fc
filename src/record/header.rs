//! The first line of a journal: all that is needed to run the session again.

use super::calibration::{Calibration, Identity};
use super::conventions::Conventions;
use super::design::Design;
use super::value::Factors;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// The format of new sessions.
pub const FORMAT: u32 = 2;

/// A model observer's parameters, by name.
pub type Parameters = serde_json::Map<String, serde_json::Value>;

/// Among those that it used: the threshold that came of them, or null if that differed among trials.
pub const THRESHOLD_IN_EFFECT: &str = "threshold_in_effect";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    pub format: u32,
    pub name: String,
    pub observers: Vec<String>,
    /// The observer's place among those of this experiment, from 0, which decides counterbalancing.
    pub ordinal: usize,
    /// The values of that observer's entry in the protocol's `groups`.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub group: Factors,
    pub seed: u64,
    pub pilot: bool,
    /// The parameters that the observer used, if it was a model.
    pub simulated: Option<Parameters>,
    pub study: Option<StudyPlace>,
    /// Thresholds from an earlier session of the study, for derived values.
    pub carried: Vec<Measured>,
    pub sitting: Sitting,
    pub photodiode: bool,
    pub protocol_name: String,
    pub protocol: String,
    #[serde(default = "Conventions::format_1")]
    pub conventions: Conventions,
    /// The protocol's data files, in base 64.
    pub files: IndexMap<String, String>,
    pub factors: Vec<String>,
    pub design: Design,
    pub calibration: Calibration,
}

impl Header {
    /// The study that it belongs to, or else its protocol.
    pub fn experiment(&self) -> &str {
        self.study
            .as_ref()
            .map_or(&self.protocol_name, |study| &study.name)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StudyPlace {
    pub name: String,
    pub part: String,
    /// Counts from 1.
    pub session: usize,
    pub of: usize,
    pub practice: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measured {
    pub block: String,
    pub condition: Factors,
    pub threshold: f64,
    /// The threshold's unit. Format 1 did not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
}

/// The rig, each time that the session is started or resumed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sitting {
    pub started: String,
    pub software: String,
    pub refresh_hz: f64,
    pub clock: Clock,
    pub display: Option<Identity>,
    pub sound: Option<String>,
    pub triggers: Option<String>,
    /// The rig's measured lag. No recorded time is corrected for it.
    pub lag_ms: Option<f64>,
    /// Days since the calibration was last proved with a photometer.
    pub proof_age_days: Option<f64>,
}

impl Sitting {
    /// One that starts now, on a virtual clock and with no devices.
    pub fn bare(refresh_hz: f64) -> Self {
        Self {
            started: crate::base::files::now(),
            software: env!("CARGO_PKG_VERSION").into(),
            refresh_hz,
            clock: Clock::Virtual,
            display: None,
            sound: None,
            triggers: None,
            lag_ms: None,
            proof_age_days: None,
        }
    }
}

/// Where the times of frames come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Clock {
    Presentation,
    Estimate,
    Unsynchronised,
    Virtual,
}

impl Clock {
    pub fn name(self) -> &'static str {
        match self {
            Self::Presentation => "presentation",
            Self::Estimate => "estimate",
            Self::Unsynchronised => "unsynchronised",
            Self::Virtual => "virtual",
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Presentation => "the compositor's own presentation times",
            Self::Estimate => "estimates, from when the display released each frame's buffer",
            Self::Unsynchronised => "unsynchronised: the display did not wait for a refresh",
            Self::Virtual => "those of a virtual clock",
        }
    }
}
