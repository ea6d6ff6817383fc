//! The command line.

mod authoring;
mod calibrating;
mod fitting;
mod options;
mod output;
mod records;
mod rig;
mod sessions;
mod templates;

use crate::base::diagnostic::Result;
use crate::procedure::Registry;
use clap::{CommandFactory, Parser};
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
    Fit(fitting::Fit),
    /// Give the trials as CSV, a spreadsheet, BIDS or Psych-DS
    Export(records::Export),
    /// Redraw a frame that an observer was shown
    Replay(records::Replay),
    /// Make a calibration, with a photometer or from a table
    Calibrate(calibrating::Calibrate),
    /// Measure how well a calibration still holds
    Verify(calibrating::Verify),
    /// List the templates, or write one
    New(templates::New),
    /// Find every error in a protocol, or print its plan on this rig
    Check(authoring::Check),
    /// Step through a protocol's stimuli and trials in a window
    Preview(authoring::Preview),
    /// Write a stimulus's frame, as the codes that the window would be sent
    Render(authoring::Render),
    /// Write a protocol's labelled sheet as a picture to print
    Sheet(authoring::Sheet),
    /// Print the JSON Schema of protocols
    Schema(templates::Schema),
    /// Test this rig: display, timing, keys, gamepad and sound
    Doctor(rig::Doctor),
    /// Show or change what this rig remembers
    Rig(rig::Rig),
    /// Learn an observer's keys or gamepad buttons by pressing them
    Bind(rig::Bind),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

fn completions(shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "fechner", &mut script);
    output::print(String::from_utf8_lossy(&script))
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
        Command::Completions { shell } => completions(shell),
    };

    if let Err(error) = done {
        eprintln!("{error}");
        return error.exit_status().into();
    }
    ExitCode::SUCCESS
}
