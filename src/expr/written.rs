//! Values as protocols write them: literals with their units, and `$references` to factors.

use crate::base::units::Dimension;
use crate::record::value::Value;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

pub fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || "_-".contains(character)
}

/// The factor that a whole text refers to. `$5 bonus` refers to none.
pub fn reference(text: &str) -> Option<&str> {
    let name = text.strip_prefix('$')?;
    let is_name = name.starts_with(char::is_alphabetic) && name.chars().all(is_name_character);
    is_name.then_some(name)
}

/// One entry, or a list of them.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
pub enum OneOrMany<T> {
    Many(Vec<T>),
    One(T),
}

impl<T> Default for OneOrMany<T> {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

impl<T> std::ops::Deref for OneOrMany<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            Self::Many(entries) => entries,
            Self::One(entry) => std::slice::from_ref(entry),
        }
    }
}

/// A field that takes a quantity of one dimension, or a reference to one.
pub trait Parameter {
    const DIMENSION: Dimension;

    fn value(&self) -> &Value;
}

fn schema(dimension: Dimension, example: serde_json::Value) -> Schema {
    let types: &[&str] = if dimension == Dimension::Number {
        &["number", "string"]
    } else {
        &["string"]
    };
    json_schema!({"type": types, "x-dimension": dimension, "examples": [example]})
}

macro_rules! parameters {
    ($($name:ident: $example:expr,)*) => {$(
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
                schema(Dimension::$name, $example.into())
            }
        }
    )*};
}

parameters! {
    Number: 0.5,
    Duration: "560 ms",
    Size: "0.25 deg",
    Angle: "45 deg",
    SpatialFrequency: "2.5 c/deg",
    TemporalFrequency: "4 Hz",
    Luminance: "50 cd/m2",
    Rate: "0.002 /s",
}
