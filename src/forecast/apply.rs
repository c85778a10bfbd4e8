//! Makes a request of configs and the caller's inputs, and keeps the account of each.

use super::account::{ConfigFile, Origins, SourcedInput};
use super::error::{Error, OpenInput, Result};
use super::purpose::{FileFilter, Purpose};
use super::{model, open, stack};
use crate::config::advice::{NOT_MODELLED, PARTLY_READ};
use crate::config::{self, Config, Fact, Given, Merged, Unused, Value};
use crate::finding::{Finding, Severity};
use crate::job::terms::Precision;
use crate::job::{Input, Origin, Request, Stated};
use crate::sim::Simulator;

/// An evaluation batch is the forward pass alone.
const FORWARD_SHARE: f64 = 1.0 / 3.0;
/// Evaluation that adds more than this share is worth a warning.
const NOTABLE_SHARE: f64 = 0.05;

/// The sources of a request, from the firmest to the weakest.
pub struct RequestLayers<'a> {
    pub inputs: &'a Request,
    pub configs: &'a [Config],
    pub fallback: &'a Request,
}

pub struct Applied {
    pub request: Request,
    pub origins: Origins,
    pub findings: Vec<Finding>,
    /// What the configs leave unresolved. The request is of no use unless this is empty.
    pub open: Vec<OpenInput>,
    /// The micro-batches that pass through one chunk of the pipeline in a row, if stated.
    pub micro_batch_group: Option<u64>,
}

impl Applied {
    /// Fails unless every input is resolved.
    pub fn resolved(self) -> Result<Self> {
        if self.open.is_empty() {
            Ok(self)
        } else {
            Err(Error::Open(self.open))
        }
    }
}

pub fn apply(
    simulator: &Simulator<'_>,
    layers: &RequestLayers<'_>,
    purpose: Purpose,
) -> Result<Applied> {
    let RequestLayers {
        inputs,
        configs,
        fallback,
    } = *layers;
    let mut merged = config::merge(configs, inputs);
    let has_benchmark = merged.value(Input::Benchmark).is_some() || fallback.benchmark.is_some();
    let filter = FileFilter {
        purpose,
        inputs,
        has_benchmark,
    };

    model::complete(&simulator.specs, &mut merged);
    replace_fp32(&mut merged);
    stack::choose(&mut merged, has_benchmark);
    if !has_benchmark {
        merged.findings.extend(left_out_evaluation(&merged));
    }

    let mut request = Request::default();
    let mut values = Vec::new();
    for &input in Input::ALL {
        if let Some(sourced) = source_of(input, &merged, filter)? {
            request
                .put(input, sourced.stated.value.clone())
                .map_err(crate::sim::Error::from)?;
            values.push(sourced);
        }
    }
    let request = request.over(fallback.clone());
    if purpose == Purpose::Estimate && request.step_seconds.is_none() {
        merged.findings.extend(unstated_layout(configs, &request));
    }
    let mut files = Vec::new();
    for config in configs {
        let mut file = ConfigFile {
            path: config.path.clone(),
            format: config.format,
            unused: Unused::default(),
        };
        if !open::needs_no_setup(&request) {
            let audit = config::audit(simulator.catalog, config)?;
            merged.findings.extend(audit.findings);
            file.unused = audit.unused;
        }
        files.push(file);
    }
    Ok(Applied {
        open: open::unresolved(&merged, filter, &request),
        micro_batch_group: merged.number(Fact::MicroBatchGroup),
        request,
        origins: Origins { files, values },
        findings: merged.findings,
    })
}

/// A config's silence means its framework's default, but a log's means nothing.
fn unstated_layout(configs: &[Config], request: &Request) -> Option<Finding> {
    let log = configs.iter().rfind(|config| config.is_log)?;
    let layout = [request.tp, request.pp, request.cp, request.ep, request.fsdp];
    if layout.iter().any(Option::is_some) || request.count == Some(1) {
        return None;
    }
    let finding = PARTLY_READ
        .finding("the log states no layout, so the estimate is for data parallelism alone")
        .with_help("give the job's script as another --config, or --tp, --pp, --cp and --mbs");
    Some(finding.at(&log.path))
}

fn configured<'a>(input: Input, merged: &'a Merged, filter: FileFilter<'_>) -> Option<&'a Given> {
    if filter.takes_from_files(input) {
        merged.given(input)
    } else {
        None
    }
}

/// The value that counts for `input`, if there is one.
fn source_of(
    input: Input,
    merged: &Merged,
    filter: FileFilter<'_>,
) -> Result<Option<SourcedInput>> {
    let given = configured(input, merged, filter);
    if let Some(value) = filter.inputs.get(input) {
        let replaced = given.filter(|old| old.is_stated() && old.shown() != value.to_string());
        let stated = Stated {
            input,
            value,
            origin: Origin::Caller,
        };
        return Ok(Some(SourcedInput {
            stated,
            replaced: replaced.cloned(),
        }));
    }
    let Some(given) = given.filter(|given| !given.is_unresolved()) else {
        return Ok(None);
    };
    // A config's value passes the same checks as one that is typed in.
    let value = input
        .parse(&given.shown())
        .map_err(|source| Error::BadValue {
            place: given.place(),
            setting: given.reason.to_string(),
            source,
        })?;
    let stated = Stated {
        input,
        value,
        origin: given.origin(),
    };
    Ok(Some(SourcedInput {
        stated,
        replaced: None,
    }))
}

fn replace_fp32(merged: &mut Merged) {
    let Some(fp32) = merged
        .given(Input::Precision)
        .filter(|given| given.is(Value::Fp32))
        .cloned()
    else {
        return;
    };
    if merged.overrides.precision.is_none() {
        let message = "the config trains in FP32, \
                       which is several times slower than the BF16 that is estimated";
        let finding = NOT_MODELLED
            .finding(message)
            .with_help("turn BF16 on in the config");
        merged.findings.push(fp32.locate(finding));
    }
    let how = format!("in place of FP32; {}", fp32.reason);
    merged.set(Input::Precision, fp32.derived(Precision::Bf16, how));
}

/// Only a benchmark's evaluations are in the time to train.
fn left_out_evaluation(merged: &Merged) -> Option<Finding> {
    merged.value(Input::Tokens)?;
    let interval = merged.number(Fact::EvalInterval)?;
    let batches = merged.number(Fact::EvalBatches)?;
    let share = FORWARD_SHARE * batches as f64 / interval as f64;
    let message = format!(
        "the time to train leaves out an evaluation of {batches} batches every {interval} steps, \
         which adds about {:.1}%",
        share * 100.0
    );
    let severity = if share > NOTABLE_SHARE {
        Severity::Warning
    } else {
        Severity::Note
    };
    let finding = NOT_MODELLED
        .finding(message)
        .with_help("add that share, or evaluate less");
    Some(
        merged
            .given(Fact::EvalInterval)?
            .locate(finding.with_severity(severity)),
    )
}
