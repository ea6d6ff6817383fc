//! Finds what was run, and does the analyses that apply.

pub mod calibration;
mod confusions;
mod correspondence;
mod detection;
mod distance;
mod finding;
mod interrelation;
mod learning;
mod levels;
mod methods;
mod models;
mod psychometric;
mod recovery;
mod scaling;
mod sessions;
mod settings;
pub mod tables;
mod units;

pub use distance::Variant;
pub use finding::*;

use crate::base::diagnostic::{Error, Result};
use crate::fit::bootstrap::Bootstrap;
use crate::fit::distance::Loss;
use crate::fit::psychometric::{Point, Sigmoid};
use crate::fit::{Confusion, Proximities, Space};
use crate::session::Session;
use indexmap::IndexMap;
use rayon::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum ModelName {
    Confusion,
    Choice,
    AllOrNone,
    IndependentDecisions,
    Grt,
    Correspondence,
    Distance,
    Indscal,
    Stress,
    Psychometric,
    Detection,
    Thresholds,
    MatchedFilter,
}

#[derive(Clone, Debug, clap::Args)]
pub struct Options {
    /// Fit only this model [default: all that apply]
    #[arg(long)]
    pub model: Option<ModelName>,
    /// Bootstrap samples for each estimate; 0 is quickest, and gives few intervals
    #[arg(long, default_value_t = 1000, value_parser = clap::value_parser!(u32).range(..=100_000))]
    pub samples: u32,
    /// The seed of the bootstrap
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
    /// Include pilot sessions
    #[arg(long)]
    pub pilots: bool,
    /// Fit each session by itself, instead of pooling an observer's sessions
    #[arg(long)]
    pub by_session: bool,
    /// Pool blocks that differ only in name
    #[arg(long)]
    pub pool_blocks: bool,
    /// Dimensions of a scaling [default: each number up to 4, with at most 3 used further]
    #[arg(long, value_parser = clap::value_parser!(u8).range(1..=crate::fit::indscal::MOST_DIMENSIONS as i64))]
    pub dimensions: Option<u8>,
    /// The physical measure appended to a scaled space: periodicity (the rank of the cycles), cycles, or your own
    #[arg(long, value_name = "MEASURE", default_value = "periodicity")]
    pub append: String,
    /// What the distance model minimises
    #[arg(long, default_value = "squares")]
    pub loss: Loss,
    /// Give the distance model response biases
    #[arg(long)]
    pub biases: bool,
    /// The report's variants to fit in --space, whose last dimension is the appended one [default: D, all weights free]
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    pub variant: Vec<Variant>,
    /// The scaling's weights for variants A and C, such as 0.34,0.26,0.41
    #[arg(long, value_delimiter = ',')]
    pub weights: Vec<f64>,
    /// The shape of psychometric functions [default: weibull if all levels are above 0, else normal]
    #[arg(long)]
    pub sigmoid: Option<Sigmoid>,
    /// Fit psychometric functions on the log of the level
    #[arg(long)]
    pub log_axis: bool,
    /// The lower asymptote, or `free` [default: chance in a forced choice, else free]
    #[arg(long, value_parser = rate)]
    pub guess: Option<Rate>,
    /// The lapse rate, or `free` [default: 0.02 for adaptive runs, else free]
    #[arg(long, value_parser = rate)]
    pub lapse: Option<Rate>,
}

/// A fixed rate, or with `None` one to be estimated.
#[derive(Clone, Copy, Debug)]
pub struct Rate(pub Option<f64>);

fn rate(text: &str) -> std::result::Result<Rate, &'static str> {
    match text.parse::<f64>() {
        Ok(rate) if (0.0..=0.5).contains(&rate) => Ok(Rate(Some(rate))),
        _ if text == "free" => Ok(Rate(None)),
        _ => Err("give a number from 0 to 0.5, or `free`"),
    }
}

impl Options {
    fn wants(&self, model: ModelName) -> bool {
        self.model
            .map_or(model != ModelName::Stress, |only| only == model)
    }

    fn bootstrap(&self) -> Bootstrap {
        Bootstrap {
            samples: self.samples as usize,
            seed: self.seed,
        }
    }
}

