//! The window as the frame thread sees it: show a scene, and learn when it appeared.

use super::frames::{Beat, Refresh};
use super::input::{Input, Press};
use super::platform::Platform;
use super::window::{Opened, name};
use crate::base::diagnostic::{Error, Result};
use crate::record::calibration::{Calibration, Identity};
use crate::rig::gpu::{Gpu, Renderer, WGPU_VERSION};
use crate::session::Clock;
use crate::stimulus::Scene;
use std::collections::VecDeque;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};
use wgpu::CurrentSurfaceTexture;

/// The rate at which frames are paced on a display that does not pace them.
const UNSYNCHRONISED_HZ: f64 = 60.0;

pub struct Stage {
    pub renderer: Renderer,
    pub screen: [u32; 2],
    pub inputs: Receiver<Input>,
    /// The gamepads seen while no session listened.
    pub pads: Vec<String>,
    /// Times are in seconds from this.
    pub origin: Instant,
    /// Frames that have appeared and not been taken: each one's time, and the refreshes missed before it.
    pub shown: VecDeque<(f64, u32)>,
    /// Frames sent and not yet seen to appear.
    in_flight: u32,
    /// How many of those are not to be reported.
    forgotten: u32,
    /// How many frames the system queues before it makes us wait.
    depth: u32,
    count: u32,
    clock: Clock,
    beat: Beat,
    next_tick: Instant,
    configuration: wgpu::SurfaceConfiguration,
    platform: Platform,
    opened: Opened,
}

impl Stage {
    pub(super) fn new(
        opened: Opened,
        inputs: Receiver<Input>,
        calibration: &Calibration,
    ) -> Result<Self> {
        let gpu = Gpu::new(&opened.instance, Some(&opened.surface))?;
        let (format, offered) = (
            Renderer::format(calibration.bits),
            opened.surface.get_capabilities(&gpu.adapter),
        );
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_DST;
        if !offered.formats.contains(&format) || !offered.usages.contains(usage) {
            let cause = format!(
                "this display offers no {format:?} surface that Fechner can draw on, only {:?}",
                offered.formats
            );
            return Err(Error::failure(
                cause,
                "calibrate without --ten-bit, or update the graphics driver",
            ));
        }
        let renderer = Renderer::new(&gpu, format, calibration);
        let asked = Instant::now();
        while opened.window.inner_size() != opened.monitor.size()
            && asked.elapsed() < Duration::from_secs(2)
        {
            std::thread::sleep(Duration::from_millis(2));
        }
        let screen: [u32; 2] = opened.window.inner_size().into();
        let unmanaged = offered
            .color_spaces(format)
            .contains(wgpu::SurfaceColorSpaces::PASS_THROUGH);
        let configuration = wgpu::SurfaceConfiguration {
            usage,
            format,
            color_space: if unmanaged {
                wgpu::SurfaceColorSpace::PassThrough
            } else {
                wgpu::SurfaceColorSpace::Auto
            },
            width: screen[0].max(1),
            height: screen[1].max(1),
            present_mode: wgpu::PresentMode::Fifo,
            desired_maximum_frame_latency: 1,
            alpha_mode: wgpu::CompositeAlphaMode::Auto,
            view_formats: Vec::new(),
        };
        opened.surface.configure(&gpu.device, &configuration);
        let platform = Platform::new(&opened.window);
        Ok(Self {
            renderer,
            screen,
            inputs,
            pads: Vec::new(),
            origin: Instant::now(),
            shown: VecDeque::new(),
            in_flight: 0,
            forgotten: 0,
            depth: 1,
            count: 0,
            clock: if platform.has_presentation_times() {
                Clock::Presentation
            } else {
                Clock::Estimate
            },
            beat: Beat::new(UNSYNCHRONISED_HZ),
            next_tick: Instant::now(),
            configuration,
            platform,
            opened,
        })
    }

    pub fn seconds(&self, time: Instant) -> f64 {
        time.saturating_duration_since(self.origin).as_secs_f64()
    }

    /// How many frames have been sent, for moving the dither.
    pub fn count(&self) -> u32 {
        self.count
    }

    /// When the frame that is `ahead` after the next one to be sent should appear.
    pub fn expected(&self, ahead: u32) -> Instant {
        self.origin
            + Duration::from_secs_f64(self.beat.expected(self.in_flight + 1 + ahead).max(0.0))
    }

    fn appeared(&mut self, time: Option<Instant>) {
        if self.in_flight > 0 {
            self.in_flight -= 1;
            let frame = self.beat.frame(time.map(|time| self.seconds(time)));
            self.shown.extend((self.forgotten == 0).then_some(frame));
            self.forgotten = self.forgotten.saturating_sub(1);
        }
    }

    /// From now on, reports only the frames that are yet to be sent.
    pub fn forget_frames(&mut self) {
        self.shown.clear();
        self.forgotten = self.in_flight;
    }

    pub fn show(&mut self, scene: &Scene) {
        let acquired = self.opened.surface.get_current_texture();
        if self.clock == Clock::Estimate && self.in_flight >= self.depth {
            // A buffer is released when the one after it reaches the screen.
            self.appeared(Some(Instant::now()));
        }
        (self.in_flight, self.count) = (self.in_flight + 1, self.count.wrapping_add(1));
        let (CurrentSurfaceTexture::Success(frame) | CurrentSurfaceTexture::Suboptimal(frame)) =
            acquired
        else {
            self.opened
                .surface
                .configure(&self.renderer.gpu.device, &self.configuration);
            std::thread::sleep(Duration::from_secs_f64(self.beat.period));
            return self.appeared(None);
        };
        self.renderer.draw(scene, &frame.texture);
        if self.clock == Clock::Unsynchronised {
            std::thread::sleep(self.next_tick.saturating_duration_since(Instant::now()));
            let period = Duration::from_secs_f64(self.beat.period);
            self.next_tick = self.next_tick.max(Instant::now() - period / 2) + period;
        }
        self.platform.before_present();
        self.renderer.gpu.queue.present(frame);
        if self.clock == Clock::Unsynchronised {
            self.appeared(Some(Instant::now()));
        }
        self.platform
            .presented()
            .into_iter()
            .for_each(|time| self.appeared(time));
    }

