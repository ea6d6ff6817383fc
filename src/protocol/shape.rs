//! Compares JSON with the schema of its Rust type, to find every fault of shape at once.
//! Serde alone stops at the first, and does not know its line.

use crate::base::diagnostic::{Fault, Faults, Place, nearest};
use crate::base::units::{Dimension, Quantity};
use crate::expr::written::reference;
use itertools::Itertools;
use serde_json::{Map, Value};

/// The JSON without its unknown keys, so that deeper checks can still run, and its faults.
pub fn conform<T: schemars::JsonSchema>(json: &Value) -> (Value, Faults) {
    let schema = schemars::schema_for!(T).to_value();
    let mut json = json.clone();
    let mut walker = Walker {
        root: &schema,
        faults: Faults::default(),
    };
    walker.walk(&mut json, &schema, &Place::default());
    (json, walker.faults)
}

struct Walker<'a> {
    root: &'a Value,
    faults: Faults,
}

fn list(value: &Value) -> &[Value] {
    match value {
        Value::Array(entries) => entries,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}

fn in_words(json_type: &str) -> &'static str {
    match json_type {
        "string" => "text in quotes",
        "number" => "a number",
        "integer" => "a whole number",
        "boolean" => "true or false",
        "array" => "a list in [ ]",
        "object" => "an object in { }",
        _ => "null",
    }
}

