//! Correspondence analysis, with its biplots and bootstrap regions.

use super::{
    Figure, Finding, Listing, Mark, Options, Scope, Series, Style, percent, rows_of, short, shown,
};
use crate::base::statistics::{deviation, line};
use crate::fit::bootstrap::percentiles;
use crate::fit::correspondence::{Correspondence, fit};
use crate::fit::{Confusion, Matrix, choice};
use itertools::Itertools;
use serde_json::json;

/// The contour at `radius` deviations of a normal with these deviations and, between them, correlation.
pub fn ellipse(
    colour: usize,
    [x, y]: [f64; 2],
    [across, correlation, up]: [f64; 3],
    radius: f64,
) -> Series {
    let mark = |step: u32| {
        let angle = f64::from(step) * std::f64::consts::TAU / 32.0;
        Mark::at(
            x + radius * across * angle.cos(),
            y + radius * up * (angle + correlation.clamp(-1.0, 1.0).acos()).cos(),
        )
    };
    Series::new("", Style::Line, colour, (0..=32).map(mark))
}

pub fn biplot(
    title: &str,
    table: &Confusion,
    axes: &Correspondence,
    mut series: Vec<Series>,
) -> Figure {
    let total: f64 = axes.inertias.iter().sum();
    let label = |axis: usize| {
        axes.inertias.get(axis).map_or(String::new(), |inertia| {
            format!("Axis {} ({})", axis + 1, percent(inertia / total))
        })
    };
    series.push(Series::points(
        "Stimuli",
        0,
        &table.stimuli,
        &axes.stimuli,
        [0, 1],
    ));
    series.push(Series::points(
        "Responses",
        1,
        &table.responses,
        &axes.responses,
        [0, 1],
    ));
    Figure::map(title, [label(0), label(1)], series)
}

pub fn analyse(
    table: &Confusion,
    scope: &Scope,
    measures: &[(&str, Vec<f64>)],
    options: &Options,
) -> Finding {
    let (axes, observed) = (fit(table), table.proportions());
    let mut finding = Finding::new(
        "correspondence",
        scope,
        "Correspondence analysis",
        axes.warnings.clone(),
    );
    finding.add(
        json!({"inertias": axes.inertias, "stimuli": rows_of(&axes.stimuli), "responses": rows_of(&axes.responses)}),
    );
    let total: f64 = axes.inertias.iter().sum();
    if total < 1e-12 {
        finding
            .warnings
            .push("Responses do not depend on the stimulus, so there are no axes.".into());
        return finding;
    }
    let kept = axes.inertias.len().min(3);
    let values = |inertias: &[f64], stimuli: &Matrix| {
        let slopes = measures
            .iter()
            .map(|(_, measure)| line(measure, stimuli.column(0).as_slice()).slope);
        inertias[..kept].iter().copied().chain(slopes).collect_vec()
    };
    let (resampled, placed): (Vec<_>, Vec<_>) = (options.bootstrap().draw(|_, draws| {
        let drawn = table.simulate(&observed, draws);
        let placed = axes.project(&drawn);
        (values(&fit(&drawn).inertias, &placed[0]), placed)
    }))
    .into_iter()
    .unzip();
    let names = (1..=kept)
        .map(|axis| format!("inertia of axis {axis}"))
        .chain(
            measures
                .iter()
                .map(|(name, _)| format!("slope of axis 1 on {name}")),
        );
    finding.estimates = names
        .zip(percentiles(
            &values(&axes.inertias, &axes.stimuli),
            &resampled,
        ))
        .collect();
    finding.sentence = format!(
        "The first axis holds {} of the inertia of {}.",
        percent(axes.inertias[0] / total),
        short(total)
    );
    let correlations = measures
        .iter()
        .map(|(name, measure)| (name, line(measure, axes.stimuli.column(0).as_slice()).r));
    if let Some((name, r)) = correlations.max_by(|a, b| a.1.abs().total_cmp(&b.1.abs())) {
        finding.sentence += &format!(" It correlates with {name} at r = {r:.2}.");
    }
    let (mut regions, headings) = (
        Vec::new(),
        (1..=kept).map(|axis| format!("Axis {axis}")).collect_vec(),
    );
    finding.listings.push(finding.list_estimates().detail());
    for (side, (caption, names, points)) in [
        ("Stimuli", &table.stimuli, &axes.stimuli),
        ("Responses", &table.responses, &axes.responses),
    ]
    .into_iter()
    .enumerate()
    {
        let cloud = |row: usize, axis: usize| {
            placed
                .iter()
                .map(|both| both[side][(row, axis)])
                .collect_vec()
        };
        let cell = |row, axis| {
            shown(
                &percentiles(
                    &[points[(row, axis)]],
                    &cloud(row, axis).into_iter().map(|x| vec![x]).collect_vec(),
                )[0],
            )
        };
        finding.listings.push(
            Listing::matrix(
                &format!("{caption}: principal coordinates"),
                names,
                &headings,
                cell,
            )
            .detail(),
        );
        for row in (0..names.len()).filter(|_| kept > 1 && placed.len() > 2) {
            let (x, y) = (cloud(row, 0), cloud(row, 1));
            regions.push(ellipse(
                side,
                [points[(row, 0)], points[(row, 1)]],
                [deviation(&x), line(&x, &y).r, deviation(&y)],
                2.448,
            ));
        }
    }
    let share = |share: f64| {
        if share.is_finite() {
            format!("{share:.3}")
        } else {
            "n/a".into()
        }
    };
    finding.listings.extend([
        Listing::matrix("Row profiles", &table.stimuli, &table.responses, |i, j| {
            share(observed[(i, j)])
        })
        .detail(),
        Listing::matrix(
            "Column profiles",
            &table.stimuli,
            &table.responses,
            |i, j| share(table.counts[(i, j)] / table.counts.column(j).sum()),
        )
        .detail(),
    ]);
    finding
        .figures
        .push(biplot("Biplot, with 95% regions", table, &axes, regions));
    if table.is_square() {
        let expected = choice::fit(table)
            .predicted
            .map_with_location(|row, _, share| share * table.counts.row(row).sum());
        let predicted = fit(&Confusion {
            counts: expected,
            ..table.clone()
        })
        .aligned_to(&axes);
        finding.figures.push(biplot(
            "Biplot predicted by similarity choice",
            table,
            &predicted,
            Vec::new(),
        ));
    }
    finding
}
