//! The models of a square confusion matrix, and their comparison.

use super::correspondence::BivariateNormal;
use super::finding::{
    Figure, Finding, Listing, Mark, Scope, Series, Style, bootstrap_p, p_text, rows_of, short,
};
use super::{ModelName, Options};
use crate::fit::all_or_none::{self, AllOrNone};
use crate::fit::bootstrap::{Bootstrap, Estimate, percentiles};
use crate::fit::choice::{self, Choice};
use crate::fit::grt::{self, Correlation, Grt};
use crate::fit::independent::{self, IndependentDecisions};
use crate::fit::{Confusion, Goodness, Matrix};
use itertools::Itertools;
use serde_json::json;

pub fn analyse(table: &Confusion, scope: &Scope, options: &Options) -> Vec<Finding> {
    let two_by_two =
        table.stimuli.len() == 4 && (options.model.is_some() || is_factorial(&table.stimuli));

    let mut models = Vec::new();
    if options.wants(ModelName::Choice) {
        models.push(similarity_choice(table, scope, options));
    }
    if options.wants(ModelName::AllOrNone) {
        models.push(recognition_or_guess(table, scope, options));
    }
    if two_by_two && options.wants(ModelName::IndependentDecisions) {
        models.push(independent_decisions(table, scope, options));
    }
    if two_by_two && options.wants(ModelName::Grt) {
        models.extend(recognition_theory(table, scope, options));
    }

    let mut findings = Vec::new();
    if options.model.is_none() {
        findings.extend(comparison(&models, scope));
    }
    findings.extend(models.into_iter().map(|model| model.finding));
    findings
}

/// Whether the names are a1b1, a1b2, a2b1, a2b2 for some prefixes a and suffixes b.
pub fn is_factorial(names: &[String]) -> bool {
    let [first, second, third, fourth] = names else {
        return false;
    };

    for at in 1..first.len() {
        if let Some((a1, b1)) = first.split_at_checked(at)
            && let Some(b2) = second.strip_prefix(a1)
            && let Some(a2) = third.strip_suffix(b1)
            && *fourth == format!("{a2}{b2}")
        {
            return true;
        }
    }
    false
}

// What the models share

/// A fit of any model, for testing and resampling them alike.
struct Fitted {
    values: Vec<f64>,
    predicted: Matrix,
    goodness: Goodness,
    warnings: Vec<String>,
}

/// A model's finding, with what ranks it among the others.
struct Assessed {
    finding: Finding,
    goodness: Goodness,
}

/// The test of a fit, and the intervals of its values.
struct Inference {
    p: f64,
    by_bootstrap: bool,
    estimates: Vec<Estimate>,
}

impl Inference {
    fn without_intervals(fit: &Fitted) -> Self {
        Self {
            p: fit.goodness.p_value(),
            by_bootstrap: false,
            estimates: Vec::new(),
        }
    }

    fn new(
        table: &Confusion,
        fit: &Fitted,
        bootstrap: Bootstrap,
        refit: impl Fn(&Confusion) -> Fitted + Sync,
    ) -> Self {
        let from_data = || {
            let observed = table.proportions();
            bootstrap.estimates(&fit.values, |draws| {
                refit(&table.simulate(&observed, draws)).values
            })
        };

        let by_bootstrap = fit.goodness.sparse && fit.goodness.df > 0 && bootstrap.samples > 0;
        if !by_bootstrap {
            return Self {
                estimates: from_data(),
                ..Self::without_intervals(fit)
            };
        }

        // Drawing from the model serves both the test and the intervals, unless it fits badly.
        let from_model = bootstrap.draw(|_, draws| refit(&table.simulate(&fit.predicted, draws)));
        let simulated_g2 = from_model.iter().map(|other| other.goodness.g2);
        let p = bootstrap_p(fit.goodness.g2, simulated_g2);
        let estimates = if p >= 0.05 {
            let values = from_model.into_iter().map(|other| other.values);
            percentiles(&fit.values, &values.collect_vec())
        } else {
            from_data()
        };
        Self {
            p,
            by_bootstrap,
            estimates,
        }
    }

