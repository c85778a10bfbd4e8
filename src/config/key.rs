//! What a config can tell.

use std::fmt;

use crate::job::Input;

/// An input of the simulator, or a fact from which inputs follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Input(Input),
    Fact(Fact),
}

/// What configs say besides the simulator's inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Fact {
    /// Data-parallel replicas.
    Dp,
    /// Micro-batches of one replica in a step.
    MicroBatches,
    /// The parts into which a pipeline cuts each of those micro-batches.
    PipelineParts,
    /// Sequences of one replica in a step.
    ReplicaBatch,
    /// Sequences of one accelerator in a pass, which may be a fraction.
    DeviceBatch,
    /// Micro-batches that pass through one chunk of an interleaved pipeline in a row.
    MicroBatchGroup,
    /// The framework refuses batch sizes that do not multiply out.
    BatchIdentity,
    /// The weights are sharded over all replicas.
    ShardsWeights,
    /// The groups of replicas that each hold all the shards.
    WeightCopies,
    RecomputeLayersPerChunk,
    /// Every so many layers are recomputed whole.
    RecomputeInterval,
    /// Layers whose activations are offloaded.
    OffloadedLayers,
    /// The name of a model whose shape the file need not give.
    ModelName,
    /// The vocabulary is that of an unknown tokenizer, padded to a multiple of this.
    VocabMultiple,
    TrainSteps,
    TrainSamples,
    /// Steps between evaluations.
    EvalInterval,
    /// Batches in one evaluation.
    EvalBatches,
    /// The framework overlaps only when it is told to, so an overlap is a sign of tuning.
    OverlapShowsTuning,
    /// DeepSpeed's throughput timer is on.
    TimerEnabled,
    /// That timer waits for the accelerator.
    TimerSynchronized,
    /// Steps between the lines of that timer.
    StepsPerPrint,
}

impl Key {
    /// Whether 0 is an impossible size, and no way to turn something off.
    pub fn is_never_zero(self) -> bool {
        use Input::{Cp, Ep, Etp, Gbs, HeadDim, Heads, Hidden, KvHeads, Layers, Mbs, Pp, Seq, Tp};
        matches!(
            self,
            Self::Input(Tp | Pp | Cp | Ep | Etp | Mbs | Gbs | Seq)
                | Self::Input(Layers | Hidden | Heads | KvHeads | HeadDim)
        )
    }

    /// The name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Input(input) => input.name(),
            Self::Fact(fact) => fact.into(),
        }
    }
}

impl From<Input> for Key {
    fn from(input: Input) -> Self {
        Self::Input(input)
    }
}

impl From<Fact> for Key {
    fn from(fact: Fact) -> Self {
        Self::Fact(fact)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}
