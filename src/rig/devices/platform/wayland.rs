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
    asked: u64,
    taken: u64,
}

impl Presentation {
    pub fn new(window: &winit::window::Window) -> Option<Self> {
        let handles = (
            window.display_handle().ok()?.as_raw(),
            window.window_handle().ok()?.as_raw(),
        );
        let (RawDisplayHandle::Wayland(display), RawWindowHandle::Wayland(surface)) = handles
        else {
            return None;
        };
        // SAFETY: both pointers are winit's live objects, and the stage drops this before its window.
        let (backend, surface) = unsafe {
            (
                Backend::from_foreign_display(display.display.as_ptr().cast()),
                ObjectId::from_ptr(WlSurface::interface(), surface.surface.as_ptr().cast()).ok()?,
            )
        };
        let connection = Connection::from_backend(backend);
        let (globals, mut queue) = registry_queue_init::<Heard>(&connection).ok()?;
        let (global, mut heard) = (
            globals.bind(&queue.handle(), 1..=1, ()).ok()?,
            Heard::default(),
        );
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

    pub fn take(&mut self) -> Vec<Option<Instant>> {
        // winit's thread reads the socket, and a broken connection ends its loop.
        let _ = self.queue.dispatch_pending(&mut self.heard);
        // Once a frame has appeared, no earlier one still can.
        let settled = self
            .heard
            .frames
            .iter()
            .rfind(|(_, time)| time.is_some())
            .map_or(0, |(number, _)| number + 1);
        let times = (self.taken..settled)
            .map(|number| self.heard.frames.remove(&number).flatten())
            .collect();
        self.taken = self.taken.max(settled);
        times
    }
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
        match (event, heard.clock) {
            (
                feedback::Event::Presented {
                    tv_sec_hi,
                    tv_sec_lo,
                    tv_nsec,
                    ..
                },
                Some(clock),
            ) => {
                let then =
                    Duration::new(u64::from(tv_sec_hi) << 32 | u64::from(tv_sec_lo), tv_nsec);
                let (ours, theirs) = (Instant::now(), clock_gettime(clock));
                heard.frames.insert(
                    number,
                    (ours + then)
                        .checked_sub(Duration::new(theirs.tv_sec as u64, theirs.tv_nsec as u32)),
                );
            }
            (feedback::Event::Discarded, _) => drop(heard.frames.insert(number, None)),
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
