//! A question on the screen: its text, its choices, the meanings of its ends, and a hint.
//!
//! A panel is laid out at the bottom of the screen. Where a stimulus lies there, the whole of it is lifted.

use crate::base::diagnostic::Fault;
use crate::base::geometry::Area;
use crate::record::conventions::Conventions;
use crate::record::trial::Prompt;
use crate::stimulus::scene::Layer;
use crate::stimulus::text::lettering::{Block, Lettering};
use glam::DVec2;
use itertools::Itertools;

const CONFIRM: &str = "Enter or button 1 confirms";

/// Heights above the screen's centre, as shares of its height.
const TEXT_ROW: f64 = -0.35;
const CHOICE_ROW: f64 = -0.405;
const ENDS_ROW: f64 = -0.443;
const HINT_ROW: f64 = -0.475;
const NOTE_SIZE: f64 = 0.85 * Lettering::SMALL;

/// What a question says.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Words {
    /// With none, nothing is drawn until a choice is selected.
    pub text: Option<String>,
    pub labels: Vec<String>,
    pub ends: Vec<String>,
}

#[derive(Clone)]
struct Placed {
    block: Block,
    centre: DVec2,
}

impl Placed {
    fn area(&self) -> Area {
        Area::around(self.centre, self.block.size / 2.0 + 1.0)
    }
}

pub struct Panel {
    words: Words,
    /// The text and the ends.
    fixed: Vec<Placed>,
    choices: Vec<Placed>,
    /// The room for a hint, or for what each observer has selected.
    hint: Option<Area>,
}

/// The choices in as few rows as keep them legible, and the distance between their centres.
fn set_choices(labels: &[String], lettering: &Lettering) -> (Vec<Placed>, f64) {
    let height = lettering.height();
    let room = 0.95 * f64::from(lettering.screen.x);
    let block = |label: &String, size: f64| lettering.block(label, size, room - 0.06 * height);
    let widest = labels
        .iter()
        .map(|label| block(label, Lettering::BODY).size.x)
        .fold(0.0, f64::max);
    let natural = widest + 0.04 * height;

    let most_in_a_row = ((room / natural * Lettering::BODY / NOTE_SIZE) as usize).max(1);
    let rows = labels.len().div_ceil(most_in_a_row).max(1);
    let columns = labels.len().div_ceil(rows).max(1);
    let pitch = natural.min(room / columns as f64);

    let blocks = labels
        .iter()
        .map(|label| block(label, Lettering::BODY * pitch / natural))
        .collect_vec();
    let tallest = blocks.iter().map(|block| block.size.y).fold(0.0, f64::max);
    let bottom = CHOICE_ROW * height + (tallest - 2.0 * Lettering::BODY * height).max(0.0) / 2.0;
    let place = |(index, block): (usize, Block)| {
        let across = (index % columns) as f64 - (columns - 1) as f64 / 2.0;
        let up = (rows - 1 - index / columns) as f64;
        Placed {
            block,
            centre: DVec2::new(across * pitch, bottom + up * (tallest + 2.0)),
        }
    };
    (blocks.into_iter().enumerate().map(place).collect(), pitch)
}

fn beyond_one_line(block: &Block, size: f64, lettering: &Lettering) -> f64 {
    block.size.y - lettering.block("x", size, lettering.measure()).size.y
}

/// Each under its end of the choices, and moved out or wrapped where they would meet.
fn set_ends(ends: &[String], choices: &[Placed], pitch: f64, lettering: &Lettering) -> Vec<Placed> {
    let half_room = 0.48 * f64::from(lettering.screen.x);
    let outermost = choices
        .iter()
        .map(|choice| choice.centre.x)
        .fold(0.0, f64::max);
    let place = |(end, side): (&String, f64)| {
        let block = lettering.block(end, NOTE_SIZE, half_room - pitch / 2.0);
        let half = block.size / 2.0;
        let across = outermost.max(half.x + 2.0).min(half_room - half.x);
        let up =
            ENDS_ROW * lettering.height() - beyond_one_line(&block, NOTE_SIZE, lettering) / 2.0;
        Placed {
            block,
            centre: DVec2::new(side * across, up),
        }
    };
    ends.iter().zip([-1.0, 1.0]).map(place).collect()
}

