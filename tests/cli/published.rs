//! `rcp-check published`.

use serde_json::{Value, json};

use crate::package::Package;
use crate::support::{ROOT, assert_near, run, run_in, tree, write};

pub const HEADER: &str = "submitter,system,benchmark,scaling,system_name,division,status,\
    accelerator_model_name,accelerators_per_node,number_of_nodes,framework,batch_size,\
    learning_rate,converged_at,raw_minutes,minutes\n";

fn results(filters: &str) -> Vec<Value> {
    let json = run(&format!("published --format json {filters}")).json();
    json["results"].as_array().unwrap().clone()
}

#[test]
fn filters_find_a_published_score() {
    let found = results(
        "--ruleset 5.1 --benchmark llama2_70b_lora --accelerator MI325X --count 8 --submitter amd",
    );
    assert_eq!(found.len(), 1);
    // The figure of the official summarizer.
    assert_near(&found[0]["minutes"], 21.049289, 1e-4);
    assert_eq!(found[0]["accelerator"], "mi325x");
    assert_eq!(found[0]["converged_at"], 3120);
    assert_eq!(found[0]["unit"], "samples");
}

#[test]
fn a_benchmark_is_found_under_its_former_name() {
    // Round 1.1 had another model under the name `ssd`.
    for (filter, expected) in [("retinanet", "2.0.0 5.0.0"), ("ssd", "1.1.0 2.0.0")] {
        let mut rounds: Vec<_> = results(&format!("--benchmark {filter} --ruleset 1.1,2.0,5.0"))
            .iter()
            .map(|result| result["ruleset"].as_str().unwrap().replace("training_", ""))
            .collect();
        rounds.dedup();
        assert_eq!(rounds.join(" "), expected);
    }
}

#[test]
fn every_format_says_which_rounds_are_covered() {
    let covered = "4.1, 5.0 and 5.1; hpc 2.0 and 3.0";
    assert!(run("published --count 3").stdout.contains(covered));
    assert!(run("published --count 77").stdout.contains(covered));
    assert!(run("published --format csv").stderr.contains(covered));
    let json = run("published --count 77 --format json").json();
    assert_eq!(json["rounds"].as_array().unwrap().len(), 12);
    assert_eq!(json["results"], json!([]));
}

#[test]
fn a_value_that_no_result_has_is_refused() {
    for (filter, advice) in [
        ("--benchmark lama31_8b", "did you mean `llama31_8b`?"),
        ("--submitter NVIDA", "did you mean `NVIDIA`?"),
        ("--ruleset 6.0", "published add"),
    ] {
        let outcome = run(&format!("published {filter}"));
        assert_eq!(outcome.status, 2);
        assert!(outcome.stderr.contains(advice), "{outcome:?}");
    }
}

#[test]
fn a_users_text_stays_text_in_the_csv() {
    let folder = tempfile::tempdir().unwrap();
    let row = "=Org(),box,flux1,,Box,closed,Preview,Acme X1,4,2,JAX,512,,7000000,9.5,10\n";
    let file = folder.path().join("data/published/training_6.0.0.csv");
    write(file, format!("{HEADER}{row}"));
    let csv = run_in(&folder, "published --data data --ruleset 6.0 --format csv").stdout;
    let expected = "training_6.0.0,'=Org(),box,flux1,acme-x1,8,closed,Preview,512,7000000,samples,";
    assert!(csv.lines().nth(1).unwrap().starts_with(expected), "{csv}");
}

#[test]
fn a_bad_row_is_named_by_file_line_and_column() {
    let folder = tempfile::tempdir().unwrap();
    for minutes in ["soon", "NaN", "-1"] {
        let row = format!("Org,box,flux1,,Box,closed,Preview,X1,4,2,JAX,512,,7,9.5,{minutes}\n");
        let file = folder.path().join("data/published/training_6.0.0.csv");
        write(file, format!("{HEADER}{row}"));
        let outcome = run_in(&folder, "published --data data");
        assert_eq!(outcome.status, 2);
        assert!(outcome.stderr.contains("training_6.0.0.csv:2: minutes"));
    }
}

#[test]
fn a_round_is_added_one_submitter_after_another() {
    let folder = tempfile::tempdir().unwrap();
    let built_in = results("--ruleset 4.1").len();
    for package in ["passing", "too-fast", "passing"] {
        let command = format!("published add {ROOT}/fixtures/{package} --ruleset 4.1 --to data");
        assert_eq!(run_in(&folder, &command).status, 0);
    }
    let list = "published --data data --ruleset 4.1 --format json";
    let all = run_in(&folder, list).json();
    assert_eq!(all["results"].as_array().unwrap().len(), built_in + 6);
    let filters = "--submitter passing --benchmark llama2_70b_lora";
    let added = &run_in(&folder, &format!("{list} {filters}")).json()["results"][0];
    let checked = run("fixtures/passing/results/node --ruleset 4.1 --format json").json();
    assert_eq!(
        added["minutes"],
        checked["results"][0]["score"]["raw_minutes"]
    );
    assert_eq!(added["accelerator"], "h100-sxm");
    assert_eq!(added["accelerator_count"], 8);
}

#[test]
fn nothing_is_added_under_a_guessed_round_or_over_another_file() {
    let package = Package::passing().write("data/published/training_4.1.0.csv", "my,notes\n");
    let before = tree(package.root());
    for (flags, cause) in [
        ("", "give --ruleset"),
        ("--ruleset 4.1", "will not replace"),
    ] {
        let outcome = package.run(&format!("published add . --to data {flags}"));
        assert!(
            outcome.status == 2 && outcome.stderr.contains(cause),
            "{outcome:?}"
        );
    }
    assert_eq!(tree(package.root()), before);
}

#[test]
fn a_file_from_a_spreadsheet_is_read_or_its_fault_is_named() {
    let row = "Org, box, flux1, , Box, closed, Preview, X1, 4, 2, JAX, 512, , 7, 9.5, 10\n";
    let empty = ",".repeat(15);
    for (text, expected) in [
        (
            format!("{}{row}  \n{empty}\n", HEADER.to_uppercase()),
            "1 result.",
        ),
        (
            format!("{HEADER}{row}").replace("512", "512.0"),
            "1 result.",
        ),
        (
            format!("{HEADER}{row}").replace(',', ";"),
            "csv:1: the first line must",
        ),
        (
            format!("{HEADER}{row}Total{empty}\n"),
            "csv:3: the row names no benchmark",
        ),
    ] {
        let folder = tempfile::tempdir().unwrap();
        write(folder.path().join("published/training_6.0.0.csv"), text);
        let outcome = run_in(&folder, "published --data . --ruleset 6.0");
        assert!(format!("{outcome:?}").contains(expected), "{outcome:?}");
    }
}
