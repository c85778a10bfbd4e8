//! Megatron-LM's arguments, and those of Megatron-DeepSpeed.

use super::support::{
    SMALL, assert_asks_for, assert_inputs, assert_no_finding, assert_tells, estimate, megatron,
    parameters, step_seconds,
};
use crate::support::{Outcome, assert_near};

const CONTRADICTION: &str = "config-contradiction";

fn on_four_stages(arguments: &str) -> Outcome {
    megatron(&format!("--pipeline-model-parallel-size 4 {arguments}"), "")
}

fn without_vocabulary(arguments: &str) -> Outcome {
    let shape = SMALL.replace("--vocab-size 32000", "");
    let script = format!("python pretrain_gpt.py {shape} {arguments}");
    estimate(&[("run.sh", &script)], "--count 8")
}

#[test]
fn what_is_not_given_takes_megatrons_default() {
    assert_inputs(
        &megatron("", ""),
        "ffn=8192 kv_heads=16 tied_embeddings=true distributed_optimizer=false count=8 \
         dropout=true framework=megatron-lm",
    );
    let gated = megatron("--swiglu --tensor-model-parallel-size 4 $EXTRA", "");
    assert_inputs(&gated, "ffn=5440 vocab=32256");
}

#[test]
fn quick_geglu_is_a_gated_mlp() {
    let found = megatron("--quick-geglu --ffn-hidden-size 8192", "");
    assert_inputs(&found, "gated_mlp=true ffn=8192");
}

#[test]
fn a_setting_without_its_switch_does_nothing() {
    let ungrouped = megatron("--num-query-groups 4", "");
    assert_inputs(&ungrouped, "kv_heads=16");
    assert_tells(
        &ungrouped,
        "setting-without-effect",
        "--group-query-attention",
    );
    assert_inputs(&megatron("--fp8-recipe mxfp8", ""), "precision=bf16");
}

#[test]
fn the_local_layers_run_no_fp8() {
    let local = megatron("--fp8-format hybrid --transformer-impl local", "");
    assert_inputs(&local, "precision=bf16 flash_attention=false");
    assert_tells(&local, "fp8-without-transformer-engine", "--fp8-format");
}

#[test]
fn the_ways_to_split_a_pipeline() {
    for (arguments, inputs) in [
        ("--num-layers-per-virtual-pipeline-stage 2", "vp=3"),
        (
            "--decoder-first-pipeline-num-layers 4 --decoder-last-pipeline-num-layers 2",
            "layers_per_stage=4/9/9/2",
        ),
        (
            r#"--pipeline-model-parallel-layout "Et*4\|(ttt|)*6,ttL""#,
            "vp=2 layers_per_stage=4/3/3/3/3/3/3/2",
        ),
        (
            "--num-virtual-stages-per-pipeline-rank 2 --recompute-granularity full \
             --recompute-method block --recompute-num-layers 2",
            "recompute=full recompute_layers=4",
        ),
    ] {
        assert_inputs(&on_four_stages(arguments), inputs);
    }
}

#[test]
fn what_megatron_refuses_is_told() {
    for (arguments, words) in [
        ("--tp-comm-overlap", "needs --sequence-parallel"),
        ("--fp16", "excludes --bf16"),
        ("--max-position-embeddings 1024", "below the sequence"),
        ("--recompute-granularity full", "needs a method"),
        (
            "--decoder-last-pipeline-num-layers 3",
            "only pipeline stage",
        ),
        ("--exp-avg-dtype bf16", "precision-aware"),
    ] {
        assert_tells(&megatron(arguments, ""), CONTRADICTION, words);
    }
}

#[test]
fn layers_must_divide_unless_the_split_is_given() {
    let uneven = on_four_stages("--num-layers 30");
    assert_tells(&uneven, CONTRADICTION, "multiple of 4");
    let chunked = on_four_stages("--num-layers-per-virtual-pipeline-stage 4");
    assert_tells(&chunked, CONTRADICTION, "multiple of 16");
    for split in [
        "--account-for-embedding-in-pipeline-split --account-for-loss-in-pipeline-split",
        "--decoder-last-pipeline-num-layers 6",
    ] {
        let given = on_four_stages(&format!("--num-layers 30 {split}"));
        assert_no_finding(&given, CONTRADICTION);
    }
}

