//! A heap, sorted and judged under its round.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::assign::{self, Assignment};
use super::group::{Group, GroupJudge};
use super::heap::{Exclusion, Heap, SetAside};
use super::job::{Jobs, LoggedJob};
use super::partition::Partition;
use super::{remarks, round, setup};
use crate::assemble::error::Result;
use crate::catalog::{BATCH_SIZE_KEY, Catalog, Round, RoundId};
use crate::check::Options;
use crate::finding::Finding;
use crate::log::{BENCHMARK_KEY, DIVISION_KEY};
use crate::package::{ROUND_AMBIGUOUS, ResultFolder, RoundChoice};
use crate::text;

#[derive(Clone, Default)]
pub struct SortOptions {
    /// How runs are judged. Which checks apply is not taken from here.
    pub check: Options,
    pub exclusions: Vec<Exclusion>,
    pub assignments: Vec<Assignment>,
    /// The description of the system of all runs that no assignment covers.
    pub system: Option<PathBuf>,
    /// Runs with the same settings and system are of one machine, whatever their logs suggest.
    pub same_machine: bool,
}

pub struct Sorted {
    pub round: RoundId,
    pub round_reason: String,
    /// The first later round that the logs may be meant for, if theirs was guessed.
    pub rival: Option<RoundId>,
    /// False if such a round would choose, judge or score otherwise.
    pub is_certain: bool,
    pub groups: Vec<Group>,
    /// The logs that are excluded, and those of jobs that never started.
    pub set_aside: Vec<SetAside>,
    /// The first file that holds the same run as another, and that other.
    pub first_copy: Option<(PathBuf, PathBuf)>,
    /// Those of the heap as a whole; each group has its own.
    pub findings: Vec<Finding>,
}

struct Sorter<'a> {
    heap: &'a Heap,
    catalog: &'a Catalog,
    options: &'a SortOptions,
    folder: Option<&'a ResultFolder>,
}

impl Sorted {
    /// `output` is where runs will be written, and `folder` the result that all runs lie in.
    pub fn of(
        heap: &Heap,
        catalog: &Catalog,
        options: &SortOptions,
        output: Option<&Path>,
        folder: Option<&ResultFolder>,
    ) -> Result<Self> {
        let round = round::of_heap(heap, output, catalog, &options.check)?;
        let sorter = Sorter {
            heap,
            catalog,
            options,
            folder,
        };
        let mut sorted = sorter.sort(&round.choice)?;
        sorted.rival = round.rivals.first().map(|rival| rival.id);
        let mut rivals = round.rivals.into_iter();
        if let Some(rival) = rivals.find(|rival| sorter.is_contested(&sorted, rival)) {
            sorted.is_certain = false;
            sorted.findings.push(ambiguous(sorted.round, rival.id));
        }
        Ok(sorted)
    }

    pub fn differing_settings(&self) -> BTreeSet<&str> {
        setup::differing_keys(self.groups.iter().map(|group| &group.setup.settings))
    }

    /// Words that follow "different", for a heap of several groups.
    pub fn difference(&self) -> String {
        let keys = self.differing_settings();
        for (key, words) in [
            (BENCHMARK_KEY, "benchmarks"),
            (BATCH_SIZE_KEY, "batch sizes"),
            (DIVISION_KEY, "divisions"),
        ] {
            if keys.contains(key) {
                let settings = self.groups.iter().map(|group| &group.setup.settings);
                let values = BTreeSet::from_iter(settings.filter_map(|values| values.get(key)));
                return format!("{words} ({})", text::short_list(values));
            }
        }
        if keys.is_empty() {
            remarks::machine_difference(&Vec::from_iter(&self.groups))
        } else {
            format!("values of {}", text::short_list(keys))
        }
    }

    fn outcomes(&self) -> impl Iterator<Item = (bool, &[String], Option<f64>)> {
        let groups = self.groups.iter();
        groups.map(|group| (group.passed, &group.selected[..], group.score.minutes))
    }
}

impl Sorter<'_> {
    fn sort(&self, choice: &RoundChoice<'_>) -> Result<Sorted> {
        let (heap, options) = (self.heap, self.options);
        let Jobs {
            started: mut jobs,
            never_started,
        } = Jobs::read(heap, self.catalog, choice.round)?;
        let unassigned = Partition::of(&jobs, options.same_machine);
        let system = options.system.as_deref();
        assign::assign(&mut jobs, &unassigned, &options.assignments, system)?;
        let partition = Partition::of(&jobs, options.same_machine);
        let groups = self.judge(&partition, &jobs, choice)?;

        let mut findings = remarks::on_files(heap, &jobs, &never_started);
        for (part, group) in partition.parts.iter().zip(&groups) {
            findings.extend(remarks::on_speeds(part, group, &jobs));
        }
        findings.extend(remarks::on_machines(&groups));
        findings.extend(remarks::overlooked(&unassigned, &jobs));
        for index in partition.unplaced {
            findings.push(remarks::unplaced(&jobs[index]));
        }
        Ok(Sorted {
            round: choice.round.id,
            round_reason: choice.reason.clone(),
            rival: None,
            is_certain: true,
            groups,
            set_aside: [heap.excluded.clone(), never_started].concat(),
            first_copy: jobs.iter().find_map(first_copy),
            findings,
        })
    }

    fn judge(
        &self,
        partition: &Partition,
        jobs: &[LoggedJob],
        choice: &RoundChoice<'_>,
    ) -> Result<Vec<Group>> {
        let judge = GroupJudge {
            catalog: self.catalog,
            options: Options {
                round: Some((choice.round.id, choice.reason.clone())),
                ..self.options.check.clone()
            },
            folder: self.folder,
        };
        let mut groups = Vec::new();
        for (index, part) in partition.parts.iter().enumerate() {
            let members = Vec::from_iter(part.members.iter().map(|index| &jobs[*index]));
            let mut group = Group::judge(index + 1, &members, &judge)?;
            group.family = part.family;
            groups.push(group);
        }
        for siblings in groups.chunk_by_mut(|one, other| one.benchmark == other.benchmark) {
            note_differences(siblings);
        }
        Ok(groups)
    }

    fn is_contested(&self, sorted: &Sorted, rival: &Round) -> bool {
        let choice = RoundChoice {
            round: rival,
            reason: String::new(),
        };
        match self.sort(&choice) {
            Ok(other) => !sorted.outcomes().eq(other.outcomes()),
            Err(_) => true,
        }
    }
}

fn first_copy(job: &LoggedJob) -> Option<(PathBuf, PathBuf)> {
    Some((job.copies.first()?.path.clone(), job.file.path.clone()))
}

/// Only among groups of one batch size, since most settings follow from that.
fn note_differences(siblings: &mut [Group]) {
    for alike in siblings.chunk_by_mut(|one, other| one.batch_size == other.batch_size) {
        let mut all = Vec::new();
        for group in &*alike {
            let mut values = group.setup.settings.clone();
            values.extend(group.setup.machine.clone());
            all.push(values);
        }
        let keys = setup::differing_keys(&all);
        for (group, values) in alike.iter_mut().zip(&all) {
            group.differs_in = values.clone();
            group
                .differs_in
                .retain(|key, _| keys.contains(key.as_str()));
        }
    }
}

fn ambiguous(guessed: RoundId, rival: RoundId) -> Finding {
    ROUND_AMBIGUOUS
        .finding(format!(
            "the logs' dates suggest {guessed}, but {rival} gives another choice, verdict or score"
        ))
        .with_note("logs do not name their round, and may be submitted again in a later one")
        .with_help("name the round with --ruleset, or with `ruleset` in rcp-check.toml")
}
