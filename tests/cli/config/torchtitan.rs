//! torchtitan's TOML and its flags.

use super::support::{assert_asks_for, assert_inputs, estimate, fixture};
use crate::support::Outcome;

fn changed(from: &str, to: &str, flags: &str) -> Outcome {
    let text = fixture("torchtitan.toml");
    assert!(text.contains(from), "{from}");
    estimate(&[("job.toml", &text.replace(from, to))], flags)
}

#[test]
fn the_degrees_give_the_count_and_the_batch() {
    assert_inputs(
        &estimate(&[("job.toml", &fixture("torchtitan.toml"))], ""),
        "model=llama31-8b count=16 tp=2 fsdp=4 mbs=2 gbs=16 precision=fp8 recompute=full",
    );
}

#[test]
fn a_shard_degree_of_minus_one_takes_the_other_accelerators() {
    let found = changed("shard_degree = 4", "shard_degree = -1", "--count 64");
    assert_inputs(&found, "fsdp=16 gbs=64");
}

#[test]
fn selective_checkpointing_by_default_recomputes_every_second_layer() {
    let found = changed("\"full\"", "\"selective\"", "");
    assert_inputs(&found, "recompute=full recompute_layers=16");
}

#[test]
fn a_flavor_that_is_not_listed_is_asked_for() {
    let found = changed("\"8B\"", "\"debugmodel\"", "");
    assert_asks_for(&found, "--model", "no listed model");
}

#[test]
fn flags_override_the_file() {
    let command = "torchrun --nproc_per_node 16 -m torchtitan.train \
                   --job.config_file job.toml --training.local-batch-size 1";
    let files = [
        ("job.toml", &*fixture("torchtitan.toml")),
        ("run.sh", command),
    ];
    assert_inputs(&estimate(&files, ""), "mbs=1 gbs=8 tp=2 count=16");
}

fn overridden(flags: &str) -> Outcome {
    let command = format!("torchrun -m torchtitan.train {flags}");
    let files = [
        ("job.toml", &*fixture("torchtitan.toml")),
        ("run.sh", &command),
    ];
    estimate(&files, "--count 16")
}

#[test]
fn a_command_may_override_any_one_setting() {
    assert_inputs(
        &overridden("--activation_checkpoint.mode none"),
        "recompute=none tp=2",
    );
}

#[test]
fn nothing_is_worked_out_from_a_size_that_is_left_open() {
    for (flags, asked) in [
        ("--training.global_batch_size $N", "--gbs"),
        ("--parallelism.data_parallel_replicate_degree $N", "--fsdp"),
    ] {
        assert_asks_for(&overridden(flags), asked, "$N is not set");
    }
}
