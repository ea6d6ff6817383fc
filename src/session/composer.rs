//! What each view looks like. A live frame and its replay both come from here.

use super::gallery::gallery;
use super::view::{Hold, Page, View};
use crate::base::display::Display;
use crate::base::geometry::Area;
use crate::protocol::plan::Plan;
use crate::protocol::timeline::Moment;
use crate::protocol::trial::Trial;
use crate::record::header::Header;
use crate::stimulus::scene::{Layer, Scene};
use crate::stimulus::text::lettering::Lettering;
use crate::task::panel::Panel;
use glam::DVec2;
use std::sync::Arc;

const GO_ON: &str = "Press Space or a gamepad button to go on.";

/// A trial's words, which are set once for all of its frames.
struct Dressed {
    trial: Arc<Trial>,
    /// By phase.
    texts: Vec<Option<Layer>>,
    /// By slot.
    panels: Vec<Panel>,
}

pub struct Composer<'a> {
    plan: &'a Plan,
    seed: u64,
    observers: Vec<String>,
    pilot_mark: Option<Layer>,
    has_photodiode: bool,
    dressed: Option<Dressed>,
}

/// The photodiode's patch, in the top left corner.
pub fn photodiode_patch(display: &Display) -> Area {
    let screen = display.screen.as_dvec2();
    let half = DVec2::splat((screen.y / 16.0).round() / 2.0);
    Area::around((screen / 2.0 - half) * DVec2::new(-1.0, 1.0), half)
}

/// Layers on the protocol's background, in its field and under its fixation dot.
pub fn staged(plan: &Plan, mut layers: Vec<Layer>, dither: u32) -> Scene {
    let setting = &plan.setting;
    layers.extend(setting.fixation.clone());
    Scene {
        background: setting.background,
        field: setting.field,
        layers,
        dither,
        ..Scene::default()
    }
}

impl<'a> Composer<'a> {
    /// For a preview, outside any session.
    pub fn plain(plan: &'a Plan, seed: u64) -> Self {
        Self {
            plan,
            seed,
            observers: Vec::new(),
            pilot_mark: None,
            has_photodiode: false,
            dressed: None,
        }
    }

    pub fn new(plan: &'a Plan, header: &Header) -> Self {
        let mut composer = Self::plain(plan, header.seed);
        composer.observers = header.observers.clone();
        composer.has_photodiode = header.photodiode;
        if header.pilot {
            let screen = plan.display.screen.as_dvec2();
            let corner = [screen.x / screen.y / 2.0 - 0.06, 0.47];
            composer.pilot_mark = plan.lettering().plate("PILOT", Lettering::SMALL, corner);
        }
        composer
    }

    /// `count` moves the dither outside trials; within one it follows the trial's own frames.
    pub fn scene(&mut self, view: &View, count: u32) -> Scene {
        let page = |scene: Scene| Scene {
            dither: count,
            ..scene
        };
        let mut scene = match view {
            View::Blank => staged(self.plan, Vec::new(), count),
            View::Page(Page::Text(text)) => page(self.plan.lettering().page(text, GO_ON)),
            View::Page(Page::Sheet) => page(gallery(self.plan, &self.plan.sheet, self.seed, GO_ON)),
            View::Paused(hold) => page(self.paused(hold)),
            View::Trial(trial, moment) => self.trial(trial, moment),
        };

        scene.plates.extend(self.pilot_mark.clone());
        if self.has_photodiode {
            scene.plates.push(self.patch(view));
        }
        scene
    }

    /// It is white while a stimulus is up, from the onset to the last question.
    fn patch(&self, view: &View) -> Layer {
        let is_lit = matches!(view, View::Trial(trial, moment)
            if (trial.roles.onset..=trial.roles.last_watched).contains(&moment.phase)
                && !trial.script.phases[moment.phase].shown.is_empty());
        let display = &self.plan.display;
        let area = photodiode_patch(display);
        Layer::patch(
            if is_lit {
                display.reach.high
            } else {
                display.reach.low
            },
            area.centre(),
            area.size(),
        )
    }

    fn paused(&self, hold: &Hold) -> Scene {
        let text = match hold {
            Hold::Escape => "Paused".into(),
            Hold::Hidden => "Paused, because the window was covered or lost the keyboard.".into(),
            Hold::Unplugged => "A gamepad was unplugged. Plug it in to go on.".into(),
            Hold::Disk(cause) => {
                format!(
                    "The last trial cannot be saved: {cause}\n\nMake room on the disk. It is tried again every second."
                )
            }
        };
        let go_on = if matches!(hold, Hold::Disk(_)) {
            ""
        } else {
            GO_ON
        };
        self.plan.lettering().page(
            &text,
            &format!("{go_on} Escape stops the session; it can be resumed."),
        )
    }

    fn dress(&self, trial: &Arc<Trial>) -> Dressed {
        let lettering = self.plan.lettering();
        let mut texts = Vec::new();
        for (phase, &height) in trial.script.phases.iter().zip(&trial.text_heights) {
            let text = phase
                .text
                .as_ref()
                .map(|text| text.filled(&trial.variables));
            let block =
                text.map(|text| lettering.block(&text, Lettering::LARGE, lettering.measure()));
            texts.push(block.and_then(|block| block.at(DVec2::Y * height)));
        }

        let words = trial
            .script
            .slots
            .iter()
            .map(|slot| slot.words(|text| text.filled(&trial.variables)));
        Dressed {
            trial: trial.clone(),
            texts,
            panels: words
                .map(|words| Panel::new(words, &lettering, &self.plan.conventions))
                .collect(),
        }
    }

    fn trial(&mut self, trial: &Arc<Trial>, moment: &Moment) -> Scene {
        let known = self
            .dressed
            .take()
            .filter(|dressed| Arc::ptr_eq(&dressed.trial, trial));
        let dressed = known.unwrap_or_else(|| self.dress(trial));

        let layers = trial.layers(moment, &self.plan.display, self.seed);
        let dither = trial
            .number
            .wrapping_mul(7919)
            .wrapping_add(moment.frame as u32);
        let mut scene = staged(self.plan, layers, dither);
        scene.plates.extend(dressed.texts[moment.phase].clone());
        if let Some(prompt) = &moment.prompt {
            let lift = trial.panels[prompt.slot].lift;
            scene.plates.extend(dressed.panels[prompt.slot].plates(
                prompt,
                &self.observers,
                lift,
                &self.plan.lettering(),
            ));
        }

        self.dressed = Some(dressed);
        scene
    }

    /// Scenes that between them need all that a trial does: each phase, each question, and a moving
    /// level at several places in its range.
    pub fn rehearsal(&mut self, trial: &Arc<Trial>) -> Vec<Scene> {
        let mut spans: Vec<_> = (0..trial.frames.len())
            .map(|phase| trial.untouched(phase, 1))
            .collect();
        for (index, slot) in trial.script.slots.iter().enumerate() {
            let mut span = trial.untouched(slot.phase, 1);
            if let Some(prompt) = span.prompt.as_mut().filter(|prompt| prompt.slot != index) {
                prompt.slot = index;
                spans.push(span);
            }
            spans.extend(trial.across_levels(slot.phase));
        }

        let moments = spans
            .iter()
            .flat_map(|span| trial.moments(std::slice::from_ref(span)));
        moments
            .map(|moment| self.scene(&View::Trial(trial.clone(), moment), 0))
            .collect()
    }
}
