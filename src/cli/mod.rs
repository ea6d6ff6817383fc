//! The command line.

mod authoring;
mod calibrating;
mod results;
mod rig;
mod sessions;

use crate::base::diagnostic::{Error, Result};
use crate::procedure::Registry;
use crate::record::calibration::Calibration;
use crate::rig::settings::Settings;
use clap::{CommandFactory, Parser};
use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

/// Calibrated vision experiments: from a photometer and a JSON protocol to fitted models.
#[derive(Parser)]
#[command(name = "fechner", version, after_help = "Start with `fechner demo`.")]
enum Command {
    /// Sit a two-minute session, and get its report
    Demo(sessions::Demo),
    /// Run a session; given a study, the observer's next one
    Run(sessions::Run),
    /// Go on with an interrupted session
    Resume(sessions::Resume),
    /// Run a protocol or a whole study with model observers and no window
    Simulate(sessions::Simulate),
    /// Fit models to sessions or CSV tables, and write a report
    Fit(results::Fit),
    /// Give the trials as CSV, a spreadsheet, BIDS or Psych-DS
    Export(results::Export),
    /// Redraw a frame that an observer was shown
    Replay(results::Replay),
    /// Make a calibration, with a photometer or from a table
    Calibrate(calibrating::Calibrate),
    /// Measure how well a calibration still holds
    Verify(calibrating::Verify),
    /// List the templates, or write one
    New(authoring::New),
    /// Find every error in a protocol, or print its plan on this rig
    Check(authoring::Check),
    /// Step through a protocol's stimuli and trials in a window
    Preview(authoring::Preview),
    /// Write a stimulus's frame, as the codes that the window would be sent
    Render(authoring::Render),
    /// Write a protocol's labelled sheet as a picture to print
    Sheet(authoring::Sheet),
    /// Print the JSON Schema of protocols
    Schema(authoring::Schema),
    /// Test this rig: display, timing, keys, gamepad and sound
    Doctor(rig::Doctor),
    /// Show or change what this rig remembers
    Rig(rig::Rig),
    /// Learn an observer's keys or gamepad buttons by pressing them
    Bind(rig::Bind),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(clap::Args)]
struct CalibrationOption {
    /// The display's calibration [default: the one that this rig remembers]
    #[arg(long, value_name = "FILE")]
    calibration: Option<PathBuf>,
}

impl CalibrationOption {
    fn read(&self) -> Result<Option<Calibration>> {
        let path = self.calibration.clone().map_or_else(
            || Settings::read().map(|settings| settings.calibration),
            |path| Ok(Some(path)),
        )?;
        path.as_deref().map(Calibration::read).transpose()
    }

    fn or_nominal(&self) -> Result<Calibration> {
        Ok(self.read()?.unwrap_or_else(|| {
            eprintln!("note: this rig has no calibration, so a nominal sRGB display of 200 cd/m2 is assumed");
            Calibration::nominal()
        }))
    }
}

#[derive(clap::Args)]
struct DisplayOptions {
    #[command(flatten)]
    calibration: CalibrationOption,
    /// The refresh rate in Hz [default: the calibration's, or 60]
    #[arg(long, value_name = "HZ", value_parser = clap::value_parser!(u16).range(20..=1000))]
    refresh: Option<u16>,
}

impl DisplayOptions {
    fn read(&self) -> Result<(Calibration, f64)> {
        let calibration = self.calibration.or_nominal()?;
        let measured = calibration
            .identity
            .as_ref()
            .and_then(|identity| identity.refresh_hz)
            .filter(|hertz| (20.0..=1000.0).contains(hertz));
        Ok((
            calibration,
            self.refresh.map(f64::from).or(measured).unwrap_or(60.0),
        ))
    }
}

/// A reader that has stopped reading, as `head` does, is no failure.
fn written(result: std::io::Result<()>) -> Result<()> {
    match result {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::unwritable("standard output".as_ref(), error))
        }
        _ => Ok(()),
    }
}

fn print(text: impl AsRef<str>) -> Result<()> {
    // One write, so that the line's end cannot trail behind a later message on standard error.
    written(std::io::stdout().write_all(format!("{}\n", text.as_ref().trim_end()).as_bytes()))
}

/// Runs the `fechner` command line, with these custom procedures available to protocols.
pub fn main(registry: Registry) -> ExitCode {
    let done = match Command::parse() {
        Command::Demo(command) => command.run(registry),
        Command::Run(command) => command.run(registry),
        Command::Resume(command) => command.run(registry),
        Command::Simulate(command) => command.run(registry),
        Command::Fit(command) => command.run(),
        Command::Export(command) => command.run(),
        Command::Replay(command) => command.run(registry),
        Command::Calibrate(command) => command.run(),
        Command::Verify(command) => command.run(),
        Command::New(command) => command.run(),
        Command::Check(command) => command.run(registry),
        Command::Preview(command) => command.run(registry),
        Command::Render(command) => command.run(registry),
        Command::Sheet(command) => command.run(registry),
        Command::Schema(command) => command.run(),
        Command::Doctor(command) => command.run(),
        Command::Rig(command) => command.run(),
        Command::Bind(command) => command.run(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "fechner", &mut script);
            print(String::from_utf8_lossy(&script))
        }
    };
    done.map_or_else(
        |error| {
            eprintln!("{error}");
            error.exit_status().into()
        },
        |()| ExitCode::SUCCESS,
    )
}
