//! The jobs that `estimate` refuses, and those that it warns of.

use serde_json::Value;

use super::{GPT3, json, number};
use crate::support::run;

const DENSE: &str = "--model llama31-8b --accelerator h100-sxm --count 16 --seq 8192 --gbs 64";

fn range_width(estimate: &Value) -> f64 {
    number(&estimate["range"]["step_seconds"][1]) / number(&estimate["step_seconds"])
}

#[test]
fn unmeasured_hardware_gets_a_warning_and_a_wider_range() {
    let job = "estimate --model llama31-8b --seq 8192 --count 8 --tp 4 --format json";
    let measured = run(&format!("{job} --accelerator h100-sxm"));
    assert!(measured.codes("warning").is_empty());
    for accelerator in ["h100-pcie", "ascend-910b3"] {
        let unmeasured = run(&format!("{job} --accelerator {accelerator}"));
        assert_eq!(unmeasured.codes("warning"), ["estimate-uncalibrated"]);
        assert!(range_width(&unmeasured.json()) > range_width(&measured.json()));
    }
}

#[test]
fn an_impossible_request_names_the_rule_and_the_way_out() {
    let cases = [
        (
            "--tp 3",
            "tp (3) must divide the attention heads (32). Nearest valid: tp 2 or 4",
        ),
        (
            "--pp 5",
            "must divide the accelerator count (16). Nearest valid: pp 4 or 8; count 15 or 20",
        ),
        (
            "--gbs 40",
            "mbs x dp (1 x 16 = 16) must divide the global batch size (40). Nearest valid: \
             gbs 32 or 48",
        ),
        (
            "--vp 2",
            "vp (2) above 1 needs pp above 1. Nearest valid: vp 1; pp 2",
        ),
        (
            "--cp 16 --seq 1000",
            "2 x cp (16) must divide the sequence length (1000). Nearest valid: cp 4",
        ),
        ("--ep 2", "needs a model with experts"),
        (
            "--experts 8 --top-k 2 --ep 3",
            "ep (3) must divide the experts (8). Nearest valid: ep 2 or 4",
        ),
        ("--fsdp 6", "Nearest valid: fsdp 4 or 8"),
        (
            "--pp 2 --layers-per-stage 10/20",
            "adds up to 30, and the model has 32 layers",
        ),
        ("--precision fp4", "h100-sxm has no fp4"),
        ("--precision mxfp8", "h100-sxm has no mxfp8"),
        ("--mbs 0", "mbs must be above 0"),
        ("--kv-heads 0", "kv_heads must be above 0"),
        ("--zero 4", "expected a stage from 0 to 3"),
        (
            "--software soon",
            "software is `soon`: expected a year and month",
        ),
    ];
    for (flags, expected) in cases {
        let seq = if flags.contains("--seq") {
            ""
        } else {
            "--seq 8192"
        };
        let outcome = run(&format!(
            "estimate --model llama31-8b --accelerator h100-sxm --count 16 {seq} {flags}"
        ));
        assert!(
            outcome.status == 2 && outcome.stderr.contains(expected),
            "{flags}: {outcome:?}"
        );
    }
    assert!(
        run("estimate --model llama3-8b --accelerator b200")
            .stderr
            .contains("did you mean `llama31-8b`")
    );
}

#[test]
fn a_job_that_cannot_score_says_so_first() {
    for (flags, code) in [
        ("--mbs 16", "estimate-does-not-fit"),
        ("--mbs 2 --layers 48", "estimate-other-model"),
    ] {
        let job = format!("{} --gbs 2048", GPT3.replace("--mbs 2", flags));
        let text = run(&job).stdout;
        assert!(text.starts_with(&format!("warning[{code}]")), "{text}");
        assert!(text.contains("which is no score"), "{text}");
        assert_eq!(json(&job)["is_score"], false);
    }
    assert_eq!(json(&format!("{GPT3} --gbs 2048"))["is_score"], true);
}

