//! `rcp list` and `rcp show`.

use serde_json::{Value, json};

use crate::rcp_support::*;
use crate::support::{assert_near, run};

fn show(arguments: &str) -> Value {
    run(&format!("rcp show {arguments} --format json")).json()
}

#[test]
fn list_covers_every_published_entry() {
    let files = run("rcp list --format json").json()["files"]
        .as_array()
        .unwrap()
        .clone();
    let entries: usize = files
        .iter()
        .map(|file| file["entries"].as_array().unwrap().len())
        .sum();
    assert_eq!((files.len(), entries), (100, 591));
    insta::assert_snapshot!(run("rcp list gpt3").stdout);
    assert_eq!(
        run("rcp list deepcam --ruleset 2.0 --format json").json()["files"][0]["ruleset"],
        "hpc_2.0.0"
    );
}

#[test]
fn the_minimum_comes_in_every_unit() {
    let shown = show("gpt3 --gbs 6144");
    assert_eq!(
        json!([shown["match"], shown["unit"], shown["reference_stdev"]]),
        json!(["exact", "tokens", 0.0])
    );
    let expected = json!({
        "value": 1409286144.0, "samples": 688128.0, "tokens": 1409286144.0,
        "steps": 112.0, "evaluations": 28.0,
    });
    assert_eq!(
        (&shown["minimum"], &shown["first_passing_evaluation"]),
        (&expected, &expected)
    );
    assert_eq!(shown["findings"][0]["code"], "entry-equal-values");
    assert_eq!(show("resnet --gbs 4096")["minimum"]["samples"], Value::Null);
}

#[test]
fn both_methods_are_shown_where_they_differ() {
    let official = show("llama2_70b_lora --ruleset 5.1 --gbs 16");
    assert_near(&official["min_mean"], 3732.96, 0.005);
    assert_near(&official["other_method_min_mean"], 3477.78, 0.005);
    let by_rules = show("llama2_70b_lora --ruleset 5.1 --gbs 16 --method rules");
    assert_near(&by_rules["reference_mean"], 3717.69, 0.005);
    assert_eq!(
        by_rules["entries"][1]["pruned_by"],
        json!(["llama2_70b_lora_ref_8", "llama2_70b_lora_ref_128"])
    );
}

#[test]
fn batch_sizes_outside_the_entries_are_explained() {
    let above = show("gpt3 --gbs 9000");
    assert_eq!(
        json!([
            above["match"],
            above["min_mean"],
            above["neighbours"][0]["batch_size"]
        ]),
        json!(["none", null, 8192])
    );
    assert_eq!(show("gpt3 --gbs 1000")["match"], "smallest");
}

#[test]
fn a_batch_size_above_every_entry_is_refused_first() {
    let refused = run("rcp show gpt3 --gbs 8193");
    assert_eq!(refused.status, 1);
    assert!(refused.stdout.starts_with("error[rcp-missing]"));
    assert_eq!(run("rcp show gpt3 --gbs 8192").status, 0);
}

#[test]
fn a_forbidden_batch_size_is_refused_first() {
    for command in ["rcp show", "rules"] {
        let refused = run(&format!("{command} deepseekv3_671b --gbs 1024"));
        assert_eq!(refused.status, 1);
        assert!(
            refused
                .stdout
                .starts_with("error[entry-hyperparam-forbidden]")
        );
        assert!(!refused.stdout.contains("it passes if"), "{refused:?}");
        assert_eq!(
            run(&format!("{command} deepseekv3_671b --gbs 16384")).status,
            0
        );
    }
}

#[test]
fn the_closed_divisions_rules_demand_a_seed() {
    for (division, rows) in [("closed", 1), ("open", 0)] {
        let listing = run(&format!("rules gpt3 --division {division} --format json")).json();
        let rules = listing["rules"].as_array().unwrap().iter();
        assert_eq!(rules.filter(|rule| rule["key"] == "seed").count(), rows);
    }
}

