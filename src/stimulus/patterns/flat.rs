//! Discs, rings, bars and blobs: a pattern of 1 everywhere, which its window gives a shape.

use crate::base::diagnostic::Fault;
use crate::base::interval::Interval;
use crate::stimulus::pattern::{Bench, Frame, Grammar, Pattern, Spot};
use crate::stimulus::scene::Layer;

macro_rules! shapes {
    ($($name:ident needs $keys:expr, $meaning:literal;)*) => {$(
        #[doc = $meaning]
        #[derive(Clone, Debug, serde::Deserialize, schemars::JsonSchema)]
        pub struct $name {}

        impl Grammar for $name {
            type Compiled = Flat;

            const NEEDS: &[&str] = &$keys;

            fn compile(&self, _: &Bench) -> Result<Flat, Fault> {
                Ok(Flat)
            }
        }
    )*};
}

shapes! {
    Disc needs ["radius"], "1 within `radius`.";
    Ring needs ["radius", "inner_radius"], "1 between `inner_radius` and `radius`.";
    Bar needs ["size"], "1 within a rectangle of `size`.";
    Blob needs ["sigma"], "A Gaussian of `sigma`, with a peak of 1.";
}

#[derive(Debug, Hash)]
pub struct Flat;

impl Pattern for Flat {
    fn draw(&self, _: &mut Layer, _: &Frame) {}

    fn range(&self, _: &Spot, amplitude: Interval) -> Interval {
        amplitude
    }

    fn is_round(&self) -> bool {
        true
    }
}
