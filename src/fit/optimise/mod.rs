//! Two small minimisers. Fits here take microseconds, so a framework's overhead would be most of
//! their cost.

mod lbfgs;
mod newton;

pub use lbfgs::lbfgs;
pub use newton::{Bounds, Curvature, Partial, newton};

pub struct Minimum {
    pub at: Vec<f64>,
    pub value: f64,
}

/// The lowest of several searches' results, and the first of those that tie.
pub fn best(minima: impl IntoIterator<Item = Minimum>) -> Minimum {
    let mut minima = minima.into_iter();
    let mut best = minima.next().expect("every search has a start");
    for next in minima {
        if next.value < best.value || best.value.is_nan() {
            best = next;
        }
    }
    best
}
