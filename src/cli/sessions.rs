//! `demo`, `run`, `resume` and `simulate`.

use super::{CalibrationOption, DisplayOptions, print, results};
use crate::base::diagnostic::{Error, Result};
use crate::base::random::{fresh_seed, session_seed};
use crate::procedure::Registry;
use crate::protocol::Experiment;
use crate::record::Journal;
use crate::record::calibration::Calibration;
use crate::rig::devices::window::Desktop;
use crate::rig::drivers::live::{self, Ending, NewSession};
use crate::rig::drivers::simulated::{self, Simulator};
use crate::rig::progress::History;
use crate::rig::settings::Settings;
use crate::trial::MOST_SEATS;
use itertools::Itertools;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
struct Destination {
    /// The folder that each session's own folder goes in
    #[arg(long, value_name = "DIR", default_value = "data")]
    data: PathBuf,
    /// The seed of the order and the noise [default: a new one, which is recorded]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl Destination {
    fn seed(&self) -> u64 {
        self.seed.unwrap_or_else(fresh_seed)
    }
}

fn conclude((folder, end): Ending) -> Result<()> {
    let Some(end) = end else {
        return print(format!(
            "Stopped, with every finished trial saved. To go on: fechner resume {}",
            folder.display()
        ));
    };
    results::report_session(&folder)?;
    end.halted
        .map_or(Ok(()), |cause| Err(halted(&folder, &cause)))
}

fn halted(folder: &Path, cause: &str) -> Error {
    Error::failure(
        format!("{} stopped early: {cause}", folder.display()),
        "its trials are saved; check the observer's task and the protocol's bounds, then run it again",
    )
}

#[derive(clap::Args)]
pub struct Demo {
    #[command(flatten)]
    destination: Destination,
}

impl Demo {
    pub fn run(self, registry: Registry) -> Result<()> {
        let (data, seed, experiment) = (
            &self.destination.data,
            self.destination.seed(),
            Experiment::built_in("demo", registry)?,
        );
        let seat =
            |observer: &str| History::default().first_seat(&experiment, &[observer.into()], &[]);
        let Ok(desktop) = Desktop::connect() else {
            eprintln!("There is no display, so a simulated observer sits the demo.");
            let simulator = Simulator {
                calibration: &Calibration::nominal(),
                refresh_hz: 60.0,
                data,
                overrides: &[],
            };
            let (folder, _, end) = simulator.session(&seat("model"), seed)?;
            return conclude((folder, Some(end)));
        };
        conclude(live::run(
            || Ok(desktop),
            NewSession {
                seat: seat("you"),
                calibration: None,
                seed,
                pilot: true,
                data,
            },
            &Settings::read()?,
        )?)
    }
}

fn observer_id(text: &str) -> std::result::Result<String, &'static str> {
    let fits = text.starts_with(char::is_alphanumeric)
        && text.trim() == text
        && text.len() <= 64
        && !text.contains(char::is_control);
    if fits {
        Ok(text.into())
    } else {
        Err(
            "an ID starts with a letter or a digit, ends in no space, and has at most 64 characters",
        )
    }
}

#[derive(clap::Args)]
pub struct Run {
    /// A protocol or a study: its file, or a template's name
    protocol: PathBuf,
    /// The observer's ID; repeat it for several at one screen
    #[arg(long, value_name = "ID", required = true, value_parser = observer_id)]
    observer: Vec<String>,
    #[command(flatten)]
    calibration: CalibrationOption,
    #[command(flatten)]
    destination: Destination,
    /// Allow a rig without a calibration or sound; the session is marked, and fits leave it out
    #[arg(long)]
    pilot: bool,
}

/// Offers an unfinished session. Without a terminal to ask at, it only tells of it.
fn wants_to_resume(folder: &Path) -> bool {
    eprintln!(
        "This observer has an unfinished session. To go on with it: fechner resume {}",
        folder.display()
    );
    let asked = std::io::stdin().is_terminal().then(|| {
        eprint!("Go on with it now? [Y/n] ");
        std::io::stdin().lines().next()?.ok()
    });
    asked
        .flatten()
        .is_some_and(|answer| !answer.trim().to_lowercase().starts_with('n'))
}

