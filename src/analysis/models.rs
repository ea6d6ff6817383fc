//! The models of a square confusion matrix, and their comparison.

use super::{
    Figure, Finding, Listing, Mark, ModelName, Options, Scope, Series, Style, p_text, rows_of,
    short,
};
use crate::fit::grt::{self, Correlation, Grt};
use crate::fit::{Confusion, Goodness, Matrix, all_or_none, choice, independent};
use itertools::Itertools;
use serde_json::json;

/// What the models have in common, for testing and resampling them alike.
pub struct Fitted {
    pub values: Vec<f64>,
    pub predicted: Matrix,
    pub goodness: Goodness,
    pub warnings: Vec<String>,
}

/// A finding with the fit's test and, given names for its values, their intervals.
pub fn assess(
    mut finding: Finding,
    table: &Confusion,
    fit: &Fitted,
    names: Vec<String>,
    options: &Options,
    refit: impl Fn(&Confusion) -> Fitted + Sync,
) -> Finding {
    let (goodness, bootstrap, observed) = (fit.goodness, options.bootstrap(), table.proportions());
    let resampled =
        goodness.sparse && goodness.df > 0 && bootstrap.samples > 0 && !names.is_empty();
    // Drawing from the model serves both the test and the intervals; a model that fits badly is resampled from the data.
    let from_model = if resampled {
        bootstrap.draw(|_, draws| refit(&table.simulate(&fit.predicted, draws)))
    } else {
        Vec::new()
    };
    let reached = from_model
        .iter()
        .filter(|other| other.goodness.g2 >= goodness.g2 - 1e-9)
        .count();
    let p = if resampled {
        (reached + 1) as f64 / (from_model.len() + 1) as f64
    } else {
        goodness.p_value()
    };
    let estimates = match () {
        () if names.is_empty() => Vec::new(),
        () if resampled && p >= 0.05 => crate::fit::bootstrap::percentiles(
            &fit.values,
            &from_model
                .into_iter()
                .map(|other| other.values)
                .collect_vec(),
        ),
        () => bootstrap.estimates(&fit.values, |draws| {
            refit(&table.simulate(&observed, draws)).values
        }),
    };
    finding.estimates = names.into_iter().zip(estimates).collect();
    finding.sentence += &format!(
        "{}: G2({}) = {:.2}, {}{}; Pearson's chi-square is {:.2}.",
        match p {
            _ if p.is_nan() => "The model cannot be tested here",
            ..0.05 => "The data depart from the model",
            _ => "The model fits",
        },
        goodness.df,
        goodness.g2,
        p_text(p),
        if resampled { " by bootstrap" } else { "" },
        goodness.chi_square
    );
    finding.add(json!(goodness));
    finding.add(json!({"p": p, "p_by_bootstrap": resampled, "predicted": rows_of(&fit.predicted)}));
    finding.warnings = fit.warnings.clone();
    if !finding.estimates.is_empty() {
        let expected =
            |i: usize, j| format!("{:.1}", fit.predicted[(i, j)] * table.counts.row(i).sum());
        finding.listings = vec![
            finding.list_estimates().detail(),
            Listing::matrix(
                "Expected counts",
                &table.stimuli,
                &table.responses,
                expected,
            )
            .detail(),
        ];
    }
    finding
}

fn each(table: &Confusion, what: &str) -> Vec<String> {
    table
        .stimuli
        .iter()
        .map(|name| format!("{what} {name}"))
        .collect()
}

