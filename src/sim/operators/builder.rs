//! Lists the operators of a transformer layer, and the work of the output layer.

use super::operator::{ACTIVATION_BYTES, Attention, Matmul, MatmulKind, Operator, Work};
use crate::job::Modules;
use crate::job::shard::{AttentionShard, LayerShard, Projection};
use crate::job::terms::{Kernels, Module, Stack};
use crate::sim::constants::{Constant as C, Tuning};
use crate::sim::setup::Setup;

/// Dropout adds a mask and a dropped copy to each stored score (Korthikanti et al. 2022).
const DROPOUT_SCORE_BYTES: f64 = 3.0;
/// An unfused loss casts the logits to 32 bits and passes over them several times.
const UNFUSED_LOSS_PASSES: f64 = 3.5;
/// More than any layer has.
const MOST_OPERATORS: usize = 36;

/// The operators of one layer, in the order of its forward pass.
pub fn transformer_layer(setup: &Setup, shard: &LayerShard, tuning: &Tuning) -> Vec<Operator> {
    let mut builder = Builder::new(setup, tuning);
    builder.norm();
    builder.attention(&shard.attention);
    builder.norm();
    if shard.experts > 0.0 {
        builder.mlp(shard.mlp_width, &[Module::SharedExperts, Module::Experts]);
        builder.routed_experts(shard);
    } else {
        builder.mlp(shard.mlp_width, &[Module::Mlp]);
    }
    builder.residual(&[]).is_closing = true;
    builder.operators
}

/// The work of the output layer and of the loss.
pub fn output_layer(setup: &Setup) -> [Work; 2] {
    let rows = setup.tokens() * f64::from(1 + setup.model.mtp_layers);
    let outputs = f64::from(setup.model.vocab) / f64::from(setup.layout.tp);
    let passes = if setup.fused_loss {
        1.0
    } else {
        UNFUSED_LOSS_PASSES
    };
    [
        Work::Matmul(Matmul {
            kind: MatmulKind::Plain,
            rows,
            inputs: f64::from(setup.model.hidden),
            outputs,
            matrices: 1.0,
        }),
        Work::Elementwise(passes * 2.0 * rows * outputs * ACTIVATION_BYTES),
    ]
}

struct Builder<'a> {
    setup: &'a Setup,
    tuning: &'a Tuning,
    operators: Vec<Operator>,
    tokens: f64,
    hidden: f64,
    /// Numbers in the rank's part of the residual stream.
    residual_numbers: f64,
    /// Bytes in which a matmul's input is kept, for the sake of the weight gradient.
    operand_bytes: f64,
    /// Bytes in which the input of an activation function is kept.
    gate_bytes: f64,
}

impl<'a> Builder<'a> {
    fn new(setup: &'a Setup, tuning: &'a Tuning) -> Self {
        let (tokens, hidden) = (setup.tokens(), f64::from(setup.model.hidden));
        let is_frozen = setup.model.is_frozen();
        // MLPerf's fine-tuning recipes keep the input of the activation function in 8 bits.
        let has_narrow_gates =
            is_frozen && setup.precision.is_quantised() && setup.stack == Stack::Mlperf;
        Self {
            setup,
            tuning,
            operators: Vec::with_capacity(MOST_OPERATORS),
            tokens,
            hidden,
            residual_numbers: setup.residual_numbers(),
            operand_bytes: if is_frozen {
                0.0
            } else {
                setup.precision.bytes()
            },
            gate_bytes: if has_narrow_gates {
                1.0
            } else {
                ACTIVATION_BYTES
            },
        }
    }

    fn add(&mut self, modules: &[Module], work: Work) -> &mut Operator {
        let index = self.operators.len();
        self.operators.push(Operator {
            modules: modules.iter().copied().collect::<Modules>(),
            work,
            saved_bytes: 0.0,
            is_closing: false,
        });
        &mut self.operators[index]
    }

    fn linear(&mut self, modules: &[Module], rows: f64, projection: Projection) -> &mut Operator {
        let matmul = Matmul {
            kind: MatmulKind::Linear,
            rows,
            inputs: projection.inputs,
            outputs: projection.outputs,
            matrices: 1.0,
        };
        self.add(modules, Work::Matmul(matmul))
    }

    /// Work that reads and writes `numbers` activations in all.
    fn elementwise(&mut self, modules: &[Module], numbers: f64) -> &mut Operator {
        self.add(modules, Work::Elementwise(numbers * ACTIVATION_BYTES))
    }

