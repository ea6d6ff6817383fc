//! How precisely a design recovers its parameters, over several simulated observers.

use super::units::Group;
use super::{Finding, Listing, Scope, percent, short};
use crate::base::statistics::{deviation, mean, quantile};
use crate::fit::bootstrap::Estimate;
use crate::protocol::{Design, spec::Simulation};
use indexmap::IndexMap;
use itertools::Itertools;

/// The planted value that an estimate aims at, where the observer and the fit share a parameter.
fn planted(settings: &Simulation, finding: &Finding, name: &str) -> Option<f64> {
    let physical = finding
        .numbers
        .get("variant")
        .is_some_and(|variant| variant == "physical");
    let weight = Design::SPECTROGRAM_MEASURES
        .iter()
        .position(|measure| name.strip_prefix("weight of ") == Some(measure));
    match (finding.model, name) {
        ("psychometric", "63% point") => settings.threshold.filter(|_| settings.peak.is_none()),
        ("psychometric", "slope") => Some(settings.slope),
        ("detection", "d'") => Some(settings.d_prime),
        ("detection", "criterion") => Some(settings.criterion),
        ("distance", "sensitivity") if physical => settings.sensitivity.or(Some(8.0)),
        ("distance", _) if physical => {
            weight.map(|index| settings.weights[index] / settings.weights.iter().sum::<f64>())
        }
        ("matched-filter", "scale") => Some(1.0),
        _ => None,
    }
}

pub fn summarise(groups: &[Group], findings: &[Finding]) -> Vec<Finding> {
    let summary = |group: &Group| {
        let plantings = group
            .sessions
            .iter()
            .filter_map(|session| session.header.simulated.as_ref());
        let settings = plantings
            .clone()
            .next()
            .filter(|_| plantings.map(|each| serde_json::json!(each)).all_equal())?;
        let mut parameters: IndexMap<String, (Option<f64>, Vec<Estimate>)> = IndexMap::new();
        for finding in findings.iter().filter(|finding| {
            finding.scope.experiment == group.name && !finding.scope.observer.is_empty()
        }) {
            for (index, (name, estimate)) in finding.estimates.iter().enumerate() {
                let truth = planted(settings, finding, name);
                if truth.is_some()
                    || (index == 0 && (finding.headline || finding.model == "psychometric"))
                {
                    let label = format!(
                        "{}: {name}",
                        super::joined([&finding.title, &finding.scope.condition])
                    );
                    parameters
                        .entry(label)
                        .or_insert((truth, Vec::new()))
                        .1
                        .push(*estimate);
                }
            }
        }
        parameters.retain(|_, (_, estimates)| estimates.len() > 1);
        let observers = parameters
            .values()
            .map(|(_, estimates)| estimates.len())
            .max()?;
        let row = |(name, (truth, estimates)): (&String, &(Option<f64>, Vec<Estimate>))| {
            let finite = |value: fn(&Estimate) -> f64| {
                estimates
                    .iter()
                    .map(value)
                    .filter(|value| value.is_finite())
                    .collect_vec()
            };
            let covered = truth.map(|truth| {
                estimates.iter().filter(|each| each.covers(truth)).count() as f64
                    / estimates.len() as f64
            });
            let (values, widths) = (
                finite(|each| each.value),
                finite(|each| each.high - each.low),
            );
            vec![
                name.clone(),
                truth.map(short).unwrap_or_default(),
                short(mean(&values)),
                short(deviation(&values)),
                short(quantile(&widths, 0.5)),
                covered.map(percent).unwrap_or_default(),
            ]
        };
        let scope = Scope {
            experiment: group.name.clone(),
            ..Scope::default()
        };
        let mut finding = Finding {
            headline: true,
            ..Finding::new("recovery", &scope, "Precision of this design", Vec::new())
        };
        let first = parameters.iter().map(row).next()?;
        finding.sentence = format!(
            "Over {observers} simulated observers, \u{201c}{}\u{201d} has a mean of {} and a standard deviation of {}.",
            first[0], first[2], first[3]
        );
        let heading = [
            "Parameter",
            "Planted",
            "Mean",
            "SD",
            "Typical interval's width",
            "Intervals that cover",
        ];
        finding.listings.push(Listing::new(
            "Across simulated observers",
            heading,
            parameters.iter().map(row),
        ));
        finding.add(serde_json::json!({"planted": settings, "observers": observers}));
        Some(finding)
    };
    groups.iter().filter_map(summary).collect()
}
