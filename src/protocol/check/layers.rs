//! Whether each layer can be drawn, and fits, over the whole ranges of its variables.

use crate::base::diagnostic::{Fault, Topic};
use crate::base::geometry::Area;
use crate::base::interval::Interval;
use crate::base::search::{Axis, Goal, Grain, highest};
use crate::base::units::rounded;
use crate::expr::number::Expr;
use crate::protocol::plan::{Form, Plan};
use crate::stimulus::aperture::Aperture;
use crate::stimulus::compiled::Component;
use crate::stimulus::pattern::Limits;
use crate::stimulus::scene::FITTED_SIGMAS;
use crate::stimulus::spec::SizeScale;
use glam::DVec2;

/// How far a size may be from the angle that it subtends, unless the protocol chooses the central scale.
const MOST_SIZE_ERROR: f64 = 0.05;

pub fn check(form: &Form, plan: &Plan) -> Result<(), Fault> {
    for component in &form.stimulus.components {
        let limits = Limits {
            display: &plan.display,
            variables: &form.ranges,
            place: &component.place,
            amplitude: component.amplitude.range(&form.ranges),
            flickers: component.course.flicker.is_some(),
            window: smallest_window(component, &form.ranges),
            luminance_scale: plan.design.luminance_scale,
        };
        check_windows(component, &limits)?;
        check_course(component, &limits)?;
        component.pattern.check(&limits)?;

        check_fit(component, form, plan).map_err(|fault| fault.at(&form.stimulus.place))?;
        check_scale(component, form, plan).map_err(|fault| fault.at(&component.place))?;
    }
    Ok(())
}

fn smallest_window(component: &Component, ranges: &[Interval]) -> f64 {
    let hard = match component.aperture.map(|size| size.range(ranges).low) {
        Aperture::Open => f64::INFINITY,
        Aperture::Disc(outer) | Aperture::Ring { outer, .. } => outer,
        Aperture::Rectangle { width, height } => width.max(height) / 2.0,
    };
    let sigma = component
        .sigma
        .as_ref()
        .map(|sigma| sigma.range(ranges).low);
    hard.min(FITTED_SIGMAS * sigma.unwrap_or(f64::INFINITY))
}

/// A bound on a quantity over the variables' ranges, which is tightened while it is over `enough`.
fn most(ranges: &[Interval], enough: f64, quantity: impl Fn(&[Interval]) -> f64) -> f64 {
    let axes: Vec<Axis> = ranges
        .iter()
        .map(|&range| Axis {
            range,
            grain: Grain::Any,
        })
        .collect();
    let goal = Goal {
        enough,
        tolerance: 1e-3 * enough.abs(),
        budget: 20_000,
    };
    highest(&axes, goal, |ranges| quantity(ranges).into()).bound
}

fn check_windows(component: &Component, limits: &Limits) -> Result<(), Fault> {
    match &component.aperture {
        Aperture::Open => {}
        Aperture::Disc(radius) => limits.positive("radius", radius)?,
        Aperture::Rectangle { width, height } => {
            limits.positive("size", width)?;
            limits.positive("size", height)?;
        }
        Aperture::Ring { inner, outer } => {
            limits.positive("radius", outer)?;
            limits.positive("inner_radius", inner)?;
            let overlap = inner.plus(&outer.scaled(-1.0));
            if most(limits.variables, -1e-9, |ranges| overlap.range(ranges).high) > -1e-9 {
                return Err(inner.place.fault(
                    "`inner_radius` needs a larger `radius` around it",
                    "enlarge `radius`",
                ));
            }
        }
    }
    if let Some(sigma) = &component.sigma {
        limits.positive("sigma", sigma)?;
    }
    component
        .reveal
        .as_ref()
        .map_or(Ok(()), |share| check_share(share, limits))
}

fn check_share(share: &Expr, limits: &Limits) -> Result<(), Fault> {
    let range = limits.range(share);
    if range.low > 0.0 && range.high <= 1.0 {
        return Ok(());
    }
    let beyond = if range.low > 0.0 {
        range.high
    } else {
        range.low
    };
    Err(share.place.fault(
        format!("{beyond} is not a share of the picture"),
        "give a number above 0, up to 1",
    ))
}

fn check_course(component: &Component, limits: &Limits) -> Result<(), Fault> {
    let course = &component.course;
    for hertz in course.flicker.iter().chain(component.pattern.drift()) {
        limits.temporal_frequency(hertz)?;
    }
    if let Some(drift) = component.pattern.drift() {
        check_direction(drift, limits)?;
    }
    if let Some(fade) = &course.fade {
        limits.positive("fade", fade)?;
    }
    course
        .pulse
        .as_ref()
        .map_or(Ok(()), |pulse| check_pulse(pulse, limits))
}

