//! Sorts sessions into what may be pooled, and their responses into conditions.

use super::{Options, Scope, joined};
use crate::protocol::{Bindings, Design};
use crate::session::{Response, Session, Status, TrialRecord};
use crate::units::counted;
use indexmap::IndexMap;
use itertools::Itertools;
use std::collections::{HashMap, HashSet};

/// Sessions that showed and asked the same things.
pub struct Group<'a> {
    pub name: String,
    pub sessions: Vec<&'a Session>,
    pub units: Vec<Unit<'a>>,
}

/// One observer's valid responses in one part of a study, practice aside.
pub struct Unit<'a> {
    pub scope: Scope,
    pub design: &'a Design,
    pub sessions: Vec<&'a Session>,
    pub answers: Vec<Answer<'a>>,
}

#[derive(Clone, Copy)]
pub struct Answer<'a> {
    /// An index into the unit's sessions.
    pub session: usize,
    pub trial: &'a TrialRecord,
    pub given: &'a Response,
}

impl Group<'_> {
    pub fn design(&self) -> &Design {
        &self.sessions[0].header.design
    }
}

fn poolable(a: &Session, b: &Session) -> bool {
    let (a, b) = (&a.header, &b.header);
    (&a.protocol_name, a.simulated.is_some(), &a.design.definition, &a.design.questions, &a.files)
        == (&b.protocol_name, b.simulated.is_some(), &b.design.definition, &b.design.questions, &b.files)
}

/// The groups, and notes on what was left out or kept apart.
pub fn groups<'a>(sessions: &'a [Session], options: &Options) -> (Vec<Group<'a>>, Vec<String>) {
    let distinct = sessions.iter().unique_by(|session| session.identity());
    let (pilots, kept): (Vec<_>, Vec<_>) = distinct.partition(|session| session.header.pilot && !options.pilots);
    let (mut notes, mut groups) = (Vec::new(), Vec::<Group>::new());
    if !pilots.is_empty() {
        notes.push(format!("Left out: {}; --pilots includes them.", counted(pilots.len(), "pilot session")));
    }
    for session in kept.into_iter().sorted_by_key(|session| (&session.header.sitting.started, &session.header.name)) {
        let name = &session.header.protocol_name;
        notes.extend(session.damage.iter().map(|damage| format!("{damage}; the intact trials are used.")));
        if !session.is_complete() {
            notes.push(format!("Session {} is unfinished; its trials so far are used.", session.header.name));
        }
        if let Some(group) = groups.iter_mut().find(|group| poolable(group.sessions[0], session)) {
            group.sessions.push(session);
            continue;
        }
        let earlier = groups.iter().filter(|group| group.sessions[0].header.protocol_name == *name).count();
        let name = if earlier == 0 { name.clone() } else { format!("{name} (version {})", earlier + 1) };
        if earlier > 0 {
            let first = &session.header.name;
            notes.push(format!("Session {first} differs from earlier ones in its stimuli or trials, or in being simulated, so it is analysed apart as {name}."));
        }
        groups.push(Group { name, sessions: vec![session], units: Vec::new() });
    }
    groups.iter_mut().for_each(|group| group.units = units(group, options));
    (groups, notes)
}

fn units<'a>(group: &Group<'a>, options: &Options) -> Vec<Unit<'a>> {
    let mut units: IndexMap<(&String, String), Unit> = IndexMap::new();
    for (session, (seat, observer)) in group
        .sessions
        .iter()
        .flat_map(|session| std::iter::repeat(*session).zip(session.header.observers.iter().enumerate()))
    {
        let header = &session.header;
        let part = header.study.as_ref().map_or("", |study| &study.part);
        let condition = joined([part, if options.by_session { &header.name } else { "" }]);
        let scope = Scope { experiment: group.name.clone(), observer: observer.clone(), condition: condition.clone() };
        let unit = units.entry((observer, condition)).or_insert(Unit {
            scope,
            design: &header.design,
            sessions: Vec::new(),
            answers: Vec::new(),
        });
        let index = unit.sessions.len();
        unit.sessions.push(session);
        for (_, trial) in session.trials.iter().filter(|(_, trial)| trial.status == Status::Valid && !trial.practice) {
            let own = trial.responses.iter().filter(|given| given.seat == seat);
            unit.answers.extend(own.map(|given| Answer { session: index, trial, given }));
        }
    }
    units
        .into_values()
        .filter(|unit| !unit.answers.is_empty())
        .sorted_by(|a, b| a.scope.observer.cmp(&b.scope.observer))
        .collect()
}

pub fn label(factors: &Bindings) -> String {
    factors.iter().map(|(name, value)| format!("{name} {value}")).join(", ")
}

/// Splits answers by the factors that differ among conditions or among blocks. The level is no condition,
/// and neither is a factor that `category` decides, as the right answer decides which interval is blank.
pub fn by_condition<'a>(
    answers: &[Answer<'a>],
    category: impl Fn(&Answer<'a>) -> &'a str,
) -> Vec<(Bindings, Vec<Answer<'a>>)> {
    let (mut firsts, mut unsteady) = (HashMap::new(), HashSet::new());
    for trial in answers.iter().map(|answer| answer.trial) {
        let first: &TrialRecord = firsts.entry(&trial.block).or_insert(trial);
        let changed = trial.setup.factors.iter().filter(|(name, value)| first.setup.factors.get(*name) != Some(value));
        unsteady.extend(changed.map(|(name, _)| (&trial.block, name)));
    }
    let factors = |trial: &'a TrialRecord| {
        let kept = trial.setup.factors.iter().filter(|(name, _)| {
            trial.axis.as_ref() != Some(name)
                && (trial.condition.contains_key(*name) || !unsteady.contains(&(&trial.block, *name)))
        });
        kept.map(|(name, value)| (name.as_str(), value.text()))
            .chain([("trial", trial.setup.template.as_str())])
            .collect::<IndexMap<_, _>>()
    };
    let described = answers.iter().map(|answer| factors(answer.trial)).collect_vec();
    let decided = |name: &&str| {
        let mut seen = HashMap::new();
        answers
            .iter()
            .zip(&described)
            .all(|(answer, own)| *seen.entry(category(answer)).or_insert(own.get(name)) == own.get(name))
    };
    let free = described.iter().flat_map(IndexMap::keys).unique().filter(|name| !decided(name)).collect_vec();
    let mut conditions: IndexMap<Vec<(&str, &str)>, Vec<Answer>> = IndexMap::new();
    for (answer, own) in answers.iter().zip(&described) {
        conditions
            .entry(free.iter().filter_map(|name| Some((**name, *own.get(*name)?))).collect())
            .or_default()
            .push(*answer);
    }
    let bindings =
        |key: Vec<(&str, &str)>| key.into_iter().map(|(name, value)| (name.to_owned(), value.into())).collect();
    conditions
        .into_iter()
        .map(|(key, answers)| (bindings(key), answers))
        .sorted_by(|a, b| in_order(&a.0, &b.0))
        .collect()
}

/// Numbers by size, and names by their spelling.
pub fn in_order(a: &Bindings, b: &Bindings) -> std::cmp::Ordering {
    let key = |factors: &Bindings| {
        factors
            .values()
            .map(|value| (value.quantity().map_or(0.0, |quantity| quantity.value), value.text().to_owned()))
            .collect_vec()
    };
    key(a).partial_cmp(&key(b)).unwrap_or(std::cmp::Ordering::Equal)
}
