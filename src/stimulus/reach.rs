//! The luminances that some stimuli can give together, at any pixel, level and time.
//!
//! The search runs over the pixels, the variables and some dials. A dial stands for the phase of a
//! flicker or a drift, or for an envelope. Layers that keep the same time share one, so that they
//! cancel here as they do on the screen.

use super::compiled::{Component, Stimulus};
use super::pattern::{Frame, Nature, Spot};
use super::pose::Pose;
use super::scene::{DRAWN_SIGMAS, Layer, Tiling};
use crate::base::display::Display;
use crate::base::geometry::{Area, Bounds};
use crate::base::interval::Interval;
use crate::base::light::Light;
use crate::base::search::{Axis, Goal, Grain, Peak, highest};
use crate::expr::number::{Expr, fingerprint};
use glam::DVec2;
use indexmap::IndexSet;
use std::cell::OnceCell;

/// A stimulus on a screen. Those with the same `clock` came and will go together.
#[derive(Clone, Copy)]
pub struct OnScreen<'a> {
    pub stimulus: &'a Stimulus,
    pub clock: u64,
    /// Whether its rates differ among phases, so that each layer could stand at any phase of its own.
    pub has_slipped: bool,
}

/// A dial, and whether a layer runs with it or against it.
#[derive(Clone, Copy)]
struct Dial {
    index: usize,
    sign: f64,
}

#[derive(Default)]
struct Dials(IndexSet<u64>);

impl Dials {
    fn of(&mut self, key: u64, sign: f64) -> Dial {
        Dial {
            index: self.0.insert_full(key).0,
            sign,
        }
    }

    fn for_rate(&mut self, owner: OnScreen, hertz: Option<&Expr>) -> Option<Dial> {
        if owner.has_slipped {
            let own_key = fingerprint(&self.0.len());
            return hertz.map(|_| self.of(own_key, 1.0));
        }

        let hertz = hertz.filter(|hertz| hertz.fixed() != Some(0.0))?;
        let sign = hertz.fixed().map_or(1.0, f64::signum);
        Some(self.of(fingerprint(&(owner.clock, hertz.scaled(sign))), sign))
    }
}

struct Probe<'a> {
    component: &'a Component,
    /// The pixels that it can ever touch.
    reach: Area,
    /// Its layer and pose, if no variable moves or reshapes it.
    still: Option<(Layer, Pose)>,
    elements: OnceCell<Vec<f32>>,
    flicker: Option<Dial>,
    drift: Option<Dial>,
    envelope: Option<Dial>,
}

/// One part of the search.
struct Cell<'a> {
    pixels: Area,
    variables: &'a [Interval],
    dials: &'a [Interval],
    /// Whether to look at a picture's own elements, which takes time.
    closely: bool,
}

impl Cell<'_> {
    fn dial(&self, dial: Option<Dial>) -> Option<Interval> {
        dial.map(|dial| self.dials[dial.index] * dial.sign)
    }
}

impl Component {
    /// Its pose over ranges of its variables. Letters and reveals shift their windows, so those are left out.
    pub fn loose_pose(&self, variables: &[Interval], display: &Display) -> Pose {
        let pose = Pose::over(self, variables, display);
        if self.reveal.is_some() {
            pose.unwindowed()
        } else {
            pose
        }
    }

    /// The box on the screen that holds it, or `None` if it has no edge.
    pub fn area(&self, variables: &[Interval], display: &Display, sigmas: f64) -> Option<Area> {
        self.loose_pose(variables, display)
            .area(self.pattern.extent(variables), sigmas)
    }
}

impl<'a> Probe<'a> {
    fn new(
        component: &'a Component,
        owner: OnScreen,
        variables: &[Interval],
        display: &Display,
        dials: &mut Dials,
    ) -> Self {
        let is_still = component
            .geometry
            .iter()
            .all(|&index| variables[index].width() == 0.0);
        let still = is_still.then(|| {
            let values: Vec<f64> = variables.iter().map(|range| range.high).collect();
            let layer = component.layer(&Frame::still(display, &values));
            let pose = Pose::of(&layer, component, display);
            (layer, pose)
        });
        let reach = component
            .area(variables, display, DRAWN_SIGMAS)
            .unwrap_or(display.area());

        let course = &component.course;
        let envelope_key = fingerprint(&(owner.clock, &course.fade, &course.pulse));
        Self {
            component,
            reach: reach.widened(DVec2::splat(1.5)),
            still,
            elements: OnceCell::new(),
            flicker: dials.for_rate(owner, course.flicker.as_ref()),
            drift: dials.for_rate(owner, component.pattern.drift()),
            envelope: course.has_envelope().then(|| dials.of(envelope_key, 1.0)),
        }
    }

