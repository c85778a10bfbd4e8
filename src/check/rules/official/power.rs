//! The power logs that stop the official tools, or that they misread.

use crate::check::differs::{differs, is_another_figure};
use crate::check::energy::has_node_log;
use crate::check::input::Submission;
use crate::finding::Finding;
use crate::package::power::{Measurement, PowerFile, PowerLog, RunFolder};
use crate::text::number;

const MEND: &str = "mend the power logs, or submit without them";

/// It lists the folder of every run, whether or not the run complies.
pub fn package_checker(submission: &Submission<'_>) -> Vec<Finding> {
    let Some(power) = &submission.files.power else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for folder in &power.runs {
        if folder.is_file {
            let finding = differs("the official checker crashes, since this is no folder");
            found.push(finding.at(&folder.path).with_help(MEND));
        }
        for file in folder.files.iter().filter(|file| file.index().is_none()) {
            let device = file.device;
            let finding = differs(format!(
                "the official checker crashes on a name that starts with `{device}` and ends in \
                 no number"
            ));
            let help = format!("name it {device}_N.txt, or move it out of the folder");
            found.push(finding.at(&file.path).with_help(help));
        }
    }
    found
}

/// It reads the logs of the runs that comply.
pub fn summarizer(submission: &Submission<'_>) -> Vec<Finding> {
    let Some(power) = &submission.files.power else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for (judged, folder) in submission.runs.iter().zip(&power.runs) {
        if !judged.official.complies {
            continue;
        }
        found.extend(not_found(folder));
        for file in &folder.files {
            found.extend(trouble(file).map(|finding| finding.at(&file.path)));
        }
    }
    found
}

fn not_found(folder: &RunFolder) -> Option<Finding> {
    let name = folder.path.file_name()?.to_string_lossy();
    let finding = if name.contains('.') || super::folders::is_pattern(&name) {
        differs(format!(
            "the official summarizer finds no power logs for a run named `{name}`, and crashes"
        ))
        .with_help("name the run and its folder without dots and brackets")
    } else if !has_node_log(folder) {
        differs("the official summarizer crashes on a run without a node_N.txt").with_help(MEND)
    } else {
        return None;
    };
    Some(finding.at(&folder.path))
}

fn trouble(file: &PowerFile) -> Option<Finding> {
    let log = file.readable_log()?;
    if let Some(line) = log.fatal_line {
        let finding =
            differs("the official summarizer crashes on this line, which is JSON but no record");
        return Some(finding.on_line(line).with_help(MEND));
    }
    match &log.measured_officially {
        Ok(theirs) => quoted_number(theirs).or_else(|| misread(log, theirs.watts())),
        Err(flaw) if flaw.crashes_summarizer() => {
            let finding = differs(format!(
                "the official summarizer crashes on this power log: as it reads the log, {flaw}"
            ));
            Some(with_cause(finding, log))
        }
        Err(_) => misread(log, 0.0),
    }
}

fn quoted_number(measurement: &Measurement) -> Option<Finding> {
    let finding = differs("the official summarizer crashes on a number that is a string")
        .on_line(measurement.quoted_line?);
    Some(finding.with_help("log it without quotes"))
}

fn misread(log: &PowerLog, their_watts: f64) -> Option<Finding> {
    let our_watts = log.measured.as_ref().ok()?.watts();
    if !is_another_figure(our_watts, their_watts) {
        return None;
    }
    let finding = differs(format!(
        "the official summarizer misses records of this log, and takes {} W for {} W",
        number(their_watts),
        number(our_watts)
    ));
    Some(with_cause(finding, log))
}

fn with_cause(finding: Finding, log: &PowerLog) -> Finding {
    match log.encoding {
        Some(encoding) => finding
            .with_note(format!("it cannot read a log that is {encoding}"))
            .with_help("submit it as plain UTF-8 text"),
        None if log.measured.is_ok() => {
            finding.with_help("put each record last on its line, without colour codes")
        }
        None => finding.with_help(MEND),
    }
}

#[cfg(test)]
mod tests {
    use crate::check::testing::Case;

    const DIFFERS: [&str; 1] = ["official-checker-differs"];
    const NODE: &str = "power/result_1/node_0.txt";

    #[test]
    fn a_stray_name_stops_them_and_another_file_does_not() {
        for (name, errors) in [("switch_info.md", &DIFFERS[..]), ("total.txt", &[])] {
            let case = Case::gpt3().with_power();
            case.write(case.result().join("power/result_1").join(name), "notes");
            assert_eq!(case.errors(), errors, "{name}");
        }
    }

    #[test]
    fn what_crashes_the_summarizer_still_has_its_energy_shown() {
        for (old, new) in [
            (": 5000,", r#": "5000","#),
            (": 0.94,", r#": "0.94","#),
            ("\n", "\x1b[0m\n"),
            ("\n", "\n:::MLLOG {\"key\": \"x\"}\n"),
        ] {
            let case = Case::gpt3().with_power();
            case.replace(NODE, old, new);
            assert_eq!(case.errors(), DIFFERS, "{new}");
            assert!(case.report().results[0].score.joules.is_some());
        }
    }

    #[test]
    fn the_power_logs_of_a_failed_run_are_not_read() {
        let mut case = Case::gpt3().with_power();
        case.replace(NODE, "power_measurement_start", "note");
        assert_eq!(case.errors(), [DIFFERS[0], "power-unusable"]);
        case.run(1).set("opt_adam_beta_2", 0.9);
        assert!(case.errors().is_empty());
    }
}
