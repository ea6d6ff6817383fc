//! The area of each pixel that a text's outlines cover.

use super::setting::{Glyph, Setting};
use ab_glyph::{Font, OutlineCurve, OutlinedGlyph, Point, PxScaleFactor, Rect, point};
use glam::{DVec2, UVec2};

/// `place` takes a line and a point from the middle of its baseline to the grid's column and row.
pub fn coverage(setting: &Setting, size: UVec2, place: impl Fn(usize, DVec2) -> DVec2) -> Vec<f32> {
    let mut coverage = vec![0.0; size.element_product() as usize];
    for glyph in &setting.glyphs {
        let Some(outlined) = outlined(glyph, |at| place(glyph.line, at)) else {
            continue;
        };

        let corner = outlined.px_bounds().min;
        outlined.draw(|x, y, covered| {
            let column = corner.x + x as f32;
            let row = corner.y + y as f32;
            if (0.0..size.x as f32).contains(&column) && (0.0..size.y as f32).contains(&row) {
                let cell: &mut f32 =
                    &mut coverage[row as usize * size.x as usize + column as usize];
                *cell = (*cell + covered).min(1.0);
            }
        });
    }
    coverage
}

fn outlined(glyph: &Glyph, place: impl Fn(DVec2) -> DVec2) -> Option<OutlinedGlyph> {
    let mut outline = glyph.font.outline(glyph.id)?;
    let mut low = DVec2::INFINITY;
    let mut high = DVec2::NEG_INFINITY;

    // The rasteriser flips y, and an outline's bounds list its top first.
    let flipped = |at: DVec2| point(at.x as f32, -at.y as f32);
    for curve in &mut outline.curves {
        let points: &mut [&mut Point] = match curve {
            OutlineCurve::Line(a, b) => &mut [a, b],
            OutlineCurve::Quad(a, b, c) => &mut [a, b, c],
            OutlineCurve::Cubic(a, b, c, d) => &mut [a, b, c, d],
        };
        for at in points {
            let placed = place(glyph.origin + DVec2::new(at.x.into(), at.y.into()) * glyph.scale);
            low = low.min(placed);
            high = high.max(placed);
            **at = flipped(placed);
        }
    }
    outline.bounds = Rect {
        min: flipped(low),
        max: flipped(high),
    };

    let unscaled = PxScaleFactor {
        horizontal: 1.0,
        vertical: 1.0,
    };
    Some(OutlinedGlyph::new(
        glyph.id.with_scale(1.0),
        outline,
        unscaled,
    ))
}
