//! A layer as one list of operators. Time, memory and recompute all read that list.

mod builder;
mod layer;
mod operator;

pub use builder::output_layer;
pub use layer::Layer;
pub use operator::{ACTIVATION_BYTES, Attention, Matmul, MatmulKind, RecomputePolicy, Work};
