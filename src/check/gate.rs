//! The whole gate: has each result loaded, applies the rules, and puts the report together.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::error::{Error, Result};
use super::input::{
    Batch, DescribedSystem, JudgedRun, LogInput, NamedSystem, Package, RunTrace, Stage, Submission,
    Trace,
};
use super::kind::Check;
use super::options::Options;
use super::outcome::{CheckStatus, Report, Reported, ResultReport};
use super::parts::Part;
use super::references::References;
use super::review_rules::ReviewRules;
use super::score::Score;
use super::summary::summarise;
use super::switch::Switch;
use super::system_rules::SystemRules;
use super::{apply, energy, figures};
use crate::catalog::rules::RuleBook;
use crate::catalog::{Catalog, Round, Suite};
use crate::convergence::RcpOutcome;
use crate::job::accelerator_names::AcceleratorNames;
use crate::log::{BENCHMARK_KEY, PointSource, Progress, Run, Scope};
use crate::package::official_text::OfficialLog;
use crate::package::system::SystemFile;
use crate::package::{
    self, Discovery, PackageFiles, ResultFiles, ResultFolder, RoundChoice, params,
};

/// Checks everything under `paths`. An error means that nothing was found, or that the data is
/// unusable.
pub fn check(
    paths: &[PathBuf],
    catalog: &Catalog,
    options: &Options,
    progress: &Progress,
) -> Result<Report> {
    let found = package::discover(paths, catalog)?;
    package::ensure_each_has_logs(paths, &found)?;
    check_found(found, catalog, options, progress)
}

/// As [`check`], for results whose logs are already known.
pub fn check_found(
    found: Discovery,
    catalog: &Catalog,
    options: &Options,
    progress: &Progress,
) -> Result<Report> {
    Ok(check_part(&found, catalog, options, progress)?.report)
}

/// As [`check_found`], and keeps what it takes to compare the results with others.
pub fn check_part<'a>(
    found: &'a Discovery,
    catalog: &'a Catalog,
    options: &'a Options,
    progress: &Progress,
) -> Result<Part<'a>> {
    let choices = choose_rounds(found, catalog, options)?;
    let books = load_books(catalog, &choices)?;
    if progress.is_shown {
        progress.expect(package::log_bytes(&found.results));
    }
    let review = if options.review {
        Some(ReviewRules::load(catalog)?)
    } else {
        None
    };
    let gate = Gate {
        review: review.as_ref(),
        catalog,
        options,
        progress,
        references: References::new(catalog, options),
        books,
        system_rules: SystemRules::load(catalog)?,
        accelerator_names: AcceleratorNames::load(&catalog.source)?,
    };
    let (report, traces) = gate.check_all(found, &choices)?;
    drop(gate);
    Ok(Part {
        report,
        traces,
        catalog,
        options,
        review,
    })
}

/// One for each result.
fn choose_rounds<'a>(
    found: &Discovery,
    catalog: &'a Catalog,
    options: &Options,
) -> Result<Vec<RoundChoice<'a>>> {
    if let Some((id, reason)) = &options.round {
        let choice = RoundChoice {
            round: catalog.round(*id)?,
            reason: reason.clone(),
        };
        return Ok(vec![choice; found.results.len()]);
    }
    let inferred = package::choose_rounds(&found.results, catalog, options.suite);
    inferred
        .into_iter()
        .collect::<Option<_>>()
        .ok_or(Error::MissingData("round"))
}

fn load_books(catalog: &Catalog, choices: &[RoundChoice<'_>]) -> Result<BTreeMap<Suite, RuleBook>> {
    let mut books = BTreeMap::new();
    for choice in choices {
        let suite = choice.round.id.suite;
        if let Entry::Vacant(place) = books.entry(suite) {
            place.insert(RuleBook::load(catalog, suite)?);
        }
    }
    Ok(books)
}

struct Gate<'a> {
    catalog: &'a Catalog,
    options: &'a Options,
    progress: &'a Progress,
    /// `None` unless a review is asked for.
    review: Option<&'a ReviewRules>,
    references: References<'a>,
    books: BTreeMap<Suite, RuleBook>,
    system_rules: SystemRules,
    accelerator_names: AcceleratorNames,
}

