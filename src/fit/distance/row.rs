//! The model's predictions for one stimulus.

/// Buffers that a search fills again for each stimulus, with one entry a response.
///
/// A row's `basis` holds, for each response in turn, what a unit of each scale adds to its squared
/// distance.
pub struct Row {
    pub probabilities: Vec<f64>,
    /// The derivative of each exponent by its squared distance.
    pub slopes: Vec<f64>,
}

impl Row {
    pub fn new(responses: usize) -> Self {
        Self {
            probabilities: vec![0.0; responses],
            slopes: vec![0.0; responses],
        }
    }

    /// Responses past the end of `log_bias` have a bias of 1.
    pub fn predict(&mut self, basis: &[f64], scales: &[f64], log_bias: &[f64]) {
        let exponents = self.probabilities.as_mut_slice();
        let slopes = self.slopes.as_mut_slice();

        for (response, cell) in basis.chunks_exact(scales.len()).enumerate() {
            let square: f64 = cell.iter().zip(scales).map(|(d, scale)| d * scale).sum();
            let distance = square.sqrt();
            exponents[response] = log_bias.get(response).unwrap_or(&0.0) - distance;
            slopes[response] = -0.5 / distance.max(1e-4);
        }
        softmax(exponents);
    }

    /// The derivative of the exponents by one of `scale_count` scales, averaged by probability.
    pub fn mean_slope(&self, basis: &[f64], scale_count: usize, scale: usize) -> f64 {
        let responses = self.probabilities.iter().zip(&self.slopes).enumerate();
        responses
            .map(|(response, (p, slope))| p * slope * basis[response * scale_count + scale])
            .sum()
    }
}

/// Turns exponents into probabilities.
fn softmax(values: &mut [f64]) {
    let highest = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    for value in values.iter_mut() {
        *value = (*value - highest).exp();
    }

    let total: f64 = values.iter().sum();
    for value in values {
        *value /= total;
    }
}
