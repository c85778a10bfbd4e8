//! NeMo's YAML: a launcher's config, a checkpoint's `model_config.yaml`, or the echo in a log.

use logging_parsers::console::Framework;

use super::command::{self, Convention};
use super::format::{Content, Format, Search, Source};
use super::mcore::{self, recompute};
use crate::config::advice::{FP8_OFF, FP8_WITHOUT_ENGINE, WILL_NOT_START, WITHOUT_ENGINE};
use crate::config::key::Fact;
use crate::config::ledger::Notation;
use crate::config::reader::{Found, Reader};
use crate::config::syntax::{Setting, Settings, whole_number};
use crate::config::value::{Given, Value};
use crate::job::Input;
use crate::job::terms::Precision;

pub const FORMAT: Format = Format {
    name: "nemo",
    title: "NeMo's YAML",
    printed_by: Some(Framework::Nemo),
    lists: &["nemo", "megatron-core"],
    find,
    read,
};

const TELLING: [&str; 7] = [
    "trainer.num_nodes",
    "model.micro_batch_size",
    "model.global_batch_size",
    "model.num_layers",
    "model.tensor_model_parallel_size",
    "model.mcore_gpt",
    "model.fp8",
];

const COMMAND: Convention<'_> = Convention {
    title: "NeMo",
    telling: &TELLING,
    parse: command::assignments,
    notation: Notation::Overrides,
};

/// MLPerf's configs keep some of the model's settings in the later sections.
const SECTIONS: [&str; 6] = [
    "model.",
    "model.overwritten_attributes.",
    "model.optim.",
    "optim.",
    "ddp.",
    "trainer.",
];

const RECOMPUTE: recompute::RecomputeNames = recompute::RecomputeNames {
    granularity: "activations_checkpoint_granularity",
    method: "activations_checkpoint_method",
    layers: "activations_checkpoint_num_layers",
    selective_excludes_method: false,
};

const TURN_ENGINE_ON: &str = "set transformer_engine: true";

fn find(source: &Source<'_>) -> Search {
    if let Content::Document(document) = source.content {
        // The launcher mounts the file under this name.
        let mounted = document.within("training");
        if is_nemo(&mounted) {
            return source.resolved(&mounted);
        }
        if is_nemo(document)
            && let Some(base) = base_config(document)
        {
            return source.extension(document, &base.place, &COMMAND);
        }
    }
    match source.content {
        Content::Script(_) => source.overrides(&COMMAND),
        _ => source.document_if(is_nemo),
    }
}

/// The first of Hydra's `defaults` that is a whole config, and no group of a few settings.
fn base_config(document: &Settings) -> Option<&Setting> {
    let (_, entry) = document.below("defaults").find(|(index, entry)| {
        let is_plain = whole_number(index).is_some();
        is_plain && entry.text() != Some("_self_")
    })?;
    Some(entry)
}

fn is_nemo(settings: &Settings) -> bool {
    settings.has_any(&TELLING) || is_bare_model(settings)
}

/// The `model_config.yaml` inside a checkpoint has the keys of `model` at its top.
fn is_bare_model(settings: &Settings) -> bool {
    settings.has("mcore_gpt") || (settings.has("encoder_seq_length") && settings.has("optim"))
}

fn read(reader: &mut Reader<'_>, source: &Source<'_>) {
    reader.sections = if is_bare_model(reader.settings) {
        &["", "optim."]
    } else {
        &SECTIONS
    };
    reader.default_framework("nemo");
    mcore::shape::read(reader);
    mcore::layout::read(reader);
    let tokenizers = ["tokenizer.type", "tokenizer.model", "tokenizer.vocab_file"];
    mcore::vocabulary::read(reader, &source.knowledge.names, &tokenizers);
    read_model(reader);
    read_run(reader);
    let has_core_names = reader.has(recompute::CORE.granularity);
    recompute::read(
        reader,
        if has_core_names {
            &recompute::CORE
        } else {
            &RECOMPUTE
        },
    );
    recompute::read_implied_by_modules(reader);
    read_optimizer(reader);
    mcore::layout::read_fsdp(reader);
    mcore::techniques::read(reader);
    default_overlaps(reader);
    read_precision(reader);
    if let Some(size) = reader.peek_word(&["base_config", "model_size"])
        && let Some(benchmark) = source.knowledge.habits.benchmark_of_size(&size.value)
    {
        reader.set(Input::Benchmark, benchmark.to_owned(), &size);
    }
}