struct JudgedResult<'a> {
    report: ResultReport,
    findings: Vec<Reported>,
    trace: Trace<'a>,
}

impl Gate<'_> {
    fn check_all<'a>(
        &self,
        found: &'a Discovery,
        choices: &[RoundChoice<'a>],
    ) -> Result<(Report, Vec<Trace<'a>>)> {
        // All are collected first, so that the error is the same for any number of threads.
        let checked: Vec<Result<JudgedResult<'_>>> = found
            .results
            .par_iter()
            .zip(choices)
            .enumerate()
            .map(|(index, (folder, choice))| self.check_result(index, folder, choice))
            .collect();
        let mut results = Vec::new();
        let mut traces = Vec::new();
        let mut findings = Vec::new();
        for (index, checked) in checked.into_iter().enumerate() {
            let checked = checked?;
            for reported in checked.findings {
                findings.push(Reported::new(reported.finding, reported.check, Some(index)));
            }
            results.push(checked.report);
            traces.push(checked.trace);
        }
        self.references.ensure_custom_was_used()?;
        let systems = self.named_systems(found)?;
        if systems.is_empty()
            && traces
                .iter()
                .all(|trace| trace.folder.is_single_log && !trace.was_checked)
        {
            return Err(Error::NoCheckForSingleLog);
        }
        let batch = Batch {
            catalog: self.catalog,
            found,
            results: &traces,
            systems: &systems,
        };
        findings.extend(apply::to_batch(&batch, self.options, self.review));
        findings.extend(self.check_packages(&batch));

        let mut report = self.report_without_findings(results);
        self.options.policy.add_findings(&mut report, findings);
        Ok((report, traces))
    }

    fn check_result<'a>(
        &self,
        index: usize,
        folder: &'a ResultFolder,
        choice: &RoundChoice<'a>,
    ) -> Result<JudgedResult<'a>> {
        let submission = self.load_submission(folder, choice.round)?;
        let findings = apply::to_result(&submission, self.review);
        let report = summarise(&submission, &choice.reason, &findings);
        let system = if self.options.review {
            DescribedSystem::of(&submission)
        } else {
            None
        };
        let trace = Trace {
            index,
            folder,
            round: choice.round,
            benchmark: submission.benchmark().map(|known| known.name.clone()),
            minutes: submission.score.minutes,
            system,
            runs: submission.runs().map(RunTrace::of).collect(),
            was_checked: report
                .checks
                .values()
                .any(|status| *status != CheckStatus::Skipped),
        };
        Ok(JudgedResult {
            report,
            findings,
            trace,
        })
    }

    fn load_submission<'a>(
        &'a self,
        folder: &'a ResultFolder,
        round: &'a Round,
    ) -> Result<Submission<'a>> {
        let files = ResultFiles::load(folder);
        let source = match Switch::find(params::BERT_TRAIN_SAMPLES, self.options, &files.params) {
            Some(_) => PointSource::AlternativeKey,
            None => PointSource::Evaluations,
        };
        let runs: Vec<Result<JudgedRun>> = folder
            .logs
            .par_iter()
            .map(|path| self.check_log(path, folder, round, source))
            .collect();
        let runs = runs.into_iter().collect::<Result<Vec<_>>>()?;
        let benchmark_name = figures::benchmark_name(folder, &runs, self.catalog);
        let reference = match &benchmark_name {
            Some(name) => self.references.get(round, name)?,
            None => None,
        };
        let power = match &files.power {
            Some(power) => energy::measure(power, runs.iter().map(|judged| &judged.run)),
            None => Vec::new(),
        };
        let mut submission = Submission {
            folder,
            round,
            options: self.options,
            book: &self.books[&round.id.suite],
            system_rules: &self.system_rules,
            accelerator_names: &self.accelerator_names,
            folder_names_a_benchmark: self.catalog.knows_benchmark(&folder.name),
            division: figures::division(&runs, files.system.as_ref()),
            benchmark_name,
            reference,
            files,
            runs,
            power,
            rcp: RcpOutcome::default(),
            score: Score::default(),
        };
        submission.rcp = figures::rcp_outcome(&submission);
        submission.score = figures::score(&submission);
        Ok(submission)
    }

    /// A log is judged as soon as it is read, so that its records need not stay in memory.
    fn check_log(
        &self,
        path: &Path,
        folder: &ResultFolder,
        round: &Round,
        point_source: PointSource,
    ) -> Result<JudgedRun> {
        let book = &self.books[&round.id.suite];
        let scope = match self.review {
            Some(rules) => Scope::WholeText {
                enough_lines: rules.logs.least_output_lines,
            },
            None => Scope::Records,
        };
        let log = package::load_log(path, book, scope, self.progress);
        let named = log
            .text_of(BENCHMARK_KEY)
            .filter(|name| self.catalog.knows_benchmark(name));
        let reference = self
            .references
            .get(round, named.as_ref().unwrap_or(&folder.name))?;
        let benchmark = reference.as_ref().map(|reference| &reference.benchmark);
        let run = Run::with_point_from(&log, benchmark, point_source);
        let input = LogInput {
            log: &log,
            run: &run,
            round,
            benchmark,
            book,
            stage: Stage::Finished,
            point_source,
            options: self.options,
        };
        let verdict = apply::to_log(&input, OfficialLog::load(&log, book).as_ref(), self.review);
        Ok(verdict.with_run(run))
    }

    /// Each is of the round that is given or that its path names, or else of the newest.
    fn named_systems(&self, found: &Discovery) -> Result<Vec<NamedSystem<'_>>> {
        let suite = self.options.suite;
        let mut rounds = self.catalog.rounds();
        let newest = rounds.rfind(|round| round.id.suite == suite.unwrap_or(Suite::Training));
        let mut systems = Vec::new();
        for path in &found.system_files {
            let round = match &self.options.round {
                Some((id, _)) => Some(self.catalog.round(*id)?),
                None => package::round_in_path(path, self.catalog, suite).map(|named| named.round),
            };
            systems.push(NamedSystem {
                file: SystemFile::load(path.clone()),
                round: round.or(newest).ok_or(Error::MissingData("round"))?,
                rules: &self.system_rules,
                is_asked_for: self.options.runs(Check::System),
            });
        }
        Ok(systems)
    }

    fn check_packages(&self, batch: &Batch<'_>) -> Vec<Reported> {
        let covered = package::paths_covered_by(&batch.found.results);
        let mut by_root: HashMap<&Path, Vec<&Trace<'_>>> = HashMap::new();
        for trace in batch.results {
            if let Some(root) = trace.package_root() {
                by_root.entry(root).or_default().push(trace);
            }
        }
        let roots = batch.found.packages.par_iter();
        roots
            .flat_map_iter(|root| {
                let package = Package {
                    files: PackageFiles::load(root, &covered),
                    results: by_root.get(root.as_path()).cloned().unwrap_or_default(),
                    system_rules: &self.system_rules,
                };
                apply::to_package(&package, self.options, self.review)
            })
            .collect()
    }

    fn report_without_findings(&self, results: Vec<ResultReport>) -> Report {
        let mut requested_checks = Check::ALL.to_vec();
        requested_checks.retain(|check| self.options.runs(*check));
        Report {
            passed: true,
            complete: true,
            strict: self.options.policy.strict,
            review: self.options.review,
            data: self
                .catalog
                .source
                .provenance(self.options.custom_rcps.as_ref()),
            config: None,
            requested_checks,
            results,
            findings: Vec::new(),
            allowed_count: 0,
        }
    }
}
