//! Wayland gives presentation times; X11 gives the gamma ramp.

use super::wayland::Presentation;
use std::time::Instant;
use winit::raw_window_handle::{HasWindowHandle, RawWindowHandle};
use winit::window::Window;
use x11rb::protocol::{randr::ConnectionExt as _, xproto::ConnectionExt as _, xproto::InputFocus};
use x11rb::rust_connection::RustConnection;

pub struct Platform {
    presentation: Option<Presentation>,
    x11: Option<(RustConnection, u32)>,
}

impl Platform {
    /// It must be dropped before the window is.
    pub fn new(window: &Window) -> Self {
        let x11 = match window.window_handle().map(|handle| handle.as_raw()) {
            Ok(RawWindowHandle::Xlib(handle)) => x11rb::connect(None)
                .ok()
                .map(|(connection, _)| (connection, handle.window as u32)),
            _ => None,
        };
        Self {
            presentation: Presentation::new(window),
            x11,
        }
    }

    pub fn has_presentation_times(&self) -> bool {
        self.presentation.is_some()
    }

    pub fn before_present(&mut self) {
        self.presentation.iter_mut().for_each(Presentation::ask);
    }

    /// The times of the frames that have appeared since the last call; `None` for one that never did.
    pub fn presented(&mut self) -> Vec<Option<Instant>> {
        self.presentation
            .as_mut()
            .map(Presentation::take)
            .unwrap_or_default()
    }

    /// With no window manager, nobody else would give the window the keyboard.
    pub fn take_keyboard(&self) {
        if let Some((connection, window)) = &self.x11 {
            let _ = connection
                .set_input_focus(InputFocus::PARENT, *window, x11rb::CURRENT_TIME)
                .map(|sent| sent.check());
        }
    }

    /// A checksum of the ramps of all outputs.
    pub fn gamma_ramp(&self) -> Option<u64> {
        let (connection, window) = self.x11.as_ref()?;
        let mut entries = Vec::new();
        for crtc in connection
            .randr_get_screen_resources_current(*window)
            .ok()?
            .reply()
            .ok()?
            .crtcs
        {
            let ramp = connection.randr_get_crtc_gamma(crtc).ok()?.reply().ok()?;
            entries.extend([ramp.red, ramp.green, ramp.blue].concat());
        }
        entries
            .into_iter()
            .map(u64::from)
            .reduce(|sum, entry| (sum * 65_599 + entry) % 4_294_967_291)
    }
}
