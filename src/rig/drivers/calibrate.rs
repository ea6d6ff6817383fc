//! The photometer pass, its proof, and the estimate by eye.

use super::{match_display, operator};
use crate::base::diagnostic::{Error, Result};
use crate::base::files;
use crate::base::statistics::{deviation, mean};
use crate::base::units::rounded;
use crate::record::calibration::{Calibration, Geometry, Identity, Proof, Reading, Source};
use crate::rig::calibration::pass::{Pass, proof_levels};
use crate::rig::calibration::{Curve, import};
use crate::rig::devices::photometer::{Connection, Model, Photometer};
use crate::rig::devices::{stage::Stage, window::Desktop};
use crate::session::Lettering;
use crate::stimulus::{Aperture, Content, Grid, Layer, Scene};
use crate::trial::Button;
use itertools::Itertools;
use std::path::Path;
use std::time::{Duration, Instant};

/// The worst error that a proof may have, as a share of the range.
const TOLERANCE: f64 = 0.015;
/// The level that gives about half of white on most displays.
const MID_GREY: f64 = 186.0 / 255.0;

pub struct Measuring<'a> {
    pub model: Model,
    pub connection: &'a Connection,
    pub settle: Duration,
}

pub struct Display<'a> {
    pub monitor: Option<&'a str>,
    pub width_cm: f64,
    pub distance_cm: f64,
    pub resolution: Option<[u32; 2]>,
    pub bits: u32,
}

struct Bench<'a> {
    stage: &'a mut Stage,
    photometer: Option<Photometer>,
    lettering: Lettering,
    settle: Duration,
}

fn patch(lettering: Lettering, luminance: f64, text: &str) -> Scene {
    let side = (f64::from(lettering.screen[1]) * 0.2).round() * 2.0;
    Scene {
        layers: vec![Layer::patch(luminance, [0.0; 2], [side; 2])],
        ..lettering.page("", text)
    }
}

/// Puts the stage's uncorrected codes on the screen, and learns what display it is.
fn identify(stage: &mut Stage, display: &Display) -> Result<(Lettering, Geometry, Identity)> {
    let lettering = Lettering::new(stage.screen, MID_GREY, [0.0, 1.0]);
    let refresh = stage.measure(
        &Scene {
            background: MID_GREY,
            ..Scene::default()
        },
        48,
    )?;
    let [width, height] = stage.screen;
    if display
        .resolution
        .is_some_and(|asked| asked != stage.screen)
    {
        return Err(Error::input(
            format!("the screen is {width} x {height}, not the --resolution given"),
            "leave that option out, or change the mode",
        ));
    }
    if display.monitor.is_none() && stage.monitors().len() > 1 {
        return Err(Error::input(
            "there are several monitors",
            format!("choose one with --monitor: {}", stage.monitors().join(", ")),
        ));
    }
    let geometry = Geometry {
        width_cm: display.width_cm,
        distance_cm: display.distance_cm,
        resolution: stage.screen,
    };
    Ok((lettering, geometry, stage.identity(&refresh)))
}

