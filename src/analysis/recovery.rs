//! How precisely a design recovers its parameters, over several simulated observers.

use super::finding::{Finding, Listing};
use super::pool::Pool;
use super::wording::{joined, percent, short};
use crate::base::statistics::{deviation, mean, quantile};
use crate::fit::bootstrap::Estimate;
use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::json;

/// One parameter's estimates, over the observers.
struct Recovered {
    planted: Option<f64>,
    estimates: Vec<Estimate>,
}

impl Recovered {
    fn finite(&self, value: fn(&Estimate) -> f64) -> Vec<f64> {
        self.estimates
            .iter()
            .map(value)
            .filter(|value| value.is_finite())
            .collect()
    }

    fn values(&self) -> Vec<f64> {
        self.finite(|estimate| estimate.value)
    }

    fn coverage(&self) -> Option<f64> {
        let planted = self.planted?;
        let covering = self
            .estimates
            .iter()
            .filter(|estimate| estimate.covers(planted));
        Some(covering.count() as f64 / self.estimates.len() as f64)
    }

    fn row(&self, name: &str) -> Vec<String> {
        let widths = self.finite(|estimate| estimate.high - estimate.low);
        vec![
            name.into(),
            self.planted.map(short).unwrap_or_default(),
            short(mean(&self.values())),
            short(deviation(&self.values())),
            short(quantile(&widths, 0.5)),
            self.coverage().map(percent).unwrap_or_default(),
        ]
    }
}

/// The leading estimates, and those that aim at a planted value, where several observers have them.
fn parameters(pool: &Pool, findings: &[Finding]) -> IndexMap<String, Recovered> {
    let mut parameters = IndexMap::new();
    let of_observers = findings.iter().filter(|finding| {
        finding.scope.experiment == pool.name && !finding.scope.observer.is_empty()
    });
    for finding in of_observers {
        for (index, (name, estimate)) in finding.estimates.iter().enumerate() {
            let planted = finding.planted.get(name).copied();
            let is_leading = index == 0 && (finding.headline || finding.is_summarised);
            if planted.is_some() || is_leading {
                let label = format!(
                    "{}: {name}",
                    joined([&finding.title, &finding.scope.condition])
                );
                let recovered = parameters.entry(label).or_insert(Recovered {
                    planted,
                    estimates: Vec::new(),
                });
                recovered.estimates.push(*estimate);
            }
        }
    }
    parameters.retain(|_, recovered| recovered.estimates.len() > 1);
    parameters
}

pub fn summarise(pool: &Pool, findings: &[Finding]) -> Option<Finding> {
    let mut plantings = pool
        .sessions
        .iter()
        .map(|session| session.header.simulated.as_ref());
    let planted = plantings.all_equal_value().ok()??;
    let parameters = parameters(pool, findings);
    let (first_name, first) = parameters.first()?;
    let observers = parameters
        .values()
        .map(|recovered| recovered.estimates.len())
        .max()?;

    let mut finding = Finding::headlined("recovery", &pool.scope(), "Precision of this design");
    finding.sentence = format!(
        "Over {observers} simulated observers, \u{201c}{first_name}\u{201d} has a mean of {} and a standard deviation of {}.",
        short(mean(&first.values())),
        short(deviation(&first.values()))
    );
    finding.add(json!({"planted": planted, "observers": observers}));

    let heading = [
        "Parameter",
        "Planted",
        "Mean",
        "SD",
        "Typical interval's width",
        "Intervals that cover",
    ];
    let rows = parameters
        .iter()
        .map(|(name, recovered)| recovered.row(name));
    finding
        .listings
        .push(Listing::new("Across simulated observers", heading, rows));
    Some(finding)
}
