//! A whole step: the slowest stage paces the pipeline, then gradients are exchanged and applied.

use super::breakdown::Breakdown;
use super::costing::Costing;
use super::layer::{LayerCost, Training};
use super::overlap::delay;
use super::replicas::{self, WEIGHT_BYTES};
use crate::job::terms::{Precision, Routing};
use crate::sim::constants::{Constant as C, Factor, Tuning};
use crate::sim::operators::ACTIVATION_BYTES;
use crate::sim::setup::{Layers, Setup, Weights};

/// The optimizer reads a gradient in 32 bits.
const OPTIMIZER_GRADIENT_BYTES: f64 = 4.0;
/// One accelerator's share of its host's memory bandwidth: a server's 300 GB/s over eight.
const HOST_MEMORY_BYTES_PER_S: f64 = 37.5e9;

/// The costs of a layout that do not depend on the global batch size, so that a search can try
/// many cheaply.
#[derive(Clone, Copy, Debug)]
pub struct Pipeline {
    per_micro_batch: Breakdown,
    per_step: Breakdown,
    /// One micro-batch's way through all stages, with the wait for the slowest replica.
    latency: f64,
    chunks: f64,
    /// The seconds that a micro-batch's bytes need at the network's line rate.
    wire_per_micro_batch: f64,
    /// The same for the bytes that are sent once in a step.
    wire_per_step: f64,
    /// The wait for the slowest replica, per square root of the micro-batches.
    jitter: f64,
    forward_per_micro_batch: f64,
    forward_bubble: f64,
    per_evaluation: f64,
    /// Sequences in one micro-batch of every replica.
    batch_unit: u32,
}

/// The cost of one micro-batch in one stage.
#[derive(Clone, Copy, Default)]
struct StageCost {
    training: Training,
    forward: f64,
    routed: f64,
    trained: Weights,
}

/// What the stages have between them.
#[derive(Default)]
struct Stages {
    slowest: Breakdown,
    /// One micro-batch's way through all of them.
    latency: f64,
    forward_slowest: f64,
    forward_latency: f64,
    most_on_wire: f64,
    most_routed: f64,
    most_trained: Weights,
}

impl Stages {
    fn add(&mut self, stage: &StageCost) {
        let seconds = stage.training.seconds.total();
        if seconds > self.slowest.total() {
            self.slowest = stage.training.seconds;
        }
        if stage.trained.total() > self.most_trained.total() {
            self.most_trained = stage.trained;
        }
        self.latency += seconds;
        self.forward_latency += stage.forward;
        self.forward_slowest = self.forward_slowest.max(stage.forward);
        self.most_on_wire = self.most_on_wire.max(stage.training.on_wire);
        self.most_routed = self.most_routed.max(stage.routed);
    }
}

impl Pipeline {
    /// `precision` is the set-up's own, except in the part of a run that falls back to a wider one.
    pub fn new(setup: &Setup, precision: Precision, tuning: &Tuning) -> Self {
        let costing = Costing::new(setup, precision, tuning);
        let stages = stages(&costing);
        let chunks = f64::from(setup.layout.vp);
        let techniques = &setup.techniques;

        // Gradients are final only in the last micro-batch, so they hide behind its way back.
        let update = replicas::per_step(setup, precision, &costing.network, stages.most_trained);
        let reduce_exposed = costing.exposure(techniques.dp_overlap, C::DataExposed);
        let gather_exposed = costing.exposure(techniques.gather_overlap, C::DataExposed);
        let backward_latency = stages.latency - stages.forward_latency.min(stages.latency / 3.0);
        let mut per_step = optimizer(&costing, stages.most_trained);
        per_step.pipeline_bubble = (stages.latency - stages.slowest.total()).max(0.0) / chunks;
        per_step.data_communication =
            delay(backward_latency, update.reduce.seconds, reduce_exposed)
                + delay(
                    stages.latency - backward_latency,
                    update.gather.seconds,
                    gather_exposed,
                );

        let doublings = f64::from(setup.replicas()).log2();
        let waiting = tuning[C::Stragglers] * doublings;
        per_step.fixed =
            per_step.total() * waiting + tuning[C::StepSeconds] * costing.device.overhead;
        let mut per_micro_batch = stages.slowest;
        per_micro_batch.fixed += per_micro_batch.total() * waiting;
        // Delays that come at random add up as the square root of the time.
        let scatter = tuning[C::JitterSeconds] * tuning[Factor::Site] * stages.slowest.total();
        Self {
            per_micro_batch,
            per_step,
            latency: stages.latency * (1.0 + waiting),
            chunks,
            wire_per_micro_batch: stages.most_on_wire,
            wire_per_step: (update.reduce + update.gather).on_wire,
            jitter: scatter.sqrt() * f64::from(setup.count).log2()
                + imbalance(setup, tuning, stages.most_routed),
            forward_per_micro_batch: stages.forward_slowest * (1.0 + waiting),
            forward_bubble: (stages.forward_latency - stages.forward_slowest) / chunks
                * (1.0 + waiting),
            per_evaluation: tuning[C::EvalSeconds] * costing.device.overhead,
            batch_unit: setup.dp() * setup.layout.mbs,
        }
    }

