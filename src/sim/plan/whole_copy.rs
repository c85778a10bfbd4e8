//! Plans for a benchmark that is no decoder. Every accelerator trains a whole copy of the model,
//! so only the batch size is open.

use super::batches::Batches;
use super::error::Error;
use super::outcome::Plan;
use super::question::Question;
use super::scan::{Ranking, Searcher};
use crate::convergence::Match;
use crate::job::Request;
use crate::job::hardware::Accelerator;
use crate::job::layout::Layout;
use crate::job::terms::Recompute;
use crate::sim::run::{Schedule, ScoredBenchmark};
use crate::sim::throughput::Forecaster;
use crate::sim::{self, Estimate, Job, resolve};

pub struct WholeCopySearcher<'a> {
    question: Question<'a>,
    forecaster: Forecaster<'a>,
    batches: Batches<'a>,
    tried: u64,
}

impl<'a> WholeCopySearcher<'a> {
    pub fn new(question: Question<'a>, target: &'a ScoredBenchmark) -> Result<Self, Error> {
        let request = Request {
            count: Some(1),
            ..question.request.clone()
        };
        resolve::refuse_impossible(&request).map_err(sim::Error::from)?;
        Ok(Self {
            forecaster: Forecaster::new(&question.simulator.specs, &request, target)?,
            batches: Batches::new(question.request, Some(target), question.rules, None)?,
            question,
            tried: 0,
        })
    }

    /// The batch sizes of `count` accelerators, each with its minutes, fastest first.
    fn timed_schedules(&mut self, count: u32) -> Vec<(f64, Schedule)> {
        self.forecaster.resize(count);
        let largest = match self.question.request.gbs {
            Some(stated) => f64::from(stated),
            None => self.forecaster.largest_known_batch(),
        };
        let mut timed = Vec::new();
        for schedule in &self.batches.multiples_of(count.into()).schedules {
            if f64::from(schedule.gbs) <= largest {
                let minutes = self.forecaster.timing(schedule).minutes_or_step();
                timed.push((minutes, *schedule));
            }
        }
        self.tried += timed.len() as u64;
        timed.sort_by(|one, other| one.0.total_cmp(&other.0));
        timed
    }

    fn describe(&self, schedule: Schedule, count: u32) -> Plan {
        let question = self.question;
        let job = Job {
            setup: None,
            forecast: Some(self.forecaster.forecast(&schedule)),
            target: question.shared_target.cloned(),
            schedule,
            measured_step_seconds: None,
            measured_eval_seconds: None,
            findings: Vec::new(),
        };
        let estimate = Estimate::new(&job, &question.simulator.profile);
        let layout = data_parallel(schedule.gbs, count);
        Plan {
            hyperparameters: question.rules.hyperparameters(schedule.gbs),
            ..Plan::new(layout, count, estimate, question.price())
        }
    }
}

impl Searcher for WholeCopySearcher<'_> {
    fn accelerator(&self) -> (&str, &Accelerator) {
        self.forecaster.accelerator()
    }

    fn fastest(&mut self, count: u32, bar: f64) -> Option<Plan> {
        match self.timed_schedules(count).first() {
            Some(&(minutes, schedule)) if minutes < bar => Some(self.describe(schedule, count)),
            _ => None,
        }
    }

    /// The best size, and then those with an RCP of their own: its neighbours would tell nothing.
    fn ranking(&mut self, count: u32, top: usize) -> Ranking {
        let mut ranking = Ranking::default();
        for (_, schedule) in self.timed_schedules(count) {
            let has_own_rcp = schedule
                .reference
                .is_some_and(|rcp| rcp.matched == Match::Exact);
            if ranking.plans.is_empty() || (has_own_rcp && ranking.plans.len() < top) {
                ranking.plans.push(self.describe(schedule, count));
            }
        }
        ranking
    }

    fn obstacle(&mut self, count: u32) -> String {
        format!(
            "no allowed batch size divides evenly over {count} x {} into parts that are known to \
             fit",
            self.accelerator().0
        )
    }

    fn layouts_tried(&self) -> u64 {
        self.tried
    }
}

fn data_parallel(gbs: u32, count: u32) -> Layout {
    Layout {
        gbs,
        mbs: gbs / count,
        tp: 1,
        pp: 1,
        vp: 1,
        cp: 1,
        ep: 1,
        etp: 1,
        fsdp: 1,
        recompute: Recompute::None,
        recompute_layers: None,
    }
}
