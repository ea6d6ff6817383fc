//! Trials as a table, one row for each response.

use super::header::{Clock, Header};
use super::session::Session;
use super::trial::{Outcome, Response, Status, TrialRecord};
use crate::base::table::inert;
use crate::base::units::Quantity;
use itertools::Itertools;
use std::io::{self, Write};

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

fn text<'a>(text: impl Into<Option<&'a String>>) -> Cell {
    text.into()
        .map_or(Cell::Empty, |text| Cell::Text(text.clone()))
}

fn number<T: Into<f64>>(number: Option<T>) -> Cell {
    number.map_or(Cell::Empty, |number| Cell::Number(number.into()))
}

/// What one row is made from. A trial without questions has no response.
struct Row<'a> {
    header: &'a Header,
    clock: Clock,
    trial: &'a TrialRecord,
    seat: usize,
    given: Option<&'a Response>,
}

impl<'a> Row<'a> {
    fn given<T>(&self, field: impl FnOnce(&'a Response) -> Option<T>) -> Option<T> {
        self.given.and_then(field)
    }

    fn level(&self) -> Option<Quantity> {
        let level = self.trial.level()?;
        let value = self.given(|given| given.level).unwrap_or(level.value);
        Some(Quantity { value, ..level })
    }

    fn factor(&self, name: &String) -> Cell {
        let moved = self.trial.start_level.is_some() && self.trial.axis.as_ref() == Some(name);
        let value = if moved {
            self.level().map(|level| level.to_string())
        } else {
            let value = self
                .trial
                .setup
                .factors
                .get(name)
                .or(self.header.group.get(name));
            value.map(ToString::to_string)
        };
        value.map_or(Cell::Empty, Cell::Text)
    }
}

/// A column's name, its meaning and its cell in a row.
struct Column(&'static str, &'static str, fn(&Row) -> Cell);

const FIXED: &[Column] = &[
    Column("observer", "The observer's ID", |row| {
        text(&row.header.observers[row.seat])
    }),
    Column("session", "The session's name", |row| {
        text(&row.header.name)
    }),
    Column("protocol", "The protocol's name", |row| {
        text(&row.header.protocol_name)
    }),
    Column("part", "The part of the study", |row| {
        text(row.header.study.as_ref().map(|study| &study.part))
    }),
    Column("block", "The block's name", |row| text(&row.trial.block)),
    Column(
        "run",
        "Which run of a block that runs several times",
        |row| number(row.trial.run),
    ),
    Column("trial", "The trial's number in the session", |row| {
        Cell::Number(row.trial.number.into())
    }),
    Column("practice", "Whether the trial was practice", |row| {
        Cell::Flag(row.trial.practice)
    }),
    Column("pilot", "Whether the session was a pilot", |row| {
        Cell::Flag(row.header.pilot)
    }),
    Column("simulated", "Whether the observer was a model", |row| {
        Cell::Flag(row.header.simulated.is_some())
    }),
    Column(
        "stimulus",
        "The judged stimulus; several are joined by +",
        |row| Cell::Text(row.trial.stimuli.join("+")),
    ),
    Column(
        "contrast",
        "The stimulus's contrast; on a ramp, that on the screen at the press",
        |row| number(row.given(|given| given.contrast).or(row.trial.contrast)),
    ),
    Column(
        "level",
        "The varied factor's level as shown, in that factor's unit; on a ramp, at the press",
        |row| number(row.level().map(|level| level.value)),
    ),
    Column(
        "stage",
        "Which of the trial's asking phases, from 1",
        |row| number(row.given.map(|given| given.stage)),
    ),
    Column("question", "The question's name", |row| {
        text(row.given.map(|given| &given.question))
    }),
    Column(
        "response",
        "The chosen answer; empty if it was missed",
        |row| text(row.given(|given| given.response.as_ref())),
    ),
    Column("answer", "The right answer, if there is one", |row| {
        text(row.given(|given| given.answer.as_ref()))
    }),
    Column("correct", "Whether the response was right", |row| {
        row.given(Response::correct).map_or(Cell::Empty, Cell::Flag)
    }),
    Column(
        "rt_ms",
        "Milliseconds from stimulus onset to the press",
        |row| number(row.given(|given| given.rt_ms)),
    ),
    Column("key", "The physical key or gamepad button", |row| {
        text(row.given(|given| given.key.as_ref()))
    }),
    Column(
        "measurement",
        "The mean of the trial's settings; empty if it was censored",
        |row| match row.trial.outcome {
            Some(Outcome::Setting(level)) => Cell::Number(level),
            _ => Cell::Empty,
        },
    ),
    Column(
        "onset_s",
        "Seconds from the session's start to stimulus onset",
        |row| number(row.trial.onset_s),
    ),
    Column(
        "asked_frames",
        "The stimulus's planned duration in frames",
        |row| number(row.trial.asked_frames),
    ),
    Column(
        "duration_ms",
        "The stimulus's delivered duration in milliseconds",
        |row| number(row.trial.duration_ms),
    ),
    Column(
        "dropped_frames",
        "Refreshes missed while the stimulus was up",
        |row| Cell::Number(row.trial.dropped_frames.into()),
    ),
    Column(
        "clock",
        "The source of frame times: presentation, estimate, unsynchronised or virtual",
        |row| Cell::Text(row.clock.name().into()),
    ),
    Column(
        "clipped",
        "The most elements of noise that were clipped on any one frame",
        |row| number(row.trial.clipped.map(|count| count as f64)),
    ),
    Column(
        "valid",
        "Whether the trial ran undisturbed to its last answer",
        |row| Cell::Flag(row.trial.status == Status::Valid),
    ),
    Column("cause", "Why the trial is not valid", |row| {
        text(row.trial.cause.as_ref())
    }),
    Column("seed", "The session's seed", |row| {
        Cell::Text(row.header.seed.to_string())
    }),
];

pub struct Columns {
    factors: Vec<String>,
}

impl Columns {
    pub fn new<'a>(headers: impl IntoIterator<Item = &'a Header>) -> Self {
        let factors = headers.into_iter().flat_map(|header| &header.factors);
        Self {
            factors: factors.unique().cloned().collect(),
        }
    }

    /// Each column's name and meaning.
    pub fn described(&self) -> impl Iterator<Item = (String, String)> {
        let fixed = FIXED
            .iter()
            .map(|&Column(name, meaning, _)| (name.into(), meaning.into()));
        let factor = |name| (format!("factor_{name}"), format!("The value of ${name}"));
        fixed.chain(self.factors.iter().map(factor))
    }

    /// The rows of one trial. A trial without questions still gets one for each observer.
    pub fn rows(&self, header: &Header, clock: Clock, trial: &TrialRecord) -> Vec<Vec<Cell>> {
        let cells = |seat: usize, given: Option<&Response>| {
            let row = Row {
                header,
                clock,
                trial,
                seat,
                given,
            };
            let fixed = FIXED.iter().map(|Column(.., cell)| cell(&row));
            fixed
                .chain(self.factors.iter().map(|name| row.factor(name)))
                .collect()
        };

        if trial.responses.is_empty() {
            (0..header.observers.len())
                .map(|seat| cells(seat, None))
                .collect()
        } else {
            trial
                .responses
                .iter()
                .map(|given| cells(given.seat, Some(given)))
                .collect()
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

/// The system's own error, so that a closed pipe can be told from a failure.
fn plain(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}
