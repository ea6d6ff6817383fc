//! Identification session by session.

use super::{
    Axis, Figure, Finding, Listing, Mark, Options, Scope, Series, Style, confusions,
    correspondence::biplot, models, percent, short, shown,
};
use crate::base::statistics::{Line, line};
use crate::fit::bootstrap::{binomial, proportion};
use crate::fit::{Confusion, all_or_none, choice, correspondence, independent};
use itertools::Itertools;
use serde_json::json;

const MOST_BIPLOTS: usize = 20;

/// From each session's right answers and trials.
fn trend(scores: &[(f64, f64)]) -> Line {
    let sat = (1..).zip(scores).filter(|(_, (_, trials))| *trials > 0.0);
    let (x, y): (Vec<f64>, Vec<f64>) = sat
        .map(|(session, (right, trials))| (f64::from(session), right / trials))
        .unzip();
    line(&x, &y)
}

fn by_session(sessions: &[(&str, Confusion)], pooled: &Confusion) -> Listing {
    let fitted =
        usize::from(pooled.is_square()) * (2 + usize::from(models::is_factorial(&pooled.stimuli)));
    let row = |(name, table): &(&str, Confusion)| {
        let ((right, trials), test) = (table.correct_and_trials(), table.independence());
        let g2 = |model| match model {
            0 => choice::fit(table).goodness.g2,
            1 => all_or_none::fit(table).goodness.g2,
            _ => independent::fit(table).goodness.g2,
        };
        let plain = [
            (*name).into(),
            table.counts.sum().to_string(),
            percent(right / trials),
            format!("{:.1} ({})", test.chi_square, test.df),
            short(table.information()),
        ];
        plain
            .into_iter()
            .chain((0..fitted).map(|model| short(g2(model))))
            .collect()
    };
    let heading = [
        "Session",
        "Trials",
        "Correct",
        "Chi-square (df)",
        "Bits",
        "Choice G2",
        "All-or-none G2",
        "Independent G2",
    ];
    Listing::new(
        "By session",
        &heading[..5 + fitted],
        sessions.iter().map(row),
    )
}

pub fn analyse(
    sessions: &[(&str, Confusion)],
    pooled: &Confusion,
    scope: &Scope,
    options: &Options,
) -> Option<Finding> {
    if sessions.len() < 2 {
        return None;
    }
    let own = |row: usize| {
        let column = pooled.right_response(row)?;
        Some((
            pooled.stimuli[row].as_str(),
            sessions
                .iter()
                .map(|(_, table)| (table.counts[(row, column)], table.counts.row(row).sum()))
                .collect_vec(),
        ))
    };
    let all = (
        "all",
        sessions
            .iter()
            .map(|(_, table)| table.correct_and_trials())
            .collect_vec(),
    );
    let curves = std::iter::once(all)
        .chain((0..pooled.stimuli.len()).filter_map(own))
        .collect_vec();
    let slopes = options.bootstrap().estimates(
        &curves
            .iter()
            .map(|(_, scores)| trend(scores).slope)
            .collect_vec(),
        |draws| {
            let mut drawn =
                |&(right, trials): &(f64, f64)| (binomial(trials, right / trials, draws), trials);
            curves
                .iter()
                .map(|(_, scores)| trend(&scores.iter().map(&mut drawn).collect_vec()).slope)
                .collect()
        },
    );
    let mut finding = Finding {
        headline: true,
        ..Finding::new("learning", scope, "Learning", Vec::new())
    };
    let course = if slopes[0].low > 0.0 {
        "rose"
    } else if slopes[0].high < 0.0 {
        "fell"
    } else {
        "showed no reliable trend"
    };
    finding.sentence = format!(
        "Over {} sessions the proportion correct {course}: {} a session.",
        sessions.len(),
        shown(&slopes[0])
    );
    finding.add(json!({"sessions": sessions.iter().map(|(name, _)| name).collect_vec(), "slope": slopes[0].value,
        "proportion_correct": curves[0].1.iter().map(|(right, trials)| right / trials).collect_vec()}));
    finding.estimates = curves
        .iter()
        .map(|(name, _)| format!("change a session, {name}"))
        .zip(slopes)
        .collect();
    for (title, curves) in [
        ("Learning curve", &curves[..1]),
        ("Learning curves by stimulus", &curves[1..]),
    ] {
        let mut series = Vec::new();
        for (colour, (name, scores)) in curves.iter().enumerate() {
            let mark = |(session, &(right, trials)): (u32, &(f64, f64))| match curves.len() {
                1 => Mark::within(session.into(), proportion(right, trials)),
                _ => Mark::at(session.into(), right / trials),
            };
            let fitted = trend(scores);
            series.push(Series::new(
                if curves.len() > 1 { name } else { "" },
                Style::Dots,
                colour,
                (1..).zip(scores).map(mark),
            ));
            series.push(Series::new(
                "",
                Style::Line,
                colour,
                [1.0, scores.len() as f64]
                    .map(|x| Mark::at(x, fitted.intercept + fitted.slope * x)),
            ));
        }
        let numbers = (0..=sessions.len())
            .map(|number| {
                if number > 0 {
                    number.to_string()
                } else {
                    String::new()
                }
            })
            .collect_vec();
        finding.figures.push(Figure::chart(
            title,
            [
                Axis::new("Session").named(&numbers),
                Axis::new("Proportion correct").including(&[1.0]),
            ],
            series,
        ));
    }
    let reference = correspondence::fit(pooled);
    for (name, table) in sessions
        .iter()
        .take(MOST_BIPLOTS)
        .filter(|_| reference.inertias.len() > 1)
    {
        finding.detail_figures.push(biplot(
            &format!("Biplot of {name}"),
            table,
            &correspondence::fit(table).aligned_to(&reference),
            Vec::new(),
        ));
    }
    finding.listings = vec![
        by_session(sessions, pooled),
        finding.list_estimates().detail(),
    ];
    finding.listings.extend(
        sessions
            .iter()
            .map(|(name, table)| confusions::counts(&format!("Counts in {name}"), table).detail()),
    );
    Some(finding)
}
