//! What is wrong with an mllog.

use serde_json::{Value, json};

use super::logs::{inspect_text, with_files};
use crate::package::{GPT3, Package, log};
use crate::support::run;

#[test]
fn an_unfinished_run_is_judged_only_on_what_is_certain() {
    let file = log(GPT3, 0);
    let text = Package::passing().read(&file);
    for length in (300..text.find("run_stop").unwrap()).step_by(2777) {
        let cut = inspect_text(&text[..length], "");
        assert_eq!(cut.status, 0, "{cut:?}");
        assert_eq!(cut.json()["state"], "unfinished");
    }
    let broken = Package::passing().set(&file, "opt_adam_beta_2", 0.9);
    let text = broken.read(&file);
    let cut = inspect_text(&text[..text.find("eval_accuracy").unwrap()], "");
    assert_eq!(cut.status, 1);
    assert_eq!(cut.codes("error"), ["value-mismatch"]);
}

fn with_run_stop(change: fn(&mut Value)) -> Package {
    Package::passing().edit_records(&log(GPT3, 0), "run_stop", change)
}

#[test]
fn a_finished_log_gets_the_verdict_of_check() {
    let file = log(GPT3, 0);
    let aborted = with_run_stop(|stop| stop["metadata"]["status"] = json!("aborted"));
    for (package, code) in [
        (aborted, "run-failed"),
        (
            with_run_stop(|stop| stop["time_ms"] = json!(5)),
            "bad-run-time",
        ),
        (
            Package::passing().edit(&file, |text| text.repeat(2)),
            "second-run",
        ),
        (Package::passing().drop_key(&file, "seed"), "seed-missing"),
        (
            Package::passing().set(&file, "seed", "lucky"),
            "seed-invalid",
        ),
    ] {
        for command in [
            "check",
            "inspect",
            "inspect --follow --fail-fast --idle-timeout 0",
        ] {
            let outcome = package.run(&format!("{command} {file} --ruleset 4.1 --format json"));
            assert_eq!(outcome.status, 1, "{command}: {code}");
            // Only `check` also asks how the official tools would read the file.
            let mut errors = outcome.codes("error");
            errors.retain(|found| *found != "official-checker-differs");
            assert_eq!(errors, [code], "{command}");
        }
    }
}

#[test]
fn a_flag_that_contradicts_the_log_is_told() {
    let package = Package::passing();
    let file = log(GPT3, 0);
    for (flag, key) in [
        ("--gbs 7", "global_batch_size"),
        ("--benchmark bert", "submission_benchmark"),
    ] {
        let outcome = package.run(&format!("inspect {file} {flag} --format json"));
        let told = outcome.finding("config-overridden");
        assert_eq!(told["severity"], "warning");
        assert_eq!(told["line"], package.line_of(&file, key).0);
    }
    let agreeing = package.run(&format!("inspect {file} --benchmark gpt3"));
    assert!(!agreeing.stdout.contains("config-overridden"));
    let console = run("inspect fixtures/logs/megatron.log --count 8 --format json");
    let told = console.finding("config-overridden");
    assert_eq!(told["message"], "--count 8 overrides the log's 16");
}

#[test]
fn a_log_has_one_round_in_every_command() {
    // September 2023, before round 3.1 closed.
    let time_ms = 1_695_000_000_000_u64;
    let mut text = String::new();
    for (key, value) in [
        ("submission_benchmark", json!("gpt3")),
        ("global_batch_size", json!(2048)),
    ] {
        let record = json!({ "time_ms": time_ms, "key": key, "value": value, "metadata": {} });
        text += &format!(":::MLLOG {record}\n");
    }
    for command in [
        "inspect log",
        "estimate --config log --accelerator h100-sxm --count 512 --tp 4 --pp 8",
    ] {
        let found = with_files(&[("log", &text)], command).json();
        assert_eq!(found["ruleset"], "training_3.1.0", "{command}");
    }
}

#[test]
fn the_open_division_needs_no_rcp() {
    let file = log(GPT3, 0);
    let closed = Package::passing().set(&file, "global_batch_size", 65_536);
    let command = format!("inspect {file} --format json");
    let line = closed.line_of(&file, "global_batch_size").0;
    assert_eq!(closed.run(&command).finding("rcp-missing")["line"], line);
    let open = closed.set(&file, "submission_division", "open");
    assert_eq!(open.run(&command).status, 0);
}
