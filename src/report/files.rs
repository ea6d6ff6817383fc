//! Writing a report. It replaces an earlier report, and nothing else.

use crate::analysis::figure::Figure;
use crate::analysis::finding::{Analysis, Finding};
use crate::base::diagnostic::Result;
use crate::base::files;
use crate::report::{MARK, numbers, page};
use maud::Markup;
use std::path::{Path, PathBuf};

const FIGURES: &str = "figures";

/// A page by itself.
pub fn write_page(analysis: &Analysis, path: &Path) -> Result<()> {
    earlier_page(path)?;
    let html = page(analysis, &mut |_, _, _| None);
    files::replace(path, html.as_bytes())
}

/// `report.html` in a folder, with each figure as SVG and CSV beside it.
pub fn write(analysis: &Analysis, folder: &Path) -> Result<PathBuf> {
    let path = folder.join("report.html");
    if let Some(earlier) = earlier_page(&path)? {
        remove_linked_figures(&earlier, folder);
    }
    files::make_folder(&folder.join(FIGURES))?;

    // The page is written even if a figure cannot be.
    let mut figures = FigureFiles { folder, number: 0 };
    let mut failure = None;
    let mut save = |finding: &Finding, figure: &Figure, drawing: &Markup| match figures
        .save(finding, figure, drawing)
    {
        Ok(stem) => Some(stem),
        Err(error) => {
            failure = Some(error);
            None
        }
    };
    files::replace(&path, page(analysis, &mut save).as_bytes())?;

    match failure {
        Some(error) => Err(error),
        None => Ok(path),
    }
}

/// The report that is already there, if any. Refuses a file that is not one.
fn earlier_page(path: &Path) -> Result<Option<String>> {
    let bytes = files::read(path).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    if text.contains(MARK) {
        return Ok(Some(text.into_owned()));
    }

    files::refuse_existing(path)?;
    Ok(None)
}

fn remove_linked_figures(page: &str, folder: &Path) {
    let link_start = format!("href=\"{FIGURES}/");
    for rest in page.split(&link_start).skip(1) {
        let name = rest.split_once('"').map_or(rest, |(name, _)| name);
        let leaves_folder = name.contains(['/', '\\']);
        if !leaves_folder {
            // One that has gone already needs no removing.
            let _ = std::fs::remove_file(folder.join(FIGURES).join(name));
        }
    }
}

/// Numbers and saves a report's figures.
struct FigureFiles<'a> {
    /// The report's folder.
    folder: &'a Path,
    /// The latest figure's.
    number: usize,
}

impl FigureFiles<'_> {
    /// Gives the files' path from the page, without an ending.
    fn save(&mut self, finding: &Finding, figure: &Figure, drawing: &Markup) -> Result<String> {
        let title = format!("{} {}", finding.scope.observer, figure.title());
        let stem = self.next_free_stem(&files::slug(&title.to_lowercase()));

        files::create(&self.path(&stem, "svg"), drawing.0.as_bytes())?;
        files::create(&self.path(&stem, "csv"), &numbers(figure))?;
        Ok(stem)
    }

    /// Skips any number under which a user's file has this name.
    fn next_free_stem(&mut self, name: &str) -> String {
        loop {
            self.number += 1;
            let stem = format!("{FIGURES}/{:03}-{name}", self.number);
            if !self.path(&stem, "svg").exists() && !self.path(&stem, "csv").exists() {
                return stem;
            }
        }
    }

    fn path(&self, stem: &str, ending: &str) -> PathBuf {
        self.folder.join(format!("{stem}.{ending}"))
    }
}