impl Bench<'_> {
    /// Shows the aiming target, with a ruler that tests the stated width.
    fn aim(&mut self, geometry: Geometry) -> Result<()> {
        let (lettering, height) = (self.lettering, f64::from(geometry.resolution[1]));
        let centimetres = (geometry.width_cm / 2.0).floor().clamp(1.0, 25.0);
        let length = centimetres / geometry.width_cm * f64::from(geometry.resolution[0]);
        let mut scene = lettering.page(
            "",
            "Aim the photometer at the ring, set it to cd/m2, and press Space.",
        );
        let ring = Aperture::Ring {
            inner: 0.05 * height,
            outer: 0.056 * height,
        };
        scene.layers = vec![
            Layer {
                aperture: ring,
                ..Layer::patch(lettering.ink, [0.0; 2], [0.0; 2])
            },
            Layer::patch(lettering.ink, [0.0, (0.3 * height).round()], [length, 8.0]),
        ];
        let ruler = format!(
            "This bar should measure {centimetres} cm. If not, press Escape: the screen's width is wrong."
        );
        scene
            .plates
            .push(lettering.plate(&ruler, Lettering::SMALL, [0.0, 0.35]));
        operator::confirm(self.stage, &scene)
    }

    /// A patch's luminance, or `None` if the operator takes the last reading back.
    fn read(
        &mut self,
        shown: f64,
        progress: &str,
        doubt: impl Fn(f64) -> Option<String>,
    ) -> Result<Option<f64>> {
        let (lettering, settle, stage) = (self.lettering, self.settle, &mut *self.stage);
        let Some(photometer) = &mut self.photometer else {
            let scene = |text: &str| {
                let mut scene = patch(lettering, shown, progress);
                scene
                    .plates
                    .push(lettering.plate(text, Lettering::BODY, [0.0, -0.32]));
                scene
            };
            return operator::number(stage, scene, doubt);
        };
        let scene = patch(lettering, shown, progress);
        operator::hold(stage, &scene, settle)?;
        let mut ask = |instruction: &str| {
            operator::confirm(stage, &lettering.page(instruction, "Then press Space."))?;
            operator::hold(stage, &scene, settle)
        };
        photometer.read(&mut ask).map(Some)
    }

    fn read_all(
        &mut self,
        levels: &[f64],
        what: &str,
        expected: impl Fn(f64) -> Option<f64>,
    ) -> Result<Vec<f64>> {
        let mut readings = Vec::new();
        while let Some(&level) = levels.get(readings.len()) {
            let doubt = |typed: f64| {
                expected(level)
                    .filter(|near| (typed - near).abs() > 0.1 * near)
                    .map(|near| format!("About {} was expected.", rounded(near)))
            };
            match self.read(
                level,
                &format!("{what}: {} of {}", readings.len() + 1, levels.len()),
                doubt,
            )? {
                Some(reading) => readings.push(reading),
                None => drop(readings.pop()),
            }
        }
        Ok(readings)
    }

    /// Codes 801 and 803 of 1023 are one code in 8 bits, whether that is by rounding or by cutting.
    fn prove_ten_bits(&mut self) -> Result<()> {
        let levels = [801.0, 803.0, 803.0, 801.0]
            .repeat(6)
            .iter()
            .map(|code| code / 1023.0)
            .collect_vec();
        let readings = self.read_all(&levels, "Testing for 10 bits", |_| None)?;
        let rises = readings
            .chunks(4)
            .map(|four| (four[1] + four[2]) / (four[0] + four[3]) - 1.0)
            .collect_vec();
        match mean(&rises) > 0.002
            && mean(&rises) > 4.0 * deviation(&rises) / (rises.len() as f64).sqrt()
        {
            true => Ok(()),
            false => Err(Error::failure(
                "the readings do not show that 10 bits reach the panel",
                "calibrate without --ten-bit; the dither makes up the difference",
            )),
        }
    }

    fn measure(&mut self, pass: &Pass, readings: &mut Vec<Reading>, saved: &Path) -> Result<()> {
        let (started, before) = (Instant::now(), readings.len());
        let bar = indicatif::ProgressBar::new(pass.length as u64);
        while let Some(level) = pass.next(readings) {
            let pace = started.elapsed().as_secs_f64()
                / readings.len().saturating_sub(before).max(1) as f64;
            let minutes = (pace * (pass.length + 10 - readings.len()) as f64 / 60.0)
                .ceil()
                .max(1.0);
            let progress = format!(
                "Reading {} of {}; about {minutes} min left. Escape stops, and keeps the readings.",
                readings.len() + 1,
                pass.length
            );
            bar.set_position(readings.len() as u64);
            match self.read(level, &progress, |typed| {
                Pass::doubt(readings, level, typed)
            })? {
                Some(luminance) => readings.push(Reading { level, luminance }),
                None => drop(readings.pop()),
            }
            let rows = readings
                .iter()
                .map(|reading| format!("{},{}\n", reading.level, reading.luminance))
                .join("");
            files::replace(saved, format!("level,luminance\n{rows}").as_bytes())?;
        }
        bar.finish_and_clear();
        Ok(())
    }

    fn prove(&mut self, calibration: &Calibration, instrument: String) -> Result<Proof> {
        let (range, asked) = (calibration.range(), proof_levels(calibration.range()));
        self.stage.renderer.set_calibration(calibration);
        self.lettering = Lettering::new(self.stage.screen, mean(&range), range);
        let measured = self.read_all(&asked, "Proof", Some)?;
        Ok(Proof::new(
            asked.into_iter().zip(measured).map(Into::into).collect(),
            range,
            TOLERANCE,
            files::now(),
            instrument,
        ))
    }
}

