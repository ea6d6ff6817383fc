//! Contrast interrelation: how J0 changes the threshold of discs, against the matched filter's prediction.

use super::units::Unit;
use super::{
    Axis, Figure, Finding, Listing, Mark, ModelName, Options, Scope, Series, Style, settings,
    short, shown,
};
use crate::base::statistics::mean;
use crate::fit::bootstrap::{Generator, resample};
use crate::fit::detection::{interrelation_slope, predicted_slope, proportionality};
use itertools::Itertools;
use serde_json::json;

struct Frequency {
    cycles: f64,
    predicted: f64,
    /// Each q, with its measurements.
    cells: Vec<(f64, Vec<f64>)>,
}

impl Frequency {
    fn slope(&self, mut draws: Option<&mut Generator>) -> f64 {
        let (mut weights, mut thresholds) = (Vec::new(), Vec::new());
        for (q, settings) in &self.cells {
            weights.extend(settings.iter().map(|_| q));
            thresholds.extend(
                draws
                    .as_mut()
                    .map_or_else(|| settings.clone(), |draws| resample(settings, draws)),
            );
        }
        interrelation_slope(&weights, &thresholds)
    }
}

fn frequencies(unit: &Unit) -> Vec<Frequency> {
    let compounds = settings::cells(unit).into_values().filter_map(|cell| {
        let trial = cell.example.trial;
        let compound = unit
            .design
            .stimuli
            .get(trial.stimuli.first()?)?
            .compound
            .as_ref()?;
        let amount = |name: &String| Some(trial.setup.factors.get(name)?.quantity()?.value);
        let cycles = amount(&compound.frequency)?;
        let one = Frequency {
            cycles,
            predicted: predicted_slope(&compound.discs, cycles),
            cells: vec![(amount(&compound.weight)?, cell.settings)],
        };
        Some(one).filter(|one| !one.cells[0].1.is_empty())
    });
    let sorted = compounds.sorted_by(|a, b| {
        a.cycles
            .total_cmp(&b.cycles)
            .then(a.predicted.total_cmp(&b.predicted))
    });
    let merged = sorted.coalesce(
        |a, b| match (a.cycles, a.predicted) == (b.cycles, b.predicted) {
            true => Ok(Frequency {
                cells: [a.cells, b.cells].concat(),
                ..a
            }),
            false => Err((a, b)),
        },
    );
    merged
        .filter(|frequency| frequency.cells.len() > 1)
        .collect()
}

/// Each frequency's slope, and then the factor that scales the prediction to them.
fn slopes(frequencies: &[Frequency], mut draws: Option<&mut Generator>) -> Vec<f64> {
    let mut slopes = frequencies
        .iter()
        .map(|frequency| frequency.slope(draws.as_deref_mut()))
        .collect_vec();
    slopes.push(proportionality(
        &frequencies
            .iter()
            .map(|frequency| frequency.predicted)
            .collect_vec(),
        &slopes,
    ));
    slopes
}

fn names(frequencies: &[Frequency]) -> impl Iterator<Item = String> {
    frequencies
        .iter()
        .map(|frequency| format!("S/E at {} c/deg", frequency.cycles))
        .chain(["scale".into()])
}

