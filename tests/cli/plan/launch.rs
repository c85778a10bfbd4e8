//! The flags, settings and hyperparameters that launch a plan.

use serde_json::Value;

use super::{LLAMA, SMALL, plans, words};
use crate::estimate::json;
use crate::support::{assert_near, run, write};

#[track_caller]
fn assert_has(list: &Value, expected: &[&str]) {
    for word in expected {
        assert!(words(list).contains(word), "no {word} in {list}");
    }
}

/// The value that the rules demand for the hyperparameter `key`.
fn demanded<'a>(plan: &'a Value, key: &str) -> &'a Value {
    let mut all = plan["hyperparameters"].as_array().unwrap().iter();
    &all.find(|found| found["key"] == key).unwrap()["value"]
}

#[test]
fn flags_are_held_and_the_rules_give_the_hyperparameters() {
    let fixed = format!("{LLAMA} --count 512 --gbs 2304 --tp 4 --pp 8 --vp 8 --precision fp8");
    for plan in plans(&fixed) {
        assert_eq!(
            [&plan["gbs"], &plan["tp"], &plan["pp"], &plan["vp"]],
            [2304, 4, 8, 8]
        );
        assert_near(demanded(&plan, "opt_base_learning_rate"), 16e-5, 1e-15);
        assert_eq!(*demanded(&plan, "opt_learning_rate_decay_steps"), 596_000.0);
        // 1 + 62 x 2 + 1 layers.
        assert!(
            plan["megatron_flags"]
                .as_array()
                .unwrap()
                .contains(&"--pipeline-model-parallel-layout 'Et*1|(t*2|)*62t*1L'".into())
        );
    }
    // The figures before the table move with every refit.
    let text = run(&format!("plan {fixed} --cp 2 --mbs 1 --recompute none")).stdout;
    let (_, launch) = text.split_once("closed division").unwrap();
    let (launch, _) = launch.split_once("# Yours to add").unwrap();
    insta::assert_snapshot!(launch);
}

/// The values are those of the RCP entries and of published logs at these batch sizes.
#[test]
fn the_flags_have_the_window_and_the_whole_schedule() {
    let cases: [(&str, &[&str]); 3] = [
        (
            "gpt_oss_20b --ruleset 6.0 --count 8 --gbs 16",
            &[
                "--window-size 127,0",
                "--lr 0.0004",
                "--lr-warmup-iters 128",
            ],
        ),
        (
            "gpt3 --ruleset 4.1 --count 512 --gbs 4096 --tp 4 --pp 8",
            &["--lr 0.00003", "--lr-decay-style cosine"],
        ),
        (
            "llama31_405b --ruleset 5.0 --count 512 --gbs 1152 --tp 4 --pp 8",
            &["--lr-warmup-iters 8000", "--lr-decay-iters 1200000"],
        ),
    ];
    for (arguments, expected) in cases {
        let flags =
            plans(&format!("--accelerator gb300 --benchmark {arguments}"))[0]["megatron_flags"]
                .clone();
        assert!(
            expected
                .iter()
                .all(|flag| flags.as_array().unwrap().contains(&(*flag).into())),
            "{flags}"
        );
    }
}

#[test]
fn the_printed_learning_rate_passes_the_official_exact_comparison() {
    for gbs in [1280, 1600, 2560] {
        let text = run(&format!(
            "plan {LLAMA} --count 512 --gbs {gbs} --tp 4 --pp 8 --cp 2 --mbs 1"
        ))
        .stdout;
        let line = text
            .lines()
            .find(|line| line.starts_with("opt_base_learning_rate"))
            .unwrap();
        let rate: f64 = line.split_whitespace().nth(1).unwrap().parse().unwrap();
        assert_eq!(rate * 1152.0, f64::from(gbs) * 8e-5, "{line}");
    }
    // In Python, 8e-5 * 1984 / 1152 * 1152 != 1984 * 8e-5, and likewise for the nearest floats.
    let refused = run(&format!(
        "plan {LLAMA} --count 512 --gbs 1984 --tp 4 --pp 8 --format json"
    ));
    assert_eq!(refused.codes("warning"), ["plan-official-refuses"]);
    // The RCPs leave these replicas one batch size each, and 3,968 is refused too.
    for (replicas, status) in [(3904, 0), (3968, 1)] {
        let count = 32 * replicas;
        let outcome = run(&format!(
            "plan {LLAMA} --count {count} --tp 4 --pp 8 --cp 1"
        ));
        assert_eq!(outcome.status, status, "{replicas}");
    }
}

