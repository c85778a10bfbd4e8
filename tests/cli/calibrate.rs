use std::path::Path;

use crate::estimate::{json, number};
use crate::support::{Outcome, run, run_in, write};

const HEADER: &str = "model,accelerator,count,precision,gbs,seq,tp,step_seconds";

/// The estimate of a small job that grows with its machine.
fn estimate_in(folder: &Path, accelerator: &str, count: u32, flags: &str) -> Outcome {
    let gbs = 8 * count;
    let command = format!(
        "estimate --model llama31-8b --accelerator {accelerator} --count {count} --precision fp8 \
         --gbs {gbs} --seq 8192 --tp 2 {flags} --format json"
    );
    run_in(folder, &command)
}

fn step(outcome: &Outcome) -> f64 {
    number(&outcome.json()["step_seconds"])
}

fn calibrate(rows: &str, format: &str) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    write(
        folder.path().join("runs.csv"),
        format!("{HEADER}\n{rows}\n"),
    );
    run_in(
        folder.path(),
        &format!("calibrate runs.csv --format {format}"),
    )
}

/// The run is the built-in estimate made 30% slower, on a measured and an unmeasured accelerator.
#[test]
fn one_run_carries_over_to_a_larger_machine_and_leaves_other_hardware_alone() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    for accelerator in ["h100-sxm", "h100-nvl"] {
        let measured = step(&estimate_in(folder, accelerator, 16, "")) * 1.3;
        write(
            folder.join("run.csv"),
            format!("{HEADER}\nllama31-8b,{accelerator},16,fp8,128,8192,2,{measured}\n"),
        );
        assert_eq!(
            run_in(folder, "calibrate run.csv --output ours.toml").status,
            0
        );
        let same = estimate_in(folder, accelerator, 16, "--profile ours.toml");
        assert!((step(&same) / measured - 1.0).abs() < 0.01, "{same:?}");
        assert!(same.codes("warning").is_empty(), "{same:?}");
        let [larger, other] = [(accelerator, 512), ("b200", 16)].map(|(accelerator, count)| {
            step(&estimate_in(
                folder,
                accelerator,
                count,
                "--profile ours.toml",
            )) / step(&estimate_in(folder, accelerator, count, ""))
        });
        assert!((larger - 1.3).abs() < 0.05);
        assert!((other - 1.0).abs() < 0.03);
    }
}

#[test]
fn a_run_that_is_too_fast_or_too_full_for_its_description_is_doubted() {
    let folder = tempfile::tempdir().unwrap();
    let usual = json(
        "estimate --model llama31-8b --accelerator h100-sxm --count 16 --gbs 128 --seq 8192 --tp 2",
    );
    let (step, peak) = (
        number(&usual["step_seconds"]),
        number(&usual["stages"][0]["peak_mib"]),
    );
    for (column, value, is_doubted) in [
        ("step_seconds", 0.6 * step, true),
        ("step_seconds", 0.8 * step, false),
        ("stage_peak_mib", 1.3 * peak, true),
        ("stage_peak_mib", 1.05 * peak, false),
    ] {
        let row = format!(
            "model,accelerator,count,gbs,seq,tp,{column}\n\
             llama31-8b,h100-sxm,16,128,8192,2,{value}\n"
        );
        write(folder.path().join("run.csv"), row);
        let warnings = run_in(folder.path(), "calibrate run.csv --format json").codes("warning");
        assert_eq!(
            warnings == ["calibrate-doubtful-run"],
            is_doubted,
            "{column} {value}"
        );
    }
}

#[test]
fn measured_memory_moves_the_memory_constants() {
    let found = json("calibrate fixtures/sim/runs.csv");
    for row in found["errors"].as_array().unwrap() {
        assert!(
            number(&row["fitted"]["median_percent"]) < number(&row["before"]["median_percent"]),
            "{row}"
        );
    }
    assert_eq!(found["errors"][1]["fitted"]["quantity"], "stage_peak_mib");
}

