//! An observer who sees spectrograms in the space of their physical measures.

use super::measures::{DIMENSIONS, add_periodicity, physical_space};
use crate::fit::{Matrix, Space};
use crate::protocol::plan::Plan;
use crate::session::observer::planted::Planted;
use crate::session::observer::senses::{Distances, is_judged};
use itertools::Itertools;

pub const SENSITIVITY: f64 = 8.0;
const IDENTIFICATION_WEIGHTS: Weights = [0.3, 0.15, 0.1, 0.45];
const RATING_WEIGHTS: Weights = [0.6, 0.25, 0.15, 0.0];

type Weights = [f64; DIMENSIONS.len()];

pub fn shares(weights: Weights) -> Weights {
    let total = weights
        .iter()
        .map(|weight| weight.abs())
        .sum::<f64>()
        .max(1e-12);
    weights.map(|weight| weight.abs() / total)
}

fn space(plan: &Plan) -> Option<Space> {
    let mut design = plan.design.clone();
    add_periodicity(&mut design);
    let names = design
        .stimuli
        .keys()
        .filter(|name| is_judged(name, plan))
        .cloned()
        .collect_vec();
    physical_space(&names, &design.measures(&names)).filter(|space| space.dimensions == DIMENSIONS)
}

/// Indexed as the design's stimuli are.
fn distances(plan: &Plan, space: &Space, weights: Weights) -> Matrix {
    let shares = shares(weights);
    let row_of = |name: &String| space.stimuli.iter().position(|known| known == name);
    let rows = plan.design.stimuli.keys().map(row_of).collect_vec();

    Matrix::from_fn(rows.len(), rows.len(), |i, j| {
        let Some((i, j)) = rows[i].zip(rows[j]) else {
            return 0.0;
        };
        let square =
            |k: usize| shares[k] * (space.coordinates[(i, k)] - space.coordinates[(j, k)]).powi(2);
        (0..shares.len()).map(square).sum::<f64>().sqrt()
    })
}

pub fn identification(plan: &Plan, planted: &Planted) -> Option<Distances> {
    let space = space(plan)?;
    let weights = planted.get("weights", IDENTIFICATION_WEIGHTS);
    Some(Distances {
        apart: distances(plan, &space, weights),
        usual_sensitivity: SENSITIVITY,
    })
}

/// As in the report, ratings ignore periodicity, and each observer favours another dimension.
pub fn rating(plan: &Plan, ordinal: usize) -> Option<Matrix> {
    let mut weights = RATING_WEIGHTS;
    weights[..3].rotate_right(ordinal % 3);
    Some(distances(plan, &space(plan)?, weights))
}
