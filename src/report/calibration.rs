//! The text of `calibrate`.

use std::path::Path;

use super::estimate::layout;
use super::{findings, table};
use crate::sim::calibration::errors::ErrorSummary;
use crate::sim::calibration::{AssumedRun, Calibration, ErrorRow, FittedConstant};
use crate::text;

/// A constant that moved by less is not listed.
const NOTABLE_CHANGE: f64 = 0.01;
/// JSON has them all.
const LISTED_RUNS: usize = 20;

/// The cells that say what the errors are of.
pub(super) fn labels(summary: &ErrorSummary) -> Vec<String> {
    let set = if summary.set.is_empty() {
        "all"
    } else {
        &summary.set
    };
    vec![
        set.to_owned(),
        summary.quantity.column().to_owned(),
        summary.count.to_string(),
    ]
}

pub(super) fn errors(summary: &ErrorSummary) -> String {
    format!(
        "{:.1} / {:4.1}",
        summary.median_percent, summary.p90_percent
    )
}

pub fn render(calibration: &Calibration, written: Option<&Path>) -> String {
    let start = if calibration.from_priors {
        "from the priors"
    } else {
        "starting from the profile in use"
    };
    let title = format!(
        "Fitted {} to {} of {}, {start}.\n",
        text::count(calibration.constants.len(), "constant"),
        text::count(calibration.runs, "run"),
        text::count(calibration.setups, "set-up"),
    );
    let ending = match written {
        Some(path) => {
            let path = text::path(path);
            format!(
                "Wrote {0}; use it with `--profile {0}`.\n",
                text::printable(&path)
            )
        }
        None => "Nothing was written; `--output FILE.toml` saves the profile.\n".to_owned(),
    };
    let mut sections = vec![
        title,
        assumed_runs(&calibration.assumed),
        error_table(&calibration.errors),
        moved_constants(&calibration.constants),
        findings::render(&calibration.findings) + &ending,
    ];
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

fn assumed_runs(runs: &[AssumedRun]) -> String {
    if runs.is_empty() {
        return String::new();
    }
    let rows = runs.iter().take(LISTED_RUNS).map(assumed_row);
    let mut out = table::render(&["run", "model", "machine", "layout"], rows);
    if runs.len() > LISTED_RUNS {
        out += &format!("and {} more\n", runs.len() - LISTED_RUNS);
    }
    out
}

fn assumed_row(AssumedRun { place, setup }: &AssumedRun) -> Vec<String> {
    vec![
        place.clone(),
        setup.model.clone(),
        format!(
            "{} x {}, {}, {} stack",
            setup.count, setup.accelerator, setup.precision, setup.stack
        ),
        format!(
            "gbs {}, dp {}, {}",
            setup.layout.gbs,
            setup.dp,
            layout(&setup.layout)
        ),
    ]
}

fn error_table(rows: &[ErrorRow]) -> String {
    let mut header = vec!["set", "quantity", ">n", ">before", ">fitted"];
    let mut lines: Vec<Vec<String>> = rows.iter().map(error_row).collect();
    let validations: [(_, Vec<_>); 2] = [
        (
            ">set-up left out",
            rows.iter().map(|row| &row.left_out).collect(),
        ),
        (
            ">source left out",
            rows.iter().map(|row| &row.source_left_out).collect(),
        ),
    ];
    for (heading, summaries) in validations {
        if summaries.iter().any(|summary| summary.is_some()) {
            header.push(heading);
            for (line, summary) in lines.iter_mut().zip(summaries) {
                line.push(summary.as_ref().map(errors).unwrap_or_default());
            }
        }
    }
    let table = table::render(&header, lines);
    format!("Absolute errors, median / p90 in percent:\n{table}")
}

fn error_row(row: &ErrorRow) -> Vec<String> {
    let mut cells = labels(&row.fitted);
    cells.extend([errors(&row.before), errors(&row.fitted)]);
    cells
}

fn moved_constants(constants: &[FittedConstant]) -> String {
    let mut rows = Vec::new();
    for constant in constants {
        if (constant.after / constant.before - 1.0).abs() > NOTABLE_CHANGE {
            let (before, after) = (text::exact(constant.before), text::exact(constant.after));
            rows.push(vec![
                constant.name.clone(),
                before,
                after,
                constant.meaning.to_owned(),
            ]);
        }
    }
    if rows.is_empty() {
        return "No constant moved by more than 1%.\n".to_owned();
    }
    table::render(&["constant", ">before", ">after", "meaning"], rows)
}
