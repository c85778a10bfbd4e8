//! A validated set-up: everything that the time and memory models read.

use super::error::Error;
use super::techniques::Techniques;
use crate::catalog::Month;
use crate::job::hardware::{Accelerator, Family};
use crate::job::layout::{Constraints, Layout, Stage};
use crate::job::model::Model;
use crate::job::shard::{LayerShard, Split};
use crate::job::terms::{Kernels, Module, Precision, Recompute, Stack};
use crate::job::{self, Modules};

/// A model, a machine, its software and a layout that obeys every rule.
#[derive(Clone, Debug)]
pub struct Setup {
    pub model_name: String,
    pub model: Model,
    pub accelerator_name: String,
    pub accelerator: Accelerator,
    pub family: Family,
    pub count: u32,
    pub software: Month,
    /// The entry of the frameworks' data that applies.
    pub framework: String,
    pub stack: Stack,
    pub precision: Precision,
    pub seq: u32,
    pub layout: Layout,
    pub stages: Vec<Stage>,
    pub sequence_parallel: bool,
    pub flash_attention: bool,
    pub fused_loss: bool,
    pub distributed_optimizer: bool,
    pub optimizer_bytes: f64,
    pub gradient_bytes: f64,
    pub techniques: Techniques,
}

/// A figure for each of the two kinds of weight, which are spread over different groups of ranks.
#[derive(Clone, Copy, Debug, Default)]
pub struct Parts<T> {
    /// Of the weights that every token uses.
    pub shared: T,
    pub experts: T,
}

/// The weights on one rank, before data parallelism shards them.
pub type Weights = Parts<f64>;

impl Weights {
    pub fn of(layer: &LayerShard) -> Self {
        Self {
            shared: layer.shared_weights,
            experts: layer.expert_weights,
        }
    }

    pub fn total(self) -> f64 {
        self.shared + self.experts
    }

    /// What one rank keeps when each kind is cut into its number of `shards`.
    pub fn sharded(self, shards: Parts<u32>) -> f64 {
        self.shared / f64::from(shards.shared) + self.experts / f64::from(shards.experts)
    }
}

/// Something of each of the model's two kinds of layer.
#[derive(Clone, Copy, Debug, Default)]
pub struct Layers<T> {
    pub dense: T,
    pub with_experts: T,
}

impl<T> Layers<T> {
    /// The sum of `measure` over the layers of `stage`.
    pub fn sum(&self, stage: Stage, measure: impl Fn(&T) -> f64) -> f64 {
        f64::from(stage.dense) * measure(&self.dense)
            + f64::from(stage.with_experts) * measure(&self.with_experts)
    }

    /// The kind that sets the temporaries of `stage`.
    pub fn typical(&self, stage: Stage) -> &T {
        if stage.with_experts > 0 {
            &self.with_experts
        } else {
            &self.dense
        }
    }
}

