//! What a search found, as plain data.

use serde::Serialize;

use super::launch::Launch;
use super::rules::Hyperparameter;
use crate::catalog::RoundId;
use crate::finding::Finding;
use crate::job::layout::Layout;
use crate::job::terms::Precision;
use crate::sim::estimate::Estimate;

/// The best plans for one workload on one kind of accelerator.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Plans {
    /// A plan fits, and reaches the target if there is one.
    pub succeeded: bool,
    /// The benchmark, if there is one.
    pub benchmark: Option<String>,
    /// The round whose rules and RCPs apply.
    pub ruleset: Option<RoundId>,
    /// The accelerator's name.
    pub accelerator: String,
    /// The machine of `plans`: the smallest that meets the target, or else the fastest.
    pub count: Option<u32>,
    /// Best first. No two have the same tp, pp, cp and ep.
    pub plans: Vec<Plan>,
    /// The best time on that machine in each precision that was weighed, fastest first.
    pub precisions: Vec<PrecisionTime>,
    /// Smallest first: every count that was given, or else those tried that beat all smaller ones.
    pub scaling: Vec<ScalingPoint>,
    /// The time that was to be reached.
    pub target: Option<TimeTarget>,
    /// The layouts whose time was worked out.
    pub layouts_tried: u64,
    /// What the search and the best plan's estimate have to say.
    pub findings: Vec<Finding>,
}

/// One way to run the workload.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Plan {
    /// The batch and parallel sizes.
    #[serde(flatten)]
    pub layout: Layout,
    /// Accelerators in all.
    pub count: u32,
    /// Its time and memory.
    #[serde(flatten)]
    pub estimate: Estimate,
    /// The count times the time to train.
    pub accelerator_hours: Option<f64>,
    /// Those hours at the price that was given.
    pub cost: Option<f64>,
    /// What the closed division demands at this batch size.
    pub hyperparameters: Vec<Hyperparameter>,
    /// How to start it.
    #[serde(flatten)]
    pub launch: Launch,
}

/// The best plan in one precision.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct PrecisionTime {
    /// The lowest format of the linear layers.
    pub precision: Precision,
    /// The plan's step time.
    pub step_seconds: f64,
    /// The plan's time to train, if the run has an end.
    pub time_to_train_minutes: Option<f64>,
}

/// The best plan on one machine.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ScalingPoint {
    /// The accelerators of the machine.
    pub count: u32,
    /// `None` if nothing fits.
    pub best: Option<Plan>,
    /// Speed per accelerator over that of the machine where it is highest.
    pub efficiency: Option<f64>,
}

/// A time to train that was asked for.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct TimeTarget {
    /// The time.
    pub minutes: f64,
    /// The smallest machine whose estimate meets it.
    pub count: Option<u32>,
}

impl Plan {
    /// A plan that does not yet say how to launch it.
    pub(super) fn new(layout: Layout, count: u32, estimate: Estimate, price: Option<f64>) -> Self {
        let minutes = estimate.time_to_train_minutes;
        let accelerator_hours = minutes.map(|minutes| f64::from(count) * minutes / 60.0);
        Self {
            layout,
            count,
            estimate,
            accelerator_hours,
            cost: accelerator_hours
                .zip(price)
                .map(|(hours, price)| hours * price),
            hyperparameters: Vec::new(),
            launch: Launch::default(),
        }
    }

    /// What the search minimises: the time to train, or the step time of a run without an end.
    pub fn minutes(&self) -> f64 {
        self.estimate
            .time_to_train_minutes
            .unwrap_or(self.estimate.step_seconds / 60.0)
    }
}

impl PrecisionTime {
    pub(super) fn new(precision: Precision, best: &Plan) -> Self {
        Self {
            precision,
            step_seconds: best.estimate.step_seconds,
            time_to_train_minutes: best.estimate.time_to_train_minutes,
        }
    }

    pub(super) fn minutes(&self) -> f64 {
        self.time_to_train_minutes
            .unwrap_or(self.step_seconds / 60.0)
    }
}

impl ScalingPoint {
    pub(super) fn new(count: u32, best: Option<Plan>) -> Self {
        Self {
            count,
            best,
            efficiency: None,
        }
    }

    /// Infinite without a plan.
    pub(super) fn minutes(&self) -> f64 {
        self.best.as_ref().map_or(f64::INFINITY, Plan::minutes)
    }

    pub(super) fn rate_efficiency(points: &mut [Self]) {
        let spent = points.iter().map(Self::accelerator_minutes);
        let least = spent.fold(f64::INFINITY, f64::min);
        for point in points.iter_mut().filter(|point| point.best.is_some()) {
            point.efficiency = Some(least / point.accelerator_minutes());
        }
    }

    fn accelerator_minutes(&self) -> f64 {
        f64::from(self.count) * self.minutes()
    }
}
