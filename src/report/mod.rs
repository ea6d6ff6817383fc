//! An analysis as terminal text, JSON, and an HTML page with its figures.

mod csv;
pub mod files;
mod html;
mod svg;
mod text;

pub use csv::numbers;
pub use html::{MARK, page};
pub use text::summary;

use crate::analysis::finding::{Analysis, Finding};

pub fn json(analysis: &Analysis) -> String {
    let fits: Vec<_> = analysis.findings.iter().map(Finding::json).collect();
    serde_json::json!({"fits": fits, "notes": analysis.notes}).to_string()
}
