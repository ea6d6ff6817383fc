//! `new` and `schema`.

use super::output::print;
use crate::base::diagnostic::{Fault, Result};
use crate::base::files;
use crate::protocol::builtin;
use crate::protocol::source::Source;
use crate::protocol::spec::{study::StudySpec, top::Spec};
use itertools::Itertools;
use schemars::schema_for;
use std::borrow::Cow;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Schema {
    /// That of studies instead
    #[arg(long)]
    study: bool,
}

impl Schema {
    fn text(&self) -> String {
        let schema = if self.study {
            schema_for!(StudySpec)
        } else {
            schema_for!(Spec)
        };
        format!("{:#}\n", schema.as_value())
    }

    fn file(&self) -> &'static str {
        if self.study {
            "fechner-study.schema.json"
        } else {
            "fechner.schema.json"
        }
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

fn text_of(template: &str) -> Cow<'static, str> {
    builtin::file(template)
        .map(String::from_utf8_lossy)
        .unwrap_or_default()
}

/// A template's first line is a comment that says what it is.
fn entry(template: &str) -> String {
    let text = text_of(template);
    let about = text.lines().next().unwrap_or("").trim_start_matches("// ");
    format!("{template:28}{about}")
}

fn write_unless_there(path: &Path, bytes: &[u8]) -> Result<()> {
    let Ok(there) = files::read(path) else {
        return files::create(path, bytes);
    };
    if there != bytes {
        eprintln!(
            "note: {} is already there, and is used as it is",
            path.display()
        );
    }
    Ok(())
}

impl New {
    pub fn run(self) -> Result<()> {
        let Some(name) = self
            .template
            .as_deref()
            .map(|name| name.trim_end_matches(".json"))
        else {
            return print(builtin::templates().map(entry).join("\n"));
        };
        if builtin::templates().all(|known| known != name) {
            return Err(Fault::unknown("template", name, builtin::templates()).into());
        }

        let text = text_of(name);
        let schema = Schema {
            study: Source::parse(name, text.as_bytes())?
                .json
                .get("study")
                .is_some(),
        };
        let opening = format!("{{\n  \"$schema\": \"{}\",\n", schema.file());
        let path = self.file.unwrap_or_else(|| format!("{name}.json").into());
        files::create(&path, text.replacen("{\n", &opening, 1).as_bytes())?;

        for (name, bytes) in builtin::companions(text.as_bytes()) {
            write_unless_there(&path.with_file_name(name), bytes)?;
        }
        write_unless_there(
            &path.with_file_name(schema.file()),
            schema.text().as_bytes(),
        )?;
        print(format!(
            "Wrote {0}. Next: fechner check {0}",
            path.display()
        ))
    }
}
