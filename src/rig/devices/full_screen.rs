//! A window that fills one monitor, and the surface that it is drawn through.

use crate::base::diagnostic::{Error, Result};
use crate::rig::gpu::Gpu;
use std::sync::Arc;
use std::time::{Duration, Instant};
use winit::event_loop::ActiveEventLoop;
use winit::monitor::MonitorHandle;
use winit::window::{Fullscreen, Window};

pub struct FullScreen {
    pub window: Arc<Window>,
    pub instance: wgpu::Instance,
    pub surface: wgpu::Surface<'static>,
    /// The monitor that was asked for.
    pub monitor: MonitorHandle,
    /// The names of all of the rig's monitors.
    pub monitors: Vec<String>,
}

pub fn no_window(cause: impl std::fmt::Display) -> Error {
    Error::failure(
        format!("no window could be opened: {cause}"),
        "run this at the rig's own screen; `simulate` needs none",
    )
}

impl FullScreen {
    /// On the `wanted` monitor, or else the primary one.
    pub fn open(event_loop: &ActiveEventLoop, wanted: Option<&str>) -> Result<Self> {
        let available = event_loop.available_monitors();
        let monitors: Vec<String> = available.map(|monitor| name(&monitor)).collect();
        let monitor = match wanted {
            Some(wanted) => named_monitor(event_loop, wanted, &monitors)?,
            None => usual_monitor(event_loop)?,
        };

        // With no window manager to grant full screen, the size and the place do it.
        let attributes = Window::default_attributes()
            .with_title("Fechner")
            .with_inner_size(monitor.size())
            .with_position(monitor.position())
            .with_fullscreen(Some(Fullscreen::Borderless(Some(monitor.clone()))));
        let window = Arc::new(event_loop.create_window(attributes).map_err(no_window)?);
        let instance = Gpu::instance();
        window.set_cursor_visible(false);

        Ok(Self {
            surface: instance.create_surface(window.clone()).map_err(no_window)?,
            window,
            instance,
            monitor,
            monitors,
        })
    }

    pub fn size(&self) -> [u32; 2] {
        self.window.inner_size().into()
    }

    /// The size, once the window has had time to grow to the monitor's.
    pub fn settled_size(&self) -> [u32; 2] {
        let started = Instant::now();
        while self.window.inner_size() != self.monitor.size()
            && started.elapsed() < Duration::from_secs(2)
        {
            std::thread::sleep(Duration::from_millis(2));
        }
        self.size()
    }

    pub fn monitor_name(&self) -> String {
        name(&self.monitor)
    }

    /// A window manager may put the window where it likes.
    pub fn refuse_other_monitor(&self) -> Result<()> {
        let asked = self.monitor_name();
        let actual = self.window.current_monitor().map(|monitor| name(&monitor));

        match actual {
            Some(actual) if actual != asked => Err(Error::failure(
                format!("the window opened on {actual}, not on {asked}"),
                "make that monitor the primary one",
            )),
            _ => Ok(()),
        }
    }
}

fn name(monitor: &MonitorHandle) -> String {
    monitor.name().unwrap_or_else(|| "unnamed".into())
}

fn named_monitor(
    event_loop: &ActiveEventLoop,
    wanted: &str,
    known: &[String],
) -> Result<MonitorHandle> {
    event_loop
        .available_monitors()
        .find(|monitor| name(monitor) == wanted)
        .ok_or_else(|| {
            Error::input(
                format!("there is no monitor `{wanted}`"),
                format!("this rig has: {}", known.join(", ")),
            )
        })
}

fn usual_monitor(event_loop: &ActiveEventLoop) -> Result<MonitorHandle> {
    event_loop
        .primary_monitor()
        .or(event_loop.available_monitors().next())
        .ok_or_else(|| no_window("there is no monitor"))
}
