//! A display's curve estimated with no instrument, by matching greys to stripes.

use super::display::Display;
use crate::base::diagnostic::Result;
use crate::base::statistics::mean;
use crate::record::calibration::{Calibration, Reading, Source};
use crate::rig::calibration::Curve;
use crate::rig::devices::{stage::Stage, window::Desktop};
use crate::rig::drivers::{operator, readiness::stay_awake};
use crate::stimulus::grid::{Grid, Stripes};
use crate::stimulus::scene::{Layer, Scene};
use crate::stimulus::text::lettering::Lettering;
use crate::task::button::Button;

const BITS: u32 = 8;
const TOP_CODE: f64 = 255.0;
const HINT: &str = "Sit back until the stripes blur. \
                    Use the arrows until the square is as bright as they are, then press Space.";

/// `white` is a guess, in cd/m2: the eye gives only the curve's shape.
pub fn by_eye(display: &Display, white: f64) -> Result<Calibration> {
    let uncorrected = Calibration::uncorrected(BITS);
    Desktop::connect()?.open(display.monitor, &uncorrected, |stage| {
        let _awake = stay_awake();
        let found = display.identify(stage)?;
        let readings = matches(stage, found.lettering, white)?;

        let mut calibration = Calibration::from_curve(
            &Curve::of(&readings)?,
            readings,
            found.geometry,
            BITS,
            Source::ByEye,
            "matches by eye".into(),
        );
        calibration.identity = Some(found.identity);
        Ok(calibration)
    })
}

fn matches(stage: &mut Stage, lettering: Lettering, white_luminance: f64) -> Result<Vec<Reading>> {
    let black = Reading {
        level: 0.0,
        luminance: 0.0,
    };
    let white = Reading {
        level: 1.0,
        luminance: white_luminance,
    };

    let half = bisect(stage, lettering, black, white)?;
    let quarter = bisect(stage, lettering, black, half)?;
    let three_quarters = bisect(stage, lettering, half, white)?;
    let eighth = bisect(stage, lettering, black, quarter)?;
    Ok(vec![black, white, half, quarter, three_quarters, eighth])
}

/// Finds the level that looks as bright as stripes of two others, and so lies halfway between them
/// in light.
fn bisect(stage: &mut Stage, lettering: Lettering, low: Reading, high: Reading) -> Result<Reading> {
    let side = stage.screen[1] / 4 * 2;
    let content = Stripes([low.level as f32, high.level as f32]);
    let stripes = Layer::plate(Grid::new([side; 2], content), [0.0; 2], stage.screen);

    let lowest_code = (TOP_CODE * low.level).round() + 1.0;
    let highest_code = (TOP_CODE * high.level).round() - 1.0;
    let mut code = (TOP_CODE * (low.level + 0.7 * (high.level - low.level))).round();

    loop {
        let square = Layer::patch(code / TOP_CODE, [0.0; 2], [f64::from(side / 4 * 2); 2]);
        let scene = Scene {
            layers: vec![stripes.clone(), square],
            ..lettering.page("", HINT)
        };

        for press in operator::frame(stage, &scene)? {
            if let Some(step) = press.usual.and_then(step_in_codes) {
                code += step;
            } else if press.usual.is_some_and(Button::leaves_a_page) {
                return Ok(Reading {
                    level: code / TOP_CODE,
                    luminance: mean(&[low.luminance, high.luminance]),
                });
            }
            // Not `clamp`, which panics if the two levels have no code between them.
            code = code.min(highest_code).max(lowest_code);
        }
    }
}

fn step_in_codes(button: Button) -> Option<f64> {
    match button {
        Button::Left => Some(-1.0),
        Button::Right => Some(1.0),
        Button::Down => Some(-5.0),
        Button::Up => Some(5.0),
        _ => None,
    }
}
