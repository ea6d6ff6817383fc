//! `check`, `preview`, `render` and `sheet`.

use super::options::DisplayOptions;
use super::output::print;
use crate::base::diagnostic::{Error, Result};
use crate::base::units::{Quantity, counted};
use crate::procedure::Registry;
use crate::protocol::check::checked;
use crate::protocol::describe::describe;
use crate::protocol::document::Protocol;
use crate::protocol::experiment::Experiment;
use crate::protocol::plan::Plan;
use crate::record::calibration::Calibration;
use crate::rig::drivers::{pictures, preview};
use crate::rig::settings::Settings;
use crate::session::gallery::gallery;
use itertools::Itertools;
use std::path::PathBuf;
use std::sync::Arc;

const MOST_ON_A_SHEET: usize = 64;

#[derive(clap::Args)]
struct Subject {
    /// The protocol's file, or a template's name
    protocol: PathBuf,
    #[command(flatten)]
    display: DisplayOptions,
}

struct Planned {
    protocol: Arc<Protocol>,
    plan: Plan,
    calibration: Calibration,
}

impl Subject {
    fn plan(&self, registry: Registry) -> Result<Planned> {
        let protocol = Experiment::read(&self.protocol, registry)?.only_protocol()?;
        let (calibration, display) = self.display.read()?;
        let plan = checked(&protocol, &display, 0).accept()?;
        Ok(Planned {
            protocol,
            plan,
            calibration,
        })
    }
}

#[derive(clap::Args)]
pub struct Check {
    #[command(flatten)]
    subject: Subject,
}

impl Check {
    pub fn run(self, registry: Registry) -> Result<()> {
        let experiment = Experiment::read(&self.subject.protocol, registry)?;
        let (_, display) = self.subject.display.read()?;

        let mut parts = String::new();
        for part in experiment.study.iter().flat_map(|study| &study.parts) {
            let sessions = counted(part.sessions.unwrap_or(1) as usize, "session");
            parts += &format!("Part {}: {sessions} of {}\n", part.name, part.protocol);
        }

        let mut descriptions = Vec::new();
        for protocol in experiment
            .protocols
            .iter()
            .unique_by(|protocol| &protocol.source.file)
        {
            descriptions.push(describe(&checked(protocol, &display, 0).accept()?));
        }
        print(parts + &descriptions.join("\n\n"))
    }
}

#[derive(clap::Args)]
pub struct Preview {
    #[command(flatten)]
    subject: Subject,
    /// Write a contact sheet of the stimuli instead of opening a window
    #[arg(long, value_name = "PNG")]
    out: Option<PathBuf>,
}

impl Preview {
    pub fn run(self, registry: Registry) -> Result<()> {
        let Some(out) = &self.out else {
            let calibration = self.subject.display.calibration.or_nominal()?;
            return preview::show(
                &self.subject.protocol,
                registry,
                &calibration,
                Settings::read()?.monitor.as_deref(),
            );
        };

        let Planned {
            plan, calibration, ..
        } = self.subject.plan(registry)?;
        let examples = plan.showable().take(MOST_ON_A_SHEET).cloned().collect_vec();
        let mut note = String::new();
        if plan.showable().count() > examples.len() {
            note = format!("These are the first {MOST_ON_A_SHEET} stimuli.");
        }
        pictures::write_for_viewing(&gallery(&plan, &examples, 0, &note), &calibration, out)
    }
}

#[derive(clap::Args)]
pub struct Sheet {
    #[command(flatten)]
    subject: Subject,
    /// The picture to write
    #[arg(long, value_name = "PNG")]
    out: PathBuf,
}

impl Sheet {
    pub fn run(self, registry: Registry) -> Result<()> {
        let Planned {
            protocol,
            plan,
            calibration,
        } = self.subject.plan(registry)?;
        if plan.sheet.is_empty() {
            return Err(Error::input(
                format!("{} has no sheet", protocol.source.file),
                "add \"sheet\": {\"stimuli\": [...]}, or use `preview --out`",
            ));
        }
        let scene = gallery(&plan, &plan.sheet, 0, &plan.design.title);
        pictures::write_for_viewing(&scene, &calibration, &self.out)
    }
}

#[derive(clap::Args)]
pub struct Render {
    #[command(flatten)]
    subject: Subject,
    /// The stimulus's name
    #[arg(long, value_name = "NAME")]
    stimulus: String,
    /// The picture to write
    #[arg(long, value_name = "PNG")]
    out: PathBuf,
    /// A contrast in place of the stimulus's own
    #[arg(long, value_name = "M", allow_hyphen_values = true, value_parser = contrast)]
    contrast: Option<f64>,
    /// The seed of any noise
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The frame, counted from the stimulus's onset
    #[arg(long, value_name = "N", default_value_t = 0)]
    frame: u32,
}

fn contrast(text: &str) -> std::result::Result<f64, &'static str> {
    match text.parse::<f64>() {
        Ok(value) if value.abs() < Quantity::LARGEST => Ok(value),
        _ => Err("give a number, such as 0.03"),
    }
}

impl Render {
    pub fn run(self, registry: Registry) -> Result<()> {
        let Planned {
            protocol,
            plan,
            calibration,
        } = self.subject.plan(registry)?;
        let example = pictures::example(&protocol, &plan, &self.stimulus, self.contrast)?;
        pictures::write(
            &pictures::alone(&plan, &example, self.seed, self.frame),
            &calibration,
            &self.out,
        )
    }
}