fn matched_filter(frequencies: &[Frequency], scope: &Scope, options: &Options) -> Finding {
    let mut finding = Finding {
        headline: true,
        ..Finding::new("matched-filter", scope, "Matched filter", Vec::new())
    };
    let estimates = options
        .bootstrap()
        .estimates(&slopes(frequencies, None), |draws| {
            slopes(frequencies, Some(draws))
        });
    let (scale, list) = (
        estimates[frequencies.len()],
        |value: fn(&Frequency) -> f64| frequencies.iter().map(value).collect_vec(),
    );
    let verdict = if scale.low > 0.0 {
        "follow"
    } else {
        "are too uncertain, or too small, to show"
    };
    finding.sentence = format!(
        "The interrelation slopes {verdict} the matched filter's pattern: they are {} times its prediction.",
        shown(&scale)
    );
    finding.add(json!({"frequencies": list(|each| each.cycles), "slopes": list(|each| each.slope(None)), "predicted": list(|each| each.predicted), "scale": scale.value}));
    let few = frequencies
        .iter()
        .flat_map(|frequency| &frequency.cells)
        .any(|(_, settings)| settings.len() < 3);
    finding
        .warnings
        .extend(few.then(|| "A compound has too few measurements to trust: under 3.".into()));
    let rows = frequencies.iter().zip(&estimates).map(|(each, slope)| {
        vec![
            format!("{} c/deg", each.cycles),
            shown(slope),
            short(each.predicted),
        ]
    });
    finding.listings.push(Listing::new(
        "S/E: slope over intercept of 1/m against q",
        ["Frequency", "Measured (95% interval)", "Predicted"],
        rows,
    ));
    let series = vec![
        Series::new(
            "Predicted",
            Style::Line,
            1,
            frequencies
                .iter()
                .map(|each| Mark::at(each.cycles, each.predicted)),
        ),
        Series::new(
            "Measured",
            Style::Dots,
            0,
            frequencies
                .iter()
                .zip(&estimates)
                .map(|(each, slope)| Mark::within(each.cycles, *slope)),
        ),
    ];
    let interrelation = |(colour, frequency): (usize, &Frequency)| {
        let marks = frequency
            .cells
            .iter()
            .map(|(q, settings)| Mark::at(q * mean(settings), mean(settings)))
            .sorted_by(|a, b| a.x.total_cmp(&b.x));
        Series::new(
            &format!("{} c/deg", frequency.cycles),
            Style::Joined,
            colour,
            marks,
        )
    };
    finding.figures = vec![
        Figure::chart(
            "Slopes",
            [
                Axis::new("Frequency (c/deg)"),
                Axis::new("S/E").including(&[0.0]),
            ],
            series,
        ),
        Figure::chart(
            "Contrast interrelation",
            [Axis::new("Contrast of J0, q m"), Axis::new("Threshold m")],
            frequencies.iter().enumerate().map(interrelation).collect(),
        ),
    ];
    finding.estimates = names(frequencies).zip(estimates).collect();
    finding
}

/// For one observer's parts, in order. The first is compared with the last.
pub fn analyse(units: &[Unit], options: &Options) -> Vec<Finding> {
    let wanted = units
        .iter()
        .filter(|_| options.wants(ModelName::MatchedFilter));
    let parts = wanted
        .map(|unit| (&unit.scope, frequencies(unit)))
        .filter(|(_, found)| !found.is_empty())
        .collect_vec();
    let mut findings = parts
        .iter()
        .map(|(scope, found)| matched_filter(found, scope, options))
        .collect_vec();
    if let [(first, before), .., (last, after)] = parts.as_slice()
        && names(before).eq(names(after))
        && options.model.is_none()
    {
        let change = |mut draws: Option<&mut Generator>| {
            slopes(after, draws.as_deref_mut())
                .iter()
                .zip(slopes(before, draws))
                .map(|(after, before)| after - before)
                .collect_vec()
        };
        let estimates = options
            .bootstrap()
            .estimates(&change(None), |draws| change(Some(draws)));
        let (scale, scope) = (
            estimates[before.len()],
            Scope {
                condition: format!("{} against {}", last.condition, first.condition),
                ..(*first).clone()
            },
        );
        let mut finding = Finding {
            headline: true,
            ..Finding::new("slope-change", &scope, "Change in the slopes", Vec::new())
        };
        let verdict = if scale.low > 0.0 || scale.high < 0.0 {
            "changed"
        } else {
            "did not change reliably"
        };
        finding.sentence = format!(
            "The slopes' scale {verdict}: the difference is {}.",
            shown(&scale)
        );
        finding.estimates = names(before)
            .map(|name| format!("change in {name}"))
            .zip(estimates)
            .collect();
        finding.listings.push(finding.list_estimates());
        findings.push(finding);
    }
    findings
}
