//! A JSON file with comments, and the place of each of its values.

use super::shape;
use crate::base::diagnostic::{Error, Fault, Result, decode, pointer_step};
use jsonc_parser::{CollectOptions, ParseOptions, ast, common::Ranged, parse_to_ast};
use serde_json::Value;
use std::{collections::HashMap, ops::Range};

const LARGEST_BYTES: usize = 16 << 20;
const DEEPEST: usize = 32;

#[derive(Clone, Debug)]
pub struct Source {
    pub file: String,
    pub text: String,
    pub json: Value,
    /// By JSON pointer. A key's own span is under its value's pointer, followed by `/~key`.
    spans: HashMap<String, Range<usize>>,
    faults: Vec<Fault>,
}

impl Source {
    pub fn parse(file: &str, bytes: &[u8]) -> Result<Self> {
        if bytes.len() > LARGEST_BYTES {
            return Err(Error::input(
                format!("{file} is larger than 16 MB"),
                "check that it is a protocol; lists within `conditions` are crossed for you",
            ));
        }
        let text = decode(file, bytes)?;
        let options = ParseOptions {
            allow_comments: true,
            allow_trailing_commas: true,
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        };
        let tree = parse_to_ast(&text, &CollectOptions::default(), &options).map_err(|error| {
            let remedy = "in JSON, names and quantities go in straight double quotes, numbers are written like 0.5, commas separate entries, and brackets pair up";
            Error::in_source(file, &text, vec![(error.range().start..error.range().end, Fault::new(error.kind(), remedy))])
        })?;
        let tree = tree.value.ok_or_else(|| {
            Error::input(
                format!("{file} is empty"),
                "start from a template: `fechner new` lists them",
            )
        })?;
        let mut source = Self {
            file: file.into(),
            text: text.clone(),
            json: Value::Null,
            spans: HashMap::new(),
            faults: Vec::new(),
        };
        source.json = source.convert(&tree, String::new(), 0);
        Ok(source)
    }

    fn convert(&mut self, node: &ast::Value, pointer: String, depth: usize) -> Value {
        let span = node.range().start..node.range().end;
        let value = match node {
            _ if depth > DEEPEST => {
                let fault = Fault::new(
                    format!("this is nested over {DEEPEST} deep"),
                    "check the brackets; protocols need under 10",
                );
                self.faults.push(Fault {
                    pointer: pointer.clone(),
                    ..fault
                });
                Value::Null
            }
            ast::Value::StringLit(text) => text.value.as_ref().into(),
            ast::Value::NumberLit(number) => match number.value.parse::<f64>() {
                Ok(whole) if whole.fract() == 0.0 && whole.abs() < 1e15 => (whole as i64).into(),
                other => other.map_or(Value::Null, Value::from),
            },
            ast::Value::BooleanLit(flag) => flag.value.into(),
            ast::Value::NullKeyword(_) => Value::Null,
            ast::Value::Array(list) => list
                .elements
                .iter()
                .enumerate()
                .map(|(index, entry)| self.convert(entry, format!("{pointer}/{index}"), depth + 1))
                .collect(),
            ast::Value::Object(object) => {
                let mut entries = serde_json::Map::new();
                for property in &object.properties {
                    let (key, key_span) = (
                        property.name.as_str(),
                        property.name.range().start..property.name.range().end,
                    );
                    let inner = format!("{pointer}{}", pointer_step(key));
                    self.spans.insert(format!("{inner}/~key"), key_span);
                    if entries.contains_key(key) {
                        let fault = Fault::new(
                            format!("`{key}` is given twice"),
                            "keep one of them, or rename the other",
                        );
                        self.faults.push(Fault {
                            pointer: format!("{inner}/~key"),
                            ..fault
                        });
                    }
                    entries.insert(key.into(), self.convert(&property.value, inner, depth + 1));
                }
                entries.into()
            }
        };
        self.spans.insert(pointer, span);
        value
    }

    /// The nearest span that exists. A single entry stands for the first of a list.
    fn span(&self, pointer: &str) -> Range<usize> {
        let mut found = String::new();
        for step in pointer.split('/').skip(1) {
            let deeper = format!("{found}/{step}");
            match self.spans.contains_key(&deeper) {
                true => found = deeper,
                false if step == "0" => {}
                false => break,
            }
        }
        self.spans.get(&found).cloned().unwrap_or(0..0)
    }

    pub(crate) fn refuse(&self, faults: impl IntoIterator<Item = Fault>) -> Error {
        let placed = faults
            .into_iter()
            .map(|fault| (self.span(&fault.pointer), fault));
        Error::in_source(&self.file, &self.text, placed.collect())
    }

    /// The faults of shape, and the value if it can be had in spite of them.
    pub(crate) fn read<T: serde::de::DeserializeOwned + schemars::JsonSchema>(
        &self,
    ) -> (Option<T>, Vec<Fault>) {
        let (known, mut faults) = shape::conform::<T>(&self.json);
        let value = T::deserialize(&known).map_err(|error| {
            if faults.is_empty() {
                faults.push(Fault::new(error, "compare it with `fechner schema`"));
            }
        });
        faults.extend(self.faults.iter().cloned());
        (value.ok(), faults)
    }
}
