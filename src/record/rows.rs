//! Trials as a table, one row for each response.

use crate::base::table::inert;
use crate::procedure::Outcome;
use crate::session::{Clock, Header, Response, Session, Status, TrialRecord};
use itertools::Itertools;
use std::io::{self, Write};

/// Each column's name and meaning.
const FIXED: [(&str, &str); 30] = [
    ("observer", "The observer's ID"),
    ("session", "The session's name"),
    ("protocol", "The protocol's name"),
    ("part", "The part of the study"),
    ("block", "The block's name"),
    ("run", "Which run of a block that runs several times"),
    ("trial", "The trial's number in the session"),
    ("practice", "Whether the trial was practice"),
    ("pilot", "Whether the session was a pilot"),
    ("simulated", "Whether the observer was a model"),
    ("stimulus", "The judged stimulus; several are joined by +"),
    (
        "contrast",
        "The stimulus's contrast; on a ramp, that on the screen at the press",
    ),
    (
        "level",
        "The varied factor's level as shown, in that factor's unit; on a ramp, at the press",
    ),
    ("stage", "Which of the trial's asking phases, from 1"),
    ("question", "The question's name"),
    ("response", "The chosen answer; empty if it was missed"),
    ("answer", "The right answer, if there is one"),
    ("correct", "Whether the response was right"),
    ("rt_ms", "Milliseconds from stimulus onset to the press"),
    ("key", "The physical key or gamepad button"),
    (
        "measurement",
        "The mean of the trial's settings; empty if it was censored",
    ),
    (
        "onset_s",
        "Seconds from the session's start to stimulus onset",
    ),
    ("asked_frames", "The stimulus's planned duration in frames"),
    (
        "duration_ms",
        "The stimulus's delivered duration in milliseconds",
    ),
    (
        "dropped_frames",
        "Refreshes missed while the stimulus was up",
    ),
    (
        "clock",
        "The source of frame times: presentation, estimate, unsynchronised or virtual",
    ),
    ("clipped", "Elements that the display could not reach"),
    (
        "valid",
        "Whether the trial ran undisturbed to its last answer",
    ),
    ("cause", "Why the trial is not valid"),
    ("seed", "The session's seed"),
];

#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    Empty,
    Text(String),
    Number(f64),
    Flag(bool),
}

impl Cell {
    pub fn text(&self) -> String {
        match self {
            Self::Empty => String::new(),
            Self::Text(text) => inert(text),
            Self::Number(number) => number.to_string(),
            Self::Flag(flag) => flag.to_string(),
        }
    }
}

pub struct Columns {
    factors: Vec<String>,
}

impl Columns {
    pub fn new<'a>(headers: impl IntoIterator<Item = &'a Header>) -> Self {
        Self {
            factors: headers
                .into_iter()
                .flat_map(|header| &header.factors)
                .unique()
                .cloned()
                .collect(),
        }
    }

    /// Each column's name and meaning.
    pub fn described(&self) -> impl Iterator<Item = (String, String)> {
        let factors = self
            .factors
            .iter()
            .map(|name| (format!("factor_{name}"), format!("The value of ${name}")));
        FIXED
            .iter()
            .map(|&(name, meaning)| (name.into(), meaning.into()))
            .chain(factors)
    }

    /// The rows of one trial. A trial without questions still gets one for each observer.
    pub fn rows(&self, header: &Header, clock: Clock, trial: &TrialRecord) -> Vec<Vec<Cell>> {
        let text = |text: Option<&str>| text.map_or(Cell::Empty, |text| Cell::Text(text.into()));
        let number = |number: Option<f64>| number.map_or(Cell::Empty, Cell::Number);
        let row = |(seat, given): (usize, Option<&Response>)| {
            let measurement = if let Some(Outcome::Setting(level)) = trial.outcome {
                Some(level)
            } else {
                None
            };
            let fixed: [Cell; FIXED.len()] = [
                text(Some(&header.observers[seat])),
                text(Some(&header.name)),
                text(Some(&header.protocol_name)),
                text(header.study.as_ref().map(|study| study.part.as_str())),
                text(Some(&trial.block)),
                number(trial.run.map(f64::from)),
                Cell::Number(trial.number.into()),
                Cell::Flag(trial.practice),
                Cell::Flag(header.pilot),
                Cell::Flag(header.simulated.is_some()),
                text(Some(&trial.stimuli.join("+"))),
                number(given.and_then(|given| given.contrast).or(trial.contrast)),
                number(
                    given
                        .and_then(|given| given.level)
                        .or(trial.level().map(|level| level.value)),
                ),
                number(given.map(|given| given.stage.into())),
                text(given.map(|given| given.question.as_str())),
                text(given.and_then(|given| given.response.as_deref())),
                text(given.and_then(|given| given.answer.as_deref())),
                given
                    .and_then(Response::correct)
                    .map_or(Cell::Empty, Cell::Flag),
                number(given.and_then(|given| given.rt_ms)),
                text(given.and_then(|given| given.key.as_deref())),
                number(measurement),
                number(trial.onset_s),
                number(trial.asked_frames.map(f64::from)),
                number(trial.duration_ms),
                Cell::Number(trial.dropped_frames.into()),
                text(Some(clock.name())),
                number(trial.clipped.map(|count| count as f64)),
                Cell::Flag(trial.status == Status::Valid),
                text(trial.cause.as_deref()),
                text(Some(&header.seed.to_string())),
            ];
            let factors = self.factors.iter().map(|name| {
                text(
                    trial
                        .setup
                        .factors
                        .get(name)
                        .or(header.group.get(name))
                        .map(|value| value.text()),
                )
            });
            fixed.into_iter().chain(factors).collect()
        };
        match trial.responses.is_empty() {
            true => (0..header.observers.len())
                .map(|seat| row((seat, None)))
                .collect(),
            false => trial
                .responses
                .iter()
                .map(|given| row((given.seat, Some(given))))
                .collect(),
        }
    }

    pub fn of_session<'a>(&'a self, session: &'a Session) -> impl Iterator<Item = Vec<Cell>> + 'a {
        session.trials.iter().flat_map(|(sitting, trial)| {
            self.rows(&session.header, session.sittings[*sitting].clock, trial)
        })
    }

    pub fn write_trial(
        &self,
        header: &Header,
        clock: Clock,
        trial: &TrialRecord,
        out: &mut Vec<u8>,
    ) {
        let mut writer = csv::WriterBuilder::new()
            .buffer_capacity(512)
            .from_writer(out);
        for row in self.rows(header, clock, trial) {
            writer
                .write_record(row.iter().map(Cell::text))
                .expect("memory takes any row");
        }
    }

    pub fn write_sessions<'a>(
        &self,
        sessions: impl IntoIterator<Item = &'a Session>,
        out: impl Write,
    ) -> io::Result<()> {
        let mut writer = csv::Writer::from_writer(out);
        let plain = |error: csv::Error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            other => io::Error::other(format!("{other:?}")),
        };
        writer
            .write_record(self.described().map(|(name, _)| name))
            .map_err(plain)?;
        for row in sessions
            .into_iter()
            .flat_map(|session| self.of_session(session))
        {
            writer
                .write_record(row.iter().map(Cell::text))
                .map_err(plain)?;
        }
        writer.flush()
    }
}
