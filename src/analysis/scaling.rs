//! Individual-differences scaling of proximities.

use super::sessions::Scaled;
use super::{
    Axis, Figure, Finding, Listing, Mark, ModelName, Options, Scope, Series, Style, percent,
    rows_of, short, shown,
};
use crate::base::diagnostic::{Error, Result};
use crate::base::statistics::line;
use crate::base::units::counted;
use crate::fit::bootstrap::Generator;
use crate::fit::{Proximities, Scaling, Space, indscal, stress};
use itertools::Itertools;
use rand::seq::IndexedRandom;
use serde_json::json;

/// The model's dissimilarities plus resampled residuals, enlarged for the parameters that were fitted to them.
fn resampled(data: &Proximities, fit: &Scaling, draws: &mut Generator) -> Proximities {
    let (mut drawn, pairs, (size, dimensions)) =
        (data.clone(), data.pairs(), fit.coordinates.shape());
    let own_parameters = (dimensions + usize::from(data.interval_scale)) as f64
        + (dimensions * (size - 2)) as f64 / data.observers.len() as f64;
    for (matrix, predicted) in drawn.dissimilarities.iter_mut().zip(&fit.predicted) {
        let judged = pairs
            .iter()
            .copied()
            .filter(|&pair| !matrix[pair].is_nan())
            .collect_vec();
        let residuals = judged
            .iter()
            .map(|&pair| matrix[pair] - predicted[pair])
            .collect_vec();
        let (count, centre) = (
            judged.len() as f64,
            crate::base::statistics::mean(&residuals),
        );
        let stretch = (count / (count - own_parameters).max(1.0)).sqrt();
        for (i, j) in judged {
            matrix[(i, j)] = predicted[(i, j)]
                + stretch
                    * residuals
                        .choose(draws)
                        .map_or(0.0, |residual| residual - centre);
            matrix[(j, i)] = matrix[(i, j)];
        }
    }
    drawn
}

fn correlation(fit: &Scaling, measure: &[f64], axis: usize) -> f64 {
    line(measure, fit.coordinates.column(axis).as_slice()).r
}

/// A dimension is named after a physical measure that it follows closely.
fn dimension_names(fit: &Scaling, measures: &[(&str, Vec<f64>)]) -> Vec<String> {
    let name = |axis: usize| {
        let best = measures
            .iter()
            .map(|(name, values)| (name, correlation(fit, values, axis).abs()))
            .max_by(|a, b| a.1.total_cmp(&b.1));
        let like = best
            .filter(|(_, r)| *r > 0.8)
            .map_or(String::new(), |(name, _)| format!(" ({name})"));
        format!("Dimension {}{like}", axis + 1)
    };
    (0..fit.coordinates.ncols()).map(name).collect()
}

fn illustrate(
    finding: &mut Finding,
    data: &Proximities,
    fit: &Scaling,
    names: &[String],
    measures: &[(&str, Vec<f64>)],
    options: &Options,
) {
    let (size, dimensions) = fit.coordinates.shape();
    let refit = if finding.model == "stress" {
        stress::refit
    } else {
        indscal::refit
    };
    let values = |fit: &Scaling| [fit.coordinates.as_slice(), fit.weights.as_slice()].concat();
    let estimates = options.bootstrap().estimates(&values(fit), |draws| {
        values(&refit(&resampled(data, fit, draws), fit))
    });
    let (places, weights) = estimates.split_at(size * dimensions);
    let labelled = |what: &str, rows: &[String]| {
        (1..=dimensions)
            .cartesian_product(rows)
            .map(|(axis, row)| format!("{what} of {row} on dimension {axis}"))
            .collect_vec()
    };
    finding.estimates = [
        labelled("coordinate", &data.stimuli),
        labelled("weight", &data.observers),
    ]
    .concat()
    .into_iter()
    .zip(estimates.iter().copied())
    .collect();
    let weight = |observer: usize, axis: usize| weights[axis * data.observers.len() + observer];
    finding.listings.extend([
        Listing::matrix("Coordinates", &data.stimuli, names, |row, axis| {
            shown(&places[axis * size + row])
        }),
        Listing::matrix("Weights", &data.observers, names, |observer, axis| {
            shown(&weight(observer, axis))
        }),
    ]);
    if !measures.is_empty() {
        let rows = measures
            .iter()
            .map(|(name, _)| (*name).to_owned())
            .collect_vec();
        finding.listings.push(Listing::matrix(
            "Correlations with physical measures",
            &rows,
            names,
            |row, axis| format!("{:.2}", correlation(fit, &measures[row].1, axis)),
        ));
    }
    for axis in 1..dimensions.max(2) {
        let labels = [
            names[0].clone(),
            names.get(axis).cloned().unwrap_or_default(),
        ];
        finding.figures.push(Figure::map(
            "The space",
            labels,
            vec![Series::points(
                "",
                0,
                &data.stimuli,
                &fit.coordinates,
                [0, axis],
            )],
        ));
    }
    let profile = |(observer, name): (usize, &String)| {
        Series::new(
            name,
            Style::Joined,
            observer,
            (0..dimensions).map(|axis| Mark::within(axis as f64, weight(observer, axis))),
        )
    };
    let numbers = (1..=dimensions).map(|axis| axis.to_string()).collect_vec();
    let axes = [
        Axis::new("Dimension").named(&numbers),
        Axis::new("Weight").including(&[0.0]),
    ];
    finding.figures.push(Figure::chart(
        "Observers' weights",
        axes,
        data.observers.iter().enumerate().map(profile).collect(),
    ));
}

