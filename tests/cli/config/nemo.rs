//! NeMo's YAML, and its overrides on a command line.

use super::support::{
    assert_asks_for, assert_inputs, assert_no_finding, assert_tells, estimate, fixture, origin,
    step_seconds,
};
use crate::support::Outcome;

const FP8_ON: (&str, &str) = ("fp8: False", "fp8: true");
const NO_ENGINE: (&str, &str) = ("  transformer_engine: true\n", "");
const LLAMA: &str = "--model llama31-8b --seq 512";

/// Estimates from the fixture, with each first text replaced by the second.
fn changed(changes: &[(&str, &str)]) -> Outcome {
    let mut text = fixture("nemo_20b.yaml");
    for (from, to) in changes {
        assert!(text.contains(from), "{from}");
        text = text.replace(from, to);
    }
    estimate(&[("nemo.yaml", &text)], "")
}

fn with_model(members: &str) -> Outcome {
    let trainer = "trainer: {devices: 8, num_nodes: 1, precision: bf16}";
    let text = format!("{trainer}\nmodel: {{{members}}}");
    estimate(&[("nemo.yaml", &text)], LLAMA)
}

#[test]
fn a_format_alone_does_not_turn_fp8_on() {
    let plain = changed(&[]);
    assert_inputs(
        &plain,
        "count=64 gbs=1024 ffn=24576 seq=2048 vocab=50688 precision=bf16",
    );
    assert_eq!(plain.finding("fp8-format-without-fp8")["line"], 33);

    let working = changed(&[FP8_ON]);
    assert_inputs(&working, "precision=fp8");
    assert_no_finding(&working, "fp8-format-without-fp8");
    assert_no_finding(&working, "fp8-without-transformer-engine");
}

#[test]
fn without_transformer_engine_there_is_no_fp8_and_the_layers_are_slow() {
    let broken = changed(&[FP8_ON, NO_ENGINE]);
    assert_inputs(&broken, "precision=bf16");
    assert_tells(&broken, "fp8-without-transformer-engine", "cannot take");
    assert_tells(&broken, "mcore-without-transformer-engine", "unfused");
    assert!(step_seconds(&broken) > step_seconds(&changed(&[])));
}

#[test]
fn a_method_without_a_granularity_recomputes_nothing() {
    let found = changed(&[("granularity: null", "method: block")]);
    assert_inputs(&found, "recompute=none");
}

#[test]
fn what_cannot_be_resolved_is_asked_for() {
    let dangling = changed(&[("num_layers: 44", "num_layers: ${parent.depth}")]);
    assert_asks_for(&dangling, "--layers", "`parent.depth` is not in this file");
    let unknown = changed(&[("GPT2BPETokenizer", "SentencePiece")]);
    assert_asks_for(&unknown, "--vocab", "tokenizer");
}

#[test]
fn the_optimizers_overlap_chooses_the_stack() {
    let plain = with_model("optim: {name: mcore_distributed_optim}");
    assert_inputs(&plain, "stack=stock dp_overlap=false");
    let tuned = with_model("optim: {name: mcore_distributed_optim, overlap_grad_sync: true}");
    assert_inputs(&tuned, "stack=tuned dp_overlap=true");
}

#[test]
fn adapters_stay_when_a_flag_names_the_model() {
    let found = with_model("peft: {peft_scheme: lora, lora_tuning: {adapter_dim: 16}}");
    assert_inputs(&found, "model=llama31-8b lora_rank=16");
}

#[test]
fn overrides_are_laid_over_the_file_before_them() {
    let files = [
        ("nemo_20b.yaml", &*fixture("nemo_20b.yaml")),
        ("run.sh", &fixture("nemo_overrides.sh")),
    ];
    let found = estimate(&files, "");
    assert_inputs(&found, "count=128 gbs=2048 precision=fp8 hidden=6144");
    assert_eq!(origin(&found, "gbs")["line"], 5);
    assert_no_finding(&found, "fp8-format-without-fp8");
}

#[test]
fn an_override_can_delete_a_setting() {
    let yaml = fixture("nemo_20b.yaml");
    let script = fixture("nemo_overrides.sh");
    let deleting = format!("{} ~model.tensor_model_parallel_size", script.trim_end());
    for (script, expected) in [(&script, "tp=4"), (&deleting, "tp=1")] {
        let found = estimate(&[("nemo_20b.yaml", &yaml), ("run.sh", script)], "");
        assert_inputs(&found, expected);
    }
}

#[test]
fn overrides_alone_stand_on_nemos_defaults() {
    let script = "SPLIT=2\npython gpt.py trainer.num_nodes=2 trainer.devices=8 \
                  model.global_batch_size=64 model.tensor_model_parallel_size=$SPLIT";
    let found = estimate(&[("run.sh", script)], LLAMA);
    assert_inputs(&found, "count=16 gbs=64 tp=2 pp=1");
    assert_tells(&found, "config-partly-read", "defaults of NeMo");
}
