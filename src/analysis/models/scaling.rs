//! Individual-differences scaling of proximities.

use crate::analysis::figure::{Axis, DATA_COLOUR, Figure, Mark, Series, Style};
use crate::analysis::finding::{Finding, Listing, Scope, rows_of};
use crate::analysis::model::{Input, Model, Rated, Scaled, Scalings};
use crate::analysis::options::Options;
use crate::analysis::wording::{percent, short, shown};
use crate::base::diagnostic::{Error, Result};
use crate::base::statistics::{line, mean};
use crate::base::units::counted;
use crate::fit::bootstrap::{Estimate, Generator};
use crate::fit::{Proximities, Scaling, Space, indscal, stress};
use itertools::Itertools;
use rand::seq::IndexedRandom;
use serde_json::json;

pub const BY_INDSCAL: Model = Model {
    name: "indscal",
    by_default: true,
    needs: "ratings of pairs",
    method: |_| "Ratings were scaled by INDSCAL, and their residuals were resampled.".into(),
    input: Input::Ratings(|rated| analyse(rated, &INDSCAL)),
};

pub const BY_STRESS: Model = Model {
    name: "stress",
    by_default: false,
    needs: "ratings of pairs",
    method: |_| {
        "Ratings were scaled by minimising stress, and their residuals were resampled.".into()
    },
    input: Input::Ratings(|rated| analyse(rated, &STRESS)),
};

/// A dimension that correlates more than this with a physical measure is named after it.
const NAMING_CORRELATION: f64 = 0.8;

/// A way of scaling, and its words.
struct Method {
    model: &'static str,
    title: &'static str,
    fit: fn(&Proximities, usize) -> Scaling,
    refit: fn(&Proximities, &Scaling) -> Scaling,
    quality: fn(&Scaling) -> f64,
    quality_key: &'static str,
    quality_heading: &'static str,
    quality_phrase: fn(f64) -> String,
}

const INDSCAL: Method = Method {
    model: "indscal",
    title: "INDSCAL",
    fit: indscal::fit,
    refit: indscal::refit,
    quality: Scaling::vaf,
    quality_key: "vaf",
    quality_heading: "Variance accounted for",
    quality_phrase: |vaf| format!("accounts for {} of the variance", percent(vaf)),
};

const STRESS: Method = Method {
    model: "stress",
    title: "Scaling by stress",
    fit: stress::fit,
    refit: stress::refit,
    quality: Scaling::stress,
    quality_key: "stress",
    quality_heading: "Stress",
    quality_phrase: |stress| format!("has a stress of {}", short(stress)),
};

impl Method {
    /// A finding that has only the fit's numbers.
    fn finding(&self, data: &Proximities, fit: &Scaling, scope: &Scope) -> Finding {
        let dimensions = fit.coordinates.ncols();
        let title = format!("{} in {}", self.title, counted(dimensions, "dimension"));
        let mut finding = Finding::new(self.model, scope, title, fit.warnings.clone());
        finding.add(json!({
            "dimensions": dimensions,
            self.quality_key: (self.quality)(fit),
            "stimuli": data.stimuli,
            "observers": data.observers,
            "coordinates": rows_of(&fit.coordinates),
            "weights": rows_of(&fit.weights),
            "additive_constants": fit.constants,
        }));
        finding
    }

    fn list_qualities(&self, fits: &[Scaling]) -> Listing {
        let rows = fits.iter().map(|fit| {
            let dimensions = fit.coordinates.ncols().to_string();
            vec![dimensions, format!("{:.4}", (self.quality)(fit))]
        });
        let heading = ["Dimensions", self.quality_heading];
        Listing::new("Fit by number of dimensions", heading, rows)
    }
}

/// The model's dissimilarities plus resampled residuals, enlarged for the parameters that were
/// fitted to them.
fn resampled(data: &Proximities, fit: &Scaling, draws: &mut Generator) -> Proximities {
    let (stimuli, dimensions) = fit.coordinates.shape();
    let own_parameters = (dimensions + usize::from(data.interval_scale)) as f64;
    let shared_parameters = (dimensions * (stimuli - 2)) as f64;
    let parameters = own_parameters + shared_parameters / data.observers.len() as f64;

    let pairs = data.pairs();
    let mut drawn = data.clone();
    for (matrix, predicted) in drawn.dissimilarities.iter_mut().zip(&fit.predicted) {
        let mut judged = pairs.clone();
        judged.retain(|&pair| !matrix[pair].is_nan());
        let residuals = judged
            .iter()
            .map(|&pair| matrix[pair] - predicted[pair])
            .collect_vec();

        let count = judged.len() as f64;
        let centre = mean(&residuals);
        let stretch = (count / (count - parameters).max(1.0)).sqrt();
        for (i, j) in judged {
            let residual = residuals.choose(draws).map_or(0.0, |each| each - centre);
            matrix[(i, j)] = predicted[(i, j)] + stretch * residual;
            matrix[(j, i)] = matrix[(i, j)];
        }
    }
    drawn
}