    /// An adapter's matmuls are thin, so its dropout, scaling and sum set its time.
    fn adapter(&mut self, modules: &[Module], beside: Projection) {
        if self.setup.model.is_frozen() {
            let numbers = self.tokens * (beside.inputs + beside.outputs);
            self.elementwise(modules, numbers * self.tuning[C::AdapterTraffic]);
        }
    }

    fn tensor_exchange(&mut self, modules: &[Module]) {
        if self.setup.layout.tp > 1 {
            let bytes = self.tokens * self.hidden * ACTIVATION_BYTES;
            self.add(modules, Work::TensorExchange(bytes));
        }
    }

    fn norm(&mut self) {
        let numbers = self.residual_numbers;
        // An adapter needs the input that a frozen matmul does not; one of the two norms feeds it.
        let adapter_bytes = f64::from(self.setup.model.is_frozen());
        let saved_bytes = numbers * (self.operand_bytes + adapter_bytes);
        self.elementwise(&[Module::Norms], 2.0 * numbers)
            .saved_bytes = saved_bytes;
    }

    fn residual(&mut self, modules: &[Module]) -> &mut Operator {
        let numbers = self.residual_numbers;
        let mask = f64::from(self.setup.techniques.dropout);
        let operator = self.elementwise(modules, (3.0 + 2.0 * mask) * numbers);
        operator.saved_bytes = mask * numbers;
        operator
    }

    fn attention(&mut self, shard: &AttentionShard) {
        let tokens = self.tokens;
        self.queries_keys_and_values(shard);
        self.core_attention(shard);

        // The result outlives a recompute of the scores, since the next matmul needs it.
        let mut result_bytes = ACTIVATION_BYTES;
        if self.setup.precision.is_quantised() {
            result_bytes += self.operand_bytes;
        }
        if self.setup.layout.cp > 1 {
            result_bytes += ACTIVATION_BYTES * self.tuning[C::ContextBuffers];
        }
        self.elementwise(&[], 0.0).saved_bytes = tokens * shard.value_width * result_bytes;

        self.linear(&[Module::OutputProjection], tokens, shard.output);
        self.adapter(&[Module::OutputProjection], shard.output);
        self.tensor_exchange(&[Module::OutputProjection]);
        let sum_bytes = self.residual_numbers * ACTIVATION_BYTES;
        self.residual(&[Module::OutputProjection]).saved_bytes += sum_bytes;
    }

    fn queries_keys_and_values(&mut self, shard: &AttentionShard) {
        let tokens = self.tokens;
        self.tensor_exchange(&[Module::QkvProjection]);
        let modules: &[Module] = if shard.down.weights() > 0.0 {
            // The projection down is replicated, and runs on the rank's own part of the sequence.
            let rows = tokens / f64::from(self.setup.layout.tp);
            let saved_bytes = rows * shard.down.outputs * 2.0 * ACTIVATION_BYTES;
            self.linear(&[Module::QkvProjection], rows, shard.down)
                .saved_bytes = saved_bytes;
            let modules = &[Module::QkvProjection, Module::LatentProjection];
            self.linear(modules, tokens, shard.key_value);
            modules
        } else {
            &[Module::QkvProjection]
        };
        self.linear(modules, tokens, shard.query);
        self.adapter(modules, shard.query);

        let kv_width = if self.setup.family.repeats_kv_heads {
            shard.query_width + shard.value_width
        } else {
            shard.kv_width
        };
        let rotation =
            self.elementwise(modules, 2.0 * tokens * (shard.query_width + shard.kv_width));
        rotation.saved_bytes = tokens * (shard.query_width + kv_width) * ACTIVATION_BYTES;
    }

    fn core_attention(&mut self, shard: &AttentionShard) {
        let setup = self.setup;
        if setup.layout.cp > 1 {
            let bytes =
                self.tokens * f64::from(setup.layout.cp) * shard.kv_width * ACTIVATION_BYTES;
            self.add(&[Module::CoreAttention], Work::ContextExchange(bytes));
        }
        let mut attention = Attention {
            queries: self.tokens * shard.heads,
            keys: setup.model.attention_span(setup.seq),
            width: (shard.query_width + shard.value_width) / shard.heads,
            is_fused: setup.flash_attention,
        };
        let mut score_bytes = 0.0;
        if !attention.is_fused {
            // Every score is formed, masked or not.
            attention.keys = f64::from(setup.seq);
            score_bytes =
                ACTIVATION_BYTES + f64::from(setup.techniques.dropout) * DROPOUT_SCORE_BYTES;
        }
        let operator = self.add(&[Module::CoreAttention], Work::Attention(attention));
        operator.saved_bytes = attention.queries * attention.keys * score_bytes;
    }

