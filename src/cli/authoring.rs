//! `new`, `check`, `preview`, `render`, `sheet` and `schema`.

use super::{DisplayOptions, print};
use crate::base::diagnostic::{Error, Fault, Result};
use crate::base::files;
use crate::base::units::counted;
use crate::procedure::Registry;
use crate::protocol::Experiment;
use crate::protocol::spec::{Spec, StudySpec};
use crate::protocol::{Plan, Rig, Source, builtin};
use crate::record::calibration::Calibration;
use crate::rig::drivers::{pictures, preview};
use crate::rig::settings::Settings;
use crate::session::Composer;
use itertools::Itertools;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(clap::Args)]
struct Planned {
    /// The protocol's file, or a template's name
    protocol: PathBuf,
    #[command(flatten)]
    display: DisplayOptions,
}

impl Planned {
    fn read(&self, registry: Registry) -> Result<(Arc<Plan>, Calibration)> {
        let (protocol, (calibration, hertz)) = (
            Experiment::read(&self.protocol, registry)?.only_protocol()?,
            self.display.read()?,
        );
        Ok((
            Plan::new(&protocol, Rig::new(&calibration, hertz), 0)?.into(),
            calibration,
        ))
    }
}

#[derive(clap::Args)]
pub struct Schema {
    /// That of studies instead
    #[arg(long)]
    study: bool,
}

impl Schema {
    fn text(&self) -> String {
        format!(
            "{:#}\n",
            if self.study {
                schemars::schema_for!(StudySpec)
            } else {
                schemars::schema_for!(Spec)
            }
            .as_value()
        )
    }

    pub fn run(self) -> Result<()> {
        print(self.text())
    }
}

#[derive(clap::Args)]
pub struct New {
    /// Leave it out to list them
    template: Option<String>,
    /// The file to write [default: the template's name]
    file: Option<PathBuf>,
}

impl New {
    pub fn run(self) -> Result<()> {
        let text = |name: &str| {
            builtin::file(name)
                .map(String::from_utf8_lossy)
                .unwrap_or_default()
        };
        let Some(name) = self
            .template
            .as_deref()
            .map(|name| name.trim_end_matches(".json"))
        else {
            let about = |name| {
                text(name)
                    .lines()
                    .next()
                    .unwrap_or("")
                    .trim_start_matches("// ")
                    .to_owned()
            };
            return print(
                builtin::templates()
                    .map(|name| format!("{name:28}{}", about(name)))
                    .join("\n"),
            );
        };
        if builtin::templates().all(|known| known != name) {
            return Err(Fault::unknown("template", name, builtin::templates()).into());
        }
        let (path, template) = (
            self.file.unwrap_or_else(|| format!("{name}.json").into()),
            text(name),
        );
        let schema = Schema {
            study: Source::parse(name, template.as_bytes())?
                .json
                .get("study")
                .is_some(),
        };
        let schema_file = if schema.study {
            "fechner-study.schema.json"
        } else {
            "fechner.schema.json"
        };
        files::create(
            &path,
            template
                .replacen(
                    "{\n",
                    &format!("{{\n  \"$schema\": \"{schema_file}\",\n"),
                    1,
                )
                .as_bytes(),
        )?;
        let schema = schema.text();
        for (name, bytes) in builtin::companions(template.as_bytes())
            .into_iter()
            .chain([(schema_file, schema.as_bytes())])
        {
            let beside = path.with_file_name(name);
            match files::read(&beside) {
                Ok(there) if there != bytes => {
                    eprintln!(
                        "note: {} is already there, and is used as it is",
                        beside.display()
                    )
                }
                Ok(_) => {}
                Err(_) => files::create(&beside, bytes)?,
            }
        }
        print(format!(
            "Wrote {0}. Next: fechner check {0}",
            path.display()
        ))
    }
}

#[derive(clap::Args)]
pub struct Check {
    #[command(flatten)]
    planned: Planned,
}

impl Check {
    pub fn run(self, registry: Registry) -> Result<()> {
        let (experiment, (calibration, hertz)) = (
            Experiment::read(&self.planned.protocol, registry)?,
            self.planned.display.read()?,
        );
        let protocols = experiment
            .protocols
            .iter()
            .unique_by(|protocol| &protocol.source.file);
        let plans: Vec<Plan> = protocols
            .map(|protocol| Plan::new(protocol, Rig::new(&calibration, hertz), 0))
            .try_collect()?;
        let parts = experiment.study.iter().flat_map(|study| &study.parts);
        let parts = parts
            .map(|part| {
                format!(
                    "Part {}: {} of {}\n",
                    part.name,
                    counted(part.sessions.unwrap_or(1) as usize, "session"),
                    part.protocol
                )
            })
            .join("");
        print(parts + &plans.iter().map(Plan::describe).join("\n\n"))
    }
}

#[derive(clap::Args)]
pub struct Preview {
    #[command(flatten)]
    planned: Planned,
    /// Write a contact sheet of the stimuli instead of opening a window
    #[arg(long, value_name = "PNG")]
    out: Option<PathBuf>,
}

impl Preview {
    pub fn run(self, registry: Registry) -> Result<()> {
        let Some(out) = &self.out else {
            return preview::show(
                &self.planned.protocol,
                registry,
                &self.planned.display.calibration.or_nominal()?,
                Settings::read()?.monitor.as_deref(),
            );
        };
        let (plan, calibration) = self.planned.read(registry)?;
        let mut entries = pictures::showable(&plan);
        let note = if entries.len() > 64 {
            "These are the first 64 stimuli."
        } else {
            ""
        };
        entries.truncate(64);
        pictures::write_for_viewing(
            &Composer::plain(plan, 0).gallery(&entries, note),
            &calibration,
            out,
        )
    }
}

#[derive(clap::Args)]
pub struct Sheet {
    #[command(flatten)]
    planned: Planned,
    /// The picture to write
    #[arg(long, value_name = "PNG")]
    out: PathBuf,
}

impl Sheet {
    pub fn run(self, registry: Registry) -> Result<()> {
        let (plan, calibration) = self.planned.read(registry)?;
        if plan.protocol.spec.sheet.is_none() {
            return Err(Error::input(
                format!("{} has no sheet", plan.protocol.source.file),
                "add \"sheet\": {\"stimuli\": [...]}, or use `preview --out`",
            ));
        }
        pictures::write_for_viewing(
            &Composer::plain(plan.clone(), 0).sheet(plan.protocol.title()),
            &calibration,
            &self.out,
        )
    }
}

#[derive(clap::Args)]
pub struct Render {
    #[command(flatten)]
    planned: Planned,
    /// The stimulus's name
    #[arg(long, value_name = "NAME")]
    stimulus: String,
    /// The picture to write
    #[arg(long, value_name = "PNG")]
    out: PathBuf,
    /// A contrast in place of the stimulus's own
    #[arg(long, value_name = "M", allow_hyphen_values = true, value_parser = finite)]
    contrast: Option<f64>,
    /// The seed of any noise
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The frame, counted from the stimulus's onset
    #[arg(long, value_name = "N", default_value_t = 0)]
    frame: u32,
}

fn finite(text: &str) -> std::result::Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|value: &f64| value.abs() < 1e7)
        .ok_or("give a number, such as 0.03")
}

impl Render {
    pub fn run(self, registry: Registry) -> Result<()> {
        let (plan, calibration) = self.planned.read(registry)?;
        pictures::write(
            &pictures::stimulus(&plan, &self.stimulus, self.contrast, self.seed, self.frame)?,
            &calibration,
            &self.out,
        )
    }
}
