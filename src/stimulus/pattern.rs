//! What each file in `patterns/` provides: a grammar that compiles, and a pattern that can be drawn,
//! bounded and checked.

use super::assets::Assets;
use super::course::{Age, Slip};
use super::scene::{Formula, Layer};
use super::text::setting::Typesetter;
use crate::base::diagnostic::{Fault, Place, Topic};
use crate::base::display::Display;
use crate::base::geometry::Area;
use crate::base::interval::Interval;
use crate::base::light::Light;
use crate::base::units::rounded;
use crate::expr::number::Expr;
use crate::expr::scope::Scope;
use crate::expr::written::Parameter;
use glam::DVec2;
use std::any::Any;
use std::fmt::Debug;
use std::hash::Hash;
use std::sync::Arc;

/// A pattern's own keys in a protocol.
pub trait Grammar {
    type Compiled: Pattern + Hash;

    /// The keys of a window that a layer of this type must have.
    const NEEDS: &[&str] = &[];
    /// Whether `size` is the pattern's own, and so no window.
    const OWNS_SIZE: bool = false;
    /// The shader functions that it draws with.
    const FORMULAS: &[&Formula] = &[];

    fn compile(&self, bench: &Bench) -> Result<Self::Compiled, Fault>;
}

/// A compiled pattern. None of its methods but `check` can fail.
pub trait Pattern: Any + Debug + Send + Sync {
    /// Gives a layer its carrier for one frame. The layer's place, window and amplitude are set already.
    fn draw(&self, layer: &mut Layer, frame: &Frame);

    /// Holds every value of amplitude x carrier in a spot. At a single point, it is that point's value.
    fn range(&self, spot: &Spot, amplitude: Interval) -> Interval;

    fn nature(&self) -> Nature {
        Nature::Formula
    }

    /// The box outside which it is 0, in its own frame.
    fn extent(&self, _variables: &[Interval]) -> Option<Area> {
        None
    }

    /// Whether turning it changes nothing.
    fn is_round(&self) -> bool {
        false
    }

    /// The rate in hertz at which its phase goes round.
    fn drift(&self) -> Option<&Expr> {
        None
    }

    fn changes_in_time(&self) -> bool {
        self.drift().is_some()
    }

    /// Whether its values stay in proportion to its amplitude.
    fn is_linear(&self) -> bool {
        true
    }

    /// Refuses what this display cannot show, anywhere in the variables' ranges.
    fn check(&self, _limits: &Limits) -> Result<(), Fault> {
        Ok(())
    }

    /// Physical measures, for analyses to relate their axes to.
    fn measures(&self, _variables: &[f64]) -> Vec<(&'static str, f64)> {
        Vec::new()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Nature {
    /// A function of the point.
    Formula,
    /// A grid that is drawn anew for each trial.
    Random,
    /// A grid that is the same on every trial.
    Picture,
    /// The same, but made to lie on the screen's pixels.
    Outline,
}

/// What a layer is compiled with.
#[derive(Clone, Copy)]
pub struct Bench<'a> {
    pub scope: &'a Scope<'a>,
    pub place: &'a Place,
    pub assets: &'a Assets,
    pub typesetter: &'a Arc<Typesetter>,
    pub background: Light,
    /// The layer's `size`.
    pub size: Option<&'a Pair>,
}

impl Bench<'_> {
    pub fn number(&self, key: &str, parameter: &impl Parameter) -> Result<Expr, Fault> {
        self.scope.number(parameter, &self.place.at(key))
    }

    pub fn optional(
        &self,
        key: &str,
        parameter: &Option<impl Parameter>,
    ) -> Result<Option<Expr>, Fault> {
        parameter
            .as_ref()
            .map(|parameter| self.number(key, parameter))
            .transpose()
    }

    pub fn or(
        &self,
        key: &str,
        parameter: &Option<impl Parameter>,
        default: f64,
    ) -> Result<Expr, Fault> {
        let given = self.optional(key, parameter)?;
        Ok(given.unwrap_or_else(|| Expr::constant(default, self.place)))
    }

    pub fn pair(&self, key: &str, [x, y]: &[impl Parameter; 2]) -> Result<Pair, Fault> {
        Ok(Pair {
            x: self.number(key, x)?,
            y: self.number(key, y)?,
        })
    }

    pub fn missing(&self, key: &str) -> Fault {
        let example = if key == "size" {
            "[\"2 deg\", \"1 deg\"]"
        } else {
            "\"0.5 deg\""
        };
        self.place.fault(
            format!("`{key}` is missing"),
            format!("add it, such as \"{key}\": {example}"),
        )
    }

    pub fn own_size(&self) -> Result<Pair, Fault> {
        self.size.cloned().ok_or_else(|| self.missing("size"))
    }
}

/// A width and a height, or a place.
#[derive(Clone, Debug, Hash)]
pub struct Pair {
    pub x: Expr,
    pub y: Expr,
}

impl Pair {
    pub fn value(&self, variables: &[f64]) -> DVec2 {
        DVec2::new(self.x.value(variables), self.y.value(variables))
    }

    pub fn range(&self, variables: &[Interval]) -> Area {
        Area::new(self.x.range(variables), self.y.range(variables))
    }

