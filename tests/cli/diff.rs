//! `rcp-check diff`.

use serde_json::{Value, json};

use crate::package::{GPT3, LORA, Package, log};
use crate::support::{ROOT, assert_near, run};

/// The changes from the passing fixture to `new`.
fn changes(new: &Package) -> Vec<Value> {
    let outcome = new.check(&format!("diff {ROOT}/fixtures/passing . --ruleset 4.1"));
    assert_eq!(outcome.status, 0, "{outcome:?}");
    outcome.json()["changes"].as_array().unwrap().clone()
}

fn names(changes: &[Value]) -> Vec<&str> {
    Vec::from_iter(
        changes
            .iter()
            .map(|change| change["what"].as_str().unwrap()),
    )
}

/// A log whose clock runs a fifth longer.
fn slowed(log: String) -> String {
    let mut start = None;
    let mut slowed = String::new();
    for line in log.lines() {
        if let Some((_, json)) = line.split_once(":::MLLOG ") {
            let mut record: Value = serde_json::from_str(json).unwrap();
            let time = record["time_ms"].as_u64().unwrap();
            let start = *start.get_or_insert(time);
            record["time_ms"] = json!(time + (time - start) / 5);
            slowed += &format!(":::MLLOG {record}\n");
        }
    }
    slowed
}

#[test]
fn a_copy_has_no_changes_even_with_its_logs_renumbered() {
    let copy = Package::passing()
        .rename(&log(GPT3, 0), "spare")
        .rename(&log(GPT3, 1), &log(GPT3, 0))
        .rename("spare", &log(GPT3, 1));
    assert_eq!(changes(&copy), Vec::<Value>::new());
}

#[test]
fn a_result_with_new_runs_is_found_under_another_folder_name() {
    let new = Package::passing()
        .edit(LORA, slowed)
        .set(LORA, "opt_base_learning_rate", 0.00051)
        .rename("results/node", "results/box")
        .rename("systems/node.json", "systems/box.json");
    let found = changes(&new);
    assert_eq!(
        names(&found),
        ["folder", "minutes", "opt_base_learning_rate", "logs"]
    );
    assert_eq!(found[0]["path"], "results/box/llama2_70b_lora");
    assert_near(
        &found[1]["new"],
        found[1]["old"].as_f64().unwrap() * 1.2,
        1e-3,
    );
    assert_eq!(found[2]["new"], 0.00051);
}

#[test]
fn one_replaced_log_and_a_changed_description_are_named() {
    let new = Package::passing()
        .set(&log(LORA, 3), "seed", 987_654)
        .replace("systems/node.json", "H100-SXM5-80GB", "H200");
    let found = changes(&new);
    assert_eq!(names(&found), ["system.accelerator_model_name", "log"]);
    assert_eq!(found[1]["new"]["file"], "result_3.txt");
}

#[test]
fn a_value_that_was_edited_to_one_of_the_same_length_is_a_change() {
    let file = log("results/paxml/gpt3", 0);
    let new = Package::passing().replace(&file, "2.691395", "2.691396");
    let found = changes(&new);
    assert_eq!(names(&found), ["log"]);
    assert_eq!(found[0]["new"]["file"], "result_0.txt");
    let text = new.run(&format!("diff {ROOT}/fixtures/passing . --ruleset 4.1"));
    let row = "converged_at 1,409,286,144  other records";
    assert!(text.stdout.contains(row), "{text:?}");
}

#[test]
fn other_runs_on_other_hardware_are_another_result() {
    let new = Package::passing().edit(LORA, slowed).replace(
        "systems/node.json",
        "H100-SXM5-80GB",
        "H200",
    );
    let found = changes(&new);
    assert_eq!(names(&found), ["result", "result"]);
    assert!(found[0]["old"].is_null() && found[1]["new"].is_null());
}

#[test]
fn a_slower_clock_is_not_put_down_to_convergence() {
    let (old, new) = (
        format!("{ROOT}/fixtures/passing/{}", log(LORA, 0)),
        log(LORA, 0),
    );
    let package = Package::passing()
        .edit(&new, slowed)
        .set(&new, "lora_alpha", 64);
    let json = package.check(&format!("diff {old} {new}")).json();
    let found = json["changes"].as_array().unwrap();
    assert!(names(found).contains(&"lora_alpha"));
    let minutes = found.iter().find(|each| each["what"] == "minutes").unwrap();
    let seconds = minutes["old"].as_f64().unwrap() * 60.0 / 5.0;
    let gap = &json["gap_seconds"];
    assert_near(&gap["total"], seconds, 0.01);
    assert_near(&gap["convergence"], 0.0, 1e-9);
    assert_near(&gap["step_time"], seconds * 0.9, seconds * 0.11);
}

#[test]
fn the_time_of_different_benchmarks_is_not_split() {
    let command = format!("diff {} {}", log(LORA, 0), log(GPT3, 0));
    let json = Package::passing().check(&command).json();
    assert_eq!(json["changes"][0]["what"], "benchmark");
    assert_eq!(json["gap_seconds"], Value::Null);
}

#[test]
fn paths_that_cannot_be_compared_are_refused() {
    for (new, cause) in [
        ("fixtures/logs/nemo.log", "two logs or two packages"),
        ("missing", "cannot read missing"),
        ("fixtures/configs", "found no logs"),
    ] {
        let outcome = run(&format!("diff fixtures/passing {new} --ruleset 4.1"));
        assert!(
            outcome.status == 2 && outcome.stderr.contains(cause),
            "{outcome:?}"
        );
    }
}
