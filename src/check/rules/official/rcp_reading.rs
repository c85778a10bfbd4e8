//! What the official RCP checker takes from one log. It matches keys anywhere in a record's text,
//! and the last match counts.

use std::collections::BTreeMap;

use logging_parsers::Value;

use crate::catalog::{BATCH_SIZE_KEY, Benchmark, Goal};
use crate::check::differs::{differs, undecodable_log};
use crate::check::input::{LogInput, OfficialConvergence};
use crate::finding::Finding;
use crate::log::{BENCHMARK_KEY, EVALUATION_KEYS, Log, Logged, PointSource, Run};
use crate::package::official_text::BadLines;

const RENAME: &str = "rename the key, field or file that holds this word";
const REPLACE: &str = "replace the run";

type OrCrash<T> = Result<T, Box<Finding>>;

/// A record that they take for `word`.
#[derive(Clone, Copy)]
struct TakenRecord<'a> {
    record: Logged<'a>,
    word: &'a str,
    /// The word is not the record's key.
    is_lookalike: bool,
}

/// `log` holds the records that they see.
pub fn read(input: &LogInput<'_>, log: &Log, bad_lines: BadLines) -> OfficialConvergence {
    let Some(benchmark) = input.benchmark else {
        return OfficialConvergence::default();
    };
    // Why they see no record at all is told with the seeds and the compliance verdict.
    if input.log.record_count == 0 || input.log.encoding.is_some() {
        return OfficialConvergence {
            crash: Some(no_records(input.log)),
            ..OfficialConvergence::default()
        };
    }
    take(input, log, benchmark, bad_lines).unwrap_or_else(|crash| OfficialConvergence {
        crash: Some(*crash),
        ..OfficialConvergence::default()
    })
}

fn no_records(log: &Log) -> Finding {
    match log.encoding {
        Some(encoding) => undecodable_log(encoding),
        None => {
            differs("the official RCP checker crashes on a log without records").with_help(REPLACE)
        }
    }
}

fn take(
    input: &LogInput<'_>,
    log: &Log,
    benchmark: &Benchmark,
    bad_lines: BadLines,
) -> OrCrash<OfficialConvergence> {
    if let Some(line) = bad_lines.unparsed_and_watched {
        let finding = differs("the official RCP checker crashes on this line, which is no JSON");
        return Err(finding.on_line(line).with_help("restore the line").into());
    }
    let mut taken = OfficialConvergence::default();
    let name = last_match(log, BENCHMARK_KEY)?;
    if name.record.value().as_text() != input.run.benchmark.as_deref() {
        return Err(misread(name).into());
    }
    let batch = last_match(log, BATCH_SIZE_KEY)?;
    taken.batch_size = Some(batch_size(batch)?);
    if taken.batch_size != input.run.batch_size.map(|size| size as f64) {
        taken.misreadings.push(misread(batch));
    }
    let evaluations = matches(log, &EVALUATION_KEYS);
    let progress_key = match input.point_source {
        PointSource::Evaluations => None,
        PointSource::AlternativeKey => benchmark.alternative_progress_key.as_deref(),
    };
    if progress_key.is_none() {
        for evaluation in &evaluations {
            check_evaluation(*evaluation, benchmark)?;
        }
    }
    let Some(stop) = successful_stop(log)? else {
        if input.run.converged.is_some() {
            taken.misreadings.push(other_ending(input.log));
        }
        return Ok(taken);
    };
    let evaluations = up_to(stop, &evaluations);
    let (point, last) = if let Some(key) = progress_key {
        let counts = matches(log, &[key]);
        let last = last_up_to(stop, &counts)?;
        let count = last.record.value().as_number();
        (count.ok_or_else(|| misread(last))?, last)
    } else if benchmark.joint_metrics.is_empty() {
        let last = last_up_to(stop, evaluations)?;
        (position(last, benchmark)?, last)
    } else {
        check_pairs(evaluations, benchmark)?;
        let run = Run::with_point_from(log, Some(benchmark), input.point_source);
        taken.point = Some(run.converged_at().ok_or_else(|| nothing_to_show(stop))?);
        return Ok(taken);
    };
    taken.point = Some(point);
    if !is_our_point(point, input.run, benchmark) {
        taken.misreadings.push(misread(last));
    }
    Ok(taken)
}

