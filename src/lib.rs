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

pub use cli::main;
pub use diagnostic::{Error, Result};

mod cli;
mod diagnostic;
mod observer;
mod report;
mod units;

// These are public only for the project's own tests and benchmarks, and may change in any release.
#[doc(hidden)]
pub mod analysis;
#[doc(hidden)]
pub mod calibration;
#[doc(hidden)]
pub mod device;
#[doc(hidden)]
pub mod driver;
#[doc(hidden)]
pub mod gpu;
#[doc(hidden)]
pub mod protocol;
#[doc(hidden)]
pub mod random;
#[doc(hidden)]
pub mod session;
#[doc(hidden)]
pub mod stimulus;
#[doc(hidden)]
pub mod store;
#[doc(hidden)]
pub mod table;
#[doc(hidden)]
pub mod trial;
