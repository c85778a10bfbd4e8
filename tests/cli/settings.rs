//! `rcp-check.toml`, and the choice of the round.

use crate::package::{GPT3, GPT3_SYSTEM, LORA, Package, log};
use crate::support::{ROOT, run, run_in};

const CONFIG: &str = "rcp-check.toml";

#[test]
fn a_file_that_loosens_the_check_must_be_named() {
    for setting in [
        "only = ['system']",
        "allow = ['rcp-too-fast']",
        "rcp-bypass = true",
    ] {
        let package = Package::too_fast().write(CONFIG, setting);
        let found = package.run(".");
        assert_eq!(found.status, 2, "{setting}");
        assert!(
            found.stderr.contains("--config rcp-check.toml"),
            "{found:?}"
        );
        assert_eq!(package.run(". --config rcp-check.toml").status, 0);
        assert_eq!(package.run(". --no-config").status, 1);
    }
}

#[test]
fn a_file_governs_only_the_paths_under_it() {
    let package = Package::passing().write(CONFIG, "ruleset = '4.0'\nstrict = true");
    let other = format!("{ROOT}/fixtures/too-fast");
    let json = package.check(&format!("results/paxml {other}")).json();
    let rounds = [0, 1].map(|index| json["results"][index]["ruleset"].clone());
    assert_eq!(rounds, ["training_4.0.0", "training_4.1.0"]);
    assert_eq!(json["strict"], false);
    assert_eq!(json["results"][1]["checks"]["rcp"], "fail");
    assert!(package.check(&other).json()["config"].is_null());
}

#[test]
fn paths_under_different_files_are_compared() {
    let one = Package::passing().write(CONFIG, "ruleset = '4.1'");
    for (setting, code, status) in [
        ("ruleset = '4.1'", "duplicate-log", 0),
        (
            "ruleset = '4.1'\ndeny = ['duplicate-log']",
            "duplicate-log",
            1,
        ),
        ("ruleset = '4.0'", "resubmitted", 0),
    ] {
        let other = Package::passing().write(CONFIG, setting);
        let outcome = one.check(&format!("{LORA} {} --review", other.path(LORA).display()));
        assert_eq!(outcome.finding(code)["code"], code);
        assert_eq!(outcome.status, status, "{outcome:?}");
    }
}

#[test]
fn a_report_names_a_found_file_by_a_relative_path() {
    let package = Package::passing().write(CONFIG, "ruleset = 4.1");
    let json = run_in(package.path("results"), ". --format json").json();
    assert_eq!(json["config"], "../rcp-check.toml");
    assert_eq!(
        json["results"][0]["ruleset_reason"],
        "from ../rcp-check.toml"
    );
}

/// The passing package, with the runs of one GPT-3 result made so many days later.
fn moved_by(days: i64) -> Package {
    Package::passing().edit(GPT3, |text| {
        let mut moved = String::new();
        for line in text.lines() {
            let Some((prefix, json)) = line.split_once(":::MLLOG ") else {
                continue;
            };
            let mut record: serde_json::Value = serde_json::from_str(json).unwrap();
            record["time_ms"] = (record["time_ms"].as_i64().unwrap() + days * 86_400_000).into();
            moved += &format!("{prefix}:::MLLOG {record}\n");
        }
        moved
    })
}

#[test]
fn a_guess_that_a_later_round_contradicts_gives_no_verdict() {
    let package = moved_by(-360).replace(GPT3_SYSTEM, "Available on-premise", "onprem");
    assert_eq!(package.run(&format!("{GPT3} --ruleset 4.1")).status, 1);
    let outcome = package.check(&format!("{GPT3} --write-scaling"));
    assert_eq!(outcome.status, 2);
    let message = outcome.finding("round-ambiguous")["message"].to_string();
    assert!(
        message.contains("training_3.1.0") && message.contains("training_4."),
        "{message}"
    );
    assert_eq!(outcome.json()["results"][0]["passed"], false);
    assert!(!package.path(GPT3).join("scaling.json").exists());
    assert_eq!(
        package
            .run(&format!("{GPT3} --allow round-ambiguous"))
            .status,
        2
    );
}

#[test]
fn runs_made_after_their_benchmarks_last_round_need_the_flag() {
    let package = moved_by(400);
    let outcome = package.run(GPT3);
    assert_eq!(outcome.status, 2);
    assert!(outcome.stdout.contains("UNSURE"), "{outcome:?}");
    assert_eq!(package.run(&format!("{GPT3} --ruleset 4.1")).status, 0);
}

#[test]
fn a_folder_that_names_an_unknown_round_stops_the_check() {
    let root = "training_results_v77.0/org";
    let package = Package::passing()
        .rename("results", &format!("{root}/results"))
        .rename("systems", &format!("{root}/systems"));
    let outcome = package.run(root);
    assert_eq!(outcome.status, 2);
    assert!(outcome.stderr.contains("training_77.0.0"), "{outcome:?}");
    assert_eq!(package.run(&format!("{root} --ruleset 4.1")).status, 0);
}

#[test]
fn a_folder_names_its_round_however_it_is_spelt() {
    for (folder, round) in [
        ("Training_Results_v5.0", "training_5.0.0"),
        ("training_results_v5.0.bak", "training_5.0.0"),
        ("llm-pretraining-4.0", "training_4.1.0"),
    ] {
        let package = Package::passing()
            .rename("results", &format!("{folder}/org/results"))
            .rename("systems", &format!("{folder}/org/systems"));
        let json = package.check(&format!("{folder}/org")).json();
        assert_eq!(json["results"][0]["ruleset"], round, "{folder}");
    }
}

#[test]
fn every_command_says_how_to_add_a_round() {
    for arguments in [
        "fixtures/passing",
        "rules gpt3",
        "rcp show gpt3",
        "rcp show rcp/training_4.1.0/rcps_gpt3.json",
        "rcp list",
        "select fixtures/rcp/paxml",
        "assemble fixtures/rcp/paxml",
        "system new --from-logs fixtures/rcp/paxml",
        "inspect fixtures/rcp/paxml/result_0.txt",
        "estimate --benchmark gpt3 --accelerator h100-sxm --count 512",
        "plan --benchmark gpt3 --accelerator h100-sxm --count 512",
    ] {
        let outcome = run(&format!("{arguments} --ruleset 77.0"));
        assert!(
            outcome.stderr.contains("--data adds others"),
            "{arguments}: {outcome:?}"
        );
    }
}

#[test]
fn a_file_above_the_repository_is_not_read() {
    let package = Package::too_fast()
        .write(CONFIG, "only = ['system']")
        .write("repository/.git/HEAD", "")
        .rename("results", "repository/results")
        .rename("systems", "repository/systems");
    assert_eq!(package.check("repository").codes("error"), ["rcp-too-fast"]);
}

#[test]
fn a_found_file_hides_nothing_from_a_review() {
    const CODE: &str = "off-evaluation-grid";
    let package = Package::passing()
        .replace(&log(LORA, 0), "count\": 3072", "count\": 3000")
        .write(CONFIG, format!("allow = ['{CODE}']"));
    for (flags, is_shown) in [
        ("", false),
        ("--review", true),
        ("--review --config rcp-check.toml", false),
    ] {
        let warnings = package.check(&format!("{LORA} {flags}")).codes("warning");
        assert_eq!(warnings.contains(&CODE.to_owned()), is_shown, "{flags}");
    }
}
