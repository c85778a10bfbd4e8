//! The memory of a stage, and whether the fullest one fits, as plain data.

use serde::Serialize;

use crate::sim::setup::Setup;

/// Peak memory of each rank of one stage. The parts add up to `peak_mib`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct StageMemory {
    /// The stage's number, from 0.
    pub stage: u32,
    /// The first of its ranks, which are consecutive.
    pub first_rank: u32,
    /// The last of its ranks.
    pub last_rank: u32,
    /// Its layers, over all its chunks.
    pub layers: u32,
    /// Micro-batches whose activations wait for their backward pass; a fraction counts chunks.
    pub micro_batches_in_flight: f64,
    /// The weights that stay between uses.
    pub weights_mib: f64,
    /// Their gradients.
    pub gradients_mib: f64,
    /// The optimizer state that is not offloaded.
    pub optimizer_mib: f64,
    /// The saved activations that are not offloaded.
    pub activations_mib: f64,
    /// The largest temporaries, gathered weights and communication buffers.
    pub buffers_mib: f64,
    /// The most that is allocated.
    pub peak_mib: f64,
    /// The peak with the allocator's reserve and the runtime's own memory.
    pub reserved_mib: f64,
    /// What is offloaded to the host.
    pub host_mib: f64,
}

/// Whether the fullest stage fits.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Capacity {
    /// The most that is allocated.
    pub peak_mib: f64,
    /// The peak with the allocator's reserve and the runtime's own memory.
    pub reserved_mib: f64,
    /// What the device reports.
    pub capacity_mib: f64,
    /// Negative when the set-up does not fit.
    pub margin_mib: f64,
    /// The capacity lies inside the range of the estimate, so only a run can tell.
    pub too_close_to_call: bool,
}

impl Capacity {
    pub(crate) fn new(setup: &Setup, stages: &[StageMemory]) -> Self {
        let peak_mib = stages
            .iter()
            .map(|stage| stage.peak_mib)
            .fold(0.0, f64::max);
        let reserved_mib = stages
            .iter()
            .map(|stage| stage.reserved_mib)
            .fold(0.0, f64::max);
        let capacity_mib = setup.accelerator.memory_mib;
        Self {
            peak_mib,
            reserved_mib,
            capacity_mib,
            margin_mib: capacity_mib - reserved_mib,
            too_close_to_call: false,
        }
    }

    /// Whether the estimate itself is within the capacity.
    pub fn fits(&self) -> bool {
        self.margin_mib >= 0.0
    }
}
