//! Frames as image files: a stimulus, a trial's replay, and sheets.

use crate::base::diagnostic::{Error, Fault, Result};
use crate::base::files;
use crate::procedure::Registry;
use crate::protocol::{BLANK, Plan, Showing};
use crate::record::calibration::Calibration;
use crate::rig::gpu::{Gpu, Renderer};
use crate::session::{Composer, Session, View};
use crate::stimulus::Scene;
use std::path::Path;
use std::sync::Arc;

/// The codes that the calibrated display would be sent.
pub fn write(scene: &Scene, calibration: &Calibration, path: &Path) -> Result<()> {
    let size = calibration.geometry.resolution;
    files::write_png(
        path,
        size,
        &Renderer::offscreen(&Gpu::headless()?, calibration).codes(scene, size)?,
        calibration.bits,
    )
}

/// An sRGB picture for paper and ordinary screens, with the calibrated display's white as its own.
pub fn write_for_viewing(scene: &Scene, calibration: &Calibration, path: &Path) -> Result<()> {
    let mut srgb = Calibration {
        geometry: calibration.geometry,
        ..Calibration::nominal()
    };
    let gain = calibration.range()[1] / srgb.range()[1];
    srgb.luminance
        .iter_mut()
        .for_each(|luminance| *luminance *= gain);
    write(scene, &srgb, path)
}

/// One stimulus, with its factors as in the first trial that shows it.
pub fn stimulus(
    plan: &Arc<Plan>,
    name: &str,
    contrast: Option<f64>,
    seed: u64,
    frame: u32,
) -> Result<Scene> {
    let (stimuli, source) = (&plan.protocol.spec.stimuli, &plan.protocol.source);
    if !stimuli.contains_key(name) {
        return Err(Fault::unknown("stimulus", name, stimuli.keys()).into());
    }
    let (factors, frames) = plan.example(name);
    let layers = plan.layers(
        name,
        &factors,
        &Showing {
            frame,
            frames,
            seed,
            contrast,
            ..Showing::default()
        },
    );
    let admitted = layers.and_then(|layers| plan.admit(&layers, false).map(|_| layers));
    let layers =
        admitted.map_err(|fault| source.refuse([fault.at(&[&"stimuli", &name, &"~key"])]))?;
    Ok(Composer::plain(plan.clone(), seed).staged(layers, frame))
}

/// Every stimulus that can be shown by itself.
pub fn showable(plan: &Plan) -> Vec<(String, crate::protocol::Bindings)> {
    let names = plan
        .protocol
        .spec
        .stimuli
        .keys()
        .filter(|name| *name != BLANK);
    let entries = names.map(|name| (name.clone(), plan.example(name).0));
    entries
        .filter(|(name, factors)| plan.layers(name, factors, &Showing::default()).is_ok())
        .collect()
}

/// A frame of a stored trial, counted from the stimulus's onset.
pub fn replay(session: &Session, number: u32, frame: i64, registry: Registry) -> Result<Scene> {
    let record = session
        .trials
        .iter()
        .map(|(_, trial)| trial)
        .rfind(|trial| trial.number == number)
        .ok_or_else(|| {
            let last = session.trials.last().map_or(0, |(_, trial)| trial.number);
            Error::input(
                format!("{} has no trial {number}", session.folder.display()),
                format!("its trials run from 1 to {last}"),
            )
        })?;
    let plan = Arc::new(session.header.plan(registry)?);
    let trial = Arc::new(plan.build(record.setup.clone(), number)?);
    let moments = || trial.script.moments(&record.spans).take(1 << 24);
    let moment = moments()
        .find(|moment| moment.frame == frame)
        .ok_or_else(|| {
            let span = moments().next().zip(moments().last());
            let remedy = span.map_or(
                "it was broken off before it was recorded".into(),
                |(first, last)| {
                    format!(
                        "its frames run from {} to {}, and 0 is the stimulus's onset",
                        first.frame, last.frame
                    )
                },
            );
            Error::input(format!("trial {number} has no frame {frame}"), remedy)
        })?;
    plan.trial_layers(&trial, &moment, session.header.seed)?;
    Ok(Composer::new(plan, &session.header).scene(&View::Trial(trial.clone(), moment), 0))
}
