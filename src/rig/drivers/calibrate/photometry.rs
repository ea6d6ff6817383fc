//! The photometer pass and its proof.

use super::bench::{Bench, Measuring};
use super::display::{Display, TIMED_FRAMES};
use super::saved;
use crate::base::diagnostic::{Error, Result};
use crate::base::files;
use crate::base::statistics::{deviation, mean};
use crate::record::calibration::{Calibration, Geometry, Proof, Reading, Source};
use crate::rig::calibration::Curve;
use crate::rig::calibration::pass::{PROOF_LENGTH, Pass, proof_levels};
use crate::rig::devices::window::Desktop;
use crate::rig::drivers::operator::Entry;
use crate::rig::drivers::readiness::{match_display, stay_awake};
use crate::stimulus::text::lettering::Lettering;
use itertools::Itertools;
use std::path::Path;
use std::time::Instant;

/// The worst error that a proof may have, as a share of the range.
const TOLERANCE: f64 = 0.015;

/// Measures a display and proves the result. Readings are kept in `readings_file` as they come,
/// and a later pass goes on from them.
pub fn pass(
    display: &Display,
    measuring: &Measuring,
    every_code: bool,
    readings_file: &Path,
) -> Result<Calibration> {
    let earlier = saved::read(readings_file)?;
    measuring.require_port()?;

    let uncorrected = Calibration::uncorrected(display.bits);
    Desktop::connect()?.open(display.monitor, &uncorrected, |stage| {
        let _awake = stay_awake();
        let found = display.identify(stage)?;

        let mut bench = Bench::new(stage, found.lettering, measuring)?;
        bench.aim(found.geometry)?;
        if display.bits == 10 {
            prove_ten_bits(&mut bench)?;
        }

        let readings = measure(&mut bench, &Pass::new(every_code), earlier, readings_file)?;
        let mut calibration = fit(readings, found.geometry, display.bits, bench.instrument())?;
        calibration.identity = Some(found.identity);

        let proof = prove(&mut bench, &calibration)?;
        calibration.proofs.push(proof);
        Ok(calibration)
    })
}

/// Proves a calibration afresh. `monitor` serves if the calibration names none.
pub fn verify(
    calibration: &Calibration,
    monitor: Option<&str>,
    measuring: &Measuring,
) -> Result<Proof> {
    measuring.require_port()?;

    let monitor = calibration.monitor().or(monitor);
    Desktop::connect()?.open(monitor, calibration, |stage| {
        let _awake = stay_awake();
        let range = calibration.range();
        let lettering = Lettering::new(stage.screen, mean(&range), range);
        let refresh = stage.measure(&lettering.page("", ""), TIMED_FRAMES)?;
        match_display(calibration, stage.screen, &stage.identity(&refresh))?;

        let mut bench = Bench::new(stage, lettering, measuring)?;
        bench.aim(calibration.geometry)?;
        prove(&mut bench, calibration)
    })
}

/// Codes 801 and 803 of 1023 are one code in 8 bits, whether that is by rounding or by cutting.
fn prove_ten_bits(bench: &mut Bench) -> Result<()> {
    const LOW: f64 = 801.0 / 1023.0;
    const HIGH: f64 = 803.0 / 1023.0;

    // This order cancels a steady drift.
    let levels = [LOW, HIGH, HIGH, LOW].repeat(6);
    let luminances = bench.read_all(&levels, "Testing for 10 bits", |_| None)?;
    let (rounds, _) = luminances.as_chunks();
    let rises = rounds
        .iter()
        .map(|[low, high, high_again, low_again]| (high + high_again) / (low + low_again) - 1.0)
        .collect_vec();

    let rise = mean(&rises);
    let standard_error = deviation(&rises) / (rises.len() as f64).sqrt();
    if rise > 0.002 && rise > 4.0 * standard_error {
        return Ok(());
    }
    Err(Error::failure(
        "the readings do not show that 10 bits reach the panel",
        "calibrate without --ten-bit; the dither makes up the difference",
    ))
}

/// Adds to the readings until the pass is complete.
fn measure(
    bench: &mut Bench,
    pass: &Pass,
    mut readings: Vec<Reading>,
    readings_file: &Path,
) -> Result<Vec<Reading>> {
    let progress = Progress {
        started: Instant::now(),
        done_at_start: readings.len(),
        length: pass.length,
    };
    let bar = indicatif::ProgressBar::new(pass.length as u64);

    while let Some(level) = pass.next(&readings) {
        let caption = progress.caption(readings.len());
        bar.set_position(readings.len() as u64);

        let doubt = |typed| Pass::doubt(&readings, level, typed);
        match bench.read(level, &caption, doubt)? {
            Entry::Number(luminance) => readings.push(Reading { level, luminance }),
            Entry::Undo => {
                readings.pop();
            }
        }
        saved::write(readings_file, &readings)?;
    }

    bar.finish_and_clear();
    Ok(readings)
}

struct Progress {
    started: Instant,
    done_at_start: usize,
    length: usize,
}

impl Progress {
    fn caption(&self, done: usize) -> String {
        let done_since_start = done.saturating_sub(self.done_at_start).max(1);
        let seconds_each = self.started.elapsed().as_secs_f64() / done_since_start as f64;
        let left = self.length + PROOF_LENGTH - done;
        let minutes = (seconds_each * left as f64 / 60.0).ceil().max(1.0);

        format!(
            "Reading {} of {}; about {minutes} min left. Escape stops, and keeps the readings.",
            done + 1,
            self.length
        )
    }
}

fn fit(
    readings: Vec<Reading>,
    geometry: Geometry,
    bits: u32,
    origin: String,
) -> Result<Calibration> {
    let curve = Curve::of(&readings)?;
    let calibration =
        Calibration::from_curve(&curve, readings, geometry, bits, Source::Photometer, origin);

    calibration.validate().map_err(|cause| {
        Error::failure(
            format!("these readings give no calibration: {cause}"),
            "aim the photometer and start afresh",
        )
    })?;
    Ok(calibration)
}

fn prove(bench: &mut Bench, calibration: &Calibration) -> Result<Proof> {
    let range = calibration.range();
    let asked = proof_levels(range);

    bench.linearise(calibration);
    let measured = bench.read_all(&asked, "Proof", Some)?;

    Ok(Proof::new(
        &asked,
        &measured,
        range,
        TOLERANCE,
        files::now(),
        bench.instrument(),
    ))
}
