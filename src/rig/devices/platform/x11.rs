//! The keyboard's focus and the gamma ramp, through a connection of our own to the X server.

use winit::raw_window_handle::{HasWindowHandle, RawWindowHandle};
use winit::window::Window;
use x11rb::CURRENT_TIME;
use x11rb::protocol::randr::ConnectionExt as _;
use x11rb::protocol::xproto::{ConnectionExt as _, InputFocus};
use x11rb::rust_connection::RustConnection;

pub struct X11 {
    connection: RustConnection,
    window: u32,
}

impl X11 {
    /// `None` unless the window is on an X server.
    pub fn new(window: &Window) -> Option<Self> {
        let RawWindowHandle::Xlib(handle) = window.window_handle().ok()?.as_raw() else {
            return None;
        };
        let (connection, _screen) = x11rb::connect(None).ok()?;
        Some(Self {
            connection,
            window: handle.window as u32,
        })
    }

    pub fn take_keyboard(&self) {
        let server = &self.connection;
        if let Ok(request) = server.set_input_focus(InputFocus::PARENT, self.window, CURRENT_TIME) {
            // This sends the request and waits for it. A refusal is no matter.
            let _ = request.check();
        }
    }

    pub fn gamma_ramp(&self) -> Option<u64> {
        let server = &self.connection;
        let request = server.randr_get_screen_resources_current(self.window);
        let resources = request.ok()?.reply().ok()?;

        let mut entries = Vec::new();
        for crtc in resources.crtcs {
            let ramp = server.randr_get_crtc_gamma(crtc).ok()?.reply().ok()?;
            entries.extend([ramp.red, ramp.green, ramp.blue].concat());
        }
        checksum(&entries)
    }
}

/// Calibrations store this, so it must never change.
fn checksum(entries: &[u16]) -> Option<u64> {
    entries
        .iter()
        .map(|&entry| u64::from(entry))
        .reduce(|sum, entry| (sum * 65_599 + entry) % 4_294_967_291)
}
