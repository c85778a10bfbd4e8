//! What a framework is asked to run, and its answers.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::job::architecture::Architecture;
use crate::job::model::Model;
use crate::sim::plan::recipe::Recipe;
use crate::sim::run::Schedule;
use crate::sim::setup::Setup;

/// For a job that states dropout. It is Megatron's own default.
pub const DROPOUT_RATE: f64 = 0.1;

/// Why a framework would not run a set-up, as a sentence.
pub type Refusal = &'static str;

/// A run to be launched.
pub struct LaunchOrder<'a> {
    pub setup: &'a Setup,
    /// The layers of each stage or chunk, if they are stated.
    pub split: Option<&'a [u32]>,
    pub architecture: Option<&'a Architecture>,
    /// The listed model from which the set-up's may depart.
    pub listed_model: Option<&'a Model>,
    pub schedule: &'a Schedule,
    pub recipe: &'a Recipe,
}

/// How to start a plan. Data, tokenizer and checkpoint paths are the user's to add.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Launch {
    /// Empty where Megatron-LM does not run. Each is a flag with its value, quoted for a shell.
    pub megatron_flags: Vec<String>,
    /// Empty where MaxText does not run. Each is `name=value`, quoted for a shell.
    pub maxtext_settings: Vec<String>,
    /// The variables that the launch needs.
    pub environment: BTreeMap<String, String>,
    /// What the plan takes for granted and its arguments do not state, in words.
    pub left_to_add: Vec<String>,
}

/// The evaluations of a run, in steps.
pub struct Evaluations {
    pub first_step: u64,
    pub interval: u64,
    pub samples: u32,
}

impl LaunchOrder<'_> {
    pub fn evaluations(&self) -> Option<Evaluations> {
        let schedule = self.schedule.evaluations?;
        let gbs = f64::from(self.schedule.gbs);
        Some(Evaluations {
            first_step: (schedule.first / gbs).ceil() as u64,
            interval: (schedule.interval / gbs).ceil() as u64,
            samples: self.schedule.eval_samples?,
        })
    }

    /// What neither framework's arguments state.
    pub fn left_to_add(&self) -> Vec<String> {
        let mut items = self.recipe.stand_ins.clone();
        if self.architecture.is_none() {
            items.push("the model's own kinds of norm, position and router".to_owned());
        }
        if self.setup.model.is_frozen() {
            let rank = self.setup.model.lora_rank;
            items.push(format!(
                "adapters of rank {rank} on frozen weights; as printed, all weights are trained"
            ));
        }
        items
    }
}

/// The refusal of the first condition that holds.
pub fn first_refusal<const N: usize>(conditions: [(bool, Refusal); N]) -> Option<Refusal> {
    let broken = conditions.into_iter().find(|(holds, _)| *holds);
    broken.map(|(_, refusal)| refusal)
}
