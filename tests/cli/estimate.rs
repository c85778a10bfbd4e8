//! The times and the memory that `estimate` gives.

mod batch;
mod doubts;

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