/// A table from outside Fechner.
pub enum Data {
    Confusion(Confusion),
    Proximities(Proximities),
    Psychometric(IndexMap<String, Vec<Point>>),
}

#[derive(Default)]
pub struct Inputs {
    pub sessions: Vec<Session>,
    /// Each with its file's name.
    pub tables: Vec<(String, Data)>,
    pub space: Option<Space>,
}

#[derive(Default)]
pub struct Analysis {
    pub title: String,
    /// What was left out, or kept apart.
    pub notes: Vec<String>,
    pub findings: Vec<Finding>,
    pub methods: Vec<String>,
}

type Job<'a> = Box<dyn FnOnce() -> Result<Vec<Finding>> + Send + 'a>;

fn table_job<'a>(
    name: &str,
    data: &'a Data,
    space: Option<&'a Space>,
    options: &'a Options,
) -> Job<'a> {
    let scope = Scope {
        experiment: name.into(),
        ..Scope::default()
    };
    Box::new(move || match data {
        Data::Confusion(table) => {
            let mut findings = confusions::analyse(table, &scope, &[], options);
            if let Some(space) = space.filter(|_| options.wants(ModelName::Distance)) {
                findings.extend(distance::in_given_space(table, space, &scope, options)?);
            }
            Ok(findings)
        }
        Data::Proximities(data) => Ok(scaling::analyse(data, &scope, &[], options)?.0),
        Data::Psychometric(series) => psychometric::of_table(series, &scope, options),
    })
}

/// `progress` hears how many jobs there are each time that one ends.
pub fn analyse(
    inputs: &Inputs,
    options: &Options,
    progress: &(dyn Fn(usize) + Sync),
) -> Result<Analysis> {
    let (groups, notes) = units::groups(&inputs.sessions, options);
    let mut jobs = sessions::jobs(&groups, inputs.space.as_ref(), options)?;
    jobs.extend(
        inputs
            .tables
            .iter()
            .map(|(name, data)| table_job(name, data, inputs.space.as_ref(), options)),
    );
    let count = jobs.len();
    let done = jobs
        .into_par_iter()
        .with_max_len(1)
        .map(|job| job().inspect(|_| progress(count)));
    let mut findings: Vec<Finding> = done
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .flatten()
        .collect();
    if findings.is_empty() && (options.model.is_some() || groups.is_empty()) {
        let remedy = match options.model {
            _ if !notes.is_empty() => notes.join(" "),
            Some(ModelName::Distance) => {
                "give confusions with --space FILE, or sessions of both ratings and identification"
                    .into()
            }
            Some(ModelName::Grt | ModelName::IndependentDecisions) => {
                "it needs a 4 x 4 table, in the order a1b1, a1b2, a2b1, a2b2".into()
            }
            _ => "leave out --model to see which apply; choice and all-or-none need a square table"
                .into(),
        };
        return Err(Error::input(
            "there is nothing here to fit that way",
            remedy,
        ));
    }
    if options.model.is_none() {
        // One protocol's precision is what a planner came for; in a whole study it would bury the results.
        let place = if groups.len() == 1 { 0 } else { findings.len() };
        findings.splice(place..place, recovery::summarise(&groups, &findings));
        findings.extend(groups.iter().filter_map(methods::timing));
    }
    let scopes: indexmap::IndexSet<String> = findings
        .iter()
        .map(|finding| finding.scope.label())
        .collect();
    findings.sort_by_cached_key(|finding| {
        (
            finding.model == "timing",
            scopes.get_index_of(&finding.scope.label()),
        )
    });
    let titles = groups
        .iter()
        .map(|group| group.design().title.as_str())
        .chain(inputs.tables.iter().map(|(name, _)| name.as_str()));
    let title = itertools::Itertools::unique(titles)
        .take(3)
        .collect::<Vec<_>>()
        .join("; ");
    let methods = groups
        .iter()
        .map(methods::paragraph)
        .chain([methods::statistics(options)])
        .collect();
    Ok(Analysis {
        title,
        notes,
        findings,
        methods,
    })
}
