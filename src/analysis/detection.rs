//! Yes/no questions: hits, false alarms, d', criterion and the ROC, at each stage or level.

use super::units::{Answer, by_condition, label, matching_catches};
use super::{Axis, Figure, Finding, Listing, Mark, Options, Scope, Series, Style, short, shown};
use crate::fit::bootstrap::{Estimate, binomial, proportion};
use crate::fit::detection::{d_prime_and_criterion, roc};
use crate::fit::{Confusion, Matrix};
use crate::protocol::Design;
use crate::session::Response;
use crate::trial::Kind;
use itertools::Itertools;
use serde_json::json;

/// The first choice of a detection question means "signal".
fn says_signal(design: &Design, given: &Response, choice: &Option<String>) -> bool {
    design
        .questions
        .get(&given.question)
        .is_some_and(|question| question.choices.first() == choice.as_ref())
}

/// Another answer of this kind, by the same observer at the same stage or the next.
fn companion<'a>(design: &Design, answer: &Answer<'a>, kind: Kind) -> Option<&'a Response> {
    answer.trial.responses.iter().find(|other| {
        other.seat == answer.given.seat
            && other.stage >= answer.given.stage
            && design
                .questions
                .get(&other.question)
                .is_some_and(|question| question.kind == kind)
    })
}

fn add_roc(
    finding: &mut Finding,
    sides: [&[Answer]; 2],
    design: &Design,
    options: &Options,
) -> Option<()> {
    let points = design
        .questions
        .get(&companion(design, sides[0].first()?, Kind::Confidence)?.question)?
        .choices
        .len();
    let mut counts = Matrix::zeros(2, 2 * points);
    for (side, answer) in sides
        .iter()
        .enumerate()
        .flat_map(|(side, answers)| answers.iter().map(move |answer| (side, answer)))
    {
        let sure = companion(design, answer, Kind::Confidence)
            .and_then(|rating| rating.response.as_ref()?.parse::<usize>().ok());
        if let Some(sure) = sure.filter(|sure| (1..=points).contains(sure)) {
            counts[(
                side,
                if says_signal(design, answer.given, &answer.given.response) {
                    points - sure
                } else {
                    points + sure - 1
                },
            )] += 1.0;
        }
    }
    let table = Confusion {
        stimuli: vec![String::new(); 2].into(),
        responses: vec![String::new(); 2 * points].into(),
        counts,
    };
    let curve = |table: &Confusion| {
        roc(
            table.counts.row(0).transpose().as_slice(),
            table.counts.row(1).transpose().as_slice(),
        )
    };
    let ((corners, area), observed) = (curve(&table), table.proportions());
    let area = options.bootstrap().estimates(&[area], |draws| {
        vec![curve(&table.simulate(&observed, draws)).1]
    })[0];
    finding.sentence += &format!(" The area under the ROC is {}.", shown(&area));
    finding.add(json!({"roc": corners, "roc_area": area.value}));
    finding.estimates.push(("area under the ROC".into(), area));
    let series = vec![
        Series::new(
            "",
            Style::Dashed,
            7,
            [Mark::at(0.0, 0.0), Mark::at(1.0, 1.0)],
        ),
        Series::new(
            "",
            Style::Joined,
            0,
            corners.iter().map(|&[x, y]| Mark::at(x, y)),
        ),
    ];
    finding.figures.push(Figure::chart(
        "ROC",
        [Axis::new("False alarms"), Axis::new("Hits")],
        series,
    ));
    Some(())
}

/// Hits, false alarms, d', criterion and the accuracy of identifying signals.
fn measures(sides: [&[Answer]; 2], design: &Design, options: &Options) -> [Estimate; 5] {
    let [(hits, signals), (alarms, noises)] = sides.map(|answers| {
        (
            answers
                .iter()
                .filter(|answer| says_signal(design, answer.given, &answer.given.response))
                .count() as f64,
            answers.len() as f64,
        )
    });
    let both = |hits, alarms| {
        if signals.min(noises) > 1.0 {
            d_prime_and_criterion(hits, signals, alarms, noises).to_vec()
        } else {
            vec![f64::NAN; 2]
        }
    };
    let drawn = |yes: f64, trials: f64, draws: &mut crate::fit::bootstrap::Generator| {
        binomial(trials, yes.max(0.5).min(trials - 0.5) / trials, draws)
    };
    let indices = options.bootstrap().estimates(&both(hits, alarms), |draws| {
        both(drawn(hits, signals, draws), drawn(alarms, noises, draws))
    });
    let named = sides[0]
        .iter()
        .filter_map(|answer| companion(design, answer, Kind::Choice)?.correct())
        .collect_vec();
    let accuracy = proportion(
        named.iter().filter(|&&right| right).count() as f64,
        named.len() as f64,
    );
    [
        proportion(hits, signals),
        proportion(alarms, noises),
        indices[0],
        indices[1],
        accuracy,
    ]
}

