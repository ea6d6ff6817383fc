//! Judgements of how alike pairs of stimuli are.

use super::statistics::{extremes, mean};
use super::{Matrix, indices};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

/// Several observers' judgements of the same pairs.
#[derive(Clone, Debug)]
pub struct Proximities {
    /// The stimuli's names.
    pub stimuli: Vec<String>,
    /// The observers' names.
    pub observers: Vec<String>,
    /// A symmetric matrix for each observer, 0 on the diagonal and NaN for a missing pair.
    pub dissimilarities: Vec<Matrix>,
    /// Whether the scale has no true zero, as with ratings, so that each observer gets an additive
    /// constant.
    pub interval_scale: bool,
}

impl Proximities {
    /// From judgements of (observer, stimulus, stimulus). Repeats of a pair are averaged, a
    /// stimulus paired with itself is left out, and so is an observer who never varied. `None` if
    /// too little remains to scale.
    pub fn from_judgements(
        judgements: &[([&str; 3], f64)],
        similarities: bool,
        interval_scale: bool,
    ) -> Option<Self> {
        let mut judgements = judgements
            .iter()
            .map(|&([observer, a, b], value)| Judgement {
                observer,
                a,
                b,
                value,
            })
            .filter(|judgement| judgement.a != judgement.b)
            .collect_vec();
        make_dissimilarities(&mut judgements, similarities, interval_scale);

        let stimuli: IndexSet<&str> = judgements.iter().flat_map(|j| [j.a, j.b]).collect();
        let mut data = Self {
            stimuli: stimuli.iter().map(|&name| name.to_owned()).collect(),
            observers: Vec::new(),
            dissimilarities: Vec::new(),
            interval_scale,
        };
        for (observer, tally) in tallies(&judgements, &stimuli)? {
            if let Some(means) = tally.means() {
                data.observers.push(observer.to_owned());
                data.dissimilarities.push(means);
            }
        }

        data.drop_unjudged_stimuli();
        let enough = data.stimuli.len() > 2 && !data.observers.is_empty();
        enough.then_some(data)
    }

    /// Those that only an observer who was left out had judged.
    fn drop_unjudged_stimuli(&mut self) {
        for stimulus in (0..self.stimuli.len()).rev() {
            let is_judged = |matrix: &Matrix| {
                matrix
                    .row(stimulus)
                    .iter()
                    .filter(|value| !value.is_nan())
                    .count()
                    > 1
            };
            if !self.dissimilarities.iter().any(is_judged) {
                self.stimuli.remove(stimulus);
                for matrix in &mut self.dissimilarities {
                    *matrix = matrix.clone().remove_row(stimulus).remove_column(stimulus);
                }
            }
        }
    }

    /// Each unordered pair of stimuli, once.
    pub fn pairs(&self) -> Vec<(usize, usize)> {
        indices::pairs(self.stimuli.len()).collect()
    }

    /// How many pairs have a value, summed over the observers.
    pub(super) fn judged_pairs(&self) -> usize {
        let judged = |matrix: &Matrix| {
            let filled = matrix.iter().filter(|value| !value.is_nan()).count();
            (filled - self.stimuli.len()) / 2
        };
        self.dissimilarities.iter().map(judged).sum()
    }

    /// The root mean square of an observer's judgements.
    pub(super) fn magnitude(&self, observer: usize) -> f64 {
        let squares = indices::pairs(self.stimuli.len())
            .map(|pair| self.dissimilarities[observer][pair].powi(2))
            .filter(|square| !square.is_nan())
            .collect_vec();

        let magnitude = mean(&squares).sqrt();
        if magnitude > 0.0 { magnitude } else { 1.0 }
    }
}

struct Judgement<'a> {
    observer: &'a str,
    a: &'a str,
    b: &'a str,
    value: f64,
}

/// Any origin would do for an interval scale, but the search is surest from one a little beyond the
/// data.
fn make_dissimilarities(judgements: &mut [Judgement], similarities: bool, interval_scale: bool) {
    let [low, high] = extremes(judgements.iter().map(|judgement| judgement.value));
    let margin = (high - low) / 4.0;

    for Judgement { value, .. } in judgements {
        if similarities {
            *value = high + margin - *value;
        } else if interval_scale {
            *value = *value - low + margin;
        }
    }
}

/// Each observer's tally, in order of first appearance. `None` if `stimuli` lacks one that was
/// judged.
fn tallies<'a>(
    judgements: &[Judgement<'a>],
    stimuli: &IndexSet<&str>,
) -> Option<IndexMap<&'a str, Tally>> {
    let mut tallies = IndexMap::new();
    for judgement in judgements {
        let a = stimuli.get_index_of(judgement.a)?;
        let b = stimuli.get_index_of(judgement.b)?;
        let tally = tallies
            .entry(judgement.observer)
            .or_insert_with(|| Tally::new(stimuli.len()));
        tally.add(a, b, judgement.value);
    }
    Some(tallies)
}

/// One observer's judgements of each pair.
struct Tally {
    sums: Matrix,
    counts: Matrix,
}

impl Tally {
    fn new(size: usize) -> Self {
        Self {
            sums: Matrix::zeros(size, size),
            counts: Matrix::zeros(size, size),
        }
    }

    fn add(&mut self, a: usize, b: usize, value: f64) {
        for cell in [(a, b), (b, a)] {
            self.sums[cell] += value;
            self.counts[cell] += 1.0;
        }
    }

    /// NaN for a pair that was not judged; `None` if the means are all the same.
    fn means(&self) -> Option<Matrix> {
        let mut means = self.sums.component_div(&self.counts);
        let [least, most] = extremes(means.iter().copied());
        means.fill_diagonal(0.0);
        (least < most).then_some(means)
    }
}
