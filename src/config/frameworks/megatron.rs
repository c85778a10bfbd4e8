//! Megatron-LM's arguments: on a command line, in a launch script, listed in YAML, or as a job
//! prints them.

use logging_parsers::console::Framework;

use super::command::{self, Convention, flag_name};
use super::format::{Content, Format, Search, Selection, Source};
use super::mcore::{self, recompute};
use super::megatron_deepspeed;
use crate::config::advice::{
    FP8_WITHOUT_ENGINE, NO_EFFECT, NOT_MODELLED, WILL_NOT_START, WITHOUT_ENGINE,
};
use crate::config::key::Fact;
use crate::config::ledger::{Notation, PROGRAM};
use crate::config::reader::{Found, Reader};
use crate::config::syntax::{Setting, Settings};
use crate::job::Input;
use crate::job::terms::{Precision, Recompute};
use crate::text;

pub const ARGUMENTS: Format = Format {
    name: "megatron-lm",
    title: "Megatron-LM's arguments",
    printed_by: None,
    lists: &["megatron-lm", "megatron-core"],
    find: find_arguments,
    read,
};

pub const DUMP: Format = Format {
    title: "Megatron-LM's arguments as keys",
    printed_by: Some(Framework::MegatronLm),
    find: |source| source.document_if(|document| document.has_any(COMMAND.telling)),
    ..ARGUMENTS
};

const COMMAND: Convention<'_> = Convention {
    title: "Megatron-LM",
    telling: &[
        "num_layers",
        "hidden_size",
        "micro_batch_size",
        "global_batch_size",
        "tensor_model_parallel_size",
        "pipeline_model_parallel_size",
        "seq_length",
    ],
    parse: command::flags,
    notation: Notation::Flags,
};

/// Flags that Megatron refuses without another.
const NEEDS: [(&str, &str); 2] = [
    ("tp_comm_overlap", "sequence_parallel"),
    ("overlap_param_gather", "overlap_grad_reduce"),
];

const LAYER_KINDS: [&str; 2] = ["transformer_engine", "local"];

fn find_arguments(source: &Source<'_>) -> Search {
    Ok(match source.content {
        Content::Document(document) => listed_flags(document),
        Content::Script(_) => source.launch(&COMMAND),
        Content::Log => None,
    })
}

/// Flags that are the keys of a YAML map, at any depth.
fn listed_flags(document: &Settings) -> Option<Selection> {
    let mut flags = Settings::default();
    for (name, setting) in document.iter() {
        let key = name.rsplit('.').next().unwrap_or(name);
        if !key.starts_with("--") {
            continue;
        }
        let value = match &setting.value {
            Ok(text) if text.contains('$') => Err(format!(
                "`{}` comes from the environment",
                text::clipped(text)
            )),
            value => value.clone(),
        };
        flags.insert(
            flag_name(key),
            Setting {
                value,
                place: setting.place.clone(),
            },
        );
    }
    if !flags.has_any(COMMAND.telling) {
        return None;
    }
    // Megatron-LM's test cases say beside their flags whether they train.
    if let Some(mode) = document.get("MODE") {
        flags.insert("mode", mode.clone());
    }
    Some(Selection::new(flags, Notation::Flags))
}

pub fn read(reader: &mut Reader<'_>, source: &Source<'_>) {
    let is_fork = megatron_deepspeed::is_used(reader);
    if is_fork {
        megatron_deepspeed::apply_defaults(reader);
    }
    reader.default(
        Input::Framework,
        "megatron-lm".to_owned(),
        "the file's format",
    );
    mcore::shape::read(reader);
    mcore::layout::read(reader);
    read_vocabulary(reader, source);
    read_key_value_heads(reader);
    read_model(reader);
    read_count(reader, source);
    read_batch(reader);
    read_length(reader);
    read_recompute(reader);
    read_precision(reader);
    reader.copy_switch_or_off(Input::DistributedOptimizer, &["use_distributed_optimizer"]);
    mcore::layout::read_fsdp(reader);
    mcore::optimizer::read(reader);
    read_techniques(reader);
    if is_fork {
        megatron_deepspeed::read(reader);
    }
    // A dump may be cut short, so that its silence means nothing.
    if reader.has_flags() {
        check_needs(reader);
    }
}

