//! J0(2 pi f r): rings that fade with distance.

use crate::base::diagnostic::Fault;
use crate::base::interval::Interval;
use crate::expr::number::Expr;
use crate::expr::written::SpatialFrequency;
use crate::stimulus::pattern::{Bench, Frame, Grammar, Limits, Pattern, Spot};
use crate::stimulus::scene::{Carrier, Formula, Layer};
use schemars::JsonSchema;
use serde::Deserialize;
use std::f64::consts::{PI, TAU};

static J0: Formula = Formula {
    function: "bessel",
    source: include_str!("../../../shaders/patterns/bessel.wgsl"),
    is_round: true,
};

/// J0(2 pi f r).
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct BesselSpec {
    /// The frequency f.
    frequency: SpatialFrequency,
}

impl Grammar for BesselSpec {
    type Compiled = Bessel;

    const FORMULAS: &[&Formula] = &[&J0];

    fn compile(&self, bench: &Bench) -> Result<Bessel, Fault> {
        Ok(Bessel {
            frequency: bench.number("frequency", &self.frequency)?,
        })
    }
}

#[derive(Debug, Hash)]
pub struct Bessel {
    pub frequency: Expr,
}

/// Where J0 has its nth peak or trough, by McMahon's expansion of the zeros of J1.
fn turning_point(n: f64) -> f64 {
    let beta = (n + 0.25) * PI;
    beta - 3.0 / (8.0 * beta) + 3.0 / (128.0 * beta.powi(3))
}

impl Pattern for Bessel {
    fn draw(&self, layer: &mut Layer, frame: &Frame) {
        let frequency = frame.frequency(&self.frequency);
        layer.carrier = Carrier::Formula {
            formula: &J0,
            numbers: [frequency, 0.0, 0.0, 0.0],
            frequency: Some(frequency),
        };
    }

    fn range(&self, spot: &Spot, amplitude: Interval) -> Interval {
        let x = self.frequency.range(spot.variables).abs() * spot.radius * TAU;
        let mut range = Interval::between(libm::j0(x.low), libm::j0(x.high));

        // The swings shrink, so only the first peak and the first trough can matter.
        let first = (x.low / PI).floor().max(1.0);
        for point in [first, first + 1.0, first + 2.0].map(turning_point) {
            if x.contains(point) {
                range = range.hull(libm::j0(point).into());
            }
        }
        amplitude * range
    }

    fn is_round(&self) -> bool {
        true
    }

    fn check(&self, limits: &Limits) -> Result<(), Fault> {
        limits.spatial_frequency(&self.frequency)
    }
}