impl Panel {
    pub fn new(words: Words, lettering: &Lettering, conventions: &Conventions) -> Self {
        let height = lettering.height();
        let (choices, pitch) = set_choices(&words.labels, lettering);
        let mut fixed = Vec::new();
        let mut hint = None;
        if !choices.is_empty() {
            fixed = set_ends(&words.ends, &choices, pitch, lettering);
            let lowest = fixed.iter().map(|end| end.area().y.low).fold(0.0, f64::min);
            let half = lettering
                .block(CONFIRM, NOTE_SIZE, lettering.measure())
                .size
                * DVec2::new(1.0, 0.5);
            hint = Some(Area::around(
                DVec2::Y * (HINT_ROW * height).min(lowest - half.y),
                half,
            ));
        }

        if let Some(text) = &words.text {
            let block = lettering.block(text, Lettering::BODY, lettering.measure());
            let mut up = TEXT_ROW * height;
            if conventions.text_clear_of_stimuli
                && let Some(first) = choices.first()
            {
                up = up.max(first.area().y.high + block.size.y / 2.0);
            }
            fixed.push(Placed {
                centre: DVec2::Y * up,
                block,
            });
        }
        fixed.retain(|placed| !placed.block.is_blank() || placed.block.refuse_missing().is_err());
        Self {
            words,
            fixed,
            choices,
            hint,
        }
    }

    /// The boxes that it can cover, before it is lifted.
    pub fn areas(&self) -> Vec<Area> {
        self.fixed
            .iter()
            .chain(&self.choices)
            .map(Placed::area)
            .chain(self.hint)
            .collect()
    }

    pub fn refuse_missing(&self) -> Result<(), Fault> {
        self.fixed
            .iter()
            .chain(&self.choices)
            .try_for_each(|placed| placed.block.refuse_missing())
    }

    pub fn plates(
        &self,
        prompt: &Prompt,
        observers: &[String],
        lift: f64,
        lettering: &Lettering,
    ) -> Vec<Layer> {
        if self.words.text.is_none() && prompt.selected.iter().all(Option::is_none) {
            return Vec::new();
        }
        let is_alone = observers.len() < 2;
        let lifted = |centre: DVec2| centre + DVec2::Y * lift;

        let mut plates = Vec::new();
        for Placed { block, centre } in &self.fixed {
            plates.extend(block.at(lifted(*centre)));
        }
        for (index, Placed { block, centre }) in (0..).zip(&self.choices) {
            let is_selected = is_alone && prompt.selected[0] == Some(index);
            let block = if is_selected {
                &block.inverted()
            } else {
                block
            };
            plates.extend(block.at(lifted(*centre)));
        }

        if let Some(room) = self.hint
            && prompt.selected.iter().any(Option::is_some)
        {
            let hint = if is_alone {
                CONFIRM.into()
            } else {
                self.selections(prompt, observers)
            };
            let block = |size: f64| lettering.block(&hint, size, f64::from(u16::MAX));
            let shrink = (room.size().x / block(NOTE_SIZE).size.x).min(1.0);
            plates.extend(block(NOTE_SIZE * shrink).at(lifted(room.centre())));
        }
        plates
    }

    fn selections(&self, prompt: &Prompt, observers: &[String]) -> String {
        let selection = |(name, choice): (&String, Option<u8>)| {
            Some(format!(
                "{name}: {}",
                self.words.labels.get(usize::from(choice?))?
            ))
        };
        observers
            .iter()
            .zip(prompt.selected)
            .filter_map(selection)
            .join("     ")
    }
}