/// Measures a display and proves the result. Readings are kept in `saved` as they come, and a later pass goes on from them.
pub fn pass(
    display: &Display,
    measuring: &Measuring,
    every_code: bool,
    saved: &Path,
) -> Result<Calibration> {
    let mut readings = Vec::new();
    if saved.exists()
        && files::read(saved)?
            .iter()
            .filter(|&&byte| byte == b'\n')
            .count()
            > 1
    {
        let choices = import::Choices {
            level_scale: Some(import::LevelScale::Unit),
            ..Default::default()
        };
        readings =
            import::readings(&saved.display().to_string(), &files::read(saved)?, &choices)?.0;
        eprintln!(
            "Going on from the {} readings in {}; delete that file to start afresh.",
            readings.len(),
            saved.display()
        );
    }
    Photometer::new(measuring.model, measuring.connection)?;
    Desktop::connect()?.open(
        display.monitor,
        &Calibration::uncorrected(display.bits),
        |stage| {
            let (_awake, (lettering, geometry, identity)) =
                (super::stay_awake(), identify(stage, display)?);
            let photometer = Photometer::new(measuring.model, measuring.connection)?;
            let mut bench = Bench {
                stage,
                photometer,
                lettering,
                settle: measuring.settle,
            };
            bench.aim(geometry)?;
            if display.bits == 10 {
                bench.prove_ten_bits()?;
            }
            bench.measure(&Pass::new(every_code), &mut readings, saved)?;
            let origin = Photometer::describe(measuring.model, measuring.connection);
            let mut calibration = Calibration::from_curve(
                &Curve::of(&readings)?,
                readings,
                geometry,
                display.bits,
                Source::Photometer,
                origin.clone(),
            );
            calibration.validate().map_err(|cause| {
                Error::failure(
                    format!("these readings give no calibration: {cause}"),
                    "aim the photometer and start afresh",
                )
            })?;
            let proof = bench.prove(&calibration, origin)?;
            calibration.proofs.push(proof);
            Ok(Calibration {
                identity: Some(identity),
                ..calibration
            })
        },
    )
}

pub fn verify(
    calibration: &Calibration,
    monitor: Option<&str>,
    measuring: &Measuring,
) -> Result<Proof> {
    Photometer::new(measuring.model, measuring.connection)?;
    let monitor = calibration.monitor().or(monitor);
    Desktop::connect()?.open(monitor, calibration, |stage| {
        let lettering = Lettering::new(
            stage.screen,
            mean(&calibration.range()),
            calibration.range(),
        );
        let refresh = stage.measure(&lettering.page("", ""), 48)?;
        match_display(calibration, stage.screen, &stage.identity(&refresh))?;
        let photometer = Photometer::new(measuring.model, measuring.connection)?;
        let mut bench = Bench {
            stage,
            photometer,
            lettering,
            settle: measuring.settle,
        };
        bench.aim(calibration.geometry)?;
        bench.prove(
            calibration,
            Photometer::describe(measuring.model, measuring.connection),
        )
    })
}

/// Finds the level that looks as bright as stripes of two others, and so lies halfway between them in light.
fn bisect_by_eye(stage: &mut Stage, lettering: Lettering, [low, high]: [f64; 2]) -> Result<f64> {
    let (side, mut code) = (
        stage.screen[1] / 4 * 2,
        (255.0 * (low + 0.7 * (high - low))).round(),
    );
    let stripes = Layer::plate(
        Grid::new([side; 2], Content::Stripes([low as f32, high as f32])),
        [0.0; 2],
        stage.screen,
    );
    loop {
        let square = Layer::patch(code / 255.0, [0.0; 2], [f64::from(side / 4 * 2); 2]);
        let hint = "Sit back until the stripes blur. Use the arrows until the square is as bright as they are, then press Space.";
        let scene = Scene {
            layers: vec![stripes.clone(), square],
            ..lettering.page("", hint)
        };
        for press in operator::frame(stage, &scene)? {
            code += match press.usual {
                Some(Button::Left) => -1.0,
                Some(Button::Right) => 1.0,
                Some(Button::Down) => -5.0,
                Some(Button::Up) => 5.0,
                Some(button) if button.leaves_a_page() => return Ok(code / 255.0),
                _ => 0.0,
            };
            code = code
                .min((255.0 * high).round() - 1.0)
                .max((255.0 * low).round() + 1.0);
        }
    }
}

/// `white` is a guess, in cd/m2: the eye gives only the curve's shape.
pub fn by_eye(display: &Display, white: f64) -> Result<Calibration> {
    Desktop::connect()?.open(display.monitor, &Calibration::uncorrected(8), |stage| {
        let (lettering, geometry, identity) = identify(stage, display)?;
        let mut readings = vec![
            Reading {
                level: 0.0,
                luminance: 0.0,
            },
            Reading {
                level: 1.0,
                luminance: white,
            },
        ];
        for pair in [[0, 1], [0, 2], [2, 1], [0, 3]] {
            let ends = pair.map(|index| readings[index]);
            let level = bisect_by_eye(stage, lettering, ends.map(|end| end.level))?;
            readings.push(Reading {
                level,
                luminance: mean(&ends.map(|end| end.luminance)),
            });
        }
        let calibration = Calibration::from_curve(
            &Curve::of(&readings)?,
            readings,
            geometry,
            8,
            Source::ByEye,
            "matches by eye".into(),
        );
        Ok(Calibration {
            identity: Some(identity),
            ..calibration
        })
    })
}
