//! `fit`, `export` and `replay`.

use super::{print, written};
use crate::analysis::tables;
use crate::analysis::{self, Analysis, Inputs, Options};
use crate::base::diagnostic::{Error, Result};
use crate::base::files;
use crate::procedure::Registry;
use crate::record::JOURNAL;
use crate::record::export;
use crate::record::read_session;
use crate::record::session_folders;
use crate::report;
use crate::report::files as reports;
use crate::rig::drivers::pictures;
use crate::session::Session;
use clap::Parser;
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use std::path::{Path, PathBuf};

fn sessions_at(path: &Path) -> Result<Vec<Session>> {
    std::fs::metadata(path).map_err(|error| Error::unreadable(path, error))?;
    match session_folders(path).as_slice() {
        [] => Err(Error::input(
            format!("there is no session at or under {}", path.display()),
            format!("give a folder that holds a {JOURNAL}, or one above it"),
        )),
        folders => folders
            .par_iter()
            .map(|folder| read_session(folder))
            .collect(),
    }
}

fn analyse(inputs: &Inputs, options: &Options) -> Result<Analysis> {
    let style = ProgressStyle::with_template("Fitting {wide_bar} {pos}/{len}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::no_length()
        .with_style(style)
        .with_finish(indicatif::ProgressFinish::AndClear);
    analysis::analyse(inputs, options, &|jobs| {
        bar.set_length(jobs as u64);
        bar.inc(1);
    })
}

/// Prints a session's summary, and writes its report into its folder.
pub fn report_session(folder: &Path) -> Result<()> {
    let options = Fit::parse_from(["fit", "--pilots", "."]).options;
    let mut analysis = analyse(
        &Inputs {
            sessions: vec![read_session(folder)?],
            ..Inputs::default()
        },
        &options,
    )?;
    let page = reports::write(&analysis, folder)?;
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
    #[command(flatten)]
    options: Options,
}

impl Fit {
    pub fn run(self) -> Result<()> {
        let mut inputs = Inputs {
            space: self.space.as_deref().map(tables::space).transpose()?,
            ..Inputs::default()
        };
        for path in &self.paths {
            match path.is_dir() || path.ends_with(JOURNAL) {
                true => inputs.sessions.extend(sessions_at(path)?),
                false => inputs.tables.push((
                    path.file_stem()
                        .unwrap_or_default()
                        .to_string_lossy()
                        .into(),
                    tables::read(path)?,
                )),
            }
        }
        let analysis = analyse(&inputs, &self.options)?;
        print(if self.json {
            report::json(&analysis)
        } else {
            report::summary(&analysis)
        })?;
        if let Some(folder) = self.out.or((!self.json).then(|| "report".into())) {
            eprintln!(
                "\nReport: {}",
                reports::write(&analysis, &folder)?.display()
            );
        }
        Ok(())
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Csv,
    /// An .xlsx file, in which names stay text
    Spreadsheet,
    Bids,
    PsychDs,
}

#[derive(clap::Args)]
pub struct Export {
    /// Sessions, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[arg(long, default_value = "csv")]
    format: Format,
    /// A new file or, for BIDS and Psych-DS, a new folder [default: standard output, for CSV]
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
}

impl Export {
    pub fn run(self) -> Result<()> {
        let found = self
            .paths
            .iter()
            .map(|path| sessions_at(path))
            .collect::<Result<Vec<_>>>()?;
        let sessions: Vec<Session> =
            itertools::Itertools::unique_by(found.into_iter().flatten(), Session::identity)
                .collect();
        sessions
            .iter()
            .flat_map(|session| &session.damage)
            .for_each(|damage| eprintln!("warning: {damage}; the intact trials are exported"));
        match (self.format, &self.out) {
            (Format::Csv, None) => written(export::csv(&sessions, std::io::stdout().lock())),
            (_, None) => Err(Error::input(
                "this format cannot go to standard output",
                "name a place for it with --out",
            )),
            (Format::Csv, Some(path)) => {
                let mut bytes = Vec::new();
                written(export::csv(&sessions, &mut bytes))
                    .and_then(|()| files::create(path, &bytes))
            }
            (Format::Spreadsheet, Some(path)) => export::spreadsheet(&sessions, path),
            (Format::Bids, Some(path)) => export::bids(&sessions, path),
            (Format::PsychDs, Some(path)) => export::psych_ds(&sessions, path),
        }
    }
}

#[derive(clap::Args)]
pub struct Replay {
    /// The session's folder
    session: PathBuf,
    /// The trial's number
    #[arg(long, value_name = "N")]
    trial: u32,
    /// The frame, counted from the stimulus's onset
    #[arg(
        long,
        value_name = "N",
        default_value_t = 0,
        allow_negative_numbers = true
    )]
    frame: i64,
    /// The picture to write
    #[arg(long, value_name = "PNG")]
    out: PathBuf,
}

impl Replay {
    pub fn run(self, registry: Registry) -> Result<()> {
        let session = read_session(&self.session)?;
        pictures::write(
            &pictures::replay(&session, self.trial, self.frame, registry)?,
            &session.header.calibration,
            &self.out,
        )
    }
}
