//! Sorts sessions into what may be pooled, and their responses into conditions.

use super::{Options, Scope, joined};
use crate::base::units::counted;
use crate::protocol::{BLANK, Bindings, Design};
use crate::session::{Response, Session, Status, TrialRecord};
use indexmap::IndexMap;
use itertools::Itertools;
use std::collections::{HashMap, HashSet};
use std::hash::Hash;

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
    /// The trial's block, or nothing when blocks are pooled.
    pub block: &'a str,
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
    (
        &a.protocol_name,
        a.simulated.is_some(),
        &a.design.definition,
        &a.design.questions,
        &a.files,
    ) == (
        &b.protocol_name,
        b.simulated.is_some(),
        &b.design.definition,
        &b.design.questions,
        &b.files,
    )
}

/// The groups, and notes on what was left out or kept apart.
pub fn groups<'a>(sessions: &'a [Session], options: &Options) -> (Vec<Group<'a>>, Vec<String>) {
    let distinct = sessions.iter().unique_by(|session| session.identity());
    let (pilots, kept): (Vec<_>, Vec<_>) =
        distinct.partition(|session| session.header.pilot && !options.pilots);
    let (mut notes, mut groups) = (Vec::new(), Vec::<Group>::new());
    if !pilots.is_empty() {
        notes.push(format!(
            "Left out: {}; --pilots includes them.",
            counted(pilots.len(), "pilot session")
        ));
    }
    for session in kept
        .into_iter()
        .sorted_by_key(|session| (&session.header.sitting.started, &session.header.name))
    {
        let name = &session.header.protocol_name;
        notes.extend(
            session
                .damage
                .iter()
                .map(|damage| format!("{damage}; the intact trials are used.")),
        );
        if !session.is_complete() {
            notes.push(format!(
                "Session {} is unfinished; its trials so far are used.",
                session.header.name
            ));
        }
        if let Some(group) = groups
            .iter_mut()
            .find(|group| poolable(group.sessions[0], session))
        {
            group.sessions.push(session);
            continue;
        }
        let earlier = groups
            .iter()
            .filter(|group| group.sessions[0].header.protocol_name == *name)
            .count();
        let name = if earlier == 0 {
            name.clone()
        } else {
            format!("{name} (version {})", earlier + 1)
        };
        if earlier > 0 {
            let first = &session.header.name;
            notes.push(format!("Session {first} differs from earlier ones in its stimuli or trials, or in being simulated, so it is analysed apart as {name}."));
        }
        groups.push(Group {
            name,
            sessions: vec![session],
            units: Vec::new(),
        });
    }
    for group in &mut groups {
        group.units = units(group, options);
        let drawn = group
            .units
            .iter()
            .flat_map(pooled_over)
            .sorted()
            .dedup()
            .join(", ");
        notes.extend((!drawn.is_empty()).then(|| format!("In {}, trials are pooled over what was drawn at random: {drawn}. Factors under `conditions` are kept apart.", group.name)));
    }
    (groups, notes)
}

fn units<'a>(group: &Group<'a>, options: &Options) -> Vec<Unit<'a>> {
    let mut units: IndexMap<(&String, String), Unit> = IndexMap::new();
    for (session, (seat, observer)) in group.sessions.iter().flat_map(|session| {
        std::iter::repeat(*session).zip(session.header.observers.iter().enumerate())
    }) {
        let header = &session.header;
        let part = header.study.as_ref().map_or("", |study| &study.part);
        let condition = joined([
            part,
            &label(&header.group),
            if options.by_session { &header.name } else { "" },
        ]);
        let scope = Scope {
            experiment: group.name.clone(),
            observer: observer.clone(),
            condition: condition.clone(),
        };
        let unit = units.entry((observer, condition)).or_insert(Unit {
            scope,
            design: &header.design,
            sessions: Vec::new(),
            answers: Vec::new(),
        });
        let index = unit.sessions.len();
        unit.sessions.push(session);
        for (_, trial) in session
            .trials
            .iter()
            .filter(|(_, trial)| trial.status == Status::Valid && !trial.practice)
        {
            let own = trial.responses.iter().filter(|given| given.seat == seat);
            let block = if options.pool_blocks {
                ""
            } else {
                trial.block.as_str()
            };
            unit.answers.extend(own.map(|given| Answer {
                session: index,
                block,
                trial,
                given,
            }));
        }
    }
    units
        .into_values()
        .filter(|unit| !unit.answers.is_empty())
        .sorted_by(|a, b| a.scope.observer.cmp(&b.scope.observer))
        .collect()
}

