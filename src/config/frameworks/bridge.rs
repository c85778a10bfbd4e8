//! Megatron-Bridge's `run_config.yaml`, and the same settings as a job prints them.

use logging_parsers::console::Framework;

use super::command::{self, Convention};
use super::format::{Content, Format, Search, Source};
use super::mcore::{self, recompute};
use crate::config::key::Fact;
use crate::config::ledger::Notation;
use crate::config::reader::Reader;
use crate::config::syntax::Settings;
use crate::job::Input;
use crate::job::terms::Precision;

pub const FORMAT: Format = Format {
    name: "megatron-bridge",
    title: "Megatron-Bridge's run_config.yaml",
    printed_by: Some(Framework::MegatronBridge),
    lists: &["megatron-bridge", "megatron-core"],
    find,
    read,
};

const COMMAND: Convention<'_> = Convention {
    title: "Megatron-Bridge",
    telling: &[
        "train.global_batch_size",
        "train.micro_batch_size",
        "train.train_iters",
    ],
    parse: command::assignments,
    notation: Notation::Overrides,
};

/// The first two are laid over the others when a job starts. Current recipes keep Megatron Core's
/// settings under `model.transformer`.
const SECTIONS: [&str; 8] = [
    "comm_overlap.",
    "mixed_precision.",
    "model.",
    "model.transformer.",
    "ddp.",
    "optimizer.",
    "train.",
    "dist.",
];

fn find(source: &Source<'_>) -> Search {
    match source.content {
        Content::Script(_) => source.overrides(&COMMAND),
        _ => source.document_if(is_bridge),
    }
}

fn is_bridge(settings: &Settings) -> bool {
    settings
        .text("_target_")
        .is_some_and(|target| target.contains("bridge"))
        || settings.has("train.global_batch_size")
}

fn read(reader: &mut Reader<'_>, source: &Source<'_>) {
    reader.sections = &SECTIONS;
    reader.is_dump |= reader.settings.has("_target_");
    reader.default_framework("megatron-bridge");
    // Overrides come with a recipe, which chooses the precision in code.
    if reader.notation == Notation::Overrides {
        reader.default(Input::Precision, Precision::Bf16, "that of the recipes");
    }
    mcore::shape::read(reader);
    mcore::layout::read(reader);
    read_model(reader, source);
    read_run(reader);
    recompute::read(reader, &recompute::CORE);
    recompute::read_modules(reader);
    read_sharding(reader);
    mcore::optimizer::read(reader);
    mcore::techniques::read(reader);
    read_precision(reader);
}

fn read_model(reader: &mut Reader<'_>, source: &Source<'_>) {
    let tokenizers = [
        "/tokenizer.tokenizer_model",
        "/tokenizer.tokenizer_type",
        "hf_model_id",
    ];
    mcore::vocabulary::read(reader, &source.knowledge.names, &tokenizers);
    if let Some(repository) = reader.peek_word(&["hf_model_id"]) {
        let name = repository.value.rsplit('/').next().unwrap_or_default();
        source.name_model(reader, &repository.meaning(name.to_owned()));
    }
    if reader
        .peek_switch(&["should_pad_vocab"])
        .is_some_and(|pads| !pads.value)
    {
        reader.copy_size(Input::Vocab, &["vocab_size"]);
    }
    reader.copy_size(Input::KvHeads, &["num_query_groups"]);
    reader.copy_switch(Input::GatedMlp, &["gated_linear_unit"]);
    reader.copy_switch(
        Input::TiedEmbeddings,
        &["share_embeddings_and_output_weights"],
    );
    reader.copy_switch(Input::Biases, &["add_bias_linear"]);
    mcore::shape::default_sizes(reader);
    match reader.peek_word(&["/peft._target_"]) {
        Some(method) if method.value.ends_with("lora") || method.value.ends_with("dora") => {
            reader.copy_size(Input::LoraRank, &["/peft.dim"]);
        }
        Some(method) => reader.tell_unknown_value(&method),
        None => {}
    }
}

fn read_run(reader: &mut Reader<'_>) {
    // The model's own length can be a ceiling that the run stays below.
    let lengths = [
        "/dataset.sequence_length",
        "/dataset.seq_length",
        "seq_length",
    ];
    reader.copy_size(Input::Seq, &lengths);
    reader.copy_size(Input::Mbs, &["/train.micro_batch_size"]);
    reader.copy_size(Input::Gbs, &["/train.global_batch_size"]);
    reader.copy_size(Fact::TrainSteps, &["/train.train_iters"]);
    reader.copy_size(Fact::TrainSamples, &["/train.train_samples"]);
    reader.copy_size(
        Fact::EvalInterval,
        &["/validation.eval_interval", "/train.eval_interval"],
    );
    reader.copy_size(
        Fact::EvalBatches,
        &["/validation.eval_iters", "/train.eval_iters"],
    );
    let replicas = [
        "/comm_overlap.data_parallel_size",
        "/data_parallel_size",
        "/dataset.data_parallel_size",
    ];
    reader.copy_size(Fact::Dp, &replicas);
}

fn read_sharding(reader: &mut Reader<'_>) {
    reader.copy_switch(Input::DistributedOptimizer, &["use_distributed_optimizer"]);
    let in_fp32 = [
        "/ddp.grad_reduce_in_fp32",
        "/mixed_precision.grad_reduce_in_fp32",
    ];
    if let Some(is_wide) = reader.switch(Input::GradientBytes, &in_fp32) {
        reader.set(
            Input::GradientBytes,
            if is_wide.value { 4 } else { 2 },
            &is_wide,
        );
    }
    mcore::layout::read_fsdp(reader);
}

fn read_precision(reader: &mut Reader<'_>) {
    mcore::precision::read_half(reader, &["bf16"], &["fp16"]);
    // Before a run it is the name of a recipe, such as `bf16_with_mxfp8_mixed`.
    if let Some(recipe) = reader.word(Input::Precision, &["/mixed_precision"]) {
        mcore::precision::set_named(reader, &recipe);
    }
    let fp4 = mcore::precision::low_format(reader, &["fp4"]);
    let fp8 = mcore::precision::low_format(reader, &["fp8"]);
    if let Some(fp4) = fp4 {
        reader.set(Input::Precision, Precision::Fp4, &fp4);
    } else if let Some(fp8) = fp8 {
        let precision = mcore::precision::of_fp8_recipe(reader, &["fp8_recipe"]);
        reader.set(Input::Precision, precision, &fp8);
    }
}
