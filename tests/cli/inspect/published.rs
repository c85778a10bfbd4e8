//! Logs that others have published.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use super::logs::inspect_text;
use crate::support::{assert_near, command, finish, reference_material, run_in};

/// The expected values were read off the files.
#[test]
#[ignore = "needs the reference material"]
fn samples_of_each_format_give_their_step_time() {
    let folder = reference_material("formats/samples");
    for (file, format, framework, seconds) in [
        ("deepspeed_console", "deepspeed", "DeepSpeed", 128.0 / 171.9),
        ("maxtext_console", "maxtext", "MaxText", 5.668),
        ("megatron_lm_console", "megatron-lm", "Megatron-LM", 243.4),
        ("nemo2_console", "nemo", "NeMo", 7.572),
        ("mllog_gpt3_maxtext", "mllog", "MaxText", 285.75 / 12.0),
        ("mllog_gpt3_paxml", "mllog", "PaxML", 109.0 / 12.0),
        ("mllog_llama31_405b_nemo", "mllog", "NeMo", 17.26),
        ("mllog_llama31_8b_nemo_with_config", "mllog", "NeMo", 0.5486),
    ] {
        let found = run_in(&folder, &format!("inspect {file}.txt --format json")).json();
        assert_eq!(found["format"], format);
        assert_eq!(found["framework"], framework);
        assert_eq!(found["passed"], true, "{file}: {}", found["findings"]);
        assert_near(&found["step_seconds"], seconds, seconds * 0.005);
    }
    // Before its first evaluation, a run has only its tracked_stats.
    let text = fs::read_to_string(folder.join("mllog_llama31_405b_nemo.txt")).unwrap();
    let early = inspect_text(&text[..text.find("\"step\": 20.0").unwrap()], "").json();
    assert_eq!(early["steps_done"], 20);
    assert_eq!(early["step_seconds_source"], "step_times");
    assert_near(&early["step_seconds"], 17.26, 0.05);
}

#[test]
#[ignore = "needs the reference material"]
fn steps_add_up_to_the_training_time_of_published_logs_or_a_finding_says_why() {
    let (mut agreeing, mut explained) = (0, 0);
    for round in ["4.0", "4.1", "5.0", "5.1"] {
        let folder = tempfile::tempdir().unwrap();
        let logs = one_log_of_each_result(round, folder.path());
        assert!(!logs.is_empty(), "round {round} has no log");
        for log in logs {
            let found = inspect(&log, round);
            let steps = found["steps_done"].as_f64();
            let stepping = steps.zip(found["step_seconds"].as_f64());
            let (steps, seconds) = stepping.unwrap_or_else(|| panic!("{log:?} has no step time"));
            if (steps * seconds / training_seconds(&log) - 1.0).abs() <= 0.1 {
                agreeing += 1;
            } else {
                let mut findings = found["findings"].as_array().unwrap().iter();
                let says_why = findings.any(|finding| finding["code"] == "step-time-differs");
                assert!(says_why, "{log:?}: {steps} steps of {seconds} s");
                explained += 1;
            }
        }
    }
    let counts = format!("{agreeing} logs agree within 10%, and {explained} say why not");
    writeln!(std::io::stderr(), "{counts}").unwrap();
    assert!(agreeing >= 9 * explained, "{counts}");
}

fn inspect(log: &Path, round: &str) -> Value {
    let flags = ["--ruleset", round, "--format", "json"];
    finish(command(".").arg("inspect").arg(log).args(flags)).json()
}

/// Unpacks a round into `folder`.
fn one_log_of_each_result(round: &str, folder: &Path) -> Vec<PathBuf> {
    let archive = reference_material(&format!("corpus/training_results_v{round}.tar.xz"));
    let mut tar = Command::new("tar");
    tar.arg("-xf").arg(archive).arg("-C").arg(folder);
    assert!(tar.status().unwrap().success());
    let mut first_logs = BTreeMap::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = entry.unwrap().into_path();
        let name = path.file_name().unwrap().to_string_lossy();
        let result = path.parent().unwrap().to_owned();
        let is_in_result = result
            .ancestors()
            .nth(2)
            .is_some_and(|folder| folder.ends_with("results"));
        if is_in_result && name.starts_with("result_") && name.ends_with(".txt") {
            first_logs.entry(result).or_insert(path);
        }
    }
    first_logs.into_values().collect()
}

/// From `run_start` to `run_stop`, or to the last record, without the evaluations. An evaluation
/// ends early if the next epoch starts beside it. This reads the log without the code under test.
fn training_seconds(log: &Path) -> f64 {
    let records = times_and_keys(log);
    let start = records
        .iter()
        .find(|(_, key)| key == "run_start")
        .unwrap()
        .0;
    let stop = records.iter().find(|(_, key)| key == "run_stop");
    let stop = stop.or(records.last()).unwrap().0;
    let mut seconds = stop - start;
    let mut paused_at = None;
    for (time, key) in &records {
        if key == "eval_start" && (start..stop).contains(time) {
            paused_at.get_or_insert(*time);
        } else if (key == "eval_stop" || key == "epoch_start")
            && let Some(pause) = paused_at.take()
        {
            seconds -= time.min(stop) - pause;
        }
    }
    seconds
}

fn times_and_keys(log: &Path) -> Vec<(f64, String)> {
    let mut records = Vec::new();
    for line in String::from_utf8_lossy(&fs::read(log).unwrap()).lines() {
        if let Some((_, json)) = line.split_once(":::MLLOG ")
            && let Ok(record) = serde_json::from_str::<Value>(json)
        {
            let seconds = record["time_ms"].as_f64().unwrap() / 1000.0;
            records.push((seconds, record["key"].as_str().unwrap().to_owned()));
        }
    }
    records
}
