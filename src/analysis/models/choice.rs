//! Luce's similarity choice model.

use super::assessment::{Fitted, assess, method, name_for_each_stimulus};
use crate::analysis::finding::{Finding, Listing, rows_of};
use crate::analysis::model::{Findings, Input, Model, Tabulated};
use crate::analysis::wording::short;
use crate::fit::choice::{self, Choice};
use crate::fit::{Confusion, Matrix};
use serde_json::json;

pub const MODEL: Model = Model {
    name: "choice",
    by_default: true,
    needs: "a square table of confusions",
    method,
    input: Input::Confusions(analyse),
};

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

fn analyse(data: &Tabulated) -> Findings {
    let Tabulated {
        table,
        scope,
        options,
        ..
    } = data;
    if !data.is_square_and_worth_modelling() {
        return Ok(Vec::new());
    }

    let stimuli = &table.stimuli;
    let mut names = name_for_each_stimulus(table, "bias to");
    for (i, j) in pairs(stimuli.len()) {
        names.push(format!("similarity of {} and {}", stimuli[i], stimuli[j]));
    }

    let fit = choice::fit(table);
    let refit = |table: &Confusion| choice::fit(table).into();
    let finding = Finding::new("choice", scope, "Similarity choice", Vec::new());
    let mut finding = assess(finding, table, fit.clone().into(), names, options, refit);

    finding.add(json!({
        "bias": fit.bias,
        "similarity": fit.similarity.as_ref().map(rows_of),
    }));
    if let Some(similarity) = &fit.similarity {
        let listing = distances(stimuli, similarity).detail();
        finding.listings.push(listing);
    }
    Ok(vec![finding])
}