pub fn label(factors: &Bindings) -> String {
    factors
        .iter()
        .map(|(name, value)| {
            if name == "stimulus" {
                value.to_string()
            } else {
                format!("{name} {value}")
            }
        })
        .join(", ")
}

/// The factors that differ among the trials of one block of one session.
fn unsteady<'a>(answers: &[Answer<'a>]) -> HashSet<(&'a String, &'a String)> {
    let (mut firsts, mut unsteady) = (HashMap::new(), HashSet::new());
    for Answer { session, trial, .. } in answers {
        let first: &TrialRecord = firsts.entry((session, &trial.block)).or_insert(trial);
        let changed = trial
            .setup
            .factors
            .iter()
            .filter(|(name, value)| first.setup.factors.get(*name) != Some(value));
        unsteady.extend(changed.map(|(name, _)| (&trial.block, name)));
    }
    unsteady
}

/// Whether equal keys always come with equal values.
pub fn decides<K: Hash + Eq, V: PartialEq + Copy>(pairs: impl IntoIterator<Item = (K, V)>) -> bool {
    let mut seen = HashMap::new();
    pairs
        .into_iter()
        .all(|(key, value)| *seen.entry(key).or_insert(value) == value)
}

fn names_a_stimulus(trial: &TrialRecord, value: &str) -> bool {
    value == BLANK || trial.stimuli.iter().any(|name| name == value)
}

/// The factors that are drawn at random and that neither the stimulus nor the right answer decides.
fn pooled_over<'a>(unit: &Unit<'a>) -> Vec<&'a String> {
    let is_free = |(block, name): &(&String, &String)| {
        let own = unit
            .answers
            .iter()
            .map(|answer| answer.trial)
            .filter(|trial| trial.block == **block);
        let has_role = |trial: &TrialRecord| {
            trial.axis.as_ref() == Some(name) || trial.condition.contains_key(*name)
        };
        let key = |trial: &'a TrialRecord| {
            (
                &trial.stimuli,
                trial
                    .responses
                    .iter()
                    .map(|given| &given.answer)
                    .collect_vec(),
            )
        };
        !own.clone().any(has_role)
            && !unit.design.derived.contains(name)
            && !decides(own.map(|trial| (key(trial), trial.setup.factors.get(*name))))
    };
    unsteady(&unit.answers)
        .into_iter()
        .filter(is_free)
        .map(|(_, name)| name)
        .collect()
}

pub type Condition<'a> = (Bindings, Vec<Answer<'a>>);

