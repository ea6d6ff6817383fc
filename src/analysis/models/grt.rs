//! General recognition theory, for four stimuli of two components.

use super::assessment::{Fitted, TWO_BY_TWO, assess, is_two_by_two, method};
use super::correspondence::BivariateNormal;
use crate::analysis::figure::{Figure, Mark, Series, Style};
use crate::analysis::finding::{Finding, Scope};
use crate::analysis::model::{Findings, Input, Model, Tabulated};
use crate::analysis::options::Options;
use crate::fit::Confusion;
use crate::fit::grt::{self, Correlation, Grt};
use itertools::Itertools;
use serde_json::json;

pub const MODEL: Model = Model {
    name: "grt",
    by_default: true,
    needs: TWO_BY_TWO,
    method,
    input: Input::Confusions(analyse),
};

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
) -> Finding {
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
        finding.only_numbers = options.fits_all();
    }

    let refit = |table: &Confusion| fit.refit(table).into();
    let mut finding = assess(finding, table, fit.clone().into(), names, options, refit);

    let [separable_a, separable_b] = fit.variant.separable;
    finding.add(json!({
        "separable_a": separable_a,
        "separable_b": separable_b,
        "rho": fit.variant.correlation,
        "percepts": fit.percepts,
        "selected": selected,
    }));
    finding
}

/// Every variant, with that of the lowest AIC selected.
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

    let fits = grt::Variant::all()
        .map(|variant| grt::fit(table, variant))
        .collect_vec();
    let best = fits
        .iter()
        .position_min_by(|a, b| a.goodness.aic.total_cmp(&b.goodness.aic));

    let finding = |(index, fit)| grt_variant(table, fit, Some(index) == best, scope, options);
    Ok(fits.iter().enumerate().map(finding).collect())
}