fn similarity_choice(table: &Confusion, scope: &Scope, options: &Options) -> Finding {
    let size = table.stimuli.len();
    let pairs = (0..size)
        .flat_map(|i| (i + 1..size).map(move |j| (i, j)))
        .collect_vec();
    let fitted = |table: &Confusion| {
        let fit = choice::fit(table);
        let etas = pairs
            .iter()
            .map(|&pair| fit.similarity.as_ref().map_or(f64::NAN, |eta| eta[pair]));
        let values = fit
            .bias
            .unwrap_or_else(|| vec![f64::NAN; size])
            .into_iter()
            .chain(etas)
            .collect();
        Fitted {
            values,
            predicted: fit.predicted,
            goodness: fit.goodness,
            warnings: fit.warnings,
        }
    };
    let names = pairs.iter().map(|&(i, j)| {
        format!(
            "similarity of {} and {}",
            table.stimuli[i], table.stimuli[j]
        )
    });
    let names = each(table, "bias to").into_iter().chain(names).collect();
    let mut finding = assess(
        Finding::new("choice", scope, "Similarity choice", Vec::new()),
        table,
        &fitted(table),
        names,
        options,
        fitted,
    );
    let fit = choice::fit(table);
    finding.add(json!({"bias": fit.bias, "similarity": fit.similarity.as_ref().map(rows_of)}));
    let distances = fit.similarity.map(|eta| eta.map(|eta| -eta.ln()));
    let cell = |distance: f64| {
        if distance.is_finite() {
            short(distance)
        } else {
            "infinite".into()
        }
    };
    finding.listings.extend(distances.map(|apart| {
        Listing::matrix(
            "Distances, -ln similarity",
            &table.stimuli,
            &table.stimuli,
            |i, j| cell(apart[(i, j)]),
        )
        .detail()
    }));
    finding
}

fn recognition_or_guess(table: &Confusion, scope: &Scope, options: &Options) -> Finding {
    let fitted = |table: &Confusion| {
        let fit = all_or_none::fit(table);
        Fitted {
            values: [fit.recognition, fit.guess].concat(),
            predicted: fit.predicted,
            goodness: fit.goodness,
            warnings: fit.warnings,
        }
    };
    let (fit, names) = (
        fitted(table),
        [each(table, "recognition of"), each(table, "guessing of")].concat(),
    );
    let mut finding = assess(
        Finding::new("all-or-none", scope, "All-or-none", Vec::new()),
        table,
        &fit,
        names,
        options,
        fitted,
    );
    let (recognition, guess) = fit.values.split_at(table.stimuli.len());
    finding.add(json!({"recognition": recognition, "guess": guess}));
    finding
}

fn independent_decisions(table: &Confusion, scope: &Scope, options: &Options) -> Finding {
    let fitted = |table: &Confusion| {
        let fit = independent::fit(table);
        Fitted {
            values: fit.accuracy.to_vec(),
            predicted: fit.predicted,
            goodness: fit.goodness,
            warnings: fit.warnings,
        }
    };
    let levels = [
        ("first", 0, 1),
        ("first", 2, 3),
        ("second", 0, 2),
        ("second", 1, 3),
    ];
    let names = levels.map(|(component, a, b)| {
        format!(
            "accuracy on the {component} component of {} and {}",
            table.stimuli[a], table.stimuli[b]
        )
    });
    let (fit, finding) = (
        fitted(table),
        Finding::new(
            "independent-decisions",
            scope,
            "Independent decisions",
            Vec::new(),
        ),
    );
    let mut finding = assess(finding, table, &fit, names.to_vec(), options, fitted);
    finding.add(json!({"accuracy": fit.values}));
    finding
}

fn percepts(table: &Confusion, fit: &Grt) -> Figure {
    let mut series = Vec::new();
    for (index, [a, b, r]) in fit.percepts.into_iter().enumerate() {
        series.push(super::correspondence::ellipse(
            index,
            [a, b],
            [1.0, r, 1.0],
            1.0,
        ));
        series.push(Series::new(
            "",
            Style::Dots,
            index,
            [Mark {
                label: table.stimuli[index].clone(),
                ..Mark::at(a, b)
            }],
        ));
    }
    Figure::map(
        "Percepts, at one standard deviation",
        ["First component".into(), "Second component".into()],
        series,
    )
}

