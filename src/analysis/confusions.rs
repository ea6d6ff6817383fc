//! A confusion matrix, and all that can be said of one without a space.

use super::{
    Figure, Finding, Listing, ModelName, Options, Scope, correspondence, models, p_text, percent,
    rows_of, short, shown,
};
use crate::base::statistics::chi_square_p;
use crate::fit::Confusion;
use crate::fit::bootstrap::proportion;
use serde_json::json;

pub fn counts(caption: &str, table: &Confusion) -> Listing {
    Listing::matrix(caption, &table.stimuli, &table.responses, |i, j| {
        table.counts[(i, j)].to_string()
    })
}

fn matrix(table: &Confusion, scope: &Scope, options: &Options) -> Finding {
    let mut finding = Finding {
        headline: true,
        ..Finding::new("confusion", scope, "Confusion matrix", table.warnings())
    };
    let ((right, trials), test, bootstrap) = (
        table.correct_and_trials(),
        table.independence(),
        options.bootstrap(),
    );
    let (guessing, observed, correct) = (
        table.guessing(),
        table.proportions(),
        proportion(right, trials),
    );
    let p = match test.sparse && bootstrap.samples > 0 && test.df > 0 {
        true => bootstrap.p_value(test.chi_square, |draws| {
            table.simulate(&guessing, draws).independence().chi_square
        }),
        false => chi_square_p(test.chi_square, test.df),
    };
    // Resampling overstates information by about as much as sampling did, so the interval is reflected.
    let mut information = bootstrap.estimates(&[table.information()], |draws| {
        vec![table.simulate(&observed, draws).information()]
    })[0];
    [information.low, information.high] = [information.high, information.low]
        .map(|end| (2.0 * information.value - end).clamp(0.0, 64.0));
    let scored = if trials > 0.0 {
        format!(
            "{} correct ({} to {}) in {trials} trials. ",
            percent(correct.value),
            percent(correct.low),
            percent(correct.high)
        )
    } else {
        String::new()
    };
    finding.sentence = match test.df {
        0 => format!("{scored}Too few stimuli or responses occurred for a chi-square."),
        df => format!(
            "{scored}Responses {} on the stimulus: chi-square({df}) = {:.1}, {}{}. Information transmitted: {} bits.",
            if p < 0.05 {
                "depend"
            } else {
                "cannot be shown to depend"
            },
            test.chi_square,
            p_text(p),
            if test.sparse && bootstrap.samples > 0 {
                " by bootstrap"
            } else {
                ""
            },
            short(information.value)
        ),
    };
    finding.add(json!({"stimuli": table.stimuli, "responses": table.responses, "counts": rows_of(&table.counts), "trials": table.counts.sum(),
        "proportion_correct": correct.value, "chi_square": test.chi_square, "df": test.df, "p": p, "information_bits": information.value}));
    finding.estimates = vec![
        ("proportion correct".into(), correct),
        ("information, bits".into(), information),
    ];
    let errors = (0..table.stimuli.len()).filter_map(|row| {
        let (total, own) = (
            table.counts.row(row).sum(),
            table.counts[(row, table.right_response(row)?)],
        );
        Some(vec![
            table.stimuli[row].clone(),
            total.to_string(),
            shown(&proportion(total - own, total)),
        ])
    });
    finding.listings = vec![
        counts("Counts: stimuli down, responses across", table),
        Listing::new(
            "Error rates",
            ["Stimulus", "Trials", "Error rate (95% interval)"],
            errors,
        )
        .detail(),
        finding.list_estimates().detail(),
    ];
    finding
        .figures
        .push(Figure::Heat("Confusions".into(), table.clone()));
    finding
}

pub fn analyse(
    table: &Confusion,
    scope: &Scope,
    measures: &[(&str, Vec<f64>)],
    options: &Options,
) -> Vec<Finding> {
    let mut findings = Vec::from_iter(
        options
            .wants(ModelName::Confusion)
            .then(|| matrix(table, scope, options)),
    );
    // Two stimuli leave nothing for a model to explain, and neither does a table without errors.
    let modelled = table.counts.sum() > 0.0
        && (options.model.is_some() || (table.stimuli.len() > 2 && table.independence().df > 0));
    if modelled && table.is_square() {
        findings.extend(models::analyse(table, scope, options));
    }
    if modelled && options.wants(ModelName::Correspondence) {
        findings.push(correspondence::analyse(table, scope, measures, options));
    }
    findings
}