    /// The dense MLP or the shared experts, which are part of the `whole` modules.
    fn mlp(&mut self, width: f64, whole: &[Module]) {
        if width == 0.0 {
            return;
        }
        let (tokens, hidden) = (self.tokens, self.hidden);
        let numbers = tokens * width;
        let input_bytes = numbers * self.gate_bytes;
        self.tensor_exchange(whole);
        self.linear(whole, tokens, Projection::new(hidden, width))
            .saved_bytes = input_bytes;
        if self.setup.model.gated_mlp {
            let up = self.linear(whole, tokens, Projection::new(hidden, width));
            up.modules = up.modules.with(Module::MlpUp);
            up.saved_bytes = input_bytes;
        }
        let activation = self.activation(whole, numbers);
        activation.modules = activation.modules.with(Module::MlpActivation);

        let closing = self.operators.len();
        self.linear(whole, tokens, Projection::new(width, hidden));
        self.tensor_exchange(whole);
        for operator in &mut self.operators[closing..] {
            operator.is_closing = true;
        }
    }

    /// An activation function with `numbers` results.
    fn activation(&mut self, modules: &[Module], numbers: f64) -> &mut Operator {
        let mut saved_bytes = self.operand_bytes;
        if self.setup.model.gated_mlp && self.setup.techniques.kernels == Kernels::Eager {
            // Unfused, the gate's result is kept beside the product.
            saved_bytes += ACTIVATION_BYTES;
        }
        let operator = self.elementwise(modules, (self.setup.model.gates() + 1.0) * numbers);
        operator.saved_bytes = numbers * saved_bytes;
        operator
    }

    fn routed_experts(&mut self, shard: &LayerShard) {
        let (model, hidden, width) = (&self.setup.model, self.hidden, shard.expert_width);
        let padding = self.setup.techniques.capacity_factor.unwrap_or(1.0);
        let rows = self.tokens * shard.rows_per_token * padding;
        let row_bytes = rows * hidden * ACTIVATION_BYTES;
        let first = Matmul {
            kind: MatmulKind::Grouped,
            rows,
            inputs: hidden,
            outputs: model.gates() * width,
            matrices: shard.experts,
        };
        let second = Matmul {
            inputs: width,
            outputs: hidden,
            ..first
        };

        let sorted_bytes = rows * hidden * self.operand_bytes;
        self.add(&[Module::Experts], Work::Sorting(2.0 * row_bytes))
            .saved_bytes = sorted_bytes;
        self.expert_traffic(padding, row_bytes);
        let input_bytes = rows * first.outputs * self.gate_bytes;
        self.add(&[Module::Experts, Module::ExpertInput], Work::Matmul(first))
            .saved_bytes = input_bytes;
        self.activation(&[Module::Experts, Module::ExpertActivation], rows * width);
        self.add(&[Module::Experts], Work::Matmul(second));
        if model.biases && !self.setup.has_fused_experts(self.setup.precision) {
            let numbers = rows * (first.outputs + hidden) * self.tuning[C::ExpertBiasTraffic];
            self.elementwise(&[Module::Experts], 2.0 * numbers);
        }
        self.expert_traffic(padding, row_bytes);
        // The router's gradient needs the experts' results.
        let result_bytes = row_bytes * self.tuning[C::CombineBuffers];
        self.add(&[Module::Experts], Work::Sorting(2.0 * row_bytes))
            .saved_bytes = result_bytes;
    }

    /// One way between the tokens' ranks and the experts'.
    fn expert_traffic(&mut self, padding: f64, row_bytes: f64) {
        let layout = self.setup.layout;
        if layout.ep > 1 {
            let own_tokens = self.tokens / f64::from(layout.tp);
            let bytes = own_tokens * self.hidden * ACTIVATION_BYTES * padding;
            self.add(&[Module::Experts], Work::Dispatch(bytes));
        }
        if layout.etp > 1 {
            self.add(&[Module::Experts], Work::ExpertExchange(row_bytes));
        }
    }
}
