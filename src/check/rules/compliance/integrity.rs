//! Whether a file holds one whole run, whatever the rules.

use crate::finding::{Finding, codes};
use crate::log::{Log, Logged};
use crate::text;

codes! {
    CORRUPT_RECORD: Error "corrupt-record",
        "A record is cut off, spliced with other output or past a limit.",
        "The text behind a `:::MLLOG` marker is not a whole record. The rest of the log is still \
         read, but the run does not comply. Ranks that write to one file at once cause this, and \
         so does a job that was killed. Restore the log from the rank's own output, or run \
         again.",
        rule = LOGS;
    SECOND_RUN: Error "second-run",
        "A file holds more than one run.",
        "A `run_start` follows a `run_stop`, as when a job is restarted and appends to its log. \
         The first run counts and the log does not comply; the official RCP checker would \
         silently take the last. Give each run a file of its own.",
        rule = RUN_RESULTS;
    NO_RECORDS: Error "no-records",
        "A log holds no record.",
        "No line of the file has a `:::MLLOG` marker. Plain text, UTF-16 and gzip are read; \
         other archives are not. Check that the file is the output of the rank that logs.",
        rule = LOGS;
}

/// Errors of the file itself. Each makes the run non-compliant.
pub fn check_integrity(log: &Log) -> Vec<Finding> {
    let mut found = corrupt_records(log);
    if let Some(line) = log.overflow_line {
        found.push(
            CORRUPT_RECORD
                .finding(
                    "the log is past the limit of 5,000,000 records or 512 MiB under keys that \
                     the rules read",
                )
                .on_line(line)
                .with_help("log such keys from one rank only"),
        );
    }
    if log.record_count == 0 && log.corrupt_count == 0 && log.read_error.is_none() {
        found.push(
            NO_RECORDS
                .finding("the file holds no :::MLLOG record")
                .with_help(
                    "put the output of the rank that logs here; if it was saved as UTF-16 \
                     without a byte order mark, convert it to UTF-8",
                ),
        );
    }
    found.extend(second_run(log));
    found
        .into_iter()
        .map(|finding| finding.at(&log.path))
        .collect()
}

fn corrupt_records(log: &Log) -> Vec<Finding> {
    let mut found = Vec::new();
    for corrupt in &log.corrupt {
        found.push(
            CORRUPT_RECORD
                .finding(corrupt.to_string())
                .on_line(corrupt.line())
                .with_help("restore the line from the rank's own output, or run again"),
        );
    }
    let unlisted = log.corrupt_count as usize - log.corrupt.len();
    if unlisted > 0
        && let Some(last) = found.last_mut()
    {
        let records = text::count(unlisted, "record");
        last.note = Some(format!("{records} more cannot be read after this line"));
    }
    found
}

pub fn second_run(log: &Log) -> Option<Finding> {
    let stop = log.first("run_stop")?;
    let (what, record) = match restart(log, &stop) {
        Some(start) => ("a second run starts", start),
        None => (
            "another run_stop gives another status",
            other_ending(log, &stop)?,
        ),
    };
    let finding = SECOND_RUN
        .finding(format!(
            "{what} after the run_stop on line {}; only the first counts",
            stop.line
        ))
        .on_line(record.line)
        .with_help("give each run a file of its own");
    Some(finding)
}

fn restart<'a>(log: &'a Log, stop: &Logged<'_>) -> Option<Logged<'a>> {
    // An only run_start behind the run_stop is merely out of order.
    log.last_before("run_start", stop.order)?;
    log.records("run_start")
        .find(|start| start.order > stop.order)
}

fn other_ending<'a>(log: &'a Log, stop: &Logged<'_>) -> Option<Logged<'a>> {
    let mut others = log.records("run_stop").skip(1);
    others.find(|other| other.metadata("status") != stop.metadata("status"))
}

#[cfg(test)]
mod tests {
    use crate::check::testing::Case;

    #[test]
    fn a_restart_in_the_same_file_is_found_at_its_line() {
        let mut case = Case::gpt3();
        let start = case.run(0).first("run_start").clone();
        case.run(0).0.push(start);
        let last_line = case.run(0).0.len() as u64;
        assert_eq!(case.finding("second-run").line, Some(last_line));
    }

    #[test]
    fn utf16_without_its_mark_is_not_guessed_at() {
        let mut case = Case::gpt3();
        let wide: String = case
            .runs
            .pop()
            .unwrap()
            .text()
            .chars()
            .flat_map(|c| [c, '\0'])
            .collect();
        case.write(case.result().join("result_2.txt"), &wide);
        assert!(
            case.finding("no-records")
                .help
                .unwrap()
                .ends_with("convert it to UTF-8")
        );
    }
}