    pub fn step(&self, gbs: u32) -> Breakdown {
        let micro_batches = f64::from(gbs / self.batch_unit);
        let mut step = self.per_micro_batch * micro_batches + self.per_step;
        // With too few micro-batches, a stage runs out of work before the first comes round again.
        let starving = (self.latency - self.per_micro_batch.total() * micro_batches).max(0.0);
        step.pipeline_bubble += starving * (1.0 - 1.0 / self.chunks);
        step.fixed += self.jitter * micro_batches.sqrt();
        // Each kind of traffic hides by itself, but all share one network.
        let shortfall =
            self.wire_per_micro_batch * micro_batches + self.wire_per_step - step.total();
        if shortfall <= 0.0 {
            return step;
        }
        let traffic = step.communication();
        step + traffic * (shortfall / traffic.total())
    }

    /// Evaluation runs whole global batches, unless all its samples make less than one.
    pub fn evaluation(&self, gbs: u32, samples: u32) -> f64 {
        let needed = samples.div_ceil(self.batch_unit).max(1);
        let micro_batches = needed.min(gbs / self.batch_unit);
        let batch = f64::from(micro_batches) * self.forward_per_micro_batch + self.forward_bubble;
        f64::from(needed.div_ceil(micro_batches)) * batch + self.per_evaluation
    }
}

fn stages(costing: &Costing) -> Stages {
    let setup = costing.setup;
    let shards = setup.shards();
    let layers = setup.for_layers(&shards, |shard| costing.layer(shard));
    let last = setup.stages.len() - 1;
    let mut stages = Stages::default();
    let mut cost = StageCost::default();
    for (index, stage) in setup.stages.iter().enumerate() {
        // Most stages in the middle are alike.
        if index < 2 || index == last || *stage != setup.stages[index - 1] {
            cost = stage_cost(costing, &layers, index);
            cost.trained = setup.trained_weights(&shards, index);
        }
        stages.add(&cost);
    }
    stages
}

fn stage_cost(costing: &Costing, layers: &Layers<LayerCost>, index: usize) -> StageCost {
    let setup = costing.setup;
    let stage = setup.stages[index];
    let recomputed = setup.recomputed_share(stage);
    let mut cost = StageCost::default();
    cost.add(&layers.dense, stage.dense, recomputed);
    cost.add(&layers.with_experts, stage.with_experts, recomputed);
    if index + 1 == setup.stages.len() {
        cost.add(&costing.output(), 1, 0.0);
    }
    if setup.layout.pp > 1 {
        cost.add_transfers(costing);
    }
    cost
}

impl StageCost {
    /// Adds `count` layers, of which the share `recomputed` is recomputed in full.
    fn add(&mut self, layer: &LayerCost, count: u32, recomputed: f64) {
        let count = f64::from(count);
        for (part, share) in [
            (&layer.usual, 1.0 - recomputed),
            (&layer.fully_recomputed, recomputed),
        ] {
            self.training.seconds = self.training.seconds + part.seconds * (count * share);
            self.training.on_wire += part.on_wire * count * share;
        }
        self.forward += layer.forward * count;
        self.routed += layer.routed * count;
    }

    /// Each chunk passes the micro-batch on, and later its gradient back.
    fn add_transfers(&mut self, costing: &Costing) {
        let Costing { setup, tuning, .. } = *costing;
        let chunks = f64::from(setup.layout.vp);
        let numbers = setup.tokens() * f64::from(setup.model.hidden) / f64::from(setup.layout.tp);
        let transfer = costing
            .network
            .send(numbers * ACTIVATION_BYTES, setup.count)
            * chunks;
        let exposed = costing.exposure(setup.overlaps_transfers(), C::PipelineExposed);
        let latency = chunks * tuning[C::PipelineSeconds] * costing.device.youth;
        let each_way = self.training.seconds.total() / 2.0;
        self.training.seconds.pipeline_communication =
            2.0 * (delay(each_way, transfer.seconds, exposed) + latency);
        self.training.on_wire += transfer.on_wire;
        self.forward += delay(self.forward, transfer.seconds, exposed) + latency;
    }
}

/// Learned routing loads the replicas unevenly, and the largest of n normal values lies
/// sqrt(2 ln n) deviations above their mean.
fn imbalance(setup: &Setup, tuning: &Tuning, routed_seconds: f64) -> f64 {
    let techniques = &setup.techniques;
    if techniques.routing == Routing::Balanced
        || techniques.capacity_factor.is_some()
        || setup.layout.ep == 1
    {
        return 0.0;
    }
    let replicas = f64::from(setup.replica_groups().experts);
    tuning[C::Imbalance] * routed_seconds * (2.0 * replicas.ln()).sqrt()
}

/// Applying the gradients of the `trained` weights.
fn optimizer(costing: &Costing, trained: Weights) -> Breakdown {
    let Costing { setup, tuning, .. } = *costing;
    let own = trained.sharded(setup.optimizer_shards());
    let state_bytes = own * (2.0 * setup.optimizer_bytes + OPTIMIZER_GRADIENT_BYTES);
    let resident_bytes =
        trained.sharded(setup.weight_shards()) * (setup.gradient_bytes + WEIGHT_BYTES);
    let offloaded = setup.techniques.offload_optimizer;
    let on_device = (state_bytes * (1.0 - offloaded) + resident_bytes)
        * tuning[C::OptimizerTraffic]
        * costing.device.byte_seconds;
    let on_host = state_bytes * offloaded / HOST_MEMORY_BYTES_PER_S;
    Breakdown {
        optimizer: (on_device + on_host) * tuning[Factor::Site],
        offload: costing.host_seconds(own * offloaded * (setup.gradient_bytes + WEIGHT_BYTES)),
        ..Breakdown::default()
    }
}
