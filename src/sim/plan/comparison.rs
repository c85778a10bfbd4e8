//! The best plans of several benchmarks on several accelerators, side by side.

use serde::Serialize;

use super::error::Error;
use super::findings;
use super::options::Options;
use super::outcome::{Plan, Plans};
use crate::catalog::RoundId;
use crate::finding::Finding;
use crate::job::Request;
use crate::log::Progress;
use crate::sim::{self, Simulator};

/// What to compare. An empty list stands for what the request states.
#[derive(Clone, Debug, Default)]
pub struct Contenders {
    /// The benchmarks' names.
    pub benchmarks: Vec<String>,
    /// The accelerators' names.
    pub accelerators: Vec<String>,
}

/// One table of best plans.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct PlanTable {
    /// By benchmark and then by accelerator, in the order given, and then by count.
    pub rows: Vec<ComparisonRow>,
    /// What concerns no single row.
    pub findings: Vec<Finding>,
}

/// One benchmark on one machine.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ComparisonRow {
    /// The benchmark, if there is one.
    pub benchmark: Option<String>,
    /// The round whose rules and RCPs apply.
    pub ruleset: Option<RoundId>,
    /// The accelerator's name.
    pub accelerator: String,
    /// A count that was given, or the smallest that meets the target, or else the fastest.
    pub count: Option<u32>,
    /// `None` if there is no plan.
    pub best: Option<Plan>,
    /// Whether there is a plan, and it meets the target if there is one.
    pub succeeded: bool,
    /// What the search and the plan's estimate have to say.
    pub findings: Vec<Finding>,
}

impl PlanTable {
    /// Whether every row has a plan, and meets the target if there is one.
    pub fn succeeded(&self) -> bool {
        self.rows.iter().all(|row| row.succeeded)
    }
}

impl Simulator<'_> {
    /// Plans `request` for every benchmark on every accelerator, counting the machines in
    /// `progress`.
    pub fn compare_plans(
        &self,
        request: &Request,
        contenders: &Contenders,
        options: &Options,
        progress: &Progress,
    ) -> Result<PlanTable, Error> {
        let accelerators = listed_or(&contenders.accelerators, &request.accelerator);
        options.check_prices(&accelerators)?;
        let options = Options {
            top: 1,
            ..options.clone()
        };
        let mut rows = Vec::new();
        for benchmark in listed_or(&contenders.benchmarks, &request.benchmark) {
            for accelerator in &accelerators {
                let request = Request {
                    benchmark: benchmark.clone(),
                    accelerator: accelerator.clone(),
                    ..request.clone()
                };
                rows.extend(self.rows(&request, &options, progress)?);
            }
        }
        Ok(PlanTable {
            rows,
            findings: Vec::new(),
        })
    }

    /// One row for each count, or with a target one in all.
    fn rows(
        &self,
        request: &Request,
        options: &Options,
        progress: &Progress,
    ) -> Result<Vec<ComparisonRow>, Error> {
        if options.target_minutes.is_some() || options.counts.len() < 2 {
            return Ok(vec![self.row(request, options, progress)?]);
        }
        let counts = options.sorted_counts()?.into_iter();
        let each = counts.map(|count| Options {
            counts: vec![count],
            ..options.clone()
        });
        each.map(|options| self.row(request, &options, progress))
            .collect()
    }

    fn row(
        &self,
        request: &Request,
        options: &Options,
        progress: &Progress,
    ) -> Result<ComparisonRow, Error> {
        let only_count = match options.counts[..] {
            [count] => Some(count),
            _ => request.count,
        };
        match self.plan_one(request, options, progress) {
            Ok(plans) => Ok(planned_row(plans, only_count)),
            Err(error) if concerns_one_row(&error) => Ok(ComparisonRow {
                benchmark: request.benchmark.as_deref().map(str::to_lowercase),
                ruleset: self.target(request)?.map(|target| target.round().id),
                accelerator: request.accelerator.as_deref().unwrap_or("").to_lowercase(),
                count: only_count,
                best: None,
                succeeded: false,
                findings: vec![findings::NO_LAYOUT.finding(error.to_string())],
            }),
            Err(error) => Err(error),
        }
    }
}

fn listed_or(listed: &[String], stated: &Option<String>) -> Vec<Option<String>> {
    if listed.is_empty() {
        vec![stated.clone()]
    } else {
        listed.iter().cloned().map(Some).collect()
    }
}

fn planned_row(plans: Plans, only_count: Option<u32>) -> ComparisonRow {
    ComparisonRow {
        succeeded: plans.succeeded,
        benchmark: plans.benchmark,
        ruleset: plans.ruleset,
        accelerator: plans.accelerator,
        count: plans.count.or(only_count),
        best: plans.plans.into_iter().next(),
        findings: plans.findings,
    }
}

/// Whether the same request may well have a plan with another benchmark or accelerator.
fn concerns_one_row(error: &Error) -> bool {
    matches!(
        error,
        Error::Simulator(sim::Error::NotModelled(_))
            | Error::Forbidden { .. }
            | Error::NoRcp { .. }
            | Error::Simulator(sim::Error::LacksPrecision { .. })
    )
}
