//! The mean squared error of the distances, with its gradient.
//!
//! Each step is a pass along lists that have one entry a pair, so that it can be vectorised.

use super::Problem;
use itertools::izip;
use nalgebra::DVectorView;

/// Keeps its buffers, so that an evaluation allocates nothing.
pub struct Objective<'a> {
    problem: &'a Problem<'a>,
    /// How many judgements the mean is over.
    judged: f64,

    /// For each dimension in turn, each pair's squared difference.
    squares: Vec<f64>,
    /// Laid out like `squares`: the sum over observers of weight times ratio.
    pulls: Vec<f64>,

    /// One observer's error on each pair.
    errors: Vec<f64>,
    /// Each of those errors over its distance.
    ratios: Vec<f64>,
}

impl<'a> Objective<'a> {
    pub fn new(problem: &'a Problem<'a>) -> Self {
        let pairs = problem.pairs.len();
        Self {
            problem,
            judged: problem.present.sum().max(1.0),
            squares: vec![0.0; pairs * problem.dimensions],
            pulls: vec![0.0; pairs * problem.dimensions],
            errors: vec![0.0; pairs],
            ratios: vec![0.0; pairs],
        }
    }

    pub fn evaluate(&mut self, parameters: &[f64], gradient: &mut [f64]) -> f64 {
        let problem = self.problem;
        let (space, roots) = parameters.split_at(problem.space_length());
        let (by_space, by_roots) = gradient.split_at_mut(problem.space_length());

        self.set_squares(space);
        self.pulls.fill(0.0);

        let observers = izip!(
            roots.chunks(problem.dimensions),
            by_roots.chunks_mut(problem.dimensions),
            problem.targets.as_slice().chunks(problem.pairs.len()),
            problem.present.as_slice().chunks(problem.pairs.len())
        );
        let mut loss = 0.0;
        for (roots, by_roots, targets, present) in observers {
            self.set_errors(roots, targets, present);
            loss += dot(&self.errors, &self.errors);
            self.add_observer_gradient(roots, by_roots);
        }

        self.add_space_gradient(space, by_space);
        loss / self.judged
    }

    fn set_squares(&mut self, space: &[f64]) {
        let pairs = &self.problem.pairs;
        let axes = space.chunks(self.problem.data.stimuli.len());

        for (axis, squares) in axes.zip(self.squares.chunks_mut(pairs.len())) {
            for (square, &(i, j)) in squares.iter_mut().zip(pairs) {
                *square = (axis[i] - axis[j]).powi(2);
            }
        }
    }

    /// Sets `errors` and `ratios` for one observer.
    fn set_errors(&mut self, roots: &[f64], targets: &[f64], present: &[f64]) {
        // The squared distances are summed in `ratios`. They start above 0, to be safe divisors.
        self.ratios.fill(1e-24);
        for (&root, squares) in roots.iter().zip(self.squares.chunks(targets.len())) {
            add_scaled(&mut self.ratios, root * root, squares);
        }

        let pairs = izip!(&mut self.ratios, &mut self.errors, targets, present);
        for (ratio, error, target, present) in pairs {
            let distance = ratio.sqrt();
            *error = (distance - target) * present;
            *ratio = *error / distance;
        }
    }

    /// Sets the gradient by one observer's roots, and adds that observer's part of `pulls`.
    fn add_observer_gradient(&mut self, roots: &[f64], by_roots: &mut [f64]) {
        let pairs = self.ratios.len();
        let dimensions = izip!(
            roots,
            by_roots,
            self.squares.chunks(pairs),
            self.pulls.chunks_mut(pairs)
        );

        for (&root, slope, squares, pulls) in dimensions {
            *slope = 2.0 * root * dot(&self.ratios, squares) / self.judged;
            add_scaled(pulls, root * root, &self.ratios);
        }
    }

    fn add_space_gradient(&self, space: &[f64], by_space: &mut [f64]) {
        let size = self.problem.data.stimuli.len();
        let pairs = &self.problem.pairs;
        let dimensions = izip!(
            space.chunks(size),
            by_space.chunks_mut(size),
            self.pulls.chunks(pairs.len())
        );

        for (axis, slopes, pulls) in dimensions {
            for (&(i, j), pull) in pairs.iter().zip(pulls) {
                let force = 2.0 * pull * (axis[i] - axis[j]) / self.judged;
                slopes[i] += force;
                slopes[j] -= force;
            }
        }
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    DVectorView::from_slice(a, a.len()).dot(&DVectorView::from_slice(b, b.len()))
}

fn add_scaled(sums: &mut [f64], factor: f64, values: &[f64]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += factor * value;
    }
}
