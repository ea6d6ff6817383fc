//! The distance model: from a space to predicted confusions.

use super::Options;
use super::finding::{
    Axis, DATA_COLOUR, Figure, Finding, Listing, MODEL_COLOUR, Mark, Scope, Series, Style, percent,
    rows_of, shown,
};
use super::sessions::Scaled;
use crate::base::diagnostic::{Error, Result};
use crate::base::statistics::extremes;
use crate::fit::bootstrap::Estimate;
use crate::fit::distance::{Distance, Model, Weights};
use crate::fit::{Confusion, Matrix, Space};
use itertools::{Itertools, izip};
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

/// A fit's parameters with their intervals.
struct Estimates {
    weights: Vec<Estimate>,
    sensitivity: Estimate,
    r2_full: Estimate,
    r2_errors: Estimate,
    /// Empty unless biases were fitted.
    biases: Vec<Estimate>,
}

impl Estimates {
    fn bootstrap(model: &Model, fit: &Distance, table: &Confusion, options: &Options) -> Self {
        let values = |fit: &Distance| {
            let sensitivity = fit.sensitivity.unwrap_or(f64::NAN);
            let mut values = fit.weights.clone();
            values.extend([sensitivity, fit.r2_full, fit.r2_errors]);
            if options.biases {
                values.extend(&fit.bias);
            }
            values
        };
        let observed = table.proportions();
        let estimates = options.bootstrap().estimates(&values(fit), |draws| {
            values(&model.refit(&table.simulate(&observed, draws), fit))
        });

        let (weights, &[sensitivity, r2_full, r2_errors, ref biases @ ..]) =
            estimates.split_at(fit.weights.len())
        else {
            unreachable!("each value gets one estimate");
        };
        Self {
            weights: weights.to_vec(),
            sensitivity,
            r2_full,
            r2_errors,
            biases: biases.to_vec(),
        }
    }

    fn named(&self, dimensions: &[String], responses: &[String]) -> Vec<(String, Estimate)> {
        let mut named = Vec::new();
        for (dimension, &weight) in dimensions.iter().zip(&self.weights) {
            named.push((format!("weight of {dimension}"), weight));
        }
        named.push(("sensitivity".into(), self.sensitivity));
        named.push(("r2 of all cells".into(), self.r2_full));
        named.push(("r2 of errors".into(), self.r2_errors));
        for (response, &bias) in responses.iter().zip(&self.biases) {
            named.push((format!("bias to {response}"), bias));
        }
        named
    }

    fn sentence(&self, dimensions: &[String]) -> String {
        let mut sentence = format!(
            "Distances account for {} of the variance in all responses, and {} in the errors.",
            percent(self.r2_full.value),
            percent(self.r2_errors.value)
        );

        let heaviest = self
            .weights
            .iter()
            .zip(dimensions)
            .max_by(|(a, _), (b, _)| a.value.total_cmp(&b.value));
        if let Some((weight, dimension)) = heaviest
            && weight.value.is_finite()
        {
            sentence += &format!(
                " The heaviest weight, {}, is on {dimension}.",
                shown(weight)
            );
        }
        sentence
    }
}

/// The weights that would give the most right answers at the fitted sensitivity.
struct Optimum {
    weights: Vec<f64>,
    proportion_correct: f64,
    /// The weights again, rounded and with their ranges.
    ranges: Vec<Estimate>,
}

impl Optimum {
    fn find(model: &Model, sensitivity: Estimate) -> Self {
        let (weights, proportion_correct) = model.optimal_weights(sensitivity.value, None);

        // The optimum depends on the data only through the sensitivity, so its ends give the range.
        let mut optima = Vec::new();
        for end in [sensitivity.low, sensitivity.high] {
            if end > 0.0 {
                let (at_end, _) = model.optimal_weights(end, Some(&weights));
                optima.push(at_end);
            }
        }
        if !optima.is_empty() {
            optima.push(weights.clone());
        }

        let tidy = |weight: f64| (weight * 1e4).round() / 1e4;
        let mut ranges = Vec::new();
        for (dimension, &weight) in weights.iter().enumerate() {
            let [low, high] = extremes(optima.iter().map(|optimum| optimum[dimension]));
            ranges.push(Estimate {
                value: tidy(weight),
                low: tidy(low),
                high: tidy(high),
            });
        }

        Self {
            weights,
            proportion_correct,
            ranges,
        }
    }

