//! The parameters that `--set` plants in a model observer.

use super::source::Source;
use super::spec::simulation::Simulation;
use crate::base::diagnostic::{Error, Fault, Place, Result};
use crate::base::display::Display;
use crate::base::units::Dimension;
use crate::record::header::Parameters;
use serde_json::Value;

/// Each setting is `name=value`.
pub fn from_settings(settings: &[String], display: &Display) -> Result<Parameters> {
    let mut json = Parameters::new();
    for setting in settings {
        let Some((name, text)) = setting.split_once('=') else {
            return Err(Error::input(
                format!("--set {setting} has no value"),
                "write it as name=value",
            ));
        };
        let as_list = || serde_json::from_str(&format!("[{text}]"));
        let value = serde_json::from_str(text)
            .or_else(|_| as_list())
            .unwrap_or_else(|_| text.into());
        json.insert(name.trim().into(), value);
    }

    let source = Source::parse("--set", format!("{:#}", Value::from(json)).as_bytes())?;
    let simulation: Simulation = source.read_faultless()?;
    check(&simulation, display, &Place::default()).map_err(|fault| source.refuse(&[fault]))?;
    Ok(simulation.parameters())
}

/// What the schema cannot say.
pub fn check(
    simulation: &Simulation,
    display: &Display,
    place: &Place,
) -> std::result::Result<(), Fault> {
    if let Some(reaction) = &simulation.reaction {
        let place = place.at("reaction");
        let delay = Dimension::Duration
            .parse(reaction.0.text())
            .map_err(|fault| fault.at(&place))?;
        if !(0.0..=60.0).contains(&(display.frames(delay) / display.refresh_hz)) {
            return Err(place.fault("no observer reacts like that", "choose 0 ms to 60 s"));
        }
    }
    if let Some(peak) = &simulation.peak {
        let place = place.at("peak");
        let frequency = Dimension::SpatialFrequency
            .parse(peak.0.text())
            .map_err(|fault| fault.at(&place))?;
        if frequency.value <= 0.0 {
            return Err(place.fault(
                "sensitivity cannot peak at 0 or below",
                "make it larger than 0",
            ));
        }
    }
    Ok(())
}
