//! The distance model: from a space to predicted confusions.

use crate::analysis::figure::{Axis, DATA_COLOUR, Figure, MODEL_COLOUR, Mark, Series, Style};
use crate::analysis::finding::{Finding, Listing, rows_of};
use crate::analysis::model::Tabulated;
use crate::analysis::options::Options;
use crate::analysis::wording::{percent, shown};
use crate::base::diagnostic::Result;
use crate::base::statistics::extremes;
use crate::fit::bootstrap::Estimate;
use crate::fit::distance::{Distance, Loss, Model, Weights};
use crate::fit::{Confusion, Matrix, Space};
use itertools::{Itertools, izip};
use serde_json::json;

pub fn method(options: &Options) -> String {
    let loss = match options.loss {
        Loss::Squares => "least squares on proportions",
        Loss::Likelihood => "maximum likelihood",
    };
    format!("The distance model was fitted by {loss}.")
}

/// A fit's parameters with their intervals.
struct Estimates {
    weights: Vec<Estimate>,
    sensitivity: Estimate,
    r2_full: Estimate,
    r2_errors: Estimate,
    /// Empty unless biases were fitted.
    biases: Vec<Estimate>,
}

impl Estimates {
    fn bootstrap(model: &Model, fit: &Distance, table: &Confusion, options: &Options) -> Self {
        let values = |fit: &Distance| {
            let sensitivity = fit.sensitivity.unwrap_or(f64::NAN);
            let mut values = fit.weights.clone();
            values.extend([sensitivity, fit.r2_full, fit.r2_errors]);
            if options.biases {
                values.extend(&fit.bias);
            }
            values
        };
        let observed = table.proportions();
        let estimates = options.bootstrap().estimates(&values(fit), |draws| {
            values(&model.refit(&table.simulate(&observed, draws), fit))
        });

        let (weights, &[sensitivity, r2_full, r2_errors, ref biases @ ..]) =
            estimates.split_at(fit.weights.len())
        else {
            unreachable!("each value gets one estimate");
        };
        Self {
            weights: weights.to_vec(),
            sensitivity,
            r2_full,
            r2_errors,
            biases: biases.to_vec(),
        }
    }

    fn add_to(&self, finding: &mut Finding, problem: &Problem) {
        let planted = problem.planted.as_ref();
        for (index, (dimension, &weight)) in problem
            .space
            .dimensions
            .iter()
            .zip(&self.weights)
            .enumerate()
        {
            finding.estimate(
                format!("weight of {dimension}"),
                weight,
                planted.map(|planted| planted.weights[index]),
            );
        }
        finding.estimate(
            "sensitivity",
            self.sensitivity,
            planted.map(|planted| planted.sensitivity),
        );
        finding.estimate("r2 of all cells", self.r2_full, None);
        finding.estimate("r2 of errors", self.r2_errors, None);
        for (response, &bias) in problem.data.table.responses.iter().zip(&self.biases) {
            finding.estimate(format!("bias to {response}"), bias, None);
        }
    }

    fn sentence(&self, dimensions: &[String]) -> String {
        let mut sentence = format!(
            "Distances account for {} of the variance in all responses, and {} in the errors.",
            percent(self.r2_full.value),
            percent(self.r2_errors.value)
        );

        let heaviest = self
            .weights
            .iter()
            .zip(dimensions)
            .max_by(|(a, _), (b, _)| a.value.total_cmp(&b.value));
        if let Some((weight, dimension)) = heaviest
            && weight.value.is_finite()
        {
            sentence += &format!(
                " The heaviest weight, {}, is on {dimension}.",
                shown(weight)
            );
        }
        sentence
    }
}

/// The weights that would give the most right answers at the fitted sensitivity.
struct Optimum {
    weights: Vec<f64>,
    proportion_correct: f64,
    /// The weights again, rounded and with their ranges.
    ranges: Vec<Estimate>,
}

impl Optimum {
    fn find(model: &Model, sensitivity: Estimate) -> Self {
        let (weights, proportion_correct) = model.optimal_weights(sensitivity.value, None);

        // The optimum depends on the data only through the sensitivity, so its ends give the range.
        let mut optima = Vec::new();
        for end in [sensitivity.low, sensitivity.high] {
            if end > 0.0 {
                let (at_end, _) = model.optimal_weights(end, Some(&weights));
                optima.push(at_end);
            }
        }
        if !optima.is_empty() {
            optima.push(weights.clone());
        }

        let tidy = |weight: f64| (weight * 1e4).round() / 1e4;
        let mut ranges = Vec::new();
        for (dimension, &weight) in weights.iter().enumerate() {
            let [low, high] = extremes(optima.iter().map(|optimum| optimum[dimension]));
            ranges.push(Estimate {
                value: tidy(weight),
                low: tidy(low),
                high: tidy(high),
            });
        }

        Self {
            weights,
            proportion_correct,
            ranges,
        }
    }