pub fn analyse(
    answers: &[Answer],
    design: &Design,
    scope: &Scope,
    options: &Options,
) -> Vec<Finding> {
    let given = answers
        .iter()
        .filter(|answer| answer.given.response.is_some())
        .copied()
        .collect_vec();
    let is_signal = |answer: &Answer| says_signal(design, answer.given, &answer.given.answer);
    // Where each stimulus is also identified, the signals are pooled, as they are for the observer.
    let identified = given
        .first()
        .is_some_and(|first| companion(design, first, Kind::Choice).is_some());
    let conditions = by_condition(&given, |answer| {
        if identified {
            answer.trial.stimuli.first()
        } else {
            answer.given.answer.as_ref()
        }
        .map_or("", String::as_str)
    });
    let mut findings = Vec::new();
    for (factors, own) in conditions
        .iter()
        .filter(|(_, own)| own.iter().any(is_signal))
    {
        let catches = matching_catches(&conditions, factors, |answer| !is_signal(answer));
        let staged = own.iter().map(|answer| answer.given.stage).unique().count() > 1;
        let step = |answer: &Answer| match answer
            .trial
            .level()
            .filter(|_| answer.trial.setup.procedure.is_none())
        {
            Some(level) if !staged => level.value,
            _ => answer.given.stage.into(),
        };
        let steps = own
            .iter()
            .filter(|answer| is_signal(answer))
            .map(step)
            .sorted_by(f64::total_cmp)
            .dedup()
            .collect_vec();
        let sides = |at: f64| {
            let signals = own
                .iter()
                .filter(|answer| is_signal(answer) && step(answer) == at);
            let noises = catches
                .iter()
                .filter(|answer| !staged || step(answer) == at);
            [
                signals.copied().collect_vec(),
                noises.copied().collect_vec(),
            ]
        };
        let rows = steps
            .iter()
            .map(|&at| measures(sides(at).each_ref().map(Vec::as_slice), design, options))
            .collect_vec();
        let (what, last) = (if staged { "Stage" } else { "Level" }, rows[rows.len() - 1]);
        let mut finding = Finding {
            headline: true,
            ..Finding::new(
                "detection",
                &scope.narrowed(&label(factors)),
                "Detection",
                Vec::new(),
            )
        };
        let place = if steps.len() > 1 {
            format!(
                "At {} {}, ",
                what.to_lowercase(),
                short(steps[steps.len() - 1])
            )
        } else {
            String::new()
        };
        finding.sentence = format!(
            "{place}d' is {}, and the criterion is {}.",
            shown(&last[2]),
            shown(&last[3])
        );
        let column = |index: usize| rows.iter().map(|row| row[index].value).collect_vec();
        finding.add(json!({"steps": steps, "hits": column(0), "false_alarms": column(1), "d_prime": column(2), "criterion": column(3), "identification": column(4)}));
        finding.estimates = vec![("d'".into(), last[2]), ("criterion".into(), last[3])];
        let doubts = [
            (
                column(2).iter().any(|d| d.is_nan()),
                "There are too few trials with the signal, or without it, for d'.",
            ),
            (
                [column(0), column(1)]
                    .concat()
                    .iter()
                    .any(|&rate| rate == 0.0 || rate == 1.0),
                "A rate of 0 or 1 was moved in by half a trial, so that d' is only a bound.",
            ),
            (
                own[0].trial.setup.procedure.is_some(),
                "The level changed from trial to trial, so d' mixes levels; see the psychometric function.",
            ),
        ];
        finding.warnings = doubts
            .iter()
            .filter(|doubt| doubt.0)
            .map(|doubt| doubt.1.into())
            .collect();
        let names = [
            "Hits",
            "False alarms",
            "d'",
            "Criterion",
            "Signals identified",
        ]
        .map(String::from);
        let (names, labels) = (
            &names[..4 + usize::from(identified)],
            steps
                .iter()
                .map(|&at| {
                    if steps.len() > 1 {
                        format!("{what} {}", short(at))
                    } else {
                        "All".into()
                    }
                })
                .collect_vec(),
        );
        finding.listings.push(Listing::matrix(
            "With 95% intervals",
            &labels,
            names,
            |row, index| shown(&rows[row][index]),
        ));
        let curve = |index: usize| {
            Series::new(
                &names[index],
                Style::Joined,
                index,
                steps
                    .iter()
                    .zip(&rows)
                    .map(|(&at, row)| Mark::within(at, row[index])),
            )
        };
        if steps.len() > 1 {
            let rates = [0, 1, 4]
                .into_iter()
                .filter(|&index| index < names.len())
                .map(curve)
                .collect();
            finding.figures.push(Figure::chart(
                "Rates",
                [
                    Axis::new(what),
                    Axis::new("Proportion").including(&[0.0, 1.0]),
                ],
                rates,
            ));
            finding.figures.push(Figure::chart(
                "Sensitivity",
                [Axis::new(what), Axis::new("d'").including(&[0.0])],
                vec![curve(2)],
            ));
        }
        add_roc(
            &mut finding,
            sides(steps[steps.len() - 1]).each_ref().map(Vec::as_slice),
            design,
            options,
        );
        findings.push(finding);
    }
    findings
}
