//! Tries one machine after another, and reports on the best.

use super::findings;
use super::options::Options;
use super::outcome::{Plan, Plans, PrecisionTime, ScalingPoint, TimeTarget};
use super::space;
use crate::job::hardware::Accelerator;
use crate::log::Progress;

/// Finds plans for one workload on machines of one kind of accelerator.
pub trait Searcher {
    /// The accelerator with its name.
    fn accelerator(&self) -> (&str, &Accelerator);

    /// The best plan on `count` accelerators, if it takes fewer minutes than `bar`.
    fn fastest(&mut self, count: u32, bar: f64) -> Option<Plan>;

    /// The `top` best plans on `count` accelerators.
    fn ranking(&mut self, count: u32, top: usize) -> Ranking;

    /// Why there is no plan on `count` accelerators.
    fn obstacle(&mut self, count: u32) -> String;

    /// The layouts whose time was worked out so far.
    fn layouts_tried(&self) -> u64;
}

/// The best plans on one machine.
#[derive(Default)]
pub struct Ranking {
    pub plans: Vec<Plan>,
    pub precisions: Vec<PrecisionTime>,
}

/// Plans for each of `counts`, or without any for the usual sizes until the target is met.
pub fn scan(
    searcher: &mut dyn Searcher,
    counts: &[u32],
    options: &Options,
    progress: &Progress,
) -> Plans {
    // The ranking on the chosen machine is a last step, which can take as long as all others.
    progress.expect(1);
    let (mut scaling, largest) = match counts.last() {
        Some(&largest) => (each_machine(searcher, counts, progress), largest),
        None => (
            growing_machines(searcher, options, progress),
            space::LARGEST_MACHINE,
        ),
    };
    ScalingPoint::rate_efficiency(&mut scaling);
    let meeting = scaling
        .iter()
        .find(|point| options.is_met_by(point.minutes()));
    let planned = scaling.iter().filter(|point| point.best.is_some());
    let fastest = planned.min_by(|one, other| one.minutes().total_cmp(&other.minutes()));

    let mut ranking = Ranking::default();
    let mut found = Vec::new();
    let count = meeting.or(fastest).map(|point| point.count);
    match count {
        Some(count) => ranking = searcher.ranking(count, options.top),
        None => found.push(findings::no_layout(searcher.obstacle(largest))),
    }
    progress.advance(1);
    if let Some(best) = ranking.plans.first() {
        found.extend(findings::chosen_precision(&ranking.precisions));
        found.extend_from_slice(&best.estimate.findings);
        if let (Some(asked), None) = (options.target_minutes, meeting) {
            found.push(findings::target_missed(asked, best));
        }
    }
    let target = options.target_minutes.map(|minutes| TimeTarget {
        minutes,
        count: meeting.map(|point| point.count),
    });
    let misses_target = target.is_some() && meeting.is_none();
    Plans {
        succeeded: !ranking.plans.is_empty() && !misses_target,
        benchmark: None,
        ruleset: None,
        accelerator: searcher.accelerator().0.to_owned(),
        count,
        plans: ranking.plans,
        precisions: ranking.precisions,
        scaling,
        target,
        layouts_tried: searcher.layouts_tried(),
        findings: found,
    }
}

fn each_machine(
    searcher: &mut dyn Searcher,
    counts: &[u32],
    progress: &Progress,
) -> Vec<ScalingPoint> {
    progress.expect(counts.len() as u64);
    let mut points = Vec::new();
    for &count in counts {
        let best = searcher.fastest(count, f64::INFINITY);
        points.push(ScalingPoint::new(count, best));
        progress.advance(1);
    }
    points
}

/// Nobody asked for these sizes, so one that is no faster than a smaller one is left out.
fn growing_machines(
    searcher: &mut dyn Searcher,
    options: &Options,
    progress: &Progress,
) -> Vec<ScalingPoint> {
    let sizes = space::machine_sizes(searcher.accelerator().1);
    progress.expect(sizes.len() as u64);
    let mut points = Vec::new();
    let mut bar = f64::INFINITY;
    for count in sizes {
        if !options.is_met_by(bar)
            && let Some(best) = searcher.fastest(count, bar)
        {
            bar = best.minutes();
            points.push(ScalingPoint::new(count, Some(best)));
        }
        progress.advance(1);
    }
    points
}
