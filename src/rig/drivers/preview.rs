//! A window that steps through a protocol's stimuli and trials, and follows its file.

use super::pictures;
use crate::base::diagnostic::Result;
use crate::procedure::Registry;
use crate::protocol::Experiment;
use crate::protocol::{Plan, Rig, Trial};
use crate::record::calibration::Calibration;
use crate::rig::devices::window::Desktop;
use crate::session::{Composer, Lettering, View};
use crate::stimulus::Scene;
use crate::trial::{Button, Span};
use itertools::Itertools;
use std::path::Path;
use std::sync::Arc;

const MOST_TRIALS: usize = 200;

struct Slides {
    plan: Arc<Plan>,
    stimuli: Vec<(String, Option<u32>)>,
    trials: Vec<Arc<Trial>>,
}

impl Slides {
    fn read(path: &Path, registry: Registry, rig: Rig) -> Result<Self> {
        let plan = Arc::new(Plan::new(
            &Experiment::read(path, registry)?.only_protocol()?,
            rig,
            0,
        )?);
        let stimuli = pictures::showable(&plan)
            .into_iter()
            .map(|(name, _)| (name.clone(), plan.example(&name).1))
            .collect();
        let trials = plan.every_trial().take(MOST_TRIALS).map(Arc::new).collect();
        Ok(Self {
            plan,
            stimuli,
            trials,
        })
    }

    /// A slide's scene and caption. Each plays in a loop, and a question stays up for a second.
    fn scene(&self, slide: i64, frame: u32) -> Result<(Scene, String)> {
        let count = (self.stimuli.len() + self.trials.len()).max(1);
        let index = slide.rem_euclid(count as i64) as usize;
        let place = format!("{} of {count}", index + 1);
        let Some(trial) = index
            .checked_sub(self.stimuli.len())
            .and_then(|index| self.trials.get(index))
        else {
            let (name, frames) = self
                .stimuli
                .get(index)
                .map_or(("blank", None), |(name, frames)| (name, *frames));
            let frame = frames.map_or(frame, |frames| frame % frames.max(1));
            return Ok((
                pictures::stimulus(&self.plan, name, None, 0, frame)?,
                format!("{place}: stimulus {name}"),
            ));
        };
        let span = |(phase, own): (usize, &crate::trial::Phase)| {
            let (opening, second) = (
                trial.script.opening(phase),
                self.plan.rig.scale.refresh_hz as u32,
            );
            let frames = own
                .frames
                .filter(|_| opening.prompt.is_none())
                .unwrap_or(second)
                .min(3 * second);
            Span {
                phase,
                frames,
                level: opening.level.map(|level| [level, 0.0]),
                prompt: opening.prompt,
            }
        };
        let spans = trial
            .script
            .phases
            .iter()
            .enumerate()
            .map(span)
            .collect_vec();
        let length = spans.iter().map(|span| span.frames).sum::<u32>().max(1);
        let moment = trial.script.moments(&spans).nth((frame % length) as usize);
        let view = moment.map_or(View::Blank, |moment| View::Trial(trial.clone(), moment));
        let factors = trial
            .setup
            .factors
            .iter()
            .map(|(name, value)| format!(", {name} {value}"))
            .join("");
        Ok((
            Composer::plain(self.plan.clone(), 0).scene(&view, frame),
            format!("{place}: trial {}{factors}", trial.setup.template),
        ))
    }
}

pub fn show(
    path: &Path,
    registry: Registry,
    calibration: &Calibration,
    monitor: Option<&str>,
) -> Result<()> {
    let saved = || {
        std::fs::metadata(path)
            .and_then(|file| file.modified())
            .ok()
    };
    Experiment::read(path, registry)?.only_protocol()?;
    Desktop::connect()?.open(monitor, calibration, |stage| {
        let [black, white] = calibration.range();
        let plain = Lettering::new(stage.screen, black + 0.25 * (white - black), [black, white]);
        let hertz = stage.measure(&plain.page("", ""), 24)?.hertz;
        let rig = Rig {
            screen: stage.screen,
            ..Rig::new(calibration, hertz)
        };
        let (mut read_at, mut slides, mut slide, mut frame) =
            (saved(), Slides::read(path, registry, rig), 0, 0);
        loop {
            if frame % 10 == 0 && saved() != read_at {
                (read_at, slides) = (saved(), Slides::read(path, registry, rig));
            }
            let scene = match slides
                .as_ref()
                .map_err(Clone::clone)
                .and_then(|slides| slides.scene(slide, frame))
            {
                Ok((mut scene, caption)) => {
                    let lettering = Lettering::new(stage.screen, scene.background, [black, white]);
                    scene.plates.push(lettering.plate(
                        &format!("{caption}\nLeft and Right step. Escape ends."),
                        Lettering::SMALL,
                        [0.0, 0.45],
                    ));
                    scene
                }
                Err(error) => {
                    let text = error.to_string();
                    let gist = text.lines().map(str::trim).filter(|line| {
                        ["error", "-->", "= help", "help"]
                            .iter()
                            .any(|start| line.starts_with(start))
                    });
                    plain.page(
                        &gist.take(12).join("\n"),
                        "Mend the file and save it. Escape ends.",
                    )
                }
            };
            let Some(presses) = stage.idle(&scene) else {
                return Ok(());
            };
            frame += 1;
            for button in presses.iter().filter_map(|press| press.usual) {
                (slide, frame) = (slide + if button == Button::Left { -1 } else { 1 }, 0);
            }
        }
    })
}
