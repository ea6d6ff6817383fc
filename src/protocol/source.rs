//! A JSON file with comments, and the place of each of its values.

use super::shape;
use crate::base::diagnostic::{Error, Fault, Faults, Place, Result, decode};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast, parse_to_ast};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::collections::HashMap;
use std::ops::Range;

const LARGEST_BYTES: usize = 16 << 20;
const DEEPEST: usize = 32;

const JSON_WITH_COMMENTS: ParseOptions = ParseOptions {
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

#[derive(Clone, Debug)]
pub struct Source {
    pub file: String,
    pub text: String,
    pub json: Value,
    /// By JSON pointer.
    spans: HashMap<String, Range<usize>>,
    faults: Faults,
}

fn span(node: &impl Ranged) -> Range<usize> {
    node.range().start..node.range().end
}

fn number(text: &str) -> Value {
    match text.parse::<f64>() {
        Ok(whole) if whole.fract() == 0.0 && whole.abs() < 1e15 => (whole as i64).into(),
        Ok(number) => number.into(),
        Err(_) => Value::Null,
    }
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
        let parsed = parse_to_ast(&text, &CollectOptions::default(), &JSON_WITH_COMMENTS).map_err(|error| {
            let remedy = "in JSON, names and quantities go in straight double quotes, numbers are written \
                          like 0.5, commas separate entries, and brackets pair up";
            let at = error.range().start..error.range().end;
            Error::in_source(file, &text, vec![(at, Fault::new(error.kind(), remedy))])
        })?;
        let Some(tree) = parsed.value else {
            return Err(Error::input(
                format!("{file} is empty"),
                "start from a template: `fechner new` lists them",
            ));
        };

        let mut source = Self {
            file: file.into(),
            text: text.clone(),
            json: Value::Null,
            spans: HashMap::new(),
            faults: Faults::default(),
        };
        source.json = source.convert(&tree, &Place::default(), 0);
        Ok(source)
    }

    /// The file's name without its folder or ending.
    pub fn stem(&self) -> String {
        let stem = std::path::Path::new(&self.file).file_stem();
        stem.unwrap_or_default().to_string_lossy().into()
    }

    fn convert(&mut self, node: &ast::Value, place: &Place, depth: usize) -> Value {
        self.spans.insert(place.pointer().into(), span(node));
        if depth > DEEPEST {
            let cause = format!("this is nested over {DEEPEST} deep");
            self.faults
                .push(place.fault(cause, "check the brackets; protocols need under 10"));
            return Value::Null;
        }

        match node {
            ast::Value::StringLit(text) => text.value.as_ref().into(),
            ast::Value::NumberLit(written) => number(written.value),
            ast::Value::BooleanLit(flag) => flag.value.into(),
            ast::Value::NullKeyword(_) => Value::Null,
            ast::Value::Array(list) => {
                let entries = list.elements.iter().enumerate();
                entries
                    .map(|(index, entry)| self.convert(entry, &place.at(index), depth + 1))
                    .collect()
            }
            ast::Value::Object(object) => self.convert_object(object, place, depth),
        }
    }

    fn convert_object(&mut self, object: &ast::Object, place: &Place, depth: usize) -> Value {
        let mut entries = serde_json::Map::new();
        for property in &object.properties {
            let key = property.name.as_str();
            let inner = place.at(key);
            self.spans
                .insert(inner.key().pointer().into(), span(&property.name));
            if entries.contains_key(key) {
                let cause = format!("`{key}` is given twice");
                self.faults.push(
                    inner
                        .key()
                        .fault(cause, "keep one of them, or rename the other"),
                );
            }
            entries.insert(key.into(), self.convert(&property.value, &inner, depth + 1));
        }
        entries.into()
    }

    /// The nearest span that exists. A single entry stands for the first of a list.
    fn span_of(&self, place: &Place) -> Range<usize> {
        let mut found = String::new();
        for step in place.pointer().split('/').skip(1) {
            let deeper = format!("{found}/{step}");
            if self.spans.contains_key(&deeper) {
                found = deeper;
            } else if step != "0" {
                break;
            }
        }
        self.spans.get(&found).cloned().unwrap_or(0..0)
    }

    /// There must be at least one fault.
    pub fn refuse(&self, faults: &[Fault]) -> Error {
        let placed = |fault: &Fault| {
            (
                self.span_of(&fault.place.clone().unwrap_or_default()),
                fault.clone(),
            )
        };
        Error::in_source(&self.file, &self.text, faults.iter().map(placed).collect())
    }

    /// The value, and the faults of shape that did not stop it from being read.
    pub fn read<T: DeserializeOwned + JsonSchema>(&self) -> Result<(T, Faults)> {
        let (known, mut faults) = shape::conform::<T>(&self.json);
        let value = T::deserialize(&known);
        if let Err(error) = &value
            && faults.is_empty()
        {
            faults.push(Fault::new(error, "compare it with `fechner schema`"));
        }

        faults.append(self.faults.clone());
        match value {
            Ok(value) => Ok((value, faults)),
            Err(_) => Err(self.refuse(&faults)),
        }
    }

    pub fn read_faultless<T: DeserializeOwned + JsonSchema>(&self) -> Result<T> {
        let (value, faults) = self.read()?;
        if faults.is_empty() {
            Ok(value)
        } else {
            Err(self.refuse(&faults))
        }
    }
}
