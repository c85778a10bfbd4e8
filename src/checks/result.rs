//! Puts the checks of one result together.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

use super::duplicates::Identity;
use super::gate::{self, Gate};
use super::params::{Switch, check_params};
use super::power::RunPower;
use super::rcp::{self, RcpOutcome, RcpStatus, Submission};
use super::runs::{self, CheckedRun};
use super::score::Score;
use super::system::System;
use super::{
    Check, CheckStatus, Options, Reference, ResultReport, RunReport, hygiene, layout, official, power, scaling, seeds,
    system,
};
use crate::catalog::rules::Division;
use crate::catalog::{Method, Round, Suite};
use crate::finding::{Finding, Severity};
use crate::stats::most_common;
use crate::submission::params::{self, Params};
use crate::submission::{ResultFolder, RoundChoice, Run, Scaling};
use crate::text;

/// A result whose logs have been read.
pub(super) struct Subject<'a> {
    pub folder: &'a ResultFolder,
    /// Whether the folder's name is that of a benchmark, of any round.
    pub names_a_benchmark: bool,
    pub round: &'a Round,
    pub runs: Vec<CheckedRun>,
    /// That of most logs, or else of the folder.
    pub benchmark: Option<String>,
    pub reference: Option<Arc<Reference>>,
    pub system: System,
    pub division: Division,
    params: Params,
    options: &'a Options,
}

pub(super) struct Checked {
    pub report: ResultReport,
    pub findings: Vec<(Check, Finding)>,
    pub identities: Vec<Identity>,
}

/// The findings so far, and the checks that applied.
struct Tally<'a> {
    options: &'a Options,
    findings: Vec<(Check, Finding)>,
    applied: Vec<Check>,
    bypassed: bool,
}

impl Tally<'_> {
    fn apply(&mut self, check: Check, findings: impl IntoIterator<Item = Finding>) {
        self.applied.extend(self.options.runs(check).then_some(check));
        self.add(check, findings);
    }

    fn add(&mut self, check: Check, findings: impl IntoIterator<Item = Finding>) {
        if self.options.runs(check) {
            self.add_always(check, findings);
        }
    }

    /// For what concerns every check, such as an unreadable log: `--only` does not hide it.
    fn add_always(&mut self, check: Check, findings: impl IntoIterator<Item = Finding>) {
        self.findings.extend(findings.into_iter().map(|finding| (check, finding)));
    }
}

impl Gate<'_> {
    pub(super) fn check_result(&self, folder: &ResultFolder, choice: &RoundChoice<'_>) -> Result<Checked> {
        let (round, options, params) = (choice.round, self.options, Params::of(folder));
        let by_alternative_key =
            Switch::find(params::BERT_TRAIN_SAMPLES, options.bert_train_samples, &params).is_some();
        let runs: Vec<Result<CheckedRun>> =
            folder.logs.par_iter().map(|log| self.check_run(log, round, &folder.name, by_alternative_key)).collect();
        let runs = runs.into_iter().collect::<Result<Vec<_>>>()?;

        let names_a_benchmark = self.catalog.knows_benchmark(&folder.name);
        let logged = most_common(runs.iter().filter_map(|checked| checked.run.benchmark.clone()));
        let by_folder = names_a_benchmark.then(|| folder.name.clone());
        let benchmark = logged.clone().filter(|name| self.catalog.knows_benchmark(name)).or(by_folder).or(logged);
        let reference = benchmark.as_ref().map(|name| self.references.get(round, name)).transpose()?.flatten();

        let system_file = folder
            .placement
            .as_ref()
            .filter(|placement| placement.at_benchmark_level)
            .and_then(|placement| placement.system_file());
        let system = system_file.map(|file| self.system_rules.check(&file, round)).unwrap_or_default();
        let spellings = runs
            .iter()
            .filter_map(|checked| checked.run.division.as_ref())
            .chain(system.division.as_ref().map(|(spelling, _)| spelling));
        let divisions: Vec<Division> = spellings.map(|spelling| Division::meant_by(spelling)).collect();
        let division =
            divisions.first().copied().filter(|_| !divisions.contains(&Division::Closed)).unwrap_or(Division::Closed);

        let subject =
            Subject { folder, names_a_benchmark, round, runs, benchmark, reference, system, division, params, options };
        Ok(subject.check(&choice.reason))
    }
}

