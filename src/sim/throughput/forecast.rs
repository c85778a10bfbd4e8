//! From a request to a timing, with the error to expect of it.

use serde::Serialize;

use super::machine::Machine;
use crate::catalog::Month;
use crate::finding::{Finding, codes};
use crate::job::costs::Costs;
use crate::job::hardware::Accelerator;
use crate::job::specs::Specs;
use crate::job::{Group, Input, Request, Value};
use crate::sim::caveats::INPUT_UNUSED;
use crate::sim::cost::Breakdown;
use crate::sim::error::Error;
use crate::sim::run::{Schedule, ScoredBenchmark, Timing};
use crate::text;

codes! {
    NO_LIKE_SCORE: Warning "estimate-no-like-score",
        "No score that the benchmark's costs were fitted on had this hardware or software.",
        "For a benchmark that is no language model, the simulator has a few costs per sample and \
         per step, fitted on published scores. For another accelerator or a later round it scales \
         them by the specifications, and the range is wider. Nothing says that a tuned \
         implementation exists there. Measure a step, and pass it with --step-seconds.";
    SPLIT_SAMPLES: Warning "estimate-split-samples",
        "The batch has fewer samples than there are accelerators.",
        "Every accelerator is taken to do an equal share of the batch. With less than one sample \
         for each, that needs an implementation which splits a sample, as those of unet3d do. \
         Otherwise the other accelerators stand idle, and the run is slower than estimated.";
}

/// Software this many years from every measured one counts as unmeasured.
const FAMILIAR_YEARS: f64 = 0.25;
/// Inputs that describe a run rightly, though the costs cannot follow them.
const UNUSED_INPUTS: [Input; 4] = [Input::Precision, Input::Stack, Input::Framework, Input::Mbs];

/// An input that only a decoder's estimate reads.
#[derive(Debug, thiserror::Error)]
#[error("{benchmark} is estimated as a whole copy on every accelerator, so `{input}` cannot apply")]
struct Inapplicable {
    benchmark: String,
    input: Input,
}

/// The estimate of one run. Its JSON is the set-up, with the defaults filled in.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ThroughputEstimate {
    /// The accelerator's name.
    pub accelerator: String,
    /// Accelerators in all.
    pub count: u32,
    /// The global batch size.
    pub gbs: u32,
    /// The date of the software.
    pub software: Month,
    #[serde(skip)]
    pub(crate) timing: Timing,
    #[serde(skip)]
    pub(crate) breakdown: Breakdown,
    #[serde(skip)]
    range_factor: f64,
    #[serde(skip)]
    pub(crate) findings: Vec<Finding>,
}

impl ThroughputEstimate {
    /// The range around a time that held nine in ten scores which were as far from the fit.
    pub(crate) fn range(&self, time: f64) -> [f64; 2] {
        [time / self.range_factor, time * self.range_factor]
    }
}

/// A benchmark on one machine, at any batch size.
pub struct Forecaster<'a> {
    costs: &'a Costs,
    pub(super) machine: Machine,
    benchmark: &'a str,
    unused: Vec<Input>,
}

impl<'a> Forecaster<'a> {
    pub fn new(
        specs: &'a Specs,
        request: &Request,
        target: &'a ScoredBenchmark,
    ) -> Result<Self, Error> {
        let benchmark = target.name();
        let Some(name) = target.workload.costs_in(target.round().id.version) else {
            return Err(Error::NotModelled(benchmark.to_owned()));
        };
        let (_, costs) = specs.costs.get(name).map_err(Error::data)?;
        if let Some(input) = inapplicable_input(request) {
            let benchmark = benchmark.to_owned();
            return Err(Error::data(Inapplicable { benchmark, input }));
        }
        let stated = UNUSED_INPUTS.into_iter();
        Ok(Self {
            costs,
            machine: machine(specs, request, target)?,
            benchmark,
            unused: stated
                .filter(|&input| request.get(input).is_some())
                .collect(),
        })
    }

    /// The accelerator with its name.
    pub fn accelerator(&self) -> (&str, &Accelerator) {
        (&self.machine.name, &self.machine.accelerator)
    }

