//! The output of `rcp diff`.

use super::changes;
use crate::authoring::diff::{BenchmarkDiff, RcpDiff, RcpStanding, ResultChange, ResultChanges};
use crate::report::markdown::{self, escape};
use crate::report::table;
use crate::text::{self, printable};

const RESULTS_HEADER: [&str; 6] = [
    "result",
    ">batch",
    "old verdict",
    "new verdict",
    ">old score",
    ">new score",
];

pub fn text(diff: &RcpDiff) -> String {
    let mut out = format!("{}\n\n", printable(&title(diff)));
    for benchmark in &diff.benchmarks {
        if !benchmark.changes.is_empty() {
            out += &format!("{}\n", benchmark_title(benchmark));
            out += &changes::text(&benchmark.changes);
        }
    }
    out += &other_benchmarks(diff).join("\n");
    out = format!("{}\n", out.trim_end());
    if let Some(results) = &diff.results {
        out.push('\n');
        if !results.changed.is_empty() {
            out += &table::render(&RESULTS_HEADER, results.changed.iter().map(result_row));
            out.push('\n');
        }
        out += &format!("{}\n", results_summary(results));
    }
    out
}

/// The text of the pull request that makes the change.
pub fn markdown(diff: &RcpDiff) -> String {
    let mut out = format!("## RCP changes\n\n{}.\n\n", escape(&title(diff)));
    for line in other_benchmarks(diff) {
        out += &format!("{}\n\n", escape(&line));
    }
    for benchmark in &diff.benchmarks {
        if !benchmark.changes.is_empty() {
            out += &format!("### {}\n\n", escape(&benchmark_title(benchmark)));
            out += &changes::markdown(&benchmark.changes);
        }
    }
    if let Some(results) = &diff.results {
        out += &format!("### Results\n\n{}\n\n", results_summary(results));
        if !results.changed.is_empty() {
            out += &markdown::grid(&RESULTS_HEADER, results.changed.iter().map(result_row));
        }
    }
    format!("{}\n", out.trim_end())
}

fn title(diff: &RcpDiff) -> String {
    let method = diff.method.name();
    format!("From {} to {}, by the {method} method", diff.old, diff.new)
}

fn benchmark_title(diff: &BenchmarkDiff) -> String {
    let (old, new) = (diff.old_ruleset, diff.new_ruleset);
    if old == new {
        format!("{} ({old})", diff.benchmark)
    } else {
        format!("{} ({old} to {new})", diff.benchmark)
    }
}

/// A line each for the benchmarks that are unchanged, new and gone.
fn other_benchmarks(diff: &RcpDiff) -> Vec<String> {
    let unchanged = diff.benchmarks.iter().filter(|one| one.changes.is_empty());
    let unchanged: Vec<String> = unchanged.map(|one| one.benchmark.clone()).collect();
    let lists = [
        ("Unchanged", &unchanged),
        ("New", &diff.added_benchmarks),
        ("Gone", &diff.removed_benchmarks),
    ];
    let mut lines = Vec::new();
    for (label, names) in lists {
        if !names.is_empty() {
            lines.push(format!("{label}: {}", names.join(", ")));
        }
    }
    lines
}

fn result_row(result: &ResultChange) -> Vec<String> {
    let batch_size = result.batch_size.map(|size| size.to_string());
    vec![
        result.path.clone(),
        batch_size.unwrap_or_default(),
        result.old.rcp.status.words().to_owned(),
        result.new.rcp.status.words().to_owned(),
        score(&result.old),
        score(&result.new),
    ]
}

fn score(standing: &RcpStanding) -> String {
    standing.minutes.map_or("none".to_owned(), text::number)
}

fn results_summary(results: &ResultChanges) -> String {
    let mut summary = format!(
        "The verdict or score changes for {} of {}.",
        results.changed.len(),
        text::count(results.compared, "result")
    );
    if !results.not_compared.is_empty() {
        summary += &format!(
            " {} more cannot be compared: open, untestable, or of a benchmark or unit that a side \
             lacks.",
            results.not_compared.len()
        );
    }
    summary
}
