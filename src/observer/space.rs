//! How far apart a model observer finds a protocol's stimuli.

use crate::fit::{Matrix, Space};
use crate::protocol::{BLANK, Design, Plan, Showing, spec::Simulation};
use crate::stimulus::{Layer, reach::lattice};
use itertools::Itertools;

/// Both matrices are indexed as the protocol's stimuli are.
pub struct Perception {
    pub identified: Matrix,
    /// From 0 for the nearest pair to 1 for the farthest.
    pub rated: Matrix,
    pub sensitivity: f64,
}

impl Perception {
    pub fn new(plan: &Plan, settings: &Simulation, ordinal: usize) -> Self {
        let names = plan.protocol.spec.stimuli.keys().collect_vec();
        let (identified, rated, usual) = match physical_space(&plan.design()) {
            Some(space) => {
                // As in the report, ratings ignore periodicity, and each observer favours another dimension.
                let mut rating_weights = [0.6, 0.25, 0.15, 0.0];
                rating_weights[..3].rotate_right(ordinal % 3);
                (
                    distances(&names, &space, settings.weights),
                    distances(&names, &space, rating_weights),
                    8.0,
                )
            }
            None => {
                let apart = image_distances(plan);
                (apart.clone(), apart, 4.0)
            }
        };
        let nearest = rated
            .iter()
            .copied()
            .filter(|&apart| apart > 0.0)
            .fold(rated.max(), f64::min);
        let span = (rated.max() - nearest).max(1e-12);
        Self {
            identified,
            rated: rated.map(|apart| ((apart - nearest) / span).max(0.0)),
            sensitivity: settings.sensitivity.unwrap_or(usual),
        }
    }
}

fn physical_space(design: &Design) -> Option<Space> {
    let names = design
        .stimuli
        .keys()
        .filter(|name| *name != BLANK)
        .cloned()
        .collect_vec();
    design
        .physical_space(&names)
        .filter(|space| space.dimensions == Design::SPECTROGRAM_MEASURES)
}

fn distances(names: &[&String], space: &Space, weights: [f64; 4]) -> Matrix {
    let total = weights
        .iter()
        .map(|weight| weight.abs())
        .sum::<f64>()
        .max(1e-12);
    let rows = names
        .iter()
        .map(|name| space.stimuli.iter().position(|known| known == *name))
        .collect_vec();
    Matrix::from_fn(names.len(), names.len(), |i, j| {
        let Some((i, j)) = rows[i].zip(rows[j]) else {
            return 0.0;
        };
        let square = |k: usize| {
            weights[k].abs() / total
                * (space.coordinates[(i, k)] - space.coordinates[(j, k)]).powi(2)
        };
        (0..4).map(square).sum::<f64>().sqrt()
    })
}

/// The square root of the distance between two pictures, scaled so that a typical pair is 0.6 apart.
fn image_distances(plan: &Plan) -> Matrix {
    let (stimuli, showing) = (
        &plan.protocol.spec.stimuli,
        Showing {
            frame: Showing::STRONGEST,
            ..Showing::default()
        },
    );
    let layers = stimuli
        .keys()
        .map(|name| {
            plan.layers(name, &plan.example(name).0, &showing)
                .unwrap_or_default()
        })
        .collect_vec();
    let reach = |layer: &Layer| {
        [0, 1].map(|axis| layer.centre[axis].abs() + layer.half_extent(Layer::FITTED_SIGMAS)[axis])
    };
    let half_width = layers
        .iter()
        .flatten()
        .flat_map(reach)
        .fold(1.0, f64::max)
        .min(plan.rig.screen[1].into());
    let side = if stimuli.len() > 16 { 40 } else { 128 };
    let pictures = layers
        .iter()
        .map(|layers| lattice(layers, half_width, side))
        .collect_vec();
    let blank = stimuli.get_index_of(BLANK);
    let apart = Matrix::from_fn(pictures.len(), pictures.len(), |i, j| {
        let energy: f64 = pictures[i]
            .iter()
            .zip(&pictures[j])
            .map(|(a, b)| (a - b).powi(2))
            .sum();
        if [Some(i), Some(j)].contains(&blank) {
            0.0
        } else {
            energy.powf(0.25)
        }
    });
    let typical = apart.sum() / apart.iter().filter(|&&apart| apart > 0.0).count().max(1) as f64;
    apart * (0.6 / typical.max(1e-12))
}
