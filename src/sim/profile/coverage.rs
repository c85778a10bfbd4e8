//! What the measured runs had, and how a set-up differs from all of them.

use super::fitted::{AcceleratorFit, FamilyFit, Profile};
use crate::job::framework::Framework;
use crate::job::terms::{Dispatcher, Kernels, ModelKind};
use crate::sim::setup::Setup;
use crate::text::number;

/// A machine may be this many times larger than any measured one before that counts as new.
const SCALE_REACH: u32 = 4;
/// Nor is a split of a layer new until it is more than this many times any measured one.
const SPLIT_REACH: u32 = 2;
/// Nor is software new until it is this many years younger than any measured.
const SOFTWARE_REACH: f64 = 0.5;

/// A group of ranks that exchanges data inside every layer.
struct LayerSplit {
    name: &'static str,
    size: u32,
    leaves_server: bool,
}

fn layer_splits(setup: &Setup) -> [LayerSplit; 2] {
    let (tp, cp) = (setup.layout.tp, setup.layout.cp);
    let server = setup.accelerator.server_size();
    [
        LayerSplit {
            name: "tp",
            size: tp,
            leaves_server: tp > server,
        },
        LayerSplit {
            name: "cp",
            size: cp,
            leaves_server: cp > 1 && tp * cp > server,
        },
    ]
}

