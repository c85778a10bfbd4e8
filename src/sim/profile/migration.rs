//! Carries a profile without runs over to today's model.
//!
//! Its constants belong to a model that is gone. What lasts is how the user's runs moved them away
//! from the built-in ones of that time, so today's constants are moved by the same ratios. Which of
//! them moved also tells what kind of run it was.

use std::collections::BTreeMap;

use super::coverage::{spanning, union};
use super::fitted::{LostRuns, Profile};
use crate::sim::constants::{DEFINITIONS, Factor};

/// Constants of the old model that only a run with experts moves.
const OF_EXPERTS: &[&str] = &["matmul_grouped", "routing_traffic", "launches_experts"];
/// Those that only a run on an MLPerf stack moves.
const OF_MLPERF: &[&str] = &[
    "attention_fp8",
    "launch_graphs",
    "startup_seconds",
    "startup_lora_seconds",
    "eval_seconds",
    "sample_margin",
];
/// Those that only a run in fewer than 16 bits moves.
const OF_QUANTISED: &[&str] = &[
    "cast_traffic",
    "matmul_fp8",
    "matmul_mxfp8",
    "matmul_fp4",
    "matmul_int8",
];

/// A profile of another revision, with its constants under their own names.
pub struct Stored {
    pub profile: Profile,
    pub constants: BTreeMap<String, f64>,
}

impl Stored {
    /// `None` for a constant that either lacks.
    fn ratio_to(&self, base: &Self, name: &str) -> Option<f64> {
        Some(self.constants.get(name)? / base.constants.get(name)?)
    }

    fn has_moved(&self, base: &Self, names: &[&str]) -> bool {
        let mut ratios = names.iter().filter_map(|name| self.ratio_to(base, name));
        ratios.any(|ratio| ratio != 1.0)
    }
}

/// Changes `today` as `stored` differs from `its_base`.
pub fn carry_over(stored: &Stored, its_base: &Stored, today: &mut Profile) {
    for definition in DEFINITIONS {
        if let Some(ratio) = stored.ratio_to(its_base, definition.name) {
            today.constants[definition.constant] *= ratio;
        }
    }
    let mut accelerators = Vec::new();
    for factor in Factor::ALL {
        for owner in stored.profile.owners(factor) {
            let ratio =
                stored.profile.factor(factor, owner) / its_base.profile.factor(factor, owner);
            today.set_factor(factor, owner, today.factor(factor, owner) * ratio);
            if factor == Factor::Site && ratio != 1.0 {
                accelerators.push(owner.clone());
            }
        }
    }
    carry_coverage(&stored.profile, today);
    if accelerators.is_empty() {
        return;
    }
    today.stock_in_16_bits = true;
    today.lost_runs = Some(LostRuns {
        accelerators,
        has_experts: stored.has_moved(its_base, OF_EXPERTS),
        is_mlperf: stored.has_moved(its_base, OF_MLPERF),
        is_quantised: stored.has_moved(its_base, OF_QUANTISED),
        has_short_sequences: stored.has_moved(its_base, &["matmul"])
            && !stored.has_moved(its_base, &["attention"]),
    });
}

/// What the user has measured stays measured.
fn carry_coverage(stored: &Profile, today: &mut Profile) {
    for (name, old) in &stored.families {
        let family = today.family_mut(name);
        family.precisions.extend(&old.precisions);
        family.models.extend(&old.models);
        family
            .across_servers
            .extend(old.across_servers.iter().cloned());
        for (split, &size) in &old.largest {
            let largest = family.largest.entry(split.clone()).or_default();
            *largest = size.max(*largest);
        }
    }
    for (name, old) in &stored.accelerators {
        let fit = today.accelerator_mut(name);
        fit.largest_count = fit.largest_count.max(old.largest_count);
        fit.scale_up_domain = union(fit.scale_up_domain, old.scale_up_domain);
        fit.scale_out_gbit_per_s = union(fit.scale_out_gbit_per_s, old.scale_out_gbit_per_s);
    }
    let (coverage, old) = (&mut today.coverage, &stored.coverage);
    coverage.hidden = spanning(coverage.hidden, old.hidden);
    coverage.seq = spanning(coverage.seq, old.seq);
    coverage.newest_software = coverage.newest_software.max(old.newest_software);
    coverage.memory.extend(old.memory.iter().cloned());
}
