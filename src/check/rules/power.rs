//! Whether the energy of a result is true.

use std::ops::RangeInclusive;

use crate::check::energy::{has_node_log, usual_count};
use crate::check::incomplete::unreadable;
use crate::check::input::Submission;
use crate::check::kind::Check;
use crate::check::rule::{Fails, Group, Judge, Rule};
use crate::finding::{Finding, Severity, codes};
use crate::log::Run;
use crate::package::power::{Device, Flaw, Measurement, PowerFile, PowerFolder, RunFolder};
use crate::text::{self, number};

codes! {
    UNUSABLE: Error "power-unusable",
        "A run's energy cannot be worked out, is absurd, or leaves something out.",
        "A run needs a node_N.txt for each node, and each of those a power_measurement_start and \
         readings in watts from there to the run's end. A node's mean must lie between 20 W and \
         500 kW, and conversion_eff between 0.5 and 1. The official summarizer checks none \
         of this, and passes over files with other endings. It is a warning where the score does \
         not rest on what is lacking. Mend the logs, or submit without power.",
        rule = POWER_REQUIREMENTS;
}

pub const GROUP: Group = Group {
    codes: CODES,
    rules: &[
        Rule::new(Check::Power, Judge::Folder(layout)).failing(Fails::Run),
        Rule::new(Check::Power, Judge::Folder(energy)),
    ],
};

/// Wide enough for a whole rack as one node, and narrow enough to catch kilowatts and milliwatts.
const NODE_WATTS: RangeInclusive<f64> = 20.0..=500_000.0;
/// No power supply loses more than it delivers.
const EFFICIENCY: RangeInclusive<f64> = 0.5..=1.0;
/// The share of a run that a node's readings must span.
const LEAST_COVERAGE: f64 = 0.9;
const MEND: &str = "mend the power logs, or submit without them";

fn layout(submission: &Submission<'_>) -> Vec<Finding> {
    let runs = submission.power.iter();
    runs.flat_map(|run| run.faults.clone()).collect()
}

fn energy(submission: &Submission<'_>) -> Vec<Finding> {
    let Some(power) = &submission.files.power else {
        return Vec::new();
    };
    let counted = submission.counted_runs();
    let mut found = Vec::new();
    for (index, (judged, folder)) in submission.runs.iter().zip(&power.runs).enumerate() {
        found.extend(folder.files.iter().filter_map(damage));
        let is_valid = judged.valid_minutes().is_some();
        let has_part_in_score = counted.contains(&index);
        for finding in false_energy(folder) {
            found.push(error_if(is_valid, finding));
        }
        for finding in gaps(&judged.run, folder, power) {
            found.push(error_if(has_part_in_score, finding));
        }
    }
    found
}

fn error_if(matters: bool, finding: Finding) -> Finding {
    if matters {
        finding
    } else {
        finding.with_severity(Severity::Warning)
    }
}

fn damage(file: &PowerFile) -> Option<Finding> {
    match file.log.as_ref()? {
        Err(error) => Some(unreadable(&file.path, error)),
        // The next reading stands for the time of a lost one, so the mean hardly changes.
        Ok(log) => Some(
            UNUSABLE
                .finding("a corrupt record is left out of the run's energy")
                .with_severity(Severity::Warning)
                .at(&file.path)
                .on_line(log.corrupt_line?)
                .with_help(MEND),
        ),
    }
}

/// What shows that the measurement itself went wrong.
fn false_energy(folder: &RunFolder) -> Vec<Finding> {
    let mut found = Vec::new();
    for device in Device::ALL {
        found.extend(passed_over(folder, device));
    }
    if !has_node_log(folder) {
        found.push(no_energy("it has no node_N.txt").at(&folder.path));
    }
    for file in &folder.files {
        let finding = match file.readable_log().map(|log| &log.measured) {
            Some(Ok(measurement)) => absurdity(measurement, file.device),
            Some(Err(Flaw::NoEstimate)) => Some(switch_left_out()),
            Some(Err(flaw)) => Some(no_energy(&flaw.to_string())),
            None => None,
        };
        found.extend(finding.map(|finding| finding.at(&file.path)));
    }
    found
}

fn switch_left_out() -> Finding {
    UNUSABLE
        .finding("the run's energy leaves out this switch, which has no interconnect_power_est")
        .with_help("log its mean power under that key; a switch's readings are not counted")
}

fn no_energy(cause: &str) -> Finding {
    UNUSABLE
        .finding(format!("the run's energy cannot be worked out: {cause}"))
        .with_help(MEND)
}

/// Files that are named almost as logs are. A copy of a log that counts leaves nothing out.
fn passed_over(folder: &RunFolder, device: Device) -> Option<Finding> {
    let (logs, others): (Vec<_>, Vec<_>) =
        folder.files_of(device).partition(|file| file.log.is_some());
    let mut names = Vec::new();
    for file in others {
        let has_twin = logs.iter().any(|log| log.index() == file.index());
        if file.index().is_some() && !has_twin {
            names.push(&file.name);
        }
    }
    if names.is_empty() {
        return None;
    }
    let names = text::short_list(names);
    let message = format!("the energy leaves out {names}: only {device}_N.txt is read");
    let finding = UNUSABLE.finding(message).at(&folder.path);
    Some(finding.with_help("rename the files"))
}