/// Without a type of tokenizer, `pretrain_gpt.py` takes that of GPT-2.
fn read_vocabulary(reader: &mut Reader<'_>, source: &Source<'_>) {
    let known = &source.knowledge.names;
    mcore::vocabulary::read(
        reader,
        known,
        &["tokenizer_model", "tokenizer_type", "vocab_file"],
    );
    if reader.tells(Fact::VocabMultiple)
        && !reader.has_any(&["tokenizer_type", "tokenizer_model"])
        && let Some(program) = reader.peek_word(&[PROGRAM])
        && program.value.starts_with("pretrain_gpt")
        && let Some(gpt2) = known.tokenizer("gpt2")
    {
        let size = Found {
            value: gpt2.vocab,
            name: format!("the default of {}", program.value),
            place: program.place,
        };
        mcore::vocabulary::take_from_tokenizer(reader, &size, &gpt2.title);
    }
}

fn read_techniques(reader: &mut Reader<'_>) {
    mcore::techniques::read(reader);
    mcore::techniques::default_to_off(reader);
    reader.default(Input::FusedLoss, false, "off");
    if let Some(off) = reader.on(Input::PpOverlap, &["no_overlap_p2p_communication"]) {
        reader.set(Input::PpOverlap, false, &off);
    }
    if reader.known(Input::Pp) > Some(1) {
        let is_interleaved = reader.known(Input::Vp) > Some(1);
        reader.default(
            Input::PpOverlap,
            is_interleaved,
            "on in an interleaved pipeline",
        );
    }
    // Each of the two rates is 0.1 unless it is given.
    let gives_both = reader.has("hidden_dropout") && reader.has("attention_dropout");
    if reader.has_flags()
        && !gives_both
        && !reader.is_open(Input::Dropout)
        && !reader.is(Input::Dropout, true)
    {
        reader.forget(Input::Dropout);
        reader.default(Input::Dropout, true, "a rate that is not given is 0.1");
    }
}

fn check_needs(reader: &mut Reader<'_>) {
    for (name, needed) in NEEDS {
        if let Some(found) = reader.peek_on(&[name])
            && !reader.has(needed)
        {
            let needed = reader.notation.shown(needed);
            let finding = found.finding(WILL_NOT_START, format!("{} needs {needed}", found.name));
            reader.advise(finding, format!("add {needed}"));
        }
    }
}

fn read_key_value_heads(reader: &mut Reader<'_>) {
    let groups = reader.size(Input::KvHeads, &["num_query_groups"]);
    let is_grouped = reader
        .on(Input::KvHeads, &["group_query_attention"])
        .is_some()
        || (reader.notation == Notation::Overrides && groups.is_some());
    match groups {
        Some(groups) if is_grouped => reader.set(Input::KvHeads, groups.value, &groups),
        None if is_grouped && mcore::shape::is_described(reader) => {
            reader.default(Input::KvHeads, 1, "--num-query-groups")
        }
        Some(groups) if is_meant_to_group(reader, groups.value) => {
            let message = "--num-query-groups counts only with --group-query-attention, \
                           so every head has its own keys and values";
            reader.advise(
                groups.finding(NO_EFFECT, message),
                "add --group-query-attention",
            );
        }
        _ => {
            reader.copy_size(Input::KvHeads, &["num_key_value_heads"]);
        }
    }
}

/// A dump has a number of groups whether or not anybody chose it.
fn is_meant_to_group(reader: &Reader<'_>, groups: u64) -> bool {
    reader.notation == Notation::Flags && groups > 1 && reader.known(Input::Heads) != Some(groups)
}

