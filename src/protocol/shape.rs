//! Compares JSON with the schema of its Rust type, to find every fault of shape at once.
//! Serde alone stops at the first, and does not know its line.

use super::value::Value as Literal;
use crate::base::diagnostic::{Fault, pointer_step};
use crate::base::units::{Dimension, Quantity};
use itertools::Itertools;
use serde_json::{Map, Value};

/// The JSON without its unknown keys, so that deeper checks can still run, and its faults.
pub(super) fn conform<T: schemars::JsonSchema>(json: &Value) -> (Value, Vec<Fault>) {
    let schema = schemars::schema_for!(T).to_value();
    let (mut json, mut walker) = (
        json.clone(),
        Walker {
            root: &schema,
            faults: Vec::new(),
        },
    );
    walker.walk(&mut json, &schema, "");
    (json, walker.faults)
}

struct Walker<'a> {
    root: &'a Value,
    faults: Vec<Fault>,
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

impl<'a> Walker<'a> {
    fn resolve(&self, schema: &'a Value) -> &'a Value {
        schema["$ref"]
            .as_str()
            .and_then(|target| self.root.pointer(&target[1..]))
            .unwrap_or(schema)
    }

    fn types(&self, schema: &'a Value) -> Vec<&'a str> {
        let schema = self.resolve(schema);
        match list(&schema["type"]) {
            [] => list(&schema["anyOf"])
                .iter()
                .chain(list(&schema["oneOf"]))
                .flat_map(|branch| self.types(branch))
                .unique()
                .collect(),
            types => types.iter().filter_map(Value::as_str).collect(),
        }
    }

    fn admits(&self, schema: &'a Value, json: &Value) -> bool {
        let (types, found) = (self.types(schema), type_of(json));
        types.is_empty()
            || types.contains(&found)
            || (found == "integer" && types.contains(&"number"))
    }

    fn report(&mut self, pointer: &str, fault: Fault) {
        self.faults.push(Fault {
            pointer: pointer.into(),
            ..fault
        });
    }

    fn walk(&mut self, json: &mut Value, schema: &'a Value, pointer: &str) {
        let schema = self.resolve(schema);
        let branches = list(&schema["anyOf"]);
        let optional = branches.len() == 2 && branches[1]["type"] == "null";
        if let Some(branch) = branches
            .iter()
            .find(|branch| self.admits(branch, json))
            .or(branches.first().filter(|_| optional))
        {
            return self.walk(json, branch, pointer);
        }
        let fault = if let Ok(dimension) =
            serde_json::from_value::<Dimension>(schema["x-dimension"].clone())
        {
            match json {
                Value::String(text) if Literal::from(text.as_str()).reference().is_some() => None,
                Value::String(text) => dimension.parse(text).err(),
                Value::Number(number) => dimension
                    .admit(Quantity::number(number.as_f64().unwrap_or(0.0)))
                    .err(),
                _ => Some(dimension.refuse(format!("this is {}", in_words(type_of(json))))),
            }
        } else if !self.admits(schema, json) {
            let wanted = self
                .types(schema)
                .into_iter()
                .filter(|name| *name != "null")
                .map(in_words)
                .join(" or ");
            Some(Fault::new(
                format!(
                    "this is {}",
                    if json.is_f64() {
                        "a fraction"
                    } else {
                        in_words(type_of(json))
                    }
                ),
                format!("write {wanted} here"),
            ))
        } else {
            self.contents(json, schema, pointer)
        };
        if let Some(fault) = fault {
            self.report(pointer, fault);
        }
    }

    fn contents(&mut self, json: &mut Value, schema: &'a Value, pointer: &str) -> Option<Fault> {
        let within = |value: f64, keys: [&str; 2], noun: &str| {
            let [low, high] = keys.map(|key| schema[key].as_f64());
            let allowed = match (low, high) {
                (Some(low), Some(high)) if low == high => format!("exactly {low}"),
                (Some(low), Some(high)) => format!("from {low} to {high}"),
                _ => low.map_or(format!("at most {}", high.unwrap_or(0.0)), |low| {
                    format!("at least {low}")
                }),
            };
            let outside =
                low.is_some_and(|low| value < low) || high.is_some_and(|high| value > high);
            outside.then(|| {
                Fault::new(
                    format!("{noun}{value} is out of range"),
                    format!("make it {allowed}"),
                )
            })
        };
        match json {
            Value::Number(number) => within(number.as_f64()?, ["minimum", "maximum"], ""),
            Value::String(text) => {
                let variants = list(&schema["oneOf"]).iter().chain([schema]);
                let known = variants
                    .flat_map(|variant| {
                        list(&variant["enum"]).iter().chain(list(&variant["const"]))
                    })
                    .filter_map(Value::as_str)
                    .collect_vec();
                (!known.is_empty() && !known.contains(&text.as_str()))
                    .then(|| Fault::unknown("choice", text, known))
            }
            Value::Array(entries) => {
                for (index, entry) in entries.iter_mut().enumerate() {
                    self.walk(entry, &schema["items"], &format!("{pointer}/{index}"));
                }
                within(
                    entries.len() as f64,
                    ["minItems", "maxItems"],
                    "a list of length ",
                )
            }
            Value::Object(entries) => self.object(entries, schema, pointer),
            _ => None,
        }
    }

    fn object(
        &mut self,
        entries: &mut Map<String, Value>,
        schema: &'a Value,
        pointer: &str,
    ) -> Option<Fault> {
        let mut parts = vec![schema];
        let variants = list(&schema["oneOf"]);
        if !variants.is_empty() {
            let tag = |variant: &'a Value| {
                variant["properties"]["type"]["const"]
                    .as_str()
                    .unwrap_or("")
            };
            let Some(given) = entries.get("type").and_then(Value::as_str) else {
                return Some(Fault::new(
                    "`type` is missing",
                    format!(
                        "add \"type\", one of: {}",
                        variants.iter().map(tag).join(", ")
                    ),
                ));
            };
            let Some(variant) = variants.iter().find(|variant| tag(variant) == given) else {
                self.report(
                    &format!("{pointer}/type"),
                    Fault::unknown("type", given, variants.iter().map(tag)),
                );
                return None;
            };
            parts.extend([variant, self.resolve(variant)]);
        }
        let properties: Vec<(&'a String, &'a Value)> = parts
            .iter()
            .filter_map(|part| part["properties"].as_object())
            .flatten()
            .unique_by(|(name, _)| *name)
            .collect();
        let open = parts.iter().all(|part| part["type"].is_null())
            || schema["additionalProperties"].is_object();
        let mut suggested = String::new();
        entries.retain(|key, entry| {
            let inner = format!("{pointer}{}", pointer_step(key));
            match properties.iter().find(|(name, _)| *name == key) {
                Some((_, property)) => self.walk(entry, property, &inner),
                None if open => self.walk(entry, &schema["additionalProperties"], &inner),
                None => {
                    let fault = Fault::unknown("key", key, properties.iter().map(|(name, _)| name));
                    suggested += &fault.remedy;
                    self.report(&format!("{inner}/~key"), fault);
                    return false;
                }
            }
            true
        });
        for name in parts
            .iter()
            .flat_map(|part| list(&part["required"]))
            .filter_map(Value::as_str)
            .unique()
        {
            if !entries.contains_key(name) && !suggested.contains(&format!("`{name}`")) {
                let meaning = properties
                    .iter()
                    .find(|(known, _)| *known == name)
                    .and_then(|(_, property)| property["description"].as_str());
                self.report(
                    pointer,
                    Fault::new(
                        format!("`{name}` is missing"),
                        format!(
                            "add \"{name}\". {}",
                            meaning.unwrap_or("").replace('\n', " ")
                        ),
                    ),
                );
            }
        }
        None
    }
}
