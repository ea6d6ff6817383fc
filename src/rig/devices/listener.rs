//! The main thread's work: to open the window, then only to stamp its events and pass them on.

use super::full_screen::FullScreen;
use super::input::{Input, Press, usual_meaning};
use crate::base::diagnostic::Result;
use std::collections::HashSet;
use std::sync::mpsc::Sender;
use std::time::Instant;
use winit::application::ApplicationHandler;
use winit::event::{KeyEvent, WindowEvent};
use winit::event_loop::ActiveEventLoop;
use winit::keyboard::{KeyCode, PhysicalKey};
use winit::window::WindowId;

pub struct Listener<'a> {
    monitor: Option<&'a str>,
    /// Where to send the window. It is opened only once.
    opened: Option<Sender<Result<FullScreen>>>,
    inputs: Sender<Input>,
    held: HashSet<KeyCode>,
    unfocused: bool,
    covered: bool,
}

impl<'a> Listener<'a> {
    pub fn new(
        monitor: Option<&'a str>,
        opened: Sender<Result<FullScreen>>,
        inputs: Sender<Input>,
    ) -> Self {
        Self {
            monitor,
            opened: Some(opened),
            inputs,
            held: HashSet::new(),
            unfocused: false,
            covered: false,
        }
    }

    fn send(&self, input: Input) {
        // The frame thread may have ended already.
        let _ = self.inputs.send(input);
    }

    fn send_visibility(&self) {
        if self.unfocused || self.covered {
            self.send(Input::Hidden);
        } else {
            self.send(Input::Visible);
        }
    }

    fn key(&mut self, event: &KeyEvent, is_synthetic: bool, time: Instant) {
        let PhysicalKey::Code(code) = event.physical_key else {
            return;
        };
        if !event.state.is_pressed() {
            self.held.remove(&code);
            return;
        }

        let was_up = self.held.insert(code);
        if !was_up || is_synthetic || event.repeat {
            return;
        }

        if code == KeyCode::Escape {
            self.send(Input::Escape);
        } else {
            self.send(Input::Press(Press {
                control: format!("{code:?}"),
                usual: usual_meaning(code, event),
                pad: None,
                time,
            }));
        }
    }
}

impl ApplicationHandler for Listener<'_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if let Some(opened) = self.opened.take() {
            let _ = opened.send(FullScreen::open(event_loop, self.monitor));
        }
    }

    /// The only event of our own says that the frame thread has ended.
    fn user_event(&mut self, event_loop: &ActiveEventLoop, (): ()) {
        event_loop.exit();
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let time = Instant::now();
        match event {
            WindowEvent::KeyboardInput {
                event,
                is_synthetic,
                ..
            } => self.key(&event, is_synthetic, time),
            WindowEvent::Focused(focused) => {
                if !focused {
                    // Their releases will go to another window.
                    self.held.clear();
                }
                self.unfocused = !focused;
                self.send_visibility();
            }
            WindowEvent::Occluded(covered) => {
                self.covered = covered;
                self.send_visibility();
            }
            WindowEvent::Resized(_) => {
                self.send(Input::Hidden);
                self.send_visibility();
            }
            WindowEvent::CloseRequested => self.send(Input::Close),
            _ => {}
        }
    }
}
