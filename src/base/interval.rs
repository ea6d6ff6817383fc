//! Interval arithmetic: each operation holds every result that its operands could give.

use std::f64::consts::TAU;
use std::ops::{Add, Mul, Neg, Sub};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

impl From<f64> for Interval {
    fn from(value: f64) -> Self {
        Self::new(value, value)
    }
}

impl From<[f64; 2]> for Interval {
    fn from([low, high]: [f64; 2]) -> Self {
        Self::new(low, high)
    }
}

impl From<Interval> for [f64; 2] {
    fn from(interval: Interval) -> Self {
        [interval.low, interval.high]
    }
}

impl Interval {
    pub const ZERO: Self = Self::new(0.0, 0.0);
    pub const ONE: Self = Self::new(1.0, 1.0);
    pub const SHARE: Self = Self::new(0.0, 1.0);
    pub const SIGNED: Self = Self::new(-1.0, 1.0);

    pub const fn new(low: f64, high: f64) -> Self {
        Self { low, high }
    }

    /// From one value to another, in either order.
    pub fn between(a: f64, b: f64) -> Self {
        Self::new(a.min(b), a.max(b))
    }

    pub fn width(self) -> f64 {
        self.high - self.low
    }

    pub fn middle(self) -> f64 {
        self.low + self.width() / 2.0
    }

    pub fn contains(self, value: f64) -> bool {
        self.low <= value && value <= self.high
    }

    pub fn covers(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    pub fn meets(self, other: Self) -> bool {
        self.low < other.high && other.low < self.high
    }

    /// The value in it that is nearest to this one.
    pub fn hold(self, value: f64) -> f64 {
        value.max(self.low).min(self.high)
    }

    pub fn held_within(self, limits: Self) -> Self {
        self.rising(|value| limits.hold(value))
    }

    /// The least interval that holds both.
    pub fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn widened(self, margin: f64) -> Self {
        Self::new(self.low - margin, self.high + margin)
    }

    /// Its image under a function that never falls.
    pub fn rising(self, function: impl Fn(f64) -> f64) -> Self {
        Self::new(function(self.low), function(self.high))
    }

    /// Its image under a function that never rises.
    pub fn falling(self, function: impl Fn(f64) -> f64) -> Self {
        Self::new(function(self.high), function(self.low))
    }

    pub fn min(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.min(other.high))
    }

    pub fn max(self, other: Self) -> Self {
        Self::new(self.low.max(other.low), self.high.max(other.high))
    }

    pub fn abs(self) -> Self {
        Self::new(self.hold(0.0).abs(), self.low.abs().max(self.high.abs()))
    }

    pub fn square(self) -> Self {
        self.abs().rising(|value| value * value)
    }

    pub fn hypot(self, other: Self) -> Self {
        (self.square() + other.square()).rising(f64::sqrt)
    }

    /// Of a positive interval.
    pub fn recip(self) -> Self {
        self.falling(|value| value.max(1e-100).recip())
    }

    /// How far it lies from the nearest whole number, from 0 to a half.
    pub fn distance_from_whole(self) -> Self {
        let distance = |value: f64| (value - value.round()).abs();
        let mut range = Self::between(distance(self.low), distance(self.high));
        if self.low.ceil() <= self.high {
            range.low = 0.0;
        }
        if (self.low - 0.5).ceil() <= self.high - 0.5 {
            range.high = 0.5;
        }
        range
    }

    /// The cosine of so many whole turns.
    pub fn cos_turns(self) -> Self {
        self.distance_from_whole()
            .falling(|turns| (TAU * turns).cos())
    }

    pub fn sin_turns(self) -> Self {
        (self - 0.25).cos_turns()
    }
}

impl<T: Into<Interval>> Add<T> for Interval {
    type Output = Self;

    fn add(self, other: T) -> Self {
        let other = other.into();
        Self::new(self.low + other.low, self.high + other.high)
    }
}

impl<T: Into<Interval>> Sub<T> for Interval {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        self + -other.into()
    }
}

impl<T: Into<Interval>> Mul<T> for Interval {
    type Output = Self;

    fn mul(self, other: T) -> Self {
        let other = other.into();
        let from_low = Self::between(self.low * other.low, self.low * other.high);
        from_low.hull(Self::between(self.high * other.low, self.high * other.high))
    }
}

impl Neg for Interval {
    type Output = Self;

    fn neg(self) -> Self {
        Self::new(-self.high, -self.low)
    }
}
