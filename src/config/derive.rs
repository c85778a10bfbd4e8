//! Works out what only the combination of configs and inputs tells.

use super::advice::BATCH_IDENTITY;
use super::file::Config;
use super::key::{Fact, Key};
use super::merge::Merged;
use super::value::{Basis, Given, Reason};
use crate::finding::Finding;
use crate::job::{Input, Request};
use crate::text;

/// The sizes whose product holds one copy of the model.
const REPLICA_SIZES: [Input; 3] = [Input::Tp, Input::Pp, Input::Cp];

/// Lays `configs`, in order, under `overrides`.
pub fn merge<'a>(configs: impl IntoIterator<Item = &'a Config>, overrides: &Request) -> Merged {
    let mut merged = Merged {
        overrides: overrides.clone(),
        ..Merged::default()
    };
    for config in configs {
        merged.add(config);
    }
    derive_count(&mut merged);
    merged.findings.extend(broken_identity(&merged));
    derive_batch(&mut merged);
    forget_stale_layout(&mut merged);
    derive_recompute_layers(&mut merged);
    derive_shards(&mut merged);
    derive_tokens(&mut merged);
    merged
}

/// Sets `input`, unless a file states it, at the place of the first of `sources` that is given.
fn derive(merged: &mut Merged, input: Input, value: u64, sources: &[Key], how: String) {
    if merged.stated(input).is_some() {
        return;
    }
    if let Some(source) = sources.iter().find_map(|&source| merged.given(source)) {
        let given = Given {
            basis: Basis::Stated,
            reason: Reason::Explained(how),
            ..source.with_value(value)
        };
        merged.set(input, given);
    }
}

/// If `source` is unresolved, so is `input`, unless a file gives it. Tells whether `source` is.
fn leave_open_with(merged: &mut Merged, input: Input, source: Fact) -> bool {
    let Some(open) = merged
        .given(source)
        .filter(|given| given.is_unresolved())
        .cloned()
    else {
        return false;
    };
    merged.values.entry(input.into()).or_insert(open);
    true
}

/// Missing factors count as 1.
fn product(factors: impl IntoIterator<Item = Option<u64>>) -> u64 {
    factors.into_iter().flatten().fold(1, u64::saturating_mul)
}

fn replicas(merged: &Merged) -> Option<u64> {
    let replica_size = product(REPLICA_SIZES.map(|size| merged.number(size)));
    Some((merged.number(Input::Count)? / replica_size).max(1))
}

fn derive_count(merged: &mut Merged) {
    let Some(dp) = merged
        .stated(Fact::Dp)
        .or_else(|| replicas_by_batch(merged))
    else {
        return;
    };
    // The machine stays the file's when the caller tries another layout on it.
    let size = product(REPLICA_SIZES.map(|size| merged.stated(size).or(merged.number(size))));
    let how = format!("{dp} data-parallel replicas x {size}");
    let sources = [Fact::Dp.into(), Input::Gbs.into()];
    derive(merged, Input::Count, dp.saturating_mul(size), &sources, how);
}

fn replicas_by_batch(merged: &Merged) -> Option<u64> {
    let gbs = merged.stated(Input::Gbs)?;
    let each = merged
        .stated(Input::Mbs)?
        .checked_mul(merged.stated(Fact::MicroBatches)?)?;
    if gbs.is_multiple_of(each) {
        Some(gbs / each)
    } else {
        None
    }
}

