//! What the parts of one compilation share.

use crate::base::diagnostic::{Fault, Faults, Place};
use crate::expr::number::{Variable, fingerprint};
use crate::expr::scope::Scope;
use crate::protocol::document::Protocol;
use crate::protocol::plan::{Example, Setting};
use crate::protocol::procedure::ProcedurePlan;
use crate::stimulus::compile::{Definition, Placement};
use crate::stimulus::compiled::Stimulus;
use crate::stimulus::pattern::Bench;
use crate::task::question::Question;
use indexmap::IndexMap;
use std::collections::HashMap;
use std::sync::Arc;

/// Over this share of its eccentricity, format 1 put a layer notably elsewhere.
const NOTABLE_SHIFT: f64 = 0.01;

pub struct Compiler<'a> {
    pub protocol: &'a Protocol,
    /// The protocol's values, and the group's.
    pub scope: &'a Scope<'a>,
    pub setting: &'a Setting,
    pub definitions: &'a IndexMap<&'a str, Definition<'a>>,
    pub questions: &'a IndexMap<&'a str, Result<Arc<Question>, Fault>>,
    pub procedures: &'a IndexMap<&'a str, Result<Arc<ProcedurePlan>, Fault>>,
    pub examples: IndexMap<String, Example>,
    /// Stimuli that are alike in many trials are kept once.
    pub shared: HashMap<u64, Arc<Stimulus>>,
    pub faults: Faults,
}

/// An entry of one of the protocol's tables, with its place there.
pub fn named<'t, K: AsRef<str> + std::borrow::Borrow<str> + std::hash::Hash + Eq, T>(
    table: &'t IndexMap<K, T>,
    kind: &str,
    name: &str,
    place: &Place,
) -> Result<(usize, &'t T), Fault> {
    match table.get_full(name) {
        Some((index, _, entry)) => Ok((index, entry)),
        None => Err(Fault::unknown(kind, name, table.keys()).at(place)),
    }
}

impl<'a> Compiler<'a> {
    pub fn bench<'b>(&self, scope: &'b Scope<'b>, place: &'b Place) -> Bench<'b>
    where
        'a: 'b,
    {
        Bench {
            scope,
            place,
            assets: &self.protocol.assets,
            typesetter: &self.setting.typesetter,
            background: self.setting.background,
            size: None,
        }
    }

    pub fn stimulus(
        &self,
        name: &str,
        scope: &Scope,
        placement: &Placement,
        variables: &[Variable],
        place: &Place,
    ) -> Result<Stimulus, Fault> {
        let (_, definition) = named(self.definitions, "stimulus", name, place)?;
        definition.compile(
            &self.bench(scope, place),
            placement,
            self.setting.size_scale,
            variables.len(),
        )
    }

    pub fn example(
        &self,
        name: &str,
        scope: &Scope,
        variables: &[Variable],
        place: &Place,
    ) -> Result<Example, Fault> {
        Ok(Example {
            stimulus: self.stimulus(name, scope, &Placement::default(), variables, place)?,
            variables: variables
                .iter()
                .map(|variable| variable.range.high)
                .collect(),
            frames: None,
            is_shown: false,
        })
    }

    pub fn share(&mut self, stimulus: Stimulus, variables: &[Variable]) -> Arc<Stimulus> {
        let weights: Vec<_> = stimulus
            .components
            .iter()
            .map(|component| (&component.weight, &component.weight.factor))
            .collect();
        let contrast = (&stimulus.contrast, &stimulus.contrast.factor);
        let key = fingerprint(&(
            &stimulus.name,
            stimulus.fingerprint,
            contrast,
            weights,
            &stimulus.factors,
            variables.len(),
        ));
        if !self.shared.contains_key(&key) {
            self.note_far_layers(&stimulus, variables);
        }
        self.shared
            .entry(key)
            .or_insert_with(|| stimulus.into())
            .clone()
    }

    fn note_far_layers(&self, stimulus: &Stimulus, variables: &[Variable]) {
        let ground = self.scope.ground;
        let ranges: Vec<_> = variables.iter().map(|variable| variable.range).collect();
        for component in &stimulus.components {
            let radians =
                component.position.angle.range(&ranges).radius().high / ground.display.distance();
            if radians.tan() > (1.0 + NOTABLE_SHIFT) * radians {
                ground.note_unlike_format_1("places far from the centre");
            }
        }
    }
}
