//! A checked result as the report shows it.

use super::disclosure::{self, Parallelism, Precision};
use super::input::{JudgedRun, Submission};
use super::kind::Check;
use super::outcome::{CheckStatus, Reported, ResultReport, RunReport};
use super::rules::{rcp, seeds};
use super::source::ResultSource;
use super::targets::{self, Target};
use crate::catalog::rules::Division;
use crate::convergence::RcpOutcome;
use crate::log::{Evaluation, Run};
use crate::package::scaling::ScalingFile;
use crate::stats::most_common;
use crate::text;

/// Enough for a plot.
const MAX_KEPT_EVALUATIONS: usize = 120;

/// Every check that applied passes here; the report fails those with a finding that fails.
pub fn summarise(
    submission: &Submission<'_>,
    ruleset_reason: &str,
    findings: &[Reported],
) -> ResultReport {
    let (folder, options) = (submission.folder, submission.options);
    let system = folder
        .placement
        .as_ref()
        .and_then(|placement| placement.system.as_ref());
    let rcp = if options.runs(Check::Rcp) {
        submission.rcp.clone()
    } else {
        RcpOutcome::skipped(options.method)
    };
    let mut runs = Vec::new();
    for judged in &submission.runs {
        let mut run = run_report(judged);
        if options.keep_evaluations {
            run.evaluations = thinned(&judged.run.evaluations);
        }
        runs.push(run);
    }
    let logged: Vec<&Run> = submission.runs().collect();
    let description = submission.description();
    ResultReport {
        path: text::path(&folder.path),
        ruleset: submission.round.id,
        ruleset_reason: ruleset_reason.to_owned(),
        submitter: description.and_then(|description| description.text("submitter")),
        system: system.map(|(name, _)| name.clone()),
        accelerator: submission.accelerator(),
        accelerator_count: submission.accelerator_count(),
        benchmark: submission.benchmark_name.clone(),
        division: submission.division,
        batch_size: submission.batch_size(),
        hyperparameters: disclosure::hyperparameters(&logged),
        precision: most_common(submission.runs().filter_map(Precision::of)),
        parallelism: most_common(submission.runs().filter_map(Parallelism::of)),
        passed: true,
        bypassed: findings.iter().any(is_bypass),
        provisional: submission.is_provisional(),
        checks: Check::ALL
            .map(|check| (check, status(submission, check)))
            .into(),
        rcp,
        score: submission.score.clone(),
        runs,
        folder: folder.path.clone(),
        source: ResultSource::of(folder, &submission.files),
        has_scaling_file: !matches!(submission.files.scaling, ScalingFile::Absent),
        reference: submission.reference.clone(),
        targets: targets_to_plot(submission),
    }
}

fn targets_to_plot(submission: &Submission<'_>) -> Vec<Target> {
    match submission.benchmark() {
        Some(benchmark) if submission.options.keep_evaluations => {
            let (book, round) = (submission.book, submission.round);
            let ruleset = book.resolve(round, &benchmark.name, Division::Closed);
            targets::of(&ruleset, benchmark)
        }
        _ => Vec::new(),
    }
}

fn is_bypass(reported: &Reported) -> bool {
    [rcp::BYPASSED, seeds::BYPASSED].contains(&reported.finding.code)
}

fn status(submission: &Submission<'_>, check: Check) -> CheckStatus {
    if submission.options.runs(check) && submission.is_subject_to(check) {
        CheckStatus::Pass
    } else {
        CheckStatus::Skipped
    }
}

fn run_report(judged: &JudgedRun) -> RunReport {
    let run = &judged.run;
    RunReport {
        file: run.file_name(),
        converged_at: run.converged_at(),
        minutes: run.minutes(),
        compliant: judged.compliant,
        valid: judged.valid_minutes().is_some(),
        fingerprint: run.fingerprint,
        digest: None,
        status: run.status.clone(),
        evaluations: Vec::new(),
    }
}

/// Every so many evaluations, counted from the last so that it stays. An odd stride keeps both of
/// two alternating metrics.
fn thinned(evaluations: &[Evaluation]) -> Vec<Evaluation> {
    let stride = evaluations.len().div_ceil(MAX_KEPT_EVALUATIONS) | 1;
    evaluations
        .iter()
        .rev()
        .step_by(stride)
        .rev()
        .cloned()
        .collect()
}
