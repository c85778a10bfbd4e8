//! From a request to its plans.

use super::decoder::DecoderSearcher;
use super::error::Error;
use super::findings;
use super::options::Options;
use super::outcome::Plans;
use super::question::Question;
use super::rules::Rules;
use super::scan::{self, Searcher};
use super::whole_copy::WholeCopySearcher;
use crate::catalog::rules::RuleBook;
use crate::job::Request;
use crate::log::Progress;
use crate::sim::{Simulator, resolve};

impl Simulator<'_> {
    /// The best plans for `request`. Whatever it states is held fixed. `progress` counts the
    /// machines.
    pub fn plan(
        &self,
        request: &Request,
        options: &Options,
        progress: &Progress,
    ) -> Result<Plans, Error> {
        options.check_prices(std::slice::from_ref(&request.accelerator))?;
        self.plan_one(request, options, progress)
    }

    /// As [`Simulator::plan`], with prices that may be for other accelerators.
    pub(super) fn plan_one(
        &self,
        request: &Request,
        options: &Options,
        progress: &Progress,
    ) -> Result<Plans, Error> {
        if request.step_seconds.is_some() || request.eval_seconds.is_some() {
            return Err(Error::MeasuredTime);
        }
        options.validate()?;
        let target = self.target(request)?;
        let counts = stated_counts(request, options)?;
        if options.target_minutes.is_some() && target.is_none() && request.tokens.is_none() {
            return Err(Error::NoLength);
        }
        let mut rules = Rules::default();
        if let Some(target) = &target {
            let book = RuleBook::load(self.catalog, target.round().id.suite)?;
            rules = Rules::new(&book, target);
        }
        let question = Question {
            simulator: self,
            request,
            options,
            shared_target: target.as_ref(),
            rules: &rules,
        };
        let mut plans = scan::scan(searcher(question)?.as_mut(), &counts, options, progress);
        if let Some(target) = &target {
            plans.benchmark = Some(target.name().to_owned());
            plans.ruleset = Some(target.round().id);
        }
        if let Some(gbs) = request.gbs
            && let Some(key) = rules.refused_officially(gbs)
        {
            plans
                .findings
                .insert(0, findings::official_refuses(gbs, key));
        }
        Ok(plans)
    }
}

fn searcher<'a>(question: Question<'a>) -> Result<Box<dyn Searcher + 'a>, Error> {
    match question.target() {
        Some(target) if !resolve::names_a_model(question.request, Some(target)) => {
            Ok(Box::new(WholeCopySearcher::new(question, target)?))
        }
        _ => Ok(Box::new(DecoderSearcher::new(question)?)),
    }
}

/// Smallest first, and none if the search is to find the count.
fn stated_counts(request: &Request, options: &Options) -> Result<Vec<u32>, Error> {
    let mut counts = options.sorted_counts()?;
    if counts.is_empty() {
        counts.extend(request.count);
    }
    if counts.is_empty() && options.target_minutes.is_none() {
        return Err(Error::NoMachine);
    }
    Ok(counts)
}
