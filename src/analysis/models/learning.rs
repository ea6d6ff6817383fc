//! Identification session by session.

use super::correspondence::biplot;
use super::{assessment, confusions};
use crate::analysis::figure::{Axis, Figure, Mark, Series, Style};
use crate::analysis::finding::{Finding, Listing};
use crate::analysis::model::{Findings, Input, Model, Tabulated};
use crate::analysis::options::Options;
use crate::analysis::wording::{percent, short, shown};
use crate::base::statistics::{Line, line};
use crate::fit::bootstrap::{Estimate, Generator, binomial, proportion};
use crate::fit::{Confusion, all_or_none, choice, correspondence, independent};
use itertools::Itertools;
use serde_json::json;

pub const MODEL: Model = Model {
    name: "learning",
    by_default: true,
    needs: "several sessions of identification by one observer",
    method: |_| {
        "Learning is the least-squares slope of the proportion correct on the session's number."
            .into()
    },
    input: Input::Confusions(analyse),
};

const MOST_BIPLOTS: usize = 20;

#[derive(Clone, Copy)]
struct Score {
    right: f64,
    trials: f64,
}

impl Score {
    fn of_table(table: &Confusion) -> Self {
        let (right, trials) = table.correct_and_trials();
        Self { right, trials }
    }

    fn share(self) -> f64 {
        self.right / self.trials
    }

    fn resampled(self, draws: &mut Generator) -> Self {
        Self {
            right: binomial(self.trials, self.share(), draws),
            ..self
        }
    }
}

/// A score for each session.
struct Curve<'a> {
    name: &'a str,
    scores: Vec<Score>,
}

/// The curve of all stimuli together, and then that of each stimulus that has a right response.
fn curves<'a>(sessions: &[(&str, Confusion)], pooled: &'a Confusion) -> Vec<Curve<'a>> {
    let tables = || sessions.iter().map(|(_, table)| table);
    let mut curves = vec![Curve {
        name: "all",
        scores: tables().map(Score::of_table).collect(),
    }];

    for (row, name) in pooled.stimuli.iter().enumerate() {
        if let Some(column) = pooled.right_response(row) {
            let score = |table: &Confusion| Score {
                right: table.counts[(row, column)],
                trials: table.counts.row(row).sum(),
            };
            let scores = tables().map(score).collect();
            curves.push(Curve { name, scores });
        }
    }
    curves
}

/// The proportion correct against the session's number.
fn trend(scores: &[Score]) -> Line {
    let mut numbers = Vec::new();
    let mut shares = Vec::new();
    for (number, score) in (1..).zip(scores) {
        if score.trials > 0.0 {
            numbers.push(f64::from(number));
            shares.push(score.share());
        }
    }
    line(&numbers, &shares)
}

fn slopes(curves: &[Curve], options: &Options) -> Vec<Estimate> {
    let observed = curves
        .iter()
        .map(|curve| trend(&curve.scores).slope)
        .collect_vec();
    options.bootstrap().estimates(&observed, |draws| {
        let mut slopes = Vec::new();
        for curve in curves {
            let drawn = curve.scores.iter().map(|score| score.resampled(draws));
            slopes.push(trend(&drawn.collect_vec()).slope);
        }
        slopes
    })
}

/// A lone curve gets intervals, and several get a legend.
fn figure(title: &str, curves: &[Curve], sessions: usize) -> Figure {
    let is_lone = curves.len() == 1;
    let mark = |(number, score): (u32, &Score)| {
        if is_lone {
            Mark::within(number.into(), proportion(score.right, score.trials))
        } else {
            Mark::at(number.into(), score.share())
        }
    };

    let mut series = Vec::new();
    for (colour, curve) in curves.iter().enumerate() {
        let name = if is_lone { "" } else { curve.name };
        let marks = (1..).zip(&curve.scores).map(mark);
        series.push(Series::new(name, Style::Dots, colour, marks));

        let fitted = trend(&curve.scores);
        let ends = [1.0, sessions as f64].map(|x| Mark::at(x, fitted.intercept + fitted.slope * x));
        series.push(Series::new("", Style::Line, colour, ends));
    }

    // An axis names its positions from 0, where there is no session.
    let mut numbers = vec![String::new()];
    numbers.extend((1..=sessions).map(|number| number.to_string()));
    let across = Axis::new("Session").named(&numbers);
    let up = Axis::new("Proportion correct").including(&[1.0]);
    Figure::chart(title, [across, up], series)
}

