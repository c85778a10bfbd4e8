//! The `power/` folder of a result, and each run's energy.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::finding::{Finding, codes};
use crate::submission::Run;
use crate::submission::power::PowerLog;
use crate::{files, text};

codes! {
    LAYOUT: Error "power-layout", "A run's power logs are missing or misnumbered.",
        "With a power/ folder, every run needs power/RUN/ with node_0.txt onward and sw_0.txt onward, as many as the other runs have. A run that fails this shares the allowance of k with those that break the rules. Add or rename the files.";
    NO_ENERGY: Warning "power-unusable", "A run's energy cannot be worked out, or rests on a damaged log.",
        "A node's log needs a power_measurement_start and numeric readings after it, and a run needs one such log. The official summarizer stops with an error otherwise. Mend the log, or submit without power.";
}

const KINDS: [&str; 2] = ["node", "sw"];

#[derive(Default)]
pub(super) struct RunPower {
    /// Why the run fails the check.
    pub faults: Vec<Finding>,
    pub warnings: Vec<Finding>,
    pub joules: Option<f64>,
}

/// One for each run, or `None` without a `power/` folder.
pub(super) fn check_power(result: &Path, runs: &[&Run]) -> Option<Vec<RunPower>> {
    let power = Some(result.join("power")).filter(|power| power.is_dir())?;
    let folders: Vec<PathBuf> =
        runs.iter().map(|run| power.join(run.file_name().trim_end_matches(".gz").trim_end_matches(".txt"))).collect();
    let listings: Vec<Option<[Vec<String>; 2]>> = folders.iter().map(|folder| list(folder)).collect();
    let usual = [0, 1].map(|kind| {
        crate::stats::most_common(listings.iter().flatten().map(|listing| listing[kind].len())).unwrap_or(0)
    });
    let check = |((run, folder), listing): ((&&Run, &PathBuf), &Option<[Vec<String>; 2]>)| {
        let faults = match listing {
            None => vec![format!("{} has no power logs", run.file_name())],
            Some(listing) => {
                (0..KINDS.len()).filter_map(|kind| numbering_fault(KINDS[kind], &listing[kind], usual[kind])).collect()
            }
        };
        let faults = faults
            .into_iter()
            .map(|fault| {
                LAYOUT
                    .finding(fault)
                    .at(folder)
                    .with_help("give every run the same node_N.txt and sw_N.txt files, numbered from 0")
            })
            .collect();
        let Some(duration_ms) = run.duration_ms() else { return RunPower { faults, ..RunPower::default() } };
        const HELP: &str = "mend the power logs, or submit without them";
        let mut skipped = Vec::new();
        let watts = watts(folder, listing.as_ref().unwrap_or(&Default::default()), &mut skipped);
        let skipped = skipped.into_iter().map(|(path, line)| {
            NO_ENERGY.finding("a corrupt record is left out of the run's energy").at(path).on_line(line)
        });
        let unusable = watts.as_ref().err().into_iter().flat_map(|(path, cause)| {
            let crash = super::official::differs("the official summarizer crashes on these power logs").at(&power);
            [NO_ENERGY.finding(format!("the run's energy cannot be worked out: {cause}")).at(path), crash]
        });
        let warnings = skipped.chain(unusable).map(|warning| warning.with_help(HELP)).collect();
        RunPower { faults, warnings, joules: watts.ok().map(|watts| watts * duration_ms / 1000.0) }
    };
    Some(runs.par_iter().zip(&folders).zip(&listings).map(check).collect())
}

fn list(folder: &Path) -> Option<[Vec<String>; 2]> {
    let names = folder.is_dir().then(|| files::names_in(folder))?;
    Some(KINDS.map(|kind| names.iter().filter(|name| name.starts_with(kind)).cloned().collect()))
}

fn numbering_fault(kind: &str, names: &[String], usual: usize) -> Option<String> {
    let index = |name: &str| Path::new(name).file_stem()?.to_str()?.rsplit('_').next()?.parse::<usize>().ok();
    if let Some(stray) = names.iter().find(|name| index(name).is_none_or(|index| index >= names.len())) {
        return Some(format!("{stray} is not one of {kind}_0 to {kind}_{}", names.len() - 1));
    }
    (names.len() != usual).then(|| {
        format!("the run has {}, and most runs have {usual}", text::count(names.len(), &format!("{kind} log")))
    })
}

/// Notes in `skipped` each file's first corrupt line.
fn watts(
    folder: &Path,
    [nodes, switches]: &[Vec<String>; 2],
    skipped: &mut Vec<(PathBuf, u64)>,
) -> Result<f64, (PathBuf, String)> {
    let logs = |kind: &str, names: &[String]| {
        let is_log = |name: &&String| name.starts_with(&format!("{kind}_")) && name.ends_with(".txt");
        names.iter().filter(is_log).map(|name| folder.join(name)).collect::<Vec<_>>()
    };
    let mut total = |paths: Vec<PathBuf>, watts_of: fn(PowerLog) -> Result<f64, String>| {
        let read = |path: PathBuf| {
            let log =
                PowerLog::read(&path).inspect(|log| skipped.extend(log.corrupt_line.map(|line| (path.clone(), line))));
            log.and_then(watts_of).map_err(|cause| (path, cause))
        };
        paths.into_iter().map(read).sum::<Result<f64, _>>()
    };
    let nodes = Some(logs(KINDS[0], nodes))
        .filter(|logs| !logs.is_empty())
        .ok_or((folder.to_owned(), "it has no node_N.txt".to_owned()))?;
    Ok(total(nodes, PowerLog::node_watts)? + total(logs(KINDS[1], switches), |log| Ok(log.switch_watts()))?)
}
