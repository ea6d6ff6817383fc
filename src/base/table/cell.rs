//! What the text of one cell can mean.

pub fn is_missing(cell: &str) -> bool {
    ["", "nan", "na", "n/a", "#n/a"]
        .iter()
        .any(|word| cell.eq_ignore_ascii_case(word))
}

/// A finite number. It may have a decimal comma and a typographic minus.
pub fn number(cell: &str) -> Option<f64> {
    let value: f64 = cell
        .parse()
        .or_else(|_| cell.replacen(',', ".", 1).replace('\u{2212}', "-").parse())
        .ok()?;
    value.is_finite().then_some(value)
}

pub fn is_number(cell: &str) -> bool {
    number(cell).is_some()
}

/// Whether its comma could mark thousands, as in 1,200 but not in 0,200 or 1,2.
pub fn could_group_thousands(cell: &str) -> bool {
    let Some((before, after)) = cell
        .trim_start_matches(['+', '-', '\u{2212}'])
        .split_once(',')
    else {
        return false;
    };
    (1..=3).contains(&before.len()) && !before.starts_with('0') && after.len() == 3
}
