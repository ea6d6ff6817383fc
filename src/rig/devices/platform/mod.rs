//! What only some window systems offer: presentation times, and the gamma ramp.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
mod wayland;
#[cfg(target_os = "linux")]
mod x11;

#[cfg(target_os = "linux")]
pub use linux::Platform;

/// On Windows and macOS, frame times are estimates and the ramp is not read.
#[cfg(not(target_os = "linux"))]
pub struct Platform;

#[cfg(not(target_os = "linux"))]
impl Platform {
    pub fn new(_: &winit::window::Window) -> Self {
        Self
    }

    pub fn has_presentation_times(&self) -> bool {
        false
    }

    pub fn before_present(&mut self) {}

    pub fn presented(&mut self) -> Vec<Option<std::time::Instant>> {
        Vec::new()
    }

    pub fn take_keyboard(&self) {}

    pub fn gamma_ramp(&self) -> Option<u64> {
        None
    }
}