/// A fit for each number of dimensions, and the space that is used further.
pub fn analyse(
    data: &Proximities,
    scope: &Scope,
    measures: &[(&str, Vec<f64>)],
    options: &Options,
) -> Result<(Vec<Finding>, Option<Scaled>)> {
    let by_stress = options.wants(ModelName::Stress);
    let (reported, size) = (
        by_stress || options.wants(ModelName::Indscal),
        data.stimuli.len(),
    );
    if !reported && !options.wants(ModelName::Distance) {
        return Ok((Vec::new(), None));
    }
    let chosen = options
        .dimensions
        .map_or(((size - 1) / 2).clamp(1, 3), usize::from);
    if chosen >= size {
        return Err(Error::input(
            format!(
                "{}: {size} stimuli cannot fill {chosen} dimensions",
                scope.experiment
            ),
            "ask for fewer",
        ));
    }
    let tried = if options.dimensions.is_some() || !reported {
        chosen..=chosen
    } else {
        1..=(size - 2).clamp(chosen, 4)
    };
    let fits = tried
        .map(|dimensions| {
            if by_stress {
                stress::fit(data, dimensions)
            } else {
                indscal::fit(data, dimensions)
            }
        })
        .collect_vec();
    let (model, title, key) = if by_stress {
        ("stress", "Scaling by stress", "stress")
    } else {
        ("indscal", "INDSCAL", "vaf")
    };
    let quality = |fit: &Scaling| if by_stress { fit.stress() } else { fit.vaf() };
    let (mut findings, mut scaled) = (Vec::new(), None);
    for fit in &fits {
        let dimensions = fit.coordinates.ncols();
        let mut finding = Finding::new(
            model,
            scope,
            format!("{title} in {}", counted(dimensions, "dimension")),
            fit.warnings.clone(),
        );
        finding.add(json!({"dimensions": dimensions, key: quality(fit), "stimuli": data.stimuli, "observers": data.observers,
            "coordinates": rows_of(&fit.coordinates), "weights": rows_of(&fit.weights), "additive_constants": fit.constants}));
        (finding.headline, finding.only_numbers) = (dimensions == chosen, dimensions != chosen);
        if dimensions == chosen {
            let names = dimension_names(fit, measures);
            let how_well = if by_stress {
                format!("has a stress of {}", short(fit.stress()))
            } else {
                format!("accounts for {} of the variance", percent(fit.vaf()))
            };
            finding.sentence = format!(
                "A space of {} {how_well} in {} of judgements.",
                counted(dimensions, "dimension"),
                counted(data.observers.len(), "set")
            );
            let named = names
                .iter()
                .filter_map(|name| Some(name.split_once(" (")?.1.trim_end_matches(')')))
                .join(", ");
            if !named.is_empty() {
                finding.sentence += &format!(" Its dimensions follow {named}.");
            }
            let rows = fits.iter().map(|fit| {
                vec![
                    fit.coordinates.ncols().to_string(),
                    format!("{:.4}", quality(fit)),
                ]
            });
            finding.listings.push(Listing::new(
                "Fit by number of dimensions",
                [
                    "Dimensions",
                    if by_stress {
                        "Stress"
                    } else {
                        "Variance accounted for"
                    },
                ],
                rows,
            ));
            if reported {
                illustrate(&mut finding, data, fit, &names, measures, options);
            }
            let space = Space {
                stimuli: data.stimuli.clone(),
                dimensions: names,
                coordinates: fit.coordinates.clone(),
            };
            scaled = Some(Scaled {
                space,
                weights: data
                    .observers
                    .iter()
                    .cloned()
                    .zip(rows_of(&fit.weights))
                    .collect(),
            });
        }
        findings.extend(reported.then_some(finding));
    }
    Ok((findings, scaled))
}