impl Run {
    pub fn run(self, registry: Registry) -> Result<()> {
        if self.observer.len() > MOST_SEATS || !self.observer.iter().all_unique() {
            return Err(Error::input(
                format!("one screen seats up to {MOST_SEATS} different observers"),
                "give each --observer once",
            ));
        }
        let (experiment, calibration, data) = (
            Experiment::read(&self.protocol, registry)?,
            self.calibration.read()?,
            &self.destination.data,
        );
        let unfit = calibration
            .as_ref()
            .map_or(Some("this rig has none"), Calibration::unfit_for_data);
        if let Some(why) = unfit.filter(|_| !self.pilot) {
            return Err(Error::input(
                format!("a session needs a measured calibration, and {why}"),
                "make one with `fechner calibrate`, or try the protocol out with --pilot",
            ));
        }
        let history = History::read(data, experiment.name(), self.pilot, false);
        let own: Vec<_> = self
            .observer
            .iter()
            .map(|observer| history.of(observer))
            .try_collect()?;
        if let Some(last) = own[0].last().filter(|last| {
            last.end.is_none()
                && last.header.observers == self.observer
                && wants_to_resume(&last.folder)
        }) {
            return Resume {
                session: last.folder.clone(),
            }
            .run(registry);
        }
        if !own
            .iter()
            .map(|sessions| History::sessions_done(sessions))
            .all_equal()
        {
            return Err(Error::input(
                "these observers are at different sessions of the study",
                "run them apart until they are level",
            ));
        }
        let who = self.observer.join(" and ");
        let Some(seat) = history.next_seat(&experiment, &self.observer, &own[0]) else {
            return print(format!(
                "{who} has finished {}. `fechner fit {}` analyses it.",
                experiment.name(),
                data.display()
            ));
        };
        seat.study.iter().for_each(|place| {
            eprintln!(
                "{who}: session {} of {}, {}",
                place.session, place.of, place.part
            )
        });
        let seed = session_seed(
            self.destination.seed(),
            0,
            seat.study.as_ref().map_or(0, |place| place.session - 1),
        );
        let mut settings = Settings::read()?;
        let ending = live::run(
            Desktop::connect,
            NewSession {
                seat,
                calibration,
                seed,
                pilot: self.pilot,
                data,
            },
            &settings,
        )?;
        if let Some(path) = self
            .calibration
            .calibration
            .filter(|_| settings.calibration.is_none() && unfit.is_none())
        {
            settings.remember(&path);
        }
        conclude(ending)
    }
}

#[derive(clap::Args)]
pub struct Resume {
    /// The session's folder
    session: PathBuf,
}

impl Resume {
    pub fn run(self, registry: Registry) -> Result<()> {
        let (journal, session) = Journal::resume(&self.session)?;
        if session.header.simulated.is_none() {
            return conclude(live::resume(
                journal,
                &session,
                registry,
                &Settings::read()?,
            )?);
        }
        let end = simulated::resume(journal, &session, registry)?;
        print(session.folder.display().to_string())?;
        end.halted
            .map_or(Ok(()), |cause| Err(halted(&session.folder, &cause)))
    }
}

#[derive(clap::Args)]
pub struct Simulate {
    /// A protocol or a study: its file, or a template's name
    protocol: PathBuf,
    /// How many model observers
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    observers: u32,
    /// Plant a parameter, such as threshold=0.02; docs/protocols.md lists them
    #[arg(long, value_name = "NAME=VALUE")]
    set: Vec<String>,
    #[command(flatten)]
    display: DisplayOptions,
    #[command(flatten)]
    destination: Destination,
}

impl Simulate {
    pub fn run(self, registry: Registry) -> Result<()> {
        let (experiment, (calibration, refresh_hz)) = (
            Experiment::read(&self.protocol, registry)?,
            self.display.read()?,
        );
        let simulator = Simulator {
            calibration: &calibration,
            refresh_hz,
            data: &self.destination.data,
            overrides: &self.set,
        };
        simulator.experiment(
            &experiment,
            self.observers as usize,
            self.destination.seed(),
            |folder, end| {
                print(folder.display().to_string())?;
                end.halted
                    .as_ref()
                    .map_or(Ok(()), |cause| Err(halted(folder, cause)))
            },
        )
    }
}
