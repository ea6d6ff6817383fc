//! Compiled numbers. They are in pixels, frames, cycles a pixel, turns, hertz and cd/m2.

use crate::base::diagnostic::Place;
use crate::base::display::Display;
use crate::base::interval::Interval;
use crate::base::units::{Quantity, Unit};
use std::hash::{Hash, Hasher};
use std::ops::{Add, Mul};
use std::sync::Arc;

/// A factor whose value is known only while the session runs.
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub range: Interval,
    pub unit: Unit,
}

impl Variable {
    pub fn quantity(&self, value: f64) -> Quantity {
        Quantity {
            value,
            unit: self.unit,
        }
    }

    /// Whether a value lies in its range, which whole frames can widen.
    pub fn could_give(&self, value: f64, display: &Display) -> bool {
        let mut range = self.range;
        if self.unit.is_duration() {
            range = range.hull(range.rising(|end| display.as_shown(self.quantity(end))));
        }
        range.contains(value)
    }
}

#[derive(Clone, Debug)]
pub struct Expr {
    term: Term,
    /// The unit that it was written in.
    pub unit: Unit,
    pub place: Place,
    /// The trial's factor that it stands for, if it is just that.
    pub factor: Option<Arc<str>>,
}

#[derive(Clone, Debug)]
enum Term {
    Constant(f64),
    /// An index into the trial's variables.
    Variable(usize),
    Sum(Box<Term>, Box<Term>),
    Product(Box<Term>, Box<Term>),
}

impl Term {
    fn evaluate<T>(&self, variables: &[T]) -> T
    where
        T: Copy + From<f64> + Add<Output = T> + Mul<Output = T>,
    {
        match self {
            Self::Constant(value) => (*value).into(),
            Self::Variable(index) => variables[*index],
            Self::Sum(a, b) => a.evaluate(variables) + b.evaluate(variables),
            Self::Product(a, b) => a.evaluate(variables) * b.evaluate(variables),
        }
    }

    fn degree(&self, variable: usize) -> u32 {
        match self {
            Self::Constant(_) => 0,
            Self::Variable(index) => u32::from(*index == variable),
            Self::Sum(a, b) => a.degree(variable).max(b.degree(variable)),
            Self::Product(a, b) => a.degree(variable) + b.degree(variable),
        }
    }
}

impl Expr {
    fn new(term: Term, unit: Unit, place: &Place) -> Self {
        Self {
            term,
            unit,
            place: place.clone(),
            factor: None,
        }
    }

    pub fn constant(value: f64, place: &Place) -> Self {
        Self::new(Term::Constant(value), Unit::None, place)
    }

    pub fn variable(index: usize, place: &Place) -> Self {
        Self::new(Term::Variable(index), Unit::None, place)
    }

    pub fn plus(&self, other: &Self) -> Self {
        let term = match (self.fixed(), other.fixed()) {
            (Some(a), Some(b)) => Term::Constant(a + b),
            (Some(0.0), _) => other.term.clone(),
            (_, Some(0.0)) => self.term.clone(),
            _ => Term::Sum(self.term.clone().into(), other.term.clone().into()),
        };
        Self::new(term, self.unit, &other.place)
    }

    pub fn times(&self, other: &Self) -> Self {
        let term = match (self.fixed(), other.fixed()) {
            (Some(a), Some(b)) => Term::Constant(a * b),
            (Some(0.0), _) | (_, Some(0.0)) => Term::Constant(0.0),
            (Some(1.0), _) => other.term.clone(),
            (_, Some(1.0)) => self.term.clone(),
            _ => Term::Product(self.term.clone().into(), other.term.clone().into()),
        };
        Self::new(term, self.unit, &self.place)
    }

    pub fn scaled(&self, factor: f64) -> Self {
        self.times(&Self::constant(factor, &self.place))
    }

    pub fn value(&self, variables: &[f64]) -> f64 {
        self.term.evaluate(variables)
    }

    /// Holds every value that it takes while each variable stays in its range.
    pub fn range(&self, variables: &[Interval]) -> Interval {
        self.term.evaluate(variables)
    }

    /// Its value, if it depends on no variable.
    pub fn fixed(&self) -> Option<f64> {
        match self.term {
            Term::Constant(value) => Some(value),
            _ => None,
        }
    }

    /// Its degree as a polynomial in one variable: 0 if it does not depend on it, and 1 if it is linear.
    pub fn degree(&self, variable: usize) -> u32 {
        self.term.degree(variable)
    }
}

/// Expressions hash by what they compute, and not by where or how they were written.
impl Hash for Expr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.term.hash(state);
    }
}

impl Hash for Term {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        match self {
            // The last bits depend on the unit that was written, and adding 0 joins the two zeros.
            Self::Constant(value) => {
                ((value + 0.0).to_bits().wrapping_add(1 << 15) >> 16).hash(state)
            }
            Self::Variable(index) => index.hash(state),
            Self::Sum(a, b) | Self::Product(a, b) => (a, b).hash(state),
        }
    }
}

/// Equal for things that compute the same.
pub fn fingerprint(thing: &impl Hash) -> u64 {
    let mut hasher = std::hash::DefaultHasher::new();
    thing.hash(&mut hasher);
    hasher.finish()
}
