//! The distance model: from a space to predicted confusions.

use super::sessions::Scaled;
use super::{
    Axis, Figure, Finding, Listing, Mark, Options, Scope, Series, Style, percent, rows_of, shown,
};
use crate::base::diagnostic::{Error, Result};
use crate::fit::distance::{Distance, Model, Weights};
use crate::fit::{Confusion, Space};
use itertools::Itertools;
use serde_json::json;

/// The variants of the 1978 report, for a scaled space with one dimension appended.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
#[value(rename_all = "UPPER")]
pub enum Variant {
    /// The scaling's weights, and none on the appended dimension
    A,
    /// Free weights, and none on the appended dimension
    B,
    /// The scaling's ratios, and a free weight on the appended dimension
    C,
    /// All weights free
    D,
}

impl Variant {
    fn weights(self, scaled: &[f64], dimensions: usize, appended: bool) -> Weights {
        match self {
            Self::A => Weights {
                fixed_ratios: scaled.to_vec(),
                free: 0,
            },
            Self::B => Weights {
                fixed_ratios: Vec::new(),
                free: dimensions - usize::from(appended),
            },
            Self::C => Weights {
                fixed_ratios: scaled.to_vec(),
                free: 1,
            },
            Self::D => Weights {
                fixed_ratios: Vec::new(),
                free: dimensions,
            },
        }
    }
}

fn responses(table: &Confusion, fit: &Distance) -> Figure {
    let (observed, width) = (table.proportions(), table.responses.len());
    let mut series = Vec::new();
    for row in 0..table.stimuli.len() {
        let marks = |shares: &crate::fit::Matrix| {
            (0..width)
                .map(|j| {
                    Mark::at(
                        row as f64 + 0.8 * ((j as f64 + 0.5) / width as f64 - 0.5),
                        shares[(row, j)],
                    )
                })
                .collect_vec()
        };
        series.push(Series::new(
            "Predicted",
            Style::Line,
            1,
            marks(&fit.predicted),
        ));
        series.push(Series::new("Observed", Style::Dots, 0, marks(&observed)));
    }
    let across = Axis::new("Stimulus, with its responses in order").named(&table.stimuli);
    Figure::chart(
        "Observed and predicted responses",
        [across, Axis::new("Proportion").including(&[0.0, 1.0])],
        series,
    )
}

/// The last of a set of variants is the one that is drawn and compared with the optimal weights.
fn variant(
    table: &Confusion,
    space: &Space,
    weights: &Weights,
    mut finding: Finding,
    options: &Options,
) -> Result<Finding> {
    let model = Model::new(table, space, weights, options.loss, options.biases)?;
    let (fit, observed, dimensions) = (
        model.fit(table),
        table.proportions(),
        space.dimensions.len(),
    );
    let tuned = finding.headline && dimensions > 1 && table.correct_and_trials().1 > 0.0;
    let optimal = fit
        .sensitivity
        .filter(|&sensitivity| tuned && sensitivity > 0.0)
        .map(|sensitivity| model.optimal_weights(sensitivity, None));
    let values = |fit: &Distance| {
        let biases = fit.bias.iter().filter(|_| options.biases);
        fit.weights
            .iter()
            .chain([
                &fit.sensitivity.unwrap_or(f64::NAN),
                &fit.r2_full,
                &fit.r2_errors,
            ])
            .chain(biases)
            .copied()
            .collect_vec()
    };
    let estimates = options.bootstrap().estimates(&values(&fit), |draws| {
        values(&model.refit(&table.simulate(&observed, draws), &fit))
    });
    let names = space
        .dimensions
        .iter()
        .map(|name| format!("weight of {name}"))
        .chain(["sensitivity", "r2 of all cells", "r2 of errors"].map(String::from));
    finding.estimates = names
        .chain(table.responses.iter().map(|name| format!("bias to {name}")))
        .zip(estimates.iter().copied())
        .collect();
    let heaviest = fit
        .weights
        .iter()
        .position_max_by(|a, b| a.total_cmp(b))
        .filter(|&heaviest| fit.weights[heaviest].is_finite());
    finding.sentence = format!(
        "Distances account for {} of the variance in all responses, and {} in the errors.",
        percent(fit.r2_full),
        percent(fit.r2_errors)
    );
    finding.sentence.extend(heaviest.map(|k| {
        format!(
            " The heaviest weight, {}, is on {}.",
            shown(&estimates[k]),
            space.dimensions[k]
        )
    }));
    finding.add(json!({"dimensions": space.dimensions, "weights": fit.weights, "sensitivity": fit.sensitivity, "r2_full": fit.r2_full,
        "r2_errors": fit.r2_errors, "sse": fit.sse, "bias": fit.bias, "loss": options.loss, "predicted": rows_of(&fit.predicted)}));
    finding.add(json!(fit.goodness));
    finding.listings.push(finding.list_estimates());
    let mut series = vec![Series::new(
        "Fitted",
        Style::Dots,
        0,
        (0..dimensions).map(|k| Mark::within(k as f64, estimates[k])),
    )];
    if let Some((weights, correct)) = optimal {
        // The optimum depends on the data only through the sensitivity, so its ends give the range.
        let ends = [estimates[dimensions].low, estimates[dimensions].high]
            .into_iter()
            .filter(|end| *end > 0.0);
        let at_ends = ends
            .map(|end| model.optimal_weights(end, Some(&weights)).0)
            .collect_vec();
        let best = |k: usize| {
            let [low, high] = crate::base::statistics::extremes(
                at_ends
                    .iter()
                    .chain(at_ends.first().map(|_| &weights))
                    .map(|other| other[k]),
            );
            let tidy = |weight: f64| (weight * 1e4).round() / 1e4;
            crate::fit::bootstrap::Estimate {
                value: tidy(weights[k]),
                low: tidy(low),
                high: tidy(high),
            }
        };
        finding.add(json!({"optimal_weights": weights, "optimal_proportion_correct": correct}));
        let rows = (0..dimensions).map(|k| {
            vec![
                space.dimensions[k].clone(),
                shown(&estimates[k]),
                shown(&best(k)),
            ]
        });
        finding.listings.push(
            Listing::new(
                &format!(
                    "Optimal weights, which would give {} correct",
                    percent(correct)
                ),
                ["Dimension", "Fitted", "Optimal"],
                rows,
            )
            .detail(),
        );
        series.push(Series::new(
            "Optimal",
            Style::Dots,
            1,
            (0..dimensions).map(|k| Mark::within(k as f64 + 0.15, best(k))),
        ));
    }
    if finding.headline {
        let short_names = space
            .dimensions
            .iter()
            .map(|name| {
                name.split(" (")
                    .next()
                    .unwrap_or(name)
                    .replace(" energy", "")
            })
            .collect_vec();
        finding.figures = vec![
            responses(table, &fit),
            Figure::chart(
                "Weights",
                [
                    Axis::new("").named(&short_names),
                    Axis::new("Weight").including(&[0.0]),
                ],
                series,
            ),
        ];
    }
    finding.warnings = fit.warnings;
    Ok(finding)
}

