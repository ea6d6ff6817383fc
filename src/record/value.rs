//! The values of factors, as they are written and recorded.

use crate::base::units::Quantity;
use indexmap::IndexMap;
use itertools::Itertools;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

/// Factors by name.
pub type Factors = IndexMap<String, Value>;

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

impl Value {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn quantity(&self) -> Option<Quantity> {
        self.quantity
    }
}

/// Factors in words: `frequency 2 c/deg, side left`.
pub fn label(factors: &Factors) -> String {
    let word = |(name, value): (&String, &Value)| {
        if name == "stimulus" {
            value.to_string()
        } else {
            format!("{name} {value}")
        }
    };
    factors.iter().map(word).join(", ")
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
        json_schema!({
            "type": ["string", "number"],
            "description": "A name, a number, a quantity with its unit, or a $reference to a factor."
        })
    }
}
