//! What a calibration's page says.

use super::figure::{
    Axis, DATA_COLOUR, Figure, GUIDE_COLOUR, MODEL_COLOUR, Mark, OUTLIER_COLOUR, Series, Style,
};
use super::finding::{Analysis, Finding, Listing, Scope};
use super::wording::short;
use crate::base::units::rounded;
use crate::record::calibration::{Calibration, Proof, Summary};

const MOST_PLOTTED_READINGS: usize = 1000;

fn of_range(share: f64) -> String {
    format!("{:.2}% of the range", 100.0 * share)
}

/// The curve's luminance at a code that need not be whole.
fn fitted_luminance(calibration: &Calibration, code: f64) -> f64 {
    let curve = &calibration.luminance;
    let at = (code - f64::from(calibration.first_code)).clamp(0.0, (curve.len() - 1) as f64);
    curve[at as usize] * (1.0 - at.fract()) + curve[at.ceil() as usize] * at.fract()
}

/// Readings as marks against their codes, thinned if there are many.
#[derive(Default)]
struct Plotted {
    readings: Vec<Mark>,
    outliers: Vec<Mark>,
    residuals: Vec<Mark>,
}

impl Plotted {
    fn new(calibration: &Calibration, summary: &Summary) -> Self {
        let [black, white] = calibration.range();
        let top_code = f64::from((1u32 << calibration.bits) - 1);
        let readings = &calibration.readings;
        let stride = readings.len().div_ceil(MOST_PLOTTED_READINGS).max(1);

        let mut plotted = Self::default();
        for (index, reading) in readings.iter().enumerate().step_by(stride) {
            let code = reading.level * top_code;
            let mark = Mark::at(code, reading.luminance);
            if summary.outliers.contains(&index) {
                plotted.outliers.push(mark);
            } else {
                let residual = reading.luminance - fitted_luminance(calibration, code);
                let percent_of_range = 100.0 * residual / (white - black);
                plotted.readings.push(mark);
                plotted.residuals.push(Mark::at(code, percent_of_range));
            }
        }
        plotted
    }
}

fn response_figures(calibration: &Calibration, summary: &Summary) -> Vec<Figure> {
    let plotted = Plotted::new(calibration, summary);
    let curve = (calibration.first_code..)
        .zip(&calibration.luminance)
        .map(|(code, &luminance)| Mark::at(code.into(), luminance));

    let up = Axis::new("Luminance (cd/m2)").including(&[0.0]);
    let series = vec![
        Series::new("Curve", Style::Line, MODEL_COLOUR, curve),
        Series::new("Readings", Style::Dots, DATA_COLOUR, plotted.readings),
        Series::new("Outliers", Style::Dots, OUTLIER_COLOUR, plotted.outliers),
    ];
    let response = Figure::chart("Response", [Axis::new("Code"), up], series);

    let up = Axis::new("Reading less curve (% of range)").including(&[-0.5, 0.5]);
    let series = vec![Series::new("", Style::Dots, DATA_COLOUR, plotted.residuals)];
    let residuals = Figure::chart("Residuals", [Axis::new("Code"), up], series);

    vec![response, residuals]
}

fn response(calibration: &Calibration) -> Finding {
    let [black, white] = calibration.range();
    let mut finding =
        Finding::headlined("calibration", &Scope::default(), "The display's response");
    finding.sentence = format!(
        "The usable range is {} to {} cd/m2, with {} pixels a degree.",
        rounded(black),
        rounded(white),
        rounded(calibration.geometry.pixels_per_degree())
    );

    if let Some(summary) = &calibration.summary {
        finding.sentence += &format!(
            " The equivalent gamma is {:.2}; a power law would have been off by up to {}. \
             Left-out readings are predicted within {}, RMS.",
            summary.gamma,
            of_range(summary.power_law_error),
            of_range(summary.cross_validated_error)
        );
        finding.warnings = summary.flags.clone();
        finding.figures = response_figures(calibration, summary);
    }
    finding
}

fn proof_figure(points: &[[f64; 2]], tolerance: f64, [black, white]: [f64; 2]) -> Figure {
    let limit = |percent: f64| {
        let ends = [Mark::at(black, percent), Mark::at(white, percent)];
        Series::new("Limit", Style::Dashed, GUIDE_COLOUR, ends)
    };
    let errors = points
        .iter()
        .map(|&[asked, measured]| Mark::at(asked, 100.0 * (measured - asked) / (white - black)));

    let axes = [Axis::new("Asked (cd/m2)"), Axis::new("Error (% of range)")];
    let series = vec![
        limit(-100.0 * tolerance),
        limit(100.0 * tolerance),
        Series::new("Fresh readings", Style::Dots, DATA_COLOUR, errors),
    ];
    Figure::chart("Linearised levels", axes, series)
}

pub fn proof(proof: &Proof, range: [f64; 2]) -> Finding {
    let mut finding = Finding::headlined("proof", &Scope::default(), "Proof");
    let verdict = if proof.passed() { "Passed" } else { "FAILED" };
    finding.sentence = format!(
        "{verdict}: the worst error is {}, against a limit of {}%, and R2 is {:.6}.",
        of_range(proof.worst_error),
        short(100.0 * proof.tolerance),
        proof.r2
    );

    let mut points = proof.points.clone();
    points.sort_by(|[asked, _], [other, _]| asked.total_cmp(other));
    finding.figures = vec![proof_figure(&points, proof.tolerance, range)];

    let caption = format!("Read at {}, in cd/m2", proof.when);
    let rows = points.iter().map(|point| point.map(rounded).to_vec());
    finding.listings = vec![Listing::new(&caption, ["Asked", "Measured"], rows).detail()];
    finding
}

fn method(calibration: &Calibration) -> String {
    let display = match &calibration.identity {
        Some(identity) => format!(
            "It holds for monitor {} on {} ({}, {}).",
            identity.monitor, identity.adapter, identity.backend, identity.surface_format
        ),
        None => "It names no monitor, so only its resolution is checked before a session.".into(),
    };
    format!(
        "{} readings from {}. The curve is a power law plus a penalised spline, made monotone, \
         with its smoothness chosen by cross-validation. {display}",
        calibration.readings.len(),
        calibration.origin
    )
}

pub fn analyse(calibration: &Calibration) -> Analysis {
    let mut notes = Vec::new();
    if let Some(why) = calibration.unfit_for_data() {
        notes.push(format!("This calibration serves only for pilots: {why}."));
    }

    let mut findings = vec![response(calibration)];
    if let Some(last) = calibration.proofs.last() {
        findings.push(proof(last, calibration.range()));
    }

    Analysis {
        title: "Calibration".into(),
        notes,
        findings,
        methods: vec![method(calibration)],
    }
}
