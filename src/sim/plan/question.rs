//! What a search is about, whatever kind of model it is for.

use std::sync::Arc;

use super::options::Options;
use super::rules::Rules;
use crate::job::Request;
use crate::sim::Simulator;
use crate::sim::run::ScoredBenchmark;

/// A request with its benchmark and that benchmark's rules.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub simulator: &'a Simulator<'a>,
    pub request: &'a Request,
    pub options: &'a Options,
    pub shared_target: Option<&'a Arc<ScoredBenchmark>>,
    pub rules: &'a Rules,
}

impl<'a> Question<'a> {
    pub fn target(&self) -> Option<&'a ScoredBenchmark> {
        self.shared_target.map(Arc::as_ref)
    }

    /// Of an hour on the request's accelerator.
    pub fn price(&self) -> Option<f64> {
        let accelerator = self.request.accelerator.as_ref()?.to_lowercase();
        let own = self.options.prices.get(&accelerator).copied();
        own.or(self.options.price)
    }
}