/// A log's echo may have been cut, and overrides come without their file, so what they lack need
/// not be off.
fn is_partial(reader: &Reader<'_>) -> bool {
    matches!(reader.notation, Notation::Printed | Notation::Overrides)
}

fn read_model(reader: &mut Reader<'_>) {
    if let Some(groups) = reader.size(Input::KvHeads, &["num_query_groups"]) {
        reader.set(Input::KvHeads, groups.value, &groups);
        let is_grouped = reader.known(Input::Heads) != Some(groups.value);
        if is_grouped && !is_partial(reader) && reader.peek_on(&["mcore_gpt"]).is_none() {
            let message = "grouped-query attention needs mcore_gpt, which is not on";
            reader.advise(
                groups.finding(WILL_NOT_START, message),
                "set mcore_gpt: true",
            );
        }
    }
    reader.copy_switch(
        Input::TiedEmbeddings,
        &["share_embeddings_and_output_weights"],
    );
    reader.copy_switch(Input::Biases, &["bias", "add_bias_linear"]);
    if let Some(activation) = reader.word(Input::GatedMlp, &["activation"]) {
        reader.set(
            Input::GatedMlp,
            activation.value.ends_with("glu"),
            &activation,
        );
    }
    if mcore::shape::is_described(reader) {
        mcore::shape::default_sizes(reader);
        reader.default(Input::GatedMlp, false, "GELU");
        reader.default(Input::TiedEmbeddings, true, "shared with the output layer");
        reader.default(Input::Biases, true, "on");
    }
    let scheme = reader.word(Input::LoraRank, &["peft.peft_scheme"]);
    match scheme {
        Some(scheme) if scheme.value == "lora" => {
            reader.copy_size(Input::LoraRank, &["peft.lora_tuning.adapter_dim"]);
            reader.default(Input::LoraRank, 32, "peft.lora_tuning.adapter_dim");
        }
        Some(scheme) if scheme.value != "none" => reader.tell_unknown_value(&scheme),
        _ => {}
    }
}

fn read_run(reader: &mut Reader<'_>) {
    let nodes = reader.size(Input::Count, &["/trainer.num_nodes"]);
    match (nodes, reader.size(Input::Count, &["/trainer.devices"])) {
        (Some(nodes), Some(each)) => reader.count(&nodes, &each),
        (None, Some(each)) => reader.set(Input::Count, each.value, &each),
        (_, None) => {}
    }
    let lengths = [
        "data.seq_length",
        "data.train_ds.max_seq_length",
        "encoder_seq_length",
    ];
    reader.copy_size(Input::Seq, &lengths);
    reader.copy_size(Input::Mbs, &["micro_batch_size"]);
    reader.copy_size(Input::Gbs, &["global_batch_size"]);
    reader.copy_size_unless_automatic(Fact::TrainSteps, "/trainer.max_steps");
    // Lightning takes 1.0 and less for a share of the data.
    if let Some(interval) = reader.peek_size(&["/trainer.val_check_interval"])
        && interval.value > 1
    {
        reader.set(Fact::EvalInterval, interval.value, &interval);
        reader.copy_size(Fact::EvalBatches, &["/trainer.limit_val_batches"]);
    }
}

fn read_optimizer(reader: &mut Reader<'_>) {
    reader.copy_switch(Input::DistributedOptimizer, &["use_distributed_optimizer"]);
    mcore::optimizer::read(reader);
    if let Some(name) = reader.word(Input::DistributedOptimizer, &["optim.name"]) {
        reader.set(
            Input::DistributedOptimizer,
            name.value.contains("distributed"),
            &name,
        );
    }
    mcore::precision::read_gradient_type(reader, &["optim.grad_sync_dtype"]);
}

