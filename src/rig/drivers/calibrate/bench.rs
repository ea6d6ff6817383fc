//! A photometer in front of the screen: aiming it, and reading patches with it.

use crate::base::diagnostic::Result;
use crate::base::statistics::mean;
use crate::base::units::rounded;
use crate::record::calibration::{Calibration, Geometry};
use crate::rig::devices::photometer::{Connection, Model, Photometer};
use crate::rig::devices::stage::Stage;
use crate::rig::drivers::operator::{self, Entry};
use crate::stimulus::aperture::Aperture;
use crate::stimulus::scene::{Layer, Scene};
use crate::stimulus::text::lettering::Lettering;
use std::time::Duration;

pub struct Measuring {
    pub model: Model,
    pub connection: Connection,
    /// How long each patch is up before it is read.
    pub settle: Duration,
}

impl Measuring {
    /// This is worth knowing before any window opens.
    pub(super) fn require_port(&self) -> Result<()> {
        Photometer::require_port(self.model, &self.connection)
    }
}

pub struct Bench<'a> {
    stage: &'a mut Stage,
    measuring: &'a Measuring,
    /// `None` when the operator types the readings.
    photometer: Option<Photometer>,
    lettering: Lettering<'static>,
}

impl<'a> Bench<'a> {
    pub fn new(
        stage: &'a mut Stage,
        lettering: Lettering<'static>,
        measuring: &'a Measuring,
    ) -> Result<Self> {
        Ok(Self {
            stage,
            measuring,
            photometer: Photometer::new(measuring.model, &measuring.connection)?,
            lettering,
        })
    }

    /// The instrument, as a calibration records it.
    pub fn instrument(&self) -> String {
        Photometer::describe(self.measuring.model, &self.measuring.connection)
    }

    /// From now on, patches are asked for in cd/m2 and shown through this calibration.
    pub fn linearise(&mut self, calibration: &Calibration) {
        let range = calibration.range();
        self.stage.renderer.set_calibration(calibration);
        self.lettering = Lettering::new(self.stage.screen, mean(&range), range);
    }

    /// Shows the aiming target, with a ruler that tests the stated width.
    pub fn aim(&mut self, geometry: Geometry) -> Result<()> {
        operator::confirm(self.stage, &target(self.lettering, geometry))
    }

    /// Reads one patch. `doubt` says why a typed reading looks like a slip.
    pub fn read(
        &mut self,
        shown: f64,
        progress: &str,
        doubt: impl Fn(f64) -> Option<String>,
    ) -> Result<Entry> {
        let lettering = self.lettering;
        let Some(photometer) = &mut self.photometer else {
            let scene = |prompt: &str| {
                let mut scene = patch(lettering, shown, progress);
                let prompt = lettering.plate(prompt, Lettering::BODY, [0.0, -0.32]);
                scene.plates.extend(prompt);
                scene
            };
            return operator::number(self.stage, scene, doubt);
        };

        let scene = patch(lettering, shown, progress);
        let settle = self.measuring.settle;
        operator::hold(self.stage, &scene, settle)?;

        let mut ask = |instruction: &str| {
            let page = lettering.page(instruction, "Then press Space.");
            operator::confirm(self.stage, &page)?;
            operator::hold(self.stage, &scene, settle)
        };
        photometer.read(&mut ask).map(Entry::Number)
    }

    /// Reads these patches in order. `expected` gives a patch's luminance, where that is known.
    pub fn read_all(
        &mut self,
        patches: &[f64],
        title: &str,
        expected: impl Fn(f64) -> Option<f64>,
    ) -> Result<Vec<f64>> {
        let mut luminances = Vec::new();
        while let Some(&shown) = patches.get(luminances.len()) {
            let progress = format!("{title}: {} of {}", luminances.len() + 1, patches.len());
            let doubt = |typed: f64| far_from(expected(shown)?, typed);

            match self.read(shown, &progress, doubt)? {
                Entry::Number(luminance) => luminances.push(luminance),
                Entry::Undo => {
                    luminances.pop();
                }
            }
        }
        Ok(luminances)
    }
}

fn far_from(expected: f64, typed: f64) -> Option<String> {
    let is_far = (typed - expected).abs() > 0.1 * expected;
    is_far.then(|| format!("About {} was expected.", rounded(expected)))
}

fn patch(lettering: Lettering, luminance: f64, text: &str) -> Scene {
    let side = (f64::from(lettering.screen[1]) * 0.2).round() * 2.0;
    Scene {
        layers: vec![Layer::patch(luminance, [0.0; 2], [side; 2])],
        ..lettering.page("", text)
    }
}

fn target(lettering: Lettering, geometry: Geometry) -> Scene {
    let [width, height] = geometry.resolution.map(f64::from);
    let ring = Layer {
        aperture: Aperture::Ring {
            inner: 0.05 * height,
            outer: 0.056 * height,
        },
        ..Layer::patch(lettering.ink, [0.0; 2], [0.0; 2])
    };

    let centimetres = (geometry.width_cm / 2.0).floor().clamp(1.0, 25.0);
    let length = centimetres / geometry.width_cm * width;
    let ruler = Layer::patch(lettering.ink, [0.0, (0.3 * height).round()], [length, 8.0]);
    let caption = format!(
        "This bar should measure {centimetres} cm. \
         If not, press Escape: the screen's width is wrong."
    );

    let hint = "Aim the photometer at the ring, set it to cd/m2, and press Space.";
    let mut scene = lettering.page("", hint);
    scene.layers = vec![ring, ruler];
    let caption = lettering.plate(&caption, Lettering::SMALL, [0.0, 0.35]);
    scene.plates.extend(caption);
    scene
}
