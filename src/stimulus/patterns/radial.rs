//! A radial grating, or windmill: a cosine of the direction from its centre.

use crate::base::diagnostic::Fault;
use crate::base::geometry::Area;
use crate::base::interval::Interval;
use crate::expr::number::Expr;
use crate::expr::written::{Angle, Number, TemporalFrequency};
use crate::stimulus::pattern::{Bench, Frame, Grammar, Limits, Pattern, Spot};
use crate::stimulus::scene::{Carrier, Formula, Layer};
use glam::DVec2;
use itertools::iproduct;
use schemars::JsonSchema;
use serde::Deserialize;
use std::f64::consts::{PI, TAU};

const MOST_CYCLES: u32 = 360;

static RADIAL: Formula = Formula {
    function: "radial",
    source: include_str!("../../../shaders/patterns/radial.wgsl"),
    is_round: false,
};

/// A windmill: a cosine around its centre. It is 0 in the hub, where a cycle would span under two pixels.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct RadialSpec {
    /// Whole cycles in one turn.
    cycles: Number,
    /// Its phase straight above the centre. At 0 that spoke is bright; a positive phase turns it anticlockwise.
    phase: Option<Angle>,
    /// Cycles that pass a point each second; clockwise if positive.
    drift: Option<TemporalFrequency>,
}

impl Grammar for RadialSpec {
    type Compiled = Radial;

    const FORMULAS: &[&Formula] = &[&RADIAL];

    fn compile(&self, bench: &Bench) -> Result<Radial, Fault> {
        let written = bench.number("cycles", &self.cycles)?;
        if written.fixed().is_none() {
            // As a name, each of a linear staircase's levels is compiled by itself.
            bench.scope.name(&self.cycles.0, &written.place)?;
        }
        let Some(cycles) = (1..=MOST_CYCLES).find(|&whole| written.fixed() == Some(whole.into()))
        else {
            return Err(written.place.fault(
                "only whole cycles meet themselves after one turn",
                format!("give a whole number from 1 to {MOST_CYCLES}"),
            ));
        };
        Ok(Radial {
            cycles,
            phase: bench.or("phase", &self.phase, 0.0)?,
            drift: bench.optional("drift", &self.drift)?,
        })
    }
}

#[derive(Debug, Hash)]
pub struct Radial {
    cycles: u32,
    phase: Expr,
    drift: Option<Expr>,
}

impl Radial {
    /// In pixels.
    fn hub(&self) -> f64 {
        f64::from(self.cycles) / PI
    }
}

/// The directions of a box's points, in turns clockwise from straight up.
fn bearings(area: Area) -> Interval {
    if area.covers(DVec2::ZERO.into()) {
        return Interval::SHARE;
    }

    let centre = area.centre();
    let corners = iproduct!([area.x.low, area.x.high], [area.y.low, area.y.high]);
    let from_centre = corners.map(|(x, y)| Interval::from(DVec2::new(x, y).angle_to(centre)));
    (from_centre.fold(Interval::ZERO, Interval::hull) + centre.x.atan2(centre.y)) * TAU.recip()
}

impl Pattern for Radial {
    fn draw(&self, layer: &mut Layer, frame: &Frame) {
        let phase = frame.value(&self.phase) - frame.drifted(self.drift());
        layer.carrier = Carrier::Formula {
            formula: &RADIAL,
            numbers: [
                self.cycles.into(),
                phase.rem_euclid(1.0),
                self.hub().powi(2),
                0.0,
            ],
            frequency: None,
        };
    }

    fn range(&self, spot: &Spot, amplitude: Interval) -> Interval {
        if spot.radius.high < self.hub() {
            return Interval::ZERO;
        }

        let turns = bearings(spot.own) * f64::from(self.cycles) + self.phase.range(spot.variables)
            - spot.drifted;
        let wave = amplitude * turns.cos_turns();
        if spot.radius.low < self.hub() {
            wave.hull(Interval::ZERO)
        } else {
            wave
        }
    }

    fn check(&self, limits: &Limits) -> Result<(), Fault> {
        if 2.0 * self.hub() <= limits.window {
            return Ok(());
        }
        Err(limits.place.at("cycles").fault(
            format!("within {:.0} px of the centre, over half its radius, these spokes are too fine to draw", self.hub()),
            "use fewer cycles, or a larger window",
        ))
    }

    fn drift(&self) -> Option<&Expr> {
        self.drift.as_ref()
    }
}
