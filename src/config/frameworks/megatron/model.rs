//! What Megatron-LM's arguments say of the model, beyond the sizes of Megatron Core.

use crate::config::advice::NO_EFFECT;
use crate::config::frameworks::format::Source;
use crate::config::frameworks::mcore;
use crate::config::key::Fact;
use crate::config::ledger::{Notation, PROGRAM};
use crate::config::reader::{Found, Reader};
use crate::job::Input;

pub fn read(reader: &mut Reader<'_>, source: &Source<'_>) {
    read_vocabulary(reader, source);
    read_key_value_heads(reader);
    read_layers(reader);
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

fn read_layers(reader: &mut Reader<'_>) {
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