fn variants(
    table: &Confusion,
    space: &Space,
    scaled: &[f64],
    wanted: &[Variant],
    scope: &Scope,
    options: &Options,
) -> Result<Vec<Finding>> {
    let appended = scaled.len() < space.dimensions.len();
    let one = |(index, &which): (usize, &Variant)| {
        let mut finding = Finding::new(
            "distance",
            scope,
            format!("Distance model, variant {which:?}"),
            Vec::new(),
        );
        finding.headline = index + 1 == wanted.len();
        finding.add(json!({"variant": format!("{which:?}")}));
        variant(
            table,
            space,
            &which.weights(scaled, space.dimensions.len(), appended),
            finding,
            options,
        )
    };
    let mut findings: Vec<Finding> = wanted.iter().enumerate().map(one).try_collect()?;
    if findings.len() > 1 {
        let names = wanted
            .iter()
            .map(|which| format!("Variant {which:?}"))
            .collect_vec();
        let rows = findings[0]
            .estimates
            .iter()
            .map(|(name, _)| name.clone())
            .collect_vec();
        let together = Listing::matrix("Estimates", &rows, &names, |row, which| {
            shown(&findings[which].estimates[row].1)
        });
        let doubts = findings
            .iter()
            .zip(&names)
            .flat_map(|(finding, name)| {
                finding
                    .warnings
                    .iter()
                    .map(move |warning| format!("{name}: {warning}"))
            })
            .collect();
        findings
            .iter_mut()
            .for_each(|finding| finding.only_numbers = !finding.headline);
        if let Some(last) = findings.last_mut() {
            (last.listings[0], last.warnings) = (together, doubts);
        }
    }
    Ok(findings)
}

pub fn in_given_space(
    table: &Confusion,
    space: &Space,
    scope: &Scope,
    options: &Options,
) -> Result<Vec<Finding>> {
    let wanted = if options.variant.is_empty() {
        &[Variant::D][..]
    } else {
        &options.variant
    };
    let needed = space.dimensions.len() - 1;
    if wanted
        .iter()
        .any(|which| matches!(which, Variant::A | Variant::C))
        && options.weights.len() != needed
    {
        return Err(Error::input(
            "variants A and C keep the scaling's weights",
            format!("give {needed} of them with --weights"),
        ));
    }
    variants(
        table,
        space,
        &options.weights[..options.weights.len().min(needed)],
        wanted,
        scope,
        options,
    )
}

/// In each scaled space that has all of the table's stimuli, and in the space of their physical measures.
pub fn in_found_spaces(
    table: &Confusion,
    spaces: &[Scaled],
    physical: Option<Space>,
    scope: &Scope,
    options: &Options,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for Scaled { space, weights } in spaces {
        // An observer who gave no ratings gets the group's weights.
        let group = || {
            (0..weights[0].len())
                .map(|k| weights.values().map(|own| own[k]).sum())
                .collect()
        };
        let own: Vec<f64> = weights.get(&scope.observer).cloned().unwrap_or_else(group);
        let all = [Variant::A, Variant::B, Variant::C, Variant::D];
        let wanted = if own.len() < space.dimensions.len() {
            &all[..]
        } else {
            &all[..2]
        };
        findings.extend(variants(table, space, &own, wanted, scope, options).unwrap_or_default());
    }
    if let Some(space) = physical {
        let finding = Finding {
            headline: findings.is_empty(),
            ..Finding::new(
                "distance",
                scope,
                "Distance model on the physical measures",
                Vec::new(),
            )
        };
        let fitted = variant(
            table,
            &space,
            &Weights {
                fixed_ratios: Vec::new(),
                free: space.dimensions.len(),
            },
            finding,
            options,
        );
        findings.extend(fitted.map(|mut finding| {
            finding.add(json!({"variant": "physical"}));
            finding
        }));
    }
    findings
}
