//! Where reference runs converged: at their first evaluation that meets the target.
//!
//! Unlike a submission, a reference run may train on past the target, and need not log `run_stop`.

use std::collections::HashSet;

use super::codes::NOT_CONVERGED;
use super::read::ReferenceRun;
use crate::authoring::entry::Standard;
use crate::catalog::Benchmark;
use crate::catalog::rules::ValueTest;
use crate::finding::Finding;
use crate::log::{EVALUATION_KEYS, Evaluation, Run, evaluations};

/// Where each run that converged did so.
pub fn values(runs: &[&ReferenceRun], standard: &Standard<'_>) -> Vec<f64> {
    runs.iter().filter_map(|one| point(one, standard)).collect()
}

/// Checkpoints may be evaluated in any order, so the first is that of the least training.
fn point(one: &ReferenceRun, standard: &Standard<'_>) -> Option<f64> {
    let benchmark = standard.benchmark;
    let all = evaluations(&one.log, benchmark);
    let mut passing: Vec<&Evaluation> = all.iter().collect();
    if !benchmark.joint_metrics.is_empty() {
        passing.retain(|evaluation| meets_joint_goals(evaluation.at, &all, benchmark));
    } else if let Some(target) = QualityTests::of(standard) {
        let lines = target.passing_lines(one);
        passing.retain(|evaluation| lines.contains(&evaluation.line));
    } else {
        // A user's rules may name no target, and then only the run can say that it got there.
        return Run::new(&one.log, Some(benchmark)).converged_at();
    }
    let points = passing.iter().map(|evaluation| evaluation.at);
    points.reduce(f64::min)
}

fn meets_joint_goals(at: f64, all: &[Evaluation], benchmark: &Benchmark) -> bool {
    benchmark.joint_metrics.iter().all(|(metric, goal)| {
        all.iter().any(|other| {
            other.at == at && other.metric.as_ref() == Some(metric) && goal.is_met(other.value)
        })
    })
}

/// What one record of `key` must meet.
struct QualityTests<'a> {
    key: &'static str,
    tests: Vec<&'a ValueTest>,
}

impl<'a> QualityTests<'a> {
    fn of(standard: &'a Standard<'_>) -> Option<Self> {
        for key in EVALUATION_KEYS {
            let rules = standard.rules.rules_of(key);
            let tests: Vec<&ValueTest> = rules.flat_map(|rule| &rule.some).collect();
            if !tests.is_empty() {
                return Some(Self { key, tests });
            }
        }
        None
    }

    fn passing_lines(&self, one: &ReferenceRun) -> HashSet<u64> {
        let mut lines = HashSet::new();
        for record in one.log.records(self.key) {
            let value = record.value();
            let mut tests = self.tests.iter();
            if tests.all(|test| test.accepts(&value, &|key| one.number(key))) {
                lines.insert(record.line);
            }
        }
        lines
    }

    fn describe(&self, one: &ReferenceRun) -> String {
        let tests = self.tests.iter();
        let demands: Vec<String> = tests
            .map(|test| test.describe(&|key| one.number(key)))
            .collect();
        demands.join(" and ")
    }
}

pub fn not_converged(one: &ReferenceRun, standard: &Standard<'_>) -> Option<Finding> {
    if point(one, standard).is_some() {
        return None;
    }
    let benchmark = standard.benchmark;
    let cause = if evaluations(&one.log, benchmark).is_empty() {
        format!("no evaluation gives the run's {}", benchmark.progress_field)
    } else if let Some(target) = QualityTests::of(standard) {
        format!("no {} of the run is {}", target.key, target.describe(one))
    } else {
        "no evaluation of the run meets the target".to_owned()
    };
    let mut finding = NOT_CONVERGED.finding(cause).with_help("replace the run");
    finding.line = one.log.first("run_stop").map(|stop| stop.line);
    if let Some(status) = &one.run.status {
        finding.note = Some(format!("it stopped with the status `{status}`"));
    }
    Some(finding)
}
