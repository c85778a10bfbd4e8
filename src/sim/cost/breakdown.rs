//! Seconds, by what they are spent on.

use std::ops::{Add, Mul};

use serde::Serialize;

macro_rules! breakdown {
    ($($(#[$doc:meta])* $part:ident $label:literal,)*) => {
        /// Seconds by cause. Communication counts only as far as it is not hidden behind arithmetic.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
        pub struct Breakdown { $($(#[$doc])* pub $part: f64,)* }

        impl Breakdown {
            pub fn total(&self) -> f64 {
                0.0 $(+ self.$part)*
            }

            /// Every part with its name for people.
            pub fn parts(&self) -> impl Iterator<Item = (&'static str, f64)> + use<> {
                [$(($label, self.$part)),*].into_iter()
            }
        }

        impl Add for Breakdown {
            type Output = Self;

            fn add(self, other: Self) -> Self {
                Self { $($part: self.$part + other.$part,)* }
            }
        }

        impl Mul<f64> for Breakdown {
            type Output = Self;

            fn mul(self, factor: f64) -> Self {
                Self { $($part: self.$part * factor,)* }
            }
        }
    };
}

breakdown! {
    matmul "matmul",
    attention "attention",
    /// Norms, activation functions, quantising, routing and the loss.
    memory_bound "memory-bound work",
    tensor_communication "tensor-parallel traffic",
    context_communication "context-parallel traffic",
    expert_communication "expert-parallel traffic",
    pipeline_communication "pipeline traffic",
    /// Gradients and weights, FSDP's gathers included.
    data_communication "data-parallel traffic",
    pipeline_bubble "pipeline bubble",
    optimizer "optimizer",
    /// Gaps between kernels, waiting for the host and for the slowest rank.
    fixed "fixed costs",
    /// A benchmark run's start-up, spread over its steps.
    startup "start-up",
}

impl Breakdown {
    pub(super) fn communication(self) -> Self {
        Self {
            tensor_communication: self.tensor_communication,
            context_communication: self.context_communication,
            expert_communication: self.expert_communication,
            pipeline_communication: self.pipeline_communication,
            data_communication: self.data_communication,
            ..Self::default()
        }
    }
}