    /// The same benchmark on another number of accelerators.
    pub fn resize(&mut self, count: u32) {
        self.machine.count = count;
    }

    /// The largest global batch that memory is known to hold.
    pub fn largest_known_batch(&self) -> f64 {
        let gib = self.machine.accelerator.memory_mib / 1024.0;
        self.costs.evidence.samples_per_gib * gib * f64::from(self.machine.count)
    }

    pub fn timing(&self, schedule: &Schedule) -> Timing {
        self.machine.time(self.costs, schedule).0
    }

    pub fn forecast(&self, schedule: &Schedule) -> ThroughputEstimate {
        let (timing, breakdown) = self.machine.time(self.costs, schedule);
        let findings = [
            self.unlike_the_scores(),
            self.split_samples(schedule.gbs),
            self.unused_inputs(),
        ];
        ThroughputEstimate {
            accelerator: self.machine.name.clone(),
            count: self.machine.count,
            gbs: schedule.gbs,
            software: self.machine.software,
            timing,
            breakdown,
            range_factor: self.range_factor(),
            findings: findings.into_iter().flatten().collect(),
        }
    }

    fn knows_accelerator(&self) -> bool {
        let measured = &self.costs.evidence.accelerators;
        measured.contains(&self.machine.name)
    }

    fn knows_software(&self) -> bool {
        let Some([oldest, newest]) = self.costs.evidence.software else {
            return false;
        };
        let software = self.machine.software;
        oldest
            .years_since(software)
            .max(software.years_since(newest))
            <= FAMILIAR_YEARS
    }

    fn range_factor(&self) -> f64 {
        let evidence = &self.costs.evidence;
        if !self.costs.families.contains_key(self.machine.family()) {
            evidence.new_family_factor
        } else if self.knows_accelerator() && self.knows_software() {
            evidence.new_count_factor
        } else {
            evidence.new_accelerator_factor
        }
    }

    fn unlike_the_scores(&self) -> Option<Finding> {
        let mut unknown = Vec::new();
        if !self.knows_accelerator() {
            unknown.push(self.machine.name.clone());
        }
        if !self.knows_software() {
            unknown.push(format!("software of {}", self.machine.software));
        }
        if unknown.is_empty() {
            return None;
        }
        let unknown = text::list(unknown, "or");
        let message = format!("no fitted score of {} had {unknown}", self.benchmark);
        Some(NO_LIKE_SCORE.finding(message))
    }

    fn split_samples(&self, gbs: u32) -> Option<Finding> {
        let count = self.machine.count;
        if gbs >= count {
            return None;
        }
        let message =
            format!("a batch of {gbs} gives {count} accelerators less than a sample each");
        let finding = SPLIT_SAMPLES.finding(message);
        Some(finding.with_help("use a larger batch, or fewer accelerators"))
    }

    fn unused_inputs(&self) -> Option<Finding> {
        if self.unused.is_empty() {
            return None;
        }
        Some(INPUT_UNUSED.finding(format!(
            "the estimate of {} follows its published runs, and ignores the stated {}",
            self.benchmark,
            text::list(&self.unused, "and")
        )))
    }
}

fn inapplicable_input(request: &Request) -> Option<Input> {
    let mut stated = request.values().into_iter();
    let found = stated.find(|(input, value)| match input.group() {
        Group::Workload => matches!(input, Input::Seq | Input::Tokens),
        Group::Machine => false,
        // A parallel size of 1 says what holds anyway.
        Group::Layout => !UNUSED_INPUTS.contains(input) && *value != Value::Size(1),
        Group::Techniques | Group::Shape => true,
    });
    found.map(|(input, _)| input)
}

fn machine(specs: &Specs, request: &Request, target: &ScoredBenchmark) -> Result<Machine, Error> {
    let Some(name) = &request.accelerator else {
        return Err(Error::MissingInput(Input::Accelerator));
    };
    let (name, accelerator) = specs.accelerators.get(name).map_err(Error::data)?;
    let accelerator = accelerator.with_links(request).map_err(Error::data)?;
    Ok(Machine {
        name: name.clone(),
        accelerator,
        count: request.count.ok_or(Error::MissingInput(Input::Count))?,
        software: request.software.unwrap_or(target.software()),
    })
}
