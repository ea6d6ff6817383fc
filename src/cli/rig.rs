//! `doctor`, `rig` and `bind`.

use super::options::CalibrationOption;
use super::output::print;
use crate::base::diagnostic::{Error, Result};
use crate::record::calibration::Calibration;
use crate::record::trial::MOST_SEATS;
use crate::rig::drivers::bindings;
use crate::rig::drivers::doctor::{self, Check, Verdict};
use crate::rig::settings::Settings;
use crate::task::button::Button;
use itertools::Itertools;
use std::path::PathBuf;
use std::time::Duration;

const LONGEST_WAIT: Duration = Duration::from_secs(600);

#[derive(clap::Args)]
pub struct Doctor {
    #[command(flatten)]
    calibration: CalibrationOption,

    /// How long the test of keys waits for a press
    #[arg(long, value_name = "TIME", default_value = "5s")]
    #[arg(value_parser = humantime::parse_duration)]
    wait: Duration,
}

impl Doctor {
    pub fn run(self) -> Result<()> {
        let calibration = self.calibration.read()?;
        let settings = Settings::read()?;
        let checks = doctor::examine(calibration.as_ref(), &settings, self.wait.min(LONGEST_WAIT));
        print(checks.iter().map(describe).join("\n"))?;

        let failed = checks
            .iter()
            .filter(|check| check.verdict == Verdict::Bad)
            .map(|check| check.name.to_lowercase())
            .join(", ");
        if failed.is_empty() {
            return Ok(());
        }
        Err(Error::failure(
            format!("this rig failed on: {failed}"),
            "each remedy is given above",
        ))
    }
}

/// A row of the doctor's table, with any remedy under the finding.
fn describe(check: &Check) -> String {
    let verdict = match check.verdict {
        Verdict::Good => "ok",
        Verdict::Doubtful => "check",
        Verdict::Bad => "FAIL",
    };

    let mut row = format!("{verdict:6}{:18}{}", check.name, check.finding);
    if check.verdict != Verdict::Good {
        row += &format!("\n{:24}Remedy: {}", "", check.remedy);
    }
    row
}

#[derive(clap::Args)]
pub struct Rig {
    /// The calibration to use when none is given
    #[arg(long, value_name = "FILE")]
    calibration: Option<PathBuf>,

    /// The monitor to open on when the calibration names none, or `none`
    #[arg(long, value_name = "NAME")]
    monitor: Option<String>,

    /// Whether a patch in the top left corner lights up with the stimulus: on or off
    #[arg(long, value_name = "ON|OFF", hide_possible_values = true)]
    #[arg(value_parser = clap::builder::BoolishValueParser::new())]
    photodiode: Option<bool>,

    /// The lag in ms from a frame's time stamp to its light, for sessions to record
    #[arg(long, value_name = "MS", allow_negative_numbers = true, value_parser = lag)]
    lag: Option<f64>,

    /// The serial port for trigger bytes, or `none`
    #[arg(long, value_name = "DEVICE")]
    trigger_port: Option<String>,
}

fn lag(text: &str) -> std::result::Result<f64, &'static str> {
    match text.parse::<f64>() {
        Ok(milliseconds) if milliseconds.abs() <= 1000.0 => Ok(milliseconds),
        _ => Err("give a number of milliseconds from -1000 to 1000, such as 12.5"),
    }
}

impl Rig {
    pub fn run(self) -> Result<()> {
        let mut settings = Settings::read()?;
        let before = as_json(&settings);

        if let Some(path) = &self.calibration {
            // A file that is no calibration is refused now, and not at the next session.
            Calibration::read(path)?;
            settings.calibration = std::path::absolute(path).ok();
        }
        settings.monitor = unless_none(self.monitor.or(settings.monitor));
        settings.trigger_port = unless_none(self.trigger_port.or(settings.trigger_port));
        settings.lag_ms = self.lag.or(settings.lag_ms);
        settings.photodiode = self.photodiode.unwrap_or(settings.photodiode);

        let after = as_json(&settings);
        if after != before {
            settings.save()?;
        }
        eprintln!("Kept in {}", Settings::path()?.display());
        print(after)
    }
}

fn as_json(settings: &Settings) -> String {
    format!("{:#}", serde_json::json!(settings))
}

/// The word `none` clears a setting.
fn unless_none(name: Option<String>) -> Option<String> {
    name.filter(|name| name != "none")
}

#[derive(clap::Args)]
pub struct Bind {
    /// Whose controls: the place of their --observer in `run`
    #[arg(long, default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=MOST_SEATS as i64))]
    seat: u8,

    /// The meanings to learn; the default ones can answer any question
    #[arg(long, default_value = "button 1,button 2,button 3,button 4,left,right")]
    #[arg(value_delimiter = ',', value_parser = |name: &str| Button::try_from(name.to_owned()))]
    buttons: Vec<Button>,
}

impl Bind {
    pub fn run(self) -> Result<()> {
        let mut settings = Settings::read()?;
        let observer = usize::from(self.seat);
        let learnt = bindings::learn(settings.monitor.as_deref(), observer, &self.buttons)?;
        let listed = learnt
            .iter()
            .map(|(control, button)| format!("{control} = {button}"))
            .join("\n");

        settings.bind(observer - 1, learnt);
        settings.save()?;
        print(listed)
    }
}
