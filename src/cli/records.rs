//! `export` and `replay`.

use super::output::written;
use crate::base::diagnostic::{Error, Result};
use crate::base::files;
use crate::procedure::Registry;
use crate::protocol::stored;
use crate::record::export;
use crate::record::read::{JOURNAL, read_session, session_folders};
use crate::record::session::Session;
use crate::rig::drivers::pictures;
use itertools::Itertools;
use rayon::prelude::*;
use std::path::{Path, PathBuf};

pub fn sessions_at(path: &Path) -> Result<Vec<Session>> {
    std::fs::metadata(path).map_err(|error| Error::unreadable(path, error))?;
    let folders = session_folders(path);
    if folders.is_empty() {
        return Err(Error::input(
            format!("there is no session at or under {}", path.display()),
            format!("give a folder that holds a {JOURNAL}, or one above it"),
        ));
    }

    let mut sessions: Vec<Session> = folders
        .par_iter()
        .map(|folder| read_session(folder))
        .collect::<Result<_>>()?;
    stored::migrate(&mut sessions)?;
    Ok(sessions)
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
    fn sessions(&self) -> Result<Vec<Session>> {
        let mut found = Vec::new();
        for path in &self.paths {
            found.extend(sessions_at(path)?);
        }

        let sessions = found.into_iter().unique_by(Session::identity).collect_vec();
        for damage in sessions.iter().flat_map(|session| &session.damage) {
            eprintln!("warning: {damage}; the intact trials are exported");
        }
        Ok(sessions)
    }

    pub fn run(self) -> Result<()> {
        let sessions = self.sessions()?;
        match (self.format, &self.out) {
            (Format::Csv, None) => written(export::csv(&sessions, std::io::stdout().lock())),
            (_, None) => Err(Error::input(
                "this format cannot go to standard output",
                "name a place for it with --out",
            )),
            (Format::Csv, Some(path)) => {
                let mut bytes = Vec::new();
                written(export::csv(&sessions, &mut bytes))?;
                files::create(path, &bytes)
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
        let session = stored::open(&self.session)?;
        let scene = pictures::replay(&session, self.trial, self.frame, registry)?;
        pictures::write(&scene, &session.header.calibration, &self.out)
    }
}
