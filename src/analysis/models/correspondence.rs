//! Correspondence analysis, with its biplots and bootstrap regions.

use crate::analysis::figure::{Figure, Mark, Series, Style};
use crate::analysis::finding::{Finding, Listing, rows_of};
use crate::analysis::model::{Findings, Input, Model, Tabulated};
use crate::analysis::options::Options;
use crate::analysis::wording::{percent, short, shown};
use crate::base::statistics::{deviation, line};
use crate::fit::bootstrap::{Estimate, percentiles};
use crate::fit::correspondence::{Correspondence, fit};
use crate::fit::{Confusion, Matrix, choice};
use itertools::Itertools;
use serde_json::json;
use std::f64::consts::TAU;

pub const MODEL: Model = Model {
    name: "correspondence",
    by_default: true,
    needs: "a table of confusions",
    method: |_| {
        "In correspondence analysis, resampled tables were projected onto the observed axes.".into()
    },
    input: Input::Confusions(analyse),
};

const MOST_AXES: usize = 3;
const STIMULUS_COLOUR: usize = 0;
const RESPONSE_COLOUR: usize = 1;

/// The contour that holds 95% of a bivariate normal, in deviations.
const RADIUS_95: f64 = 2.448;

pub struct BivariateNormal {
    pub mean_x: f64,
    pub mean_y: f64,
    pub deviation_x: f64,
    pub deviation_y: f64,
    pub correlation: f64,
}

impl BivariateNormal {
    /// The contour at `radius` deviations.
    pub fn ellipse(&self, radius: f64, colour: usize) -> Series {
        const STEPS: u32 = 32;
        let phase = self.correlation.clamp(-1.0, 1.0).acos();
        let marks = (0..=STEPS).map(|step| {
            let angle = f64::from(step) * TAU / f64::from(STEPS);
            Mark::at(
                self.mean_x + radius * self.deviation_x * angle.cos(),
                self.mean_y + radius * self.deviation_y * (angle + phase).cos(),
            )
        });
        Series::new("", Style::Line, colour, marks)
    }
}

/// Stimuli and responses on the first two axes, drawn over `series`.
pub fn biplot(
    title: &str,
    table: &Confusion,
    axes: &Correspondence,
    mut series: Vec<Series>,
) -> Figure {
    let total: f64 = axes.inertias.iter().sum();
    let label = |axis: usize| match axes.inertias.get(axis) {
        Some(inertia) => format!("Axis {} ({})", axis + 1, percent(inertia / total)),
        None => String::new(),
    };
    let points =
        |name, colour, labels, places| Series::points(name, colour, labels, places, [0, 1]);

    series.extend([
        points("Stimuli", STIMULUS_COLOUR, &table.stimuli, &axes.stimuli),
        points(
            "Responses",
            RESPONSE_COLOUR,
            &table.responses,
            &axes.responses,
        ),
    ]);
    Figure::map(title, [label(0), label(1)], series)
}

fn predicted_biplot(table: &Confusion, observed: &Correspondence) -> Figure {
    let shares = choice::fit(table).predicted;
    let expected = Confusion {
        counts: shares.map_with_location(|row, _, share| share * table.counts.row(row).sum()),
        ..table.clone()
    };

    let axes = fit(&expected).aligned_to(observed);
    biplot(
        "Biplot predicted by similarity choice",
        table,
        &axes,
        Vec::new(),
    )
}

/// A resampled table's own inertias, and its points on the observed table's axes.
struct Resample {
    inertias: Vec<f64>,
    stimuli: Matrix,
    responses: Matrix,
}

fn resample(table: &Confusion, axes: &Correspondence, options: &Options) -> Vec<Resample> {
    let observed = table.proportions();
    options.bootstrap().draw(|_, draws| {
        let drawn = table.simulate(&observed, draws);
        let [stimuli, responses] = axes.project(&drawn);
        Resample {
            inertias: fit(&drawn).inertias,
            stimuli,
            responses,
        }
    })
}

fn reported_axes(axes: &Correspondence) -> usize {
    axes.inertias.len().min(MOST_AXES)
}

/// The leading inertias, and the first axis's slope on each measure.
fn estimates(
    axes: &Correspondence,
    resamples: &[Resample],
    measures: &[(&str, Vec<f64>)],
) -> Vec<(String, Estimate)> {
    let reported = reported_axes(axes);
    let mut names = (1..=reported)
        .map(|axis| format!("inertia of axis {axis}"))
        .collect_vec();
    for (name, _) in measures {
        names.push(format!("slope of axis 1 on {name}"));
    }

    let values = |inertias: &[f64], stimuli: &Matrix| {
        let mut values = inertias[..reported].to_vec();
        for (_, measure) in measures {
            values.push(line(measure, stimuli.column(0).as_slice()).slope);
        }
        values
    };
    let resampled = resamples
        .iter()
        .map(|each| values(&each.inertias, &each.stimuli))
        .collect_vec();
    let estimates = percentiles(&values(&axes.inertias, &axes.stimuli), &resampled);
    names.into_iter().zip(estimates).collect()
}

