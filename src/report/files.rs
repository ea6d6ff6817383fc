//! Writing a report. It replaces an earlier report, and nothing else.

use crate::analysis::Analysis;
use crate::base::diagnostic::{Error, Result};
use crate::base::files;
use crate::report::{MARK, numbers, page};
use std::path::{Path, PathBuf};

const FIGURES: &str = "figures";

/// The report that is already there, if any.
fn earlier(path: &Path) -> Result<String> {
    let text = files::read(path)
        .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
        .unwrap_or_default();
    if text.contains(MARK) {
        Ok(text)
    } else {
        files::refuse_existing(path).map(|()| String::new())
    }
}

/// A page by itself.
pub fn write_page(analysis: &Analysis, path: &Path) -> Result<()> {
    earlier(path)?;
    files::replace(path, page(analysis, &mut |_, _, _| None).as_bytes())
}

/// `report.html` in a folder, with each figure as SVG and CSV beside it.
pub fn write(analysis: &Analysis, folder: &Path) -> Result<PathBuf> {
    let path = folder.join("report.html");
    let before = earlier(&path)?;
    let link = format!("href=\"{FIGURES}/");
    let links = before
        .split(&link)
        .skip(1)
        .filter_map(|rest| rest.split('"').next());
    for name in links.filter(|name| !name.contains(['/', '\\'])) {
        // One that has gone already needs no removing.
        let _ = std::fs::remove_file(folder.join(FIGURES).join(name));
    }
    files::make_folder(&folder.join(FIGURES))?;
    let (mut count, mut failure): (_, Option<Error>) = (0, None);
    let html = page(analysis, &mut |finding, figure, drawing| {
        let named = |count: usize| {
            format!(
                "{FIGURES}/{count:03}-{}",
                files::slug(
                    &format!("{} {}", finding.scope.observer, figure.title()).to_lowercase()
                )
            )
        };
        let file = |stem: &str, ending: &str| folder.join(format!("{stem}.{ending}"));
        count = (count + 1..).find(|&count| {
            ["svg", "csv"]
                .iter()
                .all(|ending| !file(&named(count), ending).exists())
        })?;
        let stem = named(count);
        let saved = files::create(&file(&stem, "svg"), drawing.0.as_bytes())
            .and_then(|()| files::create(&file(&stem, "csv"), &numbers(figure)));
        saved
            .map(|()| stem)
            .map_err(|error| failure = Some(error))
            .ok()
    });
    files::replace(&path, html.as_bytes())?;
    failure.map_or(Ok(path), Err)
}