    fn range(&self, cell: &Cell, display: &Display) -> Interval {
        if !self.reach.meets(cell.pixels) {
            return Interval::ZERO;
        }

        let component = self.component;
        let nature = component.pattern.nature();
        let pose = match &self.still {
            Some((_, pose)) => *pose,
            // Letters shift their window by up to a pixel.
            None if nature == Nature::Outline => {
                Pose::over(component, cell.variables, display).unwindowed()
            }
            None => component.loose_pose(cell.variables, display),
        };
        let seen = pose.see(cell.pixels);
        let window = pose.window(&seen);
        if window.high == 0.0 {
            return Interval::ZERO;
        }

        let flicker = cell
            .dial(self.flicker)
            .map_or(Interval::ONE, Interval::cos_turns);
        let envelope = cell.dial(self.envelope).unwrap_or(Interval::ONE);
        let amplitude = component.amplitude.range(cell.variables) * flicker * envelope;
        let spot = Spot {
            own: seen.own,
            radius: seen.offset.radius(),
            turns: pose.turns,
            drifted: cell.dial(self.drift).unwrap_or(Interval::ZERO),
            variables: cell.variables,
        };
        window * self.carried(&spot, amplitude, cell)
    }

    /// amplitude x carrier.
    fn carried(&self, spot: &Spot, amplitude: Interval, cell: &Cell) -> Interval {
        let pattern = &self.component.pattern;
        let still = self
            .still
            .as_ref()
            .and_then(|(layer, _)| Some((layer, layer.tiling()?)));
        let Some((layer, tiling)) = still else {
            return match pattern.extent(spot.variables) {
                None => pattern.range(spot, amplitude),
                Some(extent) if !extent.widened(DVec2::ONE).meets(spot.own) => Interval::ZERO,
                Some(_) => pattern.range(spot, amplitude).hull(Interval::ZERO),
            };
        };

        let own = if tiling.upright {
            cell.pixels.moved(-layer.centre)
        } else {
            spot.own
        };
        // shaders/frame.wgsl has the same nudge.
        let own = own.moved(DVec2::new(1e-3, -1e-3));
        let shown = Area::around(DVec2::ZERO, tiling.size / 2.0);
        if !shown.meets(own) {
            return Interval::ZERO;
        }

        let inside = if cell.closely && pattern.nature() != Nature::Random {
            amplitude * self.elements_in(tiling, own.held_within(shown))
        } else {
            pattern.range(spot, amplitude)
        };
        if shown.covers(own) {
            inside
        } else {
            inside.hull(Interval::ZERO)
        }
    }

    fn elements_in(&self, tiling: &Tiling, own: Area) -> Interval {
        let elements = self.elements.get_or_init(|| tiling.grid.elements().values);
        let size = tiling.grid.size;
        let cell = |x: f64, y: f64| {
            let at = DVec2::new(x, -y) / tiling.element + size.as_dvec2() / 2.0;
            at.as_uvec2().min(size - 1)
        };
        let first = cell(own.x.low, own.y.high);
        let last = cell(own.x.high, own.y.low);

        let (mut low, mut high) = (f32::INFINITY, f32::NEG_INFINITY);
        for row in first.y..=last.y {
            let start = (row * size.x) as usize;
            for &value in &elements[start + first.x as usize..=start + last.x as usize] {
                low = low.min(value);
                high = high.max(value);
            }
        }
        Interval::new(low.into(), high.into())
    }
}

/// The darkest or the brightest that a screen gets.
pub struct Extreme {
    /// No pixel goes beyond this luminance.
    pub bound: f64,
    /// Some pixel gets this far, with the variables at these values.
    pub reached: f64,
    pub variables: Vec<f64>,
    is_brightest: bool,
}

