//! One step of a layer's forward pass: what it does, and what it leaves for the backward pass.

use crate::job::Modules;

/// Activations have 16 bits outside the matmuls.
pub const ACTIVATION_BYTES: f64 = 2.0;

/// One operator, for one micro-batch on one rank.
#[derive(Clone, Copy, Debug)]
pub struct Operator {
    /// The modules that it is part of.
    pub modules: Modules,
    pub work: Work,
    /// Bytes of its results that wait for the backward pass, unless it is recomputed.
    pub saved_bytes: f64,
    /// Nothing in the layer needs its result for a gradient.
    pub is_closing: bool,
}

/// The arithmetic or the traffic of an operator.
#[derive(Clone, Copy, Debug)]
pub enum Work {
    Matmul(Matmul),
    Attention(Attention),
    /// Element-wise work that reads and writes this many bytes.
    Elementwise(f64),
    /// Sorting tokens to their experts or back, which reads and writes this many bytes.
    Sorting(f64),
    /// A gather or scatter of this many bytes among the tensor-parallel ranks.
    TensorExchange(f64),
    /// This many bytes of keys and values pass every context-parallel rank.
    ContextExchange(f64),
    /// This many bytes of tokens go to their experts, or come back.
    Dispatch(f64),
    /// A gather or scatter of this many bytes among an expert's tensor-parallel ranks.
    ExpertExchange(f64),
}

/// `rows` rows that go through `matrices` matrices between them.
#[derive(Clone, Copy, Debug)]
pub struct Matmul {
    pub kind: MatmulKind,
    pub rows: f64,
    pub inputs: f64,
    pub outputs: f64,
    pub matrices: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatmulKind {
    /// In the set-up's precision.
    Linear,
    /// The routed experts', in the set-up's precision.
    Grouped,
    /// In 16 bits whatever the precision, as the output layer is.
    Plain,
}

impl Matmul {
    pub fn flops(&self) -> f64 {
        2.0 * self.rows * self.inputs * self.outputs
    }

    pub fn weights(&self) -> f64 {
        self.matrices * self.inputs * self.outputs
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Attention {
    /// Tokens times heads.
    pub queries: f64,
    /// Keys for which each query forms a score, on average.
    pub keys: f64,
    /// The size of a key and that of a value, together.
    pub width: f64,
    /// The scores never reach memory.
    pub is_fused: bool,
}

/// Which operators the backward pass runs again.
#[derive(Clone, Copy, Debug)]
pub enum RecomputePolicy {
    /// Those of these modules.
    Selective(Modules),
    Full,
}

impl RecomputePolicy {
    pub fn recomputes(self, operator: &Operator) -> bool {
        match self {
            Self::Selective(modules) => modules.overlaps(operator.modules),
            Self::Full => true,
        }
    }
}