#[test]
fn validation_predicts_each_set_up_without_it() {
    let folder = tempfile::tempdir().unwrap();
    write(
        folder.path().join("runs.csv"),
        format!("{HEADER}\nllama31-8b,b200,8,fp8,128,8192,1,6.5\n"),
    );
    let errors =
        &run_in(folder.path(), "calibrate runs.csv --validate --format json").json()["errors"][0];
    // Without its only run, the fit is the profile that it started from.
    assert!(
        (number(&errors["left_out"]["median_percent"])
            - number(&errors["before"]["median_percent"]))
        .abs()
            < 0.1,
        "{errors}"
    );
    assert!(number(&errors["fitted"]["median_percent"]) < 1.0);
}

#[test]
fn bad_measurements_and_profiles_are_refused_and_nothing_is_written() {
    let folder = tempfile::tempdir().unwrap();
    let cases = [
        (
            "llama31-8b,b200,8,fp8,128,8192,1,4280",
            "runs.csv:2: step_seconds is 4280 and the estimate",
        ),
        (
            "llama31-8b,b200,8,fp8,128,8192,1,1",
            "% of the fp8 peak of 8 x b200",
        ),
        (
            "llama31-405b,b200,128,fp8,128,8192,,20",
            "do not fit one b200; state the layout",
        ),
        (
            "llama31-70b,b200,128,fp8,32,8192,,2",
            "global batch size (32); state the layout",
        ),
        (
            "llama31-8b,b200,8,fp8,128,8192,1,-4",
            "runs.csv:2: step_seconds is `-4`",
        ),
        (
            "llama31-8b,b200,8,fp8,128,8192,1,4,28",
            "runs.csv:2: the row has 9 cells",
        ),
        (
            "llama31-8b,b200,8,fp8,128,8192,1,",
            "no row has a measurement",
        ),
    ];
    for (row, expected) in cases {
        write(folder.path().join("runs.csv"), format!("{HEADER}\n{row}\n"));
        let outcome = run_in(folder.path(), "calibrate runs.csv --output ours.toml");
        assert!(
            outcome.status == 2 && outcome.stderr.contains(expected),
            "{outcome:?}"
        );
        assert!(!folder.path().join("ours.toml").exists());
    }
    assert!(
        run_in(folder.path(), "calibrate runs.csv --output runs.csv")
            .stderr
            .contains("which is an input")
    );
    assert!(
        run("estimate --list --profile fixtures/sim/specs.toml")
            .stderr
            .contains("fixtures/sim/specs.toml:")
    );
}

fn b200_row(step_seconds: f64) -> String {
    format!("llama31-8b,b200,8,fp8,128,8192,1,{step_seconds}")
}

#[test]
fn a_plausible_run_is_followed_and_a_doubtful_one_is_named() {
    let flags =
        "--model llama31-8b --accelerator b200 --count 8 --precision fp8 --gbs 128 --seq 8192";
    let estimate = number(&json(&format!("estimate {flags}"))["step_seconds"]);
    for factor in [0.67, 0.9, 1.1, 1.5] {
        let found = calibrate(&b200_row(estimate * factor), "json");
        assert!(
            number(&found.json()["errors"][0]["fitted"]["median_percent"]) < 2.0,
            "{found:?}"
        );
        assert!(found.codes("warning").is_empty(), "{found:?}");
    }
    assert!(
        calibrate(&b200_row(estimate * 1.1), "text")
            .stdout
            .contains("gbs 128, dp 8, mbs 1")
    );
    for rows in [
        b200_row(estimate * 3.0),
        "llama31-70b,b200,8,fp8,128,8192,2,40".to_owned(),
    ] {
        assert_eq!(
            calibrate(&rows, "json").codes("warning"),
            ["calibrate-doubtful-run"],
            "{rows}"
        );
    }
}