impl Subject<'_> {
    pub fn runs(&self) -> impl Iterator<Item = &Run> {
        self.runs.iter().map(|checked| &checked.run)
    }

    pub fn is_weak(&self) -> bool {
        self.folder.scaling == Some(Scaling::Weak) && self.round.id.suite == Suite::Hpc
    }

    pub fn is_provisional(&self) -> bool {
        let needed = self.reference.as_ref().map_or(self.runs.len(), |reference| reference.benchmark.runs);
        self.runs.len() < needed || (self.runs.len() > needed && !self.is_weak())
    }

    fn batch_size(&self) -> Option<u64> {
        most_common(self.runs().filter_map(|run| run.batch_size))
    }

    fn check(self, ruleset_reason: &str) -> Checked {
        let mut tally = Tally { options: self.options, findings: Vec::new(), applied: Vec::new(), bypassed: false };
        let (mut rcp, mut score) =
            (RcpOutcome { method: self.options.method, ..RcpOutcome::default() }, Score::default());
        if self.folder.is_single_log {
            self.check_runs(&[], &mut tally);
            tally.add(
                Check::Compliance,
                [gate::SINGLE_LOG
                    .finding("only compliance is checked for a single log")
                    .with_help("give its folder for the RCP test and the other checks")],
            );
        } else {
            let power = power::check_power(&self.folder.path, &Vec::from_iter(self.runs()));
            if let Some(power) = &power {
                tally.apply(Check::Power, power.iter().flat_map(|run| run.warnings.iter().cloned()));
            }
            self.check_runs(
                power.as_deref().filter(|_| self.options.runs(Check::Power)).unwrap_or_default(),
                &mut tally,
            );
            self.check_package(&mut tally);
            score = self.raw_score(power.as_deref().unwrap_or_default());
            if self.division == Division::Closed {
                self.check_seeds(&mut tally);
                rcp = self.check_rcp(score.raw_minutes, &mut tally).unwrap_or(rcp);
            }
            score = self.scale(score, &rcp, &mut tally);
            if !self.options.runs(Check::Rcp) {
                rcp = RcpOutcome { method: rcp.method, ..RcpOutcome::default() };
            }
        }
        self.into_report(ruleset_reason, rcp, score, tally)
    }

    /// How many runs may fail. Weak scaling counts only those that do not, and needs N of them.
    fn allowance(&self) -> usize {
        let Some(benchmark) = self.reference.as_ref().map(|reference| &reference.benchmark) else { return 0 };
        let spare = if self.is_weak() { self.runs.len().saturating_sub(benchmark.runs) } else { usize::MAX };
        rcp::dropped_of(self.runs.len(), benchmark).min(spare)
    }

    /// Compliance and power share one allowance.
    fn check_runs(&self, power: &[RunPower], tally: &mut Tally) {
        let options = self.options;
        let power_faults = |index: usize| power.get(index).map_or(&[][..], |run| &run.faults);
        let fails = |(index, checked): &(usize, &CheckedRun)| {
            (options.runs(Check::Compliance) && checked.valid_minutes().is_none()) || !power_faults(*index).is_empty()
        };
        let failed: Vec<String> =
            self.runs.iter().enumerate().filter(fails).map(|(_, checked)| checked.run.file_name()).collect();
        let allowance = self.allowance();
        let severity = if failed.len() <= allowance { Severity::Warning } else { Severity::Error };
        // A damaged log is worth a warning even where compliance was not asked for.
        let log_severity = if options.runs(Check::Compliance) { severity } else { Severity::Warning };
        for (index, checked) in self.runs.iter().enumerate() {
            tally.add_always(
                Check::Compliance,
                checked.faults.iter().map(|fault| fault.clone().with_severity(log_severity)),
            );
            tally.add_always(Check::Compliance, checked.file_findings.iter().cloned());
            tally.apply(Check::Compliance, checked.findings.iter().cloned());
            tally.add(Check::Power, power_faults(index).iter().map(|fault| fault.clone().with_severity(severity)));
        }
        tally.add_always(
            Check::Compliance,
            runs::allowance_note(&failed, allowance).filter(|_| !self.folder.is_single_log),
        );
    }

    fn check_package(&self, tally: &mut Tally) {
        tally.apply(Check::Layout, self.check_layout());
        tally.add_always(Check::Layout, check_params(&self.params));
        tally.add_always(Check::Layout, official::check_folder(self.folder));
        if self.runs.is_empty() && !self.options.runs(Check::Layout) {
            tally.add_always(
                Check::Layout,
                [layout::RUN_COUNT.finding("the folder has no result_*.txt").with_help("add the runs")],
            );
        }
        let Some(placement) = &self.folder.placement else {
            return tally.add(
                Check::System,
                [system::SKIPPED
                    .finding("there is no systems/ folder above this result, so no system description is checked")],
            );
        };
        if placement.at_benchmark_level {
            tally.apply(Check::System, self.system.findings.iter().cloned());
        }
        if self.options.runs(Check::Layout) {
            tally.add(Check::Layout, hygiene::check_tree(&self.folder.path, &HashSet::new()));
        }
    }

    fn raw_score(&self, power: &[RunPower]) -> Score {
        let Some(reference) = &self.reference else { return Score::default() };
        let minutes: Vec<Option<f64>> = self.runs.iter().map(CheckedRun::valid_minutes).collect();
        let joules: Vec<Option<f64>> = power.iter().map(|run| run.joules).collect();
        if !self.is_weak() {
            return Score::olympic(&minutes, &joules, &reference.benchmark);
        }
        let valid = self.runs().enumerate().filter(|(index, _)| minutes[*index].is_some());
        Score::weak(
            &valid.map(|(index, run)| (run, joules.get(index).copied().flatten())).collect::<Vec<_>>(),
            &reference.benchmark,
        )
    }

    fn scale(&self, score: Score, rcp: &RcpOutcome, tally: &mut Tally) -> Score {
        if self.is_weak() {
            let scales = layout::spread(self.runs(), |run| run.instance_scale);
            tally.add(
                Check::Layout,
                scales.map(|scales| {
                    layout::SCALE_MISMATCH
                        .finding(format!("the instances differ in size: {scales}"))
                        .with_help("replace the runs that do not belong")
                }),
            );
            return score;
        }
        let supplied = scaling::read(&self.folder.path).unwrap_or_else(|finding| {
            tally.add_always(Check::Rcp, [*finding]);
            None
        });
        let score = score.scaled(supplied, rcp.score_factor(self.round));
        tally.add_always(Check::Rcp, scaling::compare(&score, rcp, &self.folder.path));
        score
    }

    fn check_seeds(&self, tally: &mut Tally) {
        let mut findings = seeds::check_seeds(self.runs());
        if !self.round.rules_require_seeds && findings.iter().any(|finding| finding.code == seeds::MISSING) {
            let note = format!(
                "the official checker asks for seeds in every round, and the rules of {} do not",
                self.round.id
            );
            let disagreement = rcp::METHODS_DISAGREE.finding(note);
            match self.options.method {
                Method::Official => findings.push(disagreement.with_severity(Severity::Note)),
                Method::Rules => {
                    findings.retain(|finding| finding.code != seeds::MISSING);
                    findings.extend([
                        disagreement,
                        official::differs("the official checker fails this result for its missing seeds"),
                    ]);
                }
            }
        }
        if let Some(switch) = Switch::find(params::SEED_BYPASS, self.options.seed_bypass, &self.params) {
            findings.retain(|finding| finding.severity == Severity::Error);
            tally.bypassed |= !findings.is_empty() && self.options.runs(Check::Seeds);
            findings = findings.iter().flat_map(|failure| switch.bypass(seeds::BYPASSED, failure)).collect();
        }
        tally.apply(Check::Seeds, findings);
    }

    /// `None` if the test does not or cannot apply.
    fn check_rcp(&self, raw_minutes: Option<f64>, tally: &mut Tally) -> Option<RcpOutcome> {
        if self.reference.as_ref().is_some_and(|reference| reference.benchmark.without_rcps) {
            return None;
        }
        let submission = self.submission(raw_minutes).map_err(|finding| tally.apply(Check::Rcp, [*finding])).ok()?;
        let mut outcome = submission.test(submission.reference.entries(), self.options.method);
        outcome.provisional = self.is_provisional();
        let bypass = Switch::find(params::RCP_BYPASS, self.options.rcp_bypass, &self.params)
            .filter(|_| outcome.status != RcpStatus::NotConverged);
        match (submission.failure(&outcome), bypass) {
            (Some(failure), Some(switch)) => {
                outcome.bypassed = true;
                tally.bypassed |= self.options.runs(Check::Rcp);
                tally.apply(Check::Rcp, switch.bypass(rcp::BYPASSED, &failure));
            }
            (failure, _) => tally.apply(Check::Rcp, failure),
        }
        tally.add(Check::Rcp, submission.caveats(&outcome));
        tally.add(Check::Rcp, self.runs.iter().flat_map(|checked| checked.rcp_findings.iter().cloned()));
        if submission.reference.benchmark.alternative_progress_key.is_some() {
            let switch = Switch::find(params::BERT_TRAIN_SAMPLES, self.options.bert_train_samples, &self.params);
            tally.add(Check::Rcp, switch.and_then(|switch| switch.official_warning()));
        }
        Some(outcome)
    }

    fn submission(&self, raw_minutes: Option<f64>) -> Result<Submission<'_>, Box<Finding>> {
        let untestable = |cause: String, help: &str| {
            rcp::UNTESTABLE.finding(format!("the RCP test cannot run: {cause}")).with_help(help)
        };
        let reference =
            self.reference.as_deref().filter(|reference| !reference.entries().is_empty()).ok_or_else(|| {
                let cause = self.benchmark.as_ref().map_or("no log names a benchmark".to_owned(), |name| {
                    format!("{} has no RCPs for `{name}`", self.round.id)
                });
                untestable(
                    cause,
                    "check the benchmark's name and the round; --ruleset sets the round, and --data adds RCPs",
                )
            })?;
        let mixed =
            layout::spread(self.runs(), |run| run.benchmark.clone()).map(|spread| format!("the benchmark is {spread}"));
        if let Some(cause) = mixed.or_else(|| {
            layout::spread(self.runs(), |run| run.batch_size).map(|spread| format!("the batch size is {spread}"))
        }) {
            return Err(untestable(cause, "replace the runs that do not belong").into());
        }
        let batch_size = self.batch_size().ok_or_else(|| {
            untestable("no log has a global_batch_size".to_owned(), "log it as a positive whole number")
        })?;
        Ok(Submission { points: self.runs().map(Run::converged_at).collect(), batch_size, raw_minutes, reference })
    }

    fn into_report(self, ruleset_reason: &str, rcp: RcpOutcome, score: Score, mut tally: Tally) -> Checked {
        let folder = self.folder;
        let path = text::path(&folder.path);

        for (_, finding) in &mut tally.findings {
            finding.path.get_or_insert_with(|| path.clone());
        }
        let status = |check| {
            if tally.applied.contains(&check) { CheckStatus::Pass } else { CheckStatus::Skipped }
        };
        let (identities, batch_size, provisional) =
            (self.runs().map(Identity::of).collect(), self.batch_size(), self.is_provisional());
        let run_report = |checked: CheckedRun| RunReport {
            file: checked.run.file_name(),
            converged_at: checked.run.converged_at(),
            minutes: checked.run.minutes(),
            compliant: checked.compliant,
            valid: checked.valid_minutes().is_some(),
            launched_ms: checked.run.launched_ms,
            status: checked.run.status,
            evaluations: checked.evaluations,
        };
        let report = ResultReport {
            path,
            ruleset: self.round.id,
            ruleset_reason: ruleset_reason.to_owned(),
            system: folder
                .placement
                .as_ref()
                .and_then(|placement| placement.system.as_ref())
                .map(|(name, _)| name.clone()),
            benchmark: self.benchmark,
            division: self.division,
            batch_size,
            passed: true,
            bypassed: tally.bypassed,
            provisional: provisional && !folder.is_single_log,
            checks: Check::ALL.into_iter().map(|check| (check, status(check))).collect(),
            rcp,
            score,
            runs: self.runs.into_iter().map(run_report).collect(),
            folder: folder.path.clone(),
            reference: self.reference,
        };
        Checked { report, findings: tally.findings, identities }
    }
}
