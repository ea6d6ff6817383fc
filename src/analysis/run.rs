//! Gives each model of a catalogue its inputs, and gathers the findings.

use super::conditions::{Levels, conditions};
use super::dataset::Dataset;
use super::finding::{Analysis, Finding, Scope};
use super::model::{Asked, Findings, Input, Model, Rated, Scalings, Spaces, Tabulated};
use super::models::comparison;
use super::options::Options;
use super::pool::{Pool, Pools};
use super::tables::Data;
use super::{methods, ratings, recovery, tabulate};
use crate::base::diagnostic::{Error, Result};
use crate::fit::Space;
use crate::fit::psychometric::Point;
use crate::record::design::kinds;
use crate::record::session::Session;
use crate::record::value::label;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rayon::prelude::*;

const MOST_TITLES: usize = 3;

#[derive(Default)]
pub struct Inputs {
    pub sessions: Vec<Session>,
    /// Each with its file's name.
    pub tables: Vec<(String, Data)>,
    pub space: Option<Space>,
}

/// Work that can go on beside all the rest.
enum Job<'a> {
    Dataset(&'a Dataset<'a>),
    Observer(&'a [Dataset<'a>]),
    Table(&'a str, &'a Data),
}

/// The models that are wanted.
struct Fitter<'a> {
    models: Vec<&'a Model>,
    options: &'a Options,
}

impl Fitter<'_> {
    /// Gathers what `fit` gives for each model's input. It gives `None` for inputs of another kind.
    fn each(&self, fit: impl Fn(Input) -> Option<Findings>) -> Findings {
        let mut findings = Vec::new();
        for model in &self.models {
            for mut finding in fit(model.input).transpose()?.unwrap_or_default() {
                finding.method = Some(model.method);
                findings.push(finding);
            }
        }
        Ok(findings)
    }

    fn of_confusions(&self, tabulated: &Tabulated) -> Findings {
        let mut findings = self.each(|input| match input {
            Input::Confusions(fit) => Some(fit(tabulated)),
            _ => None,
        })?;
        if self.options.fits_all() {
            comparison::insert(&mut findings, &tabulated.scope);
        }
        Ok(findings)
    }

    fn of_choices(&self, asked: &Asked, spaces: Spaces) -> Findings {
        let design = asked.dataset.design;
        let mut plain = asked.answers.clone();
        plain.retain(|answer| answer.is_last_stage() && !asked.is_graded(answer));

        let mut findings = Vec::new();
        for condition in conditions(&plain, Levels::Apart, design) {
            let table = tabulate::table(&condition.answers, &asked.question.choices, design);
            findings.extend(
                self.of_confusions(&Tabulated {
                    table: &table,
                    sessions: tabulate::by_session(&table, &condition.answers, asked.dataset),
                    missed: condition
                        .answers
                        .iter()
                        .filter(|answer| answer.is_missed())
                        .count(),
                    measures: &design.measures(&table.stimuli),
                    spaces,
                    dataset: Some(asked.dataset),
                    scope: asked.scope.narrowed(&label(&condition.factors)),
                    options: self.options,
                })?,
            );
        }
        Ok(findings)
    }

    fn of_dataset(&self, dataset: &Dataset, spaces: Spaces) -> Findings {
        let questions = dataset
            .design
            .questions
            .iter()
            .map(|(name, question)| (name, question, dataset.answers_to(name)));
        let in_use = questions
            .filter(|(.., answers)| !answers.is_empty())
            .collect_vec();
        let of_kind = in_use.iter().counts_by(|&(_, question, _)| &question.kind);

        let mut findings = Vec::new();
        for (name, question, answers) in in_use {
            let scope = dataset.scope.narrowed(if of_kind[&question.kind] > 1 {
                name
            } else {
                ""
            });
            let asked = Asked {
                dataset,
                question,
                answers,
                scope,
                options: self.options,
            };
            findings.extend(self.each(|input| match input {
                Input::Question(fit) => Some(fit(&asked)),
                _ => None,
            })?);
            if question.kind == kinds::CHOICE {
                findings.extend(self.of_choices(&asked, spaces)?);
            }
        }
        Ok(findings)
    }

    fn of_ratings(&self, rated: &Rated) -> Result<Scalings> {
        let mut all = Scalings::default();
        for model in &self.models {
            if let Input::Ratings(fit) = model.input {
                let mut scalings = fit(rated)?;
                for finding in &mut scalings.findings {
                    finding.method = Some(model.method);
                }
                all.append(scalings);
            }
        }
        Ok(all)
    }

    fn scale(&self, pool: &Pool) -> Result<Scalings> {
        let mut all = Scalings::default();
        for ratings::Ratings { scope, data } in ratings::gather(pool, self.options) {
            if let Some(data) = &data {
                let measures = &pool.design().measures(&data.stimuli);
                all.append(self.of_ratings(&Rated {
                    data,
                    measures,
                    scope: &scope,
                    options: self.options,
                })?);
            } else if self.options.fits_all() {
                let warning = "There are too few differing ratings of pairs to scale.".into();
                all.findings
                    .push(Finding::new("indscal", &scope, "INDSCAL", vec![warning]));
            }
        }
        Ok(all)
    }

    fn of_table(&self, name: &str, data: &Data, spaces: Spaces) -> Findings {
        let options = self.options;
        let scope = Scope {
            experiment: name.into(),
            ..Scope::default()
        };
        match data {
            Data::Confusion(table) => self.of_confusions(&Tabulated {
                table,
                sessions: Vec::new(),
                missed: 0,
                measures: &[],
                spaces: Spaces {
                    scaled: &[],
                    ..spaces
                },
                dataset: None,
                scope,
                options,
            }),
            Data::Proximities(data) => Ok(self
                .of_ratings(&Rated {
                    data,
                    measures: &[],
                    scope: &scope,
                    options,
                })?
                .findings),
            Data::Psychometric(series) => self.of_series(series, &scope),
        }
    }

    fn of_series(&self, series: &IndexMap<String, Vec<Point>>, scope: &Scope) -> Findings {
        let mut findings = Vec::new();
        for (name, points) in series {
            findings.extend(self.each(|input| match input {
                Input::Counts(fit) => Some(fit(points, &scope.narrowed(name), self.options)),
                _ => None,
            })?);
        }
        Ok(findings)
    }

    fn work(&self, job: Job, spaces: Spaces) -> Findings {
        match job {
            Job::Dataset(dataset) => self.of_dataset(dataset, spaces),
            Job::Table(name, data) => self.of_table(name, data, spaces),
            Job::Observer(parts) => self.each(|input| match input {
                Input::Observer(fit) => Some(fit(parts, self.options)),
                _ => None,
            }),
        }
    }

    /// Ratings are scaled first, since confusions are then explained in their spaces.
    fn of_all(
        &self,
        pools: &[Pool],
        inputs: &Inputs,
        progress: &(dyn Fn(usize) + Sync),
    ) -> Findings {
        let mut scalings = Scalings::default();
        for pool in pools {
            scalings.append(self.scale(pool)?);
        }
        let spaces = Spaces {
            given: inputs.space.as_ref(),
            scaled: &scalings.spaces,
        };

        let jobs = jobs(pools, inputs);
        let count = jobs.len();
        let work = |job| self.work(job, spaces).inspect(|_| progress(count));
        let done: Vec<Vec<Finding>> = jobs
            .into_par_iter()
            .with_max_len(1)
            .map(work)
            .collect::<Result<_>>()?;

        let mut findings = scalings.findings;
        findings.extend(done.into_iter().flatten());
        Ok(findings)
    }

    fn nothing_to_fit(&self, notes: &[String]) -> Error {
        let remedy = match self.models.first() {
            Some(model) if notes.is_empty() && !self.options.fits_all() => {
                format!(
                    "it needs {}; leave out --model to see which apply",
                    model.needs
                )
            }
            _ if notes.is_empty() => "give sessions, or a table of counts".into(),
            _ => notes.join(" "),
        };
        Error::input("there is nothing here to fit that way", remedy)
    }
}