/// The values are those of the hyperparameter tables in the training rules.
#[test]
fn the_flags_have_what_only_the_rules_tables_fix() {
    let lora = &plans("--benchmark llama2_70b_lora --accelerator b200 --count 8 --top 1")[0];
    let expected = [
        "--hidden-dropout 0",
        "--attention-dropout 0",
        "--weight-decay 0.0001",
        "--clip-grad 0.3",
        "--train-iters 1024",
    ];
    assert_has(&lora["megatron_flags"], &expected);
    assert!(
        lora["left_to_add"]
            .to_string()
            .contains("adapters of rank 16")
    );
    let small = &plans(&format!("{SMALL} --count 8 --gbs 32 --top 1"))[0];
    let expected = ["--lr 0.0008", "--min-lr 0.00008", "--train-iters 1200000"];
    assert_has(&small["megatron_flags"], &expected);
    let changed = run(&format!(
        "plan {SMALL} --count 8 --dropout true --format json"
    ));
    assert_eq!(
        changed.finding("plan-changes-training")["severity"],
        "warning"
    );
}

#[test]
fn the_environment_suits_the_layout() {
    let job = "--model llama31-8b --seq 8192 --gbs 64 --accelerator h100-sxm --count 16 --pp 1";
    for (layout, queues) in [("--tp 2 --fsdp 1", "1"), ("--tp 1 --fsdp 16", "32")] {
        let plan = &plans(&format!("{job} {layout}"))[0];
        assert_eq!(plan["environment"]["CUDA_DEVICE_MAX_CONNECTIONS"], queues);
    }
}

#[test]
fn a_plan_that_megatron_would_refuse_is_not_offered() {
    let job = "plan --model llama31-8b --seq 8192 --gbs 64 --accelerator h100-sxm --count 16 \
               --pp 2 --vp 2 --pp-overlap false --format json";
    let refused = run(job);
    let message = refused.finding("plan-no-layout")["message"].to_string();
    assert!(refused.status == 1 && message.contains("interleaves two stages only if"));
    let elsewhere = run(&format!("{job} --framework torchtitan")).json();
    assert!(words(&elsewhere["plans"][0]["megatron_flags"]).is_empty());
}

#[test]
fn a_tpu_plan_is_read_back_from_its_maxtext_settings() {
    for machine in ["tpu-v6e --count 512", "tpu-v5p --count 64"] {
        let job = "--model llama31-70b --seq 8192 --gbs 1024";
        for plan in plans(&format!("{job} --accelerator {machine} --top 3")) {
            assert!(words(&plan["megatron_flags"]).is_empty());
            let settings = words(&plan["maxtext_settings"]).join(" ");
            let folder = tempfile::tempdir().unwrap();
            let script = folder.path().join("launch.sh");
            write(
                &script,
                format!("python3 -m MaxText.train base.yml {settings}\n"),
            );
            let config = script.display();
            let read = json(&format!(
                "estimate --config {config} --accelerator {machine}"
            ));
            for name in [
                "gbs",
                "mbs",
                "tp",
                "cp",
                "fsdp",
                "recompute",
                "precision",
                "parameters",
            ] {
                assert_eq!(
                    read["setup"][name], plan["setup"][name],
                    "{name}: {settings}"
                );
            }
        }
    }
}

/// Megatron's `is_layer_window_attention` leaves the window off each layer that a period divides.
#[test]
fn megatron_is_told_how_many_layers_have_a_window() {
    let job = "--model llama31-8b --seq 4096 --gbs 64 --accelerator b200 --count 8 --top 1 \
               --precision bf16 --pp 1 --sliding-window 1024";
    for (layers, expected) in [(24, "4"), (8, "'([1]*8+[0]*24)'")] {
        let plan = &plans(&format!("{job} --sliding-window-layers {layers}"))[0];
        let flag = format!("--window-attn-skip-freq {expected}");
        assert_has(&plan["megatron_flags"], &[&flag]);
    }
}

#[test]
fn maxtext_is_told_of_the_parts_that_a_named_model_goes_without() {
    let job = "--model deepseek-v3 --layers 4 --seq 4096 --gbs 64 --accelerator tpu-v5p \
               --count 64 --precision bf16 --top 1";
    let plan = &plans(&format!("{job} --dense-layers 0 --shared-experts 0"))[0];
    let expected = ["shared_experts=0", "first_num_dense_layers=0"];
    assert_has(&plan["maxtext_settings"], &expected);
    let usual = plans(job)[0]["maxtext_settings"].to_string();
    assert!(!usual.contains("shared_experts") && !usual.contains("sliding_window_size"));
}

#[test]
fn a_plan_says_that_maxtexts_settings_offload_more_than_the_named_modules() {
    let job = "--model llama31-8b --seq 4096 --gbs 64 --accelerator tpu-v5p --count 64 --top 1";
    let plan = &plans(&format!("{job} --offload-modules layernorm"))[0];
    assert!(
        plan["left_to_add"]
            .to_string()
            .contains("of layernorm alone")
    );
}