    fn sentence(&self, goodness: Goodness) -> String {
        let verdict = if self.p.is_nan() {
            "The model cannot be tested here"
        } else if self.p < 0.05 {
            "The data depart from the model"
        } else {
            "The model fits"
        };
        let how = if self.by_bootstrap {
            " by bootstrap"
        } else {
            ""
        };
        format!(
            "{verdict}: G2({}) = {:.2}, {}{how}; Pearson's chi-square is {:.2}.",
            goodness.df,
            goodness.g2,
            p_text(self.p),
            goodness.chi_square
        )
    }
}

fn expected_counts(table: &Confusion, predicted: &Matrix) -> Listing {
    let expected = |i: usize, j| format!("{:.1}", predicted[(i, j)] * table.counts.row(i).sum());
    Listing::matrix(
        "Expected counts",
        &table.stimuli,
        &table.responses,
        expected,
    )
}

/// Fills in a finding with the fit's test and, given names for its values, their intervals.
fn assess(
    mut finding: Finding,
    table: &Confusion,
    fit: Fitted,
    names: Vec<String>,
    options: &Options,
    refit: impl Fn(&Confusion) -> Fitted + Sync,
) -> Assessed {
    let inference = if names.is_empty() {
        Inference::without_intervals(&fit)
    } else {
        Inference::new(table, &fit, options.bootstrap(), refit)
    };

    finding.sentence = inference.sentence(fit.goodness);
    finding.warnings = fit.warnings;
    finding.add(json!(fit.goodness));
    finding.add(json!({
        "p": inference.p,
        "p_by_bootstrap": inference.by_bootstrap,
        "predicted": rows_of(&fit.predicted),
    }));

    finding.estimates = names.into_iter().zip(inference.estimates).collect();
    if !finding.estimates.is_empty() {
        finding.listings = vec![
            finding.list_estimates().detail(),
            expected_counts(table, &fit.predicted).detail(),
        ];
    }
    Assessed {
        finding,
        goodness: fit.goodness,
    }
}

fn name_for_each_stimulus(table: &Confusion, what: &str) -> Vec<String> {
    table
        .stimuli
        .iter()
        .map(|name| format!("{what} {name}"))
        .collect()
}

// The comparison

/// A figure that does not exist ranks last.
fn or_infinite(value: f64) -> f64 {
    if value.is_finite() {
        value
    } else {
        f64::INFINITY
    }
}

fn ranked(models: &[Assessed], criterion: fn(&Goodness) -> f64) -> Vec<&Assessed> {
    let score = |model: &Assessed| or_infinite(criterion(&model.goodness));
    models
        .iter()
        .sorted_by(|a, b| score(a).total_cmp(&score(b)))
        .collect()
}

fn comparison_row(Assessed { finding, goodness }: &Assessed) -> Vec<String> {
    let doubt = if finding.warnings.is_empty() {
        ""
    } else {
        " *"
    };
    let mut row = vec![format!("{}{doubt}", finding.title), goodness.df.to_string()];
    for value in [goodness.g2, goodness.chi_square, goodness.aic, goodness.bic] {
        row.push(format!("{:.2}", or_infinite(value)));
    }
    row
}