fn jobs<'a>(pools: &'a [Pool], inputs: &'a Inputs) -> Vec<Job<'a>> {
    let mut jobs = Vec::new();
    for pool in pools {
        jobs.extend(pool.datasets.iter().map(Job::Dataset));
        jobs.extend(
            pool.datasets
                .chunk_by(|a, b| a.scope.observer == b.scope.observer)
                .map(Job::Observer),
        );
    }
    jobs.extend(
        inputs
            .tables
            .iter()
            .map(|(name, data)| Job::Table(name, data)),
    );
    jobs
}

/// Findings about the same data go together.
fn gather_by_scope(findings: &mut [Finding]) {
    let scopes: IndexSet<String> = findings
        .iter()
        .map(|finding| finding.scope.label())
        .collect();
    findings.sort_by_cached_key(|finding| scopes.get_index_of(&finding.scope.label()));
}

fn title(pools: &[Pool], inputs: &Inputs) -> String {
    let of_sessions = pools.iter().map(|pool| &pool.design().title);
    let of_tables = inputs.tables.iter().map(|(name, _)| name);
    of_sessions
        .chain(of_tables)
        .unique()
        .take(MOST_TITLES)
        .join("; ")
}

/// `progress` hears how many jobs there are each time that one ends.
pub fn analyse(
    inputs: &Inputs,
    catalogue: &[Model],
    options: &Options,
    progress: &(dyn Fn(usize) + Sync),
) -> Result<Analysis> {
    let Pools { all: pools, notes } = Pools::new(&inputs.sessions, options)?;
    let fitter = Fitter {
        models: catalogue
            .iter()
            .filter(|model| model.is_wanted(options))
            .collect(),
        options,
    };

    let mut findings = fitter.of_all(&pools, inputs, progress)?;
    if findings.is_empty() && (!options.fits_all() || pools.is_empty()) {
        return Err(fitter.nothing_to_fit(&notes));
    }

    if options.fits_all() {
        // One protocol's precision is what a planner came for; in a whole study it would bury the results.
        let place = if pools.len() == 1 { 0 } else { findings.len() };
        let precisions = pools
            .iter()
            .filter_map(|pool| recovery::summarise(pool, &findings))
            .collect_vec();
        findings.splice(place..place, precisions);
    }
    gather_by_scope(&mut findings);
    if options.fits_all() {
        findings.extend(pools.iter().filter_map(methods::timing));
    }

    let mut methods = pools.iter().map(methods::paragraph).collect_vec();
    methods.push(methods::statistics(&findings, options));
    Ok(Analysis {
        title: title(&pools, inputs),
        notes,
        findings,
        methods,
    })
}
