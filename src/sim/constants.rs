//! The fitted constants: what each means, and what is believed of it before any measurement.

use std::ops::{Index, IndexMut};

/// Rises whenever a constant is added, is retired or changes its meaning.
pub const REVISION: u32 = 2;

/// What a constant helps to predict. The two are fitted apart, since no measurement links them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Aspect {
    Time,
    Memory,
}

/// A log-normal belief: `centre`, give or take a factor of `exp(spread)`.
#[derive(Clone, Copy, Debug)]
pub struct Prior {
    pub centre: f64,
    pub spread: f64,
}

/// One row of the table of constants.
#[derive(Clone, Copy, Debug)]
pub struct Definition {
    pub constant: Constant,
    pub name: &'static str,
    pub meaning: &'static str,
    pub aspect: Aspect,
    pub prior: Prior,
}

/// Each row is a meaning, a variant, its name in a profile, and its prior's centre and spread.
macro_rules! constants {
    ($($aspect:ident {
        $(#[doc = $meaning:literal] $variant:ident $name:literal $centre:literal $spread:literal,)*
    })*) => {
        /// A constant that all hardware shares.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Constant { $($(#[doc = $meaning] $variant,)*)* }

        pub const DEFINITIONS: &[Definition] = &[$($(Definition {
            constant: Constant::$variant,
            name: $name,
            meaning: $meaning.trim_ascii_start(),
            aspect: Aspect::$aspect,
            prior: Prior { centre: $centre, spread: $spread },
        },)*)*];
    };
}

constants! {
    Time {
        /// Sustained matmul rate over the best that a micro-benchmark reaches
        Matmul "matmul" 0.9 0.08,
        /// Share of the FP8 peak's advantage that is realised
        MatmulFp8 "matmul_fp8" 0.95 0.05,
        /// Share of the MXFP8 peak's advantage that is realised
        MatmulMxfp8 "matmul_mxfp8" 0.9 0.05,
        /// Share of the FP4 peak's advantage that is realised
        MatmulFp4 "matmul_fp4" 0.75 0.12,
        /// Share of the INT8 peak's advantage that is realised
        MatmulInt8 "matmul_int8" 0.85 0.1,
        /// Exponent on a peak beyond the format's natural multiple of BF16, which power limits
        MatmulSurplus "matmul_surplus" 0.4 0.5,
        /// What an untuned stack adds to a matmul's time, for each PFLOP/s of the BF16 peak
        StockLoss "stock_loss" 0.08 0.4,
        /// Rate of the experts' grouped matmul over a plain one, on large shapes
        MatmulGrouped "matmul_grouped" 0.92 0.06,
        /// Time of a matmul's memory traffic over one pass at full bandwidth
        OperandPasses "operand_passes" 1.0 0.5,
        /// Results that a matmul's last, partly filled wave of tiles leaves undone
        MatmulTail "matmul_tail" 5e5 0.8,
        /// Traffic of a grouped matmul over that of a plain one
        GroupedPasses "grouped_passes" 1.5 0.5,
        /// The share of it that fused expert kernels leave
        GroupedFused "grouped_fused" 0.5 0.5,
        /// Time to add a weight gradient in place over one pass at full bandwidth
        GradientPasses "gradient_passes" 1.2 0.4,
        /// Rate of fused attention on long sequences over the BF16 peak
        Attention "attention" 0.6 0.1,
        /// Attention's gain from doubled exponential units
        AttentionFastSoftmax "attention_fast_softmax" 1.2 0.15,
        /// What running in 8 bits adds to attention's rate
        AttentionFp8Gain "attention_fp8_gain" 0.1 0.7,
        /// Rate of a portable attention kernel over the vendor's
        AttentionPortable "attention_portable" 0.8 0.15,
        /// Attention rate of an untuned stack
        AttentionStock "attention_stock" 0.9 0.1,
        /// Keys' worth of work that each query wastes
        AttentionWaste "attention_waste" 600.0 0.3,
        /// Width of a head whose arithmetic takes as long as the softmax
        SoftmaxWidth "softmax_width" 100.0 0.6,
        /// Bytes moved per attention score in the forward pass, without fused attention
        ScoreBytes "score_bytes" 9.5 0.15,
        /// What dropout multiplies those bytes by
        ScoreDropout "score_dropout" 1.3 0.2,
        /// Time of norms, residuals and activations over one pass at full bandwidth
        ElementwiseTraffic "elementwise_traffic" 1.5 0.3,
        /// What eager kernels add to that time
        ElementwiseEager "elementwise_eager" 0.3 0.6,
        /// What a compiler of the whole step multiplies that time by
        ElementwiseXla "elementwise_xla" 0.7 0.3,
        /// Passes over a matmul's inputs and outputs to quantise them
        CastTraffic "cast_traffic" 0.7 0.6,
        /// What kernels other than the vendor's multiply those passes by
        CastPortable "cast_portable" 2.0 0.5,
        /// Passes over a matmul's inputs and outputs that its adapter adds
        AdapterTraffic "adapter_traffic" 2.0 0.5,
        /// Passes over the experts' outputs to add biases
        ExpertBiasTraffic "expert_bias_traffic" 1.0 0.7,
        /// Time to sort tokens to experts and back over the least traffic
        RoutingTraffic "routing_traffic" 1.5 0.5,
        /// Share of sorting and dispatch that fused expert kernels leave
        RoutingFused "routing_fused" 0.5 0.5,
        /// Device time between the kernels of one operation, forward and backward
        KernelSeconds "kernel_seconds" 6e-6 0.5,
        /// Host time to launch one operation, forward and backward
        LaunchSeconds "launch_seconds" 1e-4 0.5,
        /// What eager kernels multiply that time by
        LaunchEager "launch_eager" 0.8 0.3,
        /// Host time of a forward pass in evaluation over one in training
        LaunchEvaluation "launch_evaluation" 1.2 0.4,
        /// The share of the host's time that captured graphs leave
        LaunchGraphs "launch_graphs" 0.5 0.5,
        /// The share left on rack-scale systems, whose recipes avoid waiting for the host
        LaunchRack "launch_rack" 0.6 0.5,
        /// The share left in an evaluation by fused expert kernels
        LaunchFused "launch_fused" 0.3 0.7,
        /// Operations that sorting tokens in one direction takes
        LaunchesRouting "launches_routing" 35.0 0.4,
        /// Operations of a matmul with an adapter
        LaunchesLora "launches_lora" 4.0 0.4,
        /// Operations of a quantised matmul
        LaunchesQuantised "launches_quantised" 1.4 0.3,
        /// Operations of a collective inside a layer
        LaunchesTensor "launches_tensor" 4.0 0.3,
        /// What the adapters' own collectives multiply them by
        LaunchesLoraTensor "launches_lora_tensor" 4.0 0.5,
        /// Operations that context parallelism adds to a layer
        LaunchesContext "launches_context" 8.0 0.5,
        /// Share of the scale-up bandwidth that a collective reaches
        ScaleUp "scale_up" 0.7 0.15,
        /// Share of the scale-out bandwidth that a collective reaches
        ScaleOut "scale_out" 0.8 0.12,
        /// Latency of a collective per doubling of its group
        HopSeconds "hop_seconds" 1.2e-5 0.5,
        /// Delay from overlapped tensor-parallel traffic over its time on the wire
        TensorExposed "tensor_exposed" 0.35 0.4,
        /// The same for portable kernels without overlap, where ranks also wait for the slowest
        TensorBlocking "tensor_blocking" 1.1 0.2,
        /// The same for traffic that the vendor's kernels run beside the weight gradients
        TensorAsync "tensor_async" 0.2 0.4,
        /// Delay from context-parallel traffic over its time on the wire
        ContextExposed "context_exposed" 0.4 0.6,
        /// Time of a dispatch inside the server over that of a plain collective
        DispatchNear "dispatch_near" 1.1 0.3,
        /// Time of a dispatch beyond the server over that of a plain collective
        DispatchFar "dispatch_far" 0.9 0.15,
        /// What an all-to-all multiplies the time beyond the server by, as its flows collide
        DispatchAllToAll "dispatch_all_to_all" 1.3 0.3,
        /// Delay from a dispatch that overlaps another micro-batch over its time on the wire
        ExpertExposed "expert_exposed" 0.45 0.4,
        /// Delay from overlapped transfers between stages over their time on the wire
        PipelineExposed "pipeline_exposed" 0.2 0.7,
        /// Latency of one transfer between stages
        PipelineSeconds "pipeline_seconds" 1e-4 0.8,
        /// Delay from the overlapped exchange of gradients and weights over its time on the wire
        DataExposed "data_exposed" 0.35 0.5,
        /// Delay from FSDP's overlapped gathers over their time on the wire
        ShardExposed "shard_exposed" 0.3 0.25,
        /// Delay from offloaded activations over their time on the host's link
        OffloadExposed "offload_exposed" 0.2 0.5,
        /// Time of the optimizer over one pass at full bandwidth
        OptimizerTraffic "optimizer_traffic" 1.8 0.5,
        /// Fixed cost of a step
        StepSeconds "step_seconds" 5e-3 0.8,
        /// Share of a step lost waiting for the slowest replica, per doubling of the replicas
        Stragglers "stragglers" 0.004 0.7,
        /// Variance of random delays per second of work; the wait grows with each doubling
        JitterSeconds "jitter_seconds" 1e-5 1.2,
        /// Deviation of a micro-batch's expert time between replicas under learned routing
        Imbalance "imbalance" 0.5 0.7,
        /// Extra load on the busiest rank of an expert-parallel group under learned routing
        ExpertSkew "expert_skew" 0.2 0.6,
        /// Extra cost outside matmuls of a family's first software
        YoungOverhead "young_overhead" 0.6 0.5,
        /// Extra cost of matmuls in a family's first software
        YoungMatmul "young_matmul" 0.1 0.7,
        /// Years in which those extra costs fall by a factor of e
        MaturityYears "maturity_years" 1.2 0.4,
        /// Extra cost of attention in a family's first software
        YoungAttention "young_attention" 0.8 0.5,
        /// Years in which that cost falls by a factor of e
        AttentionYears "attention_years" 2.0 0.4,
        /// Start-up inside the timed part of a pre-training run, in a benchmark's first round
        StartupSeconds "startup_seconds" 4.0 0.7,
        /// Start-up inside the timed part of a fine-tuning run, in a benchmark's first round
        StartupLoraSeconds "startup_lora_seconds" 15.0 0.6,
        /// Years in which submitters cut it by a factor of e, by warming up before the clock starts
        StartupYears "startup_years" 0.7 0.4,
        /// Cost of changing from FP4 to FP8 during a run
        SwitchSeconds "switch_seconds" 20.0 1.0,
        /// Fixed cost of an evaluation
        EvalSeconds "eval_seconds" 0.15 1.0,
        /// Scored samples over the RCP mean: faster runs are normalised up, slower ones are not
        SampleMargin "sample_margin" 1.01 0.02,
        /// Extra samples that FP4 needs to converge
        SamplesFp4 "samples_fp4" 1.03 0.04,
    }
    Memory {
        /// Stored activations over the count of their tensors
        Activations "activations" 1.03 0.05,
        /// Extra copies of the attention output under context parallelism
        ContextBuffers "context_buffers" 1.0 0.7,
        /// Copies of the experts' results that are kept for the router's gradient
        CombineBuffers "combine_buffers" 0.7 0.5,
        /// Unsharded copies of a micro-batch's hidden states
        GatherBuffers "gather_buffers" 2.0 0.6,
        /// Copies of the MLP's widest tensor in the backward pass
        BackwardBuffers "backward_buffers" 0.5 0.7,
        /// Layers' worth of placeholder weight gradients
        GradientBuffers "gradient_buffers" 1.0 0.5,
        /// Layers' worth of weights and gradients that FSDP holds unsharded
        GatheredLayers "gathered_layers" 2.5 0.3,
        /// Bytes per embedding weight while its gradient is formed
        EmbeddingBytes "embedding_bytes" 4.0 0.5,
        /// Bytes per logit with a fused loss
        FusedLogitBytes "fused_logit_bytes" 2.0 0.4,
        /// Bytes per logit without a fused loss
        UnfusedLogitBytes "unfused_logit_bytes" 10.0 0.2,
        /// Libraries' workspaces
        WorkspaceMib "workspace_mib" 200.0 1.0,
        /// The allocator's reserve, as a share of the saved activations
        ReserveActivations "reserve_activations" 0.05 0.5,
        /// The allocator's reserve, as a share of the temporaries
        ReserveBuffers "reserve_buffers" 0.3 0.6,
        /// What the runtime and the collectives' library hold outside the allocator
        RuntimeMib "runtime_mib" 1500.0 0.5,
    }
}

/// A value for every [`Constant`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Constants([f64; DEFINITIONS.len()]);

impl Constants {
    pub fn from_fn(mut value: impl FnMut(&Definition) -> f64) -> Self {
        Self(std::array::from_fn(|index| value(&DEFINITIONS[index])))
    }
}

impl Index<Constant> for Constants {
    type Output = f64;

    fn index(&self, constant: Constant) -> &f64 {
        &self.0[constant as usize]
    }
}

impl IndexMut<Constant> for Constants {
    fn index_mut(&mut self, constant: Constant) -> &mut f64 {
        &mut self.0[constant as usize]
    }
}

/// A factor that belongs to a family or to an accelerator. It is 1 for unmeasured hardware.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Factor {
    Matmul,
    Quantised,
    Attention,
    Overhead,
    Traffic,
    Speed,
    Site,
}

