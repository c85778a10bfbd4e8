//! The memory model: what a rank of each pipeline stage holds at its peak.

mod model;
mod saved;
mod stage;

pub use model::stages;
pub use stage::{Capacity, StageMemory};
