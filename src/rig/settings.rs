//! What a rig remembers: its calibration, its monitor, its bindings and its extras.

use crate::base::diagnostic::{Error, Result, decode};
use crate::base::files;
use crate::task::button::Button;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The name of each of a gamepad's controls starts with this, and no key's does.
pub const PAD_PREFIX: &str = "pad ";

/// The meaning of each key or gamepad control that one seat has learnt.
pub type Bindings = BTreeMap<String, Button>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Settings {
    pub calibration: Option<PathBuf>,
    pub monitor: Option<String>,
    pub photodiode: bool,
    /// From a frame's time stamp to its light, as measured with a photodiode.
    pub lag_ms: Option<f64>,
    pub trigger_port: Option<String>,
    pub seats: Vec<Bindings>,
}

impl Settings {
    pub fn path() -> Result<PathBuf> {
        if let Some(path) = std::env::var_os("FECHNER_RIG") {
            return Ok(path.into());
        }
        match directories::ProjectDirs::from("", "", "fechner") {
            Some(folders) => Ok(folders.config_dir().join("rig.json")),
            None => Err(Error::failure(
                "there is no home folder for the rig's settings",
                "set FECHNER_RIG to a file for them",
            )),
        }
    }

    pub fn read() -> Result<Self> {
        let path = match Self::path() {
            Ok(path) if path.exists() => path,
            _ => return Ok(Self::default()),
        };

        let name = path.display().to_string();
        let text = decode(&name, &files::read(&path)?)?;
        serde_json::from_str(&text).map_err(|error| {
            Error::input(
                format!("{name}: {error}"),
                "mend it, or delete it and set the rig up again",
            )
        })
    }

    /// Makes a calibration this rig's own. The work that led here is done, so a failure is only
    /// told.
    pub fn remember(&mut self, calibration: &Path) {
        self.calibration = std::path::absolute(calibration).ok();
        match self.save() {
            Ok(()) => eprintln!(
                "This rig now uses {} unless --calibration says otherwise.",
                calibration.display()
            ),
            Err(error) => eprintln!(
                "warning: the calibration is not remembered: {}",
                error.fault().cause
            ),
        }
    }

    pub fn save(&self) -> Result<()> {
        let path = Self::path()?;
        let json =
            serde_json::to_vec_pretty(self).map_err(|error| Error::unwritable(&path, error))?;
        files::replace(&path, &json)
    }

    /// Replaces the bindings of a seat, counted from 0.
    pub fn bind(&mut self, seat: usize, learnt: Bindings) {
        // A key belongs to one seat, but each seat's gamepad has the same codes.
        for other in &mut self.seats {
            other.retain(|control, _| !(is_key(control) && learnt.contains_key(control)));
        }

        if self.seats.len() <= seat {
            self.seats.resize(seat + 1, Bindings::new());
        }
        self.seats[seat] = learnt;
    }

    /// The first seat always has keys: those that nobody has learnt.
    pub fn has_keys(&self, seat: usize) -> bool {
        let includes_a_key = |learnt: &Bindings| learnt.keys().any(|control| is_key(control));
        seat == 0 || self.seats.get(seat).is_some_and(includes_a_key)
    }
}

fn is_key(control: &str) -> bool {
    !control.starts_with(PAD_PREFIX)
}
