//! What stays the same throughout a session: the background, the field, the dot, the font and the tones.

use crate::base::diagnostic::{Fault, Faults, Place};
use crate::base::interval::Interval;
use crate::base::light::Light;
use crate::base::units::rounded;
use crate::expr::scope::Scope;
use crate::expr::written::{Luminance, Size};
use crate::protocol::document::Protocol;
use crate::protocol::plan::{Setting, Tone};
use crate::protocol::spec::top::{Fixation, Sound};
use crate::stimulus::aperture::Aperture;
use crate::stimulus::scene::Layer;
use glam::DVec2;

pub fn compile(protocol: &Protocol, scope: &Scope, faults: &mut Faults) -> Setting {
    let spec = &protocol.spec;
    let ground = scope.ground;
    let background = faults.keep(background(&spec.background, scope));

    let field = spec.field.as_ref().and_then(|diameter| {
        faults.keep(radius(
            "the field",
            diameter,
            0.5,
            scope,
            &Place::top("field"),
        ))
    });
    let fixation = spec
        .fixation
        .as_ref()
        .and_then(|written| faults.keep(dot(written, scope)));

    let typesetter = |files: &[String]| {
        protocol
            .assets
            .typesetter(files, ground.conventions.shaped_text)
    };
    let own = faults.keep(typesetter(&spec.font).map_err(|fault| fault.at(&Place::top("font"))));

    let mut tones = Vec::new();
    for (name, sound) in &spec.sounds {
        tones.push(
            faults
                .keep(tone(sound, scope, &Place::top("sounds").at(name)))
                .unwrap_or_default(),
        );
    }

    Setting {
        background: Light::grey(background.unwrap_or(ground.display.reach.middle())),
        field,
        fixation,
        size_scale: spec.size_scale,
        typesetter: own.unwrap_or_else(|| typesetter(&[]).expect("the built-in font is valid")),
        tones,
    }
}

fn luminance(what: &str, written: &Luminance, scope: &Scope, place: &Place) -> Result<f64, Fault> {
    let luminance = scope.fixed(written, place)?;
    let display = &scope.ground.display;
    if display.reach_with_rounding().contains(luminance) {
        return Ok(luminance);
    }
    Err(place.fault(
        format!(
            "{what} needs {} cd/m2, and {}",
            rounded(luminance),
            display.reaches_only()
        ),
        "choose a luminance in that range, or scale them all with \"luminance_scale\"",
    ))
}

fn background(written: &Luminance, scope: &Scope) -> Result<f64, Fault> {
    let place = Place::top("background");
    let background = luminance("the background", written, scope, &place)?;
    if background <= 0.0 {
        return Err(place.fault("contrast has no meaning on a background of 0", "raise it"));
    }
    Ok(background)
}

/// The radius of a circle at the centre, which is `share` of the size that is written.
fn radius(what: &str, size: &Size, share: f64, scope: &Scope, place: &Place) -> Result<f64, Fault> {
    let radius = share * scope.fixed(size, place)?;
    if radius <= 0.0 {
        return Err(place.fault(format!("{what} has no size"), "make it larger than 0"));
    }
    scope
        .ground
        .display
        .fits(what, DVec2::splat(radius))
        .map_err(|fault| fault.at(place))?;
    Ok(radius)
}

fn dot(written: &Fixation, scope: &Scope) -> Result<Layer, Fault> {
    let place = Place::top("fixation");
    let radius = radius("the dot", &written.radius, 1.0, scope, &place.at("radius"))?;
    let luminance = luminance("the dot", &written.luminance, scope, &place.at("luminance"))?;
    Ok(Layer::paint(luminance, DVec2::ZERO, Aperture::Disc(radius)))
}

fn tone(written: &Sound, scope: &Scope, place: &Place) -> Result<Tone, Fault> {
    let within = |key: &str, value: f64, range: Interval, remedy: &str| {
        if range.widened(1e-9).contains(value) {
            Ok(value)
        } else {
            Err(place.at(key).fault("no such tone can be played", remedy))
        }
    };

    let hertz = scope.fixed(&written.frequency, &place.at("frequency"))?;
    let seconds =
        scope.fixed(&written.duration, &place.at("duration"))? / scope.ground.display.refresh_hz;
    Ok(Tone {
        hertz: within(
            "frequency",
            hertz,
            Interval::new(20.0, 20e3),
            "choose 20 to 20000 Hz",
        )?,
        seconds: within(
            "duration",
            seconds,
            Interval::new(0.01, 10.0),
            "choose 10 ms to 10 s",
        )?,
        volume: written.volume.unwrap_or(0.3),
    })
}