fn comparison(models: &[Assessed], scope: &Scope) -> Option<Finding> {
    if models.len() < 2 {
        return None;
    }

    let by_aic = ranked(models, |goodness| goodness.aic);
    let by_bic = ranked(models, |goodness| goodness.bic);
    let best_by_aic = &by_aic[0].finding;
    let best_by_bic = &by_bic[0].finding;

    let mut finding = Finding::headlined("comparison", scope, "Models compared");
    finding.warnings = best_by_aic.warnings.clone();
    finding.sentence = format!(
        "The best model by AIC is \u{201c}{}\u{201d}, and by BIC \u{201c}{}\u{201d}.",
        best_by_aic.title, best_by_bic.title
    );
    finding.add(json!({"best_by_aic": best_by_aic.title, "best_by_bic": best_by_bic.title}));
    finding.listings.push(Listing::new(
        "Lower is better; * marks a fit with warnings",
        ["Model", "df", "G2", "Chi-square", "AIC", "BIC"],
        by_aic.into_iter().map(comparison_row),
    ));
    Some(finding)
}

// Similarity choice

fn pairs(stimuli: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..stimuli).flat_map(move |i| (i + 1..stimuli).map(move |j| (i, j)))
}

impl From<Choice> for Fitted {
    /// The values are the biases, and then each pair's similarity.
    fn from(fit: Choice) -> Self {
        let stimuli = fit.predicted.nrows();
        let mut values = fit.bias.unwrap_or_else(|| vec![f64::NAN; stimuli]);
        for pair in pairs(stimuli) {
            values.push(fit.similarity.as_ref().map_or(f64::NAN, |eta| eta[pair]));
        }

        Self {
            values,
            predicted: fit.predicted,
            goodness: fit.goodness,
            warnings: fit.warnings,
        }
    }
}

fn distances(stimuli: &[String], similarity: &Matrix) -> Listing {
    Listing::matrix("Distances, -ln similarity", stimuli, stimuli, |i, j| {
        let distance = -similarity[(i, j)].ln();
        if distance.is_finite() {
            short(distance)
        } else {
            "infinite".into()
        }
    })
}

fn similarity_choice(table: &Confusion, scope: &Scope, options: &Options) -> Assessed {
    let stimuli = &table.stimuli;
    let mut names = name_for_each_stimulus(table, "bias to");
    for (i, j) in pairs(stimuli.len()) {
        names.push(format!("similarity of {} and {}", stimuli[i], stimuli[j]));
    }

    let fit = choice::fit(table);
    let refit = |table: &Confusion| choice::fit(table).into();
    let finding = Finding::new("choice", scope, "Similarity choice", Vec::new());
    let mut model = assess(finding, table, fit.clone().into(), names, options, refit);

    model.finding.add(json!({
        "bias": fit.bias,
        "similarity": fit.similarity.as_ref().map(rows_of),
    }));
    if let Some(similarity) = &fit.similarity {
        let listing = distances(stimuli, similarity).detail();
        model.finding.listings.push(listing);
    }
    model
}

// All-or-none

impl From<AllOrNone> for Fitted {
    fn from(fit: AllOrNone) -> Self {
        Self {
            values: [fit.recognition, fit.guess].concat(),
            predicted: fit.predicted,
            goodness: fit.goodness,
            warnings: fit.warnings,
        }
    }
}

fn recognition_or_guess(table: &Confusion, scope: &Scope, options: &Options) -> Assessed {
    let mut names = name_for_each_stimulus(table, "recognition of");
    names.extend(name_for_each_stimulus(table, "guessing of"));

    let fit = all_or_none::fit(table);
    let refit = |table: &Confusion| all_or_none::fit(table).into();
    let finding = Finding::new("all-or-none", scope, "All-or-none", Vec::new());
    let mut model = assess(finding, table, fit.clone().into(), names, options, refit);

    model.finding.add(json!({
        "recognition": fit.recognition,
        "guess": fit.guess,
    }));
    model
}

// Independent decisions

impl From<IndependentDecisions> for Fitted {
    fn from(fit: IndependentDecisions) -> Self {
        Self {
            values: fit.accuracy.to_vec(),
            predicted: fit.predicted,
            goodness: fit.goodness,
            warnings: fit.warnings,
        }
    }
}

