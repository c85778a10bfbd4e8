//! The activations that one layer keeps for its backward pass, on the device and on the host.

use crate::job::Modules;
use crate::job::shard::LayerShard;
use crate::sim::constants::Tuning;
use crate::sim::operators::{Layer, RecomputePolicy};
use crate::sim::setup::Setup;

/// The bytes that one layer saves of one micro-batch under one policy of recompute.
#[derive(Clone, Copy, Default)]
pub struct StoredBytes {
    pub on_device: f64,
    pub on_host: f64,
}

impl StoredBytes {
    fn new(setup: &Setup, layer: &Layer, policy: RecomputePolicy) -> Self {
        let on_host = layer.offloaded_bytes(setup, policy);
        Self {
            on_device: layer.saved_bytes(policy) - on_host,
            on_host,
        }
    }

    /// The average over layers of which `share` are `other`.
    fn mixed_with(self, other: Self, share: f64) -> Self {
        Self {
            on_device: self.on_device + share * (other.on_device - self.on_device),
            on_host: self.on_host + share * (other.on_host - self.on_host),
        }
    }
}

/// What one layer saves of one micro-batch.
#[derive(Clone, Copy, Default)]
pub struct Saved {
    /// The bytes that its backward pass needs.
    pub needed: f64,
    pub usual: StoredBytes,
    pub fully_recomputed: StoredBytes,
}

impl Saved {
    pub fn new(setup: &Setup, shard: &LayerShard, tuning: &Tuning) -> Self {
        let layer = Layer::new(setup, shard, tuning);
        Self {
            needed: layer.saved_bytes(RecomputePolicy::Selective(Modules::NONE)),
            usual: StoredBytes::new(
                setup,
                &layer,
                RecomputePolicy::Selective(setup.recomputed_modules()),
            ),
            fully_recomputed: StoredBytes::new(setup, &layer, RecomputePolicy::Full),
        }
    }

    pub fn stored(&self, recomputed_share: f64) -> StoredBytes {
        self.usual
            .mixed_with(self.fully_recomputed, recomputed_share)
    }
}
