//! Text for instructions, and letters as stimuli, from the built-in font.

use super::{Content, Grid};
use ab_glyph::{Font, FontRef, OutlineCurve, OutlinedGlyph, Point, PxScaleFactor, Rect, point};
use std::sync::LazyLock;

static FONT: LazyLock<FontRef<'static>> = LazyLock::new(|| {
    FontRef::try_from_slice(dejavu::sans::regular()).expect("the built-in font is valid")
});

/// The font's capital height, in its own units.
const CAPITAL: f32 = 1493.0;
const LINE: f32 = 2.0;

pub fn has_glyph(character: char) -> bool {
    character.is_whitespace() || FONT.glyph_id(character).0 != 0
}

/// The width of a line whose capitals are 1 high.
fn advance(line: &str) -> f32 {
    line.chars()
        .map(|character| FONT.h_advance_unscaled(FONT.glyph_id(character)))
        .sum::<f32>()
        / CAPITAL
}

/// Adds one line's coverage. `place` takes points from the line's start, in capital heights with y
/// upwards, to the grid's columns and rows.
fn draw_line(
    line: &str,
    coverage: &mut [f32],
    [width, height]: [usize; 2],
    place: impl Fn(f32, f32) -> Point,
) {
    let mut pen = 0.0;
    for id in line.chars().map(|character| FONT.glyph_id(character)) {
        if let Some(mut outline) = FONT.outline(id) {
            let (mut low, mut high) = (point(f32::MAX, f32::MAX), point(f32::MIN, f32::MIN));
            let mut shift = |at: &mut Point| {
                let placed = place((pen + at.x) / CAPITAL, at.y / CAPITAL);
                low = point(low.x.min(placed.x), low.y.min(placed.y));
                high = point(high.x.max(placed.x), high.y.max(placed.y));
                // The rasteriser flips y, and the outline's bounds list its top first.
                *at = point(placed.x, -placed.y);
            };
            for curve in &mut outline.curves {
                match curve {
                    OutlineCurve::Line(a, b) => [a, b].into_iter().for_each(&mut shift),
                    OutlineCurve::Quad(a, b, c) => [a, b, c].into_iter().for_each(&mut shift),
                    OutlineCurve::Cubic(a, b, c, d) => {
                        [a, b, c, d].into_iter().for_each(&mut shift)
                    }
                }
            }
            outline.bounds = Rect {
                min: point(low.x, -low.y),
                max: point(high.x, -high.y),
            };
            let glyph = OutlinedGlyph::new(
                id.with_scale(1.0),
                outline,
                PxScaleFactor {
                    horizontal: 1.0,
                    vertical: 1.0,
                },
            );
            let corner = glyph.px_bounds().min;
            glyph.draw(|x, y, covered| {
                let (x, y) = (corner.x + x as f32, corner.y + y as f32);
                if (0.0..width as f32).contains(&x) && (0.0..height as f32).contains(&y) {
                    let cell = &mut coverage[y as usize * width + x as usize];
                    *cell = (*cell + covered).min(1.0);
                }
            });
        }
        pen += FONT.h_advance_unscaled(id);
    }
}

/// Centred lines of ink on paper, both in cd/m2.
#[derive(Clone, Debug, PartialEq)]
pub struct Text {
    lines: Vec<String>,
    /// A capital's height in pixels.
    height: f32,
    pub ink: f64,
    pub paper: f64,
}

impl Text {
    /// Wraps `text` at `widest` pixels.
    pub fn grid(text: &str, height: f64, widest: f64, [ink, paper]: [f64; 2]) -> Grid {
        let (height, mut lines) = (height as f32, Vec::new());
        for paragraph in text.lines() {
            let (mut line, mut used) = (String::new(), 0.0);
            for word in paragraph.split_inclusive(' ') {
                if used > 0.0 && (used + advance(word.trim_end())) * height > widest as f32 {
                    lines.push(std::mem::take(&mut line).trim_end().to_owned());
                    used = 0.0;
                }
                line.push_str(word);
                used += advance(word);
            }
            lines.push(line);
        }
        let size = [
            lines.iter().map(|line| advance(line)).fold(0.0, f32::max) + 1.0,
            LINE * lines.len() as f32,
        ];
        Grid::new(
            size.map(|side| (side * height).ceil() as u32),
            Content::Text(Self {
                lines,
                height,
                ink,
                paper,
            }),
        )
    }

    pub(super) fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub(super) fn luminances(&self, size: [usize; 2]) -> Vec<f32> {
        let mut coverage = vec![0.0; size[0] * size[1]];
        for (index, line) in self.lines.iter().enumerate() {
            let (left, baseline) = (
                (size[0] as f32 - advance(line) * self.height) / 2.0,
                ((index as f32 * LINE + 1.5) * self.height).round(),
            );
            draw_line(line, &mut coverage, size, |x, y| {
                point(left + x * self.height, baseline - y * self.height)
            });
        }
        coverage
            .iter()
            .map(|covered| self.paper as f32 + covered * (self.ink - self.paper) as f32)
            .collect()
    }
}

/// Letters whose value is the area that they cover. They are turned and placed as outlines, so that
/// their grid lies on the screen's pixels.
#[derive(Clone, Debug, PartialEq)]
pub struct Letters {
    text: String,
    height: f32,
    angle: f32,
    /// From the grid's centre, in pixels, with y upwards.
    pub offset: [f64; 2],
}

impl Letters {
    pub fn grid(text: &str, height: f64, angle: f64) -> Grid {
        let (width, tall) = ((f64::from(advance(text)) + 0.3) * height, 1.7 * height);
        let (sin, cos) = (angle.sin().abs(), angle.cos().abs());
        let letters = Self {
            text: text.into(),
            height: height as f32,
            angle: angle as f32,
            offset: [0.0; 2],
        };
        Grid::new(
            [width * cos + tall * sin, width * sin + tall * cos].map(|side| side as u32 + 3),
            Content::Letters(letters),
        )
    }

    pub(super) fn coverage(&self, size: [usize; 2]) -> Vec<f32> {
        let (mut coverage, middle, (sin, cos)) = (
            vec![0.0; size[0] * size[1]],
            advance(&self.text) / 2.0,
            self.angle.sin_cos(),
        );
        let centre = point(
            size[0] as f32 / 2.0 + self.offset[0] as f32,
            size[1] as f32 / 2.0 - self.offset[1] as f32,
        );
        draw_line(&self.text, &mut coverage, size, |x, y| {
            let (x, y) = ((x - middle) * self.height, (y - 0.5) * self.height);
            point(centre.x + x * cos + y * sin, centre.y + x * sin - y * cos)
        });
        coverage
    }
}
