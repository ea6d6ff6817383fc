//! A protocol's values: literals, and `$references` to factors.

use crate::base::diagnostic::Fault;
use crate::base::units::{Dimension, Quantity, Unit};
use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use std::{borrow::Cow, fmt, sync::Arc};

/// A name, a number or a quantity. `"1"` can serve as either of the first two.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Scalar")]
pub struct Value {
    text: Arc<str>,
    quantity: Option<Quantity>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Scalar {
    Text(String),
    Number(f64),
}

impl From<Scalar> for Value {
    fn from(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Text(text) => text.as_str().into(),
            Scalar::Number(number) => Quantity::number(number).into(),
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self {
            text: text.into(),
            quantity: Quantity::parse(text),
        }
    }
}

impl From<Quantity> for Value {
    fn from(quantity: Quantity) -> Self {
        Self {
            text: quantity.to_string().into(),
            quantity: Some(quantity),
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text || (self.quantity.is_some() && self.quantity == other.quantity)
    }
}

impl Serialize for Value {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl JsonSchema for Value {
    fn schema_name() -> Cow<'static, str> {
        "Value".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["string", "number"], "description": "A name, a number, a quantity with its unit, or a $reference to a factor."})
    }
}

impl Value {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn quantity(&self) -> Option<Quantity> {
        self.quantity
    }

    /// The factor that it refers to. `$5 bonus` is plain text.
    pub fn reference(&self) -> Option<&str> {
        let name = self.text.strip_prefix('$')?;
        (name.starts_with(char::is_alphabetic)
            && name
                .chars()
                .all(|c| c.is_alphanumeric() || "_-".contains(c)))
        .then_some(name)
    }
}

pub type Bindings = IndexMap<String, Value>;

/// Where references are looked up: the innermost bindings first.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub bindings: &'a Bindings,
    pub outer: Option<&'a Scope<'a>>,
}

impl<'a> Scope<'a> {
    pub fn with(&'a self, bindings: &'a Bindings) -> Self {
        Self {
            bindings,
            outer: Some(self),
        }
    }

    fn chain(&self) -> impl Iterator<Item = &Scope<'a>> {
        std::iter::successors(Some(self), |scope| scope.outer)
    }

    /// The literal that a value stands for, and the last factor on the way to it.
    pub(crate) fn trace(&self, value: &'a Value) -> Result<(&'a Value, Option<&'a str>), Fault> {
        let Some(name) = value.reference() else {
            return Ok((value, None));
        };
        match self
            .chain()
            .find_map(|scope| Some((scope.bindings.get(name)?, scope.outer)))
        {
            Some((found, _)) if found.reference().is_none() => Ok((found, Some(name))),
            Some((found, Some(outer))) => outer.trace(found),
            Some(_) => Err(Fault::new(
                format!("`{value}` is itself a reference"),
                "give it a literal value",
            )),
            None => {
                let mut fault = Fault::unknown(
                    "factor",
                    &value.text,
                    self.chain()
                        .flat_map(|scope| scope.bindings.keys().map(|name| format!("${name}"))),
                );
                if !fault.remedy.starts_with("did you") {
                    fault.remedy = format!(
                        "give `{name}` a value in the block's `conditions`, or in `values`"
                    );
                }
                Err(fault)
            }
        }
    }

    pub(crate) fn text(&self, value: &'a Value) -> Result<&'a str, Fault> {
        Ok(self.trace(value)?.0.text())
    }

    pub(crate) fn quantity<P: Parameter>(&self, parameter: &'a P) -> Result<Quantity, Fault> {
        let (value, factor) = self.trace(parameter.value())?;
        let admitted = value.quantity.map_or_else(
            || P::DIMENSION.parse(value.text()),
            |quantity| P::DIMENSION.admit(quantity),
        );
        let sane = admitted.and_then(|quantity| match quantity.value.abs() <= Quantity::LARGEST {
            true => Ok(quantity),
            false => Err(Fault::new(
                format!("`{value}` is absurdly large"),
                "keep values within ten million of their unit",
            )),
        });
        sane.map_err(|fault| match factor {
            Some(factor) => Fault::new(
                format!("{}, and `${factor}` has that value", fault.cause),
                fault.remedy,
            ),
            None => fault,
        })
    }
}

/// A field that takes a quantity of one dimension, or a reference to one.
pub trait Parameter {
    const DIMENSION: Dimension;
    fn value(&self) -> &Value;
}

macro_rules! parameters {
    ($($name:ident $example:expr),*) => {$(
        #[derive(Clone, Debug, Deserialize, Serialize)]
        pub struct $name(pub Value);

        impl Parameter for $name {
            const DIMENSION: Dimension = Dimension::$name;
            fn value(&self) -> &Value {
                &self.0
            }
        }

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                let types: &[&str] = if Dimension::$name == Dimension::Number { &["number", "string"] } else { &["string"] };
                json_schema!({"type": types, "x-dimension": Dimension::$name, "examples": [$example]})
            }
        }
    )*};
}

parameters!(Number 0.5, Duration "560 ms", Size "0.25 deg", Angle "45 deg", SpatialFrequency "2.5 c/deg", TemporalFrequency "4 Hz", Luminance "50 cd/m2", Rate "0.002 /s");

/// Two quantities that share a unit, lowest first.
pub(crate) fn bounds(low: &Value, high: &Value) -> Result<([f64; 2], Unit), Fault> {
    match low.quantity.zip(high.quantity) {
        Some((low, high)) if low.unit == high.unit && low.value < high.value => {
            Ok(([low.value, high.value], low.unit))
        }
        _ => Err(Fault::new(
            format!("`{low}` and `{high}` are not a lower and an upper bound"),
            "give two numbers in the same unit, the lower one first",
        )),
    }
}
