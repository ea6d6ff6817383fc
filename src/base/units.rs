//! Physical quantities as people write them: `560 ms`, `0.25 deg`, `2.5 c/deg`.

use crate::base::diagnostic::Fault;
use serde::{Deserialize, Serialize};
use std::fmt;

/// Each unit's usual spelling comes first.
const SPELLINGS: [(Unit, &[&str]); 15] = [
    (Unit::None, &[""]),
    (Unit::Milliseconds, &["ms", "msec"]),
    (Unit::Seconds, &["s", "sec"]),
    (Unit::Frames, &["frames", "frame"]),
    (Unit::Degrees, &["deg", "°"]),
    (Unit::Arcminutes, &["arcmin"]),
    (Unit::Pixels, &["px"]),
    (Unit::CyclesPerDegree, &["c/deg", "cpd"]),
    (Unit::Hertz, &["Hz"]),
    (Unit::Candelas, &["cd/m2", "cd/m²", "cd/m^2"]),
    (Unit::PerSecond, &["/s"]),
    (Unit::Millimetres, &["mm"]),
    (Unit::Centimetres, &["cm"]),
    (Unit::Metres, &["m"]),
    (Unit::Inches, &["in"]),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unit {
    None,
    Milliseconds,
    Seconds,
    Frames,
    Degrees,
    Arcminutes,
    Pixels,
    CyclesPerDegree,
    Hertz,
    Candelas,
    PerSecond,
    Millimetres,
    Centimetres,
    Metres,
    Inches,
}

impl Unit {
    pub fn named(symbol: &str) -> Option<Self> {
        let is_it = |known: &&str| known.eq_ignore_ascii_case(symbol);
        let (unit, _) = SPELLINGS
            .iter()
            .find(|(_, known)| known.iter().any(is_it))?;
        Some(*unit)
    }

    pub fn is_size(self) -> bool {
        matches!(self, Self::Degrees | Self::Arcminutes | Self::Pixels)
    }

    pub fn is_duration(self) -> bool {
        matches!(self, Self::Milliseconds | Self::Seconds | Self::Frames)
    }

    pub fn symbol(self) -> &'static str {
        SPELLINGS
            .iter()
            .find(|(unit, _)| *unit == self)
            .map_or("", |(_, spellings)| spellings[0])
    }
}

/// What a field measures, and so which units it takes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Dimension {
    Number,
    Duration,
    Size,
    Angle,
    SpatialFrequency,
    TemporalFrequency,
    Luminance,
    Rate,
    Length,
}

impl Dimension {
    fn name_example_and_units(self) -> (&'static str, &'static str, &'static [Unit]) {
        match self {
            Self::Number => ("a plain number", "0.5", &[Unit::None]),
            Self::Duration => (
                "a duration",
                "\"560 ms\"",
                &[Unit::Milliseconds, Unit::Seconds, Unit::Frames],
            ),
            Self::Size => (
                "a size",
                "\"0.25 deg\"",
                &[Unit::Degrees, Unit::Arcminutes, Unit::Pixels],
            ),
            Self::Angle => ("an angle", "\"45 deg\"", &[Unit::Degrees]),
            Self::SpatialFrequency => (
                "a spatial frequency",
                "\"2.5 c/deg\"",
                &[Unit::CyclesPerDegree],
            ),
            Self::TemporalFrequency => ("a frequency", "\"4 Hz\"", &[Unit::Hertz]),
            Self::Luminance => ("a luminance", "\"50 cd/m2\"", &[Unit::Candelas]),
            Self::Rate => ("a rate", "\"0.002 /s\"", &[Unit::PerSecond]),
            Self::Length => (
                "a length",
                "53cm",
                &[
                    Unit::Centimetres,
                    Unit::Millimetres,
                    Unit::Metres,
                    Unit::Inches,
                ],
            ),
        }
    }

    pub(crate) fn refuse(self, cause: impl fmt::Display) -> Fault {
        let (name, example, units) = self.name_example_and_units();
        let symbols: Vec<_> = units.iter().map(|unit| unit.symbol()).collect();
        let units = if self == Self::Number {
            String::new()
        } else {
            format!(" in {}", symbols.join(" or "))
        };
        Fault::new(cause, format!("write {name}{units}, such as {example}"))
    }

    pub(crate) fn admit(self, quantity: Quantity) -> Result<Quantity, Fault> {
        let (name, _, units) = self.name_example_and_units();
        match quantity.unit {
            unit if units.contains(&unit) => Ok(quantity),
            Unit::None => Err(self.refuse(format!("`{quantity}` has no unit"))),
            _ => Err(self.refuse(format!("`{quantity}` is not {name}"))),
        }
    }

    pub(crate) fn parse(self, text: &str) -> Result<Quantity, Fault> {
        let why = if text.contains(',') {
            "has a comma where a decimal point belongs"
        } else {
            "is not a number with a known unit"
        };
        self.admit(Quantity::parse(text).ok_or_else(|| self.refuse(format!("`{text}` {why}")))?)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quantity {
    pub value: f64,
    pub unit: Unit,
}

impl Quantity {
    /// Far above any real value, and far below what would overflow a count of frames or pixels.
    pub const LARGEST: f64 = 1e7;

    pub fn number(value: f64) -> Self {
        Self {
            value,
            unit: Unit::None,
        }
    }

    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let digits = text
            .find(|c: char| !c.is_ascii_digit() && !"+-.eE".contains(c))
            .unwrap_or(text.len());
        let value: f64 = text[..digits].parse().ok()?;
        let unit = Unit::named(text[digits..].trim())?;
        value.is_finite().then_some(Self { value, unit })
    }

    pub fn centimetres(self) -> f64 {
        self.value
            * match self.unit {
                Unit::Millimetres => 0.1,
                Unit::Metres => 100.0,
                Unit::Inches => 2.54,
                _ => 1.0,
            }
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.unit {
            Unit::None => write!(f, "{}", self.value),
            unit => write!(f, "{} {}", self.value, unit.symbol()),
        }
    }
}

/// A number for people: four significant figures at most, without trailing zeros.
pub fn rounded(value: f64) -> String {
    if !value.is_finite() {
        return "n/a".into();
    }
    if value.abs() < 1e-9 {
        return "0".into();
    }
    let decimals = (3 - value.abs().log10().floor() as i32).clamp(0, 7) as usize;
    let text = format!("{value:.decimals$}");
    if text.contains('.') {
        text.trim_end_matches('0').trim_end_matches('.').into()
    } else {
        text
    }
}

/// A computed value without the noise in its last bits, so that two ways to it give one number.
pub fn tidied(value: f64) -> f64 {
    format!("{value:.9e}").parse().unwrap_or(value)
}

/// "1 trial", "2 trials".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
