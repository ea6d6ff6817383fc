//! Sorts sessions into those that may be pooled, and their responses into datasets.

use super::dataset::{Answer, Dataset};
use super::finding::Scope;
use super::options::Options;
use super::wording::joined;
use crate::base::diagnostic::{Error, Result};
use crate::base::units::counted;
use crate::record::design::Design;
use crate::record::header::Header;
use crate::record::session::Session;
use crate::record::trial::Status;
use crate::record::value::label;
use indexmap::IndexMap;
use itertools::Itertools;

/// Sessions that showed and asked the same things.
pub struct Pool<'a> {
    pub name: String,
    pub sessions: Vec<&'a Session>,
    /// Each observer's are together, in the order of their parts.
    pub datasets: Vec<Dataset<'a>>,
}

#[derive(Default)]
pub struct Pools<'a> {
    pub all: Vec<Pool<'a>>,
    /// What was left out, or kept apart.
    pub notes: Vec<String>,
}

impl Pool<'_> {
    pub fn design(&self) -> &Design {
        &self.sessions[0].header.design
    }

    pub fn scope(&self) -> Scope {
        Scope {
            experiment: self.name.clone(),
            ..Scope::default()
        }
    }
}

fn is_shown_alike(a: &Header, b: &Header) -> bool {
    let is_format_free = |header: &Header| header.design.unlike_format_1.is_empty();
    let has_same_conventions = a.format == b.format || (is_format_free(a) && is_format_free(b));
    // Another group of observers may be shown other things, and is a dataset of its own.
    let has_same_roles = a.group != b.group || a.design.roles.trials == b.design.roles.trials;
    a.design.definition == b.design.definition
        && a.files == b.files
        && has_same_conventions
        && has_same_roles
}

fn can_be_pooled(a: &Header, b: &Header) -> bool {
    a.protocol_name == b.protocol_name
        && a.simulated.is_some() == b.simulated.is_some()
        && a.design.questions == b.design.questions
        && is_shown_alike(a, b)
}

impl<'a> Pools<'a> {
    pub fn new(sessions: &'a [Session], options: &Options) -> Result<Self> {
        let distinct = sessions.iter().unique_by(|session| session.identity());
        let (pilots, mut kept): (Vec<_>, Vec<_>) =
            distinct.partition(|session| session.header.pilot && !options.pilots);

        let mut pools = Self::default();
        if !pilots.is_empty() {
            pools.notes.push(format!(
                "Left out: {}; --pilots includes them.",
                counted(pilots.len(), "pilot session")
            ));
        }
        kept.sort_by_key(|session| (&session.header.sitting.started, &session.header.name));
        for session in kept {
            pools.note_gaps(session);
            pools.add(session);
        }

        for pool in &mut pools.all {
            pool.datasets = datasets(pool, options)?;
            pools.notes.extend(note_of_drawn(pool));
        }
        Ok(pools)
    }

    fn note_gaps(&mut self, session: &Session) {
        for damage in &session.damage {
            self.notes
                .push(format!("{damage}; the intact trials are used."));
        }
        if !session.is_complete() {
            self.notes.push(format!(
                "Session {} is unfinished; its trials so far are used.",
                session.header.name
            ));
        }
    }

    fn add(&mut self, session: &'a Session) {
        let header = &session.header;
        let takes_it = |pool: &&mut Pool| {
            let mut kinds = pool
                .sessions
                .iter()
                .map(|other| &other.header)
                .unique_by(|other| (other.format, label(&other.group)));
            kinds.all(|other| can_be_pooled(other, header))
        };
        if let Some(pool) = self.all.iter_mut().find(takes_it) {
            pool.sessions.push(session);
            return;
        }

        let mut name = header.protocol_name.clone();
        let earlier = self
            .all
            .iter()
            .filter(|pool| pool.sessions[0].header.protocol_name == name)
            .count();
        if earlier > 0 {
            name = format!("{name} (version {})", earlier + 1);
            self.notes.push(format!(
                "Session {} differs from earlier ones in its stimuli or trials, or in being simulated, \
                 so it is analysed apart as {name}.",
                header.name
            ));
        }
        self.all.push(Pool {
            name,
            sessions: vec![session],
            datasets: Vec::new(),
        });
    }
}

fn note_of_drawn(pool: &Pool) -> Option<String> {
    let groupings = pool
        .datasets
        .iter()
        .flat_map(|dataset| &dataset.design.roles.groupings);
    let drawn = groupings
        .flat_map(|grouping| &grouping.pooled)
        .sorted()
        .dedup()
        .join(", ");
    if drawn.is_empty() {
        return None;
    }
    Some(format!(
        "In {}, trials are pooled over what was drawn at random: {drawn}. Factors under `conditions` are kept apart.",
        pool.name
    ))
}

fn datasets<'a>(pool: &Pool<'a>, options: &Options) -> Result<Vec<Dataset<'a>>> {
    let mut datasets: IndexMap<(&String, String), Dataset> = IndexMap::new();
    for &session in &pool.sessions {
        let header = &session.header;
        let part = header.study.as_ref().map_or("", |study| &study.part);
        let own_name = if options.by_session { &header.name } else { "" };
        let condition = joined([part, &label(&header.group), own_name]);

        for (seat, observer) in header.observers.iter().enumerate() {
            let dataset = datasets
                .entry((observer, condition.clone()))
                .or_insert_with(|| Dataset {
                    scope: Scope {
                        observer: observer.clone(),
                        condition: condition.clone(),
                        ..pool.scope()
                    },
                    design: &header.design,
                    sessions: Vec::new(),
                    answers: Vec::new(),
                });
            add_answers(dataset, session, seat, options)?;
        }
    }

    let mut datasets = datasets
        .into_values()
        .filter(|dataset| !dataset.answers.is_empty())
        .collect_vec();
    datasets.sort_by(|a, b| a.scope.observer.cmp(&b.scope.observer));
    Ok(datasets)
}

fn add_answers<'a>(
    dataset: &mut Dataset<'a>,
    session: &'a Session,
    seat: usize,
    options: &Options,
) -> Result<()> {
    let index = dataset.sessions.len();
    dataset.sessions.push(session);

    let roles = &session.header.design.roles;
    let trials = session.trials.iter().map(|(_, trial)| trial);
    for trial in trials.filter(|trial| trial.status == Status::Valid && !trial.practice) {
        let block = if options.pool_blocks {
            ""
        } else {
            trial.block.as_str()
        };
        for given in trial.responses.iter().filter(|given| given.seat == seat) {
            let Some(grouping) = roles.grouping(&given.question, trial.axis.as_deref()) else {
                return Err(Error::input(
                    format!(
                        "{}: trial {} is not one that its protocol can give",
                        session.folder.display(),
                        trial.number
                    ),
                    "restore the file from a backup; `fechner export` still gives its trials",
                ));
            };
            dataset.answers.push(Answer {
                session: index,
                block,
                trial,
                given,
                grouping,
            });
        }
    }
    Ok(())
}
