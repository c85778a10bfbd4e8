//! The runs of one set-up, with the window that the rules choose and the gate's verdict on it.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::job::LoggedJob;
use super::setup::{LoggedValues, RunSetup};
use super::windows::{self, Window};
use crate::assemble::codes::{NO_VALID_WINDOW, TOO_FEW_RUNS};
use crate::assemble::error::{Error, Result};
use crate::catalog::rules::Division;
use crate::catalog::{Catalog, Unit};
use crate::check::score::Score;
use crate::check::{self, Check, Options, Report, ResultReport, RunReport, scaling};
use crate::convergence::{RcpOutcome, RcpStatus};
use crate::finding::{Finding, Severity};
use crate::log::Progress;
use crate::package::{Discovery, ResultFolder};
use crate::{stats, text};

#[derive(Default, Serialize)]
pub struct Group {
    /// From 1.
    pub number: usize,
    pub benchmark: String,
    pub batch_size: Option<u64>,
    pub platform: Option<String>,
    /// The name of the system that it is assigned to.
    pub system: Option<String>,
    /// The values that set it apart from other groups of its benchmark.
    pub differs_in: LoggedValues,
    pub unit: Option<Unit>,
    /// The median of the runs' steady speeds, in `unit` per second.
    pub speed: Option<f64>,
    pub runs: usize,
    /// `None` if the round has no such benchmark.
    pub needed: Option<usize>,
    /// Whether the selected runs make a valid result.
    pub passed: bool,
    /// File names, in order of launch. Empty if the runs are too few.
    pub selected: Vec<String>,
    pub left_out: Vec<String>,
    pub score: Score,
    pub rcp: RcpOutcome,
    /// In order of launch.
    pub logs: Vec<RunReport>,
    pub windows: Vec<Window>,
    #[serde(skip)]
    pub selected_paths: Vec<PathBuf>,
    #[serde(skip)]
    pub system_file: Option<PathBuf>,
    #[serde(skip)]
    pub(super) setup: RunSetup,
    #[serde(skip)]
    pub(super) family: usize,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

/// How groups are judged.
pub struct GroupJudge<'a> {
    pub catalog: &'a Catalog,
    /// They name the round.
    pub options: Options,
    /// The folder that all runs lie in, whose `package_checker_params` then apply.
    pub folder: Option<&'a ResultFolder>,
}

impl Group {
    /// `jobs` are in order of launch.
    pub(super) fn judge(
        number: usize,
        jobs: &[&LoggedJob],
        judge: &GroupJudge<'_>,
    ) -> Result<Self> {
        let mut group = Self::describe(number, jobs);
        let (mut all, findings) = judge.check(&group, jobs)?;
        group.logs = std::mem::take(&mut all.runs);
        for (run, job) in group.logs.iter_mut().zip(jobs) {
            run.file.clone_from(&job.file.name);
        }
        let Some(reference) = all.reference.clone() else {
            group.findings = findings;
            return Ok(group);
        };
        let needed = reference.benchmark.runs;
        group.unit = Some(reference.benchmark.unit);
        group.needed = Some(needed);
        for runs in group.logs.windows(needed) {
            let window = Window::of(runs, &reference, tested_at(&all), judge.options.method);
            group.windows.push(window);
        }
        let scores = group.windows.iter().map(|window| window.score.minutes);
        let Some(first) = windows::median(scores) else {
            group.findings.push(group.too_few_runs(needed));
            return Ok(group);
        };
        group.choose(first, &jobs[first..first + needed], judge)?;
        // A run that is there twice shifts the windows, even if it is not chosen.
        for finding in findings {
            if spoils_the_choice(&finding) && !group.findings.contains(&finding) {
                group.passed = false;
                group.findings.push(finding);
            }
        }
        Ok(group)
    }

    pub fn is_complete(&self) -> bool {
        !self.selected.is_empty()
    }

    /// What keeps the rules from choosing at all.
    pub fn obstacle(&self) -> Option<&Finding> {
        let mut findings = self.findings.iter();
        if self.needed.is_none() {
            findings.find(|finding| finding.severity == Severity::Error)
        } else {
            findings.find(|finding| spoils_the_choice(finding))
        }
    }

    /// How findings name it.
    pub fn label(&self) -> String {
        format!("group {}", self.number)
    }

