//! Tests of the display: its timing, its mode and the renderer behind it.

use super::check::Check;
use crate::base::diagnostic::Result;
use crate::record::calibration::{Calibration, Identity};
use crate::rig::devices::Refresh;
use crate::rig::devices::stage::Stage;
use crate::rig::drivers::readiness::match_display;
use crate::rig::gpu::Renderer;
use crate::stimulus::text::lettering::Lettering;

const TIMED_FRAMES: usize = 180;

pub fn examine(
    stage: &mut Stage,
    lettering: Lettering,
    calibration: Option<&Calibration>,
) -> Result<Vec<Check>> {
    let timing = Timing {
        refresh: stage.measure(&lettering.page("Timing the display", ""), TIMED_FRAMES)?,
        reported_hertz: stage.reported_hertz(),
    };
    let identity = stage.identity(&timing.refresh);

    let mut checks = vec![
        timing.rate(&identity.monitor),
        timing.synchronisation(),
        timing.steadiness(),
        timing.variable_refresh(),
        scaling(stage),
        gamma_ramp(&identity),
    ];
    checks.extend(graphics(&mut stage.renderer)?);
    if let Some(calibration) = calibration {
        checks.push(same_display(calibration, stage.screen, &identity));
    }
    Ok(checks)
}

struct Timing {
    refresh: Refresh,
    reported_hertz: Option<f64>,
}

impl Timing {
    fn is_as_reported(&self) -> bool {
        self.reported_hertz
            .is_none_or(|reported| self.refresh.is_near(reported))
    }

    fn is_steady(&self) -> bool {
        self.refresh.jitter_ms < 1.0
    }

    fn rate(&self, monitor: &str) -> Check {
        let measured = self.refresh.hertz;
        let reported = match self.reported_hertz {
            Some(hertz) => format!("{hertz:.2} Hz"),
            None => "none".into(),
        };

        let finding = format!("{measured:.2} Hz on {monitor}; the system reports {reported}");
        Check::new("Refresh rate", finding).doubtful_unless(
            self.is_as_reported(),
            "choose a fixed rate, and close other programs",
        )
    }

    fn synchronisation(&self) -> Check {
        let finding = format!("frame times are {}", self.refresh.clock.meaning());
        Check::new("Synchronised", finding).bad_unless(
            self.refresh.is_synchronised(),
            "switch vertical sync on, and variable refresh off",
        )
    }

    fn steadiness(&self) -> Check {
        let finding = format!(
            "{:.2} ms of jitter, and {} of {TIMED_FRAMES} refreshes missed",
            self.refresh.jitter_ms, self.refresh.missed
        );
        Check::new("Steadiness", finding).doubtful_unless(
            self.is_steady() && self.refresh.missed == 0,
            "close other programs, and switch power saving off",
        )
    }

    fn variable_refresh(&self) -> Check {
        const NAME: &str = "Variable refresh";
        if self.refresh.is_synchronised() && self.is_steady() && self.is_as_reported() {
            Check::new(NAME, "no sign of it")
        } else {
            Check::new(NAME, "the beat is not fixed")
                .doubtful("switch G-Sync, FreeSync or ProMotion off")
        }
    }
}

fn scaling(stage: &Stage) -> Check {
    let [width, height] = stage.screen;
    let scale = stage.scale_factor();
    let is_native = stage.reported_size() == stage.screen && scale.fract() == 0.0;

    let finding = format!(
        "{width} x {height} px, with the desktop scaled to {:.0}%",
        100.0 * scale
    );
    Check::new("Scaling", finding).doubtful_unless(is_native, "use the panel's native mode at 100%")
}

fn gamma_ramp(identity: &Identity) -> Check {
    let finding = if identity.system_ramp.is_some() {
        "readable, and checked before each trial"
    } else {
        "unreadable here; only `verify` can show a night light"
    };
    Check::new("Gamma ramp", finding)
}

/// The tests that need no window.
pub fn graphics(renderer: &mut Renderer) -> Result<Vec<Check>> {
    Ok(vec![adapter(renderer), output_stage(renderer)?])
}

fn adapter(renderer: &Renderer) -> Check {
    let adapter = renderer.gpu.adapter.get_info();
    let name = format!("{} on {}", adapter.name, adapter.backend);

    if adapter.device_type == wgpu::DeviceType::Cpu {
        Check::new("Renderer", format!("{name}, a software renderer"))
            .doubtful("install the graphics card's driver; large stimuli may drop frames")
    } else {
        Check::new("Renderer", name)
    }
}

fn output_stage(renderer: &mut Renderer) -> Result<Check> {
    let error = renderer.output_error()?;
    let finding = format!("read back within {error:.0e} of the range");
    Ok(Check::new("Output stage", finding).bad_unless(
        error < Renderer::LARGEST_OUTPUT_ERROR,
        "update the graphics driver",
    ))
}

fn same_display(calibration: &Calibration, screen: [u32; 2], identity: &Identity) -> Check {
    const NAME: &str = "Display";
    match match_display(calibration, screen, identity) {
        Ok(changes) if changes.is_empty() => Check::new(NAME, "is the calibrated one"),
        Ok(changes) => Check::new(NAME, changes.join("; ")).doubtful("run `fechner verify`"),
        Err(error) => Check::failed(NAME, error),
    }
}
