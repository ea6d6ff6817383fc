//! `demo`, `run`, `resume` and `simulate`.

use super::fitting::report_session;
use super::options::{CalibrationOption, DisplayOptions};
use super::output::print;
use crate::base::diagnostic::{Error, Result};
use crate::base::random::{fresh_seed, session_seed};
use crate::procedure::Registry;
use crate::protocol::experiment::Experiment;
use crate::protocol::{planting, stored};
use crate::record::calibration::Calibration;
use crate::record::header::Parameters;
use crate::record::journal::Journal;
use crate::record::session::{End, Session};
use crate::record::trial::MOST_SEATS;
use crate::rig::devices::window::Desktop;
use crate::rig::drivers::live::{self, Ending, NewSession};
use crate::rig::drivers::simulated::{self, Simulated, Simulator};
use crate::rig::progress::{History, Kind, Seat, sessions_done};
use crate::rig::settings::Settings;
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

fn fail_if_halted(folder: &Path, end: &End) -> Result<()> {
    match &end.halted {
        Some(cause) => Err(Error::failure(
            format!("{} stopped early: {cause}", folder.display()),
            "its trials are saved; check the observer's task and the protocol's bounds, then run it again",
        )),
        None => Ok(()),
    }
}

fn conclude(Ending { folder, end }: Ending) -> Result<()> {
    let Some(end) = end else {
        return print(format!(
            "Stopped, with every finished trial saved. To go on: fechner resume {}",
            folder.display()
        ));
    };
    report_session(&folder)?;
    fail_if_halted(&folder, &end)
}

fn conclude_simulated(folder: &Path, end: &End) -> Result<()> {
    print(folder.display().to_string())?;
    fail_if_halted(folder, end)
}

#[derive(clap::Args)]
pub struct Demo {
    #[command(flatten)]
    destination: Destination,
}

impl Demo {
    pub fn run(self, registry: Registry) -> Result<()> {
        let experiment = Experiment::built_in("demo", registry)?;
        let seat =
            |observer: &str| History::default().first_seat(&experiment, &[observer.into()], &[]);
        let data = &self.destination.data;
        let seed = self.destination.seed();

        let Ok(desktop) = Desktop::connect() else {
            eprintln!("There is no display, so a simulated observer sits the demo.");
            let calibration = Calibration::nominal();
            let display = calibration.display(calibration.usual_refresh_hz());
            let mut simulator = Simulator::new(&calibration, display, data, Parameters::new());
            let Simulated { folder, end, .. } = simulator.session(&seat("model"), seed)?;
            return conclude(Ending {
                folder,
                end: Some(end),
            });
        };

        let session = NewSession {
            seat: seat("you"),
            calibration: None,
            seed,
            pilot: true,
            data,
            settings: &Settings::read()?,
        };
        conclude(session.run(|| Ok(desktop))?)
    }
}

fn observer_id(text: &str) -> std::result::Result<String, &'static str> {
    let is_tidy = text.starts_with(char::is_alphanumeric)
        && text.trim() == text
        && !text.contains(char::is_control);
    if !is_tidy || text.len() > 64 {
        return Err(
            "an ID starts with a letter or a digit, ends in no space, and has at most 64 characters",
        );
    }
    Ok(text.into())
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
    if !std::io::stdin().is_terminal() {
        return false;
    }

    eprint!("Go on with it now? [Y/n] ");
    let answer = std::io::stdin().lines().next();
    matches!(answer, Some(Ok(answer)) if !answer.trim().starts_with(['n', 'N']))
}

impl Run {
    fn check_observers(&self) -> Result<()> {
        if self.observer.len() > MOST_SEATS || !self.observer.iter().all_unique() {
            return Err(Error::input(
                format!("one screen seats up to {MOST_SEATS} different observers"),
                "give each --observer once",
            ));
        }
        Ok(())
    }

    fn calibration(&self) -> Result<Option<Calibration>> {
        let calibration = self.calibration.read()?;
        let unfit = calibration
            .as_ref()
            .map_or(Some("this rig has none"), Calibration::unfit_for_data);
        if let (Some(why), false) = (unfit, self.pilot) {
            return Err(Error::input(
                format!("a session needs a measured calibration, and {why}"),
                "make one with `fechner calibrate`, or try the protocol out with --pilot",
            ));
        }
        Ok(calibration)
    }

    pub fn run(self, registry: Registry) -> Result<()> {
        self.check_observers()?;
        let experiment = Experiment::read(&self.protocol, registry)?;
        let calibration = self.calibration()?;

        let data = &self.destination.data;
        let history = History::read(
            data,
            experiment.name(),
            if self.pilot { Kind::Pilot } else { Kind::Real },
        );
        let earlier: Vec<Vec<Session>> = self
            .observer
            .iter()
            .map(|observer| history.of(observer))
            .try_collect()?;
        if let Some(last) = earlier[0].last()
            && last.end.is_none()
            && last.header.observers == self.observer
            && wants_to_resume(&last.folder)
        {
            return Resume {
                session: last.folder.clone(),
            }
            .run(registry);
        }
        if !earlier
            .iter()
            .map(|sessions| sessions_done(sessions))
            .all_equal()
        {
            return Err(Error::input(
                "these observers are at different sessions of the study",
                "run them apart until they are level",
            ));
        }

        match history.next_seat(&experiment, &self.observer, &earlier[0]) {
            Some(seat) => self.sit(seat, calibration),
            None => print(format!(
                "{} has finished {}. `fechner fit {}` analyses it.",
                self.observer.join(" and "),
                experiment.name(),
                data.display()
            )),
        }
    }

    fn sit(&self, seat: Seat, calibration: Option<Calibration>) -> Result<()> {
        let mut sessions_before = 0;
        if let Some(place) = &seat.study {
            eprintln!(
                "{}: session {} of {}, {}",
                self.observer.join(" and "),
                place.session,
                place.of,
                place.part
            );
            sessions_before = place.session - 1;
        }

        let mut settings = Settings::read()?;
        let is_measured = calibration
            .as_ref()
            .is_some_and(|calibration| calibration.unfit_for_data().is_none());
        let session = NewSession {
            seat,
            calibration,
            seed: session_seed(self.destination.seed(), 0, sessions_before),
            pilot: self.pilot,
            data: &self.destination.data,
            settings: &settings,
        };
        let ending = session.run(Desktop::connect)?;

        if let Some(path) = &self.calibration.calibration
            && is_measured
            && settings.calibration.is_none()
        {
            settings.remember(path);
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
        let (journal, session) = Journal::resume(&self.session, stored::open)?;
        if session.header.simulated.is_some() {
            let end = simulated::resume(journal, &session, registry)?;
            return conclude_simulated(&session.folder, &end);
        }
        conclude(live::resume(
            journal,
            &session,
            registry,
            &Settings::read()?,
        )?)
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
        let experiment = Experiment::read(&self.protocol, registry)?;
        let (calibration, display) = self.display.read()?;
        let settings = planting::from_settings(&self.set, &display)?;

        let mut simulator = Simulator::new(&calibration, display, &self.destination.data, settings);
        simulator.experiment(
            &experiment,
            self.observers as usize,
            self.destination.seed(),
            |session| conclude_simulated(&session.folder, &session.end),
        )
    }
}
