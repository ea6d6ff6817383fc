//! Independent decisions on the two components of four stimuli.

use super::assessment::{Fitted, TWO_BY_TWO, assess, is_two_by_two, method};
use crate::analysis::finding::Finding;
use crate::analysis::model::{Findings, Input, Model, Tabulated};
use crate::fit::Confusion;
use crate::fit::independent::{self, IndependentDecisions};
use serde_json::json;

pub const MODEL: Model = Model {
    name: "independent-decisions",
    by_default: true,
    needs: TWO_BY_TWO,
    method,
    input: Input::Confusions(analyse),
};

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

fn analyse(data: &Tabulated) -> Findings {
    let Tabulated {
        table,
        scope,
        options,
        ..
    } = data;
    if !is_two_by_two(data) {
        return Ok(Vec::new());
    }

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
    let mut finding = assess(finding, table, fit.clone().into(), names, options, refit);

    finding.add(json!({"accuracy": fit.accuracy}));
    Ok(vec![finding])
}
