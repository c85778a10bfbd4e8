//! The shape of a transformer.

use serde::{Deserialize, Serialize};

use super::error::{Error, ShapeFault};
use super::input::Input;
use super::shard::{AttentionShard, LayerShard, Projection, Split};
use super::terms::{ModelKind, Module};
use super::values::{MAX_LAYERS, MAX_SIZE};

/// Sizes of a decoder-only transformer. A size of 0 turns its feature off.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Model {
    pub layers: u32,
    pub hidden: u32,
    pub ffn: u32,
    pub heads: u32,
    pub kv_heads: u32,
    pub head_dim: u32,
    pub vocab: u32,
    pub gated_mlp: bool,
    pub tied_embeddings: bool,
    pub biases: bool,
    pub experts: u32,
    pub top_k: u32,
    pub expert_ffn: u32,
    pub shared_experts: u32,
    /// 0 is as wide as a routed expert.
    pub shared_expert_ffn: u32,
    /// Leading layers without experts.
    pub dense_layers: u32,
    pub q_lora_rank: u32,
    pub kv_lora_rank: u32,
    pub qk_nope_dim: u32,
    pub qk_rope_dim: u32,
    pub v_head_dim: u32,
    /// Some layers attend to this many tokens only.
    pub sliding_window: u32,
    /// How many do; 0 is every second one.
    pub sliding_window_layers: u32,
    /// Multi-token prediction: each is one more layer and one more pass through the output layer.
    pub mtp_layers: u32,
    /// The weights are frozen, and adapters of this rank on the attention projections are trained.
    pub lora_rank: u32,
    pub source: String,
    pub notes: Option<String>,
}

fn require(input: Input, size: u32) -> Result<(), Error> {
    if size == 0 {
        return Err(Error::MissingSize(input));
    }
    Ok(())
}

impl Model {
    /// Fills in the sizes that follow from others, and refuses a shape that no framework would
    /// build.
    pub fn complete(mut self) -> Result<Self, Error> {
        require(Input::Layers, self.layers)?;
        require(Input::Hidden, self.hidden)?;
        require(Input::Heads, self.heads)?;
        require(Input::Vocab, self.vocab)?;
        if self.layers.max(self.mtp_layers) > MAX_LAYERS {
            return Err(ShapeFault::TooManyLayers.into());
        }
        if self.hidden.max(self.heads).max(self.experts) > MAX_SIZE {
            return Err(ShapeFault::TooLarge.into());
        }
        self.complete_attention()?;
        self.complete_experts()?;
        if self.dense_layers > 0 {
            require(Input::Ffn, self.ffn)?;
        }
        Ok(self)
    }

    fn complete_attention(&mut self) -> Result<(), Error> {
        if self.kv_heads == 0 {
            self.kv_heads = self.heads;
        }
        let (hidden, heads, kv_heads) = (self.hidden, self.heads, self.kv_heads);
        if !heads.is_multiple_of(kv_heads) {
            return Err(ShapeFault::KvHeads { kv_heads, heads }.into());
        }
        if self.kv_lora_rank > 0 {
            require(Input::QkNopeDim, self.qk_nope_dim)?;
            require(Input::VHeadDim, self.v_head_dim)?;
        } else if self.head_dim == 0 {
            if !hidden.is_multiple_of(heads) {
                return Err(ShapeFault::Heads { heads, hidden }.into());
            }
            self.head_dim = hidden / heads;
        }
        Ok(())
    }

    fn complete_experts(&mut self) -> Result<(), Error> {
        let (experts, top_k) = (self.experts, self.top_k);
        if experts == 0 {
            self.dense_layers = self.layers;
            return Ok(());
        }
        if !(1..=experts).contains(&top_k) {
            return Err(ShapeFault::TopK { top_k, experts }.into());
        }
        self.dense_layers = self.dense_layers.min(self.layers);
        if self.expert_ffn == 0 {
            self.expert_ffn = self.ffn;
        }
        require(Input::ExpertFfn, self.expert_ffn)
    }

    pub fn is_frozen(&self) -> bool {
        self.lora_rank > 0
    }

    pub fn kind(&self) -> ModelKind {
        match (self.experts > 0, self.is_frozen()) {
            (true, _) => ModelKind::Experts,
            (false, true) => ModelKind::Lora,
            (false, false) => ModelKind::Dense,
        }
    }

    /// Whether any of its layers has `module`.
    pub fn has(&self, module: Module) -> bool {
        let has_experts = self.experts > 0;
        let has_shared_experts = has_experts && self.shared_experts > 0;
        match module {
            Module::LatentProjection => self.kv_lora_rank > 0,
            Module::Mlp => self.dense_layers > 0,
            Module::MlpUp | Module::MlpActivation => self.dense_layers > 0 || has_shared_experts,
            Module::Experts | Module::ExpertInput | Module::ExpertActivation => has_experts,
            Module::SharedExperts => has_shared_experts,
            Module::CoreAttention
            | Module::Norms
            | Module::QkvProjection
            | Module::OutputProjection => true,
        }
    }

    /// Matmuls of a training step per matmul of its forward pass. Frozen weights have no gradient.
    pub fn passes(&self) -> f64 {
        if self.is_frozen() { 2.0 } else { 3.0 }
    }

    /// Outputs of the MLP's first matmul per hidden unit.
    pub fn gates(&self) -> f64 {
        if self.gated_mlp { 2.0 } else { 1.0 }
    }

