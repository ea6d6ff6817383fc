//! What each view looks like. A live frame and its replay both come from here.

use super::{Header, Hold, Page, View};
use crate::base::statistics::extremes;
use crate::protocol::{Bindings, Plan, Showing, Trial};
use crate::stimulus::{Layer, Scene, Text};
use crate::trial::{Kind, Moment, Prompt};
use itertools::Itertools;
use std::sync::Arc;

/// Sets text on a background, at sizes and heights that are shares of the screen's height.
#[derive(Clone, Copy)]
pub struct Lettering {
    pub screen: [u32; 2],
    pub paper: f64,
    pub ink: f64,
}

impl Lettering {
    pub const BODY: f64 = 0.02;
    pub const SMALL: f64 = 0.015;
    pub const LARGE: f64 = 0.035;

    pub fn new(screen: [u32; 2], paper: f64, [black, white]: [f64; 2]) -> Self {
        let dark_paper = paper - black < 0.04 * (white - black);
        Self {
            screen,
            paper,
            ink: if dark_paper {
                black + 0.3 * (white - black)
            } else {
                black
            },
        }
    }

    /// `at` is right of the centre, then above it.
    pub fn plate(&self, text: &str, size: f64, at: [f64; 2]) -> Layer {
        let [width, height] = self.screen.map(f64::from);
        let grid = Text::grid(
            text,
            size * height,
            (0.9 * width).min(1.15 * height),
            [self.ink, self.paper],
        );
        Layer::plate(grid, at.map(|share| share * height), self.screen)
    }

    fn inverted(self) -> Self {
        Self {
            paper: self.ink,
            ink: self.paper,
            ..self
        }
    }

    /// A text in the middle, and a hint at the bottom.
    pub fn page(&self, text: &str, hint: &str) -> Scene {
        let sizes = [Self::BODY, Self::SMALL, 0.01].map(|size| self.plate(text, size, [0.0, 0.02]));
        let fits = |plate: &Layer| plate.half_extent(0.0)[1] < 0.4 * f64::from(self.screen[1]);
        let body = sizes.into_iter().find_or_last(fits);
        let plates = body
            .into_iter()
            .chain([self.plate(hint, Self::SMALL, [0.0, -0.44])])
            .collect();
        Scene {
            background: self.paper,
            plates,
            ..Scene::default()
        }
    }
}

pub struct Composer {
    plan: Arc<Plan>,
    seed: u64,
    observers: Vec<String>,
    pilot: bool,
    photodiode: bool,
    pub lettering: Lettering,
}

const GO_ON: &str = "Press Space or a gamepad button to go on.";

impl Composer {
    /// For a stimulus or a preview, outside any session.
    pub fn plain(plan: Arc<Plan>, seed: u64) -> Self {
        let lettering = Lettering::new(plan.rig.screen, plan.background, plan.rig.reach);
        Self {
            plan,
            seed,
            observers: Vec::new(),
            pilot: false,
            photodiode: false,
            lettering,
        }
    }

    pub fn new(plan: Arc<Plan>, header: &Header) -> Self {
        let (observers, pilot, photodiode) =
            (header.observers.clone(), header.pilot, header.photodiode);
        Self {
            observers,
            pilot,
            photodiode,
            ..Self::plain(plan, header.seed)
        }
    }

    /// Layers on the protocol's background, in its field and under its fixation dot.
    pub fn staged(&self, mut layers: Vec<Layer>, dither: u32) -> Scene {
        layers.extend(self.plan.fixation.clone());
        Scene {
            background: self.plan.background,
            field: self.plan.field,
            layers,
            plates: Vec::new(),
            dither,
        }
    }

