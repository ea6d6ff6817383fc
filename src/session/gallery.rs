//! Stimuli side by side under their names, at their true size if that fits.

use crate::base::geometry::Area;
use crate::protocol::plan::{Example, Plan};
use crate::stimulus::pattern::{Frame, Sample};
use crate::stimulus::scene::{FITTED_SIGMAS, Inset, Scene};
use crate::stimulus::text::lettering::Lettering;
use glam::DVec2;

/// Shares of the screen's height.
const LABEL: f64 = 0.055;
const SMALLEST_CELL: f64 = 0.08;

struct Arrangement {
    columns: usize,
    rows: usize,
    zoom: f64,
}

impl Arrangement {
    fn new(count: usize, columns: usize, cell: DVec2, screen: DVec2) -> Self {
        let rows = count.div_ceil(columns);
        let room = DVec2::new(
            0.92 * screen.x / columns as f64,
            (0.84 / rows as f64 - LABEL) * screen.y,
        );
        Self {
            columns,
            rows,
            zoom: (room / cell).min_element().clamp(0.01, 1.0),
        }
    }
}

fn extent(example: &Example, plan: &Plan) -> Area {
    let frame = Frame::still(&plan.display, &example.variables);
    let areas = example.stimulus.layers(&frame).map(|layer| {
        let largest = plan.display.area().moved(layer.centre);
        layer.area(FITTED_SIGMAS).held_within(largest)
    });
    areas.reduce(Area::hull).unwrap_or_default()
}

pub fn gallery(plan: &Plan, examples: &[Example], seed: u64, hint: &str) -> Scene {
    let lettering = plan.lettering();
    let screen = plan.display.screen.as_dvec2();
    let extents: Vec<Area> = examples
        .iter()
        .map(|example| extent(example, plan))
        .collect();
    let cell = extents
        .iter()
        .map(|area| area.size())
        .fold(DVec2::splat(SMALLEST_CELL * screen.y), DVec2::max);

    let arrangements =
        (1..=examples.len()).map(|columns| Arrangement::new(examples.len(), columns, cell, screen));
    let Some(Arrangement {
        columns,
        rows,
        zoom,
    }) = arrangements.max_by(|a, b| a.zoom.total_cmp(&b.zoom))
    else {
        return lettering.page("", hint);
    };
    let label = LABEL * screen.y;
    let pitch = DVec2::new(
        (1.5 * zoom * cell.x).min(0.98 * screen.x / columns as f64),
        zoom * cell.y + label,
    );

    let note = if zoom < 1.0 {
        format!("Shown at {:.0}% of their size. ", 100.0 * zoom)
    } else {
        String::new()
    };
    let mut scene = lettering.page("", &format!("{note}{hint}"));
    for (index, (example, extent)) in examples.iter().zip(extents).enumerate() {
        let across = (index % columns) as f64 - (columns - 1) as f64 / 2.0;
        let up = (rows - 1) as f64 / 2.0 - (index / columns) as f64;
        let centre = DVec2::new(across, up) * pitch + DVec2::Y * (0.03 * screen.y + label / 2.0);

        let frame = Frame {
            sample: Sample {
                seed,
                trial: 0,
                index: index as u64,
            },
            zoom,
            shift: centre - zoom * extent.centre(),
            ..Frame::still(&plan.display, &example.variables)
        };
        let area = Area::around(centre, zoom * cell / 2.0 + 1.0);
        scene.insets.push(Inset {
            area,
            layers: example.stimulus.layers(&frame).collect(),
        });

        let block = |size: f64| lettering.block(&example.stimulus.name, size, f64::from(u16::MAX));
        let shrink = (pitch.x / block(Lettering::BODY).size.x).min(1.0);
        let under = centre - DVec2::Y * (zoom * cell.y / 2.0 + 0.42 * label);
        scene
            .plates
            .extend(block(Lettering::BODY * shrink).at(under));
    }
    scene
}
