//! The full-screen window. This thread only stamps events; frames are made on another.

use super::input::{Input, Press, usual_meaning};
use super::stage::Stage;
use crate::base::diagnostic::{Error, Fault, Result};
use crate::record::calibration::Calibration;
use crate::rig::gpu::Gpu;
use std::collections::HashSet;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::time::Instant;
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop, EventLoopProxy};
use winit::keyboard::{KeyCode, PhysicalKey};
use winit::monitor::MonitorHandle;
use winit::window::{Fullscreen, Window, WindowId};

pub(super) struct Opened {
    pub window: Arc<Window>,
    pub instance: wgpu::Instance,
    pub surface: wgpu::Surface<'static>,
    pub monitor: MonitorHandle,
    pub monitors: Vec<String>,
}

struct Listener<'a> {
    monitor: Option<&'a str>,
    opened: Option<Sender<Result<Opened>>>,
    inputs: Sender<Input>,
    held: HashSet<KeyCode>,
    unfocused: bool,
    covered: bool,
}

pub(super) fn name(monitor: &MonitorHandle) -> String {
    monitor.name().unwrap_or_else(|| "unnamed".into())
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::failure(
        format!("no window could be opened: {cause}"),
        "run this at the rig's own screen; `simulate` needs none",
    )
}

impl Listener<'_> {
    fn visibility(&self) -> Input {
        if self.unfocused || self.covered {
            Input::Hidden
        } else {
            Input::Visible
        }
    }

    fn open(&self, event_loop: &ActiveEventLoop) -> Result<Opened> {
        let monitors: Vec<String> = event_loop
            .available_monitors()
            .map(|monitor| name(&monitor))
            .collect();
        let monitor = match self.monitor {
            Some(wanted) => event_loop
                .available_monitors()
                .find(|monitor| name(monitor) == wanted)
                .ok_or_else(|| {
                    Fault::new(
                        format!("there is no monitor `{wanted}`"),
                        format!("this rig has: {}", monitors.join(", ")),
                    )
                })?,
            None => event_loop
                .primary_monitor()
                .or(event_loop.available_monitors().next())
                .ok_or_else(|| failed("there is no monitor"))?,
        };
        // With no window manager to grant full screen, the size and the place do it.
        let attributes = Window::default_attributes()
            .with_title("Fechner")
            .with_inner_size(monitor.size())
            .with_position(monitor.position())
            .with_fullscreen(Some(Fullscreen::Borderless(Some(monitor.clone()))));
        let (window, instance) = (
            Arc::new(event_loop.create_window(attributes).map_err(failed)?),
            Gpu::instance(),
        );
        window.set_cursor_visible(false);
        Ok(Opened {
            surface: instance.create_surface(window.clone()).map_err(failed)?,
            window,
            instance,
            monitor,
            monitors,
        })
    }
}

impl ApplicationHandler for Listener<'_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if let Some(opened) = self.opened.take() {
            let _ = opened.send(self.open(event_loop));
        }
    }

    fn user_event(&mut self, event_loop: &ActiveEventLoop, (): ()) {
        event_loop.exit();
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let time = Instant::now();
        let input = match event {
            WindowEvent::KeyboardInput {
                event,
                is_synthetic,
                ..
            } => {
                let PhysicalKey::Code(code) = event.physical_key else {
                    return;
                };
                if !event.state.is_pressed() {
                    self.held.remove(&code);
                    return;
                }
                match code {
                    _ if !self.held.insert(code) || is_synthetic || event.repeat => return,
                    KeyCode::Escape => Input::Escape,
                    _ => Input::Press(Press {
                        control: format!("{code:?}"),
                        usual: usual_meaning(code, &event),
                        pad: None,
                        time,
                    }),
                }
            }
            WindowEvent::Focused(focused) => {
                self.held.retain(|_| focused);
                self.unfocused = !focused;
                self.visibility()
            }
            WindowEvent::Occluded(covered) => {
                self.covered = covered;
                self.visibility()
            }
            WindowEvent::Resized(_) => {
                let _ = self.inputs.send(Input::Hidden);
                self.visibility()
            }
            WindowEvent::CloseRequested => Input::Close,
            _ => return,
        };
        let _ = self.inputs.send(input);
    }
}

/// Ends the event loop however the frame thread ends.
struct Closer(EventLoopProxy<()>);

impl Drop for Closer {
    fn drop(&mut self) {
        let _ = self.0.send_event(());
    }
}

/// A connection to the system's display. A process can make only one.
pub struct Desktop(EventLoop<()>);

impl Desktop {
    pub fn connect() -> Result<Self> {
        // winit's own text names its source files, which helps nobody here.
        EventLoop::new()
            .map(Self)
            .map_err(|_| failed("there is no display"))
    }

    /// Opens the window, and runs `body` on the frame thread.
    pub fn open<T: Send>(
        self,
        monitor: Option<&str>,
        calibration: &Calibration,
        body: impl FnOnce(&mut Stage) -> Result<T> + Send,
    ) -> Result<T> {
        let ((opened, window), (inputs, received)) = (mpsc::channel(), mpsc::channel());
        let (closer, for_gamepads) = (Closer(self.0.create_proxy()), inputs.clone());
        std::thread::scope(|scope| {
            let frames = scope.spawn(move || {
                let _closer = closer;
                super::gamepad::watch(for_gamepads);
                body(&mut Stage::new(
                    window.recv().map_err(failed)??,
                    received,
                    calibration,
                )?)
            });
            let ran = self.0.run_app(&mut Listener {
                monitor,
                opened: Some(opened),
                inputs,
                held: HashSet::new(),
                unfocused: false,
                covered: false,
            });
            let result = frames
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            ran.map(|()| result).map_err(failed)
        })
    }
}
