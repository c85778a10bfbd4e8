//! Adds up the weights, optimizer state, activations and buffers of each pipeline stage.

use super::saved::Saved;
use super::stage::StageMemory;
use crate::job::layout::{Layout, Stage};
use crate::job::shard::LayerShard;
use crate::job::terms::{Kernels, Precision, Recompute};
use crate::sim::constants::{Constant as C, Tuning};
use crate::sim::operators::ACTIVATION_BYTES;
use crate::sim::setup::{Layers, Setup, Weights};

const MIB: f64 = 1024.0 * 1024.0;
/// Two moments of 32 bits. Optimizer state beyond them holds a copy of the weights.
const MOMENT_BYTES: f64 = 8.0;
/// Copies of a stage's weights that a pipeline with FSDP holds unsharded.
const WEIGHT_AND_GRADIENT: f64 = 2.0;
/// FP4 has a scale for every 16 numbers, and a second, transposed copy for the backward pass.
const FP4_COPIES_BYTES: f64 = 2.0 * (0.5 + 1.0 / 16.0);

/// The memory of each pipeline stage.
pub fn stages(setup: &Setup, tuning: &Tuning) -> Vec<StageMemory> {
    let shards = setup.shards();
    let model = MemoryModel {
        setup,
        tuning,
        saved: setup.for_layers(&shards, |shard| Saved::new(setup, shard, tuning)),
        shards,
    };
    (0..setup.stages.len())
        .map(|index| model.stage(index))
        .collect()
}

struct MemoryModel<'a> {
    setup: &'a Setup,
    tuning: &'a Tuning,
    shards: Layers<LayerShard>,
    saved: Layers<Saved>,
}

impl MemoryModel<'_> {
    fn stage(&self, index: usize) -> StageMemory {
        let Self { setup, tuning, .. } = *self;
        let (stage, number) = (setup.stages[index], index as u32);
        let recomputed = setup.recomputed_share(stage);
        let on_device = self
            .saved
            .sum(stage, |layer| layer.stored(recomputed).on_device);
        let on_host = self
            .saved
            .sum(stage, |layer| layer.stored(recomputed).on_host);
        let micro_batch = on_device * tuning[C::Activations];
        let in_flight = in_flight(&setup.layout, number, setup.micro_batches());

        let trained = setup.trained_weights(&self.shards, index);
        let state = trained.sharded(setup.optimizer_shards()) * setup.optimizer_bytes;
        let offloaded_state = state * setup.techniques.offload_optimizer;
        let weights = setup
            .weights(&self.shards, index)
            .sharded(setup.weight_shards());

        let weights_mib = weights * self.resident_weight_bytes() / MIB;
        let gradients_mib = trained.sharded(setup.gradient_shards()) * setup.gradient_bytes / MIB;
        let optimizer_mib = (state - offloaded_state) / MIB;
        let activations_mib = micro_batch * in_flight / MIB;
        let buffers_mib = (self.temporaries(index, micro_batch) + self.buffers(index)) / MIB;
        let transient_mib = activations_mib + buffers_mib;
        let peak_mib = weights_mib + gradients_mib + optimizer_mib + transient_mib;
        // The pipeline is the outermost group, so a stage's ranks are consecutive.
        let ranks = setup.count / setup.layout.pp;
        StageMemory {
            stage: number,
            first_rank: number * ranks,
            last_rank: (number + 1) * ranks - 1,
            layers: stage.layers(),
            micro_batches_in_flight: in_flight,
            weights_mib,
            gradients_mib,
            optimizer_mib,
            activations_mib,
            buffers_mib,
            peak_mib,
            reserved_mib: peak_mib + self.reserve_mib(activations_mib, buffers_mib),
            host_mib: (on_host * in_flight + offloaded_state) / MIB,
        }
    }

    /// What the allocator holds without handing it out. A compiler plans every buffer ahead.
    fn reserve_mib(&self, activations_mib: f64, buffers_mib: f64) -> f64 {
        let tuning = self.tuning;
        if self.setup.techniques.kernels == Kernels::Xla {
            return 0.0;
        }
        activations_mib * tuning[C::ReserveActivations]
            + buffers_mib * tuning[C::ReserveBuffers]
            + tuning[C::RuntimeMib]
    }

    /// These come at different moments of a micro-batch, so only the largest counts.
    fn temporaries(&self, index: usize, micro_batch: f64) -> f64 {
        let Self { setup, tuning, .. } = *self;
        let mut largest = self.backward_temporaries(setup.stages[index]);
        if index == 0 {
            // The embedding's gradient comes last, when the micro-batch's activations are gone.
            largest =
                largest.max(self.trained_vocabulary() * tuning[C::EmbeddingBytes] - micro_batch);
        }
        if index + 1 == setup.stages.len() {
            largest = largest.max(self.loss_temporaries());
        }
        largest
    }

    /// A layer's backward pass first rebuilds or fetches what was not kept.
    fn backward_temporaries(&self, stage: Stage) -> f64 {
        let Self { setup, tuning, .. } = *self;
        let (saved, shard) = (self.saved.typical(stage), self.shards.typical(stage));
        let kept = match setup.layout.recompute {
            Recompute::Full => saved.fully_recomputed,
            Recompute::None | Recompute::Selective => saved.usual,
        };
        let width = shard.mlp_width + shard.rows_per_token * shard.expert_width;
        let widest = setup.tokens() * width * setup.model.gates() * ACTIVATION_BYTES;
        (saved.needed - kept.on_device) * tuning[C::Activations]
            + widest * tuning[C::BackwardBuffers]
    }

    fn loss_temporaries(&self) -> f64 {
        let Self { setup, tuning, .. } = *self;
        let model = &setup.model;
        let logits = setup.tokens() * f64::from(model.vocab) / f64::from(setup.layout.tp);
        let logit_bytes = if setup.fused_loss {
            tuning[C::FusedLogitBytes]
        } else {
            tuning[C::UnfusedLogitBytes]
        };
        logits * f64::from(1 + model.mtp_layers) * logit_bytes
            + self.trained_vocabulary() * self.placeholder_bytes()
    }

    /// What is held throughout the step.
    fn buffers(&self, index: usize) -> f64 {
        let Self { setup, tuning, .. } = *self;
        let layer = self.shards.typical(setup.stages[index]);
        let hidden_states = setup.tokens() * f64::from(setup.model.hidden) * ACTIVATION_BYTES;
        hidden_states * tuning[C::GatherBuffers]
            + layer.shared_weights * self.placeholder_bytes() * tuning[C::GradientBuffers]
            + self.unsharded_bytes(index)
            + tuning[C::WorkspaceMib] * MIB
    }

    /// The sharded weights and gradients that are whole at one time.
    fn unsharded_bytes(&self, index: usize) -> f64 {
        let Self { setup, tuning, .. } = *self;
        let (weights, copies) = if setup.gathers_once() {
            (setup.weights(&self.shards, index), WEIGHT_AND_GRADIENT)
        } else {
            (
                Weights::of(self.shards.typical(setup.stages[index])),
                tuning[C::GatheredLayers],
            )
        };
        let shards = setup.gradient_shards();
        let mut whole = 0.0;
        if shards.shared > 1 {
            whole += weights.shared;
        }
        if shards.experts > 1 {
            whole += weights.experts;
        }
        whole * copies * self.weight_bytes()
    }

    fn trained_vocabulary(&self) -> f64 {
        if self.setup.model.is_frozen() {
            0.0
        } else {
            self.setup.vocabulary_weights()
        }
    }

    /// A matmul that adds its weight gradient in place hands autograd a placeholder in 16 bits.
    fn placeholder_bytes(&self) -> f64 {
        let setup = self.setup;
        let adds_in_place =
            !setup.family.separate_weight_gradients && !setup.techniques.casts_weights;
        if !adds_in_place || setup.model.is_frozen() {
            0.0
        } else {
            2.0
        }
    }

    fn resident_weight_bytes(&self) -> f64 {
        let setup = self.setup;
        let optimizer_has_weights = setup.optimizer_bytes > MOMENT_BYTES
            && setup.techniques.offload_optimizer == 0.0
            && !setup.model.is_frozen();
        let is_sharded = setup.weight_shards().shared > 1;
        if setup.techniques.casts_weights && is_sharded && optimizer_has_weights {
            0.0
        } else {
            self.weight_bytes()
        }
    }

    fn weight_bytes(&self) -> f64 {
        match (self.setup.precision, self.setup.model.is_frozen()) {
            (Precision::Fp4, true) => FP4_COPIES_BYTES,
            (Precision::Fp4, false) => 2.0 + FP4_COPIES_BYTES,
            (precision, true) => precision.bytes(),
            // Either one copy in 16 bits, or one in 8 for each direction.
            (_, false) => 2.0,
        }
    }
}

