//! Tests of a rig, each with a verdict and a remedy.

use crate::base::diagnostic::Result;
use crate::protocol::Tone;
use crate::record::calibration::Calibration;
use crate::rig::devices::{sound::Sound, stage::Stage, triggers::Triggers, window::Desktop};
use crate::rig::gpu::{Gpu, Renderer};
use crate::rig::settings::Settings;
use crate::session::{Clock, Lettering};
use std::time::{Duration, Instant};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Good,
    Doubtful,
    Bad,
}

pub struct Check {
    pub name: &'static str,
    pub verdict: Verdict,
    pub finding: String,
    /// What to do unless it is good.
    pub remedy: String,
}

fn check(
    name: &'static str,
    good: bool,
    otherwise: Verdict,
    finding: impl ToString,
    remedy: &str,
) -> Check {
    Check {
        name,
        verdict: if good { Verdict::Good } else { otherwise },
        finding: finding.to_string(),
        remedy: remedy.into(),
    }
}

fn failed(name: &'static str, error: crate::base::diagnostic::Error) -> Check {
    let fault = error.into_fault();
    check(name, false, Verdict::Bad, fault.cause, &fault.remedy)
}

fn graphics(renderer: &mut Renderer) -> Result<[Check; 2]> {
    let (adapter, error) = (renderer.gpu.adapter.get_info(), renderer.output_error()?);
    let software = adapter.device_type == wgpu::DeviceType::Cpu;
    let name = format!(
        "{} on {}{}",
        adapter.name,
        adapter.backend,
        if software {
            ", a software renderer"
        } else {
            ""
        }
    );
    Ok([
        check(
            "Renderer",
            !software,
            Verdict::Doubtful,
            name,
            "install the graphics card's driver; large stimuli may drop frames",
        ),
        check(
            "Output stage",
            error < Renderer::LARGEST_OUTPUT_ERROR,
            Verdict::Bad,
            format!("read back within {error:.0e} of the range"),
            "update the graphics driver",
        ),
    ])
}

fn screen(
    stage: &mut Stage,
    calibration: Option<&Calibration>,
    settings: &Settings,
    wait: Duration,
) -> Result<Vec<Check>> {
    use Verdict::{Bad, Doubtful};
    let range = calibration.map_or_else(|| Calibration::nominal().range(), Calibration::range);
    let lettering = Lettering::new(stage.screen, range[0] + 0.25 * (range[1] - range[0]), range);
    let refresh = stage.measure(&lettering.page("Timing the display", ""), 180)?;
    let ((mode, reported), identity, synchronised) = (
        stage.reported_mode(),
        stage.identity(&refresh),
        refresh.clock != Clock::Unsynchronised,
    );
    let (as_reported, steady) = (
        reported.is_none_or(|rate| (refresh.hertz / rate - 1.0).abs() < 0.03),
        refresh.jitter_ms < 1.0,
    );
    let rate = format!(
        "{:.2} Hz on {}; the system reports {}",
        refresh.hertz,
        identity.monitor,
        reported.map_or("none".into(), |rate| format!("{rate:.2} Hz"))
    );
    let jitter = format!(
        "{:.2} ms of jitter, and {} of 180 refreshes missed",
        refresh.jitter_ms, refresh.missed
    );
    let size = format!(
        "{} x {} px, with the desktop scaled to {:.0}%",
        stage.screen[0],
        stage.screen[1],
        100.0 * stage.scale_factor()
    );
    let fixed = synchronised && steady && as_reported;
    let mut checks = vec![
        check(
            "Refresh rate",
            as_reported,
            Doubtful,
            rate,
            "choose a fixed rate, and close other programs",
        ),
        check(
            "Synchronised",
            synchronised,
            Bad,
            format!("frame times are {}", refresh.clock.meaning()),
            "switch vertical sync on, and variable refresh off",
        ),
        check(
            "Steadiness",
            steady && refresh.missed == 0,
            Doubtful,
            jitter,
            "close other programs, and switch power saving off",
        ),
        check(
            "Variable refresh",
            fixed,
            Doubtful,
            if fixed {
                "no sign of it"
            } else {
                "the beat is not fixed"
            },
            "switch G-Sync, FreeSync or ProMotion off",
        ),
        check(
            "Scaling",
            mode == stage.screen && stage.scale_factor().fract() == 0.0,
            Doubtful,
            size,
            "use the panel's native mode at 100%",
        ),
        check(
            "Gamma ramp",
            true,
            Doubtful,
            if identity.system_ramp.is_some() {
                "readable, and checked before each trial"
            } else {
                "unreadable here; only `verify` can show a night light"
            },
            "",
        ),
    ];
    checks.extend(graphics(&mut stage.renderer)?);
    checks.extend(calibration.map(|calibration| {
        match super::match_display(calibration, stage.screen, &identity) {
            Ok(changes) if changes.is_empty() => {
                check("Display", true, Bad, "is the calibrated one", "")
            }
            Ok(changes) => check(
                "Display",
                false,
                Doubtful,
                changes.join("; "),
                "run `fechner verify`",
            ),
            Err(error) => failed("Display", error),
        }
    }));
    let (mut heard, mut deadline) = ([Vec::new(), Vec::new()], Instant::now() + wait);
    while Instant::now() < deadline {
        let text = format!(
            "Press each key and gamepad button that observers will use.\n\n{}",
            heard.concat().join(",  ")
        );
        let Some(presses) =
            stage.idle(&lettering.page(&text, "This ends by itself, or with Escape."))
        else {
            break;
        };
        for press in presses {
            let meaning = press
                .meaning(settings, settings.seats.len().max(1))
                .map_or("nothing".into(), |(_, button)| button.to_string());
            let (list, entry): (&mut Vec<String>, _) = (
                &mut heard[usize::from(press.pad.is_some())],
                format!("{} = {meaning}", press.control),
            );
            if !list.contains(&entry) {
                list.push(entry);
            }
            deadline = Instant::now() + wait;
        }
    }
    let listed = |entries: &[String], none: &str| {
        if entries.is_empty() {
            none.into()
        } else {
            entries.join(", ")
        }
    };
    checks.push(check(
        "Keys",
        !heard[0].is_empty(),
        Doubtful,
        listed(&heard[0], "none was pressed"),
        "run this again, and press the keys when asked",
    ));
    let pads = if stage.pads.is_empty() {
        "none is plugged in".into()
    } else {
        format!(
            "{}: {}",
            stage.pads.join(", "),
            listed(&heard[1], "nothing was pressed")
        )
    };
    checks.push(check(
        "Gamepad",
        stage.pads.is_empty() || !heard[1].is_empty(),
        Doubtful,
        pads,
        "press its buttons when asked; `fechner bind` changes their meanings",
    ));
    Ok(checks)
}

