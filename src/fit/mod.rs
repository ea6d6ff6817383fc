//! Models of confusions, proximities and detection, as plain functions of numbers.
//!
//! Each fit searches from several starts where its surface can have several optima, and lists in
//! `warnings` whatever makes an estimate doubtful. An estimate that does not exist is `None` or
//! NaN, with a warning that says why.
//!
//! ```
//! use fechner::fit::{Confusion, choice};
//!
//! let table = Confusion::square(&["a", "b", "c"], &[40., 8., 2., 6., 38., 6., 1., 9., 40.]);
//! let fit = choice::fit(&table);
//! assert_eq!(fit.goodness.df, 1);
//! assert!(fit.goodness.g2 < 3.84 && fit.warnings.is_empty());
//! ```

pub mod all_or_none;
pub mod bootstrap;
pub mod choice;
mod confusion;
pub mod correspondence;
pub mod detection;
pub mod distance;
pub mod grt;
pub mod independent;
mod indices;
pub mod indscal;
mod optimise;
mod proximity;
pub mod psychometric;
mod scaling;
mod space;
pub mod stress;

#[doc(inline)]
pub use crate::base::statistics;
pub use confusion::{Confusion, Goodness};
pub use proximity::Proximities;
pub use scaling::Scaling;
pub use space::Space;

/// A matrix of numbers, from the nalgebra crate.
pub type Matrix = nalgebra::DMatrix<f64>;
