//! The lines of `session.jsonl`. docs/data.md describes them for readers in other languages.

use crate::base::diagnostic::{Error, Result};
use crate::base::units::Quantity;
use crate::procedure::{Outcome, Registry};
use crate::protocol::{Bindings, Design, Plan, Protocol, Rig, Setup, Source, spec::Simulation};
use crate::record::calibration::{Calibration, Identity};
use crate::trial::Span;
use base64::{Engine, prelude::BASE64_STANDARD};
use indexmap::IndexMap;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Record {
    Session(Box<Header>),
    /// A trial of this number is starting.
    Begin(u32),
    Trial(Box<TrialRecord>),
    Note(String),
    Resumed(Box<Sitting>),
    End(End),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    pub format: u32,
    pub name: String,
    pub observers: Vec<String>,
    /// The observer's place among those of this experiment, from 0, which decides counterbalancing.
    pub ordinal: usize,
    /// The values of that observer's entry in the protocol's `groups`.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub group: Bindings,
    pub seed: u64,
    pub pilot: bool,
    /// The planted parameters, if the observer was a model.
    pub simulated: Option<Simulation>,
    pub study: Option<StudyPlace>,
    /// Thresholds from an earlier session of the study, for derived values.
    pub carried: Vec<Measured>,
    pub sitting: Sitting,
    pub photodiode: bool,
    pub protocol_name: String,
    pub protocol: String,
    /// The protocol's data files, in base 64.
    pub files: IndexMap<String, String>,
    pub factors: Vec<String>,
    pub design: Design,
    pub calibration: Calibration,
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
        ["presentation", "estimate", "unsynchronised", "virtual"][self as usize]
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measured {
    pub block: String,
    pub condition: Bindings,
    pub threshold: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Valid,
    /// A frame was dropped or the window was hidden while the stimulus was up.
    Disturbed,
    /// It was cut short, and is shown again under the same number.
    Interrupted,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrialRecord {
    pub number: u32,
    pub block: String,
    /// Which run of a block that runs several times, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<u32>,
    pub practice: bool,
    pub setup: Setup,
    /// The factors that tell this trial's condition from the others of its block.
    pub condition: Bindings,
    /// The factor that holds its level.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub axis: Option<String>,
    /// The level as it was shown, where that is not the factor's value: a duration in whole frames.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shown_level: Option<f64>,
    pub stimuli: Vec<String>,
    pub contrast: Option<f64>,
    pub responses: Vec<Response>,
    /// What its procedure was told, and the threshold that it then gave.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub threshold: Option<f64>,
    pub status: Status,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    /// From the session's start.
    pub onset_s: Option<f64>,
    pub asked_frames: Option<u32>,
    pub duration_ms: Option<f64>,
    pub dropped_frames: u32,
    /// Frames dropped while no judged stimulus was up.
    pub dropped_elsewhere: u32,
    /// Elements that the display could not reach.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clipped: Option<u64>,
    pub spans: Vec<Span>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Response {
    /// An index into the header's observers.
    pub seat: usize,
    pub stage: u32,
    pub question: String,
    /// `None` when it was missed.
    pub response: Option<String>,
    /// The right choice.
    pub answer: Option<String>,
    pub rt_ms: Option<f64>,
    /// The level and the contrast on the screen at the press.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub level: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub contrast: Option<f64>,
    pub key: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct End {
    /// Why the session could not reach its last trial.
    pub halted: Option<String>,
}

impl Response {
    pub fn correct(&self) -> Option<bool> {
        self.answer
            .as_ref()
            .zip(self.response.as_ref())
            .map(|(answer, response)| answer == response)
    }
}

impl TrialRecord {
    pub fn asked_level(&self) -> Option<Quantity> {
        self.setup.factors.get(self.axis.as_ref()?)?.quantity()
    }

    pub fn level(&self) -> Option<Quantity> {
        self.asked_level().map(|asked| Quantity {
            value: self.shown_level.unwrap_or(asked.value),
            ..asked
        })
    }
}

impl Header {
    /// The header of a session of this plan, with one unnamed observer and no study.
    pub fn new(plan: &Plan, calibration: &Calibration, sitting: Sitting, seed: u64) -> Self {
        let conditions = plan.blocks.iter().flat_map(|block| &block.conditions);
        let own = conditions.flat_map(|condition| {
            let varied = condition
                .setup
                .procedure
                .iter()
                .map(|name| &plan.procedures[name].vary);
            condition
                .setup
                .factors
                .keys()
                .chain(varied)
                .chain(condition.derived.iter().map(|derived| &derived.name))
        });
        let drawn = plan
            .blocks
            .iter()
            .flat_map(|block| &block.random)
            .flat_map(Bindings::keys);
        let files = plan
            .protocol
            .files()
            .into_iter()
            .map(|(name, bytes)| (name, BASE64_STANDARD.encode(bytes)));
        Self {
            format: FORMAT,
            name: String::new(),
            observers: vec![String::new()],
            ordinal: 0,
            group: plan.group.clone(),
            seed,
            pilot: false,
            simulated: None,
            study: None,
            carried: Vec::new(),
            sitting,
            photodiode: false,
            protocol_name: plan.protocol.name.clone(),
            protocol: plan.protocol.source.text.clone(),
            files: files.collect(),
            factors: own
                .chain(drawn)
                .chain(plan.group.keys())
                .unique()
                .cloned()
                .collect(),
            design: plan.design(),
            calibration: calibration.clone(),
        }
    }

    /// The session's plan, from the header alone.
    pub fn plan(&self, registry: Registry) -> Result<Plan> {
        let files = self.files.clone();
        let embedded = move |name: &str| {
            let bytes = files
                .get(name)
                .and_then(|text| BASE64_STANDARD.decode(text).ok());
            bytes.ok_or_else(|| {
                Error::input(
                    format!("the session lacks {name}"),
                    "restore it from a backup",
                )
            })
        };
        let source = Source::parse(
            &format!("{}.json", self.protocol_name),
            self.protocol.as_bytes(),
        )?;
        let protocol = Arc::new(Protocol::read(source, Box::new(embedded), registry)?);
        Plan::new(
            &protocol,
            Rig::new(&self.calibration, self.sitting.refresh_hz),
            self.ordinal,
        )
    }

    /// The study that it belongs to, or else its protocol.
    pub fn experiment(&self) -> &str {
        self.study
            .as_ref()
            .map_or(&self.protocol_name, |study| &study.name)
    }
}