fn default_overlaps(reader: &mut Reader<'_>) {
    if let Some(optimizer) = reader.peek_word(&["optim.name"]) {
        let why = "optim.overlap_grad_sync, which is on for distributed_fused_adam only";
        reader.default(
            Input::DpOverlap,
            optimizer.value == "distributed_fused_adam",
            why,
        );
        mcore::techniques::default_to_off(reader);
    }
    reader.default(Input::TpOverlap, false, "no ub_tp_comm_overlap");
}

fn read_precision(reader: &mut Reader<'_>) {
    if let Some(base) = reader.word(Input::Precision, &["/trainer.precision", "precision"]) {
        reader.set(Input::Precision, base_precision(&base.value), &base);
    }
    let engine_off = why_engine_is_off(reader);
    let format = reader
        .peek_on(&["fp8_e4m3"])
        .or(reader.peek_on(&["fp8_hybrid"]));
    match (low_precision(reader), engine_off) {
        (Some(low), Some(why)) => {
            let message = format!("{} is true, but {why}, so it cannot take effect", low.name);
            reader.advise(low.finding(FP8_WITHOUT_ENGINE, message), TURN_ENGINE_ON);
        }
        (Some(low), None) => {
            reader.set(Input::Precision, low.value, &low);
            if low.value != Precision::Fp4 && format.is_none() && !is_partial(reader) {
                let message = format!(
                    "{} needs a format, and neither fp8_hybrid nor fp8_e4m3 is true",
                    low.name
                );
                reader.advise(low.finding(WILL_NOT_START, message), "set fp8_hybrid: true");
            }
        }
        (None, _) => {
            if let Some(format) = format {
                tell_format_without_fp8(reader, &format);
            }
        }
    }
    if let Some(core) = reader.peek_on(&["mcore_gpt"])
        && let Some(why) = engine_off
    {
        let message = format!("mcore_gpt is true and {why}, which selects slow, unfused layers");
        reader.advise(core.finding(WITHOUT_ENGINE, message), TURN_ENGINE_ON);
        let how = format!("{} without transformer_engine", core.name);
        reader.derive(Input::FlashAttention, false, &core.place, how);
    }
}

/// Lightning writes `bf16`, `bf16-mixed`, `16`, `16-mixed` or `32`.
fn base_precision(name: &str) -> Value {
    if name.contains("bf16") {
        Precision::Bf16.into()
    } else if name.contains("16") {
        Precision::Fp16.into()
    } else {
        Value::Fp32
    }
}

/// `None` if Transformer Engine is on. A log's silence is no sign that it is off.
fn why_engine_is_off(reader: &mut Reader<'_>) -> Option<&'static str> {
    match reader.switch(Input::Precision, &["transformer_engine"]) {
        Some(engine) if engine.value => None,
        Some(_) => Some("transformer_engine is false"),
        None if is_partial(reader) => None,
        None => Some("transformer_engine is not set, and defaults to false"),
    }
}

fn low_precision(reader: &mut Reader<'_>) -> Option<Found<Precision>> {
    let fp4 = reader.on(Input::Precision, &["fp4"]);
    let fp8 = reader.on(Input::Precision, &["fp8"]);
    match fp4 {
        Some(fp4) => Some(fp4.meaning(Precision::Fp4)),
        None => Some(fp8?.meaning(mcore::precision::of_fp8_recipe(reader, &["fp8_recipe"]))),
    }
}

fn tell_format_without_fp8(reader: &mut Reader<'_>, format: &Found<bool>) {
    let precision = match reader.given(Input::Precision) {
        Some(Given {
            value: Some(precision),
            ..
        }) => precision.to_string().to_uppercase(),
        Some(_) => return,
        None => "16 bits".to_owned(),
    };
    let message = format!(
        "{} is true but fp8 is not, so the job trains in {precision}",
        format.name
    );
    let help = "set fp8: true to train in FP8; --precision fp8 shows the gain";
    reader.advise(format.finding(FP8_OFF, message), help);
}
