//! `doctor`, `rig` and `bind`.

use super::{CalibrationOption, print};
use crate::base::diagnostic::{Error, Result};
use crate::record::calibration::Calibration;
use crate::rig::drivers::bindings;
use crate::rig::drivers::doctor::{self, Check, Verdict};
use crate::rig::settings::Settings;
use crate::trial::{Button, MOST_SEATS};
use itertools::Itertools;
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Doctor {
    #[command(flatten)]
    calibration: CalibrationOption,
    /// How long the test of keys waits for a press
    #[arg(long, value_name = "TIME", default_value = "5s", value_parser = humantime::parse_duration)]
    wait: Duration,
}

impl Doctor {
    pub fn run(self) -> Result<()> {
        let checks = doctor::examine(
            self.calibration.read()?.as_ref(),
            &Settings::read()?,
            self.wait.min(Duration::from_secs(600)),
        );
        let line = |check: &Check| {
            let remedy = if check.verdict == Verdict::Good {
                String::new()
            } else {
                format!("\n{:24}Remedy: {}", "", check.remedy)
            };
            format!(
                "{:6}{:18}{}{remedy}",
                ["ok", "check", "FAIL"][check.verdict as usize],
                check.name,
                check.finding
            )
        };
        print(checks.iter().map(line).join("\n"))?;
        match checks
            .iter()
            .filter(|check| check.verdict == Verdict::Bad)
            .map(|check| check.name.to_lowercase())
            .join(", ")
        {
            failed if failed.is_empty() => Ok(()),
            failed => Err(Error::failure(
                format!("this rig failed on: {failed}"),
                "each remedy is given above",
            )),
        }
    }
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
    #[arg(long, value_name = "ON|OFF", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    photodiode: Option<bool>,
    /// The lag in ms from a frame's time stamp to its light, for sessions to record
    #[arg(long, value_name = "MS", allow_negative_numbers = true)]
    lag: Option<f64>,
    /// The serial port for trigger bytes, or `none`
    #[arg(long, value_name = "DEVICE")]
    trigger_port: Option<String>,
}

impl Rig {
    pub fn run(self) -> Result<()> {
        let mut settings = Settings::read()?;
        let show = |settings: &Settings| format!("{:#}", serde_json::json!(settings));
        let before = show(&settings);
        if let Some(path) = &self.calibration {
            Calibration::read(path)?;
            settings.calibration = std::path::absolute(path).ok();
        }
        for (given, kept) in [
            (self.monitor, &mut settings.monitor),
            (self.trigger_port, &mut settings.trigger_port),
        ] {
            *kept = given.or(kept.take()).filter(|name| name != "none");
        }
        settings.lag_ms = self.lag.or(settings.lag_ms);
        settings.photodiode = self.photodiode.unwrap_or(settings.photodiode);
        if show(&settings) != before {
            settings.save()?;
        }
        eprintln!("Kept in {}", Settings::path()?.display());
        print(show(&settings))
    }
}

#[derive(clap::Args)]
pub struct Bind {
    /// Whose controls: the place of their --observer in `run`
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=MOST_SEATS as i64))]
    seat: u8,
    /// The meanings to learn; the default ones can answer any question
    #[arg(long, value_delimiter = ',', value_parser = |name: &str| Button::try_from(name.to_owned()), default_value = "button 1,button 2,button 3,button 4,left,right")]
    buttons: Vec<Button>,
}

impl Bind {
    pub fn run(self) -> Result<()> {
        let (mut settings, seat) = (Settings::read()?, usize::from(self.seat));
        let learnt = bindings::learn(settings.monitor.as_deref(), seat, &self.buttons)?;
        let listed = learnt
            .iter()
            .map(|(control, button)| format!("{control} = {button}"))
            .join("\n");
        // A key belongs to one seat, but each seat's gamepad has the same codes.
        settings.seats.iter_mut().for_each(|other| {
            other.retain(|control, _| control.starts_with("pad ") || !learnt.contains_key(control))
        });
        settings
            .seats
            .resize(settings.seats.len().max(seat), Default::default());
        settings.seats[seat - 1] = learnt;
        settings.save()?;
        print(listed)
    }
}