    fn describe(number: usize, jobs: &[&LoggedJob]) -> Self {
        let mut group = Self {
            number,
            runs: jobs.len(),
            ..Self::default()
        };
        for job in jobs {
            group.setup.settings.extend(job.setup.settings.clone());
            group.setup.machine.extend(job.setup.machine.clone());
            group.batch_size = group.batch_size.or(job.batch_size);
            group.system_file.clone_from(&job.system);
            if let Some(benchmark) = &job.benchmark {
                group.benchmark.clone_from(benchmark);
            }
        }
        group.platform = group.setup.platform().cloned();
        if let Some(name) = group.system_file.as_deref().and_then(Path::file_stem) {
            group.system = Some(name.to_string_lossy().into_owned());
        }
        let speeds: Vec<f64> = jobs.iter().filter_map(|job| job.speed).collect();
        if !speeds.is_empty() {
            group.speed = Some(stats::median(&speeds));
        }
        group
    }

    fn choose(&mut self, window: usize, jobs: &[&LoggedJob], judge: &GroupJudge<'_>) -> Result<()> {
        let (chosen, mut findings) = judge.check(self, jobs)?;
        self.windows[window].median = true;
        self.selected = self.windows[window].files.clone();
        self.selected_paths = paths_of(jobs);
        self.left_out = self.logs.iter().map(|run| run.file.clone()).collect();
        self.left_out.drain(window..window + jobs.len());
        self.score = self.windows[window].score.clone();
        self.rcp = chosen.rcp;
        let place = judge.folder_of(self).path;
        if self.score.minutes.is_none() {
            let failed = self.windows[window].failed;
            let message = format!("{failed} runs of the median window failed or do not comply");
            findings.push(NO_VALID_WINDOW.finding(message).at(&place));
        }
        for doubt in windows::doubts(&self.windows, window) {
            findings.push(doubt.at(&place));
        }
        self.passed = !findings.iter().any(|finding| judge.fails(finding));
        self.findings = findings;
        Ok(())
    }

    fn too_few_runs(&self, needed: usize) -> Finding {
        let names = text::short_list(self.logs.iter().map(|run| &run.file));
        let made = text::count(self.runs, "run");
        TOO_FEW_RUNS
            .finding(format!("{} has {made} of {needed}", self.benchmark))
            .at(self.label())
            .with_note(format!("the logs are {names}"))
            .with_help(format!("make {} more", needed - self.runs))
    }
}

impl GroupJudge<'_> {
    pub fn fails(&self, finding: &Finding) -> bool {
        finding.fails(self.options.policy.strict)
    }

    fn folder_of(&self, group: &Group) -> ResultFolder {
        match self.folder {
            Some(folder) => folder.clone(),
            None => ResultFolder {
                name: group.benchmark.clone(),
                scaling: None,
                ..ResultFolder::loose(Path::new(&group.label()), Vec::new())
            },
        }
    }

    fn check(&self, group: &Group, jobs: &[&LoggedJob]) -> Result<(ResultReport, Vec<Finding>)> {
        let folder = ResultFolder {
            logs: paths_of(jobs),
            ..self.folder_of(group)
        };
        let found = Discovery {
            results: vec![folder],
            ..Discovery::default()
        };
        let options = Options {
            only: vec![Check::Rcp, Check::Compliance, Check::Seeds, Check::Layout],
            ..self.options.clone()
        };
        let Report {
            mut results,
            mut findings,
            ..
        } = check::check_found(found, self.catalog, &options, &Progress::default())?;
        // The rest of the layout concerns the package, which is yet to be made, and a
        // scaling.json among M runs is not that of any N of them.
        findings.retain(|each| each.check != Check::Layout || spoils_the_choice(&each.finding));
        findings.retain(|each| !scaling::CODES.contains(&each.finding.code));
        let result = results.pop().ok_or(Error::NoRuns(vec![group.label()]))?;
        let findings = findings
            .into_iter()
            .map(|each| as_copied(each.finding, jobs));
        Ok((result, findings.collect()))
    }
}

fn paths_of(jobs: &[&LoggedJob]) -> Vec<PathBuf> {
    jobs.iter().map(|job| job.file.path.clone()).collect()
}

/// The official tools will be given a plain copy of a packed log.
fn as_copied(finding: Finding, jobs: &[&LoggedJob]) -> Finding {
    let mut packed = jobs.iter().filter(|job| job.is_packed);
    if finding.code == check::OFFICIAL_DIFFERS
        && packed.any(|job| finding.path == Some(text::path(&job.file.path)))
    {
        let finding = finding.with_severity(Severity::Note);
        return finding.with_help("submit the copy that this command lays out, which is plain");
    }
    finding
}

fn tested_at(result: &ResultReport) -> Option<u64> {
    if result.division == Division::Closed && result.rcp.status != RcpStatus::Skipped {
        result.batch_size
    } else {
        None
    }
}

fn spoils_the_choice(finding: &Finding) -> bool {
    [check::rcp::UNTESTABLE, check::UNREADABLE].contains(&finding.code)
        || check::is_stray_run(finding)
}