fn sentence(axes: &Correspondence, total: f64, measures: &[(&str, Vec<f64>)]) -> String {
    let mut sentence = format!(
        "The first axis holds {} of the inertia of {}.",
        percent(axes.inertias[0] / total),
        short(total)
    );

    let closest = measures
        .iter()
        .map(|(name, measure)| (name, line(measure, axes.stimuli.column(0).as_slice()).r))
        .max_by(|(_, a), (_, b)| a.abs().total_cmp(&b.abs()));
    if let Some((name, r)) = closest {
        sentence += &format!(" It correlates with {name} at r = {r:.2}.");
    }
    sentence
}

/// The stimuli or the responses, with where each resample put them.
struct Side<'a> {
    caption: &'static str,
    colour: usize,
    names: &'a [String],
    points: &'a Matrix,
    resampled: Vec<&'a Matrix>,
}

impl<'a> Side<'a> {
    fn both(
        table: &'a Confusion,
        axes: &'a Correspondence,
        resamples: &'a [Resample],
    ) -> [Self; 2] {
        let stimuli = Self {
            caption: "Stimuli",
            colour: STIMULUS_COLOUR,
            names: &table.stimuli,
            points: &axes.stimuli,
            resampled: resamples.iter().map(|each| &each.stimuli).collect(),
        };
        let responses = Self {
            caption: "Responses",
            colour: RESPONSE_COLOUR,
            names: &table.responses,
            points: &axes.responses,
            resampled: resamples.iter().map(|each| &each.responses).collect(),
        };
        [stimuli, responses]
    }

    fn cloud(&self, row: usize, axis: usize) -> impl Iterator<Item = f64> {
        self.resampled.iter().map(move |points| points[(row, axis)])
    }

    fn coordinates(&self, axes: usize) -> Listing {
        let caption = format!("{}: principal coordinates", self.caption);
        let headings = (1..=axes).map(|axis| format!("Axis {axis}")).collect_vec();
        Listing::matrix(&caption, self.names, &headings, |row, axis| {
            let cloud = self.cloud(row, axis).map(|place| vec![place]).collect_vec();
            shown(&percentiles(&[self.points[(row, axis)]], &cloud)[0])
        })
    }

    fn region(&self, row: usize) -> Series {
        let x = self.cloud(row, 0).collect_vec();
        let y = self.cloud(row, 1).collect_vec();
        let spread = BivariateNormal {
            mean_x: self.points[(row, 0)],
            mean_y: self.points[(row, 1)],
            deviation_x: deviation(&x),
            deviation_y: deviation(&y),
            correlation: line(&x, &y).r,
        };
        spread.ellipse(RADIUS_95, self.colour)
    }
}

fn profiles(table: &Confusion) -> [Listing; 2] {
    let text = |share: f64| {
        if share.is_finite() {
            format!("{share:.3}")
        } else {
            "n/a".into()
        }
    };
    let observed = table.proportions();
    let of_row = |i, j| text(observed[(i, j)]);
    let of_column = |i, j| text(table.counts[(i, j)] / table.counts.column(j).sum());

    [
        Listing::matrix("Row profiles", &table.stimuli, &table.responses, of_row),
        Listing::matrix(
            "Column profiles",
            &table.stimuli,
            &table.responses,
            of_column,
        ),
    ]
}

fn analyse(data: &Tabulated) -> Findings {
    let Tabulated {
        table,
        scope,
        options,
        measures,
        ..
    } = data;
    if !data.is_worth_modelling() {
        return Ok(Vec::new());
    }

    let axes = fit(table);
    let title = "Correspondence analysis";
    let mut finding = Finding::new("correspondence", scope, title, axes.warnings.clone());
    finding.add(json!({
        "inertias": axes.inertias,
        "stimuli": rows_of(&axes.stimuli),
        "responses": rows_of(&axes.responses),
    }));

    let total: f64 = axes.inertias.iter().sum();
    if total < 1e-12 {
        finding.warn("Responses do not depend on the stimulus, so there are no axes.");
        return Ok(vec![finding]);
    }

    let resamples = resample(table, &axes, options);
    finding.sentence = sentence(&axes, total, measures);
    finding.estimates = estimates(&axes, &resamples, measures);

    let reported = reported_axes(&axes);
    let mut listings = vec![finding.list_estimates()];
    let mut regions = Vec::new();
    for side in Side::both(table, &axes, &resamples) {
        listings.push(side.coordinates(reported));
        if reported > 1 && resamples.len() > 2 {
            regions.extend((0..side.names.len()).map(|row| side.region(row)));
        }
    }
    listings.extend(profiles(table));
    finding.listings = listings.into_iter().map(Listing::detail).collect();

    finding.figures = vec![biplot("Biplot, with 95% regions", table, &axes, regions)];
    if table.is_square() {
        finding.figures.push(predicted_biplot(table, &axes));
    }
    Ok(vec![finding])
}
