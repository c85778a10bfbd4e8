//! Where a run converged, and how it got there.

use std::collections::BTreeMap;

use logging_parsers::Value;
use serde::Serialize;

use super::keys::EVALUATION_KEYS;
use super::records::Log;
use super::stored::Logged;
use crate::catalog::Benchmark;

/// The metadata field that names the metric, where a benchmark logs several apart.
const METRIC_FIELD: &str = "metric";

/// One point of a run's evaluation curve.
#[derive(Clone, Debug, Serialize)]
pub struct Evaluation {
    /// In the benchmark's unit.
    pub at: f64,
    pub value: f64,
    /// Where the benchmark has several.
    pub metric: Option<String>,
    #[serde(skip)]
    pub line: u64,
    #[serde(skip)]
    pub time_ms: f64,
}

/// Where a run converged.
#[derive(Clone, Copy, Debug)]
pub struct Convergence {
    /// In the benchmark's unit.
    pub at: f64,
    /// The line that says so.
    pub line: u64,
}

/// Which records give the point of convergence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PointSource {
    Evaluations,
    /// The benchmark's `alternative_progress_key`, if it has one.
    AlternativeKey,
}

/// The point at which the first run of a log converged, given that it succeeded.
pub fn convergence(log: &Log, benchmark: &Benchmark, source: PointSource) -> Option<Convergence> {
    let found = match &benchmark.alternative_progress_key {
        Some(key) if source == PointSource::AlternativeKey => last_value(log, key),
        _ if benchmark.joint_metrics.is_empty() => last_evaluation(log, benchmark),
        _ => first_to_meet_all_goals(log, benchmark),
    };
    found.filter(|found| found.at.is_finite() && found.at >= 0.0)
}

/// The finite evaluations of the first run, by key and then in the log's order.
pub fn evaluations(log: &Log, benchmark: &Benchmark) -> Vec<Evaluation> {
    let mut curve = Vec::new();
    for record in of_first_run(log) {
        let Some(at) = position(&record, benchmark) else {
            continue;
        };
        match record.value() {
            Value::Map(metrics) => {
                for (name, value) in metrics {
                    curve.extend(evaluation(&record, at, &value, Some(name)));
                }
            }
            value if benchmark.joint_metrics.is_empty() => {
                curve.extend(evaluation(&record, at, &value, None));
            }
            value => curve.extend(evaluation(&record, at, &value, metric_name(&record))),
        }
    }
    curve
}

fn evaluation(
    record: &Logged<'_>,
    at: f64,
    value: &Value,
    metric: Option<String>,
) -> Option<Evaluation> {
    let value = value.to_number()?;
    if !(value + at).is_finite() {
        return None;
    }
    Some(Evaluation {
        at,
        value,
        metric,
        line: record.line,
        time_ms: record.time_ms,
    })
}

fn of_first_run(log: &Log) -> impl Iterator<Item = Logged<'_>> {
    let end = log.end_of_run();
    EVALUATION_KEYS
        .iter()
        .flat_map(|key| log.records(key))
        .filter(move |record| record.order < end)
}

/// Where in the run an evaluation was made, in the benchmark's unit.
pub fn position(record: &Logged<'_>, benchmark: &Benchmark) -> Option<f64> {
    let point = record.metadata(&benchmark.progress_field)?.to_number()?;
    match benchmark.progress_decimals {
        // Formatting rounds the exact binary value, as Python's round() does; scaling would not.
        Some(decimals) if point.fract() != 0.0 => {
            format!("{point:.*}", decimals.min(20)).parse().ok()
        }
        _ => Some(point),
    }
}

fn metric_name(record: &Logged<'_>) -> Option<String> {
    record.metadata(METRIC_FIELD)?.as_text().map(str::to_owned)
}

fn last_value(log: &Log, key: &str) -> Option<Convergence> {
    let record = log.last_before(key, log.end_of_run())?;
    Some(Convergence {
        at: record.value().to_number()?,
        line: record.line,
    })
}

fn last_evaluation(log: &Log, benchmark: &Benchmark) -> Option<Convergence> {
    let last = EVALUATION_KEYS
        .iter()
        .filter_map(|key| log.last_before(key, log.end_of_run()))
        .max_by_key(|record| record.order)?;
    Some(Convergence {
        at: position(&last, benchmark)?,
        line: last.line,
    })
}

/// The records of one evaluation, by the names of their metrics.
pub type Metrics<'a> = BTreeMap<String, Logged<'a>>;

fn first_to_meet_all_goals(log: &Log, benchmark: &Benchmark) -> Option<Convergence> {
    // Non-negative floats order as their bits do.
    let mut by_position: BTreeMap<u64, Metrics<'_>> = BTreeMap::new();
    for record in of_first_run(log) {
        if let (Some(at), Some(metric)) = (position(&record, benchmark), metric_name(&record)) {
            by_position
                .entry(at.to_bits())
                .or_default()
                .insert(metric, record);
        }
    }
    by_position.into_iter().find_map(|(bits, metrics)| {
        let line = line_that_completes_goals(&metrics, benchmark)?;
        Some(Convergence {
            at: f64::from_bits(bits),
            line,
        })
    })
}

fn line_that_completes_goals(metrics: &Metrics<'_>, benchmark: &Benchmark) -> Option<u64> {
    let mut last_line = 0;
    for (name, goal) in &benchmark.joint_metrics {
        let record = metrics.get(name)?;
        if !goal.is_met(record.value().to_number()?) {
            return None;
        }
        last_line = last_line.max(record.line);
    }
    Some(last_line)
}
