//! Tests of a rig, each with a verdict and a remedy.

mod check;
mod display;
mod presses;

pub use check::{Check, Verdict};

use super::readiness::proof_age_days;
use crate::base::diagnostic::Result;
use crate::protocol::plan::Tone;
use crate::record::calibration::Calibration;
use crate::rig::devices::{sound::Sound, triggers::Triggers, window::Desktop};
use crate::rig::gpu::{Gpu, Renderer};
use crate::rig::settings::Settings;
use crate::stimulus::text::lettering::Lettering;
use std::time::{Duration, Instant};

const STALE_PROOF_DAYS: f64 = 30.0;

/// `wait` is how long the key test waits for a press.
pub fn examine(
    calibration: Option<&Calibration>,
    settings: &Settings,
    wait: Duration,
) -> Vec<Check> {
    let mut checks = Vec::new();
    match in_window(calibration, settings, wait) {
        Ok(found) => checks.extend(found),
        Err(error) => {
            checks.push(Check::failed("Window", error));
            match offscreen(calibration) {
                Ok(found) => checks.extend(found),
                Err(error) => checks.push(Check::failed("Renderer", error)),
            }
        }
    }

    checks.push(fitness(calibration));
    checks.push(sound());
    if let Some(port) = &settings.trigger_port {
        checks.push(triggers(port));
    }
    checks
}

fn or_nominal(calibration: Option<&Calibration>) -> Calibration {
    calibration.cloned().unwrap_or_else(Calibration::nominal)
}

fn in_window(
    calibration: Option<&Calibration>,
    settings: &Settings,
    wait: Duration,
) -> Result<Vec<Check>> {
    let used = or_nominal(calibration);
    let monitor = used.monitor().or(settings.monitor.as_deref());

    Desktop::connect()?.open(monitor, &used, |stage| {
        let [black, white] = used.range();
        let background = black + 0.25 * (white - black);
        let lettering = Lettering::new(stage.screen, background, used.range());

        let mut checks = display::examine(stage, lettering, calibration)?;
        checks.extend(presses::examine(stage, lettering, settings, wait));
        Ok(checks)
    })
}

fn offscreen(calibration: Option<&Calibration>) -> Result<Vec<Check>> {
    let gpu = Gpu::headless()?;
    display::graphics(&mut Renderer::offscreen(&gpu, &or_nominal(calibration)))
}

/// Whether the calibration will do for real data.
fn fitness(calibration: Option<&Calibration>) -> Check {
    const NAME: &str = "Calibration";
    const CALIBRATE: &str = "run `fechner calibrate`";
    const VERIFY: &str = "run `fechner verify`";

    let Some(calibration) = calibration else {
        return Check::new(NAME, "this rig has none, so only pilots can run").doubtful(CALIBRATE);
    };
    if let Some(why) = calibration.unfit_for_data() {
        return Check::new(NAME, why).bad(CALIBRATE);
    }

    match proof_age_days(calibration) {
        Some(days) => Check::new(NAME, format!("proved {days:.0} days ago"))
            .doubtful_unless(days < STALE_PROOF_DAYS, VERIFY),
        None => Check::new(NAME, "it has never been proved").doubtful(VERIFY),
    }
}

fn sound() -> Check {
    const NAME: &str = "Sound";

    let sound = match Sound::open() {
        Ok(sound) => sound,
        Err(cause) => {
            return Check::new(NAME, cause)
                .bad("connect a speaker; protocols with tones are refused without one");
        }
    };

    let tone = sound.samples(&Tone {
        hertz: 660.0,
        seconds: 0.2,
        volume: 0.3,
    });
    sound.play(&tone, Instant::now() + Duration::from_millis(300));
    std::thread::sleep(Duration::from_millis(600));

    if let Ok(trouble) = sound.troubles.try_recv() {
        return Check::new(NAME, trouble).doubtful("close other programs that use sound");
    }
    let finding = format!(
        "a tone was played on {}, with {} ms of latency",
        sound.name,
        sound.latency().as_millis()
    );
    Check::new(NAME, finding)
}

fn triggers(port: &str) -> Check {
    match Triggers::open(port) {
        Ok(_) => Check::new("Triggers", format!("{port} opens")),
        Err(error) => Check::failed("Triggers", error),
    }
}
