//! A layer's operators, and the bytes that they keep under a policy of recompute.

use super::builder;
use super::operator::{ACTIVATION_BYTES, Operator, RecomputePolicy};
use crate::job::shard::LayerShard;
use crate::sim::constants::Tuning;
use crate::sim::setup::Setup;

/// One rank's part of one layer, for one micro-batch.
#[derive(Debug, Default)]
pub struct Layer {
    pub operators: Vec<Operator>,
    /// The layer's input, which is kept under every policy.
    input_bytes: f64,
}

impl Layer {
    pub fn new(setup: &Setup, shard: &LayerShard, tuning: &Tuning) -> Self {
        Self {
            operators: builder::transformer_layer(setup, shard, tuning),
            input_bytes: setup.residual_numbers() * ACTIVATION_BYTES,
        }
    }

    /// The bytes that wait for the backward pass.
    pub fn saved_bytes(&self, policy: RecomputePolicy) -> f64 {
        let kept = self.kept(policy).map(|operator| operator.saved_bytes);
        self.input_bytes + kept.sum::<f64>()
    }

    /// Those of them that wait in host memory.
    pub fn offloaded_bytes(&self, setup: &Setup, policy: RecomputePolicy) -> f64 {
        let share = setup.techniques.offload_activations;
        if share == 0.0 {
            return 0.0;
        }
        let Some(modules) = setup.techniques.offload_modules else {
            return share * self.saved_bytes(policy);
        };
        // A module offloads its input, which the operator before it has saved.
        let mut bytes = 0.0;
        let mut waiting = self.input_bytes;
        for operator in &self.operators {
            if modules.overlaps(operator.modules) {
                bytes += std::mem::take(&mut waiting);
            }
            if operator.saved_bytes > 0.0 {
                let is_kept = !policy.recomputes(operator);
                waiting = if is_kept { operator.saved_bytes } else { 0.0 };
            }
        }
        share * bytes
    }

    fn kept(&self, policy: RecomputePolicy) -> impl Iterator<Item = &Operator> {
        let operators = self.operators.iter();
        operators.filter(move |operator| !policy.recomputes(operator))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::job::Modules;
    use crate::job::terms::Module;
    use crate::sim::operators::Work;
    use crate::sim::tests::setup;

    const GPT3: &str = "model=gpt3-175b accelerator=a100-sxm count=8 seq=2048 tp=8 \
                        flash_attention=false";

    fn dense_layer(setup: &Setup) -> Layer {
        Layer::new(setup, &setup.shards().dense, &Tuning::of_priors())
    }

    /// Table 2 of Korthikanti et al. 2022, in bytes for each number of the residual stream.
    #[test]
    fn saved_bytes_are_those_of_the_published_formulas() {
        let (tp, scores) = (8.0, 5.0 * 96.0 * 2048.0 / 12288.0);
        let nothing = RecomputePolicy::Selective(Modules::NONE);
        let attention = RecomputePolicy::Selective(Modules::NONE.with(Module::CoreAttention));
        let cases = [
            (false, nothing, 10.0 + (24.0 + scores) / tp),
            (true, nothing, (34.0 + scores) / tp),
            (false, attention, 10.0 + 24.0 / tp),
            (true, attention, 34.0 / tp),
            (false, RecomputePolicy::Full, 2.0),
        ];
        for (sequence_parallel, policy, expected) in cases {
            let setup = setup(&format!("{GPT3} sequence_parallel={sequence_parallel}"));
            let found = dense_layer(&setup).saved_bytes(policy) / (2048.0 * 12288.0);
            assert_eq!(found, expected, "{policy:?}");
        }
    }

    #[test]
    fn the_matmuls_have_24_operations_for_each_token_and_square_of_the_hidden_size() {
        let mut flops = 0.0;
        for operator in dense_layer(&setup(GPT3)).operators {
            if let Work::Matmul(matmul) = operator.work {
                flops += matmul.flops();
            }
        }
        assert_eq!(flops, 24.0 * 2048.0 * 12288.0 * 12288.0 / 8.0);
    }
}
