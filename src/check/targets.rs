//! The quality at which a benchmark's runs stop.

use serde::Serialize;

use crate::catalog::rules::{Ruleset, ValueTest};
use crate::catalog::{Benchmark, Goal};
use crate::log::EVALUATION_KEYS;

/// The quality at which a run stops.
#[derive(Clone, Debug, Serialize)]
pub struct Target {
    /// Where the benchmark has several.
    pub metric: Option<String>,
    pub value: f64,
    pub lower_is_better: bool,
}

/// `ruleset` is the closed division's, which alone has to meet the target.
pub fn of(ruleset: &Ruleset, benchmark: &Benchmark) -> Vec<Target> {
    let mut targets = Vec::new();
    let rules = EVALUATION_KEYS.iter().flat_map(|key| ruleset.rules_of(key));
    for test in rules.filter_map(|rule| rule.some.as_ref()) {
        for (name, field_test) in &test.fields {
            targets.extend(of_test(Some(name), field_test));
        }
        targets.extend(of_test(None, test));
    }
    for (name, goal) in &benchmark.joint_metrics {
        let (Goal::AtMost(value) | Goal::AtLeast(value)) = *goal;
        targets.push(Target {
            metric: Some(name.clone()),
            value,
            lower_is_better: matches!(goal, Goal::AtMost(_)),
        });
    }
    targets
}

fn of_test(metric: Option<&str>, test: &ValueTest) -> Option<Target> {
    // A second bound only keeps out nonsense, and is the strict one or an upper one.
    let bound = test.ge.as_ref().or(test.le.as_ref()).or(test.gt.as_ref())?;
    Some(Target {
        metric: metric.map(str::to_owned),
        value: bound.evaluate(&|_| None)?,
        lower_is_better: test.ge.is_none() && test.le.is_some(),
    })
}
