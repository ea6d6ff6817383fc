//! The compositor's own time for each frame, through wp_presentation.

use rustix::time::{ClockId, clock_gettime};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};
use wayland_backend::client::{Backend, ObjectId};
use wayland_client::globals::{GlobalListContents, registry_queue_init};
use wayland_client::protocol::{wl_registry::WlRegistry, wl_surface::WlSurface};
use wayland_client::{Connection, Dispatch, EventQueue, Proxy, QueueHandle};
use wayland_protocols::wp::presentation_time::client::{
    wp_presentation, wp_presentation_feedback as feedback,
};
use winit::raw_window_handle::{
    HasDisplayHandle, HasWindowHandle, RawDisplayHandle, RawWindowHandle,
};

/// What the compositor has told us.
#[derive(Default)]
struct Heard {
    clock: Option<ClockId>,
    /// By the frame's number, since news of frames can come out of order.
    frames: BTreeMap<u64, Option<Instant>>,
}

pub struct Presentation {
    queue: EventQueue<Heard>,
    heard: Heard,
    global: wp_presentation::WpPresentation,
    surface: WlSurface,
    /// How many frames' times have been asked for, and how many handed on.
    asked: u64,
    taken: u64,
}

impl Presentation {
    /// `None` unless the window is on a compositor that gives times by a clock that we can read.
    pub fn new(window: &winit::window::Window) -> Option<Self> {
        let RawDisplayHandle::Wayland(display) = window.display_handle().ok()?.as_raw() else {
            return None;
        };
        let RawWindowHandle::Wayland(handle) = window.window_handle().ok()?.as_raw() else {
            return None;
        };
        let display = display.display.as_ptr().cast();
        let surface = handle.surface.as_ptr().cast();

        // SAFETY: this is winit's live display, and the stage drops `self` before its window.
        let backend = unsafe { Backend::from_foreign_display(display) };
        // SAFETY: likewise, this is winit's live surface.
        let surface = unsafe { ObjectId::from_ptr(WlSurface::interface(), surface) }.ok()?;

        let connection = Connection::from_backend(backend);
        let (globals, mut queue) = registry_queue_init::<Heard>(&connection).ok()?;
        let global = globals.bind(&queue.handle(), 1..=1, ()).ok()?;

        // The compositor names its clock as soon as the global is bound.
        let mut heard = Heard::default();
        queue.roundtrip(&mut heard).ok()?;
        heard.clock?;

        Some(Self {
            queue,
            heard,
            global,
            surface: WlSurface::from_id(&connection, surface).ok()?,
            asked: 0,
            taken: 0,
        })
    }

    /// Asks for the time of the surface's next commit.
    pub fn ask(&mut self) {
        self.global
            .feedback(&self.surface, &self.queue.handle(), self.asked);
        self.asked += 1;
    }

    /// The times of the frames whose fate is newly known, in order; `None` for one never shown.
    pub fn take(&mut self) -> Vec<Option<Instant>> {
        // winit's thread reads the socket, and a broken connection ends its loop.
        let _ = self.queue.dispatch_pending(&mut self.heard);

        // Once a frame has appeared, no earlier one still can.
        let frames = &mut self.heard.frames;
        let Some((&latest, _)) = frames.iter().rfind(|(_, time)| time.is_some()) else {
            return Vec::new();
        };

        let mut times = Vec::new();
        while self.taken <= latest {
            times.push(frames.remove(&self.taken).flatten());
            self.taken += 1;
        }
        times
    }
}

/// A time on the compositor's clock, as a time on ours.
fn instant_of(time: Duration, clock: ClockId) -> Option<Instant> {
    let our_now = Instant::now();
    let their_now = clock_gettime(clock);
    let their_now = Duration::new(their_now.tv_sec as u64, their_now.tv_nsec as u32);
    (our_now + time).checked_sub(their_now)
}

impl Dispatch<wp_presentation::WpPresentation, ()> for Heard {
    fn event(
        heard: &mut Self,
        _: &wp_presentation::WpPresentation,
        event: wp_presentation::Event,
        (): &(),
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        if let wp_presentation::Event::ClockId { clk_id } = event {
            heard.clock = [ClockId::Monotonic, ClockId::MonotonicRaw]
                .into_iter()
                .find(|&clock| clock as u32 == clk_id);
        }
    }
}

impl Dispatch<feedback::WpPresentationFeedback, u64> for Heard {
    fn event(
        heard: &mut Self,
        _: &feedback::WpPresentationFeedback,
        event: feedback::Event,
        &number: &u64,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        match event {
            feedback::Event::Presented {
                tv_sec_hi,
                tv_sec_lo,
                tv_nsec,
                ..
            } => {
                let seconds = u64::from(tv_sec_hi) << 32 | u64::from(tv_sec_lo);
                if let Some(clock) = heard.clock {
                    let time = instant_of(Duration::new(seconds, tv_nsec), clock);
                    heard.frames.insert(number, time);
                }
            }
            feedback::Event::Discarded => {
                heard.frames.insert(number, None);
            }
            _ => {}
        }
    }
}

impl Dispatch<WlRegistry, GlobalListContents> for Heard {
    fn event(
        _: &mut Self,
        _: &WlRegistry,
        _: <WlRegistry as Proxy>::Event,
        _: &GlobalListContents,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
    }
}