fn absurdity(measurement: &Measurement, device: Device) -> Option<Finding> {
    let (watts, efficiency) = (measurement.metered_watts, measurement.efficiency);
    if let Some(line) = measurement.negative_line {
        let finding = UNUSABLE.finding("the power is below zero");
        return Some(finding.on_line(line).with_help(MEND));
    }
    if !EFFICIENCY.contains(&efficiency) {
        let finding = UNUSABLE.finding(format!(
            "conversion_eff is {}, expected {} to {}",
            number(efficiency),
            number(*EFFICIENCY.start()),
            number(*EFFICIENCY.end())
        ));
        return Some(finding.with_help("log it as a fraction, such as 0.94"));
    }
    if device == Device::Node && !NODE_WATTS.contains(&watts) {
        let finding = UNUSABLE.finding(format!(
            "the node draws a mean of {} W, expected {} to {}",
            number(watts),
            number(*NODE_WATTS.start()),
            number(*NODE_WATTS.end())
        ));
        return Some(finding.with_help("log the readings in watts, and check the meter"));
    }
    None
}

/// What the run's energy lacks.
fn gaps(run: &Run, folder: &RunFolder, power: &PowerFolder) -> Vec<Finding> {
    let mut found = Vec::new();
    for device in Device::ALL {
        let lacking = usual_count(power, device).saturating_sub(folder.files_of(device).count());
        if lacking > 0 && has_node_log(folder) {
            let logs = text::count(lacking, &format!("{device} log"));
            let message = format!("the run's energy leaves out {logs} that most runs have");
            found.push(UNUSABLE.finding(message).at(&folder.path).with_help(MEND));
        }
    }
    found.extend(folder.files.iter().filter_map(|file| cut_short(run, file)));
    found
}

fn cut_short(run: &Run, file: &PowerFile) -> Option<Finding> {
    let measurement = file.readable_log()?.measured.as_ref().ok()?;
    let covered_ms = measurement.series.as_ref()?.covered_ms();
    let duration_ms = run.duration_ms()?;
    if covered_ms >= LEAST_COVERAGE * duration_ms {
        return None;
    }
    let [covered, duration] = [covered_ms, duration_ms].map(|ms| number((ms / 1000.0).round()));
    let finding = UNUSABLE
        .finding("the run's energy rests on readings of only part of it")
        .at(&file.path)
        .with_note(format!(
            "they span {covered} s, and the run takes {duration} s"
        ))
        .with_help(MEND);
    Some(finding)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use crate::check::testing::Case;

    #[test]
    fn energy_is_the_mean_power_times_the_time() {
        let case = Case::gpt3().with_power();
        let score = &case.report().results[0].score;
        let watts = score.joules.unwrap() / (score.minutes.unwrap() * 60.0);
        assert!((watts - 2.0 * 0.94 * 5000.0).abs() < 1e-6, "{watts}");
        assert!(case.codes().is_empty());
    }

    #[test]
    fn a_switch_with_readings_alone_adds_nothing_and_fails() {
        let case = Case::gpt3().with_power();
        let of_nodes = case.report().results[0].score.joules;
        for run in 0..3 {
            let folder = case.result().join(format!("power/result_{run}"));
            fs::copy(folder.join("node_0.txt"), folder.join("sw_0.txt")).unwrap();
        }
        assert_eq!(case.report().results[0].score.joules, of_nodes);
        assert_eq!(case.errors(), ["power-unusable"]);
    }

    #[test]
    fn absurd_energy_is_an_error() {
        for (old, new) in [
            (": 5000,", ": -5000,"),
            (": 5000,", ": 0,"),
            (": 5000,", ": 5.2,"),
            (": 5000,", ": 5000000,"),
            (": 5000,", ": NaN,"),
            (": 0.94,", ": 94,"),
            (": 0.94,", ": 0.06,"),
        ] {
            let case = Case::gpt3().with_power();
            case.replace("power/result_1/node_0.txt", old, new);
            assert_eq!(case.errors(), ["power-unusable"], "{new}");
        }
    }

    #[test]
    fn a_missing_node_fails_only_a_score_that_rests_on_it() {
        for (run, errors) in [("result_0", &["power-unusable"][..]), ("result_1", &[])] {
            let case = Case::gpt3().with_power();
            fs::remove_file(case.result().join(format!("power/{run}/node_1.txt"))).unwrap();
            assert_eq!(case.errors(), errors, "{run}");
        }
    }

    #[test]
    fn a_log_with_another_ending_is_left_out() {
        let case = Case::gpt3().with_power();
        let node = case.result().join("power/result_2/node_1.txt");
        fs::rename(&node, node.with_extension("log")).unwrap();
        assert_eq!(case.errors(), ["power-unusable"]);
    }
}