fn sound() -> Check {
    let sound = match Sound::open() {
        Ok(sound) => sound,
        Err(cause) => {
            return check(
                "Sound",
                false,
                Verdict::Bad,
                cause,
                "connect a speaker; protocols with tones are refused without one",
            );
        }
    };
    let tone = sound.samples(&Tone {
        hertz: 660.0,
        seconds: 0.2,
        volume: 0.3,
    });
    sound.play(&tone, Instant::now() + Duration::from_millis(300));
    std::thread::sleep(Duration::from_millis(600));
    let finding = format!(
        "a tone was played on {}, with {} ms of latency",
        sound.name,
        sound.latency().as_millis()
    );
    let trouble = sound.troubles.try_recv().ok();
    check(
        "Sound",
        trouble.is_none(),
        Verdict::Doubtful,
        trouble.unwrap_or(finding),
        "close other programs that use sound",
    )
}

/// `wait` is how long the key test waits for a press.
pub fn examine(
    calibration: Option<&Calibration>,
    settings: &Settings,
    wait: Duration,
) -> Vec<Check> {
    let used = calibration.cloned().unwrap_or_else(Calibration::nominal);
    let monitor = used.monitor().or(settings.monitor.as_deref());
    let windowed = Desktop::connect().and_then(|desktop| {
        desktop.open(monitor, &used, |stage| {
            screen(stage, calibration, settings, wait)
        })
    });
    let mut checks = windowed.unwrap_or_else(|error| {
        let offscreen =
            Gpu::headless().and_then(|gpu| graphics(&mut Renderer::offscreen(&gpu, &used)));
        [failed("Window", error)]
            .into_iter()
            .chain(offscreen.map_or_else(|error| vec![failed("Renderer", error)], Vec::from))
            .collect()
    });
    let age = super::preflight::proof_age_days(&used);
    checks.push(match (calibration.map(Calibration::unfit_for_data), age) {
        (None, _) => check(
            "Calibration",
            false,
            Verdict::Doubtful,
            "this rig has none, so only pilots can run",
            "run `fechner calibrate`",
        ),
        (Some(Some(why)), _) => check(
            "Calibration",
            false,
            Verdict::Bad,
            why,
            "run `fechner calibrate`",
        ),
        (_, Some(days)) => check(
            "Calibration",
            days < 30.0,
            Verdict::Doubtful,
            format!("proved {days:.0} days ago"),
            "run `fechner verify`",
        ),
        (_, None) => check(
            "Calibration",
            false,
            Verdict::Doubtful,
            "it has never been proved",
            "run `fechner verify`",
        ),
    });
    checks.push(sound());
    checks.extend(
        settings
            .trigger_port
            .as_deref()
            .map(|port| match Triggers::open(port) {
                Ok(_) => check("Triggers", true, Verdict::Bad, format!("{port} opens"), ""),
                Err(error) => failed("Triggers", error),
            }),
    );
    checks
}