fn type_of(json: &Value) -> &'static str {
    match json {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

fn quantity(json: &Value, dimension: Dimension) -> Result<(), Fault> {
    match json {
        Value::String(text) if reference(text).is_some() => return Ok(()),
        Value::String(text) => dimension.parse(text)?,
        Value::Number(number) => {
            dimension.admit(Quantity::number(number.as_f64().unwrap_or(0.0)))?
        }
        _ => return Err(dimension.refuse(format!("this is {}", in_words(type_of(json))))),
    };
    Ok(())
}

fn within(value: f64, low: &Value, high: &Value, noun: &str) -> Result<(), Fault> {
    let (low, high) = (low.as_f64(), high.as_f64());
    if low.is_none_or(|low| value >= low) && high.is_none_or(|high| value <= high) {
        return Ok(());
    }

    let allowed = match (low, high) {
        (Some(low), Some(high)) if low == high => format!("exactly {low}"),
        (Some(low), Some(high)) => format!("from {low} to {high}"),
        (Some(low), None) => format!("at least {low}"),
        (None, high) => format!("at most {}", high.unwrap_or(0.0)),
    };
    Err(Fault::new(
        format!("{noun}{value} is out of range"),
        format!("make it {allowed}"),
    ))
}

fn word(text: &str, schema: &Value) -> Result<(), Fault> {
    let variants = list(&schema["oneOf"]).iter().chain([schema]);
    let words =
        variants.flat_map(|variant| list(&variant["enum"]).iter().chain(list(&variant["const"])));
    let known = words.filter_map(Value::as_str).collect_vec();
    if known.is_empty() || known.contains(&text) {
        return Ok(());
    }
    Err(Fault::unknown("choice", text, known))
}

impl<'a> Walker<'a> {
    fn resolve(&self, schema: &'a Value) -> &'a Value {
        let target = schema["$ref"]
            .as_str()
            .and_then(|target| self.root.pointer(&target[1..]));
        target.unwrap_or(schema)
    }

    fn types(&self, schema: &'a Value) -> Vec<&'a str> {
        let schema = self.resolve(schema);
        let own = list(&schema["type"]);
        if !own.is_empty() {
            return own.iter().filter_map(Value::as_str).collect();
        }
        let branches = list(&schema["anyOf"]).iter().chain(list(&schema["oneOf"]));
        branches
            .flat_map(|branch| self.types(branch))
            .unique()
            .collect()
    }

    fn admits(&self, schema: &'a Value, json: &Value) -> bool {
        let types = self.types(schema);
        let found = type_of(json);
        types.is_empty()
            || types.contains(&found)
            || (found == "integer" && types.contains(&"number"))
    }

    /// The branch of an `anyOf` that a value is meant as.
    fn branch(&self, schema: &'a Value, json: &Value) -> Option<&'a Value> {
        let branches = list(&schema["anyOf"]);
        match (
            branches.iter().find(|branch| self.admits(branch, json)),
            branches,
        ) {
            (None, [inner, null]) if null["type"] == "null" => Some(inner),
            (admitting, _) => admitting,
        }
    }

    fn walk(&mut self, json: &mut Value, schema: &'a Value, place: &Place) {
        let schema = self.resolve(schema);
        if let Some(branch) = self.branch(schema, json) {
            return self.walk(json, branch, place);
        }

        let verdict = if let Ok(dimension) = serde_json::from_value(schema["x-dimension"].clone()) {
            quantity(json, dimension)
        } else if self.admits(schema, json) {
            self.contents(json, schema, place)
        } else {
            let found = if json.is_f64() {
                "a fraction"
            } else {
                in_words(type_of(json))
            };
            let wanted = self
                .types(schema)
                .into_iter()
                .filter(|name| *name != "null")
                .map(in_words)
                .join(" or ");
            Err(Fault::new(
                format!("this is {found}"),
                format!("write {wanted} here"),
            ))
        };
        self.faults.keep(verdict.map_err(|fault| fault.at(place)));
    }

    fn contents(
        &mut self,
        json: &mut Value,
        schema: &'a Value,
        place: &Place,
    ) -> Result<(), Fault> {
        match json {
            Value::Number(number) => within(
                number.as_f64().unwrap_or(0.0),
                &schema["minimum"],
                &schema["maximum"],
                "",
            ),
            Value::String(text) => word(text, schema),
            Value::Array(entries) => {
                for (index, entry) in entries.iter_mut().enumerate() {
                    self.walk(entry, &schema["items"], &place.at(index));
                }
                within(
                    entries.len() as f64,
                    &schema["minItems"],
                    &schema["maxItems"],
                    "a list of length ",
                )
            }
            Value::Object(entries) => self.object(entries, schema, place),
            _ => Ok(()),
        }
    }

    /// The schemas that together describe an object: its own, and that of its `type`.
    fn parts(
        &self,
        entries: &Map<String, Value>,
        schema: &'a Value,
        place: &Place,
    ) -> Result<Vec<&'a Value>, Fault> {
        let variants = list(&schema["oneOf"]);
        if variants.is_empty() {
            return Ok(vec![schema]);
        }

        let tag = |variant: &'a Value| {
            variant["properties"]["type"]["const"]
                .as_str()
                .unwrap_or("")
        };
        let Some(given) = entries.get("type").and_then(Value::as_str) else {
            let remedy = format!(
                "add \"type\", one of: {}",
                variants.iter().map(tag).join(", ")
            );
            return Err(Fault::new("`type` is missing", remedy));
        };
        match variants.iter().find(|variant| tag(variant) == given) {
            Some(variant) => Ok(vec![schema, variant, self.resolve(variant)]),
            None => {
                Err(Fault::unknown("type", given, variants.iter().map(tag)).at(&place.at("type")))
            }
        }
    }

    fn object(
        &mut self,
        entries: &mut Map<String, Value>,
        schema: &'a Value,
        place: &Place,
    ) -> Result<(), Fault> {
        let parts = self.parts(entries, schema, place)?;
        let all = parts
            .iter()
            .filter_map(|part| part["properties"].as_object())
            .flatten();
        let properties: Vec<(&String, &Value)> = all.unique_by(|(name, _)| *name).collect();
        let names = || properties.iter().map(|(name, _)| name.as_str());
        let property = |key: &str| {
            properties
                .iter()
                .find(|(name, _)| *name == key)
                .map(|(_, property)| *property)
        };
        let is_open = parts.iter().all(|part| part["type"].is_null())
            || schema["additionalProperties"].is_object();

        let mut misspelt = Vec::new();
        entries.retain(|key, entry| {
            let own = property(key).or(is_open.then(|| &schema["additionalProperties"]));
            if let Some(own) = own {
                self.walk(entry, own, &place.at(key));
            } else {
                misspelt.extend(nearest(key, names()));
                self.faults
                    .push(Fault::unknown("key", key, names()).at(&place.at(key).key()));
            }
            own.is_some()
        });

        for name in parts
            .iter()
            .flat_map(|part| list(&part["required"]))
            .filter_map(Value::as_str)
        {
            if !entries.contains_key(name) && !misspelt.contains(&name) {
                let meaning = property(name).and_then(|property| property["description"].as_str());
                let remedy = format!(
                    "add \"{name}\". {}",
                    meaning.unwrap_or("").replace('\n', " ")
                );
                self.faults
                    .push(place.fault(format!("`{name}` is missing"), remedy));
            }
        }
        Ok(())
    }
}
