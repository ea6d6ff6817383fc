//! Contrast interrelation: how J0 changes the threshold of discs, against the matched filter's prediction.

use super::compound::Compound;
use crate::analysis::dataset::Dataset;
use crate::analysis::figure::{Axis, DATA_COLOUR, Figure, MODEL_COLOUR, Mark, Series, Style};
use crate::analysis::finding::{Finding, Listing, Scope};
use crate::analysis::model::{Findings, Input, Model};
use crate::analysis::models::settings::{self, Cell, FEWEST_TRUSTED};
use crate::analysis::options::Options;
use crate::analysis::wording::{short, shown};
use crate::base::statistics::mean;
use crate::fit::bootstrap::{Estimate, Generator, resample};
use crate::fit::detection::{interrelation_slope, predicted_slope, proportionality};
use crate::record::design::Design;
use itertools::Itertools;
use serde_json::json;

pub const MODEL: Model = Model {
    name: "matched-filter",
    by_default: true,
    needs: "thresholds of discs with J0 at several weights",
    method: |_| "Interrelation slopes come from least-squares lines of 1/m on q.".into(),
    input: Input::Observer(analyse),
};

const SCALE: &str = "scale";

/// The thresholds that were measured with one weight of J0.
struct Mixture {
    q: f64,
    settings: Vec<f64>,
}

/// The mixtures of one set of discs with J0 of one frequency.
struct Frequency {
    cycles: f64,
    predicted_slope: f64,
    mixtures: Vec<Mixture>,
}

impl Frequency {
    /// With the cell as its only mixture, if the cell measured a compound.
    fn of_cell(cell: Cell, design: &Design) -> Option<Self> {
        if cell.settings.is_empty() {
            return None;
        }

        let trial = cell.example.trial;
        let stimulus = design.stimuli.get(trial.stimuli.first()?)?;
        let compound = Compound::noted(stimulus)?;
        let amount = |factor: &str| Some(trial.setup.factors.get(factor)?.quantity()?.value);
        let cycles = amount(&compound.frequency)?;
        let q = amount(&compound.weight)?;

        Some(Self {
            cycles,
            predicted_slope: predicted_slope(&compound.discs, cycles),
            mixtures: vec![Mixture {
                q,
                settings: cell.settings,
            }],
        })
    }

    fn label(&self) -> String {
        format!("{} c/deg", self.cycles)
    }

    fn slope_name(&self) -> String {
        format!("S/E at {}", self.label())
    }

    /// Of the measurements or, given a generator, of a resample of them.
    fn slope(&self, mut draws: Option<&mut Generator>) -> f64 {
        let mut weights = Vec::new();
        let mut thresholds = Vec::new();
        for Mixture { q, settings } in &self.mixtures {
            weights.extend(std::iter::repeat_n(*q, settings.len()));
            match &mut draws {
                Some(draws) => thresholds.extend(resample(settings, draws)),
                None => thresholds.extend(settings),
            }
        }
        interrelation_slope(&weights, &thresholds)
    }
}

/// Those with enough mixtures for a slope, from low to high.
fn frequencies(dataset: &Dataset) -> Vec<Frequency> {
    let singles = settings::cells(dataset)
        .into_values()
        .filter_map(|cell| Frequency::of_cell(cell, dataset.design))
        .sorted_by(|a, b| {
            let by_prediction = a.predicted_slope.total_cmp(&b.predicted_slope);
            a.cycles.total_cmp(&b.cycles).then(by_prediction)
        });

    let mut merged: Vec<Frequency> = Vec::new();
    for single in singles {
        if let Some(last) = merged.last_mut()
            && last.cycles == single.cycles
            && last.predicted_slope == single.predicted_slope
        {
            last.mixtures.extend(single.mixtures);
        } else {
            merged.push(single);
        }
    }
    merged.retain(|frequency| frequency.mixtures.len() > 1);
    merged
}

fn predictions(frequencies: &[Frequency]) -> Vec<f64> {
    frequencies
        .iter()
        .map(|each| each.predicted_slope)
        .collect()
}

/// Each frequency's slope, and last the factor that scales the prediction to them.
fn slopes_and_scale(frequencies: &[Frequency], mut draws: Option<&mut Generator>) -> Vec<f64> {
    let mut values = Vec::new();
    for frequency in frequencies {
        values.push(frequency.slope(draws.as_deref_mut()));
    }

    let scale = proportionality(&predictions(frequencies), &values);
    values.push(scale);
    values
}

/// The names of what `slopes_and_scale` gives.
fn names(frequencies: &[Frequency]) -> impl Iterator<Item = String> {
    frequencies
        .iter()
        .map(Frequency::slope_name)
        .chain([SCALE.into()])
}

fn slopes_listing(frequencies: &[Frequency], slopes: &[Estimate]) -> Listing {
    let rows = frequencies
        .iter()
        .zip(slopes)
        .map(|(each, slope)| vec![each.label(), shown(slope), short(each.predicted_slope)]);
    let heading = ["Frequency", "Measured (95% interval)", "Predicted"];
    Listing::new("S/E: slope over intercept of 1/m against q", heading, rows)
}

