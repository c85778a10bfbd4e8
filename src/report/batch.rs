//! A batch of estimates beside their measurements.

use serde::Serialize;

use super::calibration::{errors, labels};
use super::estimate::{figure, gib};
use super::{findings, table};
use crate::finding::Finding;
use crate::sim::Estimate;
use crate::sim::calibration::batch::{BatchRow, RowOutcome};
use crate::sim::calibration::errors::ErrorSummary;
use crate::sim::constants::Aspect;
use crate::sim::measurements::Quantity;

/// What follows the rows of a batch.
#[derive(Serialize)]
pub struct BatchEnd<'a> {
    pub errors: &'a [ErrorSummary],
    pub findings: &'a [Finding],
}

pub fn rows(rows: &[BatchRow]) -> String {
    let header = [
        "line",
        "workload",
        "machine",
        ">step s",
        ">error",
        ">minutes",
        ">error",
        ">peak GiB",
        ">error",
        "warnings",
    ];
    table::render(&header, rows.iter().map(cells))
}

pub fn end(end: &BatchEnd) -> String {
    let mut out = String::new();
    if !end.errors.is_empty() {
        let rows = end
            .errors
            .iter()
            .map(|summary| [labels(summary), vec![errors(summary)]].concat());
        out += "\n";
        out += &table::render(&["set", "quantity", ">n", ">median / p90 %"], rows);
    }
    if !end.findings.is_empty() {
        out += "\n";
        out += &findings::render(end.findings);
    }
    out
}

fn cells(row: &BatchRow) -> Vec<String> {
    let line = row.place.rsplit(':').next().unwrap_or_default().to_owned();
    let RowOutcome::Estimated {
        estimate,
        error_percent,
    } = &row.outcome
    else {
        return vec![line, "refused".to_owned()];
    };
    let mut in_memory = error_percent
        .iter()
        .filter(|(quantity, _)| quantity.aspect() == Aspect::Memory);
    let mut codes: Vec<&str> = estimate
        .findings
        .iter()
        .map(|finding| finding.code.name)
        .collect();
    codes.dedup();
    vec![
        line,
        workload(estimate),
        machine(estimate),
        figure(estimate.step_seconds),
        signed(error_percent.get(&Quantity::Step)),
        estimate
            .time_to_train_minutes
            .map(figure)
            .unwrap_or_default(),
        signed(error_percent.get(&Quantity::TimeToTrain)),
        estimate
            .memory
            .map(|memory| gib(memory.peak_mib))
            .unwrap_or_default(),
        signed(in_memory.next().map(|(_, percent)| percent)),
        codes.join(", "),
    ]
}

fn workload(estimate: &Estimate) -> String {
    match (&estimate.benchmark, &estimate.setup) {
        (Some(benchmark), _) => benchmark.clone(),
        (None, Some(setup)) => setup.model.clone(),
        (None, None) => String::new(),
    }
}

fn machine(estimate: &Estimate) -> String {
    match (&estimate.setup, &estimate.throughput) {
        (Some(setup), _) => format!("{} x {}", setup.count, setup.accelerator),
        (None, Some(run)) => format!("{} x {}", run.count, run.accelerator),
        (None, None) => String::new(),
    }
}

fn signed(percent: Option<&f64>) -> String {
    percent
        .map(|percent| format!("{percent:+.1}%"))
        .unwrap_or_default()
}
