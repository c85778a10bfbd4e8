//! No default stands in for what is known to be unread.

use super::support::{
    SMALL, assert_asks_for, assert_inputs, assert_no_finding, assert_tells, estimate,
    estimate_among, fixture, megatron, messages,
};

const PARTLY_READ: &str = "config-partly-read";
const UNSOURCED: &str = "could not be sourced";
const NOT_GIVEN: &str = "not among the earlier ones";
const MLPERF_SCRIPT: &str = "config_GB200_256x4x72xtp4pp8cp2.sh";

#[test]
fn what_a_script_leaves_open_is_named_with_its_flag() {
    let open = "--tensor-model-parallel-size $TP";
    let reason = "run.sh:1: --tensor-model-parallel-size: $TP is not set";
    assert_asks_for(&megatron(open, ""), "--tp", reason);
    assert_inputs(&megatron(open, "--tp 2"), "tp=2");
    let counted = megatron("--nnodes $(wc -l < hosts)", "");
    assert_asks_for(&counted, "--count", "running `wc`");
}

#[test]
fn a_flag_under_an_undecided_condition_spoils_no_other() {
    let script = format!(
        "A='{SMALL}'\n\
         if nvidia-smi | grep -q H100; then A=\"$A --fp8-format hybrid\"; fi\n\
         python x.py $A"
    );
    let files = [("run.sh", &*script)];
    let open = estimate(&files, "--count 8");
    assert_asks_for(&open, "--precision", "condition at run.sh:2");
    assert_inputs(&estimate(&files, "--count 8 --precision fp8"), "layers=24");
}

#[test]
fn an_earlier_script_passes_on_its_variables_and_its_doubts() {
    let script = format!("python x.py {SMALL} --tensor-model-parallel-size ${{TP:-1}}");
    let known = [("env.sh", "export TP=4"), ("run.sh", &script)];
    assert_inputs(&estimate(&known, "--count 8"), "tp=4");
    let unknown = [("env.sh", "export TP=$(nproc)"), ("run.sh", &script)];
    assert_asks_for(&estimate(&unknown, "--count 8"), "--tp", "`nproc`");
}

#[test]
fn words_that_may_hide_flags_are_told() {
    assert_no_finding(&megatron("--load $FROM", ""), PARTLY_READ);
    let hidden = megatron("$(cat more_flags)", "");
    assert_tells(&hidden, PARTLY_READ, "further flags");
    let cut_off = megatron(
        "\\\n  # --swiglu \\\n  --pipeline-model-parallel-size 4",
        "",
    );
    assert_tells(&cut_off, PARTLY_READ, "end the command before this line");
}

#[test]
fn a_missing_sourced_file_does_not_turn_fp4_into_fp8() {
    let files = [
        (MLPERF_SCRIPT, &*fixture(&format!("mlperf/{MLPERF_SCRIPT}"))),
        ("config_common.sh", &fixture("mlperf/config_common.sh")),
    ];
    let flags = format!("--config {MLPERF_SCRIPT}");
    assert_asks_for(&estimate_among(&files, &flags), "--precision", UNSOURCED);

    let completed = estimate_among(&files, &format!("{flags} --precision fp4"));
    assert_inputs(&completed, "count=1024 gbs=1152");
    assert_eq!(completed.finding(PARTLY_READ)["line"], 15);
}

#[test]
fn the_sizes_that_a_missing_file_may_set_are_asked_for() {
    let script = "source common.sh\nexport MODEL_SIZE=8b MINIBS=4 TP=1 DGXNNODES=1 DGXNGPU=8";
    let found = estimate(&[("config.sh", script)], "");
    for flag in ["--mbs", "--pp", "--cp", "--precision"] {
        assert_asks_for(&found, flag, UNSOURCED);
    }
}

#[test]
fn the_precision_in_a_primus_experiment_is_asked_for() {
    let script = "export EXP=conf/fp4.yaml MODEL_SIZE=8b NNODES=1 PRIMUS_GLOBAL_BATCH_SIZE=32";
    let found = estimate(&[("config.sh", script)], "");
    assert_asks_for(&found, "--precision", "not among the configs");
}

#[test]
fn a_variables_fallback_is_not_taken_after_a_missing_file() {
    let launch = format!("python x.py {SMALL} --tensor-model-parallel-size ${{TP:-2}}");
    let after_sizes = format!("source sizes.sh\n{launch}");
    let found = estimate(&[("run.sh", &after_sizes)], "--count 8");
    assert_asks_for(&found, "--tp", UNSOURCED);

    let after_tools = format!("source ~/venv/bin/activate\n{launch}");
    assert_inputs(&estimate(&[("run.sh", &after_tools)], "--count 8"), "tp=2");
}

#[test]
fn flags_from_a_missing_file_leave_the_defaults_open() {
    let script = format!("source layout.sh\npython x.py {SMALL} $LAYOUT");
    let found = estimate(&[("run.sh", &script)], "--count 8");
    assert_asks_for(&found, "--pp", UNSOURCED);
}

#[test]
fn a_config_that_is_overridden_must_be_given() {
    for (name, text) in [
        ("run.sh", &*fixture("nemo_overrides.sh")),
        (
            "run.sh",
            "python -m torchtitan.train --job.config_file a.toml --training.seq_len 512",
        ),
        (
            "run.sh",
            "python -m maxtext.train ours.yml per_device_batch_size=1",
        ),
        ("job.yml", "base_config: ours.yml\nper_device_batch_size: 1"),
        (
            "nemo.yaml",
            "defaults: [ours, _self_]\nmodel: {micro_batch_size: 1}",
        ),
    ] {
        let found = estimate(&[(name, text)], "--model llama31-8b --count 8");
        assert_asks_for(&found, "--tp", NOT_GIVEN);
    }
}

#[test]
fn a_size_of_zero_takes_no_default() {
    let cases = [
        ("--tensor-model-parallel-size 0", "--tp"),
        ("--micro-batch-size 0", "--mbs"),
        ("--kv-channels 0", "--head-dim"),
        ("--group-query-attention --num-query-groups 0", "--kv-heads"),
    ];
    for (arguments, flag) in cases {
        assert_asks_for(&megatron(arguments, ""), flag, "must be above 0");
    }
}

#[test]
fn an_unknown_kind_of_kernel_or_graph_is_named() {
    let graphs = megatron("--cuda-graph-impl lokal", "");
    assert_tells(&graphs, "setting-not-modelled", "`lokal`");
    let command = "python3 -m MaxText.train MaxText/configs/base.yml model_name=llama3.1-8b \
                   per_device_batch_size=2 attention=dot_produkt";
    let attention = estimate(&[("run.sh", command)], "--count 64");
    assert_tells(&attention, "setting-not-modelled", "`dot_produkt`");
}

#[test]
fn launches_that_differ_in_any_setting_are_told() {
    for (other_flags, warnings) in [("--fp8-format hybrid", 1), ("", 0)] {
        let launch = format!("python x.py {SMALL}");
        let script = format!("if nvidia-smi; then {launch} {other_flags}; else {launch}; fi");
        let found = estimate(&[("run.sh", &script)], "--count 8");
        assert_eq!(messages(&found, PARTLY_READ).len(), warnings);
    }
}
