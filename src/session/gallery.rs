//! Stimuli side by side under their names, at their true size if that fits.

use crate::base::geometry::Area;
use crate::protocol::plan::{Example, Plan};
use crate::stimulus::pattern::{Frame, Sample};
use crate::stimulus::scene::{Carrier, FITTED_SIGMAS, Inset, Layer, Scene};
use crate::stimulus::text::lettering::Lettering;
use glam::DVec2;

/// Shares of the screen's height.
const LABEL: f64 = 0.055;
const SMALLEST_CELL: f64 = 0.08;

/// Lengths are in pixels.
struct Arrangement {
    columns: usize,
    rows: usize,
    zoom: f64,
    /// The room for the largest stimulus, after the zoom.
    cell: DVec2,
    screen: DVec2,
}

impl Arrangement {
    fn new(count: usize, columns: usize, largest: DVec2, screen: DVec2) -> Self {
        let rows = count.div_ceil(columns);
        let room = screen * DVec2::new(0.92 / columns as f64, 0.84 / rows as f64 - LABEL);
        let zoom = (room / largest).min_element().clamp(0.01, 1.0);
        Self {
            columns,
            rows,
            zoom,
            cell: zoom * largest,
            screen,
        }
    }

    /// The one that shrinks the stimuli least.
    fn best(extents: &[Area], screen: DVec2) -> Option<Self> {
        let count = extents.len();
        let sizes = extents.iter().map(|area| area.size());
        let largest = sizes.fold(DVec2::splat(SMALLEST_CELL * screen.y), DVec2::max);

        let all = (1..=count).map(|columns| Self::new(count, columns, largest, screen));
        all.max_by(|a, b| a.zoom.total_cmp(&b.zoom))
    }

    fn pitch(&self) -> DVec2 {
        let widest = 0.98 * self.screen.x / self.columns as f64;
        DVec2::new(
            widest.min(1.5 * self.cell.x),
            self.cell.y + LABEL * self.screen.y,
        )
    }

    fn centre(&self, index: usize) -> DVec2 {
        let across = (index % self.columns) as f64 - (self.columns - 1) as f64 / 2.0;
        let up = (self.rows - 1) as f64 / 2.0 - (index / self.columns) as f64;
        DVec2::new(across, up) * self.pitch() + DVec2::Y * (0.03 + LABEL / 2.0) * self.screen.y
    }

    /// A name under its cell, shrunk to fit there.
    fn label(&self, index: usize, name: &str, lettering: &Lettering) -> Option<Layer> {
        let block = |size: f64| lettering.block(name, size, f64::from(u16::MAX));
        let shrink = (self.pitch().x / block(Lettering::BODY).size.x).min(1.0);
        let drop = self.cell.y / 2.0 + 0.42 * LABEL * self.screen.y;
        block(Lettering::BODY * shrink).at(self.centre(index) - DVec2::Y * drop)
    }

    fn note(&self) -> String {
        if self.zoom < 1.0 {
            format!("Shown at {:.0}% of their size. ", 100.0 * self.zoom)
        } else {
            String::new()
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

fn is_too_fine(layer: &Layer) -> bool {
    matches!(layer.carrier, Carrier::Formula { frequency: Some(frequency), .. } if frequency > 0.5)
}

pub fn gallery(plan: &Plan, examples: &[Example], seed: u64, hint: &str) -> Scene {
    let lettering = plan.lettering();
    let extents: Vec<Area> = examples
        .iter()
        .map(|example| extent(example, plan))
        .collect();
    let Some(cells) = Arrangement::best(&extents, plan.display.screen.as_dvec2()) else {
        return lettering.page("", hint);
    };

    let mut scene = lettering.page("", &(cells.note() + hint));
    for (index, (example, extent)) in examples.iter().zip(extents).enumerate() {
        let centre = cells.centre(index);
        let frame = Frame {
            sample: Sample {
                seed,
                trial: 0,
                index: index as u64,
            },
            zoom: cells.zoom,
            shift: centre - cells.zoom * extent.centre(),
            ..Frame::still(&plan.display, &example.variables)
        };

        let mut layers: Vec<Layer> = example.stimulus.layers(&frame).collect();
        let mut name = example.stimulus.name.clone();
        // Shrunk past the pixels, fine stripes would pass for coarse ones.
        if layers.iter().any(is_too_fine) {
            layers.clear();
            name += " (too fine to shrink)";
        }

        let area = Area::around(centre, cells.cell / 2.0 + 1.0);
        scene.insets.push(Inset { area, layers });
        scene.plates.extend(cells.label(index, &name, &lettering));
    }
    scene
}
