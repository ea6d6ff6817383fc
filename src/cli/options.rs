//! Options that several commands share.

use crate::base::diagnostic::Result;
use crate::base::display::Display;
use crate::record::calibration::Calibration;
use crate::rig::settings::Settings;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct CalibrationOption {
    /// The display's calibration [default: the one that this rig remembers]
    #[arg(long, value_name = "FILE")]
    pub calibration: Option<PathBuf>,
}

impl CalibrationOption {
    pub fn read(&self) -> Result<Option<Calibration>> {
        let path = match &self.calibration {
            Some(path) => Some(path.clone()),
            None => Settings::read()?.calibration,
        };
        path.as_deref().map(Calibration::read).transpose()
    }

    pub fn or_nominal(&self) -> Result<Calibration> {
        Ok(self.read()?.unwrap_or_else(|| {
            eprintln!("note: this rig has no calibration, so a nominal sRGB display of 200 cd/m2 is assumed");
            Calibration::nominal()
        }))
    }
}

#[derive(clap::Args)]
pub struct DisplayOptions {
    #[command(flatten)]
    pub calibration: CalibrationOption,
    /// The refresh rate in Hz [default: the calibration's, or 60]
    #[arg(long, value_name = "HZ", value_parser = clap::value_parser!(u16).range(20..=1000))]
    refresh: Option<u16>,
}

impl DisplayOptions {
    pub fn read(&self) -> Result<(Calibration, Display)> {
        let calibration = self.calibration.or_nominal()?;
        let display = calibration.display(
            self.refresh
                .map_or(calibration.usual_refresh_hz(), f64::from),
        );
        Ok((calibration, display))
    }
}