fn derive_batch(merged: &mut Merged) {
    for part in [Fact::ReplicaBatch, Fact::DeviceBatch, Fact::MicroBatches] {
        leave_open_with(merged, Input::Gbs, part);
    }
    let Some(dp) = replicas(merged) else {
        return;
    };
    if let Some(each) = merged.number(Fact::ReplicaBatch) {
        let how = format!(
            "{} x dp = {each} x {dp}",
            reason_of(merged, Fact::ReplicaBatch)
        );
        derive(
            merged,
            Input::Gbs,
            each.saturating_mul(dp),
            &[Fact::ReplicaBatch.into()],
            how,
        );
    }
    let Some(steps) = merged.number(Fact::MicroBatches) else {
        leave_open_with(merged, Input::Mbs, Fact::MicroBatches);
        return;
    };
    derive_batch_of_devices(merged, steps);
    if leave_open_with(merged, Input::Mbs, Fact::PipelineParts) {
        return;
    }
    match (merged.number(Input::Gbs), merged.number(Input::Mbs)) {
        (None, Some(mbs)) if follows_from_accumulation(merged, Input::Gbs) => {
            let how = format!("mbs x accumulation steps x dp = {mbs} x {steps} x {dp}");
            let gbs = mbs.saturating_mul(steps).saturating_mul(dp);
            derive(
                merged,
                Input::Gbs,
                gbs,
                &[Input::Mbs.into(), Fact::MicroBatches.into()],
                how,
            );
        }
        (Some(gbs), None) if follows_from_accumulation(merged, Input::Mbs) => {
            let passes = product([Some(steps), merged.number(Fact::PipelineParts)]);
            let how = format!("gbs / micro-batches / dp = {gbs} / {passes} / {dp}");
            let mbs = (gbs / passes / dp).max(1);
            derive(
                merged,
                Input::Mbs,
                mbs,
                &[Input::Gbs.into(), Fact::MicroBatches.into()],
                how,
            );
        }
        _ => {}
    }
}

/// MaxText gives the batch of one device.
fn derive_batch_of_devices(merged: &mut Merged, steps: u64) {
    let each = merged
        .value(Fact::DeviceBatch)
        .and_then(|each| each.decimal());
    if let (Some(each), Some(devices)) = (each, merged.number(Input::Count)) {
        let gbs = (each * devices as f64 * steps as f64).round() as u64;
        let source = reason_of(merged, Fact::DeviceBatch);
        let how = format!("{source} x {devices} devices x {steps} accumulation steps");
        derive(merged, Input::Gbs, gbs, &[Fact::DeviceBatch.into()], how);
    }
}

fn reason_of(merged: &Merged, fact: Fact) -> String {
    merged
        .given(fact)
        .map(|given| given.reason.to_string())
        .unwrap_or_default()
}

/// An unresolved size follows only from accumulation steps that a file states.
fn follows_from_accumulation(merged: &Merged, size: Input) -> bool {
    match merged.given(size) {
        Some(given) => given.is_unresolved() && merged.stated(Fact::MicroBatches).is_some(),
        None => true,
    }
}

/// DeepSpeed's rule, on the file's own sizes.
fn broken_identity(merged: &Merged) -> Option<Finding> {
    merged.given(Fact::BatchIdentity)?;
    let gbs = merged.stated(Input::Gbs)?;
    let factors = [
        ("train_micro_batch_size_per_gpu", merged.stated(Input::Mbs)),
        (
            "gradient_accumulation_steps",
            merged.stated(Fact::MicroBatches),
        ),
        ("the data-parallel size", replicas(merged)),
    ];
    let product = product(factors.map(|(_, factor)| factor));
    let known: Vec<String> = factors
        .iter()
        .filter_map(|&(name, factor)| Some(format!("{name} ({})", factor?)))
        .collect();
    let is_complete = known.len() == factors.len();
    let (relation, help) = if is_complete && gbs != product {
        let help = format!(
            "set train_batch_size to {product}, \
             or leave one of the three out for DeepSpeed to work out"
        );
        ("is not", help)
    } else if !gbs.is_multiple_of(product) {
        (
            "is no multiple of",
            format!("make train_batch_size a multiple of {product}"),
        )
    } else {
        return None;
    };
    let message = format!(
        "train_batch_size ({gbs}) {relation} {} = {product}, so DeepSpeed refuses to start",
        known.join(" x ")
    );
    Some(
        merged
            .given(Input::Gbs)?
            .locate(BATCH_IDENTITY.finding(message).with_help(help)),
    )
}

/// Whether the caller gives `input` another value than the configs do.
fn is_changed(merged: &Merged, input: Input) -> bool {
    let Some(value) = merged.overridden(input) else {
        return false;
    };
    !merged.given(input).is_some_and(|given| given.is(value))
}