#[test]
fn a_pattern_gives_the_layers_without_experts() {
    let found = megatron("--num-experts 8 --moe-layer-freq '[0]*2 + [1, 0]*11'", "");
    assert_inputs(&found, "top_k=2 dense_layers=13");
}

#[test]
fn a_narrow_shared_expert_has_its_own_width() {
    let experts = "--num-experts 8 --moe-ffn-hidden-size 4096";
    let shared = format!("{experts} --moe-shared-expert-intermediate-size 1024");
    let without = parameters(&megatron(experts, "")).as_f64().unwrap();
    // Two matrices in each of 24 layers.
    let expected = without + 24.0 * 2.0 * 2048.0 * 1024.0;
    assert_near(&parameters(&megatron(&shared, "")), expected, 1.0);
}

#[test]
fn a_sliding_window_counts_in_the_layers_that_have_it() {
    let all = megatron("--window-size 255,0", "");
    let some = megatron("--window-size 255,0 --window-attn-skip-freq 4", "");
    assert_inputs(&all, "sliding_window=256 sliding_window_layers=24");
    assert_inputs(&some, "sliding_window_layers=18");
    assert!(step_seconds(&all) < step_seconds(&some));
    assert!(step_seconds(&some) < step_seconds(&megatron("", "")));
    assert_inputs(&megatron("--window-size=-1,0", ""), "sliding_window=");
}

#[test]
fn the_vocabulary_is_that_of_a_known_tokenizer_and_this_is_said() {
    for (arguments, vocabulary, title) in [
        ("", "vocab=50304", "GPT-2"),
        ("--tokenizer-type Llama2Tokenizer", "vocab=32000", "Llama 2"),
        (
            "--tokenizer-type HuggingFaceTokenizer --tokenizer-model Qwen/Qwen3-8B",
            "vocab=151936",
            "Qwen",
        ),
    ] {
        let found = without_vocabulary(arguments);
        assert_inputs(&found, vocabulary);
        assert_tells(&found, "value-inferred", title);
    }
}

#[test]
fn with_an_unknown_tokenizer_the_vocabulary_is_that_of_a_model_of_the_same_shape() {
    let tokenizer = "--tokenizer-type HuggingFaceTokenizer --tokenizer-model $1";
    assert_asks_for(&without_vocabulary(tokenizer), "--vocab", "tokenizer");
    let qwen = "--num-layers 48 --hidden-size 2048 --num-attention-heads 32 \
                --moe-ffn-hidden-size 768 --num-experts 128";
    let found = without_vocabulary(&format!("{tokenizer} {qwen}"));
    assert_inputs(&found, "vocab=151936");
    assert_tells(&found, "value-inferred", "qwen3-30b-a3b");
}

#[test]
fn arguments_are_found_however_they_are_kept() {
    let by_line = SMALL.replace(" --", "\n--");
    let keys = SMALL.replace(' ', ": ").replace(": --", "\n  --");
    for text in [
        by_line,
        format!("MODEL_ARGS:\n  {keys}: true\n"),
        format!("ARGS='{SMALL}'"),
        format!("C=\"python x.py {SMALL}\"\nsrun sh -c \"$C\""),
    ] {
        let found = estimate(&[("arguments", &text)], "--count 8");
        assert_inputs(&found, "layers=24 gbs=64 precision=bf16");
    }
}

#[test]
fn megatron_deepspeed_has_experts_in_every_second_layer() {
    let found = megatron("--deepspeed --num-experts 8 --zero-stage 2", "");
    assert_inputs(
        &found,
        "framework=megatron-deepspeed dense_layers=12 top_k=1 capacity_factor=1 zero=2",
    );
}

#[test]
fn experts_that_differ_by_layer_are_asked_for() {
    let found = megatron("--deepspeed --num-experts 4 4 8 8", "");
    assert_asks_for(&found, "--experts", "not one whole number");
    let late = megatron(
        &format!("--deepspeed --num-experts {}8", "4 ".repeat(70)),
        "",
    );
    assert_asks_for(&late, "--experts", "not one whole number");
}

#[test]
fn a_command_inside_a_string_ends_at_its_semicolon() {
    let script = format!("srun sh -c 'python x.py {SMALL} --sequence-parallel; echo done'");
    let found = estimate(&[("run.sh", &script)], "--count 8");
    assert_inputs(&found, "sequence_parallel=true");
}
