//! Wayland gives presentation times; X11 gives the gamma ramp.

use super::wayland::Presentation;
use super::x11::X11;
use std::time::Instant;
use winit::window::Window;

pub struct Platform {
    presentation: Option<Presentation>,
    x11: Option<X11>,
}

impl Platform {
    /// It must be dropped before the window is.
    pub fn new(window: &Window) -> Self {
        Self {
            x11: X11::new(window),
            presentation: Presentation::new(window),
        }
    }

    pub fn has_presentation_times(&self) -> bool {
        self.presentation.is_some()
    }

    pub fn before_present(&mut self) {
        if let Some(presentation) = &mut self.presentation {
            presentation.ask();
        }
    }

    /// The times of the frames that have appeared since the last call; `None` for one that never
    /// did.
    pub fn presented(&mut self) -> Vec<Option<Instant>> {
        match &mut self.presentation {
            Some(presentation) => presentation.take(),
            None => Vec::new(),
        }
    }

    /// With no window manager, nobody else would give the window the keyboard.
    pub fn take_keyboard(&self) {
        if let Some(x11) = &self.x11 {
            x11.take_keyboard();
        }
    }

    /// A checksum of the ramps of all outputs.
    pub fn gamma_ramp(&self) -> Option<u64> {
        self.x11.as_ref()?.gamma_ramp()
    }
}