    /// `count` moves the dither outside trials; within one it follows the trial's own frames.
    pub fn scene(&self, view: &View, count: u32) -> Scene {
        let page = |scene: Scene| Scene {
            dither: count,
            ..scene
        };
        let mut scene = match view {
            View::Blank => self.staged(Vec::new(), count),
            View::Page(Page::Text(text)) => page(self.lettering.page(text, GO_ON)),
            View::Page(Page::Sheet) => page(self.sheet(GO_ON)),
            View::Paused(hold) => page(self.paused(hold)),
            View::Trial(trial, moment) => self.trial(trial, moment),
        };
        let [width, height] = self.plan.rig.screen.map(f64::from);
        if self.pilot {
            let corner = [width / height / 2.0 - 0.06, 0.47];
            scene
                .plates
                .push(self.lettering.plate("PILOT", Lettering::SMALL, corner));
        }
        if self.photodiode {
            let lit = matches!(view, View::Trial(trial, moment)
                if (trial.script.watched[0]..=trial.script.watched[1]).contains(&moment.phase)
                    && !trial.shown[moment.phase].is_empty());
            let side = (height / 16.0).round();
            let centre = [(side - width) / 2.0, (height - side) / 2.0];
            scene.plates.push(Layer::patch(
                self.plan.rig.reach[usize::from(lit)],
                centre,
                [side; 2],
            ));
        }
        scene
    }

    fn paused(&self, hold: &Hold) -> Scene {
        let text = match hold {
            Hold::Escape => "Paused".into(),
            Hold::Hidden => "Paused, because the window was covered or lost the keyboard.".into(),
            Hold::Unplugged => "A gamepad was unplugged. Plug it in to go on.".into(),
            Hold::Disk(cause) => format!(
                "The last trial cannot be saved: {cause}\n\nMake room on the disk. It is tried again every second."
            ),
        };
        let go_on = if matches!(hold, Hold::Disk(_)) {
            ""
        } else {
            GO_ON
        };
        self.lettering.page(
            &text,
            &format!("{go_on} Escape stops the session; it can be resumed."),
        )
    }

    fn trial(&self, trial: &Trial, moment: &Moment) -> Scene {
        let layers = self
            .plan
            .trial_layers(trial, moment, self.seed)
            .expect("the plan checked every trial at its bounds");
        let mut scene = self.staged(
            layers,
            trial
                .number
                .wrapping_mul(7919)
                .wrapping_add(moment.frame as u32),
        );
        if let Some(text) = &trial.texts[moment.phase] {
            let height = if trial.shown[moment.phase].is_empty() {
                0.0
            } else {
                -0.28
            };
            scene
                .plates
                .push(self.lettering.plate(text, Lettering::LARGE, [0.0, height]));
        }
        if let Some(prompt) = moment.prompt {
            scene.plates.extend(self.prompt(trial, prompt));
        }
        scene
    }

    fn prompt(&self, trial: &Trial, prompt: Prompt) -> Vec<Layer> {
        let (question, lettering) = (&trial.script.slots[prompt.slot].question, self.lettering);
        if question.text.is_none() && prompt.selected.iter().all(Option::is_none) {
            return Vec::new();
        }
        let mut plates = vec![lettering.plate(
            question.text.as_deref().unwrap_or(""),
            Lettering::BODY,
            [0.0, -0.35],
        )];
        if question.kind == Kind::Press {
            return plates;
        }
        let label = |(index, choice): (usize, &String)| match question
            .keys
            .get(index)
            .map(ToString::to_string)
        {
            Some(key) if !key.eq_ignore_ascii_case(choice) && choice != "10" => {
                format!("{}: {choice}", key.to_uppercase())
            }
            _ => choice.clone(),
        };
        let labels = question.choices.iter().enumerate().map(label).collect_vec();
        let [width, height] = lettering.screen.map(f64::from);
        let widest = |size| {
            labels
                .iter()
                .map(|label| lettering.plate(label, size, [0.0; 2]).half_extent(0.0)[0])
                .fold(0.0, f64::max)
        };
        let natural = 2.0 * widest(Lettering::BODY) / height + 0.04;
        let pitch = natural.min(0.95 * width / height / labels.len() as f64);
        let across = |index: usize| (index as f64 - (labels.len() - 1) as f64 / 2.0) * pitch;
        let alone = self.observers.len() < 2;
        for (index, label) in labels.iter().enumerate() {
            let chosen = alone && prompt.selected[0] == Some(index as u8);
            let style = if chosen {
                lettering.inverted()
            } else {
                lettering
            };
            plates.push(style.plate(
                label,
                Lettering::BODY * pitch / natural,
                [across(index), -0.405],
            ));
        }
        for (end, index) in question.ends.iter().flatten().zip([0, labels.len() - 1]) {
            plates.push(lettering.plate(end, Lettering::SMALL * 0.85, [across(index), -0.443]));
        }
        let chosen = self
            .observers
            .iter()
            .zip(prompt.selected)
            .filter(|_| !alone);
        let shared = chosen
            .filter_map(|(name, choice)| {
                Some(format!("{name}: {}", labels.get(usize::from(choice?))?))
            })
            .join("     ");
        let hint = if alone && prompt.selected[0].is_some() {
            "Enter or button 1 confirms"
        } else {
            &shared
        };
        plates.push(lettering.plate(hint, Lettering::SMALL * 0.85, [0.0, -0.475]));
        plates
    }

