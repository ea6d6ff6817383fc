//! Calibrated vision experiments: from a photometer and a JSON protocol to fitted models.
//!
//! Most people want the `fechner` program. The library has two uses:
//!
//! - [`fit`] holds the models, as plain functions of numbers.
//! - [`procedure`] lets a program add an adaptive procedure of its own, and [`main`] then runs the
//!   usual command line with it.

#[warn(missing_docs)]
pub mod fit;
#[warn(missing_docs)]
pub mod procedure;

pub use base::diagnostic::{Error, Result};
pub use cli::main;

mod cli;
mod report;

// These are public only for the project's own tests and benchmarks, and may change in any release.
#[doc(hidden)]
pub mod analysis;
#[doc(hidden)]
pub mod base;
#[doc(hidden)]
pub mod expr;
#[doc(hidden)]
pub mod protocol;
#[doc(hidden)]
pub mod record;
#[doc(hidden)]
pub mod rig;
#[doc(hidden)]
pub mod session;
#[doc(hidden)]
pub mod stimulus;
#[doc(hidden)]
pub mod studies;
#[doc(hidden)]
pub mod task;