/// The forward passes that a stage runs before its first backward pass, in the 1F1B schedules.
fn in_flight(layout: &Layout, stage: u32, micro_batches: u32) -> f64 {
    let Layout { pp, vp, .. } = *layout;
    let chunks = if vp == 1 {
        pp - stage
    } else {
        2 * (pp - stage - 1) + (vp - 1) * pp + 1
    };
    (f64::from(chunks) / f64::from(vp)).min(f64::from(micro_batches))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sim::tests::setup;

    fn memory_of(words: &str) -> Vec<StageMemory> {
        let job = format!("model=llama31-8b accelerator=h100-sxm seq=4096 {words}");
        stages(&setup(&job), &Tuning::of_priors())
    }

    /// Figure 1 of Rajbhandari et al. 2020, in bytes for each parameter on 64 ranks.
    #[test]
    fn the_zero_stages_shard_what_their_paper_says() {
        let expected = [16.0, 4.0 + 12.0 / 64.0, 2.0 + 14.0 / 64.0, 16.0 / 64.0];
        for (zero, expected) in expected.into_iter().enumerate() {
            let stage = &memory_of(&format!("count=64 zero={zero}"))[0];
            let bytes = (stage.weights_mib + stage.gradients_mib + stage.optimizer_mib) * MIB;
            assert!(
                (bytes / 8.03e9 / expected - 1.0).abs() < 1e-3,
                "stage {zero}"
            );
        }
    }

    #[test]
    fn a_stage_holds_the_micro_batches_of_its_warm_up() {
        // Interleaved, the first holds pp (1 + (pp - 1) / (pp vp)) (Korthikanti et al. 2022).
        let cases = [
            ("gbs=8", [4.0, 3.0, 2.0, 1.0]),
            ("gbs=2", [2.0, 2.0, 2.0, 1.0]),
            ("gbs=8 vp=2", [5.5, 4.5, 3.5, 2.5]),
        ];
        for (words, expected) in cases {
            let stages = memory_of(&format!("count=4 pp=4 {words}"));
            let found: Vec<f64> = stages
                .iter()
                .map(|stage| stage.micro_batches_in_flight)
                .collect();
            assert_eq!(found, expected, "{words}");
        }
    }

    #[test]
    fn what_is_offloaded_turns_up_on_the_host() {
        let kept = &memory_of("count=8")[0];
        let offloaded = &memory_of("count=8 offload_optimizer=0.25")[0];
        assert_eq!(kept.host_mib, 0.0);
        assert_eq!(offloaded.host_mib, 0.25 * kept.optimizer_mib);
        assert_eq!(offloaded.optimizer_mib, 0.75 * kept.optimizer_mib);
    }
}
