//! The sizes of a model.

use super::experts;
use super::pattern::{self, LayerPattern};
use crate::config::reader::{Found, Reader};
use crate::config::syntax::whole_number;
use crate::job::Input;
use crate::job::values::MAX_LAYERS;
use crate::text;

const SIZES: [(Input, &[&str]); 6] = [
    (Input::Layers, &["num_layers", "encoder_num_layers"]),
    (Input::Hidden, &["hidden_size"]),
    (Input::Ffn, &["ffn_hidden_size"]),
    (Input::Heads, &["num_attention_heads"]),
    (Input::HeadDim, &["kv_channels"]),
    (Input::MtpLayers, &["mtp_num_layers"]),
];
/// Each with its default.
const LATENT_SIZES: [(Input, &str, u64); 5] = [
    (Input::QLoraRank, "q_lora_rank", 0),
    (Input::KvLoraRank, "kv_lora_rank", 32),
    (Input::QkNopeDim, "qk_head_dim", 128),
    (Input::QkRopeDim, "qk_pos_emb_head_dim", 64),
    (Input::VHeadDim, "v_head_dim", 128),
];

pub fn read(reader: &mut Reader<'_>) {
    for (input, names) in SIZES {
        reader.copy_size(input, names);
    }
    if reader
        .on(Input::KvLoraRank, &["multi_latent_attention"])
        .is_some()
    {
        for (input, name, default) in LATENT_SIZES {
            reader.copy_size(input, &[name]);
            if is_described(reader) {
                reader.default(input, default, "Megatron's latent attention");
            }
        }
    }
    experts::read(reader);
    read_window(reader);
}

/// Whether the file describes a model, so that its silence on a size means the default.
pub fn is_described(reader: &Reader<'_>) -> bool {
    reader.tells(Input::Hidden)
}

/// The sizes that follow from others unless they are given.
pub fn default_sizes(reader: &mut Reader<'_>) {
    if let Some(hidden) = reader.known(Input::Hidden) {
        reader.default(Input::Ffn, hidden * 4, "4 x hidden");
    }
    if let Some(heads) = reader.known(Input::Heads) {
        reader.default(Input::KvHeads, heads, "one for each head");
    }
}

/// The size is a pair, of the tokens to the left and to the right, and -1 is all of them.
fn read_window(reader: &mut Reader<'_>) {
    let Some(size) = reader.word(Input::SlidingWindow, &["window_size", "window_size.0"]) else {
        return;
    };
    let mut sides = size
        .value
        .trim_start_matches(['(', '['])
        .split([',', ')', ']']);
    let left = sides.next().unwrap_or_default();
    if left == "-1" {
        return;
    }
    let Some(left) = whole_number(left) else {
        let why = format!(
            "{}: `{}` is no window",
            size.name,
            text::clipped(&size.value)
        );
        reader.unresolved(Input::SlidingWindow, Some(&size.place), why);
        return;
    };
    match windowed_layers(reader, &size) {
        Some(layers) if layers.value == 0 => return,
        Some(layers) => reader.set(Input::SlidingWindowLayers, layers.value, &layers),
        None => {
            let why = "window_attn_skip_freq needs the number of layers from the same file";
            reader.unresolved(
                Input::SlidingWindowLayers,
                Some(&size.place),
                why.to_owned(),
            );
        }
    }
    // A token also attends to itself.
    reader.set(Input::SlidingWindow, left + 1, &size);
}

fn windowed_layers(reader: &mut Reader<'_>, size: &Found<String>) -> Option<Found<u64>> {
    let layers = reader.known(Input::Layers);
    let Some(skipped) = pattern::read(reader, Input::SlidingWindowLayers, "window_attn_skip_freq")
    else {
        return Some(size.meaning(layers.unwrap_or(MAX_LAYERS.into())));
    };
    Some(skipped.meaning(match skipped.value {
        LayerPattern::Every(full) => layers? - layers? / full,
        LayerPattern::Listed { ones, .. } => ones,
    }))
}
