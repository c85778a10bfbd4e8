//! The pieces of Markdown that several commands share.

mod escape;

pub use escape::{escape, link};

use super::findings;
use crate::finding::Finding;

/// A table of users' text. A heading that starts with `>` aligns its column to the right.
pub fn grid(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut out = line(header.iter().map(|heading| heading.trim_start_matches('>')));
    out += &line(header.iter().copied().map(alignment));
    for row in rows {
        let cells = Vec::from_iter(row.iter().map(|cell| escape(cell)));
        out += &line(cells.iter().map(String::as_str));
    }
    out
}

fn alignment(heading: &str) -> &'static str {
    if heading.starts_with('>') {
        "--:"
    } else {
        "---"
    }
}

fn line<'a>(cells: impl Iterator<Item = &'a str>) -> String {
    format!("| {} |\n", Vec::from_iter(cells).join(" | "))
}

/// One finding, with the other places that have it.
pub fn item(group: &[&Finding]) -> String {
    let finding = group[0];
    let mut out = format!(
        "- **{}** `{}`: {}\n",
        finding.severity,
        finding.code.name,
        escape(&finding.message)
    );
    for (label, detail) in [
        ("at", finding.location()),
        ("also", findings::other_places(group)),
        ("note", finding.note.clone()),
        ("help", finding.help.clone()),
    ] {
        if let Some(detail) = detail {
            out += &format!("  - {label}: {}\n", escape(&detail));
        }
    }
    if let Some(rule) = finding.rule {
        out += &format!("  - rule: {}\n", link(rule));
    }
    out
}