/// Profiles store these names, so a new wording needs a migration.
fn names_that_apply(traits: &[(bool, &'static str)]) -> Vec<&'static str> {
    let applying = traits.iter().filter(|(applies, _)| *applies);
    applying.map(|(_, name)| *name).collect()
}

/// What few timed runs do.
fn rare_techniques(setup: &Setup) -> Vec<&'static str> {
    let (techniques, has_experts) = (&setup.techniques, setup.model.experts > 0);
    names_that_apply(&[
        (
            techniques.offload_activations > 0.0,
            "offloaded activations",
        ),
        (techniques.offload_optimizer > 0.0, "an offloaded optimizer"),
        (techniques.zero == Some(2), "ZeRO stage 2"),
        (
            has_experts && !techniques.grouped_matmul,
            "a matmul for each expert",
        ),
        (
            has_experts && techniques.dispatcher == Dispatcher::AllGather,
            "the all-gather dispatcher",
        ),
    ])
}

/// What changes which tensors are stored, next to a dense model in 16 bits.
pub fn memory_traits(setup: &Setup) -> Vec<&'static str> {
    let techniques = &setup.techniques;
    names_that_apply(&[
        (setup.model.experts > 0, "experts"),
        (setup.model.is_frozen(), "LoRA"),
        (setup.precision.is_quantised(), setup.precision.name()),
        (setup.layout.vp > 1, "interleaving"),
        (setup.layout.fsdp > 1, "FSDP"),
        (techniques.zero == Some(2), "ZeRO stage 2"),
        (techniques.kernels == Kernels::Xla, "XLA"),
        (
            techniques.offload_activations + techniques.offload_optimizer > 0.0,
            "offloading",
        ),
    ])
}

/// The least and the most of two such pairs.
pub fn spanning<T: Copy + PartialOrd>(one: [T; 2], other: [T; 2]) -> [T; 2] {
    let least = if other[0] < one[0] { other[0] } else { one[0] };
    let most = if other[1] > one[1] { other[1] } else { one[1] };
    [least, most]
}

/// The same where either pair may be missing.
pub fn union<T: Copy + PartialOrd>(one: Option<[T; 2]>, other: Option<[T; 2]>) -> Option<[T; 2]> {
    match (one, other) {
        (Some(one), Some(other)) => Some(spanning(one, other)),
        _ => one.or(other),
    }
}

impl Profile {
    /// Forgets every factor and every timed run, before `first` and others are covered afresh.
    pub fn forget_times(&mut self, first: &Setup) {
        self.families.clear();
        self.accelerators.clear();
        self.coverage.techniques.clear();
        self.coverage.newest_software = first.software;
        self.coverage.hidden = [first.model.hidden; 2];
        self.coverage.seq = [first.seq; 2];
    }

    /// Records that `setup` was timed.
    pub fn cover_time(&mut self, setup: &Setup) {
        let family = self.family_mut(setup.family_name());
        family.precisions.insert(setup.precision.alike());
        family.models.insert(setup.model.kind());
        family.frameworks.insert(setup.framework.clone());
        for split in layer_splits(setup) {
            let largest = family.largest.entry(split.name.to_owned()).or_default();
            *largest = split.size.max(*largest);
            if split.leaves_server {
                family.across_servers.insert(split.name.to_owned());
            }
        }

        let domain = setup.accelerator.scale_up_domain;
        let rate = setup.accelerator.scale_out_gbit_per_s;
        let fit = self.accelerator_mut(&setup.accelerator_name);
        fit.largest_count = fit.largest_count.max(setup.count);
        fit.scale_up_domain = union(fit.scale_up_domain, Some([domain; 2]));
        fit.scale_out_gbit_per_s = union(fit.scale_out_gbit_per_s, Some([rate; 2]));

        let coverage = &mut self.coverage;
        coverage.newest_software = coverage.newest_software.max(setup.software);
        coverage.hidden = spanning(coverage.hidden, [setup.model.hidden; 2]);
        coverage.seq = spanning(coverage.seq, [setup.seq; 2]);
        coverage
            .techniques
            .extend(rare_techniques(setup).into_iter().map(str::to_owned));
    }

    /// Records that the memory of `setup` was measured.
    pub fn cover_memory(&mut self, setup: &Setup) {
        let traits = memory_traits(setup).into_iter();
        self.coverage.memory.extend(traits.map(str::to_owned));
    }

    /// Each way in which a set-up differs from everything that was timed, as a sentence.
    pub fn gaps(&self, setup: &Setup) -> Vec<String> {
        let (name, family) = (&setup.accelerator_name, setup.family_name());
        let family_fit = self.families.get(family);
        let mut gaps = match (self.accelerators.get(name), family_fit) {
            (Some(fit), _) => machine_gaps(setup, fit),
            (None, Some(_)) => vec![format!(
                "no run on {name} was timed; its specifications and other {family} accelerators \
                 stand in"
            )],
            (None, None) => vec![format!(
                "no run on {name} or any related accelerator was timed; only its specifications \
                 are used"
            )],
        };
        if let Some(fit) = family_fit {
            gaps.extend(split_gaps(setup, fit));
            gaps.extend(family_gaps(setup, fit));
        }
        gaps.extend(self.software_gaps(setup));
        let sizes = [
            ("hidden size", setup.model.hidden, self.coverage.hidden),
            ("sequence length", setup.seq, self.coverage.seq),
        ];
        for (what, size, [least, most]) in sizes {
            if !(least..=most).contains(&size) {
                gaps.push(format!(
                    "the {what}, {size}, is outside the timed range of {least} to {most}"
                ));
            }
        }
        gaps
    }

    fn software_gaps(&self, setup: &Setup) -> Vec<String> {
        let (software, newest) = (setup.software, self.coverage.newest_software);
        let mut gaps = Vec::new();
        if let Some(since) = setup.family.since
            && software < since
        {
            gaps.push(format!(
                "software of {software} is older than the first for {} accelerators, of {since}",
                setup.family_name()
            ));
        }
        if software.years_since(newest) > SOFTWARE_REACH {
            gaps.push(format!(
                "the newest timed software is of {newest}, not {software}"
            ));
        }
        for technique in rare_techniques(setup) {
            if !self.coverage.techniques.contains(technique) {
                gaps.push(format!("no run with {technique} was timed"));
            }
        }
        gaps
    }
}

/// Links that the machine is too small to use make no difference.
fn machine_gaps(setup: &Setup, fit: &AcceleratorFit) -> Vec<String> {
    let (name, count) = (&setup.accelerator_name, setup.count);
    let domain = setup.accelerator.scale_up_domain;
    let rate = setup.accelerator.scale_out_gbit_per_s;
    let mut gaps = Vec::new();
    if count > fit.largest_count.saturating_mul(SCALE_REACH) {
        gaps.push(format!(
            "the largest timed machine of {name} has {} accelerators, not {count}",
            fit.largest_count
        ));
    }
    if let Some([least, most]) = fit.scale_up_domain
        && !(least.min(count)..=most).contains(&domain.min(count))
    {
        gaps.push(format!(
            "no run on {name} was timed with a scale-up domain of {domain}"
        ));
    }
    if let Some([least, most]) = fit.scale_out_gbit_per_s
        && count > domain
        && !(least..=most).contains(&rate)
    {
        gaps.push(format!(
            "no run on {name} was timed with a network of {} Gbit/s",
            number(rate)
        ));
    }
    gaps
}

fn split_gaps(setup: &Setup, fit: &FamilyFit) -> Vec<String> {
    let family = setup.family_name();
    let mut gaps = Vec::new();
    for LayerSplit {
        name,
        size,
        leaves_server,
    } in layer_splits(setup)
    {
        let Some(&largest) = fit.largest.get(name) else {
            continue;
        };
        if size > largest.saturating_mul(SPLIT_REACH) {
            gaps.push(format!(
                "the largest {name} timed on {family} accelerators is {largest}, not {size}"
            ));
        } else if leaves_server && !fit.across_servers.contains(name) {
            gaps.push(format!(
                "no run with {name} across servers was timed on {family} accelerators"
            ));
        }
    }
    gaps
}

fn family_gaps(setup: &Setup, fit: &FamilyFit) -> Vec<String> {
    let mut untimed = Vec::new();
    if !fit.precisions.contains(&setup.precision.alike()) {
        untimed.push(format!("run in {}", setup.precision));
    }
    match setup.model.kind() {
        kind if fit.models.contains(&kind) => {}
        ModelKind::Dense => untimed.push("dense pre-training run".to_owned()),
        kind => untimed.push(format!("{kind} run")),
    }
    match setup.framework.as_str() {
        framework if fit.frameworks.contains(framework) => {}
        Framework::UNKNOWN => untimed.push("run of this framework".to_owned()),
        framework => untimed.push(format!("run of {framework}")),
    }
    let family = setup.family_name();
    let untimed = untimed.into_iter();
    untimed
        .map(|what| format!("no {what} was timed on {family} accelerators"))
        .collect()
}