/// Splits answers by the factors that differ among conditions or among blocks, and then by block. The level is no
/// condition, and neither is a factor that `category` decides, as the right answer decides which interval is blank.
pub fn by_condition<'a>(
    answers: &[Answer<'a>],
    category: impl Fn(&Answer<'a>) -> &'a str,
) -> Vec<Condition<'a>> {
    let unsteady = unsteady(answers);
    let factors = |trial: &'a TrialRecord| {
        // A lone stimulus is the same condition whichever interval or side its factor put it in.
        let lone = trial
            .stimuli
            .iter()
            .exactly_one()
            .ok()
            .map(|name| ("stimulus", name.as_str()));
        let is_set = |name: &String| {
            trial.condition.contains_key(name) || !unsteady.contains(&(&trial.block, name))
        };
        let kept = trial.setup.factors.iter().filter(|(name, value)| {
            trial.axis.as_ref() != Some(name)
                && is_set(name)
                && !(lone.is_some()
                    && value.quantity().is_none()
                    && names_a_stimulus(trial, value.text()))
        });
        let kept = kept.map(|(name, value)| (name.as_str(), value.text()));
        lone.into_iter()
            .chain(kept)
            .chain([("trial", trial.setup.template.as_str())])
            .collect::<IndexMap<_, _>>()
    };
    let described = answers
        .iter()
        .map(|answer| factors(answer.trial))
        .collect_vec();
    let decided = |name: &str| {
        decides(
            answers
                .iter()
                .zip(&described)
                .map(|(answer, own)| (category(answer), own.get(name))),
        )
    };
    let free = described
        .iter()
        .flat_map(IndexMap::keys)
        .unique()
        .filter(|name| !decided(name))
        .collect_vec();
    let mut conditions: IndexMap<Vec<(&str, &str)>, Vec<Answer>> = IndexMap::new();
    for (answer, own) in answers.iter().zip(&described) {
        conditions
            .entry(
                free.iter()
                    .filter_map(|name| Some((**name, *own.get(*name)?)))
                    .collect(),
            )
            .or_default()
            .push(*answer);
    }
    let split = conditions.into_iter().flat_map(|(key, answers)| {
        let factors: Bindings = key
            .into_iter()
            .map(|(name, value)| (name.to_owned(), value.into()))
            .collect();
        // Blocks with a level or a category each are parts of one function or one matrix.
        let place = |answer: &Answer<'a>| {
            (
                category(answer),
                answer
                    .trial
                    .asked_level()
                    .map(|level| level.value.to_bits()),
            )
        };
        let adaptive = answers[0].trial.setup.procedure.is_some()
            && !answers.iter().map(|answer| answer.block).all_equal();
        if !adaptive && decides(answers.iter().map(|answer| (place(answer), answer.block))) {
            return vec![(factors, answers)];
        }
        let named = |(block, own): (&str, _)| {
            (
                factors
                    .clone()
                    .into_iter()
                    .chain([("block".into(), block.into())])
                    .collect(),
                own,
            )
        };
        answers
            .into_iter()
            .into_group_map_by(|answer| answer.block)
            .into_iter()
            .map(named)
            .collect()
    });
    split.sorted_by(|a, b| in_order(&a.0, &b.0)).collect()
}

/// The catch trials of the conditions that are most like these factors.
pub fn matching_catches<'a>(
    conditions: &[Condition<'a>],
    factors: &Bindings,
    is_catch: impl Fn(&Answer) -> bool,
) -> Vec<Answer<'a>> {
    let unlike = |(own, _): &&Condition| {
        let shared = own
            .iter()
            .filter_map(|(name, value)| Some(factors.get(name)? == value))
            .collect_vec();
        (
            shared.iter().filter(|same| !**same).count(),
            std::cmp::Reverse(shared.len()),
        )
    };
    let nearest = conditions
        .iter()
        .filter(|(_, own)| own.iter().any(&is_catch))
        .min_set_by_key(unlike);
    nearest
        .into_iter()
        .flat_map(|(_, own)| own)
        .filter(|answer| is_catch(answer))
        .copied()
        .collect()
}

/// Numbers by size, and names by their spelling.
pub fn in_order(a: &Bindings, b: &Bindings) -> std::cmp::Ordering {
    let key = |factors: &Bindings| {
        factors
            .values()
            .map(|value| {
                (
                    value.quantity().map_or(0.0, |quantity| quantity.value),
                    value.text().to_owned(),
                )
            })
            .collect_vec()
    };
    key(a)
        .partial_cmp(&key(b))
        .unwrap_or(std::cmp::Ordering::Equal)
}