/// Only the variant with the lowest AIC is resampled.
fn recognition_theory(table: &Confusion, scope: &Scope, options: &Options) -> Vec<Finding> {
    let fits = grt::Variant::all()
        .map(|variant| grt::fit(table, variant))
        .collect_vec();
    let selected = fits
        .iter()
        .position_min_by(|a, b| a.goodness.aic.total_cmp(&b.goodness.aic));
    let fitted = |fit: Grt| Fitted {
        values: fit.percepts.concat(),
        predicted: fit.predicted,
        goodness: fit.goodness,
        warnings: fit.warnings,
    };
    let finding = |(index, fit): (usize, &Grt)| {
        let (variant, chosen) = (fit.variant, Some(index) == selected);
        let separable = [["neither", "second"], ["first", "both"]]
            [usize::from(variant.separable[0])][usize::from(variant.separable[1])];
        let correlation = match variant.correlation {
            Correlation::Zero => "independent",
            Correlation::Common => "one correlation",
            Correlation::Free => "free correlations",
        };
        let names = table
            .stimuli
            .iter()
            .cartesian_product(["first mean", "second mean", "correlation"])
            .filter(|_| chosen);
        let finding = Finding::new(
            "grt",
            scope,
            format!("GRT: {separable} separable, {correlation}"),
            Vec::new(),
        );
        let names = names
            .map(|(name, what)| format!("{what} of {name}"))
            .collect();
        let mut finding = assess(
            finding,
            table,
            &fitted(fit.clone()),
            names,
            options,
            |table| fitted(fit.refit(table)),
        );
        finding.add(json!({"separable_a": variant.separable[0], "separable_b": variant.separable[1], "rho": variant.correlation, "percepts": fit.percepts, "selected": chosen}));
        finding.figures.extend(chosen.then(|| percepts(table, fit)));
        finding.only_numbers = !chosen && options.model.is_none();
        finding
    };
    fits.iter().enumerate().map(finding).collect()
}

/// Whether the names are a1b1, a1b2, a2b1, a2b2 for some prefixes a and suffixes b.
pub fn is_factorial(names: &[String]) -> bool {
    let [first, second, third, fourth] = names else {
        return false;
    };
    (1..first.len())
        .filter_map(|at| first.split_at_checked(at))
        .any(|(a1, b1)| {
            second
                .strip_prefix(a1)
                .zip(third.strip_suffix(b1))
                .is_some_and(|(b2, a2)| *fourth == format!("{a2}{b2}"))
        })
}

fn comparison(findings: &[Finding], scope: &Scope) -> Option<Finding> {
    let number =
        |finding: &Finding, key: &str| finding.numbers[key].as_f64().unwrap_or(f64::INFINITY);
    let best = |key: &str| {
        findings
            .iter()
            .min_by(|a, b| number(a, key).total_cmp(&number(b, key)))
    };
    let (by_aic, by_bic) = best("aic")
        .zip(best("bic"))
        .filter(|_| findings.len() > 1)?;
    let row = |finding: &Finding| {
        let figures =
            ["g2", "chi_square", "aic", "bic"].map(|key| format!("{:.2}", number(finding, key)));
        let doubt = if finding.warnings.is_empty() {
            ""
        } else {
            " *"
        };
        [
            format!("{}{doubt}", finding.title),
            number(finding, "df").to_string(),
        ]
        .into_iter()
        .chain(figures)
        .collect()
    };
    let ranked = findings
        .iter()
        .sorted_by(|a, b| number(a, "aic").total_cmp(&number(b, "aic")));
    let mut finding = Finding {
        headline: true,
        ..Finding::new(
            "comparison",
            scope,
            "Models compared",
            by_aic.warnings.clone(),
        )
    };
    finding.sentence = format!(
        "The best model by AIC is \u{201c}{}\u{201d}, and by BIC \u{201c}{}\u{201d}.",
        by_aic.title, by_bic.title
    );
    finding.add(json!({"best_by_aic": by_aic.title, "best_by_bic": by_bic.title}));
    finding.listings.push(Listing::new(
        "Lower is better; * marks a fit with warnings",
        ["Model", "df", "G2", "Chi-square", "AIC", "BIC"],
        ranked.map(row),
    ));
    Some(finding)
}

pub fn analyse(table: &Confusion, scope: &Scope, options: &Options) -> Vec<Finding> {
    let two_by_two =
        table.stimuli.len() == 4 && (options.model.is_some() || is_factorial(&table.stimuli));
    let mut findings = Vec::new();
    findings.extend(
        options
            .wants(ModelName::Choice)
            .then(|| similarity_choice(table, scope, options)),
    );
    findings.extend(
        options
            .wants(ModelName::AllOrNone)
            .then(|| recognition_or_guess(table, scope, options)),
    );
    findings.extend(
        (two_by_two && options.wants(ModelName::IndependentDecisions))
            .then(|| independent_decisions(table, scope, options)),
    );
    if two_by_two && options.wants(ModelName::Grt) {
        findings.extend(recognition_theory(table, scope, options));
    }
    comparison(&findings, scope)
        .filter(|_| options.model.is_none())
        .into_iter()
        .chain(findings)
        .collect()
}