#[test]
fn the_chance_of_failing_comes_from_the_entrys_own_runs() {
    // Of 2,000,000 results that NumPy drew from each entry's values, these shares fell below the
    // minimum that mlperf-logging 4.1.68 gives.
    for (batch_size, share) in [(8, 0.0116), (16, 0.0004)] {
        let shown = show(&format!("llama2_70b_lora --ruleset 5.1 --gbs {batch_size}"));
        assert_near(&shown["chance_of_failing"], share, 0.003);
    }
    let arguments = "rcp show llama2_70b_lora --ruleset 5.1 --bootstrap 8";
    let first = run(arguments).stdout;
    assert!(first.contains("Olympic means of 10,000 results"), "{first}");
    assert_eq!(run(arguments).stdout, first);
    let reseeded = show("llama2_70b_lora --ruleset 5.1 --gbs 8 --seed 7");
    let usual = show("llama2_70b_lora --ruleset 5.1 --gbs 8");
    assert_ne!(
        reseeded["bootstrap"]["histogram"],
        usual["bootstrap"]["histogram"]
    );
}

fn csv_rows(flags: &str) -> Vec<Vec<f64>> {
    let csv = run(&format!("rcp show llama2_70b_lora --ruleset 5.1 {flags}")).stdout;
    let rows = csv.strip_prefix("BS,Mean,Min\n").unwrap().lines();
    rows.map(|row| row.split(',').map(|cell| cell.parse().unwrap()).collect())
        .collect()
}

#[test]
fn the_csv_has_the_official_viewers_figures() {
    // As mlperf-logging 4.1.68 computes them, without pruning.
    let official = [
        [8.0, 3178.6667, 2960.634],
        [16.0, 4032.0, 3732.9574],
        [32.0, 6037.3333, 5802.107],
        [128.0, 11264.0, 10649.843],
    ];
    let unpruned = csv_rows("--format csv --unpruned");
    assert_eq!(unpruned.len(), official.len());
    for (ours, theirs) in unpruned.concat().into_iter().zip(official.concat()) {
        assert_near(&json!(ours), theirs, 1e-3);
    }
    let sizes: Vec<f64> = csv_rows("--format csv").iter().map(|row| row[0]).collect();
    assert_eq!(sizes, [8.0, 16.0, 128.0]);
    assert_eq!(csv_rows("--interpolate").len(), 128 - 8 + 1);
}

#[test]
fn only_the_entries_behind_a_limit_are_doubted() {
    assert_eq!(
        run("rcp show gpt3 --gbs 2560 --format json").codes("warning"),
        ["entry-outlier"]
    );
    assert_eq!(show("gpt3 --gbs 8192")["findings"], json!([]));
}

#[test]
fn the_curve_is_drawn_in_the_terminal_and_as_svg() {
    let desk = Desk::new().edit(FILE, "gpt3_ref_1536", "<script>&");
    insta::assert_snapshot!(run("rcp show gpt3 --ruleset 4.0 --gbs 5120").stdout);
    assert_eq!(
        desk.run(&format!("rcp show {FILE} --plot curve.svg"))
            .status,
        0
    );
    let svg = desk.read("curve.svg");
    assert!(
        svg.starts_with("<svg xmlns")
            && svg.contains("<title>&lt;script&gt;&amp;: 1,195,376,640 tokens</title>")
    );
    assert_eq!(svg.matches("<title>").count(), 5);
}

#[test]
fn mistakes_in_the_arguments_are_named() {
    for (arguments, cause) in [
        ("gtp3", "did you mean `gpt3`"),
        ("gpt3 --ruleset 5.0", "it is in 3.0, 3.1, 4.0 and 4.1"),
        ("minigo", "has no RCPs"),
        ("gpt3 --gbs 0", "positive whole number"),
        ("gpt3 --plot rcps_gpt3.json", "should end in .svg"),
    ] {
        let outcome = Desk::new().run(&format!("rcp show {arguments}"));
        assert!(
            outcome.status == 2 && outcome.stderr.contains(cause),
            "{outcome:?}"
        );
    }
}