impl Factor {
    pub const ALL: [Self; 7] = [
        Self::Matmul,
        Self::Quantised,
        Self::Attention,
        Self::Overhead,
        Self::Traffic,
        Self::Speed,
        Self::Site,
    ];

    pub fn is_of_family(self) -> bool {
        !matches!(self, Self::Speed | Self::Site)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Matmul => "matmul",
            Self::Quantised => "quantised",
            Self::Attention => "attention",
            Self::Overhead => "overhead",
            Self::Traffic => "traffic",
            Self::Speed => "speed",
            Self::Site => "site",
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Matmul => "The family's matmul rate",
            Self::Quantised => "The family's gain from 8 and 4 bits",
            Self::Attention => "The family's attention rate",
            Self::Overhead => "The family's memory-bound work and fixed costs",
            Self::Traffic => "The time of the family's collectives",
            Self::Speed => "The accelerator's arithmetic rate within its family",
            Self::Site => "Time on your cluster over time on the published ones",
        }
    }

    /// The spread of its log-normal prior around 1.
    pub fn spread(self) -> f64 {
        match self {
            Self::Matmul | Self::Quantised => 0.06,
            Self::Attention => 0.14,
            Self::Overhead | Self::Traffic => 0.15,
            Self::Speed => 0.03,
            Self::Site => 0.25,
        }
    }
}

