//! What a calibration's page says.

use super::{Analysis, Axis, Figure, Finding, Listing, Mark, Scope, Series, Style, short};
use crate::base::units::rounded;
use crate::record::calibration::{Calibration, Proof};
use itertools::Itertools;

fn of_range(share: f64) -> String {
    format!("{:.2}% of the range", 100.0 * share)
}

fn response(calibration: &Calibration) -> Finding {
    let (range @ [black, white], top, first) = (
        calibration.range(),
        f64::from((1u32 << calibration.bits) - 1),
        f64::from(calibration.first_code),
    );
    let mut finding = Finding {
        headline: true,
        ..Finding::new(
            "calibration",
            &Scope::default(),
            "The display's response",
            Vec::new(),
        )
    };
    finding.sentence = format!(
        "The usable range is {} to {} cd/m2, with {} pixels a degree.",
        rounded(black),
        rounded(white),
        rounded(calibration.geometry.pixels_per_degree())
    );
    let Some(summary) = &calibration.summary else {
        return finding;
    };
    finding.sentence += &format!(
        " The equivalent gamma is {:.2}; a power law would have been off by up to {}. Left-out readings are predicted within {}, RMS.",
        summary.gamma,
        of_range(summary.power_law_error),
        of_range(summary.cross_validated_error)
    );
    finding.warnings = summary.flags.clone();
    let fitted = |code: f64| {
        let at = (code - first).clamp(0.0, (calibration.luminance.len() - 1) as f64);
        calibration.luminance[at as usize] * (1.0 - at.fract())
            + calibration.luminance[at.ceil() as usize] * at.fract()
    };
    let every = calibration.readings.len().div_ceil(1000).max(1);
    let marks = |outliers: bool, value: &dyn Fn(f64, f64) -> f64| {
        let chosen = calibration
            .readings
            .iter()
            .enumerate()
            .step_by(every)
            .filter(|(index, _)| summary.outliers.contains(index) == outliers);
        chosen
            .map(|(_, reading)| {
                Mark::at(
                    reading.level * top,
                    value(reading.level * top, reading.luminance),
                )
            })
            .collect_vec()
    };
    let curve = (0..)
        .zip(&calibration.luminance)
        .map(|(index, &luminance)| Mark::at(first + f64::from(index), luminance));
    let series = vec![
        Series::new("Curve", Style::Line, 1, curve),
        Series::new(
            "Readings",
            Style::Dots,
            0,
            marks(false, &|_, luminance| luminance),
        ),
        Series::new(
            "Outliers",
            Style::Dots,
            3,
            marks(true, &|_, luminance| luminance),
        ),
    ];
    let residuals = Series::new(
        "",
        Style::Dots,
        0,
        marks(false, &|code, luminance| {
            100.0 * (luminance - fitted(code)) / (range[1] - range[0])
        }),
    );
    finding.figures = vec![
        Figure::chart(
            "Response",
            [
                Axis::new("Code"),
                Axis::new("Luminance (cd/m2)").including(&[0.0]),
            ],
            series,
        ),
        Figure::chart(
            "Residuals",
            [
                Axis::new("Code"),
                Axis::new("Reading less curve (% of range)").including(&[-0.5, 0.5]),
            ],
            vec![residuals],
        ),
    ];
    finding
}

pub fn proof(proof: &Proof, [black, white]: [f64; 2]) -> Finding {
    let mut finding = Finding {
        headline: true,
        ..Finding::new("proof", &Scope::default(), "Proof", Vec::new())
    };
    let verdict = if proof.passed() { "Passed" } else { "FAILED" };
    finding.sentence = format!(
        "{verdict}: the worst error is {}, against a limit of {}%, and R2 is {:.6}.",
        of_range(proof.worst_error),
        short(100.0 * proof.tolerance),
        proof.r2
    );
    let points = proof
        .points
        .iter()
        .sorted_by(|a, b| a[0].total_cmp(&b[0]))
        .collect_vec();
    let errors = points
        .iter()
        .map(|[asked, measured]| Mark::at(*asked, 100.0 * (measured - asked) / (white - black)));
    let limits = [-100.0, 100.0].map(|side| side * proof.tolerance);
    let lines = limits.map(|limit| {
        Series::new(
            "Limit",
            Style::Dashed,
            7,
            [black, white].map(|x| Mark::at(x, limit)),
        )
    });
    let series = lines
        .into_iter()
        .chain([Series::new("Fresh readings", Style::Dots, 0, errors)])
        .collect();
    finding.figures.push(Figure::chart(
        "Linearised levels",
        [Axis::new("Asked (cd/m2)"), Axis::new("Error (% of range)")],
        series,
    ));
    finding.listings.push(
        Listing::new(
            &format!("Read at {}, in cd/m2", proof.when),
            ["Asked", "Measured"],
            points.iter().map(|point| point.map(rounded).to_vec()),
        )
        .detail(),
    );
    finding
}

pub fn analyse(calibration: &Calibration) -> Analysis {
    let display = calibration.identity.as_ref().map_or(
        "It names no monitor, so only its resolution is checked before a session.".into(),
        |identity| {
            format!(
                "It holds for monitor {} on {} ({}, {}).",
                identity.monitor, identity.adapter, identity.backend, identity.surface_format
            )
        },
    );
    let method = "The curve is a power law plus a penalised spline, made monotone, with its smoothness chosen by cross-validation.";
    Analysis {
        title: "Calibration".into(),
        notes: calibration
            .unfit_for_data()
            .map(|why| format!("This calibration serves only for pilots: {why}."))
            .into_iter()
            .collect(),
        findings: std::iter::once(response(calibration))
            .chain(
                calibration
                    .proofs
                    .last()
                    .map(|last| proof(last, calibration.range())),
            )
            .collect(),
        methods: vec![format!(
            "{} readings from {}. {method} {display}",
            calibration.readings.len(),
            calibration.origin
        )],
    }
}
