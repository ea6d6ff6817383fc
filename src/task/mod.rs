//! Questions. Each type has a file in `kinds/`, which holds its grammar, what presses mean to it, how it
//! is scored, and how a model observer answers it.

pub mod button;
pub mod given;
pub mod kinds;
pub mod menu;
pub mod mind;
pub mod panel;
pub mod question;
pub mod spec;
