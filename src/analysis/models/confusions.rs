//! A confusion matrix, and what can be said of one without a model.

use crate::analysis::figure::Figure;
use crate::analysis::finding::{Finding, Listing, rows_of};
use crate::analysis::model::{Findings, Input, Model, Tabulated};
use crate::analysis::options::Options;
use crate::analysis::wording::{p_text, percent, short, shown};
use crate::base::statistics::chi_square_p;
use crate::fit::Confusion;
use crate::fit::bootstrap::{Bootstrap, Estimate, proportion};
use serde_json::json;

pub const MODEL: Model = Model {
    name: "confusion",
    by_default: true,
    needs: "the answers to a choice without levels, or a table of confusions",
    method,
    input: Input::Confusions(analyse),
};

fn method(_: &Options) -> String {
    "Proportions have Wilson intervals. The dependence of responses on stimuli was tested by \
     Pearson's chi-square, with a parametric bootstrap where expected counts were small."
        .into()
}

/// The test of whether responses depend on the stimulus.
struct Dependence {
    chi_square: f64,
    df: i64,
    p: f64,
    by_bootstrap: bool,
}

impl Dependence {
    fn test(table: &Confusion, bootstrap: Bootstrap) -> Self {
        let test = table.independence();
        let by_bootstrap = test.sparse && bootstrap.samples > 0 && test.df > 0;
        let p = if by_bootstrap {
            let guessing = table.guessing();
            bootstrap.p_value(test.chi_square, |draws| {
                table.simulate(&guessing, draws).independence().chi_square
            })
        } else {
            chi_square_p(test.chi_square, test.df)
        };

        Self {
            chi_square: test.chi_square,
            df: test.df,
            p,
            by_bootstrap,
        }
    }

    fn sentence(&self, bits: f64) -> String {
        if self.df == 0 {
            return "Too few stimuli or responses occurred for a chi-square.".into();
        }

        let verdict = if self.p < 0.05 {
            "depend"
        } else {
            "cannot be shown to depend"
        };
        let how = if self.by_bootstrap {
            " by bootstrap"
        } else {
            ""
        };
        format!(
            "Responses {verdict} on the stimulus: chi-square({}) = {:.1}, {}{how}. \
             Information transmitted: {} bits.",
            self.df,
            self.chi_square,
            p_text(self.p),
            short(bits)
        )
    }
}

/// Resampling overstates information by about as much as sampling did, so the interval is reflected.
fn information(table: &Confusion, bootstrap: Bootstrap) -> Estimate {
    let observed = table.proportions();
    let resampled = bootstrap.estimates(&[table.information()], |draws| {
        vec![table.simulate(&observed, draws).information()]
    })[0];

    let reflected = |end: f64| (2.0 * resampled.value - end).clamp(0.0, 64.0);
    Estimate {
        value: resampled.value,
        low: reflected(resampled.high),
        high: reflected(resampled.low),
    }
}

pub fn counts(caption: &str, table: &Confusion) -> Listing {
    Listing::matrix(caption, &table.stimuli, &table.responses, |i, j| {
        table.counts[(i, j)].to_string()
    })
}

fn error_rates(table: &Confusion) -> Listing {
    let mut rows = Vec::new();
    for (row, stimulus) in table.stimuli.iter().enumerate() {
        if let Some(right) = table.right_response(row) {
            let trials = table.counts.row(row).sum();
            let rate = proportion(trials - table.counts[(row, right)], trials);
            rows.push(vec![stimulus.clone(), trials.to_string(), shown(&rate)]);
        }
    }

    let heading = ["Stimulus", "Trials", "Error rate (95% interval)"];
    Listing::new("Error rates", heading, rows)
}

fn analyse(data: &Tabulated) -> Findings {
    let Tabulated {
        table,
        scope,
        options,
        missed,
        ..
    } = data;
    let (right, trials) = table.correct_and_trials();
    let correct = proportion(right, trials);
    let dependence = Dependence::test(table, options.bootstrap());
    let information = information(table, options.bootstrap());

    let mut finding = Finding::headlined("confusion", scope, "Confusion matrix");
    if trials > 0.0 {
        finding.sentence = format!(
            "{} correct ({} to {}) in {trials} trials. ",
            percent(correct.value),
            percent(correct.low),
            percent(correct.high)
        );
    }
    finding.sentence += &dependence.sentence(information.value);
    finding.warnings = table.warnings();
    if *missed > 0 {
        finding.warn(format!("Missed answers, which are not counted: {missed}."));
    }

    finding.add(json!({
        "stimuli": table.stimuli,
        "responses": table.responses,
        "counts": rows_of(&table.counts),
        "trials": table.counts.sum(),
        "proportion_correct": correct.value,
        "chi_square": dependence.chi_square,
        "df": dependence.df,
        "p": dependence.p,
        "information_bits": information.value,
    }));
    finding.estimates = vec![
        ("proportion correct".into(), correct),
        ("information, bits".into(), information),
    ];

    finding.listings = vec![
        counts("Counts: stimuli down, responses across", table),
        error_rates(table).detail(),
        finding.list_estimates().detail(),
    ];
    finding.figures = vec![Figure::Heat("Confusions".into(), Confusion::clone(table))];
    Ok(vec![finding])
}
