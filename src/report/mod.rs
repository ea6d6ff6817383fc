//! An analysis as terminal text, JSON, and an HTML page with its figures.

mod axis;
pub mod files;
mod html;
mod svg;
mod text;

pub use html::{MARK, page};
pub use svg::numbers;
pub use text::summary;

use crate::analysis::Analysis;

pub fn json(analysis: &Analysis) -> String {
    let fits: Vec<_> = analysis
        .findings
        .iter()
        .map(crate::analysis::Finding::json)
        .collect();
    serde_json::json!({"fits": fits, "notes": analysis.notes}).to_string()
}