/// One dimension's values with their intervals.
struct DimensionEstimates {
    /// By stimulus.
    coordinates: Vec<Estimate>,
    /// By observer.
    weights: Vec<Estimate>,
}

fn bootstrap(
    method: &Method,
    data: &Proximities,
    fit: &Scaling,
    options: &Options,
) -> Vec<DimensionEstimates> {
    let values = |fit: &Scaling| [fit.coordinates.as_slice(), fit.weights.as_slice()].concat();
    let estimates = options.bootstrap().estimates(&values(fit), |draws| {
        values(&(method.refit)(&resampled(data, fit, draws), fit))
    });

    // A matrix is stored column by column, and its columns are the dimensions.
    let (coordinates, weights) = estimates.split_at(fit.coordinates.len());
    coordinates
        .chunks(data.stimuli.len())
        .zip(weights.chunks(data.observers.len()))
        .map(|(coordinates, weights)| DimensionEstimates {
            coordinates: coordinates.to_vec(),
            weights: weights.to_vec(),
        })
        .collect()
}

fn named_estimates(
    data: &Proximities,
    estimates: &[DimensionEstimates],
) -> Vec<(String, Estimate)> {
    let mut coordinates = Vec::new();
    let mut weights = Vec::new();
    for (number, dimension) in (1..).zip(estimates) {
        let name = |what: &str, row: &str| format!("{what} of {row} on dimension {number}");
        for (stimulus, &estimate) in data.stimuli.iter().zip(&dimension.coordinates) {
            coordinates.push((name("coordinate", stimulus), estimate));
        }
        for (observer, &estimate) in data.observers.iter().zip(&dimension.weights) {
            weights.push((name("weight", observer), estimate));
        }
    }
    [coordinates, weights].concat()
}

fn weights_figure(observers: &[String], estimates: &[DimensionEstimates]) -> Figure {
    let mut series = Vec::new();
    for (observer, name) in observers.iter().enumerate() {
        let marks = estimates
            .iter()
            .enumerate()
            .map(|(axis, dimension)| Mark::within(axis as f64, dimension.weights[observer]));
        series.push(Series::new(name, Style::Joined, observer, marks));
    }

    let numbers = (1..=estimates.len())
        .map(|number| number.to_string())
        .collect_vec();
    let across = Axis::new("Dimension").named(&numbers);
    let up = Axis::new("Weight").including(&[0.0]);
    Figure::chart("Observers' weights", [across, up], series)
}

/// The fit that is illustrated and used further.
struct Chosen<'a> {
    method: &'a Method,
    data: &'a Proximities,
    fit: &'a Scaling,
    measures: &'a [(&'a str, Vec<f64>)],
}

