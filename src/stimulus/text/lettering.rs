//! Text for reading: plates of ink on paper, at sizes and places that are shares of the screen's height.

use super::raster::coverage;
use super::setting::{LINE, Setting, Typesetter};
use crate::base::diagnostic::Fault;
use crate::base::interval::Interval;
use crate::base::light::Light;
use crate::stimulus::grid::{Content, Elements, Grid};
use crate::stimulus::scene::{Layer, Scene};
use glam::{DVec2, UVec2};
use std::sync::Arc;

#[derive(Clone, Copy)]
pub struct Lettering<'a> {
    pub typesetter: &'a Typesetter,
    pub screen: UVec2,
    pub paper: f64,
    pub ink: f64,
}

impl<'a> Lettering<'a> {
    /// The heights of capitals.
    pub const TINY: f64 = 0.01;
    pub const SMALL: f64 = 0.015;
    pub const BODY: f64 = 0.02;
    pub const LARGE: f64 = 0.035;

    /// In the built-in font, on a display that reaches from black to white.
    pub fn new(screen: impl Into<UVec2>, paper: f64, reach: impl Into<Interval>) -> Self {
        Self::with(Typesetter::built_in(), screen.into(), paper, reach.into())
    }

    pub fn with(typesetter: &'a Typesetter, screen: UVec2, paper: f64, reach: Interval) -> Self {
        let is_dark = paper - reach.low < 0.04 * reach.width();
        let ink = if is_dark {
            reach.low + 0.3 * reach.width()
        } else {
            reach.low
        };
        Self {
            typesetter,
            screen,
            paper,
            ink,
        }
    }

    pub fn inverted(self) -> Self {
        Self {
            paper: self.ink,
            ink: self.paper,
            ..self
        }
    }

    pub fn height(&self) -> f64 {
        self.screen.y.into()
    }

    /// The width of a line that is easy to read, in pixels.
    pub fn measure(&self) -> f64 {
        (0.9 * f64::from(self.screen.x)).min(1.15 * self.height())
    }

    /// Text wrapped at `widest` pixels, ready to be placed.
    pub fn block(&self, text: &str, size: f64, widest: f64) -> Block {
        let capital = size * self.height();
        let setting = self.typesetter.set(text, Some(widest / capital));

        // Marks that stand out of their line, as in Thai or Arabic, get more paper.
        let mut margin = DVec2::ZERO;
        if setting.is_shaped {
            let lowest = -LINE * (setting.lines as f64 - 1.0) - 0.5;
            margin.x = setting.ink.x.abs().high - (setting.width + 1.0) / 2.0;
            margin.y = (setting.ink.y.high - 1.5).max(lowest - setting.ink.y.low);
        }
        let margin = (margin.max(DVec2::ZERO) * capital).ceil();

        let plain = DVec2::new(setting.width + 1.0, LINE * setting.lines as f64) * capital;
        Block {
            size: (plain - 1e-4).ceil() + 2.0 * margin,
            text: Text {
                setting,
                capital,
                top_margin: margin.y,
                ink: self.ink,
                paper: self.paper,
            },
            screen: self.screen,
        }
    }

    /// `at` is right of the centre, then above it. A text with nothing to read gives no plate.
    pub fn plate(&self, text: &str, size: f64, at: impl Into<DVec2>) -> Option<Layer> {
        self.block(text, size, self.measure())
            .at(at.into() * self.height())
    }

    /// A page's text, in the largest size that fits. If none does, it is in the smallest.
    fn body(&self, text: &str) -> Block {
        let mut body = self.block(text, Self::BODY, self.measure());
        for smaller in [Self::SMALL, Self::TINY] {
            if !self.fits_a_page(&body) {
                body = self.block(text, smaller, self.measure());
            }
        }
        body
    }

    fn fits_a_page(&self, body: &Block) -> bool {
        body.size.y < 0.8 * self.height()
    }

    pub fn check_page(&self, text: &str) -> Result<(), Fault> {
        // Shaping takes a while, and no screen holds as much as this.
        let body = (text.len() < 100_000).then(|| self.body(text));
        match body {
            Some(body) if self.fits_a_page(&body) => body.refuse_missing(),
            _ => Err(Fault::new(
                "this text does not fit on one screen",
                "keep it under about 500 words and 40 lines",
            )),
        }
    }

    /// A text in the middle, and a hint at the bottom.
    pub fn page(&self, text: &str, hint: &str) -> Scene {
        let body = self.body(text).at(DVec2::Y * 0.02 * self.height());
        let hint = self.plate(hint, Self::SMALL, [0.0, -0.44]);
        Scene {
            background: Light::grey(self.paper),
            plates: body.into_iter().chain(hint).collect(),
            ..Scene::default()
        }
    }
}

/// Some lines of text, and their size in pixels.
#[derive(Clone)]
pub struct Block {
    pub size: DVec2,
    text: Text,
    screen: UVec2,
}

impl Block {
    pub fn is_blank(&self) -> bool {
        self.text.setting.glyphs.is_empty()
    }

    pub fn refuse_missing(&self) -> Result<(), Fault> {
        self.text.setting.refuse_missing()
    }

    pub fn inverted(&self) -> Self {
        let mut inverted = self.clone();
        std::mem::swap(&mut inverted.text.ink, &mut inverted.text.paper);
        inverted
    }

    pub fn at(&self, centre: DVec2) -> Option<Layer> {
        if self.is_blank() {
            return None;
        }
        Some(Layer::plate(
            Grid::new(self.size.as_uvec2(), self.text.clone()),
            centre,
            self.screen,
        ))
    }
}

#[derive(Clone, Debug)]
struct Text {
    setting: Arc<Setting>,
    /// In pixels.
    capital: f64,
    top_margin: f64,
    /// In cd/m2.
    ink: f64,
    paper: f64,
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        let numbers = |text: &Self| [text.capital, text.ink, text.paper];
        Arc::ptr_eq(&self.setting, &other.setting) && numbers(self) == numbers(other)
    }
}

impl Content for Text {
    fn elements(&self, size: UVec2, _: usize) -> Elements {
        let mut values = coverage(&self.setting, size, |line, at| {
            let baseline = self.top_margin + ((line as f64 * LINE + 1.5) * self.capital).round();
            DVec2::new(
                f64::from(size.x) / 2.0 + at.x * self.capital,
                baseline - at.y * self.capital,
            )
        });
        for value in &mut values {
            *value = self.paper as f32 + *value * (self.ink - self.paper) as f32;
        }
        values.into()
    }
}
