//! Writing CSV that is safe to open in a spreadsheet.

use crate::base::units::Quantity;

/// Text for a CSV cell. What a spreadsheet would run as a formula gets a leading apostrophe.
pub fn inert(text: &str) -> String {
    let start = text.trim_start();
    let starts_like_formula = start.len() > 1 && start.starts_with(['=', '+', '-', '@']);

    if starts_like_formula && Quantity::parse(text).is_none() {
        format!("'{text}")
    } else {
        text.into()
    }
}

pub fn to_csv(rows: impl IntoIterator<Item = Vec<String>>) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new()
        .flexible(true)
        .from_writer(Vec::new());
    for row in rows {
        writer.write_record(row).expect("memory takes any row");
    }
    writer.into_inner().unwrap_or_default()
}