    /// The protocol's labelled sheet.
    pub fn sheet(&self, hint: &str) -> Scene {
        let entries = self.plan.protocol.spec.sheet.iter().flat_map(|sheet| {
            sheet
                .stimuli
                .iter()
                .map(|name| (name.text().to_owned(), sheet.with.clone()))
        });
        self.gallery(&entries.collect_vec(), hint)
    }

    /// Stimuli side by side under their names, at their true size if that fits.
    pub fn gallery(&self, entries: &[(String, Bindings)], hint: &str) -> Scene {
        let [width, height] = self.plan.rig.screen.map(f64::from);
        let layers = |index: usize, zoom| {
            let (name, factors) = &entries[index];
            let showing = Showing {
                frame: Showing::STRONGEST,
                seed: self.seed,
                draw: [0, index as u64],
                zoom,
                ..Showing::default()
            };
            self.plan
                .layers(name, factors, &showing)
                .unwrap_or_default()
        };
        let edges = |layers: Vec<Layer>| {
            [0, 1].map(|axis| {
                let half = |layer: &Layer| {
                    layer.half_extent(Layer::FITTED_SIGMAS)[axis].min([width, height][axis] / 2.0)
                };
                extremes(layers.iter().flat_map(|layer| {
                    [-1.0, 1.0].map(|side| layer.centre[axis] + side * half(layer))
                }))
            })
        };
        let boxes = (0..entries.len())
            .map(|index| edges(layers(index, None)))
            .collect_vec();
        let size = [0, 1].map(|axis| {
            boxes
                .iter()
                .map(|edges| edges[axis][1] - edges[axis][0])
                .fold(0.08 * height, f64::max)
        });
        let (label, rows) = (0.055 * height, |columns: usize| {
            entries.len().div_ceil(columns) as f64
        });
        let zoom_with = |columns: usize| {
            (0.92 * width / columns as f64 / size[0])
                .min((0.84 * height / rows(columns) - label) / size[1])
                .clamp(0.01, 1.0)
        };
        let columns = (1..=entries.len())
            .max_by(|&a, &b| zoom_with(a).total_cmp(&zoom_with(b)))
            .unwrap_or(1);
        let zoom = zoom_with(columns);
        let pitch = [
            (1.5 * zoom * size[0]).min(0.98 * width / columns as f64),
            zoom * size[1] + label,
        ];
        let note = if zoom < 1.0 {
            format!("Shown at {:.0}% of their size. ", 100.0 * zoom)
        } else {
            String::new()
        };
        let mut scene = self.lettering.page("", &format!("{note}{hint}"));
        for (index, edges) in boxes.iter().enumerate() {
            let x = ((index % columns) as f64 - (columns - 1) as f64 / 2.0) * pitch[0];
            let y = ((rows(columns) - 1.0) / 2.0 - (index / columns) as f64) * pitch[1]
                + 0.03 * height
                + label / 2.0;
            let shift =
                [0, 1].map(|axis| [x, y][axis] - zoom * (edges[axis][0] + edges[axis][1]) / 2.0);
            scene.layers.extend(
                layers(index, Some((zoom, shift)))
                    .into_iter()
                    .map(|mut layer| {
                        if layer.half_extent(0.0)[0].is_infinite() {
                            layer.aperture =
                                crate::stimulus::Aperture::Rectangle(size.map(|side| zoom * side));
                        }
                        layer
                    }),
            );
            let under = [
                x / height,
                (y - zoom * size[1] / 2.0 - 0.42 * label) / height,
            ];
            scene.plates.push(
                self.lettering
                    .plate(&entries[index].0, Lettering::BODY, under),
            );
        }
        scene
    }
}
