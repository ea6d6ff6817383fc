//! The window's two threads: the main one listens for events, and another makes the frames.

use super::full_screen::no_window;
use super::gamepad;
use super::listener::Listener;
use super::stage::Stage;
use crate::base::diagnostic::Result;
use crate::record::calibration::Calibration;
use std::sync::mpsc;
use winit::event_loop::{EventLoop, EventLoopProxy};

/// A connection to the system's display. A process can make only one.
pub struct Desktop(EventLoop<()>);

impl Desktop {
    pub fn connect() -> Result<Self> {
        // winit's own text names its source files, which helps nobody here.
        EventLoop::new()
            .map(Self)
            .map_err(|_| no_window("there is no display"))
    }

    /// Opens the window, and runs `body` on the frame thread.
    pub fn open<T: Send>(
        self,
        monitor: Option<&str>,
        calibration: &Calibration,
        body: impl FnOnce(&mut Stage) -> Result<T> + Send,
    ) -> Result<T> {
        let Self(event_loop) = self;
        let closer = Closer(event_loop.create_proxy());
        let (window_sender, window) = mpsc::channel();
        let (input_sender, inputs) = mpsc::channel();
        let gamepad_sender = input_sender.clone();

        std::thread::scope(|scope| {
            let frame_thread = scope.spawn(move || {
                let _closer = closer;
                gamepad::watch(gamepad_sender);
                let full_screen = window.recv().map_err(no_window)??;
                body(&mut Stage::new(full_screen, inputs, calibration)?)
            });

            // The listener must go before the join, lest the frame thread wait for its window.
            let listened =
                event_loop.run_app(&mut Listener::new(monitor, window_sender, input_sender));
            let result = frame_thread
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;

            listened.map_err(no_window)?;
            Ok(result)
        })
    }
}

/// Ends the event loop however the frame thread ends.
struct Closer(EventLoopProxy<()>);

impl Drop for Closer {
    fn drop(&mut self) {
        let _ = self.0.send_event(());
    }
}
