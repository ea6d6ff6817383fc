//! The window as the frame thread sees it: show a scene, and learn when it appeared.

mod measure;
mod surface;

use super::frames::{Beat, Refresh};
use super::full_screen::FullScreen;
use super::input::{Input, Press};
use super::platform::Platform;
use crate::base::diagnostic::Result;
use crate::record::calibration::{Calibration, Identity};
use crate::record::header::Clock;
use crate::rig::gpu::{Gpu, Renderer, WGPU_VERSION};
use crate::stimulus::scene::Scene;
use std::collections::VecDeque;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};
use wgpu::CurrentSurfaceTexture::{Suboptimal, Success};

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
    /// Frames that have appeared and not been taken: each one's time, and the refreshes missed
    /// before it.
    pub shown: VecDeque<(f64, u32)>,

    frames_sent: u32,
    /// Frames sent and not yet seen to appear.
    in_flight: u32,
    /// How many of those are not to be reported.
    forgotten: u32,
    /// How many frames the system queues before it makes us wait.
    queue_depth: u32,
    clock: Clock,
    beat: Beat,
    /// When to send the next frame to a display that does not pace them.
    next_tick: Instant,

    configuration: wgpu::SurfaceConfiguration,
    /// It holds pointers into the window, so it comes before `full_screen`, to be dropped first.
    platform: Platform,
    full_screen: FullScreen,
}

impl Stage {
    pub(super) fn new(
        full_screen: FullScreen,
        inputs: Receiver<Input>,
        calibration: &Calibration,
    ) -> Result<Self> {
        let gpu = Gpu::new(&full_screen.instance, Some(&full_screen.surface))?;
        let format = Renderer::format(calibration.bits);
        let offered = full_screen.surface.get_capabilities(&gpu.adapter);
        surface::require(&offered, format)?;
        let renderer = Renderer::new(&gpu, format, calibration);

        let screen = full_screen.settled_size();
        let configuration = surface::configuration(&offered, format, screen);
        full_screen.surface.configure(&gpu.device, &configuration);

        let platform = Platform::new(&full_screen.window);
        let clock = if platform.has_presentation_times() {
            Clock::Presentation
        } else {
            Clock::Estimate
        };

        Ok(Self {
            renderer,
            screen,
            inputs,
            pads: Vec::new(),
            origin: Instant::now(),
            shown: VecDeque::new(),
            frames_sent: 0,
            in_flight: 0,
            forgotten: 0,
            queue_depth: 1,
            clock,
            beat: Beat::new(UNSYNCHRONISED_HZ),
            next_tick: Instant::now(),
            configuration,
            platform,
            full_screen,
        })
    }

    pub fn seconds(&self, time: Instant) -> f64 {
        time.saturating_duration_since(self.origin).as_secs_f64()
    }

    /// How many frames have been sent, for moving the dither.
    pub fn count(&self) -> u32 {
        self.frames_sent
    }

    /// When the frame that is `ahead` after the next one to be sent should appear.
    pub fn expected(&self, ahead: u32) -> Instant {
        let seconds = self.beat.expected(self.in_flight + 1 + ahead);
        self.origin + Duration::from_secs_f64(seconds.max(0.0))
    }

    fn period(&self) -> Duration {
        Duration::from_secs_f64(self.beat.period)
    }

    /// From now on, reports only the frames that are yet to be sent.
    pub fn forget_frames(&mut self) {
        self.shown.clear();
        self.forgotten = self.in_flight;
    }

    pub fn show(&mut self, scene: &Scene) {
        let acquired = self.full_screen.surface.get_current_texture();
        if self.clock == Clock::Estimate && self.in_flight >= self.queue_depth {
            // A buffer is released when the one after it reaches the screen.
            self.appeared(Some(Instant::now()));
        }
        self.in_flight += 1;
        self.frames_sent = self.frames_sent.wrapping_add(1);

        match acquired {
            Success(frame) | Suboptimal(frame) => {
                self.renderer.draw(scene, &frame.texture);
                self.present(frame);
            }
            _ => self.skip_frame(),
        }
    }

    fn present(&mut self, frame: wgpu::SurfaceTexture) {
        let is_paced_by_us = self.clock == Clock::Unsynchronised;
        if is_paced_by_us {
            self.wait_for_tick();
        }

        self.platform.before_present();
        self.renderer.gpu.queue.present(frame);

        if is_paced_by_us {
            self.appeared(Some(Instant::now()));
        }
        for time in self.platform.presented() {
            self.appeared(time);
        }
    }

    fn wait_for_tick(&mut self) {
        std::thread::sleep(self.next_tick.saturating_duration_since(Instant::now()));

        // A late frame must not be followed by a burst that catches up.
        let period = self.period();
        self.next_tick = self.next_tick.max(Instant::now() - period / 2) + period;
    }

    /// The surface gave nothing to draw on: sets it up again, and lets a refresh go by.
    fn skip_frame(&mut self) {
        let surface = &self.full_screen.surface;
        surface.configure(&self.renderer.gpu.device, &self.configuration);
        std::thread::sleep(self.period());
        self.appeared(None);
    }

    /// The oldest frame in flight appeared, or with `None` was discarded unseen.
    fn appeared(&mut self, time: Option<Instant>) {
        if self.in_flight == 0 {
            return;
        }
        self.in_flight -= 1;

        let frame = self.beat.frame(time.map(|time| self.seconds(time)));
        if self.forgotten > 0 {
            self.forgotten -= 1;
        } else {
            self.shown.push_back(frame);
        }
    }

    /// Shows a still scene, moving its dither on.
    fn show_dithered(&mut self, scene: &Scene) {
        self.show(&Scene {
            dither: self.frames_sent,
            ..scene.clone()
        });
    }

    /// Shows a scene for one frame, outside a session, and gives the [`Self::presses`].
    pub fn idle(&mut self, scene: &Scene) -> Option<Vec<Press>> {
        self.shown.clear();
        self.show_dithered(scene);
        self.presses()
    }

    /// The presses since the last call, outside a session. Escape, or closing the window, gives
    /// `None`.
    pub fn presses(&mut self) -> Option<Vec<Press>> {
        let mut presses = Vec::new();
        let mut escaped = false;
        for input in self.inputs.try_iter() {
            match input {
                Input::Press(press) => presses.push(press),
                Input::Escape | Input::Close => escaped = true,
                Input::Plugged(name) => self.pads.push(name),
                // Only their number matters once one has gone.
                Input::Unplugged => self.pads.truncate(self.pads.len().saturating_sub(1)),
                Input::Hidden | Input::Visible => {}
            }
        }

        if escaped { None } else { Some(presses) }
    }

    pub fn identity(&self, refresh: &Refresh) -> Identity {
        let adapter = self.renderer.gpu.adapter.get_info();
        Identity {
            monitor: self.full_screen.monitor_name(),
            refresh_hz: refresh.is_synchronised().then_some(refresh.hertz),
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
        &self.full_screen.monitors
    }

    /// The size of the monitor's mode, as the system reports it.
    pub fn reported_size(&self) -> [u32; 2] {
        self.full_screen.monitor.size().into()
    }

    /// The rate of the monitor's mode, if the system reports it.
    pub fn reported_hertz(&self) -> Option<f64> {
        let millihertz = self.full_screen.monitor.refresh_rate_millihertz()?;
        (millihertz > 0).then_some(f64::from(millihertz) / 1e3)
    }

    pub fn scale_factor(&self) -> f64 {
        self.full_screen.window.scale_factor()
    }

    pub fn is_resized(&self) -> bool {
        self.full_screen.size() != self.screen
    }
}