/// The constants as they apply to one accelerator.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tuning {
    shared: Constants,
    factors: [f64; Factor::ALL.len()],
}

impl Tuning {
    pub fn new(shared: Constants, factor: impl FnMut(Factor) -> f64) -> Self {
        Self {
            shared,
            factors: Factor::ALL.map(factor),
        }
    }

    /// What is believed before any measurement.
    pub fn of_priors() -> Self {
        Self::new(
            Constants::from_fn(|definition| definition.prior.centre),
            |_| 1.0,
        )
    }

    /// 1, and `constant` more where it `applies`. Such a factor stays above 1 in any fit.
    pub fn plus(&self, applies: bool, constant: Constant) -> f64 {
        if applies { 1.0 + self[constant] } else { 1.0 }
    }

    /// `constant` where it `applies`, and otherwise 1.
    pub fn when(&self, applies: bool, constant: Constant) -> f64 {
        if applies { self[constant] } else { 1.0 }
    }
}

impl Index<Constant> for Tuning {
    type Output = f64;

    fn index(&self, constant: Constant) -> &f64 {
        &self.shared[constant]
    }
}

impl IndexMut<Constant> for Tuning {
    fn index_mut(&mut self, constant: Constant) -> &mut f64 {
        &mut self.shared[constant]
    }
}

impl Index<Factor> for Tuning {
    type Output = f64;

    fn index(&self, factor: Factor) -> &f64 {
        &self.factors[factor as usize]
    }
}

impl IndexMut<Factor> for Tuning {
    fn index_mut(&mut self, factor: Factor) -> &mut f64 {
        &mut self.factors[factor as usize]
    }
}
