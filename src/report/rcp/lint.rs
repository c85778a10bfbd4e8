//! The text of `rcp lint`.

use crate::authoring::lint::tree::{LintReport, LintedFile};
use crate::finding::Severity;
use crate::report::findings;
use crate::text::{count, number, printable};

pub fn render(report: &LintReport, with_notes: bool) -> String {
    let shown = report.findings.iter().filter(|finding| with_notes || finding.severity != Severity::Note);
    let scope = match &report.files[..] {
        [LintedFile { path, heading: Some(heading), .. }] => {
            format!("{}, {}", printable(path), super::subject(heading))
        }
        files => count(files.len(), "file"),
    };
    let entries = match report.files.iter().map(|file| file.entries).sum::<usize>() {
        1 => "1 entry".to_owned(),
        several => format!("{} entries", number(several as f64)),
    };
    let [errors, warnings, notes] = [Severity::Error, Severity::Warning, Severity::Note]
        .map(|severity| count(report.count(severity), &severity.to_string()));
    let hint = if !with_notes && report.count(Severity::Note) > 0 { " (--verbose shows them)" } else { "" };
    format!("{}{scope}\n{entries}: {errors}, {warnings}, {notes}{hint}\n", findings::render(shown))
}
