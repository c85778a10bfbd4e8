//! Whether the clock runs from the first training to the first evaluation that meets the target.

use super::timing::DOUBTFUL_TIME;
use crate::catalog::rules::Division;
use crate::check::input::LogInput;
use crate::check::kind::Check;
use crate::check::rule::{Group, Judge, Rule};
use crate::check::rules::compliance::variables;
use crate::finding::{Finding, Severity, codes};
use crate::log::{EVALUATION_KEYS, Evaluation, Logged};
use crate::text::number;

codes! {
    WORK_BEFORE_CLOCK: Warning "work-before-clock",
        "Training starts before the run's clock does.",
        "A block, an epoch or an evaluation of a trained model is dated more than a second \
         before run_start. That time is missing from the score, and the official checker does \
         not look. It is an error if it shortens the run by over 1%. Log run_start before the \
         training data is touched, and check the nodes' clocks.",
        rule = RUN_RESULTS;
    STOP_BEFORE_TARGET: Warning "stop-before-target",
        "The run's clock stops before its target is met.",
        "run_stop is dated more than a second before the first evaluation that meets the target, \
         in a benchmark that evaluates while it trains. The official checker does not look. It \
         is an error if it shortens the run by over 1%. Log run_stop after that evaluation, and \
         check the nodes' clocks.",
        rule = RUN_RESULTS;
    RAN_PAST_TARGET: Warning "ran-past-target",
        "A run evaluates again after it has met the target.",
        "The RCP test takes a run's last evaluation as the point where it converged, so it does \
         not see how soon this run met the target. Stop each run at the first evaluation that \
         meets it.",
        rule = QUALITY_MEASURE;
}

pub const GROUP: Group = Group {
    codes: CODES,
    rules: &[
        Rule::new(Check::Compliance, Judge::Log(work_before_clock)),
        Rule::new(Check::Compliance, Judge::Log(stop_at_target)),
        Rule::new(Check::Compliance, Judge::Log(clock_set_back)),
    ],
};

/// The clocks of two ranks may differ by this much.
pub const SLACK_MS: f64 = 1000.0;
/// The share of a run that may be missing from its time before that is an error.
const MAX_MISSING_SHARE: f64 = 0.01;

fn work_before_clock(input: &LogInput<'_>) -> Vec<Finding> {
    let (Some(start), Some((key, work))) = (input.log.first("run_start"), earliest_work(input))
    else {
        return Vec::new();
    };
    let missing_ms = start.time_ms - work.time_ms;
    if missing_ms <= SLACK_MS {
        return Vec::new();
    }
    let finding = WORK_BEFORE_CLOCK
        .finding(format!(
            "{key} is dated {} s before run_start on line {}",
            number(missing_ms / 1000.0),
            start.line
        ))
        .on_line(work.line)
        .with_help("log run_start before training starts, and replace the run");
    vec![weighed(finding, missing_ms, input)]
}

/// The record, with its key, that first shows training under way.
fn earliest_work<'a>(input: &LogInput<'a>) -> Option<(&'static str, Logged<'a>)> {
    let log = input.log;
    let mut work = Vec::new();
    for key in ["block_start", "epoch_start"] {
        work.extend(
            log.records(key)
                .min_by(|a, b| a.time_ms.total_cmp(&b.time_ms))
                .map(|record| (key, record)),
        );
    }
    for key in EVALUATION_KEYS {
        // The untrained model may be evaluated off the clock.
        let trained = log
            .records(key)
            .find(|record| position(record, input).is_some_and(|at| at > 0.0));
        work.extend(trained.map(|record| (key, record)));
    }
    work.into_iter()
        .min_by(|(_, a), (_, b)| a.time_ms.total_cmp(&b.time_ms))
}

/// A successful run stops neither before nor after the first evaluation that meets the target.
fn stop_at_target(input: &LogInput<'_>) -> Vec<Finding> {
    if !input.run.succeeded() {
        return Vec::new();
    }
    let Some(passing) = first_passing(input) else {
        return Vec::new();
    };
    let mut found = Vec::from_iter(stop_before_target(input, &passing));
    found.extend(ran_past_target(input, &passing));
    found
}

fn stop_before_target(input: &LogInput<'_>, passing: &Logged<'_>) -> Option<Finding> {
    let stop = input.log.first("run_stop")?;
    let missing_ms = passing.time_ms - stop.time_ms;
    if input.benchmark?.evaluates_afterwards || missing_ms <= SLACK_MS {
        return None;
    }
    let finding = STOP_BEFORE_TARGET
        .finding(format!(
            "run_stop is dated {} s before the evaluation on line {}, which is the first to meet \
             the target",
            number(missing_ms / 1000.0),
            passing.line
        ))
        .on_line(stop.line)
        .with_help("log run_stop after the passing evaluation, and replace the run");
    Some(weighed(finding, missing_ms, input))
}

/// At least the step back is missing from the run's time.
fn clock_set_back(input: &LogInput<'_>) -> Vec<Finding> {
    if input
        .benchmark
        .is_none_or(|benchmark| benchmark.evaluates_afterwards)
    {
        return Vec::new();
    }
    let Some((earlier, later)) = first_step_back(&input.run.evaluations) else {
        return Vec::new();
    };
    let missing_ms = earlier.time_ms - later.time_ms;
    let finding = DOUBTFUL_TIME
        .finding(format!(
            "the clock goes back: this evaluation is dated {} s before the one on line {}",
            number(missing_ms / 1000.0),
            earlier.line
        ))
        .on_line(later.line)
        .with_help("keep the nodes' clocks from being set during a run, and replace the run");
    vec![weighed(finding, missing_ms, input)]
}

