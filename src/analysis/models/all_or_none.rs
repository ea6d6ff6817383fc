//! The all-or-none model: a stimulus is recognised, or else guessed.

use super::assessment::{Fitted, assess, method, name_for_each_stimulus};
use crate::analysis::finding::Finding;
use crate::analysis::model::{Findings, Input, Model, Tabulated};
use crate::fit::Confusion;
use crate::fit::all_or_none::{self, AllOrNone};
use serde_json::json;

pub const MODEL: Model = Model {
    name: "all-or-none",
    by_default: true,
    needs: "a square table of confusions",
    method,
    input: Input::Confusions(analyse),
};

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

    let mut names = name_for_each_stimulus(table, "recognition of");
    names.extend(name_for_each_stimulus(table, "guessing of"));

    let fit = all_or_none::fit(table);
    let refit = |table: &Confusion| all_or_none::fit(table).into();
    let finding = Finding::new("all-or-none", scope, "All-or-none", Vec::new());
    let mut finding = assess(finding, table, fit.clone().into(), names, options, refit);

    finding.add(json!({
        "recognition": fit.recognition,
        "guess": fit.guess,
    }));
    Ok(vec![finding])
}