fn slopes_figure(frequencies: &[Frequency], slopes: &[Estimate]) -> Figure {
    let predicted = frequencies
        .iter()
        .map(|each| Mark::at(each.cycles, each.predicted_slope));
    let measured = frequencies
        .iter()
        .zip(slopes)
        .map(|(each, &slope)| Mark::within(each.cycles, slope));
    let series = vec![
        Series::new("Predicted", Style::Line, MODEL_COLOUR, predicted),
        Series::new("Measured", Style::Dots, DATA_COLOUR, measured),
    ];

    let up = Axis::new("S/E").including(&[0.0]);
    Figure::chart("Slopes", [Axis::new("Frequency (c/deg)"), up], series)
}

fn interrelation_figure(frequencies: &[Frequency]) -> Figure {
    let mut series = Vec::new();
    for (colour, frequency) in frequencies.iter().enumerate() {
        let mut marks = Vec::new();
        for mixture in &frequency.mixtures {
            let threshold = mean(&mixture.settings);
            marks.push(Mark::at(mixture.q * threshold, threshold));
        }
        marks.sort_by(|a, b| a.x.total_cmp(&b.x));
        series.push(Series::new(
            &frequency.label(),
            Style::Joined,
            colour,
            marks,
        ));
    }

    let axes = [Axis::new("Contrast of J0, q m"), Axis::new("Threshold m")];
    Figure::chart("Contrast interrelation", axes, series)
}

/// What one observer measured in one part of a study.
struct Part<'a> {
    scope: &'a Scope,
    frequencies: Vec<Frequency>,
}

fn matched_filter(part: &Part, options: &Options) -> Finding {
    let frequencies = &part.frequencies;
    let observed = slopes_and_scale(frequencies, None);
    let estimates = options.bootstrap().estimates(&observed, |draws| {
        slopes_and_scale(frequencies, Some(draws))
    });
    let (scale, slopes) = estimates.split_last().expect("the scale comes last");

    let mut finding = Finding::headlined("matched-filter", part.scope, "Matched filter");
    let verdict = if scale.is_above(0.0) {
        "follow"
    } else {
        "are too uncertain, or too small, to show"
    };
    finding.sentence = format!(
        "The interrelation slopes {verdict} the matched filter's pattern: \
         they are {} times its prediction.",
        shown(scale)
    );
    finding.add(json!({
        "frequencies": frequencies.iter().map(|each| each.cycles).collect_vec(),
        "slopes": slopes.iter().map(|slope| slope.value).collect_vec(),
        "predicted": predictions(frequencies),
        "scale": scale.value,
    }));

    let mut mixtures = frequencies.iter().flat_map(|each| &each.mixtures);
    if mixtures.any(|mixture| mixture.settings.len() < FEWEST_TRUSTED) {
        finding.warn(format!(
            "A compound has too few measurements to trust: under {FEWEST_TRUSTED}."
        ));
    }

    finding.listings = vec![slopes_listing(frequencies, slopes)];
    finding.figures = vec![
        slopes_figure(frequencies, slopes),
        interrelation_figure(frequencies),
    ];

    for (frequency, &slope) in frequencies.iter().zip(slopes) {
        finding.estimate(frequency.slope_name(), slope, None);
    }
    // A model observer is a matched filter.
    finding.estimate(SCALE, *scale, Some(1.0));
    finding
}

/// The parts must have the same frequencies.
fn change(before: &Part, after: &Part, options: &Options) -> Finding {
    let differences = |mut draws: Option<&mut Generator>| {
        let later = slopes_and_scale(&after.frequencies, draws.as_deref_mut());
        let earlier = slopes_and_scale(&before.frequencies, draws);
        later
            .iter()
            .zip(earlier)
            .map(|(later, earlier)| later - earlier)
            .collect_vec()
    };
    let estimates = options
        .bootstrap()
        .estimates(&differences(None), |draws| differences(Some(draws)));
    let scale = estimates.last().expect("the scale comes last");

    let scope = after.scope.against(before.scope);
    let mut finding = Finding::headlined("slope-change", &scope, "Change in the slopes");
    let verdict = if scale.is_above(0.0) || scale.is_below(0.0) {
        "changed"
    } else {
        "did not change reliably"
    };
    finding.sentence = format!(
        "The slopes' scale {verdict}: the difference is {}.",
        shown(scale)
    );

    let names = names(&before.frequencies).map(|name| format!("change in {name}"));
    finding.estimates = names.zip(estimates).collect();
    finding.listings = vec![finding.list_estimates()];
    finding
}

/// For one observer's parts, in order. The first is compared with the last.
fn analyse(datasets: &[Dataset], options: &Options) -> Findings {
    let parts = datasets
        .iter()
        .map(|dataset| Part {
            scope: &dataset.scope,
            frequencies: frequencies(dataset),
        })
        .filter(|part| !part.frequencies.is_empty())
        .collect_vec();

    let mut findings = parts
        .iter()
        .map(|part| matched_filter(part, options))
        .collect_vec();
    if let [first, .., last] = parts.as_slice()
        && names(&first.frequencies).eq(names(&last.frequencies))
        && options.fits_all()
    {
        findings.push(change(first, last, options));
    }
    Ok(findings)
}
