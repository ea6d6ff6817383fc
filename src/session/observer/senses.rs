//! How a model observer tells stimuli apart, and where a study can say otherwise.

use super::planted::Planted;
use crate::base::geometry::Area;
use crate::protocol::check::luminance::alone;
use crate::protocol::plan::Plan;
use crate::record::design::BLANK;
use crate::stimulus::compiled::Stimulus;
use crate::stimulus::scene::FITTED_SIGMAS;
use glam::DVec2;
use itertools::{Itertools, iproduct};
use nalgebra::DMatrix;

/// A study's own models. Each gives `None` for stimuli that it knows nothing of.
#[derive(Clone, Copy)]
pub struct Senses {
    /// The threshold of a stimulus's contrast, given the variables.
    pub contrast_threshold: fn(&Stimulus, &[f64], &Plan, &Planted) -> Option<f64>,
    /// The distances by which stimuli are identified, and the usual sensitivity to them.
    pub identification: fn(&Plan, &Planted) -> Option<Distances>,
    /// The distances that the observer of some ordinal rates.
    pub rating: fn(&Plan, usize) -> Option<DMatrix<f64>>,
}

#[derive(Clone)]
pub struct Distances {
    /// Indexed as the design's stimuli are.
    pub apart: DMatrix<f64>,
    pub usual_sensitivity: f64,
}

/// Whether a stimulus has a place among the others.
pub fn is_judged(name: &str, plan: &Plan) -> bool {
    name != BLANK && !plan.bases.contains(name)
}

/// The square root of the distance between two pictures, scaled so that a typical pair is 0.6 apart.
pub fn between_pictures(plan: &Plan) -> Distances {
    let names = plan.design.stimuli.keys().collect_vec();
    let points = lattice(
        plan,
        if names.len() - plan.bases.len() > 16 {
            40
        } else {
            128
        },
    );
    let background = plan.setting.background.luminance;
    let picture = |name: &&String| match plan.examples.get(*name) {
        Some(example) => {
            let screen = alone(&example.form(), plan);
            points
                .iter()
                .map(|&point| screen.sample(point) - background)
                .collect()
        }
        None => vec![0.0; points.len()],
    };
    let pictures: Vec<Vec<f64>> = names.iter().map(picture).collect();

    let apart = DMatrix::from_fn(names.len(), names.len(), |i, j| {
        let energy: f64 = pictures[i]
            .iter()
            .zip(&pictures[j])
            .map(|(a, b)| (a - b).powi(2))
            .sum();
        if !is_judged(names[i], plan) || !is_judged(names[j], plan) {
            0.0
        } else {
            energy.powf(0.25)
        }
    });
    let typical = apart.sum() / apart.iter().filter(|&&apart| apart > 0.0).count().max(1) as f64;
    Distances {
        apart: apart * (0.6 / typical.max(1e-12)),
        usual_sensitivity: 4.0,
    }
}

/// A square of points that covers every stimulus.
fn lattice(plan: &Plan, side: usize) -> Vec<DVec2> {
    let mut whole = Area::around(DVec2::ZERO, DVec2::ONE);
    for example in plan
        .examples
        .values()
        .filter(|example| is_judged(&example.stimulus.name, plan))
    {
        let ranges = example.form().ranges;
        for component in &example.stimulus.components {
            whole = whole.hull(
                component
                    .area(&ranges, &plan.display, FITTED_SIGMAS)
                    .unwrap_or(plan.display.area()),
            );
        }
    }

    let half = whole
        .x
        .abs()
        .high
        .max(whole.y.abs().high)
        .min(plan.display.screen.y.into());
    let position = |step: usize| ((2 * step + 1) as f64 / side as f64 - 1.0) * half;
    iproduct!(0..side, 0..side)
        .map(|(y, x)| DVec2::new(position(x), -position(y)))
        .collect()
}

/// From 0 for the nearest pair to 1 for the farthest.
pub fn on_rating_scale(apart: &DMatrix<f64>) -> DMatrix<f64> {
    let nearest = apart
        .iter()
        .copied()
        .filter(|&apart| apart > 0.0)
        .fold(apart.max(), f64::min);
    let span = (apart.max() - nearest).max(1e-12);
    apart.map(|apart| ((apart - nearest) / span).max(0.0))
}