#[test]
fn what_makes_an_estimate_doubtful_is_said() {
    let llama = "--model llama31-8b --seq 8192 --accelerator h100-sxm --count 64 --tp 2";
    let gpt3 = "--benchmark gpt3 --ruleset 4.1 --accelerator h100-sxm --count 512 --gbs \
        2048 --tp 4 --pp 8";
    let cases = [
        (
            format!("{llama} --framework ours"),
            "estimate-unknown-framework",
            "`ours` is not listed",
        ),
        (
            format!("{llama} --scale-out-gbit-per-s 10"),
            "estimate-uncalibrated",
            "a network of 10 Gbit/s",
        ),
        (
            format!("{llama} --scale-up-domain 32"),
            "estimate-uncalibrated",
            "a scale-up domain of 32",
        ),
        (
            format!("{llama} --cp 32"),
            "estimate-uncalibrated",
            "the largest cp timed on hopper accelerators is 8",
        ),
        (
            llama.replace("--tp 2", "--tp 16"),
            "estimate-uncalibrated",
            "tp across servers",
        ),
        (
            gpt3.replace("4.1", "3.0").replace("h100-sxm", "b200"),
            "estimate-uncalibrated",
            "older than the first",
        ),
        (
            format!("{gpt3} --model llama31-8b"),
            "estimate-other-model",
            "not that of gpt3",
        ),
        (
            format!("{gpt3} --layers 8"),
            "estimate-other-model",
            "not that of gpt3",
        ),
        (
            format!("{gpt3} --seq 4096"),
            "estimate-other-model",
            "not that of gpt3",
        ),
        (
            format!("{gpt3} --profile fixtures/sim/profile-revision-0.toml"),
            "estimate-other-profile",
            "revision 0",
        ),
    ];
    for (flags, code, words) in cases {
        let finding = run(&format!("estimate {flags} --format json")).finding(code);
        assert!(
            finding["message"].as_str().unwrap().contains(words),
            "{flags}: {finding}"
        );
    }
    for flags in [
        format!("{llama} --stack stock"),
        format!("{gpt3} --vocab 51200"),
    ] {
        assert_eq!(
            json(&format!("estimate {flags}"))["findings"],
            serde_json::json!([]),
            "{flags}"
        );
    }
    let too_fast = run(&format!("estimate {gpt3} --step-seconds 0.01"));
    assert!(
        too_fast.status == 2 && too_fast.stderr.contains("% of the fp8 peak"),
        "{too_fast:?}"
    );
}

#[test]
fn an_input_that_the_job_has_no_use_for_is_named() {
    let cases = [
        ("--top-k 2", "top_k"),
        ("--dispatcher deepep", "dispatcher"),
        ("--q-lora-rank 64", "q_lora_rank"),
        ("--sliding-window-layers 4", "sliding_window_layers"),
        ("--eval-seconds 5", "eval_seconds"),
        ("--recompute-modules mlp/moe_act", "names moe_act,"),
        ("--recompute full --recompute-modules mlp", "not selective"),
        ("--zero 1 --fsdp 8", "zero"),
    ];
    for (flags, words) in cases {
        let outcome = run(&format!("estimate {DENSE} {flags} --format json"));
        let finding = outcome.finding("estimate-input-unused");
        assert!(finding["message"].as_str().unwrap().contains(words));
    }
    let used = run(&format!(
        "estimate {DENSE} --top-k 0 --recompute-modules mlp"
    ));
    assert_eq!(used.status, 0, "{used:?}");
    assert!(!used.stdout.contains("estimate-input-unused"));
}

#[test]
fn more_layers_than_the_model_has_are_refused() {
    for flag in ["dense-layers", "sliding-window-layers", "recompute-layers"] {
        let outcome = run(&format!("estimate {DENSE} --{flag} 33"));
        assert_eq!(outcome.status, 2, "{outcome:?}");
        assert!(outcome.stderr.contains("32 layers"), "{outcome:?}");
    }
}

#[test]
fn a_framework_that_the_hardware_cannot_run_is_named() {
    let job = "estimate --model llama31-8b --accelerator tpu-v5p --count 16 --seq 8192";
    for (framework, is_told) in [("megatron", true), ("maxtext", false)] {
        let outcome = run(&format!("{job} --framework {framework}"));
        assert_eq!(outcome.stdout.contains("needs a compiler"), is_told);
    }
}

#[test]
fn less_than_a_sample_for_each_accelerator_is_told() {
    let job = "estimate --benchmark flux1 --ruleset 5.1 --accelerator b200 --gbs 1024";
    for (count, is_told) in [(1024, false), (2048, true)] {
        let outcome = run(&format!("{job} --count {count}"));
        assert_eq!(outcome.stdout.contains("less than a sample"), is_told);
    }
}