    fn timed(&mut self, scene: &Scene, frames: usize, delay: Duration) -> Vec<f64> {
        self.shown.clear();
        let started = Instant::now();
        while self.shown.len() < frames && started.elapsed() < Duration::from_secs(10) {
            std::thread::sleep(delay);
            self.show(&Scene {
                dither: self.count,
                ..scene.clone()
            });
        }
        let mut times: Vec<f64> = self.shown.drain(..).map(|(time, _)| time).collect();
        times.dedup();
        times
    }

    /// Lets the queue drain, and counts the frames that it then takes without waiting for a refresh.
    fn queue_depth(&mut self, scene: &Scene) -> u32 {
        let period = Duration::from_secs_f64(self.beat.period);
        std::thread::sleep(5 * period);
        let drained = Instant::now();
        let taken = (0..6).filter(|_| {
            self.show(scene);
            drained.elapsed() < period.mul_f64(0.7)
        });
        (taken.count() as u32).clamp(1, 3)
    }

    /// Measures the refresh rate while showing a scene, and finds whether frames wait for it.
    pub fn measure(&mut self, scene: &Scene, frames: usize) -> Result<Refresh> {
        let fit = |times: Vec<f64>, clock| match times.len() > 2 {
            true => Ok(Refresh::fit(&times, clock)),
            false => Err(Error::failure(
                "no frames reach the screen",
                "wake the monitor, and switch variable refresh off",
            )),
        };
        self.timed(scene, 6, Duration::ZERO);
        self.platform.take_keyboard();
        let mut refresh = fit(self.timed(scene, frames, Duration::ZERO), self.clock)?;
        let as_reported = self
            .reported_mode()
            .1
            .is_some_and(|rate| (refresh.hertz / rate - 1.0).abs() < 0.03);
        if self.clock == Clock::Estimate && !as_reported {
            // A refresh keeps a steady beat whatever we do between frames.
            let delayed = fit(
                self.timed(scene, frames, Duration::from_secs_f64(0.5 / refresh.hertz)),
                self.clock,
            )?;
            if !refresh.agrees_with(&delayed) {
                self.clock = Clock::Unsynchronised;
                refresh = fit(
                    self.timed(scene, frames.min(20), Duration::ZERO),
                    self.clock,
                )?;
            }
        }
        if self.clock == Clock::Unsynchronised {
            refresh.hertz = UNSYNCHRONISED_HZ;
        }
        self.beat.period = refresh.hertz.recip();
        if self.clock == Clock::Estimate {
            self.depth = (0..3).map(|_| self.queue_depth(scene)).max().unwrap_or(1);
        }
        let (asked, actual) = (
            name(&self.opened.monitor),
            self.opened.window.current_monitor(),
        );
        match actual
            .map(|monitor| name(&monitor))
            .filter(|actual| *actual != asked)
        {
            Some(actual) => Err(Error::failure(
                format!("the window opened on {actual}, not on {asked}"),
                "make that monitor the primary one",
            )),
            None => Ok(refresh),
        }
    }

    /// The presses since the last call, outside a session. Escape, or closing the window, gives `None`.
    pub fn presses(&mut self) -> Option<Vec<Press>> {
        let (mut presses, mut escaped) = (Vec::new(), false);
        for input in self.inputs.try_iter() {
            match input {
                Input::Press(press) => presses.push(press),
                Input::Escape | Input::Close => escaped = true,
                Input::Plugged(name) => self.pads.push(name),
                Input::Hidden | Input::Visible | Input::Unplugged => {}
            }
        }
        (!escaped).then_some(presses)
    }

    /// Shows a scene for one frame, outside a session.
    pub fn idle(&mut self, scene: &Scene) -> Option<Vec<Press>> {
        self.shown.clear();
        self.show(&Scene {
            dither: self.count,
            ..scene.clone()
        });
        self.presses()
    }

    pub fn identity(&self, refresh: &Refresh) -> Identity {
        let adapter = self.renderer.gpu.adapter.get_info();
        Identity {
            monitor: name(&self.opened.monitor),
            refresh_hz: Some(refresh.hertz).filter(|_| refresh.clock != Clock::Unsynchronised),
            adapter: adapter.name,
            backend: adapter.backend.to_string(),
            surface_format: format!("{:?}", self.configuration.format),
            driver: format!("{} {}", adapter.driver, adapter.driver_info),
            wgpu: WGPU_VERSION.into(),
            system_ramp: self.system_ramp(),
        }
    }

    pub fn system_ramp(&self) -> Option<u64> {
        self.platform.gamma_ramp()
    }

    pub fn monitors(&self) -> &[String] {
        &self.opened.monitors
    }

    /// The monitor's mode as the system reports it: its size, and its rate if known.
    pub fn reported_mode(&self) -> ([u32; 2], Option<f64>) {
        let rate = self
            .opened
            .monitor
            .refresh_rate_millihertz()
            .filter(|&rate| rate > 0);
        (
            self.opened.monitor.size().into(),
            rate.map(|rate| f64::from(rate) / 1e3),
        )
    }

    pub fn scale_factor(&self) -> f64 {
        self.opened.window.scale_factor()
    }

    pub fn is_resized(&self) -> bool {
        <[u32; 2]>::from(self.opened.window.inner_size()) != self.screen
    }
}
