//! `fit`, and the report that follows a session.

use super::output::print;
use super::records::sessions_at;
use crate::analysis::finding::Analysis;
use crate::analysis::options::{Options, Rate};
use crate::analysis::run::{Inputs, analyse};
use crate::analysis::tables;
use crate::base::diagnostic::Result;
use crate::fit::distance::Loss;
use crate::fit::indscal::MOST_DIMENSIONS;
use crate::fit::psychometric::Sigmoid;
use crate::record::read::JOURNAL;
use crate::{report, studies};
use clap::Parser;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use itertools::Itertools;
use std::path::{Path, PathBuf};

/// A value's name on the command line, the value, and its help.
type Choice<T> = (&'static str, T, &'static str);

const LOSSES: &[Choice<Loss>] = &[
    (
        "squares",
        Loss::Squares,
        "Squared error on proportions, as in the report",
    ),
    (
        "likelihood",
        Loss::Likelihood,
        "Minus the multinomial log-likelihood",
    ),
];

const SIGMOIDS: &[Choice<Sigmoid>] = &[
    ("normal", Sigmoid::Normal, "The cumulative normal"),
    ("logistic", Sigmoid::Logistic, "The logistic"),
    ("gumbel", Sigmoid::Gumbel, "1 - exp(-exp z)"),
    (
        "weibull",
        Sigmoid::Weibull,
        "The Gumbel on the log of the level",
    ),
];

const VARIANTS: &[Choice<char>] = &[
    (
        "A",
        'A',
        "The scaling's weights, and none on the appended dimension",
    ),
    ("B", 'B', "Free weights, and none on the appended dimension"),
    (
        "C",
        'C',
        "The scaling's ratios, and a free weight on the appended dimension",
    ),
    ("D", 'D', "All weights free"),
];

fn one_of<T: Copy + Send + Sync>(
    choices: &'static [Choice<T>],
) -> impl TypedValueParser<Value = T> {
    let names = choices
        .iter()
        .map(|&(name, _, help)| PossibleValue::new(name).help(help));
    PossibleValuesParser::new(names).map(|given| {
        let found = choices
            .iter()
            .find(|(name, ..)| name.eq_ignore_ascii_case(&given));
        found.expect("only these names are let through").1
    })
}

fn model_names() -> PossibleValuesParser {
    PossibleValuesParser::new(studies::catalogue().iter().map(|model| model.name).unique())
}

fn rate(text: &str) -> std::result::Result<Rate, &'static str> {
    match text.parse::<f64>() {
        Ok(rate) if (0.0..=0.5).contains(&rate) => Ok(Rate::Fixed(rate)),
        _ if text == "free" => Ok(Rate::Free),
        _ => Err("give a number from 0 to 0.5, or `free`"),
    }
}

