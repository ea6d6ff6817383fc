//! Layers sampled at points, without a GPU: for checking luminance, and for model observers.

use super::{Aperture, Bounds, Carrier, Change, Content, Layer};
use crate::base::statistics::extremes;
use itertools::{Itertools, iproduct};
use std::f64::consts::TAU;

/// A point in a layer's own frame, and how much of the layer shows there.
fn local_and_window(layer: &Layer, at: [f64; 2]) -> ([f64; 2], f64) {
    let (x, y) = (at[0] - layer.centre[0], at[1] - layer.centre[1]);
    let (sin, cos) = if layer.angle == 0.0 {
        (0.0, 1.0)
    } else {
        layer.angle.sin_cos()
    };
    let (local, square) = ([x * cos - y * sin, x * sin + y * cos], x * x + y * y);
    let within = |size: [f64; 2]| local[0].abs() < size[0] / 2.0 && local[1].abs() < size[1] / 2.0;
    let open = match layer.aperture {
        Aperture::Open => true,
        Aperture::Disc(radius) => square <= radius * radius,
        Aperture::Ring { inner, outer } => (inner * inner..=outer * outer).contains(&square),
        Aperture::Rectangle(size) => within(size),
    };
    let on_grid = match &layer.carrier {
        Carrier::Grid { grid, element } => {
            within([0, 1].map(|axis| f64::from(grid.size[axis]) * element[axis]))
        }
        _ => true,
    };
    (
        local,
        if open && on_grid {
            layer
                .sigma
                .map_or(1.0, |sigma| (-square / (2.0 * sigma * sigma)).exp())
        } else {
            0.0
        },
    )
}

/// The carrier at a point; a grid needs its `elements`.
fn carrier(layer: &Layer, [u, v]: [f64; 2], elements: &[f32]) -> f64 {
    match &layer.carrier {
        Carrier::Uniform => 1.0,
        Carrier::Grating {
            frequency,
            phase,
            square,
        } => {
            let wave = (TAU * (frequency * u + phase)).cos();
            if *square { wave.signum() } else { wave }
        }
        Carrier::Bessel { frequency } => libm::j0(TAU * frequency * u.hypot(v)),
        Carrier::Grid { grid, element } => {
            let [columns, rows] = grid.size.map(f64::from);
            let at = (rows / 2.0 - v / element[1]).floor() * columns
                + (columns / 2.0 + u / element[0]).floor();
            elements.get(at as usize).map_or(0.0, |&value| value.into())
        }
    }
}

fn carrier_range(layer: &Layer) -> [f64; 2] {
    match &layer.carrier {
        Carrier::Uniform => [1.0; 2],
        Carrier::Grating { .. } => [-1.0, 1.0],
        Carrier::Bessel { .. } => [-0.403, 1.0],
        Carrier::Grid { grid, .. } => grid.range(),
    }
}

fn over_time(layer: &Layer, [low, high]: [f64; 2]) -> [f64; 2] {
    let (a, b) = (layer.amplitude * low, layer.amplitude * high);
    match layer.change {
        Change::None => extremes([a, b]),
        Change::Fades => extremes([a, b, 0.0]),
        Change::Reverses => extremes([a, b, -a, -b]),
    }
}

/// Limits that the luminance of overlapping layers cannot pass, on any frame.
pub fn outer_range(background: f64, layers: &[&Layer]) -> [f64; 2] {
    layers.iter().fold([background; 2], |[low, high], layer| {
        match over_time(layer, carrier_range(layer)) {
            [least, most] if layer.covers => [low.min(least), high.max(most)],
            [least, most] => [low + least.min(0.0), high + most.max(0.0)],
        }
    })
}

/// The tighter range found pixel by pixel, where layers cancel or miss each other.
pub fn range(background: f64, layers: &[&Layer], bounds: Bounds, screen: [u32; 2]) -> [f64; 2] {
    let pixels = iproduct!(bounds.low[1]..bounds.high[1], bounds.low[0]..bounds.high[0]);
    let points = pixels.map(|(y, x)| {
        [
            f64::from(x) + 0.5 - f64::from(screen[0]) / 2.0,
            f64::from(screen[1]) / 2.0 - f64::from(y) - 0.5,
        ]
    });
    let at_point = |at: [f64; 2]| {
        layers.iter().fold([background; 2], |sum, layer| {
            let (local, window) = local_and_window(layer, at);
            if window == 0.0 {
                return sum;
            }
            let moving = matches!(layer.carrier, Carrier::Grating { .. })
                && layer.change == Change::Reverses;
            let values = if moving || layer.grid().is_some() {
                carrier_range(layer)
            } else {
                [carrier(layer, local, &[]); 2]
            };
            let own = over_time(layer, values);
            [0, 1].map(|end| {
                sum[end]
                    + window
                        * if layer.covers {
                            own[end] - sum[end]
                        } else {
                            own[end]
                        }
            })
        })
    };
    extremes(
        points
            .chain(layers.iter().map(|layer| layer.centre))
            .flat_map(at_point)
            .chain([background]),
    )
}

/// Nearly as tight, and quicker: the largest layer is taken whole, and only the others' pixels are visited.
pub fn close_range(background: f64, layers: &[&Layer], screen: [u32; 2]) -> [f64; 2] {
    let by_size = layers
        .iter()
        .sorted_by_key(|layer| layer.bounds(screen).area())
        .collect_vec();
    let Some((largest, rest)) = by_size.split_last() else {
        return [background; 2];
    };
    let overlap = rest
        .iter()
        .map(|layer| layer.bounds(screen))
        .reduce(Bounds::union);
    let visited = overlap.map(|bounds| range(background, layers, bounds, screen));
    let whole =
        (overlap != Some(largest.bounds(screen))).then(|| outer_range(background, &[largest]));
    extremes(visited.into_iter().chain(whole).flatten())
}

/// What the layers add to the background, on a square lattice of `side` points that reaches
/// `half_width` from the centre. Noise averages to nothing, and is left out.
pub fn lattice(layers: &[Layer], half_width: f64, side: usize) -> Vec<f64> {
    let position = |step: usize| ((2 * step + 1) as f64 / side as f64 - 1.0) * half_width;
    let mut values = vec![0.0; side * side];
    for layer in layers.iter().filter(|layer| {
        !layer.covers
            && !layer
                .grid()
                .is_some_and(|grid| matches!(grid.content, Content::Noise(_)))
    }) {
        let elements = layer.grid().map(|grid| grid.values().0).unwrap_or_default();
        for (value, (y, x)) in values.iter_mut().zip(iproduct!(0..side, 0..side)) {
            let (local, window) = local_and_window(layer, [position(x), -position(y)]);
            if window > 0.0 {
                *value += layer.amplitude * window * carrier(layer, local, &elements);
            }
        }
    }
    values
}