    fn add_to(&self, finding: &mut Finding, dimensions: &[String], fitted: &[Estimate]) {
        finding.add(json!({
            "optimal_weights": self.weights,
            "optimal_proportion_correct": self.proportion_correct,
        }));

        let correct = percent(self.proportion_correct);
        let caption = format!("Optimal weights, which would give {correct} correct");
        let rows = izip!(dimensions, fitted, &self.ranges)
            .map(|(name, fitted, optimal)| vec![name.clone(), shown(fitted), shown(optimal)]);
        let listing = Listing::new(&caption, ["Dimension", "Fitted", "Optimal"], rows);
        finding.listings.push(listing.detail());
    }
}

fn responses_figure(table: &Confusion, fit: &Distance) -> Figure {
    let responses = table.responses.len();
    // A stimulus's responses are spread about its own place on the axis.
    let marks = |shares: &Matrix, row: usize| {
        let mark = |column: usize| {
            let offset = 0.8 * ((column as f64 + 0.5) / responses as f64 - 0.5);
            Mark::at(row as f64 + offset, shares[(row, column)])
        };
        (0..responses).map(mark).collect_vec()
    };

    let proportions = table.proportions();
    let mut series = Vec::new();
    for row in 0..table.stimuli.len() {
        let predicted = marks(&fit.predicted, row);
        let observed = marks(&proportions, row);
        series.push(Series::new(
            "Predicted",
            Style::Line,
            MODEL_COLOUR,
            predicted,
        ));
        series.push(Series::new("Observed", Style::Dots, DATA_COLOUR, observed));
    }

    let across = Axis::new("Stimulus, with its responses in order").named(&table.stimuli);
    let up = Axis::new("Proportion").including(&[0.0, 1.0]);
    Figure::chart("Observed and predicted responses", [across, up], series)
}

fn weights_figure(names: &[String], fitted: &[Estimate], optimum: Option<&Optimum>) -> Figure {
    let dots = |name: &str, colour: usize, weights: &[Estimate], offset: f64| {
        let marks = weights
            .iter()
            .enumerate()
            .map(|(dimension, &weight)| Mark::within(dimension as f64 + offset, weight));
        Series::new(name, Style::Dots, colour, marks)
    };

    let mut series = vec![dots("Fitted", DATA_COLOUR, fitted, 0.0)];
    if let Some(optimum) = optimum {
        series.push(dots("Optimal", MODEL_COLOUR, &optimum.ranges, 0.15));
    }

    let across = Axis::new("Dimension").named(names);
    let up = Axis::new("Weight").including(&[0.0]);
    Figure::chart("Weights", [across, up], series)
}

/// A table, and a space to explain it in.
struct Problem<'a> {
    table: &'a Confusion,
    space: &'a Space,
    /// What an axis calls the dimensions.
    short_names: &'a [String],
    scope: &'a Scope,
    options: &'a Options,
}

