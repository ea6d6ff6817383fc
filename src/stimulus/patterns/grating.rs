//! Sine and square gratings, and Gabors.

use crate::base::diagnostic::Fault;
use crate::base::interval::Interval;
use crate::expr::number::Expr;
use crate::expr::written::{Angle, SpatialFrequency, TemporalFrequency};
use crate::stimulus::aperture::behind_edge;
use crate::stimulus::pattern::{Bench, Frame, Grammar, Limits, Pattern, Spot};
use crate::stimulus::scene::{Carrier, Formula, Layer};
use schemars::JsonSchema;
use serde::Deserialize;

static SINE: Formula = Formula {
    function: "sine_grating",
    source: include_str!("../../../shaders/patterns/sine_grating.wgsl"),
    is_round: false,
};

static SQUARE: Formula = Formula {
    function: "square_grating",
    source: include_str!("../../../shaders/patterns/square_grating.wgsl"),
    is_round: false,
};

/// A grating. With no window it fills the screen.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct GratingSpec {
    /// Its spatial frequency.
    frequency: SpatialFrequency,
    /// Its phase at the centre. At 0 the centre is bright.
    phase: Option<Angle>,
    /// The default is sine.
    waveform: Option<Waveform>,
    /// Cycles that pass a point each second; rightwards before rotation if positive.
    drift: Option<TemporalFrequency>,
}

/// A grating in a Gaussian window of `sigma`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct GaborSpec {
    #[serde(flatten)]
    grating: GratingSpec,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Waveform {
    Sine,
    Square,
}

impl Grammar for GratingSpec {
    type Compiled = Grating;

    const FORMULAS: &[&Formula] = &[&SINE, &SQUARE];

    fn compile(&self, bench: &Bench) -> Result<Grating, Fault> {
        Ok(Grating {
            frequency: bench.number("frequency", &self.frequency)?,
            phase: bench.or("phase", &self.phase, 0.0)?,
            drift: bench.optional("drift", &self.drift)?,
            is_square: self.waveform == Some(Waveform::Square),
        })
    }
}

impl Grammar for GaborSpec {
    type Compiled = Grating;

    const NEEDS: &[&str] = &["sigma"];

    fn compile(&self, bench: &Bench) -> Result<Grating, Fault> {
        self.grating.compile(bench)
    }
}

#[derive(Debug, Hash)]
pub struct Grating {
    pub frequency: Expr,
    phase: Expr,
    drift: Option<Expr>,
    is_square: bool,
}

impl Pattern for Grating {
    fn draw(&self, layer: &mut Layer, frame: &Frame) {
        let frequency = frame.frequency(&self.frequency);
        let phase = frame.value(&self.phase) - frame.drifted(self.drift());
        layer.carrier = Carrier::Formula {
            formula: if self.is_square { &SQUARE } else { &SINE },
            numbers: [frequency, phase.rem_euclid(1.0), 0.0, 0.0],
            frequency: Some(frequency),
        };
    }

    fn range(&self, spot: &Spot, amplitude: Interval) -> Interval {
        let frequency = self.frequency.range(spot.variables);
        let turns = frequency * spot.own.x + self.phase.range(spot.variables) - spot.drifted;
        if !self.is_square {
            return amplitude * turns.cos_turns();
        }

        // A pixel can straddle the bright bar that is nearest, and the next one.
        let period = frequency.max(1e-9.into()).recip();
        let from_bar = turns.distance_from_whole();
        let edge = |turns: Interval| behind_edge(turns * period, spot.turns);
        let bright = edge(-from_bar + 0.25) - edge(-from_bar - 0.25) + edge(from_bar - 0.75);
        amplitude * (bright.held_within(Interval::SHARE) * 2.0 - 1.0)
    }

    fn drift(&self) -> Option<&Expr> {
        self.drift.as_ref()
    }

    fn check(&self, limits: &Limits) -> Result<(), Fault> {
        limits.spatial_frequency(&self.frequency)
    }
}