impl Extreme {
    /// Whether a luminance lies outside a range, on this extreme's side.
    pub fn is_beyond(&self, luminance: f64, range: Interval) -> bool {
        if self.is_brightest {
            luminance > range.high
        } else {
            luminance < range.low
        }
    }
}

pub struct Screen<'a> {
    display: &'a Display,
    background: Light,
    probes: Vec<Probe<'a>>,
    /// The pixels across and up, each variable, and each dial.
    axes: Vec<Axis>,
    variable_count: usize,
}

impl<'a> Screen<'a> {
    pub fn new(
        stimuli: &[OnScreen<'a>],
        variables: &[Interval],
        display: &'a Display,
        background: Light,
    ) -> Self {
        let mut dials = Dials::default();
        let mut probes = Vec::new();
        for &owner in stimuli {
            for component in owner.stimulus.visible() {
                probes.push(Probe::new(component, owner, variables, display, &mut dials));
            }
        }

        let reach = probes
            .iter()
            .map(|probe| probe.reach)
            .reduce(Area::hull)
            .unwrap_or_default();
        let pixels = Bounds::of(reach, display.screen).centres(display.screen);
        let mut axes = Vec::from([pixels.x, pixels.y].map(|range| Axis {
            range,
            grain: Grain::Steps,
        }));
        for (index, &range) in variables.iter().enumerate() {
            let is_linear = probes
                .iter()
                .all(|probe| is_linear_in(probe.component, index));
            axes.push(Axis {
                range,
                grain: if is_linear { Grain::Ends } else { Grain::Any },
            });
        }
        axes.extend(dials.0.iter().map(|_| Axis {
            range: Interval::SHARE,
            grain: Grain::Any,
        }));

        Self {
            display,
            background,
            probes,
            axes,
            variable_count: variables.len(),
        }
    }

    fn range(&self, ranges: &[Interval], closely: bool) -> Interval {
        let (variables, dials) = ranges[2..].split_at(self.variable_count);
        let cell = Cell {
            pixels: Area::new(ranges[0], ranges[1]),
            variables,
            dials,
            closely,
        };
        let layers = self
            .probes
            .iter()
            .map(|probe| probe.range(&cell, self.display));
        layers.fold(self.background.luminance.into(), |sum, layer| sum + layer)
    }

    /// Bounds that are quickly found, and are loose where layers miss or cancel each other.
    pub fn rough_range(&self) -> Interval {
        let whole: Vec<Interval> = self.axes.iter().map(|axis| axis.range).collect();
        self.range(&whole, false)
    }

    /// The goal's budget is in evaluations of one layer.
    pub fn brightest(&self, goal: Goal) -> Extreme {
        self.extreme(goal, 1.0)
    }

    pub fn darkest(&self, goal: Goal) -> Extreme {
        self.extreme(
            Goal {
                enough: -goal.enough,
                ..goal
            },
            -1.0,
        )
    }

    fn extreme(&self, goal: Goal, sign: f64) -> Extreme {
        // Most layers of a crowded screen are far from any one cell, and cost next to nothing there.
        let cost = self.probes.len().min(4) + self.probes.len() / 32;
        let goal = Goal {
            budget: goal.budget / cost.max(1),
            ..goal
        };
        let Peak { bound, reached, at } =
            highest(&self.axes, goal, |ranges| self.range(ranges, true) * sign);
        Extreme {
            bound: sign * bound,
            reached: sign * reached,
            is_brightest: sign > 0.0,
            variables: at.into_iter().skip(2).take(self.variable_count).collect(),
        }
    }

    /// The luminance at a point, with the variables at their highest and time at its start. Noise counts as its mean.
    pub fn sample(&self, point: DVec2) -> f64 {
        let mut ranges = vec![point.x.into(), point.y.into()];
        ranges.extend(
            self.axes[2..]
                .iter()
                .map(|axis| Interval::from(axis.range.high)),
        );
        self.range(&ranges, true).middle()
    }
}

fn is_linear_in(component: &Component, variable: usize) -> bool {
    let most = u32::from(component.pattern.is_linear());
    !component.geometry.contains(&variable) && component.amplitude.degree(variable) <= most
}
