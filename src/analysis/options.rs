//! What a user can ask of the analyses.

use crate::fit::bootstrap::Bootstrap;
use crate::fit::distance::Loss;
use crate::fit::psychometric::Sigmoid;

#[derive(Clone, Debug)]
pub struct Options {
    /// The only model to fit. With none, all that apply are fitted.
    pub model: Option<String>,
    pub samples: u32,
    pub seed: u64,
    pub pilots: bool,
    pub by_session: bool,
    pub pool_blocks: bool,
    pub dimensions: Option<u8>,
    /// The physical measure that is appended to a scaled space.
    pub append: String,
    pub loss: Loss,
    pub biases: bool,
    /// The letters of the distance model's variants, and the weights that some of them keep.
    pub variants: Vec<char>,
    pub weights: Vec<f64>,
    pub sigmoid: Option<Sigmoid>,
    pub log_axis: bool,
    pub guess: Option<Rate>,
    pub lapse: Option<Rate>,
}

#[derive(Clone, Copy, Debug)]
pub enum Rate {
    Fixed(f64),
    Free,
}

impl Rate {
    pub fn fixed(self) -> Option<f64> {
        match self {
            Self::Fixed(rate) => Some(rate),
            Self::Free => None,
        }
    }
}

impl Options {
    pub fn fits_all(&self) -> bool {
        self.model.is_none()
    }

    pub fn bootstrap(&self) -> Bootstrap {
        Bootstrap {
            samples: self.samples as usize,
            seed: self.seed,
        }
    }
}
