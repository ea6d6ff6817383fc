//! What a rig remembers: its calibration, its monitor, its bindings and its extras.

use crate::base::diagnostic::{Error, Result, decode};
use crate::base::files;
use crate::trial::Button;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Settings {
    pub calibration: Option<PathBuf>,
    pub monitor: Option<String>,
    pub photodiode: bool,
    /// From a frame's time stamp to its light, as measured with a photodiode.
    pub lag_ms: Option<f64>,
    pub trigger_port: Option<String>,
    /// By seat: the meaning of each learnt key or gamepad control.
    pub seats: Vec<BTreeMap<String, Button>>,
}

impl Settings {
    pub fn path() -> Result<PathBuf> {
        let usual = || {
            Some(
                directories::ProjectDirs::from("", "", "fechner")?
                    .config_dir()
                    .join("rig.json"),
            )
        };
        std::env::var_os("FECHNER_RIG")
            .map(PathBuf::from)
            .or_else(usual)
            .ok_or_else(|| {
                Error::failure(
                    "there is no home folder for the rig's settings",
                    "set FECHNER_RIG to a file for them",
                )
            })
    }

    pub fn read() -> Result<Self> {
        let Some(path) = Self::path().ok().filter(|path| path.exists()) else {
            return Ok(Self::default());
        };
        let name = path.display().to_string();
        serde_json::from_str(&decode(&name, &files::read(&path)?)?).map_err(|error| {
            Error::input(
                format!("{name}: {error}"),
                "mend it, or delete it and set the rig up again",
            )
        })
    }

    /// Makes a calibration this rig's own. The work that led here is done, so a failure is only told.
    pub fn remember(&mut self, calibration: &std::path::Path) {
        self.calibration = std::path::absolute(calibration).ok();
        match self.save() {
            Ok(()) => eprintln!(
                "This rig now uses {} unless --calibration says otherwise.",
                calibration.display()
            ),
            Err(error) => eprintln!(
                "warning: the calibration is not remembered: {}",
                error.into_fault().cause
            ),
        }
    }

    pub fn save(&self) -> Result<()> {
        let path = Self::path()?;
        files::replace(
            &path,
            &serde_json::to_vec_pretty(self).map_err(|error| Error::unwritable(&path, error))?,
        )
    }
}