fn independent_decisions(table: &Confusion, scope: &Scope, options: &Options) -> Assessed {
    let [a1b1, a1b2, a2b1, a2b2] = &table.stimuli[..] else {
        unreachable!("this model is fitted only to four stimuli");
    };
    let names = vec![
        format!("accuracy on the first component of {a1b1} and {a1b2}"),
        format!("accuracy on the first component of {a2b1} and {a2b2}"),
        format!("accuracy on the second component of {a1b1} and {a2b1}"),
        format!("accuracy on the second component of {a1b2} and {a2b2}"),
    ];

    let fit = independent::fit(table);
    let refit = |table: &Confusion| independent::fit(table).into();
    let title = "Independent decisions";
    let finding = Finding::new("independent-decisions", scope, title, Vec::new());
    let mut model = assess(finding, table, fit.clone().into(), names, options, refit);

    model.finding.add(json!({"accuracy": fit.accuracy}));
    model
}

// General recognition theory

impl From<Grt> for Fitted {
    fn from(fit: Grt) -> Self {
        Self {
            values: fit.percepts.concat(),
            predicted: fit.predicted,
            goodness: fit.goodness,
            warnings: fit.warnings,
        }
    }
}

fn grt_title(variant: grt::Variant) -> String {
    let separable = match variant.separable {
        [false, false] => "neither",
        [true, false] => "first",
        [false, true] => "second",
        [true, true] => "both",
    };
    let correlation = match variant.correlation {
        Correlation::Zero => "independent",
        Correlation::Common => "one correlation",
        Correlation::Free => "free correlations",
    };
    format!("GRT: {separable} separable, {correlation}")
}

fn percepts_figure(table: &Confusion, fit: &Grt) -> Figure {
    let mut series = Vec::new();
    for (index, [mean_x, mean_y, correlation]) in fit.percepts.into_iter().enumerate() {
        let percept = BivariateNormal {
            mean_x,
            mean_y,
            deviation_x: 1.0,
            deviation_y: 1.0,
            correlation,
        };
        let centre = Mark::at(mean_x, mean_y).labelled(&table.stimuli[index]);
        series.push(percept.ellipse(1.0, index));
        series.push(Series::new("", Style::Dots, index, [centre]));
    }

    let labels = ["First component".into(), "Second component".into()];
    Figure::map("Percepts, at one standard deviation", labels, series)
}

/// Only the selected variant is resampled and drawn.
fn grt_variant(
    table: &Confusion,
    fit: &Grt,
    selected: bool,
    scope: &Scope,
    options: &Options,
) -> Assessed {
    let mut finding = Finding::new("grt", scope, grt_title(fit.variant), Vec::new());
    let mut names = Vec::new();
    if selected {
        finding.figures.push(percepts_figure(table, fit));
        for stimulus in table.stimuli.iter() {
            for what in ["first mean", "second mean", "correlation"] {
                names.push(format!("{what} of {stimulus}"));
            }
        }
    } else {
        finding.only_numbers = options.model.is_none();
    }

    let refit = |table: &Confusion| fit.refit(table).into();
    let mut model = assess(finding, table, fit.clone().into(), names, options, refit);

    let [separable_a, separable_b] = fit.variant.separable;
    model.finding.add(json!({
        "separable_a": separable_a,
        "separable_b": separable_b,
        "rho": fit.variant.correlation,
        "percepts": fit.percepts,
        "selected": selected,
    }));
    model
}

/// Every variant, with that of the lowest AIC selected.
fn recognition_theory(table: &Confusion, scope: &Scope, options: &Options) -> Vec<Assessed> {
    let fits = grt::Variant::all()
        .map(|variant| grt::fit(table, variant))
        .collect_vec();
    let best = fits
        .iter()
        .position_min_by(|a, b| a.goodness.aic.total_cmp(&b.goodness.aic));

    fits.iter()
        .enumerate()
        .map(|(index, fit)| grt_variant(table, fit, Some(index) == best, scope, options))
        .collect()
}
