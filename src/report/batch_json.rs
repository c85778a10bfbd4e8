//! The JSON of a batch of estimates, in pieces that can be printed as they come.

use super::batch::BatchEnd;
use super::json;
use crate::sim::calibration::batch::BatchRow;

/// Up to the opening of the list of rows.
pub fn start() -> serde_json::Result<String> {
    let whole = json::render(&serde_json::json!({ "rows": [] }))?;
    Ok(whole.trim_end_matches([']', '}', '\n']).to_owned())
}

/// The row with this `index`, from 0.
pub fn row(row: &BatchRow, index: usize) -> serde_json::Result<String> {
    let separator = if index == 0 { "\n" } else { ",\n" };
    let indented = textwrap::indent(json::pretty(row)?.trim_end(), "    ");
    Ok(format!("{separator}{indented}"))
}

/// From the closing of the list of rows.
pub fn end(end: &BatchEnd) -> serde_json::Result<String> {
    Ok(json::pretty(end)?.replacen('{', "\n  ],", 1))
}