#[derive(Parser)]
pub struct Fit {
    /// Sessions, folders of them, or CSV tables
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print JSON instead of a summary, and write a report only if --out is given
    #[arg(long)]
    json: bool,
    /// The report's folder [default: report]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Coordinates for the distance model: stimulus, then one column a dimension
    #[arg(long, value_name = "FILE")]
    space: Option<PathBuf>,
    /// Fit only this model [default: all that apply]
    #[arg(long, value_parser = model_names())]
    model: Option<String>,
    /// Bootstrap samples for each estimate; 0 is quickest, and gives few intervals
    #[arg(long, default_value_t = 1000, value_parser = clap::value_parser!(u32).range(..=100_000))]
    samples: u32,
    /// The seed of the bootstrap
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Include pilot sessions
    #[arg(long)]
    pilots: bool,
    /// Fit each session by itself, instead of pooling an observer's sessions
    #[arg(long)]
    by_session: bool,
    /// Pool blocks that differ only in name
    #[arg(long)]
    pool_blocks: bool,
    /// Dimensions of a scaling [default: each number up to 4, with at most 3 used further]
    #[arg(long, value_parser = clap::value_parser!(u8).range(1..=MOST_DIMENSIONS as i64))]
    dimensions: Option<u8>,
    /// The physical measure appended to a scaled space: periodicity (the rank of the cycles), cycles, or your own
    #[arg(long, value_name = "MEASURE", default_value = "periodicity")]
    append: String,
    /// What the distance model minimises
    #[arg(long, default_value = "squares", value_parser = one_of(LOSSES))]
    loss: Loss,
    /// Give the distance model response biases
    #[arg(long)]
    biases: bool,
    /// The report's variants to fit in --space, whose last dimension is the appended one [default: D, all weights free]
    #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = one_of(VARIANTS))]
    variant: Vec<char>,
    /// The scaling's weights for variants A and C, such as 0.34,0.26,0.41
    #[arg(long, value_delimiter = ',')]
    weights: Vec<f64>,
    /// The shape of psychometric functions [default: weibull if all levels are above 0, else normal]
    #[arg(long, value_parser = one_of(SIGMOIDS))]
    sigmoid: Option<Sigmoid>,
    /// Fit psychometric functions on the log of the level
    #[arg(long)]
    log_axis: bool,
    /// The lower asymptote, or `free` [default: chance in a forced choice, else free]
    #[arg(long, value_parser = rate)]
    guess: Option<Rate>,
    /// The lapse rate, or `free` [default: 0.02 for adaptive runs, else free]
    #[arg(long, value_parser = rate)]
    lapse: Option<Rate>,
}

impl Fit {
    fn options(&self) -> Options {
        Options {
            model: self.model.clone(),
            samples: self.samples,
            seed: self.seed,
            pilots: self.pilots,
            by_session: self.by_session,
            pool_blocks: self.pool_blocks,
            dimensions: self.dimensions,
            append: self.append.clone(),
            loss: self.loss,
            biases: self.biases,
            variants: self.variant.clone(),
            weights: self.weights.clone(),
            sigmoid: self.sigmoid,
            log_axis: self.log_axis,
            guess: self.guess,
            lapse: self.lapse,
        }
    }

    fn inputs(&self) -> Result<Inputs> {
        let space = self.space.as_deref().map(tables::space).transpose()?;
        let mut inputs = Inputs {
            space,
            ..Inputs::default()
        };
        for path in &self.paths {
            if path.is_dir() || path.ends_with(JOURNAL) {
                inputs.sessions.extend(sessions_at(path)?);
            } else {
                let name = path.file_stem().unwrap_or_default().to_string_lossy();
                inputs.tables.push((name.into(), tables::read(path)?));
            }
        }
        Ok(inputs)
    }

    fn analyse(&self) -> Result<Analysis> {
        let inputs = self.inputs()?;
        let style = ProgressStyle::with_template("Fitting {wide_bar} {pos}/{len}")
            .expect("the template is fixed");
        let bar = ProgressBar::no_length()
            .with_style(style)
            .with_finish(ProgressFinish::AndClear);
        analyse(&inputs, &studies::catalogue(), &self.options(), &|jobs| {
            bar.set_length(jobs as u64);
            bar.inc(1);
        })
    }

    pub fn run(self) -> Result<()> {
        let analysis = self.analyse()?;
        print(if self.json {
            report::json(&analysis)
        } else {
            report::summary(&analysis)
        })?;

        if self.out.is_some() || !self.json {
            let folder = self.out.unwrap_or_else(|| "report".into());
            eprintln!(
                "\nReport: {}",
                report::files::write(&analysis, &folder)?.display()
            );
        }
        Ok(())
    }
}

/// Prints a session's summary, and writes its report into its folder.
pub fn report_session(folder: &Path) -> Result<()> {
    let fit = Fit {
        paths: vec![folder.into()],
        ..Fit::parse_from(["fit", "--pilots", "."])
    };
    let mut analysis = fit.analyse()?;
    let page = report::files::write(&analysis, folder)?;

    // The observer's own result should not scroll away under the models.
    analysis
        .findings
        .retain(|finding| finding.headline && finding.model != "comparison");
    print(format!(
        "{}\nReport: {}",
        report::summary(&analysis),
        page.display()
    ))
}