fn biplots(sessions: &[(&str, Confusion)], pooled: &Confusion) -> Vec<Figure> {
    let reference = correspondence::fit(pooled);
    if reference.inertias.len() < 2 {
        return Vec::new();
    }

    let mut figures = Vec::new();
    for (name, table) in sessions.iter().take(MOST_BIPLOTS) {
        let title = format!("Biplot of {name}");
        let axes = correspondence::fit(table).aligned_to(&reference);
        figures.push(biplot(&title, table, &axes, Vec::new()));
    }
    figures
}

fn by_session(sessions: &[(&str, Confusion)], pooled: &Confusion) -> Listing {
    let is_square = pooled.is_square();
    let is_factorial = is_square && assessment::is_factorial(&pooled.stimuli);

    let mut heading = vec!["Session", "Trials", "Correct", "Chi-square (df)", "Bits"];
    if is_square {
        heading.extend(["Choice G2", "All-or-none G2"]);
    }
    if is_factorial {
        heading.push("Independent G2");
    }

    let rows = sessions.iter().map(|(name, table)| {
        let test = table.independence();
        let mut row = vec![
            name.to_string(),
            table.counts.sum().to_string(),
            percent(Score::of_table(table).share()),
            format!("{:.1} ({})", test.chi_square, test.df),
            short(table.information()),
        ];
        if is_square {
            row.push(short(choice::fit(table).goodness.g2));
            row.push(short(all_or_none::fit(table).goodness.g2));
        }
        if is_factorial {
            row.push(short(independent::fit(table).goodness.g2));
        }
        row
    });
    Listing::new("By session", heading, rows)
}

fn sentence(sessions: usize, slope: &Estimate) -> String {
    let course = if slope.is_above(0.0) {
        "rose"
    } else if slope.is_below(0.0) {
        "fell"
    } else {
        "showed no reliable trend"
    };
    format!(
        "Over {sessions} sessions the proportion correct {course}: {} a session.",
        shown(slope)
    )
}

fn analyse(data: &Tabulated) -> Findings {
    let Tabulated {
        table: pooled,
        sessions,
        scope,
        options,
        ..
    } = data;
    if sessions.len() < 2 {
        return Ok(Vec::new());
    }

    let curves = curves(sessions, pooled);
    let slopes = slopes(&curves, options);
    let (overall, by_stimulus) = (&curves[0], &curves[1..]);
    let overall_slope = &slopes[0];

    let mut finding = Finding::headlined("learning", scope, "Learning");
    finding.sentence = sentence(sessions.len(), overall_slope);
    finding.add(json!({
        "sessions": sessions.iter().map(|(name, _)| name).collect_vec(),
        "slope": overall_slope.value,
        "proportion_correct": overall.scores.iter().map(|score| score.share()).collect_vec(),
    }));
    let names = curves
        .iter()
        .map(|curve| format!("change a session, {}", curve.name));
    finding.estimates = names.zip(slopes).collect();

    finding.figures = vec![
        figure(
            "Learning curve",
            std::slice::from_ref(overall),
            sessions.len(),
        ),
        figure("Learning curves by stimulus", by_stimulus, sessions.len()),
    ];
    finding.detail_figures = biplots(sessions, pooled);

    finding.listings = vec![
        by_session(sessions, pooled),
        finding.list_estimates().detail(),
    ];
    for (name, table) in sessions {
        let counts = confusions::counts(&format!("Counts in {name}"), table);
        finding.listings.push(counts.detail());
    }
    Ok(vec![finding])
}