/// Two successive evaluations, of which the one after more training is dated first.
fn first_step_back(evaluations: &[Evaluation]) -> Option<(&Evaluation, &Evaluation)> {
    let mut furthest = evaluations.first()?;
    for evaluation in evaluations {
        // The copies of other ranks may arrive late.
        if evaluation.at <= furthest.at {
            continue;
        }
        if furthest.time_ms - evaluation.time_ms > SLACK_MS {
            return Some((furthest, evaluation));
        }
        furthest = evaluation;
    }
    None
}

/// Says how much of the run its time leaves out, which decides whether that is an error.
fn weighed(finding: Finding, missing_ms: f64, input: &LogInput<'_>) -> Finding {
    let Some(duration_ms) = input.run.duration_ms() else {
        return finding;
    };
    let share = missing_ms / (duration_ms + missing_ms);
    let finding = finding.with_note(format!("that shortens the run by {:.2}%", share * 100.0));
    if share > MAX_MISSING_SHARE {
        finding.with_severity(Severity::Error)
    } else {
        finding
    }
}

fn ran_past_target(input: &LogInput<'_>, passing: &Logged<'_>) -> Option<Finding> {
    let benchmark = input.benchmark?;
    // The open division's logging rules hold no real target.
    if benchmark.without_rcps || input.run.division() == Division::Open {
        return None;
    }
    let last = input.run.evaluations.last()?;
    let met_at = position(passing, input)?;
    if last.line <= passing.line || last.at <= met_at {
        return None;
    }
    let finding = RAN_PAST_TARGET
        .finding(format!(
            "the run meets the target at {} {}, and evaluates again at {}",
            number(met_at),
            benchmark.unit,
            number(last.at)
        ))
        .on_line(passing.line)
        .with_note(format!(
            "the RCP test takes the last evaluation, on line {}",
            last.line
        ))
        .with_help("stop the run at the first evaluation that meets the target");
    Some(finding)
}

fn position(record: &Logged<'_>, input: &LogInput<'_>) -> Option<f64> {
    crate::log::position(record, input.benchmark?)
}

/// The first evaluation in the file that meets the target of the log's division.
fn first_passing<'a>(input: &LogInput<'a>) -> Option<Logged<'a>> {
    let log = input.log;
    let (name, division) = (&input.benchmark?.name, input.run.division());
    let ruleset = input.book.resolve(input.round, name, division);
    EVALUATION_KEYS.into_iter().find_map(|key| {
        log.first(key)?;
        let targets = Vec::from_iter(ruleset.rules_of(key).filter_map(|rule| rule.some.as_ref()));
        if targets.is_empty() {
            return None;
        }
        log.records(key).find(|record| {
            let (value, variables) = (record.value(), variables(log, record.order));
            targets
                .iter()
                .all(|target| target.accepts(&value, &variables))
        })
    })
}

#[cfg(test)]
mod tests {
    use crate::check::testing::Case;

    /// Moves a record of the first run by a share of that run's time.
    fn moved(key: &str, share: f64) -> Case {
        let mut case = Case::gpt3();
        let run = case.run(0);
        let seconds = (run.time_of("run_stop") - run.time_of("run_start")) / 1000.0;
        run.delay(key, share * seconds);
        case
    }

    #[test]
    fn a_late_start_is_an_error_from_one_percent() {
        let slightly = moved("run_start", 0.009);
        assert_eq!(slightly.codes(), ["work-before-clock"]);
        assert!(slightly.report().passed);
        let clearly = moved("run_start", 0.02);
        assert_eq!(clearly.codes(), ["work-before-clock"]);
        assert!(!clearly.report().passed);
    }

    #[test]
    fn an_early_stop_is_an_error_from_one_percent() {
        let slightly = moved("run_stop", -0.009);
        assert_eq!(slightly.codes(), ["stop-before-target"]);
        assert!(slightly.report().passed);
        let clearly = moved("run_stop", -0.02);
        assert_eq!(clearly.codes(), ["stop-before-target"]);
        assert!(!clearly.report().passed);
    }

    #[test]
    fn a_target_that_is_met_only_behind_run_stop_does_not_count() {
        let mut case = Case::lora();
        let run = case.run(0);
        let late = run.time_of("run_stop") + 300_000.0;
        let last = run.all("eval_accuracy").pop().unwrap();
        let mut passing = last.clone();
        last["value"] = 0.93.into();
        passing["time_ms"] = late.into();
        run.0.push(passing);
        assert_eq!(case.codes(), ["stop-before-target"]);
        assert!(!case.report().passed);
    }

    #[test]
    fn meeting_the_target_before_the_last_evaluation_is_doubted() {
        let mut case = Case::lora();
        case.run(0).first("eval_accuracy")["value"] = 0.92.into();
        assert_eq!(case.codes(), ["ran-past-target"]);
    }

    #[test]
    fn a_clock_that_is_set_back_during_the_run_fails_it() {
        let mut case = Case::gpt3();
        // From the last evaluation on; evaluations are 26 s apart.
        let run = case.run(0);
        let mut records = run.0.iter();
        let last = records.rposition(|record| record["key"] == "eval_accuracy");
        for record in &mut run.0[last.unwrap()..] {
            record["time_ms"] = (record["time_ms"].as_f64().unwrap() - 120_000.0).into();
        }
        assert_eq!(case.errors(), ["doubtful-run-time"]);
    }
}
