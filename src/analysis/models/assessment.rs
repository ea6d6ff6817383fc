//! What the models of a square confusion matrix share: the test of a fit, and its intervals.

use crate::analysis::finding::{Finding, Listing, rows_of};
use crate::analysis::model::Tabulated;
use crate::analysis::options::Options;
use crate::analysis::wording::p_text;
use crate::fit::bootstrap::{Bootstrap, Estimate, bootstrap_p, percentiles};
use crate::fit::{Confusion, Goodness, Matrix};
use itertools::Itertools;
use serde_json::json;

pub const TWO_BY_TWO: &str = "a 4 x 4 table, in the order a1b1, a1b2, a2b1, a2b2";

pub fn method(_: &Options) -> String {
    "Models of confusions were fitted by maximum likelihood and tested by G2, \
     with a parametric bootstrap where expected counts were small."
        .into()
}

/// Unless a model is named, the stimuli's names must show their two components.
pub fn is_two_by_two(data: &Tabulated) -> bool {
    let stimuli = &data.table.stimuli;
    let has_components = !data.options.fits_all() || is_factorial(stimuli);
    stimuli.len() == 4 && has_components && data.is_square_and_worth_modelling()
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

/// A fit of any model, for testing and resampling them alike.
pub struct Fitted {
    pub values: Vec<f64>,
    pub predicted: Matrix,
    pub goodness: Goodness,
    pub warnings: Vec<String>,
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
pub fn assess(
    mut finding: Finding,
    table: &Confusion,
    fit: Fitted,
    names: Vec<String>,
    options: &Options,
    refit: impl Fn(&Confusion) -> Fitted + Sync,
) -> Finding {
    let inference = if names.is_empty() {
        Inference::without_intervals(&fit)
    } else {
        Inference::new(table, &fit, options.bootstrap(), refit)
    };

    finding.sentence = inference.sentence(fit.goodness);
    finding.warnings = fit.warnings;
    finding.goodness = Some(fit.goodness);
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
    finding
}

pub fn name_for_each_stimulus(table: &Confusion, what: &str) -> Vec<String> {
    table
        .stimuli
        .iter()
        .map(|name| format!("{what} {name}"))
        .collect()
}
