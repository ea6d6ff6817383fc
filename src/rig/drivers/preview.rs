//! A window that steps through a protocol's stimuli and trials, and follows its file.

use super::pictures;
use crate::base::diagnostic::{Error, Result};
use crate::base::display::Display;
use crate::procedure::Registry;
use crate::protocol::check::checked;
use crate::protocol::experiment::Experiment;
use crate::protocol::plan::{Example, Plan};
use crate::protocol::trial::Trial;
use crate::record::calibration::Calibration;
use crate::rig::devices::{stage::Stage, window::Desktop};
use crate::session::composer::Composer;
use crate::session::view::View;
use crate::stimulus::scene::Scene;
use crate::stimulus::text::lettering::Lettering;
use crate::task::button::Button;
use itertools::Itertools;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

const MOST_TRIALS: usize = 200;
const MOST_FAULTS: usize = 4;
const TIMED_FRAMES: usize = 24;
/// The file is looked at once in so many frames.
const FRAMES_BETWEEN_LOOKS: u32 = 10;

enum Slide<'a> {
    Stimulus(&'a Example),
    Trial(Arc<Trial>),
}

impl Slide<'_> {
    fn caption(&self) -> String {
        match self {
            Self::Stimulus(example) => format!("stimulus {}", example.stimulus.name),
            Self::Trial(trial) => {
                let factors = trial
                    .setup
                    .factors
                    .iter()
                    .map(|(name, value)| format!(", {name} {value}"));
                format!("trial {}{}", trial.setup.template, factors.format(""))
            }
        }
    }
}

/// A trial plays in a loop. A question stays up for a second, and no phase for over three.
fn looping(trial: &Arc<Trial>, frame: u32, second: u32) -> View {
    let mut spans = Vec::new();
    for (index, phase) in trial.script.phases.iter().enumerate() {
        let frames = if phase.asks {
            second
        } else {
            trial.frames[index].unwrap_or(second)
        };
        spans.push(trial.untouched(index, frames.min(3 * second)));
    }

    let length = spans.iter().map(|span| span.frames).sum::<u32>().max(1);
    let moment = trial.moments(&spans).nth((frame % length) as usize);
    moment.map_or(View::Blank, |moment| View::Trial(trial.clone(), moment))
}

struct Deck<'a> {
    plan: &'a Plan,
    composer: Composer<'a>,
    slides: Vec<Slide<'a>>,
}

impl<'a> Deck<'a> {
    fn new(plan: &'a Plan) -> Self {
        let mut slides = plan.showable().map(Slide::Stimulus).collect_vec();
        slides.extend(
            plan.cases()
                .take(MOST_TRIALS)
                .map(|case| Slide::Trial(Trial::specimen(plan, &case).into())),
        );
        Self {
            plan,
            composer: Composer::plain(plan, 0),
            slides,
        }
    }

    fn scene(&mut self, position: i64, frame: u32) -> Scene {
        let plan = self.plan;
        let Some(index) = position.checked_rem_euclid(self.slides.len() as i64) else {
            return plan
                .lettering()
                .page("This protocol has nothing to show yet.", "Escape ends.");
        };

        let slide = &self.slides[index as usize];
        let mut scene = match slide {
            Slide::Stimulus(example) => pictures::alone(
                plan,
                example,
                0,
                example.frames.map_or(frame, |frames| frame % frames.max(1)),
            ),
            Slide::Trial(trial) => self.composer.scene(
                &looping(trial, frame, plan.display.refresh_hz as u32),
                frame,
            ),
        };
        let caption = format!(
            "{} of {}: {}\nLeft and Right step. Escape ends.",
            index + 1,
            self.slides.len(),
            slide.caption()
        );
        scene.plates.extend(
            plan.lettering()
                .plate(&caption, Lettering::SMALL, [0.0, 0.45]),
        );
        scene
    }
}

fn refusal(error: &Error, lettering: &Lettering) -> Scene {
    let faults = error.faults().iter().take(MOST_FAULTS);
    let text = faults
        .map(|fault| format!("error: {}\nhelp: {}", fault.cause, fault.remedy))
        .join("\n\n");
    lettering.page(&text, "Mend the file and save it. Escape ends.")
}

#[derive(PartialEq)]
enum Parting {
    Saved,
    Escaped,
}

struct Viewer<'a> {
    stage: &'a mut Stage,
    path: &'a Path,
    position: i64,
}

impl Viewer<'_> {
    fn saved_at(&self) -> Option<SystemTime> {
        std::fs::metadata(self.path)
            .and_then(|file| file.modified())
            .ok()
    }

    /// Shows the scenes of a position and a frame, until the file is newer than `read_at`.
    fn watch(
        &mut self,
        read_at: Option<SystemTime>,
        mut scene: impl FnMut(i64, u32) -> Scene,
    ) -> Parting {
        let mut frame = 0;
        while frame % FRAMES_BETWEEN_LOOKS != 0 || self.saved_at() == read_at {
            let Some(presses) = self.stage.idle(&scene(self.position, frame)) else {
                return Parting::Escaped;
            };
            frame += 1;
            for button in presses.iter().filter_map(|press| press.usual) {
                self.position += if button == Button::Left { -1 } else { 1 };
                frame = 0;
            }
        }
        Parting::Saved
    }

    fn show_file(&mut self, registry: Registry, display: &Display, plain: &Lettering) -> Parting {
        let read_at = self.saved_at();
        let protocol = Experiment::read(self.path, registry).and_then(Experiment::only_protocol);
        match protocol.and_then(|protocol| checked(&protocol, display, 0).accept()) {
            Ok(plan) => {
                let mut deck = Deck::new(&plan);
                self.watch(read_at, |position, frame| deck.scene(position, frame))
            }
            Err(error) => {
                let page = refusal(&error, plain);
                self.watch(read_at, |_, _| page.clone())
            }
        }
    }
}

pub fn show(
    path: &Path,
    registry: Registry,
    calibration: &Calibration,
    monitor: Option<&str>,
) -> Result<()> {
    Experiment::read(path, registry)?.only_protocol()?;
    Desktop::connect()?.open(monitor, calibration, |stage| {
        let [black, white] = calibration.range();
        let plain = Lettering::new(stage.screen, black + 0.25 * (white - black), [black, white]);
        let hertz = stage.measure(&plain.page("", ""), TIMED_FRAMES)?.hertz;
        let display = Display {
            screen: stage.screen.into(),
            ..calibration.display(hertz)
        };

        let mut viewer = Viewer {
            stage,
            path,
            position: 0,
        };
        while viewer.show_file(registry, &display, &plain) == Parting::Saved {}
        Ok(())
    })
}
