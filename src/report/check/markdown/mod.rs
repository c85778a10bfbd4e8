//! Markdown, for a pull request or a job's summary.

mod objections;
mod repository_paths;

use super::overview::{self, Conclusion};
use super::row::{self, ResultRow};
use crate::check::Report;
use crate::report::findings;
use crate::report::markdown::{escape, grid, item};

pub fn render(report: &Report) -> String {
    let Conclusion { outcome, counts } = Conclusion::of(report);
    let mut out = format!("## rcp-check: {outcome}\n\n{}\n\n", escape(&counts));
    for (label, value) in overview::context(report) {
        out += &format!("- {label}: {}\n", escape(&value));
    }
    if report.review {
        return out + &objections::render(report);
    }
    out += &format!("\n{}", table(report));
    let mut shown = report.distinct_findings();
    shown.sort_by_key(|finding| finding.severity);
    if !shown.is_empty() {
        out += "\n### Findings\n\n";
    }
    out.extend(findings::grouped(shown).iter().map(|group| item(group)));
    out
}

fn table(report: &Report) -> String {
    let header = [&["Verdict", "Result"], &row::FIGURES[..], &["Remarks"]].concat();
    let mut rows = Vec::new();
    for row in ResultRow::all(report) {
        let mut cells = vec![row.verdict.to_string(), row.path.to_owned()];
        cells.extend(row.figures().map(str::to_owned));
        cells.push(row.remarks);
        rows.push(cells);
    }
    grid(&header, rows)
}
