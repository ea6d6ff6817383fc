//! The models of one confusion matrix, ranked.

use crate::analysis::finding::{Finding, Listing, Scope};
use crate::fit::Goodness;
use itertools::Itertools;
use serde_json::json;

struct Assessed<'a> {
    finding: &'a Finding,
    goodness: Goodness,
}

/// A figure that does not exist ranks last.
fn or_infinite(value: f64) -> f64 {
    if value.is_finite() {
        value
    } else {
        f64::INFINITY
    }
}

fn ranked<'a>(models: &'a [Assessed], criterion: fn(&Goodness) -> f64) -> Vec<&'a Assessed<'a>> {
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
    let best_by_aic = by_aic[0].finding;
    let best_by_bic = by_bic[0].finding;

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

/// Puts the comparison before the first of the models that it ranks.
pub fn insert(findings: &mut Vec<Finding>, scope: &Scope) {
    let models = findings.iter().filter_map(|finding| {
        Some(Assessed {
            finding,
            goodness: finding.goodness?,
        })
    });
    let first = findings
        .iter()
        .position(|finding| finding.goodness.is_some());
    if let Some((first, comparison)) = first.zip(comparison(&models.collect_vec(), scope)) {
        findings.insert(first, comparison);
    }
}