impl Problem<'_> {
    /// Fills in a finding. Only a headline is drawn, and compared with the optimal weights.
    fn fit(&self, weights: &Weights, mut finding: Finding) -> Result<Finding> {
        let Self {
            table,
            space,
            options,
            ..
        } = *self;
        let model = Model::new(table, space, weights, options.loss, options.biases)?;
        let fit = model.fit(table);
        let estimates = Estimates::bootstrap(&model, &fit, table, options);

        finding.sentence = estimates.sentence(&space.dimensions);
        finding.estimates = estimates.named(&space.dimensions, &table.responses);
        finding.listings.push(finding.list_estimates());
        finding.add(json!({
            "dimensions": space.dimensions,
            "weights": fit.weights,
            "sensitivity": fit.sensitivity,
            "r2_full": fit.r2_full,
            "r2_errors": fit.r2_errors,
            "sse": fit.sse,
            "bias": fit.bias,
            "loss": options.loss,
            "predicted": rows_of(&fit.predicted),
        }));
        finding.add(json!(fit.goodness));

        if finding.headline {
            let optimum = self.optimum(&model, estimates.sensitivity);
            if let Some(optimum) = &optimum {
                optimum.add_to(&mut finding, &space.dimensions, &estimates.weights);
            }
            finding.figures = vec![
                responses_figure(table, &fit),
                weights_figure(self.short_names, &estimates.weights, optimum.as_ref()),
            ];
        }
        finding.warnings = fit.warnings;
        Ok(finding)
    }

    fn optimum(&self, model: &Model, sensitivity: Estimate) -> Option<Optimum> {
        let (_, scored_trials) = self.table.correct_and_trials();
        if self.space.dimensions.len() > 1 && scored_trials > 0.0 && sensitivity.value > 0.0 {
            Some(Optimum::find(model, sensitivity))
        } else {
            None
        }
    }

    /// The last variant is the headline.
    fn fit_variants(&self, variants: &[Variant], scaled: &[f64]) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for (index, variant) in variants.iter().enumerate() {
            let title = format!("Distance model, variant {variant:?}");
            let mut finding = Finding::new("distance", self.scope, title, Vec::new());
            finding.headline = index + 1 == variants.len();
            finding.only_numbers = !finding.headline;
            finding.add(json!({"variant": format!("{variant:?}")}));

            let weights = variant.weights(scaled, self.space.dimensions.len());
            findings.push(self.fit(&weights, finding)?);
        }

        if findings.len() > 1 {
            gather_in_last(&mut findings, variants);
        }
        Ok(findings)
    }

    fn fit_physical(&self, headline: bool) -> Result<Finding> {
        let title = "Distance model on the physical measures";
        let mut finding = Finding::new("distance", self.scope, title, Vec::new());
        finding.headline = headline;

        let weights = Variant::D.weights(&[], self.space.dimensions.len());
        let mut finding = self.fit(&weights, finding)?;
        finding.add(json!({"variant": "physical"}));
        Ok(finding)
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

pub fn in_given_space(
    table: &Confusion,
    space: &Space,
    scope: &Scope,
    options: &Options,
) -> Result<Vec<Finding>> {
    let variants: &[Variant] = if options.variant.is_empty() {
        &[Variant::D]
    } else {
        &options.variant
    };

    let needed = space.dimensions.len() - 1;
    let needs_weights = variants.iter().any(|each| each.keeps_scaled_weights());
    if needs_weights && options.weights.len() != needed {
        return Err(Error::input(
            "variants A and C keep the scaling's weights",
            format!("give {needed} of them with --weights"),
        ));
    }
    let scaled = &options.weights[..options.weights.len().min(needed)];

    let problem = Problem {
        table,
        space,
        short_names: &space.dimensions,
        scope,
        options,
    };
    problem.fit_variants(variants, scaled)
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

fn in_scaled_space(
    table: &Confusion,
    scaled: &Scaled,
    scope: &Scope,
    options: &Options,
) -> Result<Vec<Finding>> {
    let weights = scaled_weights(scaled, &scope.observer);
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

    let problem = Problem {
        table,
        space: &scaled.space,
        short_names: &short_names,
        scope,
        options,
    };
    problem.fit_variants(variants, &weights)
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
    for scaled in spaces {
        if let Ok(found) = in_scaled_space(table, scaled, scope, options) {
            findings.extend(found);
        }
    }

    if let Some(space) = &physical {
        let problem = Problem {
            table,
            space,
            short_names: &space.dimensions,
            scope,
            options,
        };
        let headline = findings.is_empty();
        if let Ok(finding) = problem.fit_physical(headline) {
            findings.push(finding);
        }
    }
    findings
}
