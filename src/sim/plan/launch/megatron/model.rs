//! The flags that build the model.

use crate::job::architecture::FlagValue;
use crate::job::model::Model;
use crate::sim::plan::launch::arguments::Arguments;
use crate::sim::plan::launch::order::LaunchOrder;

pub fn add(order: &LaunchOrder, flags: &mut Arguments) {
    let (setup, model) = (order.setup, &order.setup.model);
    flags.value("num-layers", model.layers);
    flags.size("mtp-num-layers", model.mtp_layers, 0);
    flags.value("hidden-size", model.hidden);
    flags.size("ffn-hidden-size", model.ffn, 0);
    flags.switch("swiglu", model.gated_mlp);
    flags.switch("disable-bias-linear", !model.biases);
    add_attention(model, flags);
    if model.experts > 0 {
        add_experts(model, flags);
    }
    flags.value("vocab-size", model.vocab);
    // Megatron would otherwise pad the tokenizer's size, and so train another model.
    let padded = model.vocab.next_multiple_of(setup.layout.tp);
    flags.value("padded-vocab-size", padded);
    flags.switch(
        "untie-embeddings-and-output-weights",
        !model.tied_embeddings,
    );
    flags.value("seq-length", setup.seq);
    flags.value("max-position-embeddings", setup.seq);
    if model.gated_mlp {
        flags.value("normalization", "RMSNorm");
    }
    if model.gated_mlp || model.mtp_layers > 0 {
        flags.value("position-embedding-type", "rope");
    }
    for (name, value) in order.architecture.iter().flat_map(|known| &known.megatron) {
        match value {
            FlagValue::Switch(is_on) => flags.switch(name, *is_on),
            FlagValue::Number(number) => flags.value(name, number),
            FlagValue::Word(word) => flags.value(name, word),
        }
    }
}

fn add_attention(model: &Model, flags: &mut Arguments) {
    flags.value("num-attention-heads", model.heads);
    if model.kv_lora_rank > 0 {
        flags.on("multi-latent-attention");
        flags.size("q-lora-rank", model.q_lora_rank, 0);
        flags.value("kv-lora-rank", model.kv_lora_rank);
        flags.value("qk-head-dim", model.qk_nope_dim);
        flags.value("qk-pos-emb-head-dim", model.qk_rope_dim);
        flags.value("v-head-dim", model.v_head_dim);
    } else {
        flags.switch("group-query-attention", model.kv_heads != model.heads);
        flags.size("num-query-groups", model.kv_heads, model.heads);
        flags.value("kv-channels", model.head_dim);
    }
    if model.sliding_window > 0 {
        add_window(model, flags);
    }
}

fn add_window(model: &Model, flags: &mut Arguments) {
    // The tokens before a query, and after it.
    flags.value("window-size", format!("{},0", model.sliding_window - 1));
    let without_window = match model.sliding_window_layers {
        0 => model.layers / 2,
        layers => model.layers.saturating_sub(layers),
    };
    let Some(period) = model.layers.checked_div(without_window) else {
        return;
    };
    if model.layers / period == without_window {
        flags.value("window-attn-skip-freq", period);
    } else {
        // No period leaves that many layers without a window.
        let with_window = model.layers - without_window;
        let pattern = format!("'([1]*{with_window}+[0]*{without_window})'");
        flags.value("window-attn-skip-freq", pattern);
    }
}

fn add_experts(model: &Model, flags: &mut Arguments) {
    flags.value("num-experts", model.experts);
    flags.value("moe-router-topk", model.top_k);
    // A softmax over one chosen expert would have no gradient.
    flags.switch("moe-router-pre-softmax", model.top_k == 1);
    flags.value("moe-router-dtype", "fp32");
    flags.value("moe-ffn-hidden-size", model.expert_ffn);
    let shared = model.shared_width();
    flags.size("moe-shared-expert-intermediate-size", shared, 0);
    if model.dense_layers > 0 {
        let (dense, others) = (model.dense_layers, model.layers - model.dense_layers);
        flags.value("moe-layer-freq", format!("'([0]*{dense}+[1]*{others})'"));
    }
}