impl Chosen<'_> {
    fn dimensions(&self) -> usize {
        self.fit.coordinates.ncols()
    }

    fn correlation(&self, measure: &[f64], axis: usize) -> f64 {
        line(measure, self.fit.coordinates.column(axis).as_slice()).r
    }

    /// The physical measure that a dimension follows closely.
    fn followed_measure(&self, axis: usize) -> Option<&str> {
        let (name, strength) = self
            .measures
            .iter()
            .map(|(name, values)| (*name, self.correlation(values, axis).abs()))
            .max_by(|(_, a), (_, b)| a.total_cmp(b))?;
        (strength > NAMING_CORRELATION).then_some(name)
    }

    fn dimension_names(&self) -> Vec<String> {
        let name = |axis: usize| match self.followed_measure(axis) {
            Some(measure) => format!("Dimension {} ({measure})", axis + 1),
            None => format!("Dimension {}", axis + 1),
        };
        (0..self.dimensions()).map(name).collect()
    }

    fn sentence(&self) -> String {
        let quality = (self.method.quality)(self.fit);
        let mut sentence = format!(
            "A space of {} {} in {} of judgements.",
            counted(self.dimensions(), "dimension"),
            (self.method.quality_phrase)(quality),
            counted(self.data.observers.len(), "set")
        );

        let followed = (0..self.dimensions())
            .filter_map(|axis| self.followed_measure(axis))
            .join(", ");
        if !followed.is_empty() {
            sentence += &format!(" Its dimensions follow {followed}.");
        }
        sentence
    }

    fn list_correlations(&self, names: &[String]) -> Listing {
        let caption = "Correlations with physical measures";
        let rows = self
            .measures
            .iter()
            .map(|(name, _)| name.to_string())
            .collect_vec();
        Listing::matrix(caption, &rows, names, |row, axis| {
            let (_, measure) = &self.measures[row];
            format!("{:.2}", self.correlation(measure, axis))
        })
    }

    /// The first dimension against each of the others. A lone one is drawn along a line.
    fn maps(&self, names: &[String]) -> Vec<Figure> {
        let stimuli = &self.data.stimuli;
        let mut maps = Vec::new();
        for axis in 1..self.dimensions().max(2) {
            let up = names.get(axis).cloned().unwrap_or_default();
            let points = Series::points("", DATA_COLOUR, stimuli, &self.fit.coordinates, [0, axis]);
            maps.push(Figure::map(
                "The space",
                [names[0].clone(), up],
                vec![points],
            ));
        }
        maps
    }

    fn illustrate(&self, finding: &mut Finding, options: &Options) {
        let data = self.data;
        let names = self.dimension_names();
        let estimates = bootstrap(self.method, data, self.fit, options);
        finding.sentence = self.sentence();
        finding.estimates = named_estimates(data, &estimates);

        let coordinate = |row: usize, axis: usize| shown(&estimates[axis].coordinates[row]);
        let weight = |row: usize, axis: usize| shown(&estimates[axis].weights[row]);
        finding.listings.extend([
            Listing::matrix("Coordinates", &data.stimuli, &names, coordinate),
            Listing::matrix("Weights", &data.observers, &names, weight),
        ]);
        if !self.measures.is_empty() {
            finding.listings.push(self.list_correlations(&names));
        }

        let mut figures = self.maps(&names);
        figures.push(weights_figure(&data.observers, &estimates));
        finding.figures = figures;
    }

    fn scaled(&self, options: &Options) -> Scaled {
        let mut space = Space {
            stimuli: self.data.stimuli.clone(),
            dimensions: self.dimension_names(),
            coordinates: self.fit.coordinates.clone(),
        };
        if let Some((name, values)) = self
            .measures
            .iter()
            .find(|(name, _)| *name == options.append)
        {
            space.append(name, values);
        }

        let observers = self.data.observers.iter().cloned();
        let weights = observers.zip(rows_of(&self.fit.weights)).collect();
        Scaled { space, weights }
    }

    /// One for each of `fits`, among which this one is the headline.
    fn findings(&self, fits: &[Scaling], scope: &Scope, options: &Options) -> Vec<Finding> {
        let mut findings = Vec::new();
        for fit in fits {
            let mut finding = self.method.finding(self.data, fit, scope);
            if fit.coordinates.ncols() == self.dimensions() {
                finding.headline = true;
                finding.listings.push(self.method.list_qualities(fits));
                self.illustrate(&mut finding, options);
            } else {
                finding.only_numbers = true;
            }
            findings.push(finding);
        }
        findings
    }
}

fn choose_dimensions(stimuli: usize, scope: &Scope, options: &Options) -> Result<usize> {
    let default = ((stimuli - 1) / 2).clamp(1, 3);
    let dimensions = options.dimensions.map_or(default, usize::from);
    if dimensions >= stimuli {
        let experiment = &scope.experiment;
        return Err(Error::input(
            format!("{experiment}: {stimuli} stimuli cannot fill {dimensions} dimensions"),
            "ask for fewer",
        ));
    }
    Ok(dimensions)
}

/// A fit for each number of dimensions, and the space that is used further.
fn analyse(rated: &Rated, method: &Method) -> Result<Scalings> {
    let Rated {
        data,
        measures,
        scope,
        options,
    } = *rated;
    let stimuli = data.stimuli.len();
    let dimensions = choose_dimensions(stimuli, scope, options)?;
    let tried = match options.dimensions {
        Some(_) => dimensions..=dimensions,
        None => 1..=(stimuli - 2).clamp(dimensions, 4),
    };
    let fits = tried
        .clone()
        .map(|each| (method.fit)(data, each))
        .collect_vec();

    let chosen = Chosen {
        method,
        data,
        fit: &fits[dimensions - tried.start()],
        measures,
    };
    Ok(Scalings {
        findings: chosen.findings(&fits, scope, options),
        spaces: vec![chosen.scaled(options)],
    })
}

/// Only INDSCAL's space, for a model that needs one.
pub fn space_alone(rated: &Rated) -> Result<Scalings> {
    let Rated {
        data,
        measures,
        scope,
        options,
    } = *rated;
    let fit = indscal::fit(data, choose_dimensions(data.stimuli.len(), scope, options)?);
    let chosen = Chosen {
        method: &INDSCAL,
        data,
        fit: &fit,
        measures,
    };
    Ok(Scalings {
        findings: Vec::new(),
        spaces: vec![chosen.scaled(options)],
    })
}
