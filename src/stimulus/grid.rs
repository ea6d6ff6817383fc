//! Grids of elements. A grid is only a recipe, cheap to make and compare, until its values are asked for.

use glam::UVec2;
use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;

/// What fills a grid.
pub trait Content: Alike + Debug + Send + Sync {
    /// The elements, row by row from the top. Those before `first_shown` will be dropped, and are not counted.
    fn elements(&self, size: UVec2, first_shown: usize) -> Elements;
}

/// Equality between contents of any type.
pub trait Alike: Any {
    fn is_like(&self, other: &dyn Any) -> bool;
}

impl<T: Any + PartialEq> Alike for T {
    fn is_like(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }
}

pub struct Elements {
    pub values: Vec<f32>,
    /// How many lay in the tails of noise, and were held in.
    pub clipped: u64,
}

impl From<Vec<f32>> for Elements {
    fn from(values: Vec<f32>) -> Self {
        Self { values, clipped: 0 }
    }
}

impl Elements {
    /// Holds values within two limits, and counts those from `first_shown` on that were not.
    pub fn clip(mut values: Vec<f32>, low: f32, high: f32, first_shown: usize) -> Self {
        let shown = &mut values[first_shown..];
        let clipped = shown
            .iter()
            .filter(|&&value| value < low || value > high)
            .count() as u64;
        for value in shown {
            *value = value.clamp(low, high);
        }
        Self { values, clipped }
    }
}

#[derive(Clone, Debug)]
pub struct Grid {
    /// Columns and rows.
    pub size: UVec2,
    /// Rows above the first one shown, when only the bottom of the content is revealed.
    pub hidden_rows: u32,
    content: Arc<dyn Content>,
}

impl Grid {
    /// The most elements along a side.
    pub const LARGEST: u32 = 8192;

    pub fn new(size: impl Into<UVec2>, content: impl Content) -> Self {
        Self {
            size: size.into().clamp(UVec2::ONE, UVec2::splat(Self::LARGEST)),
            hidden_rows: 0,
            content: Arc::new(content),
        }
    }

    /// The elements that are shown.
    pub fn elements(&self) -> Elements {
        let hidden = (self.hidden_rows * self.size.x) as usize;
        let mut elements = self
            .content
            .elements(self.size + UVec2::Y * self.hidden_rows, hidden);
        elements.values.drain(..hidden);
        elements
    }
}

impl PartialEq for Grid {
    fn eq(&self, other: &Self) -> bool {
        let same_shape = self.size == other.size && self.hidden_rows == other.hidden_rows;
        same_shape && (*self.content).is_like(&*other.content)
    }
}

/// Alternate rows of two luminances.
#[derive(Debug, PartialEq)]
pub struct Stripes(pub [f32; 2]);

impl Content for Stripes {
    fn elements(&self, size: UVec2, _: usize) -> Elements {
        let values: Vec<f32> = (0..size.element_product())
            .map(|at| self.0[(at / size.x % 2) as usize])
            .collect();
        values.into()
    }
}