fn read_model(reader: &mut Reader<'_>) {
    let has_swiglu = reader.copy_switch(Input::GatedMlp, &["swiglu"]) == Some(true);
    if let Some(geglu) = reader.on(Input::GatedMlp, &["quick_geglu"]) {
        reader.set(Input::GatedMlp, true, &geglu);
    }
    let untie = ["untie_embeddings_and_output_weights"];
    if let Some(untied) = reader.switch(Input::TiedEmbeddings, &untie) {
        reader.set(Input::TiedEmbeddings, !untied.value, &untied);
    }
    reader.copy_switch(Input::Biases, &["add_bias_linear"]);
    if let Some(disabled) = reader.on(Input::Biases, &["disable_bias_linear"]) {
        reader.set(Input::Biases, false, &disabled);
    }
    if !mcore::shape::is_described(reader) {
        return;
    }
    reader.default(Input::GatedMlp, false, "no --swiglu");
    reader.default(
        Input::TiedEmbeddings,
        true,
        "no --untie-embeddings-and-output-weights",
    );
    reader.default(Input::Biases, true, "no --disable-bias-linear");
    if has_swiglu && let Some(hidden) = reader.known(Input::Hidden) {
        let ffn = hidden * 8 / 3 / 64 * 64;
        reader.default(Input::Ffn, ffn, "8/3 x hidden, down to a multiple of 64");
    }
    mcore::shape::default_sizes(reader);
}

/// The count is no argument of Megatron's: it comes from the launcher, or from Slurm.
fn read_count(reader: &mut Reader<'_>, source: &Source<'_>) {
    if reader.copy_size(Input::Count, &["world_size"]).is_some() {
        return;
    }
    let names = [
        "nproc_per_node",
        "num_gpus",
        "gpus_per_node",
        "ntasks_per_node",
    ];
    let mut each = reader.size(Input::Count, &names);
    let mut nodes = reader.size(Input::Count, &["nnodes", "num_nodes", "nodes", "N"]);
    if let Some(script) = source.script() {
        let mut job = Reader::new(&script.variables, reader.file, Notation::Keys);
        each = each.or(job.peek_size(&["SLURM_GPUS_ON_NODE", "SLURM_NTASKS_PER_NODE"]));
        nodes = nodes.or(job.peek_size(&["SLURM_NNODES"]));
    }
    match (nodes, each) {
        (Some(nodes), Some(each)) => reader.count(&nodes, &each),
        // Only torchrun is known to default to one node.
        (None, Some(each)) if reader.has("nproc_per_node") => {
            reader.set(Input::Count, each.value, &each);
        }
        _ => {}
    }
}

fn read_batch(reader: &mut Reader<'_>) {
    reader.copy_size(Input::Seq, &["seq_length", "encoder_seq_length"]);
    reader.copy_size(Input::Mbs, &["micro_batch_size"]);
    reader.copy_size(Input::Gbs, &["global_batch_size"]);
    if let Some(schedule) = reader.word(Input::Gbs, &["step_batch_size_schedule"]) {
        if let Some(last) = last_batch_size(&schedule.value) {
            reader.set(Input::Gbs, last, &schedule);
        }
        let message = format!(
            "{} changes the batch size as the run goes on",
            schedule.name
        );
        let help = "the estimate is for its last size; give another with --gbs";
        reader.advise(schedule.finding(NOT_MODELLED, message), help);
    }
    if !reader.tells(Input::Gbs) && reader.notation == Notation::Flags {
        reader.default(Fact::MicroBatches, 1, "no --global-batch-size");
    }
    if let Some(longest) = reader.peek_size(&["max_position_embeddings"])
        && let Some(seq) = reader.known(Input::Seq)
        && seq > longest.value
    {
        let message = format!(
            "{} ({}) is below the sequence length ({seq})",
            longest.name, longest.value
        );
        reader.advise(
            longest.finding(WILL_NOT_START, message),
            format!("raise it to {seq}"),
        );
    }
}