impl Setup {
    pub fn constraints(&self) -> Constraints<'_> {
        Constraints {
            model: &self.model,
            count: self.count,
            seq: self.seq,
            sequence_parallel: self.sequence_parallel,
        }
    }

    /// An accelerator that names no family is one by itself.
    pub fn family_name(&self) -> &str {
        let family = self.accelerator.family.as_deref();
        family.unwrap_or(&self.accelerator_name)
    }

    pub fn dp(&self) -> u32 {
        self.layout.dp(self.count)
    }

    pub fn micro_batches(&self) -> u32 {
        self.layout.gbs / (self.dp() * self.layout.mbs)
    }

    /// Tokens of a micro-batch on one rank.
    pub fn tokens(&self) -> f64 {
        f64::from(self.layout.mbs) * f64::from(self.seq) / f64::from(self.layout.cp)
    }

    /// Numbers in a rank's part of the residual stream, on which it runs the norms and residuals.
    pub fn residual_numbers(&self) -> f64 {
        let numbers = self.tokens() * f64::from(self.model.hidden);
        if self.sequence_parallel {
            numbers / f64::from(self.layout.tp)
        } else {
            numbers
        }
    }

    /// Ranks that hold the same weights outside the experts.
    pub fn replicas(&self) -> u32 {
        self.dp() * self.layout.cp
    }

    /// Ranks that hold the same weights, of each kind.
    pub fn replica_groups(&self) -> Parts<u32> {
        Parts {
            shared: self.replicas(),
            experts: self.count / (self.layout.pp * self.layout.ep * self.layout.etp),
        }
    }

    /// Over how many ranks the weights are sharded.
    pub fn weight_shards(&self) -> Parts<u32> {
        let (replicas, fsdp) = (self.replica_groups(), self.layout.fsdp);
        if fsdp == 1 && self.techniques.zero == Some(3) {
            return replicas;
        }
        Parts {
            shared: fsdp,
            experts: fsdp.min(replicas.experts),
        }
    }

    /// Over how many ranks the gradients are sharded.
    pub fn gradient_shards(&self) -> Parts<u32> {
        if self.techniques.zero == Some(2) && self.layout.fsdp == 1 {
            self.replica_groups()
        } else {
            self.weight_shards()
        }
    }

    /// Over how many ranks the optimizer state is sharded.
    pub fn optimizer_shards(&self) -> Parts<u32> {
        if self.distributed_optimizer {
            self.replica_groups()
        } else {
            self.weight_shards()
        }
    }

    pub fn peak_tflops(&self) -> f64 {
        let peak = self.accelerator.peak_tflops(self.precision);
        peak.unwrap_or(self.accelerator.bf16_tflops)
    }

    /// A measured step cannot be shorter than its arithmetic at the peak rate.
    pub fn refuse_beyond_peak(&self, step_seconds: f64) -> Result<(), Error> {
        let tokens = f64::from(self.seq) * f64::from(self.layout.gbs);
        let rate = self.model.flops_per_token(self.seq) * tokens / step_seconds;
        let share = rate / (f64::from(self.count) * self.peak_tflops() * 1e12);
        if share <= 1.0 {
            return Ok(());
        }
        Err(Error::BeyondPeak {
            step_seconds,
            share,
            precision: self.precision,
            count: self.count,
            accelerator: self.accelerator_name.clone(),
        })
    }

    pub fn shards(&self) -> Layers<LayerShard> {
        let Layout { tp, ep, etp, .. } = self.layout;
        let split = Split { tp, ep, etp };
        Layers {
            dense: self.model.dense_shard(split),
            with_experts: self.model.expert_shard(split),
        }
    }

    /// What `work` makes of each kind of layer that the model has.
    pub fn for_layers<T: Default>(
        &self,
        shards: &Layers<LayerShard>,
        work: impl Fn(&LayerShard) -> T,
    ) -> Layers<T> {
        let mut layers = Layers::default();
        if self.model.dense_layers > 0 {
            layers.dense = work(&shards.dense);
        }
        if self.model.experts > 0 {
            layers.with_experts = work(&shards.with_experts);
        }
        layers
    }

    /// The modules that are repeated in a layer that is not recomputed in full.
    pub fn recomputed_modules(&self) -> Modules {
        match self.layout.recompute {
            Recompute::Selective => self.techniques.recompute_modules,
            Recompute::None | Recompute::Full => Modules::NONE,
        }
    }

    /// The share of a stage's layers that are computed twice in full.
    pub fn recomputed_share(&self, stage: Stage) -> f64 {
        match (self.layout.recompute, self.layout.recompute_layers) {
            (Recompute::Full, Some(layers)) => {
                (f64::from(layers) / f64::from(stage.layers().max(1))).min(1.0)
            }
            (Recompute::Full, None) => 1.0,
            _ => 0.0,
        }
    }

    /// By default that takes an interleaved pipeline, and experts that are not recomputed.
    pub fn overlaps_dispatch(&self) -> bool {
        let repeats_experts = self.layout.recompute == Recompute::Full
            || self.recomputed_modules().contains(Module::Experts);
        let is_possible = self.layout.vp > 1 && self.layout.ep > 1 && !repeats_experts;
        let by_default = self.stack != Stack::Stock && is_possible;
        self.techniques.ep_overlap.unwrap_or(by_default)
    }

    /// Megatron overlaps the transfers between stages only in its interleaved schedule.
    pub fn overlaps_transfers(&self) -> bool {
        let is_possible = self.layout.vp > 1 || self.techniques.kernels != Kernels::Vendor;
        self.techniques.pp_overlap && is_possible
    }

    /// Whether the stack has kernels that fuse the experts' matmuls with the work around them.
    pub fn has_fused_experts(&self, precision: Precision) -> bool {
        let since = self.family.fused_experts_since.get(&self.stack);
        let has_kernels = match since {
            Some(&since) => self.software >= since,
            None => self.stack == Stack::Mlperf,
        };
        has_kernels && precision.is_quantised()
    }

    /// A pipeline gathers sharded weights once in a step, since its micro-batches interleave.
    pub fn gathers_once(&self) -> bool {
        self.layout.pp > 1
    }

    /// Deals the layers of a valid layout to its stages. `split` gives them per stage or chunk.
    pub fn deal_layers(&self, split: Option<&[u32]>) -> Result<Vec<Stage>, job::Error> {
        if split.is_none() && self.techniques.balances_stages {
            let balanced = self.layout.balanced_chunks(&self.model);
            return self.layout.stages(&self.model, Some(&balanced));
        }
        self.layout.stages(&self.model, split)
    }

    /// Layers with experts cannot be captured under full recompute.
    pub fn uses_graphs(&self) -> bool {
        let repeats_experts = self.model.experts > 0 && self.layout.recompute == Recompute::Full;
        self.techniques.graphs && !repeats_experts
    }

    /// One rank's part of the embedding, and also of the output layer.
    pub fn vocabulary_weights(&self) -> f64 {
        self.model.vocabulary_weights() / f64::from(self.layout.tp)
    }

    /// All the weights of a rank of the stage at `index`.
    pub fn weights(&self, shards: &Layers<LayerShard>, index: usize) -> Weights {
        let stage = self.stages[index];
        let mut ends = u32::from(index == 0) + u32::from(index + 1 == self.stages.len());
        if self.model.tied_embeddings {
            ends = ends.min(1);
        }
        Weights {
            shared: shards.sum(stage, |layer| layer.shared_weights)
                + f64::from(ends) * self.vocabulary_weights(),
            experts: shards.sum(stage, |layer| layer.expert_weights),
        }
    }

    /// Those of them that are trained.
    pub fn trained_weights(&self, shards: &Layers<LayerShard>, index: usize) -> Weights {
        if !self.model.is_frozen() {
            return self.weights(shards, index);
        }
        Weights {
            shared: shards.sum(self.stages[index], |layer| layer.adapter_weights),
            experts: 0.0,
        }
    }
}