    fn add_to(&self, finding: &mut Finding, dimensions: &[String], fitted: &[Estimate]) {
        finding.add(json!({
            "optimal_weights": self.weights,
            "optimal_proportion_correct": self.proportion_correct,
        }));

        let correct = percent(self.proportion_correct);
        let caption = format!("Optimal weights, which would give {correct} correct");
        let rows = izip!(dimensions, fitted, &self.ranges)
            .map(|(name, fitted, optimal)| vec![name.clone(), shown(fitted), shown(optimal)]);
        let listing = Listing::new(&caption, ["Dimension", "Fitted", "Optimal"], rows);
        finding.listings.push(listing.detail());
    }
}

fn responses_figure(table: &Confusion, fit: &Distance) -> Figure {
    let responses = table.responses.len();
    // A stimulus's responses are spread about its own place on the axis.
    let marks = |shares: &Matrix, row: usize| {
        let mark = |column: usize| {
            let offset = 0.8 * ((column as f64 + 0.5) / responses as f64 - 0.5);
            Mark::at(row as f64 + offset, shares[(row, column)])
        };
        (0..responses).map(mark).collect_vec()
    };

    let proportions = table.proportions();
    let mut series = Vec::new();
    for row in 0..table.stimuli.len() {
        let predicted = marks(&fit.predicted, row);
        let observed = marks(&proportions, row);
        series.push(Series::new(
            "Predicted",
            Style::Line,
            MODEL_COLOUR,
            predicted,
        ));
        series.push(Series::new("Observed", Style::Dots, DATA_COLOUR, observed));
    }

    let across = Axis::new("Stimulus, with its responses in order").named(&table.stimuli);
    let up = Axis::new("Proportion").including(&[0.0, 1.0]);
    Figure::chart("Observed and predicted responses", [across, up], series)
}

fn weights_figure(names: &[String], fitted: &[Estimate], optimum: Option<&Optimum>) -> Figure {
    let dots = |name: &str, colour: usize, weights: &[Estimate], offset: f64| {
        let marks = weights
            .iter()
            .enumerate()
            .map(|(dimension, &weight)| Mark::within(dimension as f64 + offset, weight));
        Series::new(name, Style::Dots, colour, marks)
    };

    let mut series = vec![dots("Fitted", DATA_COLOUR, fitted, 0.0)];
    if let Some(optimum) = optimum {
        series.push(dots("Optimal", MODEL_COLOUR, &optimum.ranges, 0.15));
    }

    let across = Axis::new("Dimension").named(names);
    let up = Axis::new("Weight").including(&[0.0]);
    Figure::chart("Weights", [across, up], series)
}

/// What a model observer used in this space.
pub struct Planted {
    pub weights: Vec<f64>,
    pub sensitivity: f64,
}

/// A table, and a space to explain it in.
pub struct Problem<'a> {
    pub data: &'a Tabulated<'a>,
    pub space: &'a Space,
    /// What an axis calls the dimensions.
    pub short_names: Vec<String>,
    pub planted: Option<Planted>,
}

impl<'a> Problem<'a> {
    pub fn new(data: &'a Tabulated, space: &'a Space) -> Self {
        Self {
            data,
            space,
            short_names: space.dimensions.clone(),
            planted: None,
        }
    }

    /// Fills in a finding. Only a headline is drawn, and compared with the optimal weights.
    pub fn fit(&self, weights: &Weights, mut finding: Finding) -> Result<Finding> {
        let Tabulated { table, options, .. } = *self.data;
        let space = self.space;
        let model = Model::new(table, space, weights, options.loss, options.biases)?;
        let fit = model.fit(table);
        let estimates = Estimates::bootstrap(&model, &fit, table, options);

        finding.sentence = estimates.sentence(&space.dimensions);
        estimates.add_to(&mut finding, self);
        finding.listings.push(finding.list_estimates());
        finding.add(json!({
            "dimensions": space.dimensions,
            "weights": fit.weights,
            "sensitivity": fit.sensitivity,
            "r2_full": fit.r2_full,
            "r2_errors": fit.r2_errors,
            "sse": fit.sse,
            "bias": fit.bias,
            "loss": options.loss,
            "predicted": rows_of(&fit.predicted),
        }));
        finding.add(json!(fit.goodness));

        if finding.headline {
            let optimum = self.optimum(&model, estimates.sensitivity);
            if let Some(optimum) = &optimum {
                optimum.add_to(&mut finding, &space.dimensions, &estimates.weights);
            }
            finding.figures = vec![
                responses_figure(table, &fit),
                weights_figure(&self.short_names, &estimates.weights, optimum.as_ref()),
            ];
        }
        finding.warnings = fit.warnings;
        Ok(finding)
    }

    fn optimum(&self, model: &Model, sensitivity: Estimate) -> Option<Optimum> {
        let (_, scored_trials) = self.data.table.correct_and_trials();
        if self.space.dimensions.len() > 1 && scored_trials > 0.0 && sensitivity.value > 0.0 {
            Some(Optimum::find(model, sensitivity))
        } else {
            None
        }
    }
}