    /// Keys that the average query attends to under the causal mask, over all layers.
    pub fn attention_span(&self, seq: u32) -> f64 {
        let seq = f64::from(seq);
        if self.sliding_window == 0 {
            return seq / 2.0;
        }
        let window = f64::from(self.sliding_window).min(seq);
        let share = match self.sliding_window_layers {
            0 => 0.5,
            layers => (f64::from(layers) / f64::from(self.layers)).min(1.0),
        };
        (1.0 - share) * seq / 2.0 + share * window * (1.0 - window / seq / 2.0)
    }

    /// The width of the shared experts together.
    pub fn shared_width(&self) -> u32 {
        let each = if self.shared_expert_ffn == 0 {
            self.expert_ffn
        } else {
            self.shared_expert_ffn
        };
        self.shared_experts.saturating_mul(each)
    }

    /// Weights of the embedding, and also of the output layer.
    pub fn vocabulary_weights(&self) -> f64 {
        f64::from(self.hidden) * f64::from(self.vocab)
    }

    /// The weights of all matrices. Norms and biases, under a thousandth of them, are left out.
    pub fn parameters(&self) -> f64 {
        let embeddings = self.vocabulary_weights() * if self.tied_embeddings { 1.0 } else { 2.0 };
        embeddings + self.over_layers(|layer| layer.shared_weights + layer.expert_weights)
    }

    /// Arithmetic that training on one token needs, without recompute.
    pub fn flops_per_token(&self, seq: u32) -> f64 {
        let weights = self.active_weights_in_layers()
            + self.vocabulary_weights() * f64::from(1 + self.mtp_layers);
        let heads = self.attention_shard(1);
        let attention = f64::from(self.layers + self.mtp_layers)
            * (heads.query_width + heads.value_width)
            * self.attention_span(seq);
        2.0 * (self.passes() * weights + 3.0 * attention)
    }

    /// The weights that one token passes in the average layer.
    pub fn active_weights_per_layer(&self) -> f64 {
        self.active_weights_in_layers() / f64::from(self.layers + self.mtp_layers)
    }

    fn active_weights_in_layers(&self) -> f64 {
        let used_experts = f64::from(self.top_k) / f64::from(self.experts.max(1));
        self.over_layers(|layer| layer.shared_weights + layer.expert_weights * used_experts)
    }

    fn over_layers(&self, measure: impl Fn(&LayerShard) -> f64) -> f64 {
        let all = self.layers + self.mtp_layers;
        let dense = measure(&self.dense_shard(Split::WHOLE));
        if self.experts == 0 {
            return f64::from(all) * dense;
        }
        f64::from(self.dense_layers) * dense
            + f64::from(all - self.dense_layers) * measure(&self.expert_shard(Split::WHOLE))
    }

    /// What one rank holds of a layer without experts.
    pub fn dense_shard(&self, split: Split) -> LayerShard {
        self.shard_with_mlp(self.ffn, split)
    }

    /// What one rank holds of a layer with experts.
    pub fn expert_shard(&self, split: Split) -> LayerShard {
        let hidden = f64::from(self.hidden);
        let shared = self.shard_with_mlp(self.shared_width(), split);
        let router = hidden * f64::from(self.experts);
        let experts = f64::from(self.experts) / f64::from(split.ep);
        let expert_width = f64::from(self.expert_ffn) / f64::from(split.etp);
        LayerShard {
            experts,
            expert_width,
            rows_per_token: f64::from(self.top_k) * f64::from(split.etp) / f64::from(split.tp),
            shared_weights: shared.shared_weights + router,
            expert_weights: experts * (self.gates() + 1.0) * hidden * expert_width,
            ..shared
        }
    }

    fn shard_with_mlp(&self, width: u32, split: Split) -> LayerShard {
        let attention = self.attention_shard(split.tp);
        let mlp_width = f64::from(width) / f64::from(split.tp);
        let mut shard = LayerShard {
            attention,
            mlp_width,
            shared_weights: (self.gates() + 1.0) * f64::from(self.hidden) * mlp_width,
            ..LayerShard::default()
        };
        for projection in attention.projections() {
            shard.shared_weights += projection.weights();
            shard.adapter_weights +=
                f64::from(self.lora_rank) * (projection.inputs + projection.outputs);
        }
        shard
    }

    fn attention_shard(&self, tp: u32) -> AttentionShard {
        let heads = f64::from(self.heads) / f64::from(tp);
        if self.kv_lora_rank > 0 {
            return self.latent_attention_shard(heads);
        }
        let (hidden, head_dim) = (f64::from(self.hidden), f64::from(self.head_dim));
        let width = heads * head_dim;
        let kv_width = 2.0 * head_dim * (f64::from(self.kv_heads) / f64::from(tp)).max(1.0);
        AttentionShard {
            query: Projection::new(hidden, width + kv_width),
            output: Projection::new(width, hidden),
            heads,
            query_width: width,
            value_width: width,
            kv_width,
            ..AttentionShard::default()
        }
    }

    fn latent_attention_shard(&self, heads: f64) -> AttentionShard {
        let hidden = f64::from(self.hidden);
        let (q_rank, kv_rank) = (f64::from(self.q_lora_rank), f64::from(self.kv_lora_rank));
        let (plain, rotary) = (f64::from(self.qk_nope_dim), f64::from(self.qk_rope_dim));
        let query_width = heads * (plain + rotary);
        let value_width = heads * f64::from(self.v_head_dim);
        let query_inputs = if q_rank > 0.0 { q_rank } else { hidden };
        AttentionShard {
            down: Projection::new(hidden, q_rank + kv_rank + rotary),
            query: Projection::new(query_inputs, query_width),
            key_value: Projection::new(kv_rank, heads * plain + value_width),
            output: Projection::new(value_width, hidden),
            heads,
            query_width,
            value_width,
            kv_width: query_width + value_width,
        }
    }
}