fn check_direction(drift: &Expr, limits: &Limits) -> Result<(), Fault> {
    if limits.range(drift).abs().high < 0.495 * limits.display.refresh_hz {
        return Ok(());
    }
    let fault = drift.place.fault(
        "a drift at half the refresh rate has no direction",
        "lower it, use a faster display, or write it as `flicker`",
    );
    Err(fault.about(Topic::RefreshRate))
}

/// From half a frame up, the frames of a Gaussian add up to its area within 1.5%.
fn check_pulse(pulse: &Expr, limits: &Limits) -> Result<(), Fault> {
    limits.positive("pulse", pulse)?;
    if limits.range(pulse).low >= 0.49 {
        return Ok(());
    }
    let shortest = rounded(limits.display.milliseconds(0.5));
    let fault = pulse.place.fault(
        "this pulse would fall between the frames",
        format!("make it {shortest} ms or longer"),
    );
    Err(fault.about(Topic::RefreshRate))
}

fn check_fit(component: &Component, form: &Form, plan: &Plan) -> Result<(), Fault> {
    let display = &plan.display;
    let area = |ranges: &[Interval]| component.area(ranges, display, FITTED_SIGMAS);
    if area(&form.ranges).is_none() {
        return Ok(());
    }

    let half = display.area().highest() + 0.005;
    let reach = |enough: f64, along: fn(Area) -> Interval| {
        most(&form.ranges, enough, |ranges| {
            along(area(ranges).unwrap_or_default()).abs().high
        })
    };
    display.fits(
        "this stimulus",
        DVec2::new(reach(half.x, |area| area.x), reach(half.y, |area| area.y)),
    )?;

    let Some(radius) = plan.setting.field else {
        return Ok(());
    };
    let from_centre = |ranges: &[Interval]| {
        let centre = component.position.range(ranges, display);
        let own = area(ranges).unwrap_or_default();
        let half = (own.size() - centre.size()) / 2.0;
        centre.radius().high + half.max_element()
    };
    if most(&form.ranges, radius + 0.01, from_centre) > radius + 0.01 {
        return Err(Fault::new(
            "this stimulus reaches outside the field",
            "make it smaller or more central, or widen `field`",
        ));
    }
    Ok(())
}

/// The angle that a layer subtends along the radius, over the angle that its size says.
fn subtended(component: &Component, ranges: &[Interval], plan: &Plan) -> Option<f64> {
    let pose = component.loose_pose(ranges, &plan.display);
    let outline = pose.outline(component.pattern.extent(ranges), 1.0)?;
    let distance = plan.display.distance();
    let centre = pose.centre.radius().high / distance;
    let half = (outline.size().max_element() / 2.0 / distance).max(1e-9);

    let drawn = if component.is_local {
        half * (1.0 + centre * centre)
    } else {
        half
    };
    Some(((centre + drawn).atan() - (centre - drawn).atan()) / (2.0 * half))
}

fn check_scale(component: &Component, form: &Form, plan: &Plan) -> Result<(), Fault> {
    let scale = plan.setting.size_scale;
    if !component.shape.degrees || scale == Some(SizeScale::Central) {
        return Ok(());
    }
    if component.is_local && component.shape.pixels {
        return Err(Fault::new(
            "at the local scale this layer is stretched, so its sizes in pixels would not be kept",
            "give all of its sizes in degrees or all in pixels (noise needs an `element`)",
        ));
    }

    let error = |ranges: &[Interval]| {
        subtended(component, ranges, plan).map_or(0.0, |share| (share - 1.0).abs())
    };
    let worst = most(&form.ranges, MOST_SIZE_ERROR, error);
    if worst <= MOST_SIZE_ERROR {
        return Ok(());
    }

    let percent = rounded((1000.0 * worst).round() / 10.0);
    Err(match scale {
        None => Fault::new(
            format!(
                "on this flat screen, this layer would subtend {percent}% less than its size says"
            ),
            "choose at the top level: \"size_scale\": \"local\" stretches layers to their true angles, and \
             \"central\" keeps the scale of the screen's centre",
        ),
        Some(_) => Fault::new(
            format!(
                "this layer is too large for one scale, and would be {percent}% off even at the local one"
            ),
            "make it smaller, or choose \"size_scale\": \"central\"",
        ),
    })
}
