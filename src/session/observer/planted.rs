//! A model observer's parameters, and which of them it has used.

use crate::base::units::Quantity;
use crate::record::header::Parameters;
use indexmap::IndexMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::cell::RefCell;

pub struct Planted {
    given: Parameters,
    /// A default that differed from trial to trial is null.
    used: RefCell<IndexMap<&'static str, Value>>,
}

impl Planted {
    pub fn new(given: Parameters) -> Self {
        Self {
            given,
            used: RefCell::default(),
        }
    }

    pub fn note(&self, name: &'static str, value: Value) {
        let mut used = self.used.borrow_mut();
        let known = used.entry(name).or_insert_with(|| value.clone());
        if *known != value {
            *known = Value::Null;
        }
    }

    pub fn get<T: DeserializeOwned + Serialize>(&self, name: &'static str, default: T) -> T {
        let value = self
            .given
            .get(name)
            .and_then(|given| T::deserialize(given).ok())
            .unwrap_or(default);
        self.note(name, serde_json::json!(value));
        value
    }

    /// One that has no default.
    pub fn quantity(&self, name: &'static str) -> Option<Quantity> {
        let given = self.given.get(name)?;
        let quantity = Quantity::parse(given.as_str()?)?;
        self.note(name, given.clone());
        Some(quantity)
    }

    pub fn used(&self) -> Parameters {
        self.used
            .borrow()
            .iter()
            .map(|(&name, value)| (name.to_owned(), value.clone()))
            .collect()
    }
}
