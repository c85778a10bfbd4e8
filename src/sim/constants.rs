//! The fitted constants: what each means, and what is believed of it before any measurement.

use std::ops::{Index, IndexMut};

/// Rises whenever a constant is added, is retired or changes its meaning, so that older profiles get a warning.
pub const REVISION: u32 = 1;

/// What a constant helps to predict. The two are fitted apart, since no measurement links them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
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
    pub subject: Subject,
    pub prior: Prior,
}

macro_rules! constants {
    ($($subject:ident { $($variant:ident $name:literal $centre:literal $spread:literal $meaning:literal;)* })*) => {
        /// A constant that all hardware shares.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Constant { $($($variant,)*)* }

        pub const DEFINITIONS: &[Definition] = &[$($(Definition {
            constant: Constant::$variant,
            name: $name,
            meaning: $meaning,
            subject: Subject::$subject,
            prior: Prior { centre: $centre, spread: $spread },
        },)*)*];
    };
}

constants! {
    Time {
        Matmul "matmul" 0.9 0.1 "Sustained matmul rate over the best that a micro-benchmark reaches";
        MatmulFp8 "matmul_fp8" 0.95 0.04 "Share of the FP8 peak's advantage that is realised";
        MatmulMxfp8 "matmul_mxfp8" 0.9 0.05 "The same for MXFP8";
        MatmulFp4 "matmul_fp4" 0.75 0.12 "The same for FP4";
        MatmulInt8 "matmul_int8" 0.9 0.1 "The same for INT8";
        MatmulSurplus "matmul_surplus" 0.4 0.5 "Exponent on a peak beyond the format's natural multiple of BF16, which power limits";
        MatmulStock "matmul_stock" 0.85 0.15 "Matmul rate of an untuned stack";
        MatmulGrouped "matmul_grouped" 0.8 0.15 "Rate of the experts' grouped matmul over a plain one";
        MatmulFused "matmul_fused" 1.2 0.15 "Its gain from fused expert kernels";
        OperandTraffic "operand_traffic" 0.3 0.5 "Share of a matmul's memory traffic that arithmetic does not hide";
        GradientTraffic "gradient_traffic" 0.4 0.6 "The same for accumulating weight gradients";
        Attention "attention" 0.45 0.1 "Rate of fused attention over the BF16 peak";
        AttentionFastSoftmax "attention_fast_softmax" 1.2 0.15 "Its gain from doubled exponential units";
        AttentionFp8 "attention_fp8" 1.1 0.15 "Its gain from the FP8 attention of MLPerf stacks";
        AttentionNarrow "attention_narrow" 1.3 0.1 "Its cost with heads narrower than 128";
        ScoreBytes "score_bytes" 20.0 0.4 "Bytes moved per attention score without fused attention";
        ElementwiseTraffic "elementwise_traffic" 1.6 0.3 "Time of norms, residuals and activations over one pass at full bandwidth";
        CastTraffic "cast_traffic" 0.7 0.6 "Passes over a matmul's inputs and outputs to quantise them";
        ExpertBiasTraffic "expert_bias_traffic" 1.0 0.7 "Passes over the experts' outputs to add biases";
        RoutingTraffic "routing_traffic" 1.3 0.5 "Time to sort tokens to experts and back over the least traffic";
        RoutingFused "routing_fused" 0.5 0.5 "Share of routing and dispatch that fused expert kernels leave";
        SelectiveRecompute "selective_recompute" 0.08 0.5 "Share of the forward pass that selective recompute repeats";
        CompiledRecompute "compiled_recompute" 0.5 0.3 "The same under a compiler's rematerialisation";
        KernelSeconds "kernel_seconds" 3e-6 0.5 "Device time between two kernels";
        LaunchSeconds "launch_seconds" 1e-4 0.6 "Host time to launch one operation, forward and backward";
        LaunchForward "launch_forward" 0.5 0.5 "The share of it in an evaluation";
        LaunchGraphs "launch_graphs" 0.6 0.5 "The share left by the graph capture of MLPerf stacks";
        LaunchRack "launch_rack" 0.6 0.5 "The share left on rack-scale systems, whose recipes avoid waiting for the host";
        LaunchFused "launch_fused" 0.3 0.7 "The share left in an evaluation by fused expert kernels";
        LaunchesExperts "launches_experts" 100.0 0.4 "Operations that experts add to a layer";
        LaunchesLora "launches_lora" 25.0 0.4 "Operations that adapters add to a layer";
        LaunchesTensor "launches_tensor" 15.0 0.3 "Operations that tensor parallelism adds to a layer";
        LaunchesLoraTensor "launches_lora_tensor" 50.0 0.5 "Operations that the adapters' own tensor-parallel collectives add";
        LaunchesContext "launches_context" 8.0 0.5 "Operations that context parallelism adds to a layer";
        ScaleUp "scale_up" 0.7 0.2 "Share of the scale-up bandwidth that a collective reaches";
        ScaleOut "scale_out" 0.8 0.2 "The same for the scale-out network";
        HopSeconds "hop_seconds" 1.2e-5 0.5 "Latency of a collective per doubling of its group";
        TensorExposed "tensor_exposed" 0.35 0.4 "Delay from overlapped tensor-parallel traffic over its time on the wire";
        ContextExposed "context_exposed" 0.4 0.6 "The same for context-parallel traffic";
        ExpertExposed "expert_exposed" 0.8 0.4 "The same for expert dispatch inside the scale-up domain";
        ExpertNetworkExposed "expert_network_exposed" 0.6 0.5 "The same for expert dispatch beyond it";
        ExpertInterleaved "expert_interleaved" 0.5 0.4 "Share of that left when an interleaved pipeline overlaps two micro-batches";
        PipelineExposed "pipeline_exposed" 0.2 0.7 "Share of the transfers between stages that delays the step";
        PipelineSeconds "pipeline_seconds" 1e-4 0.8 "Latency of one transfer between stages";
        DataExposed "data_exposed" 0.4 0.5 "Delay from the overlapped exchange of gradients and weights over its time on the wire";
        ShardExposed "shard_exposed" 0.35 0.3 "The same for FSDP's gathers";
        OptimizerTraffic "optimizer_traffic" 1.5 0.5 "Time of the optimizer over one pass at full bandwidth";
        StepSeconds "step_seconds" 5e-3 0.8 "Fixed cost of a step";
        Stragglers "stragglers" 0.004 0.7 "Share of a step lost waiting for the slowest replica, per doubling of the replicas";
        Imbalance "imbalance" 1.0 0.5 "Deviation of a micro-batch's expert time between replicas under learned routing, over its mean";
        YoungOverhead "young_overhead" 0.6 0.5 "Extra cost outside matmuls of a family's first software";
        YoungMatmul "young_matmul" 0.1 0.7 "The same for matmuls";
        MaturityYears "maturity_years" 1.2 0.4 "Years in which those extra costs fall by a factor of e";
        StartupSeconds "startup_seconds" 4.0 0.7 "Start-up inside the timed part of a pre-training run, in a benchmark's first round";
        StartupLoraSeconds "startup_lora_seconds" 15.0 0.6 "The same for fine-tuning";
        StartupYears "startup_years" 0.7 0.4 "Years in which submitters cut it by a factor of e, by warming up before the clock starts";
        SwitchSeconds "switch_seconds" 20.0 1.0 "Cost of changing from FP4 to FP8 during a run";
        EvalSeconds "eval_seconds" 0.15 1.0 "Fixed cost of an evaluation";
        SampleMargin "sample_margin" 1.01 0.02 "Scored samples over the RCP mean: faster runs are normalised up, slower ones are not";
        SamplesFp4 "samples_fp4" 1.03 0.04 "Extra samples that FP4 needs to converge";
    }
    Memory {
        Activations "activations" 1.03 0.05 "Stored activations over the count of their tensors";
        ContextBuffers "context_buffers" 1.0 0.7 "Extra copies of the attention output under context parallelism";
        GatherBuffers "gather_buffers" 2.0 0.6 "Unsharded copies of a micro-batch's hidden states";
        BackwardBuffers "backward_buffers" 0.5 0.7 "Copies of the MLP's widest tensor in the backward pass";
        GradientBuffers "gradient_buffers" 1.0 0.5 "Layers' worth of placeholder weight gradients";
        EmbeddingBytes "embedding_bytes" 4.0 0.5 "Bytes per embedding weight while its gradient is formed";
        FusedLogitBytes "fused_logit_bytes" 2.0 0.4 "Bytes per logit with a fused loss";
        UnfusedLogitBytes "unfused_logit_bytes" 10.0 0.2 "Bytes per logit without one";
        WorkspaceMib "workspace_mib" 200.0 1.0 "Libraries' workspaces";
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

/// The constants as they apply to one accelerator. The factors are 1 for hardware that was never measured.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tuning {
    pub shared: Constants,
    /// The family's matmul rate.
    pub matmul: f64,
    /// The family's attention rate.
    pub attention: f64,
    /// The family's cost of memory-bound work and fixed costs.
    pub overhead: f64,
    /// The accelerator's arithmetic rate within its family.
    pub speed: f64,
    /// Time on the user's own cluster over time on the published ones.
    pub site: f64,
}

impl Index<Constant> for Tuning {
    type Output = f64;

    fn index(&self, constant: Constant) -> &f64 {
        &self.shared[constant]
    }
}
