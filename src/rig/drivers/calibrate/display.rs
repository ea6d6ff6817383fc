//! The display that is to be calibrated: what the operator says of it, and what is found.

use crate::base::diagnostic::{Error, Result};
use crate::base::light::Light;
use crate::record::calibration::{Geometry, Identity};
use crate::rig::devices::stage::Stage;
use crate::stimulus::scene::Scene;
use crate::stimulus::text::lettering::Lettering;

/// The level that gives about half of white on most displays.
const MID_GREY: f64 = 186.0 / 255.0;
pub const TIMED_FRAMES: usize = 48;

pub struct Display<'a> {
    pub monitor: Option<&'a str>,
    pub width_cm: f64,
    pub distance_cm: f64,
    pub resolution: Option<[u32; 2]>,
    pub bits: u32,
}

pub struct Found {
    /// For pages in uncorrected levels.
    pub lettering: Lettering<'static>,
    pub geometry: Geometry,
    pub identity: Identity,
}

impl Display<'_> {
    /// Learns what display the stage is on. The stage must show uncorrected levels.
    pub(super) fn identify(&self, stage: &mut Stage) -> Result<Found> {
        let lettering = Lettering::new(stage.screen, MID_GREY, [0.0, 1.0]);
        let grey = Scene {
            background: Light::grey(MID_GREY),
            ..Scene::default()
        };
        let refresh = stage.measure(&grey, TIMED_FRAMES)?;
        self.refuse_mismatch(stage)?;

        Ok(Found {
            lettering,
            geometry: Geometry {
                width_cm: self.width_cm,
                distance_cm: self.distance_cm,
                resolution: stage.screen,
            },
            identity: stage.identity(&refresh),
        })
    }

    /// Refuses a screen that may not be the one that the operator means.
    fn refuse_mismatch(&self, stage: &Stage) -> Result<()> {
        if self.resolution.is_some_and(|asked| asked != stage.screen) {
            let [width, height] = stage.screen;
            return Err(Error::input(
                format!("the screen is {width} x {height}, not the --resolution given"),
                "leave that option out, or change the mode",
            ));
        }
        if self.monitor.is_none() && stage.monitors().len() > 1 {
            return Err(Error::input(
                "there are several monitors",
                format!("choose one with --monitor: {}", stage.monitors().join(", ")),
            ));
        }
        Ok(())
    }
}
