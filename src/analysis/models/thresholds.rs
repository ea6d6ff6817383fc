//! Thresholds of several conditions, side by side.

use crate::analysis::dataset::{Answer, with_unit};
use crate::analysis::figure::{Axis, Figure, Mark, Series, Style};
use crate::analysis::finding::{Finding, Listing, Scope};
use crate::analysis::wording::shown;
use crate::base::units::Quantity;
use crate::fit::bootstrap::Estimate;
use crate::record::value::{Factors, label};
use indexmap::IndexMap;
use itertools::Itertools;

pub struct Threshold {
    pub factors: Factors,
    pub estimate: Estimate,
}

impl Threshold {
    fn amount(&self, factor: &str) -> Option<Quantity> {
        self.factors.get(factor)?.quantity()
    }

    fn sensitivity(&self) -> Estimate {
        let Estimate { value, low, high } = self.estimate;
        Estimate {
            value: value.recip(),
            low: high.recip(),
            high: low.recip(),
        }
    }
}

/// The numeric factor with the most values, if it has several.
fn abscissa(thresholds: &[Threshold]) -> Option<&String> {
    let count = |name: &String| {
        let amounts = thresholds
            .iter()
            .filter_map(|threshold| threshold.amount(name));
        amounts
            .map(|amount| amount.value.to_bits())
            .unique()
            .count()
    };
    let names = thresholds
        .iter()
        .flat_map(|threshold| threshold.factors.keys())
        .unique()
        .collect_vec();
    names
        .into_iter()
        .rev()
        .max_by_key(|name| count(name))
        .filter(|name| count(name) > 1)
}

/// A line for each combination of the other factors.
fn lines(thresholds: &[Threshold], factor: &str, as_sensitivity: bool) -> Vec<Series> {
    let mut lines: IndexMap<String, Vec<Mark>> = IndexMap::new();
    for threshold in thresholds {
        if let Some(x) = threshold.amount(factor) {
            let y = if as_sensitivity {
                threshold.sensitivity()
            } else {
                threshold.estimate
            };
            let mut others = threshold.factors.clone();
            others.shift_remove(factor);
            lines
                .entry(label(&others))
                .or_default()
                .push(Mark::within(x.value, y));
        }
    }

    let mut series = Vec::new();
    for (colour, (name, mut marks)) in lines.into_iter().enumerate() {
        marks.sort_by(|a, b| a.x.total_cmp(&b.x));
        series.push(Series::new(&name, Style::Joined, colour, marks));
    }
    series
}

/// Thresholds against a factor; for contrasts, their inverse, the sensitivity.
pub fn against_factor(thresholds: &[Threshold], example: &Answer) -> Option<Figure> {
    let factor = abscissa(thresholds)?;
    let unit = thresholds
        .iter()
        .find_map(|threshold| threshold.amount(factor))?
        .unit;
    let as_sensitivity = example.grouping.level_is_contrast;
    let series = lines(thresholds, factor, as_sensitivity);

    let (title, height) = if as_sensitivity {
        ("Sensitivity", "Sensitivity, 1 / threshold".into())
    } else {
        ("Thresholds", format!("Threshold {}", example.axis_label()))
    };
    let has_logarithms = |value: fn(&Mark) -> f64| {
        let mut values = series.iter().flat_map(|line| &line.marks).map(value);
        !values.any(|value| value <= 0.0)
    };
    let across = Axis::new(with_unit(factor, unit.symbol())).log(has_logarithms(|mark| mark.x));
    let up = Axis::new(height).log(has_logarithms(|mark| mark.y.value));
    Some(Figure::chart(title, [across, up], series))
}

/// One headline in place of those of `functions`, where their thresholds can be plotted together.
pub fn summary(
    functions: &mut [Finding],
    thresholds: &[Threshold],
    example: &Answer,
    scope: &Scope,
) -> Option<Finding> {
    let mut summary = Finding::headlined("thresholds", scope, "Thresholds");
    summary.figures.push(against_factor(thresholds, example)?);

    let finite = thresholds
        .iter()
        .filter(|threshold| threshold.estimate.value.is_finite());
    if let Some(lowest) = finite.min_by(|a, b| a.estimate.value.total_cmp(&b.estimate.value)) {
        summary.sentence = format!(
            "The lowest threshold {}, {}, is at {}.",
            example.axis_label(),
            shown(&lowest.estimate),
            label(&lowest.factors)
        );
    }
    let rows = thresholds
        .iter()
        .map(|threshold| vec![label(&threshold.factors), shown(&threshold.estimate)]);
    summary.listings.push(Listing::new(
        "Thresholds",
        ["Condition", "Threshold (95% interval)"],
        rows,
    ));

    for function in functions {
        for warning in &function.warnings {
            summary.warn(format!("{}: {warning}", function.scope.condition));
        }
        function.headline = false;
        function.is_summarised = true;
    }
    Some(summary)
}