/// They search the `run_stop` itself for their words, too.
fn up_to<'a, 'b>(stop: Logged<'_>, found: &'b [TakenRecord<'a>]) -> &'b [TakenRecord<'a>] {
    &found[..found.partition_point(|found| found.record.order <= stop.order)]
}

fn last_up_to<'a>(stop: Logged<'_>, found: &[TakenRecord<'a>]) -> OrCrash<TakenRecord<'a>> {
    let last = up_to(stop, found).last().copied();
    last.ok_or_else(|| nothing_to_show(stop))
}

/// In the order of the log.
fn matches<'a>(log: &'a Log, words: &[&'a str]) -> Vec<TakenRecord<'a>> {
    let mut found = Vec::new();
    for &word in words {
        found.extend(log.records(word).map(|record| TakenRecord {
            record,
            word,
            is_lookalike: false,
        }));
        found.extend(log.lookalikes(word).map(|record| TakenRecord {
            record,
            word,
            is_lookalike: true,
        }));
    }
    found.sort_by_key(|found| found.record.order);
    found
}

fn last_match<'a>(log: &'a Log, word: &'static str) -> OrCrash<TakenRecord<'a>> {
    matches(log, &[word]).pop().ok_or_else(|| {
        let finding = differs(format!(
            "the official RCP checker finds no {word} in this log, and crashes unless it happens \
             to read this log first"
        ));
        finding.with_help(REPLACE).into()
    })
}

fn misread(found: TakenRecord<'_>) -> Finding {
    let word = found.word;
    let finding = if found.is_lookalike {
        differs(format!(
            "the official RCP checker takes this record for {word}, because its text holds that \
             word"
        ))
        .with_help(RENAME)
    } else {
        differs(format!(
            "the official RCP checker takes this {word}, and not the one that counts here"
        ))
        .with_help(REPLACE)
    };
    finding.on_line(found.record.line)
}

fn batch_size(found: TakenRecord<'_>) -> OrCrash<f64> {
    match found.record.value().as_number() {
        Some(size) => Ok(size),
        None if found.is_lookalike => Err(misread(found).into()),
        None => {
            let finding = differs(
                "the official RCP checker crashes on a batch size that is a string, or no number",
            );
            let finding = finding.on_line(found.record.line);
            Err(finding.with_help("log it as a number").into())
        }
    }
}

/// They look up the position of every evaluation, and round it where the benchmark has decimals.
fn check_evaluation(found: TakenRecord<'_>, benchmark: &Benchmark) -> OrCrash<()> {
    let lacks_metric = !benchmark.joint_metrics.is_empty() && !found.record.has_metadata("metric");
    if lacks_metric {
        return Err(lacks_field(found, "metric").into());
    }
    let is_rounded = benchmark.progress_decimals.is_some() && benchmark.joint_metrics.is_empty();
    if is_rounded || !found.record.has_metadata(&benchmark.progress_field) {
        position(found, benchmark)?;
    }
    Ok(())
}

fn position(found: TakenRecord<'_>, benchmark: &Benchmark) -> OrCrash<f64> {
    let field = &benchmark.progress_field;
    let position = found.record.metadata(field);
    position
        .as_ref()
        .and_then(Value::as_number)
        .ok_or_else(|| lacks_field(found, &format!("a number in {field}")).into())
}

fn lacks_field(found: TakenRecord<'_>, what: &str) -> Finding {
    if found.is_lookalike {
        return misread(found).with_note(format!("it crashes, since the record lacks {what}"));
    }
    differs(format!(
        "the official RCP checker crashes on an evaluation without {what}"
    ))
    .on_line(found.record.line)
    .with_help(format!("log {what} in every {} record", found.word))
}

fn is_our_point(theirs: f64, run: &Run, benchmark: &Benchmark) -> bool {
    let Some(ours) = run.converged_at() else {
        return false;
    };
    let rounding = benchmark
        .progress_decimals
        .map_or(0.0, |decimals| 0.1f64.powi(decimals as i32));
    (theirs - ours).abs() <= rounding
}

/// The last `run_stop`, if its status is success.
fn successful_stop(log: &Log) -> OrCrash<Option<Logged<'_>>> {
    let mut successful = None;
    for stop in log.records("run_stop") {
        let Some(status) = stop.metadata("status") else {
            let finding =
                differs("the official RCP checker crashes on a run_stop without a status");
            return Err(finding.on_line(stop.line).with_help(REPLACE).into());
        };
        successful = match status.as_text() {
            Some("success") => Some(stop),
            _ => None,
        };
    }
    Ok(successful)
}

fn other_ending(ours: &Log) -> Finding {
    let mut finding = differs("the official RCP checker takes this run for one that failed")
        .with_help("leave one run_stop in the log, on a line of its own");
    finding.line = ours.records("run_stop").next_back().map(|stop| stop.line);
    finding
}

fn nothing_to_show(stop: Logged<'_>) -> Box<Finding> {
    let finding = differs(
        "the official RCP checker crashes on a successful run_stop with no evaluation to show for \
         it",
    );
    finding.on_line(stop.line).with_help(REPLACE).into()
}

/// Where metrics are logged apart, they look up each at every position: first the one with an upper
/// bound, and the others only if that one is met.
fn check_pairs(evaluations: &[TakenRecord<'_>], benchmark: &Benchmark) -> OrCrash<()> {
    let mut by_position: BTreeMap<u64, BTreeMap<String, Logged<'_>>> = BTreeMap::new();
    for TakenRecord { record, .. } in evaluations {
        let position = record.metadata(&benchmark.progress_field);
        if let Some(position) = position.as_ref().and_then(Value::as_number)
            && let Some(Value::Text(metric)) = record.metadata("metric")
        {
            let metrics = by_position.entry(position.to_bits()).or_default();
            metrics.insert(metric, *record);
        }
    }
    let mut goals = Vec::from_iter(&benchmark.joint_metrics);
    goals.sort_by_key(|(_, goal)| matches!(goal, Goal::AtLeast(_)));
    for metrics in by_position.values() {
        for (name, goal) in &goals {
            let Some(record) = metrics.get(*name) else {
                let mut finding = differs(format!(
                    "the official RCP checker crashes, since no {name} was logged for this \
                     evaluation before run_stop"
                ));
                finding.line = metrics.values().next().map(|record| record.line);
                return Err(finding
                    .with_help("log all metrics of each evaluation")
                    .into());
            };
            let value = record.value().as_number();
            if !value.is_some_and(|value| goal.is_met(value)) {
                break;
            }
        }
    }
    Ok(())
}
