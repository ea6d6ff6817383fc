//! The steps of a compilation, in order.

use super::context::Compiler;
use super::{blocks, derived, design, setting};
use crate::base::diagnostic::{Fault, Faults, Place, Topic};
use crate::base::display::Display;
use crate::base::units::rounded;
use crate::expr::scope::{Ground, Scope};
use crate::protocol::document::Protocol;
use crate::protocol::plan::{Example, Layout, Plan};
use crate::protocol::procedure::ProcedurePlan;
use crate::protocol::spec::top::{Disturbed, Spec, ValueOrDerived};
use crate::protocol::{layout, roles};
use crate::record::conventions::Conventions;
use crate::record::roles::Roles;
use crate::record::value::Factors;
use crate::stimulus::assets::OpenSpectrum;
use crate::stimulus::compile::definitions;
use crate::task::question::Question;
use indexmap::IndexMap;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

/// What a stored session says of itself. A new session states no roles, and has the current conventions.
#[derive(Clone, Copy)]
pub struct Stated<'a> {
    pub conventions: Conventions,
    pub roles: &'a Roles,
}

/// The plan for the observer of this ordinal. With faults, it holds as much as could be compiled.
pub fn compile(
    protocol: &Protocol,
    display: &Display,
    ordinal: usize,
    mut stated: Stated,
) -> (Plan, Faults) {
    let (mut plan, mut faults) = compile_once(protocol, display, ordinal, stated);
    let mut spectra = protocol.assets.take_open_spectra();

    // The sounds are known only now, and must share the frequency axis of the slowest.
    let sounds = || {
        spectra
            .iter()
            .filter(|spectrum| spectrum.is_sound)
            .map(|spectrum| spectrum.top)
    };
    let lowest = sounds().fold(f64::INFINITY, f64::min);
    if stated.conventions.one_frequency_axis && sounds().any(|top| top > lowest) {
        stated.conventions.sounds_up_to_hz = Some(lowest);
        (plan, faults) = compile_once(protocol, display, ordinal, stated);
        plan.design
            .unlike_format_1
            .push("sounds of different sampling rates".into());
        spectra = protocol.assets.take_open_spectra();
    }
    faults.keep(check_axes(&spectra));
    (plan, faults)
}

fn check_axes(spectra: &[OpenSpectrum]) -> Result<(), Fault> {
    let differs =
        |other: &&OpenSpectrum| (other.top - spectra[0].top).abs() > 0.02 * spectra[0].top.abs();
    let Some(other) = spectra.iter().find(differs) else {
        return Ok(());
    };
    let ends =
        |spectrum: &OpenSpectrum| format!("{} ends at {}", spectrum.file, rounded(spectrum.top));
    Err(other.place.fault(
        format!("these spectra have no common frequency axis: {}, and {}", ends(&spectra[0]), ends(other)),
        "give them the same frequencies, or state the frequency at the right edge, such as \"highest\": \"8000 Hz\"",
    ))
}

/// Every factor that a block or a procedure sets, or that is derived.
fn factor_names(spec: &Spec) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for block in &spec.blocks {
        names.extend(
            block
                .conditions
                .iter()
                .chain(&*block.random)
                .flat_map(|row| row.keys().cloned()),
        );
    }
    names.extend(
        spec.procedures
            .values()
            .map(|procedure| procedure.vary.trim_start_matches('$').to_owned()),
    );
    names.extend(derived::written(spec).map(|(name, _)| name.clone()));
    names
}

fn constants(spec: &Spec) -> Factors {
    let literals = spec.values.iter().filter_map(|(name, value)| match value {
        ValueOrDerived::Value(value) => Some((name.clone(), value.clone())),
        ValueOrDerived::Derived(_) => None,
    });
    literals.collect()
}

/// The observer's entry of `groups`, with its references followed.
fn group(spec: &Spec, ordinal: usize, values: &Scope, faults: &mut Faults) -> Factors {
    let index = ordinal % spec.groups.len().max(1);
    let written = spec.groups.get(index).cloned().unwrap_or_default();
    let mut group = written.clone();
    if values.ground.conventions.values_as_used {
        for (name, value) in &mut group {
            let place = Place::top("groups").at(index).at(name);
            if let Some(settled) = faults.keep(values.varying(&written, &[]).settled(name, &place))
            {
                *value = settled;
            }
        }
    }
    group
}

fn compile_once(
    protocol: &Protocol,
    display: &Display,
    ordinal: usize,
    stated: Stated,
) -> (Plan, Faults) {
    let spec = &protocol.spec;
    let mut faults = protocol.faults.clone();
    let ground = Ground {
        display: *display,
        conventions: stated.conventions,
        luminance_scale: spec.luminance_scale.unwrap_or(1.0),
        factors: factor_names(spec),
        derived: derived::written(spec)
            .map(|(name, _)| name.clone())
            .collect(),
        reads: Default::default(),
        unlike_format_1: Default::default(),
    };
    let constants = constants(spec);
    let values = Scope::new(&ground, &constants);
    let group = group(spec, ordinal, &values, &mut faults);

    let (mut plan, mut faults) = compile_trials(protocol, &values.varying(&group, &[]), faults);
    plan.group = group;
    plan.design.unlike_format_1 = ground
        .unlike_format_1
        .take()
        .into_iter()
        .map(Into::into)
        .collect();
    roles::settle(&mut plan, spec, stated.roles, &mut faults);
    plan.layout = layout::settle(&plan, &mut faults);
    (plan, faults)
}