    /// The largest box of this size about the origin.
    pub fn centred(&self, variables: &[Interval]) -> Area {
        Area::around(DVec2::ZERO, self.range(variables).highest() / 2.0)
    }
}

/// Which noise a layer has.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sample {
    pub seed: u64,
    pub trial: u32,
    /// Tells the noises of one trial apart.
    pub index: u64,
}

/// One frame of one stimulus.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub display: &'a Display,
    pub variables: &'a [f64],
    pub age: Age,
    pub slip: Slip,
    pub sample: Sample,
    /// A factor on every size, for sheets.
    pub zoom: f64,
    /// A shift of the whole stimulus after that.
    pub shift: DVec2,
}

impl<'a> Frame<'a> {
    /// The stimulus at its own size and at full strength.
    pub fn still(display: &'a Display, variables: &'a [f64]) -> Self {
        Self {
            display,
            variables,
            age: Age::default(),
            slip: Slip::default(),
            sample: Sample::default(),
            zoom: 1.0,
            shift: DVec2::ZERO,
        }
    }

    pub fn value(&self, expr: &Expr) -> f64 {
        expr.value(self.variables)
    }

    pub fn length(&self, expr: &Expr) -> f64 {
        self.value(expr) * self.zoom
    }

    pub fn size(&self, size: &Pair) -> DVec2 {
        size.value(self.variables) * self.zoom
    }

    pub fn frequency(&self, expr: &Expr) -> f64 {
        self.value(expr) / self.zoom
    }

    /// The turns that a drift has made so far.
    pub fn drifted(&self, hertz: Option<&Expr>) -> f64 {
        let hertz = hertz.map_or(0.0, |hertz| self.value(hertz));
        (hertz * f64::from(self.age.frames) + self.slip.drift) / self.display.refresh_hz
    }
}

/// Some pixels of a layer, while its variables and its drift lie in some ranges.
pub struct Spot<'a> {
    /// In the layer's own frame.
    pub own: Area,
    pub radius: Interval,
    /// The layer's angle.
    pub turns: Interval,
    pub drifted: Interval,
    pub variables: &'a [Interval],
}

/// What a layer is checked against.
#[derive(Clone, Copy)]
pub struct Limits<'a> {
    pub display: &'a Display,
    pub variables: &'a [Interval],
    pub place: &'a Place,
    pub amplitude: Interval,
    pub flickers: bool,
    /// How far its window reaches from its centre, at the least.
    pub window: f64,
    pub luminance_scale: f64,
}

impl Limits<'_> {
    pub const MOVE_BACK: &'static str =
        "seat the observer farther away and calibrate with that --distance";

    pub fn range(&self, expr: &Expr) -> Interval {
        expr.range(self.variables)
    }

    pub fn positive(&self, key: &str, expr: &Expr) -> Result<(), Fault> {
        if self.range(expr).low > 1e-6 {
            return Ok(());
        }
        Err(expr
            .place
            .fault(format!("`{key}` is 0 or less"), "make it larger than 0"))
    }

    pub fn spatial_frequency(&self, frequency: &Expr) -> Result<(), Fault> {
        let range = self.range(frequency);
        if Interval::new(0.0, 0.5).covers(range) {
            return Ok(());
        }

        let per_degree = |frequency: f64| rounded(frequency * self.display.pixels_per_degree);
        let asked = per_degree(if range.low < 0.0 {
            range.low
        } else {
            range.high
        });
        Err(frequency.place.fault(
            format!(
                "{asked} c/deg cannot be drawn: these pixels carry 0 to {} c/deg",
                per_degree(0.5)
            ),
            format!("lower it, or {}", Self::MOVE_BACK),
        ))
    }

    pub fn temporal_frequency(&self, hertz: &Expr) -> Result<(), Fault> {
        let fastest = self.range(hertz).abs().high;
        let refresh = self.display.refresh_hz;
        if fastest <= 0.505 * refresh {
            return Ok(());
        }

        let cause = format!(
            "{fastest} Hz is over half the refresh rate of {} Hz",
            rounded(refresh)
        );
        let fault = hertz
            .place
            .fault(cause, "lower it, or use a faster display");
        Err(fault.about(Topic::RefreshRate))
    }

    /// Refuses a duration that whole frames miss by over a quarter. One that varies is rounded, and
    /// recorded as it was shown.
    pub fn whole_frames(display: &Display, frames: &Expr) -> Result<(), Fault> {
        let Some(exact) = frames.fixed() else {
            return Ok(());
        };
        if (exact.round() - exact).abs() <= 0.25 * exact {
            return Ok(());
        }

        let milliseconds = |frames: f64| rounded(display.milliseconds(frames));
        let below = exact.floor().max(1.0);
        let cause = format!(
            "{} ms is {} frames at {} Hz, too far from a whole number",
            milliseconds(exact),
            rounded(exact),
            rounded(display.refresh_hz)
        );
        let remedy = format!(
            "use {} ms or {} ms, or give it in frames",
            milliseconds(below),
            milliseconds(below + 1.0)
        );
        Err(frames.place.fault(cause, remedy).about(Topic::RefreshRate))
    }
}
