//! The engine and its records. Nothing here reads a clock, a file or a device.

mod engine;
mod record;
mod screen;
mod sequence;
mod stored;

pub use engine::{Effect, Engine, Event, Hold, View};
pub use record::*;
pub use screen::{Composer, Lettering};
pub use sequence::{Page, Sequencer};
pub use stored::Session;
