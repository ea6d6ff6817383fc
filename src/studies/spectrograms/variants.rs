//! The distance model as the report fits it: in a scaled space, and on the physical measures.

use super::measures::{DIMENSIONS, physical_space};
use super::observer::{SENSITIVITY, shares};
use crate::analysis::finding::{Finding, Listing};
use crate::analysis::model::{Findings, Input, Model, Scaled, Tabulated};
use crate::analysis::models::distance::{Planted, Problem, method};
use crate::analysis::models::scaling;
use crate::analysis::wording::shown;
use crate::base::diagnostic::{Error, Result};
use crate::fit::Space;
use crate::fit::distance::Weights;
use itertools::Itertools;
use serde::Deserialize;
use serde_json::json;

pub const MODEL: Model = Model {
    name: "distance",
    by_default: true,
    needs: "confusions with --space FILE, or sessions of both ratings and identification",
    method,
    input: Input::Confusions(analyse),
};

/// When it is fitted alone, it still needs the ratings scaled.
pub const SCALING: Model = Model {
    by_default: false,
    input: Input::Ratings(scaling::space_alone),
    ..MODEL
};

/// The variants of the 1978 report, for a scaled space with one dimension appended.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Variant {
    /// The scaling's weights, and none on the appended dimension.
    A,
    /// Free weights, and none on the appended dimension.
    B,
    /// The scaling's ratios, and a free weight on the appended dimension.
    C,
    /// All weights free.
    D,
}

impl Variant {
    fn of_letter(letter: char) -> Self {
        match letter {
            'A' => Self::A,
            'B' => Self::B,
            'C' => Self::C,
            _ => Self::D,
        }
    }

    fn keeps_scaled_weights(self) -> bool {
        matches!(self, Self::A | Self::C)
    }

    fn weights(self, scaled: &[f64], dimensions: usize) -> Weights {
        let appended = usize::from(scaled.len() < dimensions);
        let fixed_ratios = if self.keeps_scaled_weights() {
            scaled.to_vec()
        } else {
            Vec::new()
        };
        let free = match self {
            Self::A => 0,
            Self::B => dimensions - appended,
            Self::C => 1,
            Self::D => dimensions,
        };
        Weights { fixed_ratios, free }
    }
}

/// People see only the last variant's finding, so it lists the estimates and warnings of all.
fn gather_in_last(findings: &mut [Finding], variants: &[Variant]) {
    let names = variants
        .iter()
        .map(|variant| format!("Variant {variant:?}"))
        .collect_vec();
    let parameters = findings[0]
        .estimates
        .iter()
        .map(|(name, _)| name.clone())
        .collect_vec();
    let side_by_side = Listing::matrix("Estimates", &parameters, &names, |parameter, variant| {
        let (_, estimate) = &findings[variant].estimates[parameter];
        shown(estimate)
    });

    let mut warnings = Vec::new();
    for (finding, name) in findings.iter().zip(&names) {
        for warning in &finding.warnings {
            warnings.push(format!("{name}: {warning}"));
        }
    }

    if let Some(last) = findings.last_mut() {
        // In place of its own estimates, which come first.
        last.listings[0] = side_by_side;
        last.warnings = warnings;
    }
}

/// The last variant is the headline.
fn fit_variants(problem: &Problem, variants: &[Variant], scaled: &[f64]) -> Findings {
    let mut findings = Vec::new();
    for (index, variant) in variants.iter().enumerate() {
        let title = format!("Distance model, variant {variant:?}");
        let mut finding = Finding::new("distance", &problem.data.scope, title, Vec::new());
        finding.headline = index + 1 == variants.len();
        finding.only_numbers = !finding.headline;
        finding.add(json!({"variant": format!("{variant:?}")}));

        let weights = variant.weights(scaled, problem.space.dimensions.len());
        findings.push(problem.fit(&weights, finding)?);
    }

    if findings.len() > 1 {
        gather_in_last(&mut findings, variants);
    }
    Ok(findings)
}

fn in_given_space(data: &Tabulated, space: &Space) -> Findings {
    let options = data.options;
    let mut variants = options
        .variants
        .iter()
        .copied()
        .map(Variant::of_letter)
        .collect_vec();
    if variants.is_empty() {
        variants.push(Variant::D);
    }

    let needed = space.dimensions.len() - 1;
    if variants.iter().any(|each| each.keeps_scaled_weights()) && options.weights.len() != needed {
        return Err(Error::input(
            "variants A and C keep the scaling's weights",
            format!("give {needed} of them with --weights"),
        ));
    }
    let scaled = &options.weights[..options.weights.len().min(needed)];
    fit_variants(&Problem::new(data, space), &variants, scaled)
}

/// An observer who gave no ratings gets the group's weights.
fn scaled_weights(scaled: &Scaled, observer: &str) -> Vec<f64> {
    if let Some(own) = scaled.weights.get(observer) {
        return own.clone();
    }

    let dimensions = scaled.weights[0].len();
    (0..dimensions)
        .map(|dimension| scaled.weights.values().map(|own| own[dimension]).sum())
        .collect()
}

fn in_scaled_space(data: &Tabulated, scaled: &Scaled) -> Findings {
    let weights = scaled_weights(scaled, &data.scope.observer);
    let appended = &scaled.space.dimensions[weights.len()..];
    let variants: &[Variant] = if appended.is_empty() {
        &[Variant::A, Variant::B]
    } else {
        &[Variant::A, Variant::B, Variant::C, Variant::D]
    };

    let mut short_names = (1..=weights.len())
        .map(|number| number.to_string())
        .collect_vec();
    short_names.extend_from_slice(appended);
    fit_variants(
        &Problem {
            short_names,
            ..Problem::new(data, &scaled.space)
        },
        variants,
        &weights,
    )
}

/// A model observer uses this space only for spectrograms.
fn planted(data: &Tabulated, space: &Space) -> Option<Planted> {
    if space.dimensions != DIMENSIONS {
        return None;
    }
    let dataset = data.dataset?;
    let weights = Deserialize::deserialize(dataset.planted()?.get("weights")?).ok()?;
    Some(Planted {
        weights: shares(weights).into(),
        sensitivity: dataset.planted_number("sensitivity").unwrap_or(SENSITIVITY),
    })
}

fn on_physical_measures(data: &Tabulated, space: &Space, headline: bool) -> Result<Finding> {
    let title = "Distance model on the physical measures";
    let finding = Finding {
        headline,
        ..Finding::new("distance", &data.scope, title, Vec::new())
    };
    let problem = Problem {
        planted: planted(data, space),
        ..Problem::new(data, space)
    };

    let mut finding = problem.fit(&Variant::D.weights(&[], space.dimensions.len()), finding)?;
    finding.add(json!({"variant": "physical"}));
    Ok(finding)
}

/// In the given space or else in each that was found, if it has all of the table's stimuli.
fn analyse(data: &Tabulated) -> Findings {
    if data.table.counts.sum() == 0.0 {
        return Ok(Vec::new());
    }
    if let Some(space) = data.spaces.given {
        return in_given_space(data, space);
    }

    let mut findings = Vec::new();
    for scaled in data.spaces.scaled {
        findings.extend(in_scaled_space(data, scaled).unwrap_or_default());
    }
    if let Some(space) = physical_space(&data.table.stimuli, data.measures) {
        findings.extend(on_physical_measures(data, &space, findings.is_empty()));
    }
    Ok(findings)
}