/// Each by its name. One that could not be compiled keeps its fault, for the trials that would use it.
type Compiled<'a, T> = IndexMap<&'a str, Result<Arc<T>, Fault>>;

fn questions<'a>(spec: &'a Spec, scope: &Scope, faults: &mut Faults) -> Compiled<'a, Question> {
    let mut questions = IndexMap::new();
    for (name, written) in &spec.questions {
        let place = Place::top("questions").at(name);
        let question = written.compile(name, scope, &place).map(Arc::new);
        faults.keep(question.clone());
        questions.insert(name.as_str(), question);
    }
    questions
}

fn procedures<'a>(
    protocol: &'a Protocol,
    display: &Display,
    faults: &mut Faults,
) -> Compiled<'a, ProcedurePlan> {
    let registry = protocol.registry;
    let mut procedures = IndexMap::new();
    for (name, written) in &protocol.spec.procedures {
        let place = Place::top("procedures").at(name);
        let procedure = ProcedurePlan::compile(name, written, display, registry).map(Arc::new);
        faults.keep(procedure.clone());
        faults.keep(ProcedurePlan::check_custom(written, registry, &place));
        procedures.insert(name.as_str(), procedure);
    }
    procedures
}

fn compile_trials(protocol: &Protocol, scope: &Scope, mut faults: Faults) -> (Plan, Faults) {
    let spec = &protocol.spec;
    let display = scope.ground.display;
    let setting = setting::compile(protocol, scope, &mut faults);
    let definitions = definitions(&spec.stimuli, &mut faults);
    derived::check_sources(spec, &mut faults);

    let questions = questions(spec, scope, &mut faults);
    let procedures = procedures(protocol, &display, &mut faults);

    let mut compiler = Compiler {
        protocol,
        scope,
        setting: &setting,
        definitions: &definitions,
        questions: &questions,
        procedures: &procedures,
        examples: IndexMap::new(),
        shared: HashMap::new(),
        faults,
    };
    let blocks = blocks::compile(&mut compiler);
    let bases = bases(&compiler);
    add_unshown(&mut compiler);
    let sheet = sheet(&mut compiler);
    let design = design::describe(&compiler, &bases);

    let Compiler {
        examples, faults, ..
    } = compiler;
    let plan = Plan {
        display,
        conventions: scope.ground.conventions,
        setting,
        group: Factors::new(),
        blocks,
        examples,
        bases,
        sheet,
        repeats_disturbed: spec.disturbed == Disturbed::Repeat,
        planted: spec.simulation.parameters(),
        layout: Layout::default(),
        design,
    };
    (plan, faults)
}

/// In a protocol without blocks, every stimulus is there for its own sake.
fn bases(compiler: &Compiler) -> BTreeSet<String> {
    let spec = &compiler.protocol.spec;
    let mut bases: BTreeSet<String> = spec
        .stimuli
        .values()
        .filter_map(|stimulus| stimulus.like.clone())
        .collect();
    bases.retain(|name| !spec.blocks.is_empty() && !compiler.examples.contains_key(name));
    bases
}

/// Compiles the stimuli that no trial shows, and puts all examples in the protocol's order.
fn add_unshown(compiler: &mut Compiler) {
    let spec = &compiler.protocol.spec;
    let bases: BTreeSet<&str> = spec
        .stimuli
        .values()
        .filter_map(|stimulus| stimulus.like.as_deref())
        .collect();

    for &name in compiler.definitions.keys() {
        if compiler.examples.contains_key(name) {
            continue;
        }
        // One that only serves as the base of others, or that no block shows yet, may have open factors.
        let may_be_open = !spec.blocks.is_empty() || bases.contains(name);
        match compiler.example(name, compiler.scope, &[], &Place::default()) {
            Ok(example) => {
                compiler.examples.insert(name.into(), example);
            }
            Err(fault) if fault.topic == Topic::OpenFactor && may_be_open => {}
            Err(fault) => compiler.faults.push(fault),
        }
    }

    let definitions = compiler.definitions;
    compiler
        .examples
        .sort_by_cached_key(|name, _| definitions.get_index_of(name.as_str()));
}

fn sheet(compiler: &mut Compiler) -> Vec<Example> {
    let Some(written) = &compiler.protocol.spec.sheet else {
        return Vec::new();
    };
    let outer = *compiler.scope;
    let scope = outer.with(&written.with);

    let mut sheet = Vec::new();
    for (index, name) in written.stimuli.iter().enumerate() {
        let place = Place::top("sheet").at("stimuli").at(index);
        let example = compiler.example(name.text(), &scope, &[], &place);
        sheet.extend(compiler.faults.keep(example));
    }
    sheet
}
