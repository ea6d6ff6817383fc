//! What a session's header says of its protocol, but for the roles.

use super::context::Compiler;
use super::derived;
use crate::record::design::{Design, QuestionDesign, StimulusDesign};
use crate::record::roles::Roles;
use serde_json::Value;
use std::collections::BTreeSet;

pub fn describe(compiler: &Compiler, bases: &BTreeSet<String>) -> Design {
    let protocol = compiler.protocol;
    let spec = &protocol.spec;
    let mut design = Design {
        title: spec.title.clone().unwrap_or_else(|| protocol.name.clone()),
        background: compiler.setting.background.luminance,
        luminance_scale: compiler.scope.ground.luminance_scale,
        derived: derived::written(spec)
            .map(|(name, _)| name.clone())
            .collect(),
        definition: definition(&protocol.source.json),
        roles: Roles::default(),
        ..Design::default()
    };

    for question in compiler.questions.values().flatten() {
        let own = QuestionDesign {
            kind: question.kind.into(),
            choices: question.task.menu().choices.clone(),
        };
        design.questions.insert(question.name.clone(), own);
    }
    for procedure in compiler.procedures.values().flatten() {
        design
            .procedures
            .insert(procedure.name.clone(), procedure.method.clone());
    }
    for &name in compiler.definitions.keys() {
        let own = if bases.contains(name) {
            StimulusDesign::default()
        } else {
            stimulus(name, compiler)
        };
        design.stimuli.insert(name.into(), own);
    }
    design
}

fn stimulus(name: &str, compiler: &Compiler) -> StimulusDesign {
    let mut design = StimulusDesign::default();
    if let Some(example) = compiler.examples.get(name) {
        let mut measured = example
            .stimulus
            .components
            .iter()
            .map(|component| component.pattern.measures(&example.variables));
        for (measure, value) in measured
            .find(|measures| !measures.is_empty())
            .unwrap_or_default()
        {
            design.measures.insert(measure.into(), value);
        }
    }
    if let Some(written) = compiler.protocol.spec.stimuli.get(name) {
        design.measures.extend(written.measures.clone());
    }
    design
}

/// The parts of the file that decide what is seen. Sessions of format 1 are compared by the same parts.
fn definition(json: &Value) -> Value {
    let mut definition = serde_json::Map::new();
    for key in [
        "background",
        "luminance_scale",
        "field",
        "fixation",
        "values",
        "groups",
        "stimuli",
        "trials",
    ] {
        definition.insert(key.into(), json[key].clone());
    }
    for key in ["size_scale", "font"] {
        if let Some(value) = json.get(key) {
            definition.insert(key.into(), value.clone());
        }
    }

    let rows = |block: &Value| {
        serde_json::json!(["name", "trial", "conditions", "random", "pairs"].map(|key| &block[key]))
    };
    definition.insert(
        "blocks".into(),
        json["blocks"]
            .as_array()
            .into_iter()
            .flatten()
            .map(rows)
            .collect(),
    );
    definition.into()
}