/// The last size of a schedule such as `0:256 10B:512`.
fn last_batch_size(schedule: &str) -> Option<u64> {
    let (_, last) = schedule.rsplit_once(':')?;
    last.split_whitespace().next()?.parse().ok()
}

fn read_length(reader: &mut Reader<'_>) {
    reader.copy_size(Fact::TrainSteps, &["train_iters"]);
    reader.copy_size(Fact::TrainSamples, &["train_samples"]);
    reader.copy_size(Input::Tokens, &["train_tokens"]);
    reader.copy_size(Fact::EvalInterval, &["eval_interval"]);
    if let Some(batches) = reader.whole(Fact::EvalBatches, &["eval_iters"]) {
        reader.set(Fact::EvalBatches, batches.value, &batches);
    }
    reader.default(Fact::EvalBatches, 100, "--eval-iters");
}

fn read_recompute(reader: &mut Reader<'_>) {
    recompute::read(reader, &recompute::CORE);
    let shorthands = [
        ("recompute_activations", Recompute::Selective),
        ("checkpoint_activations", Recompute::Full),
    ];
    for (name, recompute) in shorthands {
        if let Some(found) = reader.on(Input::Recompute, &[name]) {
            reader.set(Input::Recompute, recompute, &found);
        }
    }
    recompute::read_modules(reader);
    recompute::read_moe_switch(reader);
}

fn read_precision(reader: &mut Reader<'_>) {
    mcore::precision::read_half(reader, &["bf16"], &["fp16"]);
    read_gradient_bytes(reader);
    let layers = reader.choice(Input::Precision, &["transformer_impl"], &LAYER_KINDS);
    let local = layers.filter(|layers| layers.value == "local");
    let cure = "pass --transformer-impl transformer_engine";
    match (low_precision(reader), &local) {
        (Some(low), None) => reader.set(Input::Precision, low.value, &low),
        (Some(low), Some(_)) => {
            let message = format!(
                "{} needs Transformer Engine's layers, and the local ones are selected",
                low.name
            );
            reader.advise(low.finding(FP8_WITHOUT_ENGINE, message), cure);
        }
        (None, Some(local)) => {
            let message = "the local layers are slower than Transformer Engine's";
            reader.advise(local.finding(WITHOUT_ENGINE, message), cure);
        }
        (None, None) => {}
    }
    let has_flash = reader
        .on(Input::FlashAttention, &["use_flash_attn"])
        .is_some();
    if let Some(local) = local
        && !has_flash
    {
        reader.set(Input::FlashAttention, false, &local);
    }
}

fn low_precision(reader: &mut Reader<'_>) -> Option<Found<Precision>> {
    let fp4 = mcore::precision::low_format(reader, &["fp4_format", "fp4"]);
    let fp8 = mcore::precision::low_format(reader, &["fp8_format", "fp8"]);
    let Some(fp4) = fp4 else {
        return Some(fp8?.meaning(mcore::precision::of_fp8_recipe(reader, &["fp8_recipe"])));
    };
    if fp8.is_some() {
        reader.advise(
            fp4.finding(WILL_NOT_START, "FP4 excludes FP8"),
            "keep one of them",
        );
    }
    Some(fp4.meaning(Precision::Fp4))
}

fn read_gradient_bytes(reader: &mut Reader<'_>) {
    let input = Input::GradientBytes;
    let in_fp32 = reader.on(input, &["accumulate_allreduce_grads_in_fp32"]);
    let in_bf16 = reader.on(input, &["grad_reduce_in_bf16"]);
    if let Some(found) = in_fp32 {
        reader.set(input, 4, &found);
    } else if let Some(found) = in_bf16 {
        reader.set(input, 2, &found);
    } else if reader.is(Input::Precision, Precision::Bf16) {
        reader.default(input, 4, "BF16 reduces gradients in FP32");
    } else {
        reader.default(input, 2, "gradients in 16 bits");
    }
}
