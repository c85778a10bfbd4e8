use serde_json::Value;

use crate::support::{assert_near, reference_material, run, run_in, write};

const GPT3: &str = "estimate --benchmark gpt3 --ruleset 4.1 --accelerator h100-sxm --count \
    512 --tp 4 --pp 8 --vp 6 --mbs 2";

pub fn json(arguments: &str) -> Value {
    let outcome = run(&format!("{arguments} --format json"));
    assert_eq!(outcome.status, 0, "{outcome:?}");
    outcome.json()
}

pub fn number(value: &Value) -> f64 {
    value
        .as_f64()
        .unwrap_or_else(|| panic!("{value} is no number"))
}

#[test]
fn a_published_score_is_predicted_with_its_working() {
    let found = json(&format!("{GPT3} --gbs 2048"));
    // NVIDIA's 4.1 result on this machine.
    let range = &found["range"]["time_to_train_minutes"];
    assert!(number(&range[0]) < 49.8 && 49.8 < number(&range[1]));
    assert_near(&found["step_seconds"], 9.547, 0.5);
    assert_eq!(
        (
            &found["fits"],
            &found["setup"]["software"],
            &found["setup"]["dp"]
        ),
        (&true.into(), &"2024-09".into(), &16.into())
    );
    let seconds = number(&found["run"]["steps"]) * number(&found["step_seconds"])
        + number(&found["run"]["evaluations"]) * number(&found["eval_seconds"]);
    assert_near(&found["time_to_train_minutes"], seconds / 60.0, 1e-9);
    insta::assert_snapshot!(run(&format!("{GPT3} --gbs 2048")).stdout);
}

#[test]
fn samples_are_the_rcp_mean_in_sequences() {
    // 1,409,286,144 tokens of 2,048.
    assert_eq!(
        json(&format!("{GPT3} --gbs 6144"))["samples_to_converge"],
        688_128.0
    );
    // A ninth of the way from 313,344 at 1,152 to 368,640 at 2,304.
    let found = json("estimate --benchmark llama31_405b --ruleset 5.1 --gbs 1280 --step-seconds 2");
    assert_near(&found["samples_to_converge"], 319_488.0, 1e-6);
    assert_eq!(found["rcp"]["match"], "interpolated");
}

#[test]
fn a_batch_size_beyond_the_rcps_has_no_time_to_train() {
    let outcome = run(&format!("{GPT3} --gbs 16384 --format json"));
    assert_eq!(outcome.json()["time_to_train_minutes"], Value::Null);
    assert_eq!(
        outcome.finding("estimate-no-rcp")["help"],
        "use a batch size up to 8192, or give --tokens"
    );
}

#[test]
fn tokens_set_the_length_of_any_run() {
    let found = json(
        "estimate --model llama31-8b --accelerator b200 --count 8 --seq 8192 --gbs 128 \
         --tokens 1048576000",
    );
    assert_near(
        &found["time_to_train_minutes"],
        1000.0 * number(&found["step_seconds"]) / 60.0,
        1e-9,
    );
}

#[test]
fn other_benchmarks_take_a_measured_step() {
    let resnet = "--benchmark resnet --ruleset 4.0 --gbs 3264";
    assert!(
        run(&format!("estimate {resnet}"))
            .stderr
            .contains("--accelerator")
    );
    let epochs = number(&json("rcp show resnet --ruleset 4.0 --gbs 3264")["reference_mean"]);
    let found = json(&format!(
        "estimate {resnet} --step-seconds 0.06 --eval-seconds 0.5"
    ));
    // The rules have ResNet evaluate every fourth epoch.
    let seconds = epochs * 1_281_167.0 / 3264.0 * 0.06 + (1.0 + (epochs - 1.0) / 4.0) * 0.5;
    assert_near(&found["time_to_train_minutes"], seconds / 60.0, 1e-6);
    let diffusion = "estimate --benchmark stable_diffusion --gbs 256 --step-seconds 0.1";
    assert_eq!(
        json(&format!("{diffusion} --eval-seconds 60"))["time_to_train_minutes"],
        json(diffusion)["time_to_train_minutes"]
    );
    assert_eq!(found["fits"], Value::Null);
    assert_eq!(
        run(&format!(
            "estimate {resnet} --step-seconds 0.06 --format json"
        ))
        .codes("note"),
        ["estimate-without-evaluation"]
    );
}

fn qwen(accelerator: &str, mbs: u32) -> Value {
    json(&format!(
        "estimate --model qwen3-235b-a22b --accelerator {accelerator} --count 256 \
         --precision bf16 --pp 8 --ep 8 --gbs 8192 --seq 4096 --mbs {mbs}"
    ))
}

