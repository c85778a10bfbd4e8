//! Megatron-Bridge's `run_config.yaml`.

use super::support::{
    assert_inputs, assert_no_finding, assert_tells, estimate, estimate_on, fixture, parameters,
};
use crate::support::{Outcome, assert_near};

/// The fixture is for Qwen3-235B-A22B.
fn on(accelerator: &str, flags: &str) -> Outcome {
    let text = fixture("run_config.yaml");
    estimate_on(accelerator, &[("run_config.yaml", &text)], flags)
}

#[test]
fn the_model_the_run_and_the_machine_are_read() {
    let found = on("b300", "");
    assert_inputs(
        &found,
        "seq=4096 count=256 precision=bf16 recompute=none etp=1",
    );
    assert_near(&parameters(&found), 235.09e9, 0.05e9);
    assert_inputs(&on("b300", "--pp 4"), "count=256");
}

#[test]
fn a_larger_micro_batch_is_advised_only_where_it_fits() {
    assert_tells(&on("b300", ""), "larger-micro-batch", "of 2 in place of 1");
    assert_no_finding(&on("b200", ""), "larger-micro-batch");
}

#[test]
fn without_overlap_the_stack_is_stock() {
    let text = fixture("run_config.yaml")
        .replace("overlap_grad_reduce: true", "overlap_grad_reduce: false");
    assert_inputs(&estimate(&[("run_config.yaml", &text)], ""), "stack=stock");
}

#[test]
fn types_are_written_as_maps_or_aliases_of_them() {
    let text = fixture("run_config.yaml")
        + "optimizer:\n  use_precision_aware_optimizer: true\n  exp_avg_dtype: *id001\n  \
           exp_avg_sq_dtype:\n    _target_: torch.float32\n";
    let found = estimate(&[("run_config.yaml", &text)], "");
    assert_inputs(&found, "optimizer_bytes=10");
}

#[test]
fn the_layout_may_be_nested_under_the_transformer() {
    let text = "train: {global_batch_size: 64}\nmixed_precision: bf16_with_mxfp8_mixed\n\
                model: {transformer: {tensor_model_parallel_size: 2, context_parallel_size: 4}}";
    let job = "--model llama31-8b --seq 4096 --count 16";
    let found = estimate_on("b200", &[("run_config.yaml", text)], job);
    assert_inputs(&found, "tp=2 cp=4 gbs=64 precision=mxfp8");
}

#[test]
fn an_override_replaces_a_whole_list() {
    let command = "python run.py model.recompute_granularity=selective \
        'model.recompute_modules=[layernorm, mlp]'";
    let files = [
        ("run_config.yaml", &*fixture("run_config.yaml")),
        ("run.sh", command),
    ];
    assert_inputs(
        &estimate(&files, ""),
        "recompute_modules=layernorm/mlp layers=94",
    );
}
