//! Letters and words, whose value is the area that they cover. They are turned and placed as
//! outlines, so that their grid lies on the screen's pixels.

use crate::base::diagnostic::Fault;
use crate::base::geometry::Area;
use crate::base::interval::Interval;
use crate::expr::number::Expr;
use crate::expr::written::Size;
use crate::record::value::Value;
use crate::stimulus::grid::{Content, Elements, Grid};
use crate::stimulus::pattern::{Bench, Frame, Grammar, Limits, Nature, Pattern, Spot};
use crate::stimulus::scene::{Carrier, Layer, Tiling, aligned};
use crate::stimulus::text::raster::coverage;
use crate::stimulus::text::setting::{LINE, Setting};
use glam::{DMat2, DVec2, UVec2};
use schemars::JsonSchema;
use serde::Deserialize;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// 1 on the strokes of some letters.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct LetterSpec {
    /// The letters. Several lines are centred above each other.
    text: Value,
    /// The height of a capital.
    height: Size,
    /// A font file of its own, beside the protocol's. The default is the protocol's font.
    font: Option<Value>,
}

impl Grammar for LetterSpec {
    type Compiled = Letters;

    fn compile(&self, bench: &Bench) -> Result<Letters, Fault> {
        let ground = bench.scope.ground;
        let text = bench.scope.name(&self.text, &bench.place.at("text"))?;
        // Shaping changes nothing in one line of Latin, Greek or Cyrillic without combining marks.
        if text.chars().any(|character| matches!(character, '\0'..' ' | '\u{300}'..'\u{370}' | '\u{530}'..'\u{1e00}')) {
            ground.note_unlike_format_1("the shaping of letters");
        }

        let mut typesetter = bench.typesetter.clone();
        let mut font = None;
        if let Some(written) = &self.font {
            let place = bench.place.at("font");
            let file = [bench.scope.name(written, &place)?];
            typesetter = bench
                .assets
                .typesetter(&file, true)
                .map_err(|fault| fault.at(&place))?;
            font = file.into_iter().next();
        }

        Ok(Letters {
            setting: typesetter.set(&text, None),
            height: bench.number("height", &self.height)?,
            text,
            font,
        })
    }
}

#[derive(Debug)]
pub struct Letters {
    text: String,
    font: Option<String>,
    setting: Arc<Setting>,
    height: Expr,
}

impl Hash for Letters {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.text, &self.font, &self.height).hash(state);
    }
}

/// From the middle of the first baseline to the centre, which is halfway up a line of capitals.
fn centre(setting: &Setting) -> DVec2 {
    DVec2::Y * (0.5 - LINE * setting.lines.saturating_sub(1) as f64 / 2.0)
}

impl Letters {
    fn ink(&self) -> Area {
        self.setting.ink.moved(-centre(&self.setting))
    }
}

impl Pattern for Letters {
    fn draw(&self, layer: &mut Layer, frame: &Frame) {
        let turn = DMat2::from_angle(-layer.angle);
        let to_screen = layer.stretch.unwrap_or_default() * turn * frame.length(&self.height);

        let mut own_size = DVec2::new(self.setting.width + 0.3, 1.7);
        if self.setting.is_shaped {
            let ink = self.ink();
            own_size = own_size.max(2.0 * DVec2::new(ink.x.abs().high, ink.y.abs().high));
        } else {
            // Format 1 left a letter's window upright.
            layer.angle = 0.0;
        }
        let size = (to_screen.abs() * own_size)
            .min(DVec2::splat(Grid::LARGEST.into()))
            .as_uvec2()
            + 3;

        let on_pixels = aligned(layer.centre, size, frame.display.screen);
        let ink = Ink {
            setting: self.setting.clone(),
            to_screen,
            offset: layer.centre - on_pixels,
        };
        layer.centre = on_pixels;
        layer.carrier = Carrier::Grid(Tiling::upright(Grid::new(size, ink)));
    }

    fn range(&self, _: &Spot, amplitude: Interval) -> Interval {
        amplitude * Interval::SHARE
    }

    fn nature(&self) -> Nature {
        Nature::Outline
    }

    fn extent(&self, variables: &[Interval]) -> Option<Area> {
        let height = self.height.range(variables);
        let ink = self.ink();
        Some(Area::new(ink.x * height, ink.y * height))
    }

    fn check(&self, limits: &Limits) -> Result<(), Fault> {
        limits.positive("height", &self.height)?;
        self.setting
            .refuse_missing()
            .map_err(|fault| fault.at(&limits.place.at("text")))
    }
}

#[derive(Debug)]
struct Ink {
    setting: Arc<Setting>,
    to_screen: DMat2,
    /// From the grid's centre, in pixels.
    offset: DVec2,
}

impl PartialEq for Ink {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.setting, &other.setting)
            && self.to_screen == other.to_screen
            && self.offset == other.offset
    }
}

impl Content for Ink {
    fn elements(&self, size: UVec2, _: usize) -> Elements {
        let centre = centre(&self.setting);
        let values = coverage(&self.setting, size, |line, at| {
            let from_centre = at - DVec2::Y * LINE * line as f64 - centre;
            let on_screen = self.to_screen * from_centre + self.offset;
            size.as_dvec2() / 2.0 + DVec2::new(on_screen.x, -on_screen.y)
        });
        values.into()
    }
}