#[test]
fn qwen3_at_micro_batch_2_is_faster_and_fits_a_b300_but_no_b200() {
    assert!(number(&qwen("b300", 2)["step_seconds"]) < number(&qwen("b300", 1)["step_seconds"]));
    assert_eq!(
        [qwen("b300", 2), qwen("b200", 2), qwen("b200", 1)].map(|found| found["fits"] == true),
        [true, false, true]
    );
    // SimuMax gives 212 GiB.
    assert_near(
        &qwen("b300", 2)["stages"][0]["peak_mib"],
        212.0 * 1024.0,
        20.0 * 1024.0,
    );
}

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
fn users_specs_add_and_override() {
    let specs = "estimate --specs fixtures/sim/specs.toml";
    let listed = json(&format!("{specs} --list"));
    assert_eq!(
        listed["accelerators"]["h100-slow-network"]["bf16_tflops"],
        989.0
    );
    let [slow, usual] = ["h100-slow-network", "h100-sxm"].map(|accelerator| {
        let found = json(&format!(
            "{specs} --model tiny-moe --seq 4096 --count 64 --ep 16 --accelerator {accelerator}"
        ));
        number(&found["breakdown"]["expert_communication"])
    });
    // A quarter of the bandwidth, for the part that leaves the server.
    assert!(slow > 2.0 * usual);

    let folder = tempfile::tempdir().unwrap();
    write(
        folder.path().join("data/sim/accelerators.toml"),
        "[accelerators.b200]\nmemory_mib = 1024\n",
    );
    let small = run_in(
        folder.path(),
        "estimate --data data --model llama31-8b --seq 8192 --count 8 --accelerator b200 \
         --format json",
    );
    assert_eq!(small.codes("warning"), ["estimate-does-not-fit"]);
    write(
        folder.path().join("bad.toml"),
        "version = 1\n\n[accelerators.b200]\nmemory_gib = 1\n",
    );
    let refused = run_in(folder.path(), "estimate --list --specs bad.toml");
    assert!(
        refused
            .stderr
            .contains("bad.toml:3: accelerator b200: unknown field `memory_gib`"),
        "{refused:?}"
    );
}

#[test]
fn a_bad_row_hides_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let rows = "My runs\r\n\r\nModel;Accelerator;Count;Seq;Owner;Step seconds\r\n\
                llama31-8b;b200;8;8192;;0,5\r\n\r\nllama31-8b;b200;eight;8192;;1\r\n";
    write(folder.path().join("runs.csv"), format!("\u{feff}{rows}"));
    let outcome = run_in(folder.path(), "estimate --batch runs.csv --format json");
    let rows = &outcome.json()["rows"];
    assert_eq!(outcome.status, 2);
    assert_near(
        &rows[0]["error_percent"]["step_seconds"],
        (number(&rows[0]["step_seconds"]) / 0.5 - 1.0) * 100.0,
        1e-9,
    );
    assert!(
        rows[1]["error"]
            .as_str()
            .unwrap()
            .starts_with("runs.csv:6: count is `eight`"),
        "{rows}"
    );
    assert_eq!(outcome.finding("estimate-ignored-column")["line"], 3);
}

const QWEN_BY_RANK: &str = "estimate --model qwen25-32b --accelerator ascend-910b3 --count 32 \
    --gbs 64 --seq 32768 --tp 4 --pp 4 --cp 2 --recompute full --layers-per-stage 11/13/19/21 \
    --stack stock --fused-loss false --optimizer-bytes 10 --format lm-simbench";

#[test]
fn memory_by_rank_is_in_lm_simbenchs_form() {
    let found = run(QWEN_BY_RANK).stdout;
    assert_eq!(found.lines().count(), 33);
    assert!(found.starts_with("optimization_config,rank_id,peak_memory_mb\ndp1-tp4-pp4-cp2-RC,0,"));
}

#[test]
#[ignore = "needs the reference material"]
fn memory_by_rank_is_within_three_percent_of_lm_simbenchs() {
    let ours = run(QWEN_BY_RANK).stdout;
    let path = reference_material("measured/lm_simbench_peak_memory.csv");
    let theirs = std::fs::read_to_string(path).unwrap();
    assert_eq!(ours.lines().count(), 33);
    for (ours, theirs) in ours.lines().zip(theirs.lines()).skip(1) {
        let (our_rank, our_mib) = ours.rsplit_once(',').unwrap();
        let (their_rank, their_mib) = theirs.rsplit_once(',').unwrap();
        let ratio = our_mib.parse::<f64>().unwrap() / their_mib.parse::<f64>().unwrap();
        assert!(
            our_rank == their_rank && (ratio - 1.0).abs() < 0.03,
            "{ours} and {theirs}"
        );
    }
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
fn a_misspelt_column_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let rows =
        "model,accelerator,count,seq,precison,step_seconds\nllama31-8b,b200,8,8192,fp8,0.3\n";
    write(folder.path().join("runs.csv"), rows);
    for command in ["estimate --batch runs.csv", "calibrate runs.csv"] {
        let outcome = run_in(folder.path(), command);
        assert_eq!((outcome.status, outcome.stdout.as_str()), (2, ""));
        assert!(
            outcome.stderr.contains("did you mean `precision`?"),
            "{outcome:?}"
        );
    }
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
fn a_stated_epoch_holds_for_every_batch_size_that_a_plan_searches() {
    let job = "plan --benchmark retinanet --accelerator h100-sxm --count 8";
    let minutes = [job.to_owned(), format!("{job} --epoch-samples 2340602")]
        .map(|command| number(&json(&command)["plans"][0]["time_to_train_minutes"]));
    assert!(
        (1.9..2.1).contains(&(minutes[1] / minutes[0])),
        "{minutes:?}"
    );
}

const DENSE: &str = "--model llama31-8b --accelerator h100-sxm --count 16 --seq 8192 --gbs 64";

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

#[test]
fn the_chance_of_failing_is_that_of_rcp_show() {
    for gbs in [16, 48, 64] {
        let job = format!("llama31_8b --ruleset 5.1 --gbs {gbs}");
        let shown = json(&format!("rcp show {job}"));
        let estimated = json(&format!("estimate --step-seconds 1 --benchmark {job}"));
        assert_eq!(
            number(&estimated["rcp"]["chance_of_failing"]),
            number(&shown["chance_of_failing"])
        );
    }
}