/// Drops what made sense only beside a value that the caller has replaced.
fn forget_stale_layout(merged: &mut Merged) {
    let split_rests_on = [Input::Pp, Input::Vp, Input::Layers, Input::Model];
    if split_rests_on
        .into_iter()
        .any(|input| is_changed(merged, input))
    {
        merged.forget(Input::LayersPerStage);
    }
    if merged.number(Input::Pp) == Some(1) && merged.number(Input::Vp) > Some(1) {
        merged.forget(Input::Vp);
    }
    let etp_follows_tp = merged
        .given(Input::Etp)
        .is_some_and(|etp| etp.basis == Basis::Default);
    if etp_follows_tp && merged.overrides.tp.is_some() {
        merged.forget(Input::Etp);
    }
    if is_changed(merged, Input::Recompute) {
        merged.forget(Fact::RecomputeLayersPerChunk);
        merged.forget(Fact::RecomputeInterval);
        merged.forget(Input::RecomputeModules);
    }
    if is_changed(merged, Input::Zero) {
        merged.forget(Fact::ShardsWeights);
        merged.forget(Input::DistributedOptimizer);
    }
    if is_changed(merged, Input::Fsdp) || is_changed(merged, Input::DistributedOptimizer) {
        merged.forget(Input::Zero);
    }
}

fn derive_recompute_layers(merged: &mut Merged) {
    let source = Fact::RecomputeLayersPerChunk;
    if let Some(each) = merged.number(source) {
        let vp = merged.number(Input::Vp).unwrap_or(1);
        let how = format!(
            "{each} in each of a rank's {}",
            text::count(vp as usize, "chunk")
        );
        derive(
            merged,
            Input::RecomputeLayers,
            each.saturating_mul(vp),
            &[source.into()],
            how,
        );
    } else if let Some(open) = merged.given(source).cloned() {
        merged.set(Input::RecomputeLayers, open);
    }
}

fn derive_shards(merged: &mut Merged) {
    if leave_open_with(merged, Input::Fsdp, Fact::WeightCopies) {
        return;
    }
    let (Some(source), Some(dp)) = (merged.given(Fact::ShardsWeights), replicas(merged)) else {
        return;
    };
    let copies = merged.number(Fact::WeightCopies).unwrap_or(1);
    let how = match copies {
        1 => format!("{}: sharded over every replica", source.reason),
        _ => format!(
            "{}: sharded within each of {copies} groups of replicas",
            source.reason
        ),
    };
    let shards = (dp / copies)
        .max(1)
        .saturating_mul(merged.number(Input::Cp).unwrap_or(1));
    derive(
        merged,
        Input::Fsdp,
        shards,
        &[Fact::ShardsWeights.into()],
        how,
    );
}

fn derive_tokens(merged: &mut Merged) {
    let (Some(samples), Some(seq)) = (samples_in_all(merged), merged.number(Input::Seq)) else {
        return;
    };
    let how = format!("{samples} samples in all x {seq}");
    let sources = [Fact::TrainSamples.into(), Fact::TrainSteps.into()];
    if let Some(tokens) = samples.checked_mul(seq) {
        derive(merged, Input::Tokens, tokens, &sources, how);
    }
}

fn samples_in_all(merged: &Merged) -> Option<u64> {
    if let Some(samples) = merged.number(Fact::TrainSamples) {
        return Some(samples);
    }
    Some(
        merged
            .number(Fact::TrainSteps)?
            .saturating_mul(merged.number(Input::Gbs)?),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::syntax::Place;

    fn config(values: &[(Key, u64)]) -> Config {
        let mut config = Config::empty("f", "test");
        for &(key, value) in values {
            let reason = Reason::Setting(key.to_string());
            let given = Given::stated(value.into(), &Place::new(&"f".into(), 1), reason);
            config.values.insert(key, given);
        }
        config
    }

    #[test]
    fn the_machine_stays_when_another_layout_is_tried() {
        let config = config(&[(Fact::Dp.into(), 4), (Input::Tp.into(), 2)]);
        let overrides = Request {
            tp: Some(8),
            ..Request::default()
        };
        assert_eq!(merge([&config], &overrides).number(Input::Count), Some(8));
    }

    #[test]
    fn the_later_of_two_stated_values_counts_and_is_told() {
        let configs = [
            config(&[(Input::Tp.into(), 2)]),
            config(&[(Input::Tp.into(), 4)]),
        ];
        let merged = merge(&configs, &Request::default());
        assert_eq!(merged.number(Input::Tp), Some(4));
        assert_eq!(merged.findings[0].message, "tp is 4 here, and 2 in f:1");
    }
}
