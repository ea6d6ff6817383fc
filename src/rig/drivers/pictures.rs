//! Frames as image files: a stimulus, a trial's replay, and sheets.

use crate::base::diagnostic::{Error, Fault, Result};
use crate::base::files;
use crate::procedure::Registry;
use crate::protocol::check::luminance::check_alone;
use crate::protocol::document::Protocol;
use crate::protocol::plan::{Example, Plan};
use crate::protocol::stored;
use crate::protocol::trial::Trial;
use crate::record::calibration::Calibration;
use crate::record::session::Session;
use crate::record::trial::TrialRecord;
use crate::rig::gpu::{Gpu, Renderer};
use crate::session::composer::{Composer, staged};
use crate::session::view::View;
use crate::stimulus::course::Age;
use crate::stimulus::pattern::{Frame, Sample};
use crate::stimulus::scene::Scene;
use std::path::Path;
use std::sync::Arc;

/// Three days at 60 Hz. Only a damaged record has more frames in one trial.
const MOST_FRAMES: usize = 1 << 24;

/// The codes that the calibrated display would be sent.
pub fn write(scene: &Scene, calibration: &Calibration, path: &Path) -> Result<()> {
    let size = calibration.geometry.resolution;
    let codes = Renderer::offscreen(&Gpu::headless()?, calibration).codes(scene, size)?;
    files::write_png(path, size, &codes, calibration.bits)
}

/// An sRGB picture for paper and ordinary screens, with the calibrated display's white as its own.
pub fn write_for_viewing(scene: &Scene, calibration: &Calibration, path: &Path) -> Result<()> {
    let mut srgb = Calibration {
        geometry: calibration.geometry,
        ..Calibration::nominal()
    };
    let gain = calibration.range()[1] / srgb.range()[1];
    for luminance in &mut srgb.luminance {
        *luminance *= gain;
    }
    write(scene, &srgb, path)
}

/// A stimulus, with its factors as in the first trial that shows it, and at another contrast if one is given.
pub fn example(
    protocol: &Protocol,
    plan: &Plan,
    name: &str,
    contrast: Option<f64>,
) -> Result<Example> {
    let Some(mut example) = plan.examples.get(name).cloned() else {
        if !plan.design.stimuli.contains_key(name) {
            return Err(Fault::unknown("stimulus", name, plan.design.stimuli.keys()).into());
        }
        return Err(Error::input(
            format!("`{name}` cannot be shown by itself, and no trial shows it"),
            "render a stimulus that is like it, or show it in a trial",
        ));
    };

    if let Some(contrast) = contrast {
        example.stimulus = example
            .stimulus
            .at_contrast(contrast, plan.setting.background);
        check_alone(&example.form(), plan).map_err(|fault| protocol.source.refuse(&[fault]))?;
    }
    Ok(example)
}

/// One frame of a stimulus by itself.
pub fn alone(plan: &Plan, example: &Example, seed: u64, frame: u32) -> Scene {
    let own = Frame {
        age: Age::within(frame, example.frames),
        sample: Sample {
            seed,
            ..Sample::default()
        },
        ..Frame::still(&plan.display, &example.variables)
    };
    staged(plan, example.stimulus.layers(&own).collect(), frame)
}

fn record_of(session: &Session, number: u32) -> Result<&TrialRecord> {
    let mut trials = session.trials.iter().map(|(_, trial)| trial);
    let last = trials.clone().next_back().map_or(0, |trial| trial.number);
    trials.rfind(|trial| trial.number == number).ok_or_else(|| {
        Error::input(
            format!("{} has no trial {number}", session.folder.display()),
            format!("its trials run from 1 to {last}"),
        )
    })
}

fn no_such_frame(trial: &Trial, record: &TrialRecord, frame: i64) -> Error {
    let frames = || {
        trial
            .moments(&record.spans)
            .take(MOST_FRAMES)
            .map(|moment| moment.frame)
    };
    let remedy = match frames().min().zip(frames().max()) {
        Some((first, last)) => {
            format!("its frames run from {first} to {last}, and 0 is the stimulus's onset")
        }
        None => "it was broken off before it was recorded".into(),
    };
    Error::input(
        format!("trial {} has no frame {frame}", record.number),
        remedy,
    )
}

/// A frame of a stored trial, counted from the stimulus's onset.
pub fn replay(session: &Session, number: u32, frame: i64, registry: Registry) -> Result<Scene> {
    let record = record_of(session, number)?;
    let plan = stored::plan(&session.header, registry)?;
    let trial = stored::trial(&plan, record).map(Arc::new).ok_or_else(|| {
        Error::input(
            format!(
                "{}: trial {number} is not one that its protocol can give",
                session.folder.display()
            ),
            "restore the file from a backup",
        )
    })?;

    let found = trial
        .moments(&record.spans)
        .take(MOST_FRAMES)
        .find(|moment| moment.frame == frame);
    let moment = found.ok_or_else(|| no_such_frame(&trial, record, frame))?;
    Ok(Composer::new(&plan, &session.header).scene(&View::Trial(trial, moment), 0))
}
